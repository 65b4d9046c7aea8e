"""Turn whole scenes into what the stock scorers take: COCO's JSON, and frames for motmetrics.

Under `--match iou` the libraries measure every overlap themselves. They know none of our other
rules, so under those they are given our overlaps, and do the rest.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pycocotools.cocoeval import COCOeval

from viame_score.core.arrays import Floats, Ints, largest, rank_in_run, rows_with, scatter, split_by
from viame_score.core.names import ALL
from viame_score.matching.links import tie_breaker
from viame_score.scene.geometry.areas import area
from viame_score.scene.problem import MatchProblem
from viame_score.scene.regions import EXCUSED_SHARE
from viame_score.scene.scene import Scene
from viame_score.verification import stock

STATED_SCORE = "stated_score"
_MOST_NUDGE = 1e-9


@dataclass(frozen=True)
class CocoJob:
    truth: dict[str, Any]
    found: list[dict[str, Any]]
    category_of: dict[str, int]  # by group
    evaluator: type[COCOeval]


def as_coco(
    scenes: Mapping[str, Scene], pick: Callable[[Scene], MatchProblem], shown: Mapping[str, str]
) -> CocoJob:
    """The problem that we `pick` from each of the `scenes`, as one data set.

    Its categories are the groups, named as they are `shown`.
    """
    problems = {name: pick(scene).whole or pick(scene) for name, scene in scenes.items()}
    groups = sorted({group for problem in problems.values() for group in problem.groups})
    category_of = {group: number for number, group in enumerate(groups, 1)}
    images: list[dict[str, Any]] = []
    true, found, crowds = (list[dict[str, Any]]() for _ in range(3))
    similarity: dict[tuple[int, int], float] = {}  # by the ids of a result and of a true box
    tiers, shares = [], []
    for name, problem in problems.items():
        scene, pairs, first_image = scenes[name], problem.overlaps, len(images) + 1
        ids = zip(pairs.computed + len(found) + 1, pairs.truth + len(true) + 1, strict=True)
        similarity |= dict(zip(ids, pairs.similarity, strict=True))
        category = np.array([category_of[group] for group in problem.groups], int)
        true += _true_boxes(scene, problem, first_image, category)
        found += _results(scene, problem, first_image, category)
        crowds += _crowds(scene, first_image, category_of)
        tiers.append(_tiers(problem))
        shares.append(problem.crowd_share if problem.crowd_share is not None else tiers[-1] * 0)
        for number, image in zip(scene.frames.number.tolist(), scene.frames.image, strict=True):
            images.append({"id": len(images) + 1, "file_name": f"{name}/{image or number}"})

    _untie(found, np.concatenate(tiers))
    truth = {
        "info": {},
        "images": images,
        "categories": [{"id": n, "name": shown[group]} for group, n in category_of.items()],
        "annotations": [{"id": n, **box} for n, box in enumerate(true + crowds, 1)],
    }
    settings = next(iter(scenes.values())).settings
    if settings.match == "iou":
        return CocoJob(truth, found, category_of, COCOeval)
    share = np.concatenate(shares)
    share = share if settings.matches_by_overlap else (share >= EXCUSED_SHARE) * 1.0
    return CocoJob(truth, found, category_of, _with_our_overlaps(similarity, share))


def _boxes(image: Ints, category: Ints, corners: Floats, **more: Any) -> list[dict[str, Any]]:
    columns = {"image_id": image, "category_id": category, "bbox": _xywh(corners), **more}
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _xywh(corners: Floats) -> Floats:
    return np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])


def _true_boxes(
    scene: Scene, problem: MatchProblem, first_image: int, category: Ints
) -> list[dict[str, Any]]:
    boxes, areas = scene.truth.boxes, scene.truth.stated_areas()
    image, group = boxes.frame + first_image, problem.truth.group
    return _boxes(image, category[group], boxes.corners, area=areas, iscrowd=0 * group)


def _results(
    scene: Scene, problem: MatchProblem, first_image: int, category: Ints
) -> list[dict[str, Any]]:
    entries = problem.computed
    corners = scene.computed.boxes.corners[entries.scene_box]
    return _boxes(
        entries.frame + first_image, category[entries.group], corners, score=entries.score
    )


def _crowds(scene: Scene, first_image: int, category_of: Mapping[str, int]) -> list[dict[str, Any]]:
    if scene.crowd_boxes is None:
        return []
    layer, label = scene.crowd_boxes
    everything = category_of.get(ALL)
    category = np.array([everything or category_of.get(name, 0) for name in scene.classes])[label]
    boxes, category = layer.boxes[category > 0], category[category > 0]
    image, is_crowd = boxes.frame + first_image, np.ones(len(boxes), int)
    return _boxes(image, category, boxes.corners, area=area(boxes.corners), iscrowd=is_crowd)


def _tiers(problem: MatchProblem) -> Ints:
    """For each computed entry: 0 if it can match nothing, 1 if it has a rival, and otherwise 2."""
    pairs = problem.overlaps[problem.overlaps.similarity >= min(problem.min_similarity, 0.5)]
    has_rival = np.bincount(pairs.truth)[pairs.truth] > 1
    size = len(problem.computed)
    is_rival = largest(pairs.computed, has_rival * 1, size)
    return scatter(pairs.computed, 2 - is_rival[pairs.computed], size)


def _untie(found: list[dict[str, Any]], tier: Ints) -> None:
    """Lower equal scores by a hair each, so that plain pycocotools meets false alarms first.

    Rivals stay in their order, so no match changes. The file's own score is kept beside.
    """
    score = np.array([entry["score"] for entry in found], float)
    order = np.lexsort((tier, -score))
    distinct, tie, tie_size = np.unique(score, return_inverse=True, return_counts=True)
    room = np.diff(distinct, prepend=-np.inf).clip(max=_MOST_NUDGE * np.maximum(abs(distinct), 1))
    place_in_tie = scatter(order, rank_in_run(score[order]))
    nudged = score - place_in_tie * (room / tie_size)[tie]
    for entry, value in zip(found, nudged.tolist(), strict=True):
        entry[STATED_SCORE], entry["score"] = entry["score"], value


def _with_our_overlaps(similarity: Mapping[tuple[int, int], float], in_crowd: Floats) -> Any:
    class WithOurOverlaps(COCOeval):
        def computeIoU(self, image: int, category: int) -> Floats:
            truth = self._gts[image, category]
            found = sorted(self._dts[image, category], key=lambda entry: -entry["score"])
            rows = [[overlap(entry["id"], true) for true in truth] for entry in found]
            return np.reshape(rows, (len(found), len(truth)))

    def overlap(result: int, true: dict[str, Any]) -> float:
        if true["iscrowd"]:
            return in_crowd[result - 1]
        # Two centres exactly --max-distance apart have a similarity of 0, and may match.
        value = similarity.get((result, true["id"]))
        return 0 if value is None else max(value, stock.ANY_OVERLAP)

    return WithOurOverlaps


def as_frames(
    scene: Scene, problem: MatchProblem, group: int
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Each frame of one `group` of a `problem` of the `scene`, as motmetrics takes it.

    Each distance carries the tiny cost by which we settle exact ties.
    """
    sides = [np.flatnonzero(side.group == group) for side in (problem.truth, problem.computed)]
    frames = problem.truth.frame[sides[0]], problem.computed.frame[sides[1]]
    used = np.union1d(*frames)
    rows = (split_by(np.searchsorted(used, frame), len(used)) for frame in frames)
    for true_rows, computed_rows in zip(*rows, strict=True):
        true, computed = sides[0][true_rows], sides[1][computed_rows]
        true_boxes = scene.truth.boxes[true]
        boxes = scene.computed.boxes[problem.computed.scene_box[computed]]
        if scene.settings.match == "iou":
            similarity = stock.box_iou(*(_xywh(b.corners).tolist() for b in (true_boxes, boxes)))
            similarity[similarity == 0] = np.nan
        else:
            similarity = np.full((len(true), len(computed)), np.nan)
            row, pair = rows_with(problem.overlaps.truth, true)
            pairs = problem.overlaps[pair]
            similarity[row, np.searchsorted(computed, pairs.computed)] = pairs.similarity
        distance = np.where(similarity >= problem.min_similarity, 1 - similarity, np.nan)
        nudge = tie_breaker(true_boxes.track[:, None], boxes.track[None, :])
        yield true_boxes.track, boxes.track, distance + nudge
