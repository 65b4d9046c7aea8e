"""Join the steps of some sequences into a curve for each class, and choose their filter."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from viame_score.core.arrays import largest, texts
from viame_score.core.tally import Tally, added_by
from viame_score.scorers.base import Context
from viame_score.scorers.counts.formulas import OF_FRAMES, OF_MAXN
from viame_score.scorers.steps import Steps, StepsByClass
from viame_score.scorers.sweep import choice, cuts

_NO_STEPS = Steps.of(np.zeros(0), np.zeros(0))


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
        """Whichever curves the class with this `key` has."""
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
        key: cuts.track_curve(steps[key], count, settings.threshold)
        for key, count in zip(keys[labels], truth["boxes"].tolist(), strict=True)
        if count
    }
    of_counts = _count_curves(tally, steps, context) if settings.filter_estimator == "count" else {}

    best = {}
    for key in sorted({*curves, *of_counts}):
        best[key] = choice.choose([c[key] for c in (curves, of_counts) if key in c], settings)
    config = None
    if settings.filter_estimator != "none":
        tuned = {key: row["filter"] for key, row in best.items()}
        config = choice.confidence_filters(tuned, highest, spellings, context)
    return Tuning(curves, of_counts, best, sorted(steps.keys() - best.keys()), highest, config)


def _count_curves(
    tally: Tally, every: Mapping[str, Steps], context: Context
) -> dict[str, pd.DataFrame]:
    prefix = OF_FRAMES if context.survey == "stills" else OF_MAXN
    labels, totals = added_by(tally["sums"]["label"], tally["sums"])
    units = totals[f"{prefix}units"][-1] - totals[f"{prefix}left_out"]
    top = StepsByClass(tally[f"{context.survey} steps"], texts(tally.keys), labels[:-1])
    curves = {}
    for key, animals, unit_count in zip(top, totals[f"{prefix}a"], units, strict=False):
        if animals:
            both = top[key], every.get(key, _NO_STEPS)
            curves[key] = cuts.count_curve(*both, animals, context.settings.threshold)
            curves[key]["count_error"] /= unit_count
    return curves
