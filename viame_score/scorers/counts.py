"""`counts`: how wrong would a survey's counts be? By top class; no boxes are matched.

With n(f) the animals of a class on frame f, MaxN is the largest n and MeanCount the mean n over
the frames read. They are compared over the (sequence, class) pairs where either side has any.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.arrays import Array, group_codes, largest, positions, scatter, texts
from viame_score.core.metrics import AMOUNT, COUNT, FACT, HIGH, LOW, RATIO, SIGNED, ZERO, Metrics
from viame_score.core.names import ALL, SIDES
from viame_score.core.results import Scores
from viame_score.core.sums import Sums, ratio
from viame_score.matching.matches import Matches
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, Scorer, add_up

METRICS = Metrics()


@METRICS.formula("Exact", RATIO, HIGH, "share of counts that are right")
def exact(sums: Sums) -> Array:
    return ratio(sums["exact"], sums["pairs"])


@METRICS.formula("Within one", RATIO, HIGH, "share that are at most one animal out")
def within_one(sums: Sums) -> Array:
    return ratio(sums["within_one"], sums["pairs"])


@METRICS.formula("Bias", SIGNED, ZERO, "mean of computed less true MaxN")
def bias(sums: Sums) -> Array:
    return ratio(sums["error"], sums["pairs"])


@METRICS.formula("MaxN error", AMOUNT, LOW, "mean size of the error, in animals")
def mae(sums: Sums) -> Array:
    return ratio(sums["distance"], sums["pairs"])


@METRICS.formula("RMSE", AMOUNT, LOW, "error in MaxN, weighing large ones more")
def rmse(sums: Sums) -> Array:
    return np.sqrt(ratio(sums["square"], sums["pairs"]))


@METRICS.formula("ACV", AMOUNT, LOW, "average coefficient of variation, in percent")
def acv(sums: Sums) -> Array:
    return ratio(sums["variation"], sums["pairs"])


@METRICS.formula("Seen by both", COUNT, HIGH, "times both sides have a class in a sequence")
def presence_tp(sums: Sums) -> Array:
    return sums["pairs"] - sums["only_computed"] - sums["only_truth"]


@METRICS.formula("Falsely present", COUNT, LOW, "times only the model has it")
def presence_fp(sums: Sums) -> Array:
    return sums["only_computed"]


@METRICS.formula("Falsely absent", COUNT, LOW, "times only the truth has it")
def presence_fn(sums: Sums) -> Array:
    return sums["only_truth"]


@METRICS.formula("Frame bias", SIGNED, ZERO, "mean of computed less true count on a frame")
def frame_bias(sums: Sums) -> Array:
    return ratio(sums["frame_error"], sums["frames"])


@METRICS.formula("Frame error", AMOUNT, LOW, "mean size of the error on a frame")
def frame_mae(sums: Sums) -> Array:
    return ratio(sums["frame_distance"], sums["frames"])


@dataclass(frozen=True, kw_only=True)
class CountScores(Scores):
    """`sequences` has a row for each sequence and class."""

    by_sequence: pd.DataFrame  # the metrics of `overall`, for each sequence

    def to_dict(self) -> dict[str, Any]:
        """These scores as `results.json` holds them, with an entry even for an empty sequence."""
        content = super().to_dict()
        filled = content["sequences"]
        return content | {"sequences": {n: filled.get(n, {}) for n in self.by_sequence.index}}


METRICS.describe("maxn_error", "Error", "+,.0f", ZERO, "computed less true MaxN")
METRICS.describe(
    "truth_maxn", "True MaxN", COUNT, FACT, "the most animals on one frame of the truth"
)
METRICS.describe(
    "computed_maxn", "Computed MaxN", COUNT, FACT, "the most computed boxes on one frame"
)
METRICS.describe("truth_mean", "True MeanCount", RATIO, FACT, "true animals per frame read")
METRICS.describe(
    "computed_mean", "Computed MeanCount", RATIO, FACT, "computed boxes per frame read"
)
METRICS.describe("truth_tracks", "True tracks", COUNT, FACT, "tracks in the truth")
METRICS.describe("computed_tracks", "Computed tracks", COUNT, FACT, "tracks in the computed file")
_COUNTS = [f"{side}_{count}" for count in ("maxn", "mean", "tracks") for side in SIDES]


def count_classes(scene: Scene) -> Sums:
    """The counts of each class that either side of the `scene` has."""
    problem = scene.by_top_class
    # A *cell* is a class on a frame where either side has it.
    group = np.concatenate([problem.truth.group, problem.computed.group])
    cell = group_codes(np.concatenate([problem.truth.frame, problem.computed.frame]), group)
    cell_group = scatter(cell, group)
    truth_n = np.bincount(cell[: len(problem.truth)], minlength=len(cell_group))
    computed_n = np.bincount(cell[len(problem.truth) :], minlength=len(cell_group))
    columns = {
        "frames": problem.total(cell_group),
        "frame_error": problem.total(cell_group, computed_n - truth_n),
        "frame_distance": problem.total(cell_group, np.abs(computed_n - truth_n)),
    }
    sides = {"truth": (problem.truth, truth_n), "computed": (problem.computed, computed_n)}
    for name, (entries, n) in sides.items():
        columns[f"{name}_maxn"] = largest(cell_group, n, len(problem.groups))
        columns[f"{name}_mean"] = problem.total(entries.group) / (scene.frames_read or np.nan)
        columns[f"{name}_tracks"] = problem.total(entries.track_groups)
    counts = Sums(problem.groups, columns).take(np.flatnonzero(columns["frames"]).tolist())
    if scene.stated_maxn is None:
        return counts
    return _against_table(counts, scene.stated_maxn, scene.frames_read)


def _against_table(counts: Sums, stated: dict[str, int], frames_read: int | None) -> Sums:
    """A table tells MaxN, and nothing of frames or tracks."""
    names = sorted({*counts.names, *stated})
    row = positions(texts(names), texts(counts.names))
    columns = {key: scatter(row, column, len(names)) for key, column in counts.columns.items()}
    unknown = np.full(len(names), np.nan)
    columns["truth_maxn"] = np.array([stated.get(name, 0) for name in names], np.int64)
    columns["truth_mean"] = columns["truth_tracks"] = unknown
    columns["frames"] = np.zeros(len(names), np.int64)
    if not frames_read:
        columns["computed_mean"] = unknown
    return Sums(names, columns)


def _errors(counts: Sums) -> Sums:
    """What adds up over sequences: a row for each class, and one for them all."""
    truth, computed = counts["truth_maxn"], counts["computed_maxn"]
    distance = np.abs(computed - truth)
    columns = {
        "pairs": np.ones(len(counts), int),
        "exact": distance == 0,
        "within_one": distance <= 1,
        "error": computed - truth,
        "distance": distance,
        "square": distance.astype(float) ** 2,
        "variation": 100 * np.sqrt(2) * distance / (truth + computed),
        "only_computed": truth == 0,
        "only_truth": computed == 0,
        **{name: counts[name] for name in ("frames", "frame_error", "frame_distance")},
    }
    with_total = {name: np.append(column, column.sum()) for name, column in columns.items()}
    return Sums([*counts.names, ALL], with_total)


def _summarize(tallies: Mapping[str, Sums], context: Context) -> CountScores:
    errors = {sequence: _errors(counts) for sequence, counts in tallies.items()}
    scores = add_up(errors, METRICS, context.shown)
    counts = Sums.stack(list(tallies.values()))
    sequence = np.repeat(texts(tallies), [len(tally) for tally in tallies.values()])
    names = [context.shown[key] for key in counts.names]
    index = pd.MultiIndex.from_arrays([sequence, names], names=["sequence", "class"])
    notes = []
    if context.rules.frame_list and np.isnan(counts["computed_mean"]).any():
        notes.append(
            "MeanCount is undefined, as the list does not tell how many images each sequence has. "
            "List each image in a folder named after its sequence."
        )
    return CountScores(
        overall=scores.overall,
        classes=scores.classes,
        sequences=pd.DataFrame({key: counts[key] for key in _COUNTS}, index),
        by_sequence=scores.sequences,
        metrics=METRICS,
        sums=scores.sums,
        notes=notes,
    )


def _tally(scene: Scene, matches: Matches) -> Sums:
    return count_classes(scene)


SCORER = Scorer("tracks", _tally, _summarize, resampled=("mae", "bias"))
