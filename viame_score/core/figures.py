"""A table of results as plain columns. A job may have thousands, and pandas is slow to make one."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.arrays import Array


@dataclass(frozen=True)
class Figures:
    """
    >>> figures = Figures({"class": ["cod", "ray"]}, {"ap": np.array([0.5, np.nan])})
    >>> figures.nested()
    {'cod': {'ap': 0.5}, 'ray': {'ap': None}}
    """

    index: Mapping[str, Sequence[str] | Array] = field(default_factory=lambda: {"class": []})
    columns: Mapping[str, Array] = field(default_factory=dict)
    whole: Collection[str] = ()  # columns of floats that are whole numbers, or else undefined

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Figures":
        index = {str(n): table.index.get_level_values(n).tolist() for n in table.index.names}
        return cls(index, {key: column.to_numpy() for key, column in table.items()})

    def with_columns(self, columns: Mapping[str, Array]) -> "Figures":
        return replace(self, columns=columns)

    @cached_property
    def frame(self) -> pd.DataFrame:
        levels = [pd.Index(list(names), name=level) for level, names in self.index.items()]
        index = levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)
        return pd.DataFrame(dict(self.columns), index).astype(dict.fromkeys(self.whole, "Int64"))

    def nested(self) -> dict[str, Any]:
        """The rows as dictionaries, one inside another for each level of the index."""
        rows = records(self.columns, self.whole) or [{} for _ in next(iter(self.index.values()))]
        *outer, inner = self.index.values()
        if not outer:
            return dict(zip(inner, rows, strict=True))
        tree: dict[str, Any] = {}
        for branch, name, row in zip(outer[0], inner, rows, strict=True):
            tree.setdefault(branch, {})[name] = row
        return tree


def records(table: Any, whole: Collection[str] = ()) -> list[dict[str, Any]]:
    """The rows of named columns or of a DataFrame, as plain Python values with None for NaN."""
    keys = list(table)
    columns = [_plain(np.asarray(table[key]), key in whole) for key in keys]
    return [dict(zip(keys, row, strict=True)) for row in zip(*columns, strict=True)]


def nested(table: pd.DataFrame) -> dict[str, Any]:
    return Figures.of(table).nested()


def _plain(column: Array, is_whole: bool) -> list[Any]:
    if column.dtype.kind in "iub":
        return column.tolist()
    if column.dtype.kind != "f":
        return [
            None if pd.isna(v) else v.item() if isinstance(v, np.generic) else v for v in column
        ]
    if is_whole:
        return [int(value) if value == value else None for value in column.tolist()]
    return [value if value == value else None for value in column.tolist()]
