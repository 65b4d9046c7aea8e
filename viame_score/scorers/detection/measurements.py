"""How well were the animals that were found measured? Lengths, heads and tails."""

import math
from collections.abc import Mapping

import numpy as np

from ...columns import Floats
from ...scene.overlaps import Overlaps
from ...scene.scene import Scene

# A keypoint is correct within this share of the truth's head-to-tail distance.
TOLERANCE = 0.1


def sums(scene: Scene, matches: Overlaps) -> dict[str, float]:
    """Over the classless matches whose two boxes both carry the measurement."""
    truth, computed = scene.truth, scene.computed
    found_box = scene.overall.computed.box[matches.computed]
    true_length = truth.lengths(matches.truth)
    error = computed.lengths(found_box) - true_length
    values = {
        "length_bias": error,
        "length_mae": np.abs(error),
        "length_rmse": error**2,
        "length_mape": np.abs(error) / true_length,
    }
    if len(truth.file.tags) and len(computed.file.tags):
        values |= _keypoints(
            truth.heads_and_tails(matches.truth), computed.heads_and_tails(found_box)
        )
    known = {name: own[~np.isnan(own)] for name, own in values.items()}
    totals = {name: float(own.sum()) for name, own in known.items()}
    return totals | {f"{name}/n": len(own) for name, own in known.items()}


def errors(totals: Mapping[str, float]) -> dict[str, float | None]:
    """Each is a mean, and undefined if no pair carries its measurement."""

    def mean(name: str) -> float | None:
        count = totals.get(f"{name}/n")
        return totals[name] / count if count and math.isfinite(totals[name]) else None

    square = mean("length_rmse")
    return {
        "length_bias": mean("length_bias"),
        "length_mae": mean("length_mae"),
        "length_rmse": None if square is None else math.sqrt(square),
        "length_mape": mean("length_mape"),
        "keypoint_error": mean("keypoint_error"),
        "keypoint_pck": mean("keypoint_pck"),
    }


def _keypoints(true: Floats, found: Floats) -> dict[str, Floats]:
    apart = np.linalg.norm(found - true, axis=2)
    reach = TOLERANCE * np.linalg.norm(true[:, 0] - true[:, 1], axis=1, keepdims=True)
    correct = np.where(np.isnan(apart + reach), np.nan, apart <= reach)
    return {"keypoint_error": apart, "keypoint_pck": correct}
