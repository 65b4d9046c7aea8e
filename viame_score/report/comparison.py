"""The 95% intervals of every mode, and each method's difference from the first."""

from pathlib import Path

import pandas as pd

from ..results import Results
from .files import Files
from .glossary import LOW, METRICS, ZERO
from .spreadsheet import to_csv
from .tables import Table

_OWN = ["value", "low", "high"]
_DIFFERENCE = ["difference", "difference_low", "difference_high"]


def intervals(results: Results) -> pd.DataFrame | None:
    """A row for each method and metric."""
    tables = {
        method.name: pd.concat(own)
        for method in results.methods
        if (own := [s.intervals for s in method.scores.values() if s.intervals is not None])
    }
    return pd.concat(tables, names=["method"]) if tables else None


def tables(results: Results) -> list[Table]:
    if (table := intervals(results)) is None:
        return []
    found = [Table("95% intervals, from resampling sequences", _spans(table[_OWN], ""), True)]
    if "difference" in table:
        first, second, *rest = (method.name for method in results.methods)
        title = (
            f"Difference: {'each method' if rest else second} less {first}, on the same resamples"
        )
        others = table[_DIFFERENCE].drop(first, level="method", errors="ignore")
        found.append(Table(title, _spans(others, "+"), True))
    return found


def files(results: Results) -> Files:
    if (table := intervals(results)) is not None:
        yield Path("intervals.csv"), to_csv(table.reset_index())


def verdicts(results: Results) -> dict[str, dict[str, list[str]]]:
    """For each later method, the metrics on which it is better, worse or not clearly different."""
    table, found = intervals(results), dict[str, dict[str, list[str]]]()
    if table is None or "difference" not in table:
        return found
    for (method, key), row in table.dropna().iterrows():
        metric, now, before = METRICS[key], row["value"], row["value"] - row["difference"]
        gain = abs(before) - abs(now) if metric.better == ZERO else now - before
        is_clear = row["difference_low"] > 0 or row["difference_high"] < 0
        verdict = "Better" if (gain > 0) != (metric.better == LOW) else "Worse"
        own = found.setdefault(method, {})
        own.setdefault(verdict if is_clear and gain else "No clear difference", []).append(
            metric.label
        )
    return found


def _spans(table: pd.DataFrame, sign: str) -> pd.DataFrame:
    spans: dict[str, dict[str, str | None]] = {}
    for (method, key), values in table.iterrows():
        style = sign + METRICS[key].style.lstrip(sign)
        text = "{} ({} to {})".format(*(format(value, style) for value in values))
        spans.setdefault(method, {})[key] = None if values.isna().any() else text
    return pd.DataFrame.from_dict(spans, "index", object).rename_axis("method")
