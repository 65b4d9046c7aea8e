"""What a box may carry besides its classes: outlines, keypoints and attributes.

Each is a table whose `row` is the box's row in its file, and is sorted by it.
"""

from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from viame_score.core.arrays import Floats, Ints, Mask, Texts, distinct, run_starts, texts
from viame_score.core.columns import Columns

# The kinds of attribute, under VIAME's names for them.
OF_BOX, OF_TRACK, NOTE = "atr", "trk-atr", "note"

_Table = TypeVar("_Table", bound="PerRow")


@dataclass(frozen=True)
class PerRow(Columns):
    """A table with any number of entries for each row of a file."""

    row: Ints

    def keeping(self: _Table, kept: Mask) -> _Table:
        """The entries of the file's `kept` rows, with those rows numbered anew."""
        if not len(self):
            return self
        entries = self[kept[self.row]]
        return replace(entries, row=(np.cumsum(kept) - 1)[entries.row])

    def shifted(self: _Table, rows_before: int) -> _Table:
        """The same entries, once `rows_before` rows are put before their file's."""
        return replace(self, row=self.row + rows_before)


@dataclass(frozen=True)
class Outlines(PerRow):
    """An entry for each vertex. A hole belongs to the last ring before it that is not one."""

    ring: Ints  # tells a row's rings apart
    is_hole: Mask
    point: Floats  # x, y

    @classmethod
    def of(cls, row: Any = (), ring: Any = (), is_hole: Any = (), point: Any = ()) -> "Outlines":
        """Build the table from sequences of any kind."""
        return cls(_ints(row), _ints(ring), np.asarray(is_hole, bool), _points(point))

    @property
    def starts_ring(self) -> Mask:
        return run_starts(self.row, self.ring)

    def by_row(self) -> dict[int, list[list[Floats]]]:
        """Each row's outlines. An outline is its outer ring's points, and then each hole's."""
        starts = np.flatnonzero(self.starts_ring)
        nested: dict[int, list[list[Floats]]] = {}
        for start, points in zip(starts, np.split(self.point, starts)[1:], strict=True):
            outlines = nested.setdefault(int(self.row[start]), [])
            if self.is_hole[start]:
                outlines[-1].append(points)
            else:
                outlines.append([points])
        return nested


@dataclass(frozen=True)
class Keypoints(PerRow):
    name: Texts
    point: Floats  # x, y

    @classmethod
    def of(cls, row: Any = (), name: Any = (), point: Any = ()) -> "Keypoints":
        """Build the table from sequences of any kind."""
        return cls(_ints(row), texts(name), _points(point))

    def named(self, name: str, row_count: int) -> Floats:
        """For each of `row_count` rows, its point of this lower-case `name`; NaN if it has none."""
        codes, spellings = distinct(self.name)
        is_wanted = np.array([spelling.lower() == name for spelling in spellings], bool)[codes]
        points = np.full((row_count, 2), np.nan)
        points[self.row[is_wanted]] = self.point[is_wanted]
        return points

    def by_row(self) -> dict[int, dict[str, list[float]]]:
        """Each row's points, by their names in lower case."""
        nested: dict[int, dict[str, list[float]]] = {}
        for row, name, point in zip(self.row.tolist(), self.name, self.point.tolist(), strict=True):
            nested.setdefault(row, {})[name.lower()] = point
        return nested


@dataclass(frozen=True)
class Attributes(PerRow):
    kind: Texts  # OF_BOX, OF_TRACK or NOTE
    name: Texts  # "" for a note
    value: Texts

    @classmethod
    def of(cls, row: Any = (), kind: Any = (), name: Any = (), value: Any = ()) -> "Attributes":
        """Build the table from sequences of any kind."""
        return cls(_ints(row), texts(kind), texts(name), texts(value))


@dataclass(frozen=True)
class UnreadTags(PerRow):
    """VIAME's tagged cells that are of an unknown kind, or broken.

    They are kept as written, so that `convert` loses nothing. A broken one stops only a run that
    needs its kind.
    """

    kind: Texts
    text: Texts  # what follows the kind

    @classmethod
    def of(cls, row: Any = (), kind: Any = (), text: Any = ()) -> "UnreadTags":
        """Build the table from sequences of any kind."""
        return cls(_ints(row), texts(kind), texts(text))


def _ints(values: Any) -> Ints:
    return np.asarray(values, np.int64)


def _points(values: Any) -> Floats:
    return np.asarray(values, float).reshape(-1, 2)
