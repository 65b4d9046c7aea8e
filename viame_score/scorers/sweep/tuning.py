"""From the steps of some sequences to a curve for each class, and from those to DIVE's filter."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import starmap

import numpy as np
import pandas as pd

from viame_score.core.arrays import Floats, Ints, largest, texts
from viame_score.core.metrics import AMOUNT, COUNT, FACT, HIGH, LOW, RATIO, SIGNED, THRESHOLD, ZERO
from viame_score.core.settings import Settings
from viame_score.core.steps import Steps, StepsByClass, above
from viame_score.core.tally import Tally, added_by
from viame_score.scorers import mot
from viame_score.scorers.base import Context
from viame_score.scorers.counts import with_every_listed_image
from viame_score.survey.errors import Baseline
from viame_score.survey.statistics import ERROR, OCCURRENCE, TOTAL

# A class's curves: a row for each cut, with the threshold that makes it and its measures.
#
# Row k keeps the k highest distinct scores, so row 0 keeps nothing. `floor` is any `--threshold`
# that was applied beforehand.


def track_curve(steps: Steps, true_boxes: int, floor: float | None) -> pd.DataFrame:
    """IDF1, MOTA and F1, from steps of boxes kept, matches, switches and IDTP."""
    scores, totals = _totals(steps)
    sums = dict(zip(("computed", "matches", "switches", "idtp"), totals.T, strict=True))
    at_cuts = sums | {"truth": np.full(len(totals), true_boxes)}
    return _table(scores, floor).assign(
        idf1=mot.idf1(at_cuts),
        mota=mot.mota(at_cuts),
        f1=2 * sums["matches"] / (true_boxes + sums["computed"]),
    )


def count_curve(top: Steps, every: Steps, baseline: Baseline, floor: float | None) -> pd.DataFrame:
    """The mean count error and bias at each cut through the top class scores.

    DIVE renames a failing track after any lesser pair that passes, so a threshold reaches only
    halfway to the next of `every` score of the class.
    """
    scores, totals = _totals(top)
    finer_scores, _ = _totals(every)
    same_cuts = np.append(0, np.searchsorted(-finer_scores, -scores, side="right"))
    table = _table(finer_scores, floor).iloc[same_cuts].reset_index(drop=True)
    return table.assign(
        count_error=(baseline.error + totals[:, ERROR]) / baseline.units,
        bias=(totals[:, TOTAL] - baseline.true_total).round(9) / baseline.units,
        invents_presence=10 * totals[:, OCCURRENCE] > 11 * baseline.occurrence,
    )


def values_at(curve: pd.DataFrame, thresholds: Floats) -> pd.DataFrame:
    """A curve's measures at any thresholds."""
    cut = np.searchsorted(-curve["score"].to_numpy()[1:], -thresholds, side="right")
    return curve.filter(["idf1", "mota", "count_error", "bias"]).iloc[cut].set_axis(thresholds)


def thresholds_between(scores: Floats, floor: float | None) -> Floats:
    """A threshold for each cut through distinct, falling scores: halfway to the next.

    >>> thresholds_between(np.array([0.9, 0.5]), floor=None)
    array([0.901, 0.7  , 0.   ])
    """
    if not len(scores):
        return np.array([floor or 0.0])
    upper, lower = scores[:-1], scores[1:]
    halfway = upper / 2 + lower / 2
    # Rounded, 0.5525 reads better than 0.5525000000000001; but it must split the two scores.
    middle = upper
    for nicer in (halfway, np.round(halfway.clip(-1e6, 1e6), 12)):
        middle = np.where((lower < nicer) & (nicer <= upper), nicer, middle)

    keeps_everything = min(0.0, scores[-1]) if floor is None else floor
    return np.concatenate([[above(float(scores[0]))], middle, [keeps_everything]])


def _totals(steps: Steps) -> tuple[Floats, Ints]:
    scores, totals = steps.running_totals()
    return scores, np.pad(totals, ((1, 0), (0, 0)))


def _table(scores: Floats, floor: float | None) -> pd.DataFrame:
    """Each cut's threshold, and the lowest score that it keeps."""
    thresholds = thresholds_between(scores, floor)
    return pd.DataFrame({"threshold": thresholds, "score": np.append(thresholds[0], scores)})


# From a class's curves to its threshold, and from those to DIVE's filter.

METRICS = mot.METRICS.only(["idf1", "mota"])
METRICS.describe(
    "idf1_thresh", "IDF1 threshold", THRESHOLD, FACT, "the threshold that gives the best IDF1"
)
METRICS.describe(
    "mota_thresh", "MOTA threshold", THRESHOLD, FACT, "the threshold that gives the best MOTA"
)
METRICS.describe("filter", "Threshold", THRESHOLD, FACT, "the threshold chosen for DIVE")
METRICS.describe("filter_idf1", "IDF1 there", RATIO, HIGH, "IDF1 at the filter")
METRICS.describe("filter_mota", "MOTA there", RATIO, HIGH, "MOTA at the filter")
METRICS.describe("filter_f1", "F1 there", RATIO, HIGH, "F1 at the filter")
_COUNT_ERROR = "animals miscounted in a video, or in a still image"
_BIAS = "mean error of a count; if negative, too few"
METRICS.describe("count_error", "Count error", AMOUNT, LOW, _COUNT_ERROR)
METRICS.describe("filter_count_error", "Count error there", AMOUNT, LOW, _COUNT_ERROR)
METRICS.describe("filter_bias", "Bias there", SIGNED, ZERO, _BIAS)
METRICS.describe("filter_truth_total", "True total", COUNT, FACT, "the true counts, added up")
METRICS.describe(
    "filter_computed_total", "Computed total", COUNT, FACT, "the model's, at the filter"
)
METRICS.describe(
    "filter_truth_occurrence", "Truly in", COUNT, FACT, "videos or images whose truth has it"
)
METRICS.describe(
    "filter_computed_occurrence", "Seen in", COUNT, FACT, "those where the model has it"
)
_UNSEEN = ", on videos that the thresholds did not see"
METRICS.describe("held_out_count_error", "Held-out error", AMOUNT, LOW, f"count error{_UNSEEN}")
METRICS.describe("held_out_bias", "Held-out bias", SIGNED, ZERO, f"bias{_UNSEEN}")
METRICS.describe(
    "default_filter", "Default filter", THRESHOLD, FACT, "for a class that is not listed"
)

# Each estimator's filter, from the threshold that is `best` for each measure.
ESTIMATORS: dict[str, Callable[[dict[str, float]], float]] = {
    "min": lambda best: min(best["idf1"], best["mota"]),
    "avg": lambda best: _mean(best),
    "avg_minus_1p": lambda best: max(_mean(best, less=0.01), 0.0),
    "idf1": lambda best: best["idf1"],
    "mota": lambda best: best["mota"],
    "f1": lambda best: best["f1"],
    "count": lambda best: best["count_error"],
    "total": lambda best: best["bias"],
    "none": lambda best: np.nan,
}


def choose(curves: list[pd.DataFrame], settings: Settings) -> dict[str, float]:
    """One class's best thresholds, and the filter that the estimator makes of them."""
    row, best = {}, {}
    for curve in curves:
        for measure in curve.columns.drop(
            ["threshold", "score", "invents_presence"], errors="ignore"
        ):
            peak = curve.iloc[_last_best(_merit(curve, measure))]
            best[measure] = float(peak["threshold"])
            row[measure], row[f"{measure}_thresh"] = peak[measure], best[measure]

    chosen = ESTIMATORS[settings.filter_estimator](best)
    if settings.threshold is not None and chosen < settings.threshold:
        chosen = settings.threshold
    return row | {"filter": chosen}


def confidence_filters(
    tuned: dict[str, float],
    highest: dict[str, float],
    spellings: Mapping[str, list[str]],
    context: Context,
) -> dict[str, float]:
    """Turn thresholds by class into DIVE's `confidenceFilters`.

    DIVE compares names exactly, so each spelling needs its own entry. Older versions never go below
    `default`, so that must be the lowest value. And DIVE renames a failing track after any class
    that passes, so one without truth is set above its `highest` score, unless a parent has truth.
    """
    earlier, floor = context.rules.filter, context.settings.threshold

    def entries(key: str, value: float) -> dict[str, float]:
        names = spellings.get(key, ())
        return {name: max(value, earlier.threshold(name)) if earlier else value for name in names}

    config: dict[str, float] = {}
    heirs = heirs_of(tuned, spellings, context)
    tuned = tuned | {key: tuned[parent] for key, parent in heirs.items()}
    for key, value in tuned.items():
        config |= entries(key, value)
    default = min(config.values(), default=floor or 0.0)
    for key in sorted(spellings.keys() - tuned.keys()):
        config |= entries(key, max(default, above(highest[key])) if key in highest else default)
    return config | {"default": default}


def heirs_of(tuned: Collection[str], keys: Iterable[str], context: Context) -> dict[str, str]:
    """For each class without truth, the nearest parent that has some, and so tunes its boxes."""
    ancestors = context.rules.ancestors
    return {
        key: parent
        for key in keys
        for parent in reversed(ancestors.get(key, ()))
        if parent in tuned and key not in tuned
    }


def _merit(curve: pd.DataFrame, measure: str) -> Floats:
    """The best bias is the one nearest 0; of equals, the one with the least error.

    False alarms can mend a total, by putting a species where it is not. So such cuts are passed
    over, while any other keeps something.
    """
    if measure == "bias":
        distance = curve["bias"].abs()
        if not curve["invents_presence"][1:].all():
            distance = distance.mask(curve["invents_presence"], np.inf)
        return np.where(distance == distance.min(), -curve["count_error"], -np.inf)
    return curve[measure].to_numpy() * (-1 if measure == "count_error" else 1)


def _last_best(merit: Floats) -> int:
    """Among equal results, the lowest cut."""
    return len(merit) - 1 - int(merit[::-1].argmax())


def _mean(best: dict[str, float], less: float = 0.0) -> float:
    mean = best["idf1"] / 2 + best["mota"] / 2
    if best["idf1"] == best["mota"] and not less:
        return mean  # rounding could move it past a score
    return round(mean - less, 12)


# Join the steps of some sequences into a curve for each class, and choose their filter.

_NO_STEPS = Steps.of(np.zeros(0), np.zeros(0, int))


@dataclass(frozen=True)
class Tuning:
    """Its dictionaries are by folded name, and have the classes with truth."""

    curves: dict[str, pd.DataFrame]
    count_curves: dict[str, pd.DataFrame]
    best: dict[str, dict[str, float]]
    untuned: list[str]  # the classes that only the model has
    highest: dict[str, float]  # score, of every computed class
    config: dict[str, float] | None  # DIVE's confidenceFilters

    def curves_of(self, key: str) -> list[pd.DataFrame]:
        return [kind[key] for kind in (self.curves, self.count_curves) if key in kind]


def spellings_in(tally: Tally) -> dict[str, list[str]]:
    """Every way that the computed files spell each class, with and without padding."""
    table, found = tally["spellings"], defaultdict[str, set[str]](set)
    for label, spelling in set(zip(table["label"].tolist(), table["spelling"], strict=True)):
        found[tally.classes[label]] |= {spelling, spelling.strip()}
    return {key: sorted(names) for key, names in found.items()}


def tune(tally: Tally, spellings: Mapping[str, list[str]], context: Context) -> Tuning:
    """The best thresholds for a tally, by the estimator in the settings."""
    settings, keys = context.settings, texts(tally.keys)
    labels, truth = added_by(tally["truth"]["label"], tally["truth"])
    tops = largest(tally["highest"]["label"], tally["highest"]["score"], len(keys), floor=-np.inf)
    highest = {key: top for key, top in zip(keys, tops.tolist(), strict=True) if top > -np.inf}
    steps = StepsByClass(tally["cuts"], keys, labels)
    curves = {
        key: track_curve(steps[key], count, settings.threshold)
        for key, count in zip(keys[labels], truth["boxes"].tolist(), strict=True)
        if count
    }
    of_counts = _count_curves(tally, steps, context) if settings.tunes_counts else {}

    best = {}
    for key in sorted({*curves, *of_counts}):
        best[key] = choose([c[key] for c in (curves, of_counts) if key in c], settings)
    config = None
    if settings.filter_estimator != "none":
        tuned = {key: row["filter"] for key, row in best.items()}
        config = confidence_filters(tuned, highest, spellings, context)
    return Tuning(curves, of_counts, best, sorted(steps.keys() - best.keys()), highest, config)


def _count_curves(
    tally: Tally, every: Mapping[str, Steps], context: Context
) -> dict[str, pd.DataFrame]:
    sums = with_every_listed_image(tally, context)["sums"]
    labels, totals = added_by(sums["label"], sums)
    totals |= {key: np.full(len(labels), totals[key][-1]) for key in ("units", "frame_units")}
    baselines = starmap(Baseline, zip(*Baseline.of(totals, context.statistic), strict=True))
    top = StepsByClass(tally[f"{context.statistic.name} steps"], texts(tally.keys), labels[:-1])
    curves = {
        key: count_curve(top[key], every.get(key, _NO_STEPS), baseline, context.settings.threshold)
        for key, baseline, animals in zip(top, baselines, totals["a"], strict=False)
        if baseline.error or animals  # some may be there, and none pass
    }
    return curves
