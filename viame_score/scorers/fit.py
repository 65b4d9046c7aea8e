"""How closely do the matched boxes fit? These are the figures that only `score` reports."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from viame_score.core.arrays import Floats, Ints
from viame_score.core.metrics import Metrics
from viame_score.core.names import ALL
from viame_score.core.results import Scores, records
from viame_score.core.sums import Sums, ratio
from viame_score.matching import coco
from viame_score.matching.matches import Matches
from viame_score.scene.geometry.areas import area, centres
from viame_score.scene.geometry.rules import polygon
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, Scorer, join_groups
from viame_score.scorers.detection import curves, measurements
from viame_score.scorers.detection.curves import COCO_OVERLAPS, Ranking
from viame_score.scorers.steps import Steps

_MEANS = {
    "mean_iou": "iou",
    "mean_center_distance": "centre",
    "mean_size_error": "size",
    "mean_polygon_iou": "outline",
    "head_mean_error": "head_error",
    "tail_mean_error": "tail_error",
    "head_pck": "head_pck",
    "tail_pck": "tail_pck",
}
_MEDIANS = {"median_iou": "iou", "median_polygon_iou": "outline"}
_PAIRS = {"polygon_pairs": "outline", "keypoint_pairs": "keypoint", "length_pairs": "length"}


@dataclass(frozen=True, kw_only=True)
class FitScores(Scores):
    steps: dict[str, Steps]  # by class and "(all)": of hits, and of boxes
    frame_names: dict[str, dict[int, str]]  # by sequence and frame number: VIAME's column 2


@dataclass(frozen=True)
class _Tally:
    true_boxes: Sums
    rankings: dict[str, Ranking]  # by group
    of_matches: dict[str, Floats]  # each measure, for the matches that have it
    frames: int
    frame_names: dict[int, str]


def _overlaps(least: float) -> list[float]:
    return list(dict.fromkeys([least, 0.0, *COCO_OVERLAPS]))


def _tally(scene: Scene, matches: Matches) -> _Tally:
    rankings: dict[str, Ranking] = {}
    problems = [scene.overall, scene.by_class]
    for problem in problems:
        whole = problem.whole or problem  # a crowd takes other boxes at each overlap
        matched = coco.match_at_each(whole, _overlaps(problem.min_similarity))
        rankings |= curves.rank(whole, matched, scene.settings)
    return _Tally(
        true_boxes=Sums.stack(
            [Sums(p.groups, {"truth": p.total(p.truth.group)}) for p in problems]
        ),
        rankings=rankings,
        of_matches={key: v[~np.isnan(v)] for key, v in _measures(scene, matches).items()},
        frames=scene.coverage.frames_read or int(scene.coverage.is_scored.sum()),
        frame_names=_frame_names(scene),
    )


def _frame_names(scene: Scene) -> dict[int, str]:
    names = np.full(len(scene.frames), "", object)
    for layer in (scene.computed, scene.truth):  # the truth's wins
        given = layer.file.rows.image[layer.boxes.file_row]
        names[layer.boxes.frame[given != ""]] = given[given != ""]
    is_shown = scene.coverage.is_scored & ~scene.frames.is_made_up
    return dict(zip(scene.frames.number[is_shown].tolist(), names[is_shown], strict=True))


def _measures(scene: Scene, matches: Matches) -> dict[str, Floats]:
    matched = matches.detections
    computed_box = scene.overall.computed.scene_box[matched.computed]
    true = scene.truth.boxes.corners[matched.truth]
    found = scene.computed.boxes.corners[computed_box]
    measured = measurements.of_matches(scene, matched)
    values = {
        "iou": scene.settings.reported(matched.similarity),
        "centre": np.hypot(*(centres(found) - centres(true)).T),
        "size": ratio(np.abs(area(found) - area(true)), area(true)),
        "outline": _outline_overlaps(scene, matched.truth, computed_box),
        "length": measured["length_bias"],
    }
    if "keypoint_error" in measured:
        values["keypoint"] = np.fmax(*measured["keypoint_error"].T)
        for kind in ("error", "pck"):
            values[f"head_{kind}"], values[f"tail_{kind}"] = measured[f"keypoint_{kind}"].T
    return values


def _outline_overlaps(scene: Scene, true_box: Ints, computed_box: Ints) -> Floats:
    """The IoU of the outlines or masks of each match in which both boxes have one."""
    sides = scene.truth.only(true_box), scene.computed.only(computed_box)
    has_both = np.ones(len(true_box), bool)
    for side in sides:
        has_both &= np.isin(
            side.boxes.file_row, np.append(side.file.outlines.row, side.file.masks.row)
        )
    if not has_both.any():
        return np.zeros(0)
    truth, computed = (side.only(has_both) for side in sides)
    pairs = polygon(truth, computed, scene.settings)
    partners = pairs[pairs.truth == pairs.computed]
    return np.bincount(partners.truth, partners.similarity, len(truth.boxes)).astype(float)


def _summarize(tallies: Mapping[str, _Tally], context: Context) -> FitScores:
    totals = Sums.stack([tally.true_boxes for tally in tallies.values()]).added_by_name()
    true_boxes = dict(zip(totals.names, totals["truth"].tolist(), strict=True))
    overlaps, rows, steps = _overlaps(context.settings.min_similarity), {}, {}
    for key, ranking in join_groups(tally.rankings for tally in tallies.values()):
        ranking = ranking.best_first()
        at_each = ranking.aps(range(len(overlaps)), 0, true_boxes[key])
        aps = dict(zip(overlaps, at_each, strict=True))
        mean = np.mean([aps[overlap] for overlap in COCO_OVERLAPS])
        name, (score, is_hit) = context.shown[key], ranking.at()
        rows[name] = {"ap_any": aps[0], "ap50": aps[0.5], "ap75": aps[0.75], "ap50_95": mean}
        steps[name] = Steps.of_hits(score, is_hit)
    table = pd.DataFrame.from_dict(rows, "index").rename_axis("class")
    if not context.settings.matches_by_overlap:
        table[:] = np.nan

    parts: dict[str, list[Floats]] = defaultdict(lambda: [np.zeros(0)])
    for tally in tallies.values():
        for key, column in tally.of_matches.items():
            parts[key].append(column)
    overall = records(table.loc[[context.shown[ALL]]])[0]
    for keys, reduce in ((_MEANS, np.mean), (_MEDIANS, np.median)):
        for key, measure in keys.items():
            values = np.concatenate(parts[measure])
            overall[key] = float(reduce(values)) if len(values) else None
    overall |= {key: sum(map(len, parts[measure])) for key, measure in _PAIRS.items()}
    overall["total_frames"] = sum(tally.frames for tally in tallies.values())
    classes = table.drop(context.shown[ALL])
    return FitScores(
        overall=overall,
        classes=classes,
        sequences=pd.DataFrame(),
        metrics=Metrics(),
        steps=steps,
        frame_names={name: tally.frame_names for name, tally in tallies.items()},
    )


SCORER = Scorer("detections", _tally, _summarize)
