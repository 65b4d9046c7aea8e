"""How closely do the matched boxes fit? These are the figures that only `score` reports."""

from dataclasses import dataclass

import numpy as np

from viame_score.core.arrays import Floats, Ints
from viame_score.core.results import Figures, Scores, records
from viame_score.core.steps import Steps
from viame_score.core.tally import Sums, Tally, added_by, ratio, stack_each, take
from viame_score.matching import coco
from viame_score.matching.matches import Matches
from viame_score.scene.geometry.boxes import area, centres
from viame_score.scene.geometry.rules import polygon
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, Scorer, Tables, by_sequence
from viame_score.scorers.detection import curves, measurements
from viame_score.scorers.detection.curves import COCO_OVERLAPS, Curves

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


def _overlaps(least: float) -> list[float]:
    return list(dict.fromkeys([least, 0.0, *COCO_OVERLAPS]))


def _tally(scene: Scene, matches: Matches) -> Tables:
    parts, frames = [], scene.frames
    for problem in (scene.overall, scene.by_class):
        whole = problem.whole or problem  # a crowd takes other boxes at each overlap
        matched = coco.match_at_each(whole, _overlaps(problem.min_similarity))
        boxes, flags = curves.rank(scene, whole, matched)
        truth = problem.keys() | {"truth": problem.total(problem.truth.cell)}
        parts.append({"boxes": boxes, "flags": flags, "truth": truth})
    scored = by_sequence(scene, frames.sequence, frames=frames.is_scored)
    read = scene.sequences.frames_read
    return {
        **stack_each(parts),
        "matches": _measures(scene, matches),
        "frame counts": scored | {"frames": np.where(read > 0, read, scored["frames"])},
        "frame names": _frame_names(scene),
    }


def _frame_names(scene: Scene) -> Sums:
    frames, names = scene.frames, np.full(len(scene.frames), "", object)
    for layer in (scene.computed, scene.truth):  # the truth's wins
        given = layer.file.rows.image[layer.boxes.file_row]
        names[layer.boxes.frame[given != ""]] = given[given != ""]
    table = {"sequence": frames.sequence, "number": frames.number, "name": names}
    return take(table, frames.is_scored & ~frames.is_made_up)


def _measures(scene: Scene, matches: Matches) -> Sums:
    """A row for each match, with NaN for what it does not carry."""
    matched = matches.detections
    computed_box = scene.overall.computed.scene_box[matched.computed]
    true = scene.truth.boxes.corners[matched.truth]
    found = scene.computed.boxes.corners[computed_box]
    measured = measurements.of_matches(scene, matched)
    values = dict.fromkeys([*_MEANS.values(), *_PAIRS.values()], np.full(len(matched), np.nan))
    values |= {
        "sequence": scene.overall.truth.cell[matched.truth],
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
    """The IoU of the outlines or masks of each match; NaN unless both boxes have one."""
    sides = scene.truth.only(true_box), scene.computed.only(computed_box)
    has_both = np.ones(len(true_box), bool)
    for side in sides:
        has_both &= np.isin(
            side.boxes.file_row, np.append(side.file.outlines.row, side.file.masks.row)
        )
    overlaps = np.full(len(true_box), np.nan)
    if not has_both.any():
        return overlaps
    truth, computed = (side.only(has_both) for side in sides)
    pairs = polygon(truth, computed, scene.settings)
    partners = pairs[pairs.truth == pairs.computed]
    overlaps[has_both] = np.bincount(partners.truth, partners.similarity, len(truth.boxes))
    return overlaps


def _summarize(tally: Tally, context: Context) -> FitScores:
    labels, totals = added_by(tally["truth"]["label"], tally["truth"])
    ranked = Curves(tally["boxes"], tally["flags"], labels, totals["truth"])
    names = context.names(tally)[labels]
    overlaps = _overlaps(context.settings.min_similarity)
    aps = dict(zip(overlaps, ranked.aps(range(len(overlaps))), strict=True))
    table = {"ap_any": aps[0], "ap50": aps[0.5], "ap75": aps[0.75]}
    table["ap50_95"] = np.mean([aps[overlap] for overlap in COCO_OVERLAPS], axis=0)
    if not context.settings.matches_by_overlap:
        table = {key: column * np.nan for key, column in table.items()}

    measured = {key: values[~np.isnan(values)] for key, values in tally["matches"].items()}
    overall = records(table)[-1]
    for keys, reduce in ((_MEANS, np.mean), (_MEDIANS, np.median)):
        for key, measure in keys.items():
            overall[key] = float(reduce(measured[measure])) if len(measured[measure]) else None
    overall |= {key: len(measured[measure]) for key, measure in _PAIRS.items()}
    overall["total_frames"] = int(tally["frame counts"]["frames"].sum())

    sequences = context.sequences(tally)
    frame_names: dict[str, dict[int, str]] = {name: {} for name in sequences}
    for index, number, name in zip(
        *(c.tolist() for c in tally["frame names"].values()), strict=True
    ):
        frame_names[sequences[index]][number] = name
    return FitScores(
        overall=overall,
        class_figures=Figures({"class": names[:-1]}, take(table, slice(-1))),
        steps={name: ranked.steps(code) for code, name in enumerate(names)},
        frame_names=frame_names,
    )


SCORER = Scorer("detections", _tally, _summarize)
