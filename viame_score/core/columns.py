"""Tables as dataclasses of NumPy columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from viame_score.core.arrays import Array, Ints, Mask

_Table = TypeVar("_Table", bound="Columns")


@dataclass(frozen=True)
class Columns:
    """Every field is an array with one entry per row. Indexing selects rows from them all.

    >>> @dataclass(frozen=True)
    ... class Fish(Columns):
    ...     frame: Array
    ...     score: Array
    >>> fish = Fish(np.array([0, 0, 1]), np.array([0.9, 0.2, 0.7]))
    >>> fish[fish.score > 0.5]
    Fish(frame=array([0, 1]), score=array([0.9, 0.7]))
    """

    def __len__(self) -> int:
        return len(getattr(self, next(iter(self.__dataclass_fields__))))

    def __getitem__(self: _Table, rows: Ints | Mask | slice) -> _Table:
        if isinstance(rows, slice):
            return type(self)(*[column[rows] for column in self._columns()])
        if rows.dtype == bool:
            rows = rows.nonzero()[0]  # once, and not again for each column
        return type(self)(*[_take(column, rows) for column in self._columns()])

    @classmethod
    def join(cls: type[_Table], parts: Sequence[_Table]) -> _Table:
        """One table with the rows of all the `parts`, of which there must be at least one."""
        columns = zip(*(part._columns() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def _columns(self) -> list[Array]:
        return [getattr(self, name) for name in self.__dataclass_fields__]


def _take(column: Array, rows: Ints) -> Array:
    """`take` is the faster, but would first copy the whole of a column that is not contiguous."""
    return column.take(rows, axis=0) if column.flags.c_contiguous else column[rows]
