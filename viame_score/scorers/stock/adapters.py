"""Turn a tally's boxes into what the libraries take: COCO's JSON, and frames for the trackers'.

Under `--match iou` the libraries measure every overlap themselves. They know none of our other
rules, so under those they are given our overlaps, and do the rest.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from pycocotools.cocoeval import COCOeval

from viame_score.core.arrays import Array, Floats, Ints, rank_in_run, scatter, split_by
from viame_score.core.settings import Settings
from viame_score.core.tally import Sums, Tally, stack, take
from viame_score.matching.clear import tie_breaker, tie_scale
from viame_score.scene.regions import EXCUSED_SHARE
from viame_score.scorers.base import Context
from viame_score.scorers.stock import libraries
from viame_score.scorers.stock.handover import COMPUTED, TRUTH, frame_in_job

STATED_SCORE = "stated_score"
_MOST_NUDGE = 1e-9

# Our similarity of a true and a computed box, by their label, sequence and two box numbers.
Similarities = Mapping[tuple[int, int, int, int], float]


@dataclass(frozen=True)
class CocoJob:
    truth: dict[str, Any]
    results: list[dict[str, Any]]
    evaluator: type[COCOeval]

    @property
    def names(self) -> list[str]:
        """Of the categories, whose ids count from 1."""
        return [category["name"] for category in self.truth["categories"]]


def as_coco(tally: Tally, context: Context, classless: bool) -> CocoJob:
    """All the sequences as one data set: by class, or with one category for every box."""
    true, found = (
        take(tally[s], (tally[s]["label"] == tally.all_label) == classless)
        for s in (TRUTH, COMPUTED)
    )
    labels = np.array([tally.all_label]) if classless else np.union1d(true["label"], found["label"])
    crowds = dict(tally["crowds"])
    if classless:
        crowds["label"] = np.full_like(crowds["label"], tally.all_label)
    crowds = take(crowds, np.isin(crowds["label"], labels))
    every = stack([{key: boxes[key] for key in crowds} for boxes in (true, crowds)])
    number = np.arange(1, len(every["label"]) + 1)

    def entries(boxes: Sums, **more: Array) -> list[dict[str, Any]]:
        columns = {
            "image_id": frame_in_job(tally, boxes) + 1,
            "category_id": np.searchsorted(labels, boxes["label"]) + 1,
            "bbox": _xywh(boxes["corners"]),
            **more,
        }
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    frames = tally["all frames"]
    file_names = context.sequences(tally)[frames["sequence"]] + "/" + frames["name"]
    truth = {
        "info": {},
        "images": [{"id": n, "file_name": name} for n, name in enumerate(file_names, 1)],
        "categories": [
            {"id": n, "name": name} for n, name in enumerate(context.names(tally)[labels], 1)
        ],
        "annotations": entries(
            every, id=number, area=every["area"], iscrowd=1 * (number > len(true["label"]))
        ),
    }
    results = entries(
        found, score=_untied(found["score"], found["tier"]), **{STATED_SCORE: found["score"]}
    )
    settings = context.settings
    if settings.match == "iou":
        return CocoJob(truth, results, COCOeval)
    return CocoJob(truth, results, _with_our_overlaps(true, found, similarities(tally), settings))


def similarities(tally: Tally) -> Similarities:
    pairs = tally["pairs"]
    keys = zip(
        *(pairs[name].tolist() for name in ("label", "sequence", "true_box", "box")), strict=True
    )
    return dict(zip(keys, pairs["similarity"].tolist(), strict=True))


def _xywh(corners: Floats) -> Floats:
    return np.hstack([corners[:, :2], corners[:, 2:] - corners[:, :2]])


def _untied(score: Floats, tier: Ints) -> Floats:
    """Equal scores lowered by a hair each, so that plain pycocotools meets false alarms first.

    Rivals stay in their order, so no match changes.
    """
    order = np.lexsort((tier, -score))
    distinct, tie, tie_size = np.unique(score, return_inverse=True, return_counts=True)
    room = np.diff(distinct, prepend=-np.inf).clip(max=_MOST_NUDGE * np.maximum(abs(distinct), 1))
    return score - scatter(order, rank_in_run(score[order])) * (room / tie_size)[tie]


def _with_our_overlaps(true: Sums, found: Sums, ours: Similarities, settings: Settings) -> Any:
    share = found["crowd_share"]
    in_crowd = share if settings.matches_by_overlap else (share >= EXCUSED_SHARE) * 1.0

    class WithOurOverlaps(COCOeval):
        def computeIoU(self, image: int, category: int) -> Floats:
            truth = self._gts[image, category]
            results = sorted(self._dts[image, category], key=lambda entry: -entry["score"])
            rows = [[overlap(entry["id"] - 1, box) for box in truth] for entry in results]
            return np.reshape(rows, (len(results), len(truth)))

    def overlap(row: int, annotation: dict[str, Any]) -> float:
        if annotation["iscrowd"]:
            return in_crowd[row]
        true_box = true["box"][annotation["id"] - 1]
        value = ours.get((found["label"][row], found["sequence"][row], true_box, found["box"][row]))
        # Two centres exactly --max-distance apart have a similarity of 0, and may match.
        return 0 if value is None else max(value, libraries.ANY_OVERLAP)

    return WithOurOverlaps


def as_frames(
    true: Sums, computed: Sums, ours: Similarities | None, settings: Settings
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Each frame of one class in one sequence, as motmetrics takes it.

    Each distance carries the tiny cost by which we settle exact ties.
    """
    for a, b, similarity in _frames(true, computed, ours):
        ties = tie_breaker(*np.meshgrid(a["serial"], b["serial"], indexing="ij"))
        cost = 1 - similarity + ties * tie_scale(settings)
        yield a["track"], b["track"], np.where(similarity >= settings.min_similarity, cost, np.nan)


def as_timesteps(
    true: Sums, computed: Sums, ours: Similarities | None
) -> Iterator[tuple[Ints, Ints, Floats]]:
    """Likewise, as TrackEval takes it."""
    for a, b, similarity in _frames(true, computed, ours):
        yield a["track"], b["track"], np.nan_to_num(similarity)


def _frames(
    true: Sums, computed: Sums, ours: Similarities | None
) -> Iterator[tuple[Sums, Sums, Floats]]:
    """Each frame's true and computed boxes, and their overlaps; NaN where they have none."""
    used = np.union1d(true["frame"], computed["frame"])
    rows = (split_by(np.searchsorted(used, side["frame"]), len(used)) for side in (true, computed))
    for true_rows, computed_rows in zip(*rows, strict=True):
        a, b = take(true, true_rows), take(computed, computed_rows)
        if ours is None:
            similarity = libraries.box_iou(*(_xywh(side["corners"]).tolist() for side in (a, b)))
            similarity[similarity == 0] = np.nan
        else:
            keys = zip(a["label"].tolist(), a["sequence"].tolist(), a["box"].tolist(), strict=True)
            cells = [[ours.get((*key, box), np.nan) for box in b["box"].tolist()] for key in keys]
            similarity = np.reshape(cells, (len(true_rows), len(computed_rows)))
        yield a, b, similarity
