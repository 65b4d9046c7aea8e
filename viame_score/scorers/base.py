"""What a scorer is, and the arithmetic that scorers share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..columns import Columns, split_by
from ..names import ALL
from ..results import Scores, records
from ..scene.rules import Rules
from ..scene.scene import Level, Scene, View
from ..settings import Settings

Table = TypeVar("Table", bound=Columns)
# Turns a table of sums into a table of metrics, row for row.
Formula = Callable[[pd.DataFrame], pd.DataFrame]


@dataclass(frozen=True)
class Context:
    """What is known only once every sequence has been read."""

    rules: Rules
    spellings: Mapping[str, list[str]]  # of each class, in the computed files
    shown: Mapping[str, str]  # each folded class name, as it is shown
    scenes: Callable[[], Iterable[Scene]]  # reads them again, for a scorer that cannot add up

    @property
    def settings(self) -> Settings:
        return self.rules.settings


@dataclass(frozen=True)
class Scorer:
    """Two pure functions: one reduces a sequence to a tally, the other any tallies to metrics."""

    key: str
    level: Level
    tally: Callable[[Scene], Any]
    summarize: Callable[[dict[str, Any], Context], Scores]
    has_detection_mode: bool = False
    formula: Formula | None = None
    resampled: tuple[str, ...] = ()  # the formula's metrics that get an interval

    def level_under(self, settings: Settings) -> Level:
        return "detections" if self.has_detection_mode and settings.detection_mode else self.level


def sums_by_group(views: Iterable[View], count: Callable[[View], dict[str, Any]]) -> pd.DataFrame:
    """A tally with a row for each group of each view."""
    return as_sums([(view, count(view)) for view in views])


def as_sums(counts: Sequence[tuple[View, dict[str, Any]]]) -> pd.DataFrame:
    columns = {name: np.concatenate([own[name] for _, own in counts]) for name in counts[0][1]}
    return pd.DataFrame(columns, [group for view, _ in counts for group in view.groups])


def by_group(view: View, table: Table) -> dict[str, Table]:
    """Split a table that has a row for each of the view's computed boxes."""
    members = split_by(view.computed.group, len(view.groups))
    return {group: table[rows] for group, rows in zip(view.groups, members, strict=True)}


def join_groups(parts: Iterable[Mapping[str, Table]]) -> Iterator[tuple[str, Table]]:
    """Join each group's tables from all the sequences; the classless group comes first."""
    tables = defaultdict(list)
    for part in parts:
        for key, table in part.items():
            tables[key].append(table)
    for key in sorted(tables, key=lambda key: (key != ALL, key)):
        yield key, tables[key][0].join(tables[key])


def stack(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Join tables; those without rows would blur the columns' types."""
    return pd.concat([table for table in tables if len(table)] or tables[:1])


def add_up(tallies: Mapping[str, pd.DataFrame], formula: Formula, context: Context) -> Scores:
    """Combine sequences by adding their sums, and only then take ratios."""
    sums = stack(list(tallies.values()))
    metrics = formula(sums.groupby(level=0).sum())
    sequences = sums.loc[[ALL]].set_axis(pd.Index(tallies, name="sequence"))
    return Scores(
        overall=records(metrics.loc[[ALL]])[0],
        classes=by_shown_name(metrics.drop(ALL), context),
        sequences=formula(sequences),
        sums=sequences,
    )


def by_shown_name(table: pd.DataFrame, context: Context) -> pd.DataFrame:
    return table.set_axis(pd.Index([context.shown[key] for key in table.index], name="class"))


def ratio(part: Any, whole: pd.Series) -> pd.Series:
    """Undefined, and so NaN, where there is nothing to divide by."""
    return part / whole.where(whole != 0)
