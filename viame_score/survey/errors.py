"""The errors of a true count a and a computed count b: of a video, or of each frame.

A denominator never depends on the model, so a false animal can never lower an error. Means are over
the sequences or the frames that were counted, however many of those are empty. Overall, the errors
of the classes are added up.
"""

import re
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from viame_score.core.arrays import Array, Floats
from viame_score.core.metrics import (
    AMOUNT,
    COUNT,
    FACT,
    HIGH,
    LOW,
    ONE,
    RATIO,
    SIGNED,
    TIME,
    ZERO,
    Metrics,
)
from viame_score.core.names import DIRECTIONS, SIDES
from viame_score.core.settings import Settings
from viame_score.core.tally import Sums, ratio
from viame_score.inputs.rules import Rules
from viame_score.survey.statistics import BY_IMAGE, INDIVIDUALS, PASSAGE, Statistic, by_video

# The prefixes of the sums and the keys.
OF_FRAMES, OF_PASSAGE = BY_IMAGE.prefix, PASSAGE.prefix
FIT = ("slope", "intercept", "r2")
METRICS = Metrics()  # those that are alike for every statistic


def metrics_of(statistic: Statistic, rules: Rules) -> Metrics:
    """The figures of a job that is counted by some statistic, as far as they have any ground."""
    of_video = by_video(rules.settings)
    errors = _errors(of_video, of_video.label), METRICS, _errors(BY_IMAGE, "Frame")
    every = _totals(statistic).including(*errors)
    if not statistic.is_whole:
        every.described["error"] = replace(every["error"], style=SIGNED)
    if statistic is INDIVIDUALS:  # a reader's table has no tracks
        every.described["truth_tracks"] = replace(every["truth_tracks"], label="True individuals")
    if statistic is PASSAGE:
        every = _in_own_words(_PASSAGE, rules.settings).including(every)
    known = {key: formula for key, formula in every.formulas.items() if is_known(key, rules)}
    return Metrics(every.described, known)


def _in_own_words(metrics: Metrics, settings: Settings) -> Metrics:
    """The metrics of passage, with a user's words for right and left."""

    def reworded(text: str) -> str:
        return re.sub(r"\b(right|left)\b", lambda way: settings.word_for(way[0]), text)

    described = {
        key: replace(metric, label=reworded(metric.label), meaning=reworded(metric.meaning))
        for key, metric in metrics.described.items()
    }
    return Metrics(described, metrics.formulas)


def is_known(key: str, rules: Rules) -> bool:
    """There may be no truth; and a tally tells only of passage, perhaps in one direction."""
    settings, side, last = rules.settings, key.partition("_")[0], key.rpartition("_")[2]
    if not rules.has_truth:
        return side == "computed"
    if last in DIRECTIONS and settings.direction:
        return last == settings.direction
    if settings.line and (tables := settings.sides_of_counts):
        is_of_passage = key in _PASSAGE.described or key in _totals(PASSAGE).described
        return is_of_passage or (side in SIDES and side not in tables)
    return True


class Baseline(NamedTuple):
    """What the steps of a count start from, for each row of some sums."""

    units: Array
    true_total: Array
    error: Array  # of counting nothing
    occurrence: Array  # the units in which the truth has the class

    @classmethod
    def of(cls, sums: Sums, statistic: Statistic) -> Baseline:
        total = sums[statistic.key("a")]
        error = sums["truth_right"] + sums["truth_left"] if statistic is PASSAGE else total
        return cls(units(sums, statistic.prefix), total, error, sums[statistic.key("has_a")])


def units(sums: Sums, prefix: str) -> Array:
    """How many sequences or frames each row was counted in."""
    if prefix == OF_FRAMES:
        return sums["frame_units"] - sums["frame_left_out"]
    return sums["units"] - sums["left_out"]


def _total(key: str, sums: Sums) -> Array:
    return sums[key]


def _ratio(p: str, sums: Sums) -> Array:
    return ratio(sums[f"{p}b"], sums[f"{p}a"])


def _bias_size(p: str, sums: Sums) -> Array:
    return np.abs(_bias(p, sums))


def _bias(p: str, sums: Sums) -> Array:
    return ratio(sums[f"{p}b"] - sums[f"{p}a"], units(sums, p))


def _mae(p: str, sums: Sums) -> Array:
    return ratio(sums[f"{p}distance"], units(sums, p))


def _rmse(p: str, sums: Sums) -> Array:
    return np.sqrt(ratio(sums[f"{p}square"], units(sums, p)))


def _nmae(p: str, sums: Sums) -> Array:
    return ratio(sums[f"{p}distance"], sums[f"{p}a"])


def _slope(p: str, sums: Sums) -> Array:
    return ratio(_spread(p, sums, "a", "b"), _spread(p, sums, "a", "a"))


def _intercept(p: str, sums: Sums) -> Array:
    return ratio(sums[f"{p}b"] - _slope(p, sums) * sums[f"{p}a"], units(sums, p))


def _r2(p: str, sums: Sums) -> Array:
    both = _spread(p, sums, "a", "a") * _spread(p, sums, "b", "b")
    return ratio(_spread(p, sums, "a", "b") ** 2, both)


def _spread(p: str, sums: Sums, x: str, y: str) -> Floats:
    """The covariance of x and y, times the square of the number of units."""
    return units(sums, p) * sums[f"{p}{x}{y}"] - sums[f"{p}{x}"] * sums[f"{p}{y}"]


def _totals(statistic: Statistic) -> Metrics:
    """The figures that are always of the chosen statistic, and so have no prefix."""
    metrics, p, every = Metrics(), statistic.prefix, f"added over the {statistic.unit}s"
    noun = {"image": "total", "passage": "net", "individuals": "individuals"}.get(
        statistic.name, f"{statistic.label} sum"
    )
    style = COUNT if statistic.is_whole else AMOUNT
    for key, label, shown, meaning, total in (
        ("truth_sum", f"True {noun}", style, f"the true counts, {every}", "a"),
        ("computed_sum", f"Computed {noun}", style, f"the model's counts, {every}", "b"),
        ("truth_occurrence", "Truly in", COUNT, f"{statistic.unit}s whose truth has it", "has_a"),
        (
            "computed_occurrence",
            "Seen in",
            COUNT,
            f"{statistic.unit}s where the model has it",
            "has_b",
        ),
    ):
        metrics.formula(label, shown, FACT, meaning, key=key)(partial(_total, p + total))
    meaning = "the model's total for each true animal"
    metrics.formula("Ratio", RATIO, ONE, meaning, key="ratio")(partial(_ratio, p))
    metrics.formula("Bias size", AMOUNT, LOW, "the bias, without its sign", key="bias_size")(
        partial(_bias_size, p)
    )
    metrics.describe("drift_p", "Drift p", RATIO, FACT, "under 0.05, the ratio differs by group")
    return metrics


def _errors(statistic: Statistic, what: str) -> Metrics:
    """The formulas above serve any prefix, which they take as `p`."""
    metrics = Metrics()
    unit = "an image or frame" if statistic is BY_IMAGE else statistic.a_unit
    for formula, label, style, better, meaning in (
        (_bias, f"{what} bias", SIGNED, ZERO, f"mean error in {unit}; if negative, too few"),
        (_mae, f"{what} error", AMOUNT, LOW, f"animals miscounted in {unit}"),
        (
            _rmse,
            f"{what} RMSE",
            AMOUNT,
            LOW,
            "error by species, weighing large ones more",
        ),
        (_nmae, f"{what} relative error", RATIO, LOW, "animals miscounted for each true one"),
        (_slope, "Slope", RATIO, ONE, "rise in the model's count per true animal"),
        (_intercept, "Intercept", SIGNED, ZERO, "the fitted count where there are none"),
        (_r2, "R squared", RATIO, HIGH, "how well that line fits"),
    ):
        key = statistic.key(formula.__name__.lstrip("_"))
        metrics.formula(label, style, better, meaning, key=key)(partial(formula, statistic.prefix))
    return metrics


@METRICS.formula("True MaxN sum", COUNT, FACT, "most animals on one frame, added over videos")
def truth_maxn_total(sums: Sums) -> Array:
    return sums["maxn_a"]


@METRICS.formula("Computed MaxN sum", COUNT, FACT, "the model's MaxN, added over videos")
def computed_maxn_total(sums: Sums) -> Array:
    return sums["maxn_b"]


# The next six are as they are published: over the pairs of a sequence and a class that is in it.
@METRICS.formula("Counts", COUNT, FACT, "times either side has a class in a sequence")
def n(sums: Sums) -> Array:
    return sums["pairs"]


@METRICS.formula("Exact", RATIO, HIGH, "share of those counts that are right")
def exact(sums: Sums) -> Array:
    return ratio(sums["exact"], sums["pairs"])


@METRICS.formula("Within one", RATIO, HIGH, "share that are at most one animal out")
def within_one(sums: Sums) -> Array:
    return ratio(sums["within_one"], sums["pairs"])


@METRICS.formula("ACV", AMOUNT, LOW, "their average coefficient of variation, in percent")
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


@METRICS.formula("Frames", COUNT, FACT, "images or frames that were read, or else that have truth")
def frames(sums: Sums) -> Array:
    return units(sums, OF_FRAMES)


@METRICS.formula("True total", COUNT, FACT, "true animals, added over the frames")
def truth_total(sums: Sums) -> Array:
    return sums["frame_a"]


@METRICS.formula("Computed total", COUNT, FACT, "computed animals, added over the frames")
def computed_total(sums: Sums) -> Array:
    return sums["frame_b"]


# What `sequences` has for each sequence and class.
for _side, _word in (("truth", "True"), ("computed", "Computed")):
    METRICS.describe(f"{_side}_maxn", f"{_word} MaxN", COUNT, FACT, "the most on one frame")
    METRICS.describe(f"{_side}_mean", f"{_word} MeanCount", RATIO, FACT, "animals per frame read")
    METRICS.describe(f"{_side}_tracks", f"{_word} tracks", COUNT, FACT, "how many tracks")
    METRICS.describe(f"{_side}_maxn_frame", f"{_word} MaxN at", ".0f", FACT, "its first frame")
    METRICS.describe(f"{_side}_first_frame", f"{_word} arrival", ".0f", FACT, "the first frame")
METRICS.describe("computed_maxn_seconds", "MaxN at (s)", ",.1f", FACT, "seconds into the video")
METRICS.describe("computed_first_seconds", "Arrival (s)", ",.1f", FACT, "when it is first seen")
METRICS.describe("computed_length", "Mean length", AMOUNT, FACT, "of those that are counted")
METRICS.describe("computed_maxn_file", "In file", TIME, FACT, "the chapter that has that frame")
METRICS.describe("error", "Error", "+,.0f", ZERO, "the computed count minus the true one")


# Count the tracks that cross a line, as at a fishway or in a sonar beam.

_PASSAGE = Metrics()


@_PASSAGE.formula("True net", COUNT, FACT, "true passages right, minus those left")
def truth_net(sums: Sums) -> Array:
    return sums["passage_a"]


@_PASSAGE.formula("Computed net", COUNT, FACT, "the model's passages right, minus those left")
def computed_net(sums: Sums) -> Array:
    return sums["passage_b"]


for _direction, _way in {"right": "greater", "left": "lesser"}.items():
    for _side, _word in (("truth", "True"), ("computed", "Computed")):
        _key, _meaning = f"{_side}_{_direction}", f"tracks that cross towards {_way} x, or y"
        _PASSAGE.formula(f"{_word} {_direction}", COUNT, FACT, _meaning, key=_key)(
            partial(_total, _key)
        )


@_PASSAGE.formula("Net bias", SIGNED, ZERO, "mean error in a video; if negative, too few")
def passage_bias(sums: Sums) -> Array:
    return _bias(OF_PASSAGE, sums)


@_PASSAGE.formula("Passage error", AMOUNT, LOW, "passages miscounted in a video, either way")
def passage_mae(sums: Sums) -> Array:
    return _mae(OF_PASSAGE, sums)


@_PASSAGE.formula("Passage relative error", RATIO, LOW, "passages miscounted for each true one")
def passage_nmae(sums: Sums) -> Array:
    return ratio(sums["passage_distance"], sums["truth_right"] + sums["truth_left"])


_PASSAGE.describe(
    "miscounted", "Miscounted", COUNT, LOW, "passages too many or too few, either way"
)
