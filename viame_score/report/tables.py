"""Tables of results with every method in them, ready for a terminal, a page or a spreadsheet."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ..results import Results
from .glossary import BY_DISTANCE, HIGH, METRICS, Metric


@dataclass(frozen=True)
class Table:
    """A column per metric. The index names the rows, and its last level is the method."""

    title: str
    values: pd.DataFrame
    is_summary: bool = False  # one row per method, best shown with a line for each metric
    by_distance: bool = False

    @property
    def metrics(self) -> list[Metric]:
        glossary = METRICS | BY_DISTANCE if self.by_distance else METRICS
        return [glossary[key] for key in self.values.columns]

    @property
    def is_by_sequence(self) -> bool:
        return self.values.index.names[0] == "sequence"

    @property
    def row_names(self) -> pd.DataFrame:
        """The method is named only where there are several."""
        names = self.values.index.to_frame(index=False)
        lone = names["method"].nunique() == 1 and not self.is_summary
        return names.drop(columns="method") if lone else names

    def worst_first(self) -> "Table":
        """Sort by the first metric, keeping the methods of a row together."""
        first = self.values.iloc[:, 0].astype(float)
        merit = first if self.metrics[0].better == HIGH else -first.abs()
        worst = merit.groupby(level=list(range(first.index.nlevels - 1))).transform("min")
        return replace(self, values=self.values.iloc[worst.fillna(math.inf).argsort(kind="stable")])

    def shown(self) -> list[list[str]]:
        """The printed values, a list per metric."""
        columns = (self.values[key].tolist() for key in self.values.columns)
        return [list(map(m.show, own)) for m, own in zip(self.metrics, columns, strict=True)]


def summary(results: Results, key: str, title: str, metrics: Sequence[str]) -> Table:
    rows = [[method[key].overall[name] for name in metrics] for method in results.methods]
    index = pd.Index([method.name for method in results.methods], name="method")
    return Table(title, pd.DataFrame(rows, index, list(metrics)), True, results.by_distance)


def class_summary(
    results: Results, key: str, name: str, title: str, metrics: Sequence[str]
) -> Table:
    rows = by_method(results, key, lambda scores: scores.classes.reindex([name]))
    return Table(title, rows.droplevel(1)[list(metrics)], True, results.by_distance)


def by_class(results: Results, key: str, metrics: Sequence[str]) -> list[Table]:
    values = side_by_side(results, key, lambda scores: scores.classes)
    return (
        [Table("By class", values[list(metrics)], by_distance=results.by_distance)]
        if len(values)
        else []
    )


def by_sequence(results: Results, key: str, metrics: Sequence[str]) -> list[Table]:
    """Worst first, by the first metric; left out where it would repeat the summary."""
    values = side_by_side(results, key, lambda scores: scores.sequences)[list(metrics)]
    if values.index.get_level_values(0).nunique() < 2:
        return []
    return [
        Table("By sequence, worst first", values, by_distance=results.by_distance).worst_first()
    ]


def side_by_side(results: Results, key: str, pick: Callable[[Any], pd.DataFrame]) -> pd.DataFrame:
    """One table from each method, with the methods of each row together."""
    values = by_method(results, key, pick)
    values = values.reorder_levels([*range(1, values.index.nlevels), 0])
    first_seen = values.groupby(level=list(range(values.index.nlevels - 1)), sort=False).ngroup()
    return values.iloc[first_seen.argsort(kind="stable")]


def by_method(results: Results, key: str, pick: Callable[[Any], pd.DataFrame]) -> pd.DataFrame:
    """One table from each method, one after another."""
    tables = {method.name: pick(method[key]) for method in results.methods}
    filled = {name: table for name, table in tables.items() if len(table)}
    return pd.concat(filled or tables, names=["method"])


def curve_points(results: Results, key: str, only: str | None = None) -> pd.DataFrame:
    """For a spreadsheet: every point of every curve, or of `only` one class's."""

    def points(scores: Any) -> pd.DataFrame:
        curves = {name: own for name, own in scores.curves.items() if only in (None, name)}
        return pd.concat(curves or {only: scores.curves["(all)"][:0]}, names=["class", "point"])

    return by_method(results, key, points).droplevel("point").reset_index()


def every_row(
    results: Results, key: str, sequences: Callable[[Any], pd.DataFrame] = lambda s: s.sequences
) -> pd.DataFrame:
    """For a spreadsheet: a row overall, for each class and for each sequence."""

    def rows(scores: Any) -> pd.DataFrame:
        parts = [
            pd.DataFrame([scores.overall]).assign(sequence="(all)", **{"class": "(all)"}),
            scores.classes.reset_index().assign(sequence="(all)"),
            sequences(scores).reset_index().assign(**{"class": "(all)"}),
        ]
        table = pd.concat([part.astype(object) for part in parts if len(part)])
        return table.set_index(["sequence", "class"])

    return by_method(results, key, rows).reset_index()
