"""From a class's curves to its threshold, and from those to DIVE's filter."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from viame_score.core.arrays import Floats
from viame_score.core.metrics import AMOUNT, EXACT, FACT, HIGH, LOW, RATIO
from viame_score.core.settings import Settings
from viame_score.scorers.base import Context
from viame_score.scorers.mot import formulas
from viame_score.scorers.steps import above

METRICS = formulas.METRICS.only(["idf1", "mota"])
METRICS.describe(
    "idf1_thresh", "IDF1 threshold", EXACT, FACT, "the threshold that gives the best IDF1"
)
METRICS.describe(
    "mota_thresh", "MOTA threshold", EXACT, FACT, "the threshold that gives the best MOTA"
)
METRICS.describe("filter", "Filter", EXACT, FACT, "the threshold chosen for DIVE")
METRICS.describe("filter_idf1", "IDF1 there", RATIO, HIGH, "IDF1 at the filter")
METRICS.describe("filter_mota", "MOTA there", RATIO, HIGH, "MOTA at the filter")
METRICS.describe("filter_f1", "F1 there", RATIO, HIGH, "F1 at the filter")
_COUNT_ERROR = "animals miscounted in a video's MaxN, or in a still image"
METRICS.describe("count_error", "Count error", AMOUNT, LOW, _COUNT_ERROR)
METRICS.describe("filter_count_error", "Count error there", AMOUNT, LOW, _COUNT_ERROR)
METRICS.describe("default_filter", "Default filter", EXACT, FACT, "for a class that is not listed")

# Each estimator's filter, from the threshold that is `best` for each measure.
ESTIMATORS: dict[str, Callable[[dict[str, float]], float]] = {
    "min": lambda best: min(best["idf1"], best["mota"]),
    "avg": lambda best: _mean(best),
    "avg_minus_1p": lambda best: max(_mean(best, less=0.01), 0.0),
    "idf1": lambda best: best["idf1"],
    "mota": lambda best: best["mota"],
    "f1": lambda best: best["f1"],
    "count": lambda best: best["count_error"],
    "none": lambda best: np.nan,
}


def choose(curves: list[pd.DataFrame], settings: Settings) -> dict[str, float]:
    """One class's row of results, from its `curves` and the estimator in the `settings`."""
    row, best = {}, {}
    for curve in curves:
        for measure in curve.columns.drop(["threshold", "score"]):
            merit = -curve[measure] if measure == "count_error" else curve[measure]
            peak = curve.iloc[_last_best(merit.to_numpy())]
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
    """DIVE's form of the thresholds that were `tuned` by class, for files with these `spellings`.

    DIVE compares names exactly, so each spelling needs its own entry. Older versions never go below
    `default`, so that must be the lowest value. And DIVE renames a failing track after any class
    that passes, so one without truth is set above its `highest` score.
    """
    earlier, floor = context.rules.filter, context.settings.threshold

    def entries(key: str, value: float) -> dict[str, float]:
        names = spellings.get(key, ())
        return {name: max(value, earlier.threshold(name)) if earlier else value for name in names}

    config: dict[str, float] = {}
    for key, value in tuned.items():
        config |= entries(key, value)
    default = min(config.values(), default=floor or 0.0)
    for key in sorted(spellings.keys() - tuned.keys()):
        config |= entries(key, max(default, above(highest[key])) if key in highest else default)
    return config | {"default": default}


def _last_best(merit: Floats) -> int:
    """Among equal results, the lowest cut."""
    return len(merit) - 1 - int(merit[::-1].argmax())


def _mean(best: dict[str, float], less: float = 0.0) -> float:
    mean = best["idf1"] / 2 + best["mota"] / 2
    if best["idf1"] == best["mota"] and not less:
        return mean  # rounding could move it past a score
    return round(mean - less, 12)
