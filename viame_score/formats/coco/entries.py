"""COCO's list of annotations, read a field at a time."""

from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from viame_score.core.arrays import Floats, Ints, distinct, first_of, group_codes, scatter, texts
from viame_score.formats.coco.catalogue import Entry
from viame_score.formats.text import json_text
from viame_score.formats.text.json_text import number_column

_Read = TypeVar("_Read")


@dataclass(frozen=True)
class Entries:
    """The annotations of a file. An error in one is reported with its place."""

    source: str
    every: list[Entry]
    file_rows: Sequence[int] | Ints  # where each stands in the file, from 0
    place_name: str = "annotation"

    def only(self, rows: Ints) -> "Entries":
        """Just these `rows`."""
        if len(rows) == len(self.every):
            return self
        return Entries(self.source, [self.every[row] for row in rows.tolist()], rows)

    @cached_property
    def keys(self) -> set[str]:
        return set().union(*self.every)

    def having(self, keys: Set[str]) -> list[int]:
        """The rows that have any of these `keys`."""
        if self.keys.isdisjoint(keys):
            return []
        return [row for row, entry in enumerate(self.every) if not keys.isdisjoint(entry)]

    def values(self, key: str) -> list[Any]:
        """Each one's value for a `key`, or None."""
        return [entry.get(key) for entry in self.every]

    def place(self, row: int) -> str:
        """Where a `row` is, for a message."""
        return f"{self.source}, {self.place_name} {self.file_rows[row] + 1}"

    def each(self, function: Callable[[Entry], _Read], rows: Sequence[int]) -> list[_Read]:
        """The `function` of each of these `rows`."""
        entries = map(self.every.__getitem__, rows)
        return json_text.each(function, entries, lambda index: self.place(rows[index]))

    def numbers(self, key: str) -> Floats:
        """NaN where the `key` is absent or null."""
        values = self.values(key)
        if None not in values:
            return number_column(values, key, self.place)
        rows = [row for row, value in enumerate(values) if value is not None]
        given = [values[row] for row in rows]
        found = number_column(given, key, lambda index: self.place(rows[index]))
        return scatter(np.array(rows, int), found, len(values), fill=np.nan)

    def by_value(self, function: Callable[[Entry], _Read], *keys: str) -> tuple[Ints, list[_Read]]:
        """A `function` that reads only these `keys`, once for each distinct value; and each
        row's.
        """
        code = np.zeros(len(self.every), np.int64)
        for values in map(self.values, self.keys.intersection(keys)):
            is_plain = set(map(type, values)) <= {int, str}  # else 1, 1.0 and true would be one
            code = group_codes(code, distinct(texts(values if is_plain else map(repr, values)))[0])
        first_rows = first_of(code, np.arange(len(code))).tolist()
        return code, self.each(function, first_rows)


def distinct_entries(results: Floats, source: str, key: str) -> tuple[Ints, Entries]:
    """For an array of results: each row's code, and an entry for each distinct image or class."""
    column = results[:, 0 if key == "image_id" else 6]
    code, values = pd.factorize(column)
    first_rows = first_of(code, np.arange(len(code)))
    return code, Entries(source, [{key: value} for value in values.tolist()], first_rows, "result")
