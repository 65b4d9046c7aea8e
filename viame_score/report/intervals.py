"""The 95% intervals of every mode, and each method's difference from the first."""

from pathlib import Path

import pandas as pd

from viame_score.core.metrics import Metrics
from viame_score.core.outputs import Files
from viame_score.core.results import DIFFERENCE, OWN, Results
from viame_score.report.presenter import headline_of, shown_keys
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table
from viame_score.report.wording import threshold_words, with_interval


def tables(results: Results) -> list[Table]:
    """Tables of the intervals and of the differences, where there are any."""
    table, glossary = _intervals(results), _glossary(results)
    if table is None:
        return []
    samples = [scores.sample for scores in results.methods[0].scores.values() if scores.sample]
    unit = "images" if any(sample.is_of_images for sample in samples) else "sequences"
    title = f"95% intervals, from resampling {unit}, {threshold_words(results)}"
    shown = [Table(title, _spans(table[OWN], glossary, ""), glossary, is_summary=True)]
    if "difference" in table:
        first, second, *rest = (method.name for method in results.methods)
        later = "each model" if rest else second
        title = f"Change from {first} to {later}, with its 95% interval"
        others = table[DIFFERENCE].drop(first, level="method", errors="ignore")
        shown.append(Table(title, _spans(others, glossary, "+"), glossary, is_summary=True))
    return shown


def files(results: Results) -> Files:
    if (table := _intervals(results, every=True)) is not None:
        yield Path("intervals.csv"), to_csv(table.reset_index())


def _intervals(results: Results, every: bool = False) -> pd.DataFrame | None:
    """A row for each method and metric: the headline ones, or all."""
    by_method, keys = {}, results.keys if every else shown_keys(results)
    for method in results.methods:
        parts = [
            table if every else table[table.index.isin(headline_of(results, key))]
            for key in keys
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
                glossary.described.update({k: scores.metrics[k] for k in scores.intervals.index})
    return glossary


def _spans(table: pd.DataFrame, glossary: Metrics, sign: str) -> pd.DataFrame:
    spans: dict[str, dict[str, str | None]] = {}
    for (method, key), values in table.iterrows():
        spans.setdefault(method, {})[key] = with_interval(glossary[key], values, sign)
    return pd.DataFrame.from_dict(spans, "index", object).rename_axis("method")
