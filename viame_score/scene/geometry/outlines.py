"""Outlines as shapely geometries, with their holes cut out and their crossings mended."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from viame_score.core import threads
from viame_score.core.arrays import Array, Floats, Ints, Mask, marked, ranges, scatter, starts_of
from viame_score.core.tags import Outlines
from viame_score.core.tally import ratio
from viame_score.scene.geometry.neighbours import touching
from viame_score.scene.geometry.overlaps import Layer

HAIR = 1e-4
PAIRS_AT_ONCE = 2_000


@dataclass(frozen=True)
class Shapes:
    layer: Layer
    geometry: Array  # for each box; None where it has no outline

    @classmethod
    def of(cls, layer: Layer) -> "Shapes":
        """The outlines of the boxes of a `layer`."""
        file = layer.file
        file.check_outlines(layer.boxes.file_row)
        is_wanted = marked(layer.boxes.file_row, len(file))[file.outlines.row]
        return cls(layer, _by_row(file.outlines[is_wanted], len(file))[layer.boxes.file_row])

    @classmethod
    def none(cls, layer: Layer) -> "Shapes":
        """The boxes of a `layer`, as if they had no outlines."""
        return cls(layer, np.full(len(layer.boxes), None))

    def or_boxes(self) -> "Shapes":
        """The same, with its box standing in for each missing outline."""
        corners = self.layer.boxes.corners
        # A point or a line needs some area, to lie inside anything.
        growth = HAIR * (corners[:, :2] == corners[:, 2:])
        boxes = shapely.box(*(corners + np.hstack([-growth, growth])).T)
        return Shapes(self.layer, np.where(self.present, self.geometry, boxes))

    @cached_property
    def area(self) -> Floats:
        return np.nan_to_num(shapely.area(self.geometry))

    @cached_property
    def present(self) -> Mask:
        """An outline that encloses nothing is as good as none."""
        return self.area > 0

    def intersect(self, other: "Shapes") -> tuple[Ints, Ints, Floats]:
        """The shapes here and in `other` that overlap on one frame, and the area that they
        share.
        """
        ours, theirs = np.flatnonzero(self.present), np.flatnonzero(other.present)
        # An outline may reach beyond its row's box, so it is found by its own bounds.
        i, j = touching(*self._bounds(ours), *other._bounds(theirs), other.layer.job)
        i, j = ours[i], theirs[j]

        def shared_area(rows: Ints) -> Floats:
            return shapely.area(
                shapely.intersection(self.geometry[i[rows]], other.geometry[j[rows]])
            )

        chunks = np.array_split(np.arange(len(i)), len(i) // PAIRS_AT_ONCE + 1)
        shared = np.concatenate(threads.each(shared_area, chunks))
        shared = np.minimum(shared, np.minimum(self.area[i], other.area[j]))  # against rounding
        return i[shared > 0], j[shared > 0], shared[shared > 0]

    def share_under(self, covers: "Shapes") -> Floats:
        """The share of each shape that lies under the union of the `covers` on its frame."""
        i, j, shared = self.intersect(covers)
        area = np.bincount(i, shared, len(self.geometry)).astype(float)
        cover_count = np.bincount(i, minlength=len(area))
        by_shape = np.argsort(i, kind="stable")
        first = starts_of(cover_count)
        for shape in np.flatnonzero(cover_count > 1):  # its covers may overlap each other
            own_covers = j[by_shape[first[shape] : first[shape] + cover_count[shape]]]
            union = shapely.union_all(covers.geometry[own_covers])
            area[shape] = shapely.intersection(self.geometry[shape], union).area
        return np.nan_to_num(ratio(area, self.area))

    def _bounds(self, boxes: Ints) -> tuple[Ints, Floats]:
        return self.layer.boxes.frame[boxes], shapely.bounds(self.geometry[boxes]).reshape(-1, 4)


def _by_row(outlines: Outlines, row_count: int) -> Array:
    """One geometry for each row of the file, or None."""
    starts = np.flatnonzero(outlines.starts_ring)
    row, is_hole = outlines.row[starts], outlines.is_hole[starts]
    enclosed = _enclosed(outlines.point, np.diff(starts, append=len(outlines)))
    geometry = scatter(row, enclosed, row_count, fill=None)

    # Most rows have one ring, and are done.
    ring_count = np.bincount(row, minlength=row_count)
    first_ring = starts_of(ring_count)
    for several in np.flatnonzero(ring_count > 1):
        rings = slice(first_ring[several], first_ring[several] + ring_count[several])
        geometry[several] = _combined(enclosed[rings], is_hole[rings])
    return geometry


def _enclosed(points: Floats, sizes: Ints) -> Array:
    """What each ring encloses. If it crosses itself: what it winds round an odd number of times."""
    enclosed = np.full(len(sizes), shapely.Polygon())
    rings = np.flatnonzero(sizes >= 3)
    if len(rings):
        ring, step = ranges(np.zeros_like(rings), sizes[rings] + 1)
        vertex = starts_of(sizes)[rings][ring] + step % sizes[rings][ring]  # back to the first
        enclosed[rings] = shapely.polygons(shapely.linearrings(points[vertex], indices=ring))
    is_crossed = ~shapely.is_valid(enclosed)
    # Mending may leave stray lines, which a buffer of nothing removes.
    enclosed[is_crossed] = shapely.buffer(shapely.make_valid(enclosed[is_crossed]), 0)
    return enclosed


def _combined(rings: Array, is_hole: Mask) -> shapely.Geometry:
    """The union of a row's outlines, each without its holes."""
    parts = []
    for outer, *holes in np.split(rings, np.flatnonzero(~is_hole))[1:]:
        parts.append(shapely.difference(outer, shapely.union_all(holes)) if holes else outer)
    return parts[0] if len(parts) == 1 else shapely.union_all(parts)
