"""How well were the animals that were found measured? Lengths, heads and tails.

Each metric is a mean over the matches whose two boxes both carry its measurement.
"""

import math
from collections.abc import Mapping

import numpy as np

from viame_score.core.arrays import Floats, Ints, group_codes, largest, marked, positions, smallest
from viame_score.core.metrics import AMOUNT, FACT, HIGH, LOW, RATIO, SIGNED, ZERO, Metrics
from viame_score.core.names import SIDES
from viame_score.core.tally import Sums, Tally, ratio, take
from viame_score.scene.geometry.boxes import Layer, Overlaps
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Tables, by_sequence

METRICS = Metrics()


def sums(scene: Scene, matched: Overlaps) -> Sums:
    """Each metric's total over each sequence's classless matches, and under `/n` its count."""
    measured, columns = of_matches(scene, matched), {}
    for key in METRICS.described:
        values = measured.get(key, np.full(len(matched), np.nan))
        values = values[:, None] if values.ndim == 1 else values
        columns[key], columns[f"{key}/n"] = (
            np.nansum(values, axis=1),
            (~np.isnan(values)).sum(axis=1),
        )
    return by_sequence(scene, scene.overall.truth.cell[matched.truth], **columns)


LENGTH_KEYS = ("length_bias", "length_mae", "length_rmse", "length_mape")
MEAN_KEYS = ("truth_length_mean", "computed_length_mean")


def length_tables(scene: Scene, matched: Overlaps) -> Tables:
    """The lengths of each match, by its true class; and of every box that has one, by its own."""
    problem, label = scene.overall, {"truth": scene.truth_label, "computed": scene.top_label}
    sides = {}
    for side in SIDES:
        boxes = getattr(problem, side)
        length = getattr(scene, side).lengths(boxes.scene_box)
        sides[side] = {
            "sequence": boxes.cell,
            "label": label[side][boxes.scene_box],
            "length": length,
        }
    pairs = take(sides["truth"], matched.truth)
    sides["truth"]["is_found"] = marked(matched.truth, len(problem.truth))
    pairs["computed"] = sides["computed"]["length"][matched.computed]
    tables = {f"{side} lengths": take(rows, rows["length"] > 0) for side, rows in sides.items()}
    return tables | {"length pairs": take(pairs, pairs["length"] * pairs["computed"] > 0)}


def by_class(pairs: Sums, labels: Ints) -> dict[str, Floats]:
    """The errors of length, for each of some true classes."""
    row = positions(labels, pairs["label"])
    size, values = len(labels), _lengths(pairs["length"], pairs["computed"])
    means = {
        k: ratio(np.bincount(row, v, size), np.bincount(row, None, size)) for k, v in values.items()
    }
    means["length_rmse"] = np.sqrt(means["length_rmse"])
    return {key: np.where(np.isfinite(mean), mean, np.nan) for key, mean in means.items()}


def mean_lengths(tally: Tally, labels: Ints) -> dict[str, Floats]:
    """Each side's mean length, found or not: for each of some classes, and then for them all.

    Matched lengths may be right though the mean is too high, if the small animals were missed.
    """
    means = {}
    for side in SIDES:
        table, size = tally[f"{side} lengths"], len(labels) + 1
        row = positions(labels, table["label"]) % size  # any other class counts only in the last
        total, count = np.bincount(row, table["length"], size), np.bincount(row, None, size)
        total[-1], count[-1] = total.sum(), count.sum()
        means[f"{side}_length_mean"] = ratio(total, count)
    return means


def recall_by_length(table: Sums) -> dict[str, Floats]:
    """The recall of each fifth of the measured true boxes, from the shortest to the longest."""
    length = table["length"]
    edges = np.unique(np.quantile(length, [0.2, 0.4, 0.6, 0.8])) if len(length) else length
    part = group_codes(np.searchsorted(edges, length))
    boxes = np.bincount(part)
    return {
        "shortest": smallest(part, length, len(boxes), np.inf),
        "longest": largest(part, length, len(boxes)),
        "boxes": boxes,
        "recall": ratio(np.bincount(part, table["is_found"]), boxes),
    }


MEANS = Metrics()
MEANS.describe("truth_length_mean", "True mean", AMOUNT, FACT, "length of all the true boxes")
MEANS.describe("computed_length_mean", "Computed mean", AMOUNT, FACT, "that of all the model's")


def of_matches(scene: Scene, matched: Overlaps) -> dict[str, Floats]:
    """Each metric's value for each classless match; NaN if it was not measured.

    Those of keypoints have a column for the head, and one for the tail.
    """
    computed_box = scene.overall.computed.scene_box[matched.computed]
    values = _lengths(scene.truth.lengths(matched.truth), scene.computed.lengths(computed_box))
    if scene.truth.file.has_keypoints and scene.computed.file.has_keypoints:
        ends = _ends(scene.truth, matched.truth), _ends(scene.computed, computed_box)
        values |= _keypoints(*ends, scene.settings.keypoint_threshold)
    return values


def errors(totals: Mapping[str, float]) -> dict[str, float | None]:
    """The metrics from their totals. One that no match carries is undefined."""
    means: dict[str, float | None] = dict.fromkeys(METRICS.described)
    for key in means:
        count = totals.get(f"{key}/n")
        if count and math.isfinite(totals[key]):
            mean = totals[key] / count
            means[key] = math.sqrt(mean) if key == "length_rmse" else mean
    return means


METRICS.describe(
    "length_bias", "Length bias", SIGNED, ZERO, "mean error; if negative, lengths are too short"
)
METRICS.describe(
    "length_mae", "Length error", AMOUNT, LOW, "mean size of the error, in the files' unit"
)
METRICS.describe(
    "length_rmse", "Length RMSE", AMOUNT, LOW, "error in length, weighing large ones more"
)
METRICS.describe(
    "length_mape", "Relative error", RATIO, LOW, "mean size of the error, as a share of the length"
)


def _lengths(truth: Floats, computed: Floats) -> dict[str, Floats]:
    error = computed - truth
    return {
        "length_bias": error,
        "length_mae": np.abs(error),
        "length_rmse": error**2,
        "length_mape": np.abs(error) / truth,
    }


METRICS.describe(
    "keypoint_error", "Keypoint error", AMOUNT, LOW, "mean pixels from the true head or tail"
)
METRICS.describe(
    "keypoint_pck", "Keypoint PCK", RATIO, HIGH, "share within a tenth of the body's length"
)


def _keypoints(truth: Floats, computed: Floats, tolerance: float) -> dict[str, Floats]:
    apart = np.linalg.norm(computed - truth, axis=2)
    reach = tolerance * np.linalg.norm(truth[:, 0] - truth[:, 1], axis=1, keepdims=True)
    is_correct = np.where(np.isnan(apart + reach), np.nan, apart <= reach)
    return {"keypoint_error": apart, "keypoint_pck": is_correct}


def _ends(layer: Layer, scene_box: Ints) -> Floats:
    """By box, then head or tail, then x or y."""
    layer.file.check_keypoints()
    return np.stack([layer.keypoints(end, scene_box) for end in ("head", "tail")], axis=1)
