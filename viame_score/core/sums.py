"""What adds up over sequences: counts and totals, from which ratios are taken last."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from viame_score.core.arrays import Array, Floats, distinct, texts


@dataclass(frozen=True)
class Sums:
    """Named columns, with a row for each name. A name is a class, `ALL` or a sequence.

    >>> north = Sums(["cod", "ray"], {"tp": np.array([3, 1])})
    >>> south = Sums(["cod"], {"tp": np.array([2])})
    >>> Sums.stack([north, south]).added_by_name()
    Sums(names=['cod', 'ray'], columns={'tp': array([5, 1])})
    """

    names: list[str]
    columns: dict[str, Array]  # a column may itself have columns, as one for each threshold

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, name: str) -> Array:
        return self.columns[name]

    @staticmethod
    def stack(parts: Sequence["Sums"]) -> "Sums":
        """The rows of all the `parts`, which have the same columns."""
        names = [name for part in parts for name in part.names]
        keys = parts[0].columns
        return Sums(names, {key: np.concatenate([part[key] for part in parts]) for key in keys})

    def take(self, rows: Sequence[int]) -> "Sums":
        """Only these `rows`."""
        columns = {name: column[list(rows)] for name, column in self.columns.items()}
        return Sums([self.names[row] for row in rows], columns)

    def select(self, names: Sequence[str]) -> "Sums":
        """The row of each of these `names`."""
        row_of = {name: row for row, name in enumerate(self.names)}
        return self.take([row_of[name] for name in names])

    def added_by_name(self) -> "Sums":
        """A row for each distinct name, in sorted order."""
        codes, names = distinct(texts(self.names), sort=True)
        totals = {}
        for name, column in self.columns.items():
            if column.dtype.kind == "f":  # pandas makes up for rounding, which NumPy does not
                total = pd.DataFrame(column).groupby(codes).sum().to_numpy()
            else:
                total = np.zeros((len(names), *column.shape[1:]), np.int64)
                np.add.at(total, codes, column)
            totals[name] = total.reshape(len(names), *column.shape[1:])
        return Sums(names, totals)


def ratio(part: Array, whole: Array) -> Floats:
    """`part` over `whole`: undefined, and so NaN, where there is nothing to divide by.

    >>> ratio(np.array([1, 0]), np.array([4, 0]))
    array([0.25,  nan])
    """
    return part / np.where(whole != 0, whole, np.nan)
