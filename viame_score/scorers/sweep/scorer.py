"""Choose the filter, and then add what it really gives.

The curves take each class alone. But DIVE renames a failing track after any lesser class that
passes, so only a run with the filter can tell its effect. `run/trials.py` makes those runs.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.errors import listing
from viame_score.core.metrics import AMOUNT
from viame_score.core.names import EVERYTHING
from viame_score.core.results import Figures, Scores, records
from viame_score.core.steps import above
from viame_score.core.tally import Tally, take
from viame_score.formats.survey.dive_config import Filter
from viame_score.scorers.base import Context, Scorer
from viame_score.scorers.sweep.tally import tally as tally_sweep
from viame_score.scorers.sweep.tuning import (
    METRICS,
    Tuning,
    heirs_of,
    spellings_in,
    tune,
    values_at,
)

FOLDS = 5
_BEST = ["idf1", "idf1_thresh", "mota", "mota_thresh", "filter"]
# What `held_out` measures under each estimator; IDF1 under the others.
_MEASURES = {"mota": "mota", "f1": "f1", "count": "count_error", "total": "bias"}
_OF_COUNTS = {
    "count_error": "{}mae",
    "bias": "{}bias",
    "truth_total": "truth_sum",
    "computed_total": "computed_sum",
    "truth_occurrence": "truth_occurrence",
    "computed_occurrence": "computed_occurrence",
}


@dataclass(frozen=True, kw_only=True)
class SweepScores(Scores):
    curves: dict[str, pd.DataFrame]  # by class: threshold, score, idf1, mota, f1 at every cut
    count_curves: dict[str, pd.DataFrame]  # likewise count_error and bias, if tuned by those
    grid: pd.DataFrame  # the same values by class and evenly spaced threshold
    filters: dict[str, float] | None  # DIVE's confidenceFilters
    measure: str  # the estimator's own
    keeping_nothing: dict[str, float]  # for each class without truth, a threshold above its scores
    parents: list[str]  # the classes with truth that the model names more finely

    # The filter for each sequence's number and group: the chosen one, and then any held-out one.
    trials: list[dict[tuple[int, int], Filter]] = field(repr=False)

    @property
    def class_sizes(self) -> dict[str, float]:
        return self.classes["filter_truth_total"].abs().fillna(0).to_dict()

    def to_dict(self, by_sequence: bool = True) -> dict[str, Any]:
        return super().to_dict(by_sequence) | {"confidence_filters": self.filters}


def _summarize(tally: Tally, context: Context) -> SweepScores:
    shown, spellings = context.shown, spellings_in(tally)
    tuning = tune(tally, spellings, context)
    measure = _MEASURES.get(context.settings.filter_estimator, "idf1")
    at_filter = [f"filter_{name}" for name in dict.fromkeys(["idf1", "mota", measure, *_OF_COUNTS])]

    rows = {key: tuning.best.get(key, {}) for key in sorted([*tuning.best, *tuning.untuned])}
    table = pd.DataFrame(list(rows.values()), list(rows), [*_BEST, *at_filter], float)
    trials = []
    if tuning.config is not None:
        for key in tuning.untuned:
            table.loc[key, "filter"] = max(tuning.config[name] for name in spellings[key])
        parts = list(zip(tally.sequences.tolist(), tally.groups.tolist(), strict=True))
        trials.append(dict.fromkeys(parts, Filter(tuning.config)))
        if len(parts) >= FOLDS:
            trials.append(dict(zip(parts, cycle(_filters_from_others(tally, spellings, context)))))

    own = METRICS[f"filter_{measure}"]
    name = own.label.removesuffix(" there")
    about = f"{name} on videos that the thresholds did not see"
    metrics = METRICS.including()
    metrics.described["held_out"] = replace(own, label=f"Held-out {name}", meaning=about)
    if not context.statistic.is_whole:
        for key in ("filter_truth_total", "filter_computed_total"):
            metrics.described[key] = replace(metrics[key], style=AMOUNT)
    default = tuning.config["default"] if tuning.config else None
    heirs = heirs_of(tuning.best, spellings, context)
    every_parent = {parent for key in spellings for parent in context.rules.ancestors.get(key, ())}
    return SweepScores(
        overall={"default_filter": default, **dict.fromkeys(at_filter)},
        class_figures=Figures.of(table.rename(index=shown).rename_axis("class")),
        metrics=metrics,
        curves={shown[key]: curve for key, curve in sorted(tuning.curves.items())},
        count_curves={shown[key]: curve for key, curve in tuning.count_curves.items()},
        grid=_grid(tuning, context),
        filters=tuning.config,
        measure=measure,
        keeping_nothing={
            shown[key]: above(tuning.highest[key]) for key in tuning.untuned if key not in heirs
        },
        parents=[shown[key] for key in tuning.best if key in every_parent],
        trials=trials,
    )


def _filters_from_others(
    tally: Tally, spellings: Mapping[str, list[str]], context: Context
) -> list[Filter]:
    """For each fifth of the sequences, the filter tuned without it. Every fifth one is in it."""
    filters = []
    for fold in range(FOLDS):
        others, _ = tally.split((np.arange(len(tally.sequences)) % FOLDS == fold).astype(int), 2)
        filters.append(Filter(tune(others, spellings, context).config or {}))
    return filters


def with_trials(
    scores: SweepScores, tried: list[dict[str, Scores]], context: Context
) -> SweepScores:
    """The scores with what each of their `trials` gave, by mode."""
    names = [*scores.classes.index, EVERYTHING]
    given, *held_out = (
        _measured(by_mode, context).reindex(names).fillna(dict.fromkeys([*_OF_COUNTS, "kept"], 0))
        for by_mode in tried
    )
    columns = {
        key: given[key.removeprefix("filter_")].to_numpy(float)
        for key in scores.overall
        if key.startswith("filter_")
    }
    if held_out:
        columns["held_out"] = held_out[0][scores.measure].to_numpy(float)
        columns |= {
            f"held_out_{k}": held_out[0][k].to_numpy(float) for k in ("count_error", "bias")
        }
    by_class = {**scores.class_figures.columns, **take(columns, slice(-1))}
    return replace(
        scores,
        overall=scores.overall | records(columns)[-1],
        class_figures=scores.class_figures.with_columns(by_class),
        notes=_notes(scores, given),
    )


def _measured(by_mode: Mapping[str, Scores], context: Context) -> pd.DataFrame:
    """Each class's measures, and the overall ones."""
    tables = {}
    for key, scores in by_mode.items():
        overall = pd.DataFrame([scores.overall], [EVERYTHING], dtype=float)
        tables[key] = pd.concat([scores.classes.astype(float), overall])
    columns = {}
    if (mot := tables.get("mot")) is not None:
        matches = mot["num_objects"] - mot["num_misses"]
        kept = matches + mot["num_false_positives"]
        columns = {"idf1": mot["idf1"], "mota": mot["mota"], "kept": kept}
        columns["f1"] = 2 * matches / (kept + mot["num_objects"])
    if (counts := tables.get("counts")) is not None:
        columns |= {
            name: counts[key.format(context.statistic.prefix)] for name, key in _OF_COUNTS.items()
        }
        if context.settings.tunes_counts:
            columns["kept"] = counts["computed_occurrence"]
    return pd.DataFrame(columns).reindex(columns=["idf1", "mota", "f1", *_OF_COUNTS, "kept"])


def _grid(tuning: Tuning, context: Context) -> pd.DataFrame:
    steps = context.settings.sweep_interval
    sampled = {}
    for key in tuning.best:
        values = [values_at(c, np.arange(steps) / steps) for c in tuning.curves_of(key)]
        sampled[context.shown[key]] = pd.concat(values, axis=1)
    nothing = {"": pd.DataFrame(columns=["idf1", "mota"])}
    return pd.concat(sampled or nothing, names=["class", "threshold"])


def _notes(scores: SweepScores, given: pd.DataFrame) -> list[str]:
    notes, kept = [], given["kept"]
    if scores.parents:
        notes.append(
            f"DIVE goes by the model's own names. So the threshold of {listing(scores.parents)} "
            "goes to each class below it that has no truth, and the others keep their own."
        )
    plain = [name for name in scores.count_curves if name not in scores.parents]
    if swollen := [name for name in plain if _exceeds_curve(scores, name, given)]:
        notes.append(
            f"The filter counts more than was expected of: {listing(swollen)}. "
            "When a track's best guess is below its threshold, DIVE shows it under its second "
            "guess, if that passes. The figures here include those tracks. A higher threshold for "
            "such a class may count better."
        )
    if scores.measure == "bias" and (
        short := [name for name, curve in scores.count_curves.items() if _is_held_back(curve)]
    ):
        notes.append(
            f"A lower threshold would bring these totals nearer: {listing(short)}. It was passed "
            "over, as it would put the species in over a tenth more videos or images than have it."
        )
    tuned = {*scores.curves, *scores.count_curves}
    if lost := [name for name in scores.classes.index if name in tuned and not kept[name]]:
        notes.append(
            f"The filter keeps nothing of these classes, though the truth has them: "
            f"{listing(lost)}. The model cannot count them, so read them by eye."
        )
    if untuned := listing(scores.keeping_nothing):
        notes.append(f"Without truth, these classes get a threshold above their scores: {untuned}.")
    return notes


def _is_held_back(curve: pd.DataFrame) -> bool:
    """Whether the cut with the truest total is one that `total` may not take."""
    distance, is_barred = curve["bias"].abs(), curve["invents_presence"]
    return bool(not is_barred[1:].all() and distance.min() < distance[~is_barred].min())


def _exceeds_curve(scores: SweepScores, name: str, given: pd.DataFrame) -> bool:
    """Whether the filter counts more of a class than its curve foretold."""
    threshold = scores.classes.loc[[name], "filter"].to_numpy()
    foretold = values_at(scores.count_curves[name], threshold)["bias"].item()
    return bool(given["bias"][name] > foretold + 1e-9)


SCORER = Scorer("tracks", tally_sweep, _summarize)
