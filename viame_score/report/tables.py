"""Tables of results with every method in them, ready for a terminal, a page or a spreadsheet.

Each function takes the `results` and a mode's result `key`. Its `columns` are the keys of the
metrics to show, by default all of them; its `pick` takes one table from a method's scores.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from viame_score.core.metrics import HIGH, ONE, Metric, Metrics
from viame_score.core.names import EVERYTHING, natural_order
from viame_score.core.results import Results
from viame_score.report.wording import threshold_words

Pick = Callable[[Any], pd.DataFrame]


@dataclass(frozen=True)
class Table:
    """A column per metric. The index names the rows, and its last level is the method."""

    title: str
    values: pd.DataFrame
    glossary: Metrics
    is_summary: bool = False  # one row per method, best shown with a line for each metric
    is_ordered: bool = False  # its rows are already in the order to show

    @property
    def metrics(self) -> list[Metric]:
        return [self.glossary[key] for key in self.values.columns]

    @property
    def is_by_sequence(self) -> bool:
        return self.values.index.names[0] in ("sequence", "image")

    @property
    def row_names(self) -> pd.DataFrame:
        """The method is named only where there are several."""
        names = self.values.index.to_frame(index=False)
        if names["method"].nunique() == 1 and not self.is_summary:
            return names.drop(columns="method")
        return names

    def worst_first(self) -> Table:
        """Sort by the first metric, keeping the methods of a row together."""
        first, better = self.values.iloc[:, 0].astype(float), self.metrics[0].better
        merit = first if better == HIGH else -(first - (1 if better == ONE else 0)).abs()
        worst = merit.groupby(level=list(range(first.index.nlevels - 1))).transform("min")
        order = worst.fillna(math.inf).argsort(kind="stable")
        return replace(self, values=self.values.iloc[order], is_ordered=True)

    def shown(self) -> list[list[str]]:
        """The printed values, a list per metric."""
        return [
            list(map(self.glossary[key].show, self.values[key].tolist())) for key in self.values
        ]


@dataclass(frozen=True)
class Numbers:
    """On the page, the tables behind some charts, which are one click away."""

    tables: Sequence[Any]


def glossary_of(results: Results, key: str) -> Metrics:
    """What the mode's metrics mean."""
    return results.methods[0][key].metrics


def overall_keys(results: Results, key: str) -> list[str]:
    """The keys of the mode's overall metrics, in their order."""
    return list(results.methods[0][key].overall)


def summary(
    results: Results, key: str, title: str, columns: Sequence[str] = (), where: str | None = None
) -> Table:
    """The overall values. The title ends in `where`, which is by default the threshold."""
    title = _titled(title, results, where)
    columns = list(columns or overall_keys(results, key))
    rows = [[method[key].overall[name] for name in columns] for method in results.methods]
    index = pd.Index([method.name for method in results.methods], name="method")
    values = pd.DataFrame(rows, index, columns)
    return Table(title, values, glossary_of(results, key), is_summary=True)


def class_summary(
    results: Results, key: str, name: str, title: str, columns: Sequence[str]
) -> Table:
    """Like `summary`, for one class."""
    rows = by_method(results, key, lambda scores: scores.classes.reindex([name]))
    values = rows.droplevel(1)[list(columns)]
    return Table(title, values, glossary_of(results, key), is_summary=True)


def by_class(
    results: Results, key: str, columns: Sequence[str] = (), where: str | None = None
) -> list[Table]:
    """A table with a row for each class, if there is any."""
    values = side_by_side(results, key, lambda scores: scores.classes)
    if not len(values):
        return []
    title = _titled("By class", results, where)
    if results.settings.scores_lesser_guesses:
        title += ", from every box that names the class, even as a second guess"
    return [Table(title, values[list(columns or values)], glossary_of(results, key))]


def by_sequence(
    results: Results, key: str, columns: Sequence[str] = (), errors: Sequence[str] = ()
) -> list[Table]:
    """A table with a row for each sequence, unless it would repeat the summary.

    Those with most `errors`, which are the keys of some counts, come first.
    """
    values = side_by_side(results, key, lambda scores: scores.sequences)
    if values.index.get_level_values(0).nunique() < 2:
        return []
    most = values[list(errors)].sum(axis=1).groupby(level=0).transform("max")
    values = values.iloc[(-most).argsort(kind="stable")][list(columns or values)]
    title = _titled("By sequence, most errors first" if errors else "By sequence", results)
    return [Table(title, values, glossary_of(results, key), is_ordered=True)]


def _titled(title: str, results: Results, where: str | None = None) -> str:
    return ", ".join(filter(None, [title, threshold_words(results) if where is None else where]))


def side_by_side(results: Results, key: str, pick: Pick) -> pd.DataFrame:
    """One table from each method, with the methods of each row together."""
    values = by_method(results, key, pick)
    values = values.reorder_levels([*range(1, values.index.nlevels), 0])
    first_seen = values.groupby(level=list(range(values.index.nlevels - 1)), sort=False).ngroup()
    values = values.iloc[first_seen.argsort(kind="stable")]
    return in_species_order(results, values) if values.index.names[0] == "class" else values


def has_names(results: Results) -> bool:
    """Whether there are several classes for a box to be named as."""
    return any(method.detection.has_several_classes for method in results.methods)


def species_order(results: Results, names: Iterable[str]) -> list[str]:
    """The one order of every table and chart: the commonest in the truth first."""
    sizes = {EVERYTHING: math.inf}
    for method in results.methods:
        sizes |= next(iter(method.scores.values())).class_sizes
    return sorted(set(names), key=lambda name: (-sizes.get(name, 0), natural_order(name), name))


def commonness(results: Results, names: Iterable[str]) -> pd.Series:
    """For each class, in `species_order`, a number that is higher for the commoner."""
    order = species_order(results, names)
    return pd.Series(range(len(order), 0, -1), order, dtype=int)


def in_species_order(results: Results, values: pd.DataFrame) -> pd.DataFrame:
    """Sort a table whose index starts with the class."""
    names = values.index.get_level_values(0)
    place = pd.Index(species_order(results, names)).get_indexer(names)
    return values.iloc[place.argsort(kind="stable")]


def by_method(results: Results, key: str, pick: Pick) -> pd.DataFrame:
    """One table from each method, one after another."""
    tables = {method.name: pick(method[key]) for method in results.methods}
    filled = {name: table for name, table in tables.items() if len(table)}
    return pd.concat(filled or tables, names=["method"])


def curve_points(results: Results, key: str) -> pd.DataFrame:
    """For a spreadsheet: every point of every curve."""
    points = by_method(results, key, lambda s: pd.concat(s.curves, names=["class", "point"]))
    return points.droplevel("point").reset_index()


def every_row(
    results: Results, key: str, pick: Pick = lambda scores: scores.sequences
) -> pd.DataFrame:
    """For a spreadsheet: a row overall, for each class and for each sequence that is picked."""

    def rows(scores: Any) -> pd.DataFrame:
        parts = [
            pd.DataFrame([scores.overall]).assign(sequence=EVERYTHING, **{"class": EVERYTHING}),
            scores.classes.reset_index().assign(sequence=EVERYTHING),
            pick(scores).reset_index().assign(**{"class": EVERYTHING}),
        ]
        table = pd.concat([part.astype(object) for part in parts if len(part)])
        return table.set_index(["sequence", "class"])

    return by_method(results, key, rows).reset_index()
