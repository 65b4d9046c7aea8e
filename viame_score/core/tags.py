"""What a box may carry besides its classes: outlines, masks, keypoints and attributes.

Each is a table whose `row` is the box's row in its file, and is sorted by it.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from viame_score.core.arrays import (
    Array,
    Columns,
    Floats,
    Ints,
    Mask,
    Texts,
    distinct,
    latest,
    rows_with,
    run_starts,
    texts,
)

# The kinds of attribute, under VIAME's names for them.
OF_BOX, OF_TRACK, NOTE = "atr", "trk-atr", "note"


@dataclass(frozen=True)
class PerRow(Columns):
    """A table with any number of entries for each row of a file."""

    row: Ints

    def of_rows(self, rows: Ints) -> Self:
        """Select the entries of some rows, and renumber those rows from 0."""
        if not len(self):
            return self
        new_row, entry = rows_with(self.row, rows)
        return replace(self[entry], row=new_row)

    def merged(self, other: Self) -> Self:
        """Concatenate with another table, keeping the order by row."""
        both = self.join([self, other])
        return both[np.argsort(both.row, kind="stable")]


@dataclass(frozen=True)
class Outlines(PerRow):
    """An entry for each vertex. A hole belongs to the last ring before it that is not one."""

    ring: Ints  # tells a row's rings apart
    is_hole: Mask
    point: Floats  # x, y

    @classmethod
    def of(cls, row: Any = (), ring: Any = (), is_hole: Any = (), point: Any = ()) -> Outlines:
        """Build the table from sequences of any kind."""
        return cls(_ints(row), _ints(ring), np.asarray(is_hole, bool), _points(point))

    @property
    def starts_ring(self) -> Mask:
        return run_starts(self.row, self.ring)

    def first_of_each_row(self) -> Outlines:
        """Only each row's first outline, with its holes."""
        outlines_so_far = np.cumsum(self.starts_ring & ~self.is_hole)
        return self[outlines_so_far == outlines_so_far[latest(run_starts(self.row))]]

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
class Masks(PerRow):
    """COCO's run-length masks, at most one for each row. `formats/coco/masks.py` reads them."""

    size: Ints  # height and width of the image
    counts: Array  # the lengths of the runs: a list, or COCO's compressed text

    @classmethod
    def of(cls, row: Any = (), size: Any = (), counts: Any = ()) -> Masks:
        """Build the table from sequences of any kind."""
        return cls(_ints(row), _ints(size).reshape(-1, 2), np.fromiter(counts, object))


@dataclass(frozen=True)
class Keypoints(PerRow):
    name: Texts
    point: Floats  # x, y

    @classmethod
    def of(cls, row: Any = (), name: Any = (), point: Any = ()) -> Keypoints:
        """Build the table from sequences of any kind."""
        return cls(_ints(row), texts(name), _points(point))

    def named(self, name: str, row_count: int) -> Floats:
        """Each row's point of one lower-case name; NaN if it has none."""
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
    def of(cls, row: Any = (), kind: Any = (), name: Any = (), value: Any = ()) -> Attributes:
        """Build the table from sequences of any kind."""
        return cls(_ints(row), texts(kind), texts(name), texts(value))

    def named(self, name: str, kind: str = OF_BOX) -> Attributes:
        """The attributes of one kind and lower-case name."""
        codes, spellings = distinct(self.name)
        is_wanted = np.array([spelling.lower() == name for spelling in spellings], bool)[codes]
        found = self[is_wanted]
        return found[found.kind == kind]


@dataclass(frozen=True)
class UnreadTags(PerRow):
    """VIAME's tagged cells that are of an unknown kind, or broken.

    They are kept as written, so that `convert` loses nothing. A broken one stops only a run that
    needs its kind.
    """

    kind: Texts
    text: Texts  # what follows the kind

    @classmethod
    def of(cls, row: Any = (), kind: Any = (), text: Any = ()) -> UnreadTags:
        """Build the table from sequences of any kind."""
        return cls(_ints(row), texts(kind), texts(text))


def _ints(values: Any) -> Ints:
    return np.asarray(values, np.int64)


def _points(values: Any) -> Floats:
    return np.asarray(values, float).reshape(-1, 2)
