"""A scorer's sufficient statistics: tables whose rows each belong to one sequence and class.

A batch of sequences is reduced to one `Tally`, and the batches' tallies are joined. The scores of
the whole job, of a sequence or of a group are then all sums over some of its rows.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np

from viame_score.core import machine
from viame_score.core.arrays import Array, Floats, Ints, run_starts, scatter, split_by, starts_of
from viame_score.core.names import ALL

# Named columns of one length. A column may itself have columns, as one for each threshold.
type Sums = Mapping[str, Array]

NO_GROUP = -1
LARGE_COLUMN_BYTES = 20_000_000


@dataclass(frozen=True)
class Tally:
    """In each table, `sequence` indexes `sequences`, and a column named `*label` indexes `keys`.

    A label of -1 is no class. Joining two tallies renumbers both kinds of column:

    >>> def one(number, name, hits):
    ...     table = {"sequence": np.array([0]), "label": np.array([0]), "tp": np.array([hits])}
    ...     return Tally(np.array([number]), np.array([NO_GROUP]), [name], {"sums": table})
    >>> both = Tally.join([one(0, "ray", 3), one(1, "cod", 2)])
    >>> both.keys, {name: column.tolist() for name, column in both["sums"].items()}
    (['cod', 'ray', '(ALL)'], {'sequence': [0, 1], 'label': [1, 0], 'tp': [3, 2]})
    """

    sequences: Ints  # their numbers in the job
    groups: Ints  # of each; a sequence whose images are in several groups stands once for each
    classes: list[str]  # folded names, sorted
    tables: Mapping[str, Sums]

    def __getitem__(self, name: str) -> Sums:
        return self.tables[name]

    @property
    def keys(self) -> list[str]:
        return [*self.classes, ALL]

    @property
    def all_label(self) -> int:
        """The label of rows that ignore the class."""
        return len(self.classes)

    @staticmethod
    def join(parts: Sequence[Tally], more_classes: Iterable[str] = ()) -> Tally:
        """The rows of all the parts, in the tables and columns that all of them have."""
        classes = sorted(set(more_classes).union(*(part.classes for part in parts)))
        if len(parts) == 1 and classes == parts[0].classes:
            return parts[0]
        label_of = {key: label for label, key in enumerate([*classes, ALL])}
        new_labels = [np.array([*map(label_of.get, p.keys), -1], np.int32) for p in parts]
        firsts = starts_of(np.array([len(part.sequences) for part in parts])).tolist()

        def joined(table: str, name: str) -> Array:
            columns = [part[table][name] for part in parts]
            if name == "sequence":
                columns = [column + first for column, first in zip(columns, firsts, strict=True)]
            elif name.endswith("label"):
                columns = [new[column] for column, new in zip(columns, new_labels, strict=True)]
            return np.concatenate(columns)

        tables = {
            table: {
                name: joined(table, name)
                for name in columns
                if all(name in part[table] for part in parts)
            }
            for table, columns in parts[0].tables.items()
            if all(table in part.tables for part in parts)
        }
        sequences = np.concatenate([part.sequences for part in parts])
        return Tally(sequences, np.concatenate([part.groups for part in parts]), classes, tables)

    def split(self, code: Ints, size: int) -> list[Tally]:
        """Split into several tallies, given the part that each sequence goes to."""
        members = split_by(code, size)
        renumbered = scatter(
            np.concatenate(members), np.concatenate([np.arange(len(own)) for own in members])
        )

        def parts_of(table: Sums) -> Iterator[Sums]:
            rows = split_by(code[table["sequence"]], size)
            in_order = take(
                {**table, "sequence": renumbered[table["sequence"]]}, np.concatenate(rows)
            )
            bounds = accumulate(map(len, rows), initial=0)
            return (take(in_order, slice(*span)) for span in pairwise(bounds))

        parts = {name: parts_of(table) for name, table in self.tables.items()}
        return [
            replace(
                self,
                sequences=self.sequences[own],
                groups=self.groups[own],
                tables={name: next(part) for name, part in parts.items()},
            )
            for own in members
        ]

    def by_group(self) -> dict[int, Tally]:
        groups, code = np.unique(self.groups, return_inverse=True)
        if not len(groups):  # no image was scored
            return {}
        return dict(zip(groups.tolist(), self.split(code, len(groups)), strict=True))


def take(table: Sums, rows: Array | slice) -> dict[str, Array]:
    """Some rows of a table, by index or by mask."""
    if isinstance(rows, np.ndarray) and rows.dtype == bool:
        rows = np.flatnonzero(rows)
    return {name: column[rows] for name, column in table.items()}


def stack(tables: Sequence[Sums]) -> dict[str, Array]:
    """The rows of tables that have the same columns."""
    if len(tables) == 1:
        return dict(tables[0])
    return {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}


def stack_each(parts: Iterable[Mapping[str, Sums]]) -> dict[str, Sums]:
    """For each name, the rows of the tables of that name. A column is freed once it is joined."""
    pieces: dict[str, dict[str, list[Array]]] = defaultdict(lambda: defaultdict(list))
    for tables in parts:
        for table, columns in tables.items():
            for name, column in columns.items():
                pieces[table][name].append(column)
    return {
        table: {name: _joined_and_freed(column) for name, column in columns.items()}
        for table, columns in pieces.items()
    }


def _joined_and_freed(pieces: list[Array]) -> Array:
    column = pieces[0] if len(pieces) == 1 else np.concatenate(pieces)
    is_large = len(pieces) > 1 and column.nbytes > LARGE_COLUMN_BYTES
    pieces.clear()
    if is_large:
        machine.release_memory()
    return column


def added_by(code: Ints, table: Sums) -> tuple[Ints, dict[str, Array]]:
    """The distinct codes, and for each the sum of its rows.

    >>> added_by(np.array([5, 2, 5]), {"tp": np.array([3, 1, 2])})
    (array([2, 5]), {'tp': array([1, 5])})
    """
    order = np.argsort(code, kind="stable")
    starts = np.flatnonzero(run_starts(code[order]))
    totals = {
        name: np.add.reduceat(column[order], starts, dtype=np.result_type(column, np.int64))
        for name, column in table.items()
        if name not in ("sequence", "label")
    }
    return code[order[starts]], totals


def ratio(part: Array, whole: Array) -> Floats:
    """Divide, giving NaN where the denominator is 0.

    >>> ratio(np.array([1, 0]), np.array([4, 0]))
    array([0.25,  nan])
    """
    return part / np.where(whole, whole, np.nan)
