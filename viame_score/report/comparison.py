"""The 95% intervals of every mode, and each method's difference from the first."""

from pathlib import Path

import pandas as pd

from viame_score.core.files import Files
from viame_score.core.metrics import LOW, ZERO, Metric, Metrics
from viame_score.core.results import Results
from viame_score.report.presenter import headline_of, shown_keys
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table
from viame_score.report.wording import with_interval

BETTER, WORSE, UNCLEAR = "Better", "Worse", "No clear difference"
_OWN = ["value", "low", "high"]
_DIFFERENCE = ["difference", "difference_low", "difference_high"]


def tables(results: Results) -> list[Table]:
    """A table of the intervals of the `results`, and one of the differences, where there are
    any.
    """
    table, glossary = _intervals(results), _glossary(results)
    if table is None:
        return []
    title = "95% intervals, from resampling sequences"
    shown = [Table(title, _spans(table[_OWN], glossary, ""), glossary, is_summary=True)]
    if "difference" in table:
        first, second, *rest = (method.name for method in results.methods)
        later = "each method" if rest else second
        title = f"Difference: {later} less {first}, on the same resamples"
        others = table[_DIFFERENCE].drop(first, level="method", errors="ignore")
        shown.append(Table(title, _spans(others, glossary, "+"), glossary, is_summary=True))
    return shown


def files(results: Results) -> Files:
    """`intervals.csv`, if the `results` have intervals."""
    if (table := _intervals(results, every=True)) is not None:
        yield Path("intervals.csv"), to_csv(table.reset_index())


def verdicts(results: Results) -> dict[str, dict[str, list[str]]]:
    """For each later method of the `results`, and each verdict, the metrics that earn it."""
    table, glossary = _intervals(results), _glossary(results)
    by_method: dict[str, dict[str, list[str]]] = {}
    if table is not None and "difference" in table:
        for (method, key), row in table.dropna().iterrows():
            verdict = _verdict(glossary[key], row)
            by_method.setdefault(method, {}).setdefault(verdict, []).append(glossary[key].label)
    return by_method


def _verdict(metric: Metric, row: pd.Series) -> str:
    now, before = row["value"], row["value"] - row["difference"]
    if metric.better == ZERO:
        gain = abs(before) - abs(now)
    elif metric.better == LOW:
        gain = before - now
    else:
        gain = now - before
    may_be_chance = row["difference_low"] <= 0 <= row["difference_high"]
    if may_be_chance or not gain:
        return UNCLEAR
    return BETTER if gain > 0 else WORSE


def _intervals(results: Results, every: bool = False) -> pd.DataFrame | None:
    """A row for each method and headline metric, or for `every` metric."""
    by_method = {}
    for method in results.methods:
        parts = [
            table if every else table[table.index.isin(headline_of(results, key))]
            for key in (results.keys if every else shown_keys(results))
            if (table := method[key].intervals) is not None
        ]
        if parts:
            by_method[method.name] = pd.concat(parts)
    return pd.concat(by_method, names=["method"]) if by_method else None


def _glossary(results: Results) -> Metrics:
    glossary = Metrics()
    for method in results.methods:
        for scores in method.scores.values():
            if scores.intervals is not None:
                glossary = glossary.including(scores.metrics.only(list(scores.intervals.index)))
    return glossary


def _spans(table: pd.DataFrame, glossary: Metrics, sign: str) -> pd.DataFrame:
    spans: dict[str, dict[str, str | None]] = {}
    for (method, key), values in table.iterrows():
        spans.setdefault(method, {})[key] = with_interval(glossary[key], values, sign)
    return pd.DataFrame.from_dict(spans, "index", object).rename_axis("method")
