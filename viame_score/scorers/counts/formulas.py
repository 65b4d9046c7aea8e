"""The errors of a true count a and a computed count b: of MaxN, and of the count on each frame.

A denominator never depends on the model, so a false animal can never lower an error. Means are over
the sequences or the frames that were counted, however many of those are empty. Overall, the errors
of the classes are added up.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from viame_score.core.arrays import Array, Floats, Ints, count_of, largest, scatter, smallest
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
from viame_score.core.settings import Counting
from viame_score.core.tally import Sums, ratio
from viame_score.scene.geometry.boxes import Layer, centres
from viame_score.scene.scene import Entries

METRICS = Metrics()
# The prefixes of the sums and the keys.
OF_MAXN, OF_FRAMES = "", "frame_"
FIT = ("slope", "intercept", "r2")


def count_key(key: str, counting: Counting) -> str:
    """The key of a metric that suits a way of counting.

    >>> count_key("mae", "stills"), count_key("truth_total", "video")
    ('frame_mae', 'truth_maxn_total')
    """
    if key.endswith("_total"):
        return key.replace(
            "total", {"stills": "total", "video": "maxn_total", "passage": "net"}[counting]
        )
    return {"stills": OF_FRAMES, "video": OF_MAXN, "passage": "passage_"}[counting] + key


class Baseline(NamedTuple):
    """What the steps of a count start from, for each row of some sums."""

    units: Array
    true_total: Array
    error: Array  # of counting nothing

    @classmethod
    def of(cls, sums: Sums, counting: Counting) -> "Baseline":
        if counting == "passage":
            right, left = sums["truth_right"], sums["truth_left"]
            return cls(units(sums, OF_MAXN), right - left, right + left)
        prefix = OF_FRAMES if counting == "stills" else OF_MAXN
        return cls(units(sums, prefix), sums[f"{prefix}a"], sums[f"{prefix}a"])


def units(sums: Sums, prefix: str) -> Array:
    """How many sequences or frames each row was counted in."""
    return sums[f"{prefix}units"] - sums[f"{prefix}left_out"]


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


def _add_errors(prefix: str, what: str, unit: str) -> None:
    """The formulas above serve both prefixes, which they take as `p`."""
    for formula, label, style, better, meaning in (
        (_bias, f"{what} bias", SIGNED, ZERO, f"animals too many in {unit}"),
        (_mae, f"{what} error", AMOUNT, LOW, f"animals miscounted in {unit}"),
        (_rmse, f"{what} RMSE", AMOUNT, LOW, "the error, weighing large ones more"),
        (_nmae, f"{what} relative error", RATIO, LOW, "animals miscounted for each true one"),
        (_slope, "Slope", RATIO, ONE, "computed animals for each more true one"),
        (_intercept, "Intercept", SIGNED, ZERO, "the fitted count where there are none"),
        (_r2, "R squared", RATIO, HIGH, "how well that line fits"),
    ):
        key = prefix + formula.__name__.lstrip("_")
        METRICS.formula(label, style, better, meaning, key=key)(partial(formula, prefix))


@METRICS.formula("True MaxN sum", COUNT, FACT, "most animals on one frame, added over videos")
def truth_maxn_total(sums: Sums) -> Array:
    return sums["a"]


@METRICS.formula("Computed MaxN sum", COUNT, FACT, "the model's MaxN, added over videos")
def computed_maxn_total(sums: Sums) -> Array:
    return sums["b"]


_add_errors(OF_MAXN, "MaxN", "a video")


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


_add_errors(OF_FRAMES, "Frame", "an image or frame")

# What `sequences` has for each sequence and class.
for _side, _word in (("truth", "True"), ("computed", "Computed")):
    METRICS.describe(f"{_side}_maxn", f"{_word} MaxN", COUNT, FACT, "the most on one frame")
    METRICS.describe(f"{_side}_mean", f"{_word} MeanCount", RATIO, FACT, "animals per frame read")
    METRICS.describe(f"{_side}_tracks", f"{_word} tracks", COUNT, FACT, "how many tracks")
    METRICS.describe(f"{_side}_maxn_frame", f"{_word} MaxN at", ".0f", FACT, "its first frame")
    METRICS.describe(f"{_side}_first_frame", f"{_word} arrival", ".0f", FACT, "the first frame")
METRICS.describe("computed_maxn_seconds", "MaxN at (s)", ",.1f", FACT, "seconds into the video")
METRICS.describe("computed_first_seconds", "Arrival (s)", ",.1f", FACT, "when it is first seen")
METRICS.describe("computed_length", "Mean length", AMOUNT, FACT, "of those measured at MaxN")
METRICS.describe("computed_maxn_file", "In file", TIME, FACT, "the chapter that has that frame")
METRICS.describe("error", "Error", "+,.0f", ZERO, "the computed count less the true one")


# Count the tracks that cross a line, as at a fishway or in a sonar beam.

PASSAGE = Metrics()


def _total(key: str, sums: Sums) -> Array:
    return sums[key]


@PASSAGE.formula("True net", COUNT, FACT, "true passages to the right, less those to the left")
def truth_net(sums: Sums) -> Array:
    return sums["truth_right"] - sums["truth_left"]


@PASSAGE.formula("Computed net", COUNT, FACT, "the model's to the right, less those to the left")
def computed_net(sums: Sums) -> Array:
    return sums["computed_right"] - sums["computed_left"]


for _direction, _way in {"right": "greater", "left": "lesser"}.items():
    for _side, _word in (("truth", "True"), ("computed", "Computed")):
        _key, _meaning = f"{_side}_{_direction}", f"tracks that cross towards {_way} x, or y"
        PASSAGE.formula(f"{_word} {_direction}", COUNT, FACT, _meaning, key=_key)(
            partial(_total, _key)
        )


@PASSAGE.formula("Net bias", SIGNED, ZERO, "net passages too many in a video")
def passage_bias(sums: Sums) -> Array:
    return ratio(computed_net(sums) - truth_net(sums), units(sums, OF_MAXN))


@PASSAGE.formula("Passage error", AMOUNT, LOW, "passages miscounted in a video, either way")
def passage_mae(sums: Sums) -> Array:
    return ratio(sums["passage_distance"], units(sums, OF_MAXN))


@PASSAGE.formula("Passage relative error", RATIO, LOW, "passages miscounted for each true one")
def passage_nmae(sums: Sums) -> Array:
    return ratio(sums["passage_distance"], sums["truth_right"] + sums["truth_left"])


PASSAGE.describe("miscounted", "Miscounted", COUNT, LOW, "passages too many or too few, either way")


def crossings(layer: Layer, entries: Entries, line: tuple[float, ...]) -> Ints:
    """The direction at the last entry of each track that crosses the line, and 0 at all others."""
    side = side_of(centres(layer.boxes.corners[entries.scene_box]), line)
    order, tracks = np.arange(len(entries)), count_of(entries.track)
    first = smallest(entries.track, order, tracks, ceiling=len(order))
    last = largest(entries.track, order, tracks)
    way = np.trunc((side[last] - side[first]) / 2).astype(np.int64)  # one that ends on it has none
    return scatter(last, way, len(entries))


def side_of(points: Floats, line: tuple[float, ...]) -> Floats:
    """1 for points to the right of a line, -1 for those to its left, and 0 on it.

    Right is towards greater x, or towards greater y if the line is nearer level than upright.

    >>> side_of(np.array([[60, 5], [40, 5]]), (50, 9, 50, 0))
    array([ 1, -1])
    """
    x1, y1, x2, y2 = line
    across = np.array([y2 - y1, x1 - x2])
    across = across * np.sign(across[np.abs(across).argmax()])
    return np.sign((points - (x1, y1)) @ across)
