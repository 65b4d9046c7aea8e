"""What a scorer is, and how its tallies are added up."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from viame_score.core.arrays import Array, Ints, split_by, texts
from viame_score.core.columns import Columns
from viame_score.core.metrics import Metrics
from viame_score.core.modes import Level, Mode
from viame_score.core.names import ALL
from viame_score.core.results import Scores, records
from viame_score.core.sample import Sample, Terms
from viame_score.core.settings import Settings, Survey
from viame_score.core.sums import Sums
from viame_score.formats.tables.dive_config import Filter
from viame_score.inputs.rules import Rules
from viame_score.matching.matches import Matches
from viame_score.scene.problem import MatchProblem
from viame_score.scene.scene import Scene

LEAST_UNITS = 5  # for an interval
_Table = TypeVar("_Table", bound=Columns)


@dataclass(frozen=True)
class Context:
    """What is known only once every sequence has been read."""

    rules: Rules
    spellings: Mapping[str, list[str]]  # of each class, in the computed files
    shown: Mapping[str, str]  # each folded class name, as it is shown
    survey: Survey
    columns: list[str]  # the classes of a table of counts, even if always 0
    # These two read the files again, for a scorer that cannot add up.
    scenes: Callable[[], Iterable[Scene]]
    rescore: Callable[[Sequence[str], Mapping[str, Filter]], dict[str, Scores]]  # modes, filters

    @property
    def settings(self) -> Settings:
        return self.rules.settings


@dataclass(frozen=True)
class Scorer:
    """Two pure functions: one reduces a sequence to a tally, the other any tallies to metrics."""

    level: Level
    tally: Callable[[Scene, Matches], Any]
    summarize: Callable[[Mapping[str, Any], Context], Scores]  # takes tallies by sequence
    resampled: tuple[str, ...] = ()  # the formulas that get an interval
    has_detection_mode: bool = False
    assigns: bool = False  # it needs `matching/solvers.py`

    def level_under(self, settings: Settings) -> Level:
        """Its level, which `--detection-mode` among the `settings` may change."""
        return "detections" if self.has_detection_mode and settings.detection_mode else self.level


def scorer_of(mode: Mode) -> Scorer:
    """The scorer of a `mode` that scores boxes."""
    return import_module(f"viame_score.scorers.{mode.key}").SCORER


def sums_by_group(scene: Scene, count: Callable[[MatchProblem], dict[str, Array]]) -> Sums:
    """A tally with a row for `ALL` and, under `--per-class`, one for each class of the `scene`.

    `count` takes a problem, and gives named columns with a row for each of its groups.
    """
    return Sums.stack([Sums(problem.groups, count(problem)) for problem in scene.problems])


def add_up(
    tallies: Mapping[str, Sums],
    metrics: Metrics,
    shown: Mapping[str, str],
    shared: Sequence[str] = (),
    **constants: float,
) -> Scores:
    """Combine the sequences' `tallies` by adding them, and only then work out the `metrics`.

    `shown` names the classes. In the `shared` columns, every class has the total of `ALL`.
    Formulas can read any `constants` as if they were columns.
    """

    def table(sums: Sums, index_name: str) -> pd.DataFrame:
        extra = {name: np.full(len(sums), value) for name, value in constants.items()}
        values = metrics.evaluate(Sums(sums.names, sums.columns | extra))
        return pd.DataFrame(values, pd.Index(sums.names, name=index_name))

    every_row = Sums.stack(list(tallies.values()))
    totals = every_row.added_by_name()
    for name in shared:
        totals.columns[name] = np.full(len(totals), totals[name][totals.names.index(ALL)])
    by_group = table(totals, "class")
    classless_rows = [row for row, name in enumerate(every_row.names) if name == ALL]
    by_sequence = replace(every_row.take(classless_rows), names=list(tallies))
    return Scores(
        overall=records(by_group.loc[[ALL]])[0],
        classes=by_group.drop(ALL).rename(index=shown),
        sequences=table(by_sequence, "sequence"),
        metrics=metrics,
        sums=by_sequence,
        sample=_sample(tallies, every_row, metrics, shown, shared),
    )


def _sample(
    tallies: Mapping[str, Sums],
    every_row: Sums,
    metrics: Metrics,
    shown: Mapping[str, str],
    shared: Sequence[str],
) -> Sample:
    keys = [*sorted(set(every_row.names) - {ALL}), ALL]
    label = pd.Index(keys).get_indexer(every_row.names)
    unit = np.repeat(np.arange(len(tallies)), [len(tally) for tally in tallies.values()])
    terms = {}
    for name, column in every_row.columns.items():
        places = column.shape[1] if column.ndim > 1 else 0
        row, place = np.divmod(np.arange(column.size), max(places, 1))
        terms[name] = Terms(unit[row], label[row], column.ravel(), place, places)
    return Sample(
        texts(tallies), [shown.get(key, key) for key in keys], terms, metrics.formulas, shared
    )


def images_are_units(context: Context, sequence_count: int) -> bool:
    """Whether the `context` has stills, and a `sequence_count` too low to resample those."""
    return context.survey == "stills" and sequence_count < LEAST_UNITS


def split_groups(table: _Table, group: Ints, names: list[str]) -> dict[str, _Table]:
    """Split a `table` by each row's `group`, which indexes the `names`."""
    members = split_by(group, len(names))
    return {name: table[rows] for name, rows in zip(names, members, strict=True)}


def join_groups(parts: Iterable[Mapping[str, _Table]]) -> Iterator[tuple[str, _Table]]:
    """Join each group's tables from the `parts` of all the sequences. `ALL` comes first."""
    tables = defaultdict(list)
    for part in parts:
        for key, table in part.items():
            tables[key].append(table)
    for key in sorted(tables, key=lambda key: (key != ALL, key)):
        yield key, tables[key][0].join(tables[key])
