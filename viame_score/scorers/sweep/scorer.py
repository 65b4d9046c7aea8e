"""Choose the filter, and then score with it to see what it really gives.

The curves take each class alone. But DIVE renames a failing track after any lesser class that
passes, so only a run with the filter can tell its effect.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.errors import listing
from viame_score.core.names import ALL
from viame_score.core.results import Scores, records
from viame_score.formats.tables.dive_config import Filter
from viame_score.scorers.base import Context, Scorer
from viame_score.scorers.steps import above
from viame_score.scorers.sweep import choice, cuts
from viame_score.scorers.sweep.tally import Tally, tally
from viame_score.scorers.sweep.tuning import Tuning, tune

FOLDS = 5
_BEST = ["idf1", "idf1_thresh", "mota", "mota_thresh", "filter"]
# What `held_out` measures under each estimator; IDF1 under the others.
_MEASURES = {"mota": "mota", "f1": "f1", "count": "count_error"}


@dataclass(frozen=True, kw_only=True)
class SweepScores(Scores):
    curves: dict[str, pd.DataFrame]  # by class: threshold, score, idf1, mota, f1 at every cut
    count_curves: dict[str, pd.DataFrame]  # likewise count_error, for the `count` estimator
    grid: pd.DataFrame  # the same values by class and evenly spaced threshold
    filters: dict[str, float] | None  # DIVE's confidenceFilters
    measure: str  # the estimator's own
    keeping_nothing: dict[str, float]  # for each class without truth, a threshold above its scores

    def to_dict(self) -> dict[str, Any]:
        """These scores as `results.json` holds them."""
        return super().to_dict() | {"confidence_filters": self.filters}


def _summarize(tallies: Mapping[str, Tally], context: Context) -> SweepScores:
    shown, tuning = context.shown, tune(tallies.values(), context)
    measure = _MEASURES.get(context.settings.filter_estimator, "idf1")
    measures = list(dict.fromkeys(["idf1", "mota", measure]))
    rows = {key: tuning.best.get(key, {}) for key in sorted([*tuning.best, *tuning.untuned])}
    table = pd.DataFrame(list(rows.values()), list(rows), _BEST, float).reindex([*rows, ALL])
    table = table.rename(index=shown).rename_axis("class")
    table[[f"filter_{name}" for name in measures]] = np.nan
    notes = []

    if tuning.config is not None:
        for key in tuning.untuned:
            table.loc[shown[key], "filter"] = max(tuning.config[n] for n in context.spellings[key])
        given = _measured(dict.fromkeys(tallies, Filter(tuning.config)), context)
        given = given.reindex(table.index).fillna({"count_error": 0, "kept": 0})
        table.update(given[measures].add_prefix("filter_"))
        if len(tallies) >= FOLDS:
            held_out = _measured(_filters_from_others(tallies, context), context)
            held_out = held_out.reindex(table.index).fillna({"count_error": 0})
            table["held_out"] = held_out[measure]
        notes = _notes(tuning, given["kept"], shown)

    at_filter = choice.METRICS[f"filter_{measure}"]
    about = f"{at_filter.label.removesuffix(' there')} on videos that the thresholds did not see"
    metrics = choice.METRICS.including()
    metrics.described["held_out"] = replace(at_filter, label="Held out", meaning=about)
    overall = records(table.drop(columns=_BEST).iloc[-1:])[0]
    return SweepScores(
        overall={"default_filter": tuning.config["default"] if tuning.config else None} | overall,
        classes=table.iloc[:-1],
        sequences=pd.DataFrame(index=pd.Index([], name="sequence")),
        metrics=metrics,
        curves={shown[key]: curve for key, curve in sorted(tuning.curves.items())},
        count_curves={shown[key]: curve for key, curve in tuning.count_curves.items()},
        grid=_grid(tuning, context),
        filters=tuning.config,
        measure=measure,
        keeping_nothing={shown[key]: above(tuning.highest[key]) for key in tuning.untuned},
        notes=notes,
    )


def _filters_from_others(tallies: Mapping[str, Tally], context: Context) -> dict[str, Filter]:
    """For each sequence, the filter tuned without its fifth. Sequence i is in fifth i mod 5."""
    names, filters = list(tallies), dict[str, Filter]()
    for fold in range(FOLDS):
        others = [tallies[name] for i, name in enumerate(names) if i % FOLDS != fold]
        config = tune(others, context).config
        assert config
        filters |= dict.fromkeys(names[fold::FOLDS], Filter(config))
    return filters


def _measured(filters: Mapping[str, Filter], context: Context) -> pd.DataFrame:
    """Each class's measures, and the overall ones, under each sequence's one of the `filters`."""
    settings = context.settings
    modes = [] if settings.truth_is_counts else ["mot"]
    modes += ["counts"] if settings.filter_estimator == "count" else []
    tables = {}
    for key, scores in context.rescore(modes, filters).items():
        overall = pd.DataFrame([scores.overall], [context.shown[ALL]], dtype=float)
        tables[key] = pd.concat([scores.classes.astype(float), overall])

    columns = {}
    if (mot := tables.get("mot")) is not None:
        matches = mot["num_objects"] - mot["num_misses"]
        kept = matches + mot["num_false_positives"]
        columns = {"idf1": mot["idf1"], "mota": mot["mota"], "kept": kept}
        columns["f1"] = 2 * matches / (kept + mot["num_objects"])
    if (counts := tables.get("counts")) is not None:
        error = counts["frame_mae" if context.survey == "stills" else "mae"]
        columns |= {"count_error": error, "kept": counts["computed_maxn_total"]}
    return pd.DataFrame(columns).reindex(columns=["idf1", "mota", "f1", "count_error", "kept"])


def _grid(tuning: Tuning, context: Context) -> pd.DataFrame:
    steps = context.settings.sweep_interval
    sampled = {}
    for key in tuning.best:
        values = [cuts.values_at(c, np.arange(steps) / steps) for c in tuning.curves_of(key)]
        sampled[context.shown[key]] = pd.concat(values, axis=1)
    nothing = {"": pd.DataFrame(columns=["idf1", "mota"])}
    return pd.concat(sampled or nothing, names=["class", "threshold"])


def _notes(tuning: Tuning, kept: pd.Series, shown: Mapping[str, str]) -> list[str]:
    notes = []
    if lost := [shown[key] for key in tuning.best if not kept[shown[key]]]:
        notes.append(
            f"The filter keeps nothing of these classes, though the truth has them: "
            f"{listing(lost, len(lost))}. The model cannot count them, so read them by eye."
        )
    if untuned := listing([shown[key] for key in tuning.untuned], 30):
        notes.append(f"Without truth, these classes get a threshold above their scores: {untuned}.")
    return notes


SCORER = Scorer("tracks", tally, _summarize)
