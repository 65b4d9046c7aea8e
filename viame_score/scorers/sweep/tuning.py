"""Join the steps of some sequences into a curve for each class, and choose their filter."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from viame_score.core.names import ALL
from viame_score.core.sums import Sums
from viame_score.scorers.base import Context, join_groups
from viame_score.scorers.counts.formulas import OF_FRAMES, OF_MAXN
from viame_score.scorers.steps import Steps
from viame_score.scorers.sweep import choice, cuts
from viame_score.scorers.sweep.tally import Tally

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


def tune(tallies: Collection[Tally], context: Context) -> Tuning:
    """The best thresholds for these `tallies`, by the estimator of the `context`."""
    settings, true_boxes, highest = context.settings, Counter[str](), dict[str, float]()
    for tally in tallies:
        true_boxes.update(tally.true_boxes)
        highest |= {key: max(top, highest.get(key, top)) for key, top in tally.highest.items()}
    steps = dict(join_groups(tally.steps for tally in tallies))
    curves = {
        key: cuts.track_curve(steps[key], count, settings.threshold)
        for key, count in (+true_boxes).items()
    }
    of_counts = (
        _count_curves(tallies, steps, context) if settings.filter_estimator == "count" else {}
    )

    best = {}
    for key in sorted({*curves, *of_counts}):
        best[key] = choice.choose([c[key] for c in (curves, of_counts) if key in c], settings)
    config = None
    if settings.filter_estimator != "none":
        tuned = {key: row["filter"] for key, row in best.items()}
        config = choice.confidence_filters(tuned, highest, context)
    return Tuning(curves, of_counts, best, sorted(steps.keys() - best.keys()), highest, config)


def _count_curves(
    tallies: Collection[Tally], every: dict[str, Steps], context: Context
) -> dict[str, pd.DataFrame]:
    prefix = OF_FRAMES if context.survey == "stills" else OF_MAXN
    counts = [tally.counts for tally in tallies if tally.counts]
    totals = Sums.stack([part.sums for part in counts]).added_by_name()
    units = totals[f"{prefix}units"][totals.names.index(ALL)] - totals[f"{prefix}left_out"]
    top = dict(join_groups(part.steps[context.survey] for part in counts))
    curves = {}
    for key, animals, unit_count in zip(totals.names, totals[f"{prefix}a"], units, strict=True):
        if animals and key != ALL:
            both = top.get(key, _NO_STEPS), every.get(key, _NO_STEPS)
            curves[key] = cuts.count_curve(*both, animals, context.settings.threshold)
            curves[key]["count_error"] /= unit_count
    return curves
