"""Outlines as shapely geometries, with their holes cut out and their crossings mended."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from ..columns import Floats, Ints, Mask, Texts
from ..formats import tags
from .neighbours import CHUNK, touching
from .overlaps import Layer

HAIR = 1e-4


@dataclass(frozen=True)
class Outlines:
    layer: Layer
    shapes: Texts  # for each box; None where it has no outline

    @classmethod
    def of(cls, layer: Layer) -> "Outlines":
        drawn = tags.outlines(layer.file)
        shapes = np.full(len(layer.boxes), None, object)
        for box in np.flatnonzero(np.isin(layer.boxes.row, list(drawn))):
            parts = [_with_holes(outline) for outline in drawn[layer.boxes.row[box]]]
            shapes[box] = parts[0] if len(parts) == 1 else shapely.union_all(parts)
        return cls(layer, shapes)

    def or_boxes(self) -> "Outlines":
        box = self.layer.boxes.box
        flat = box[:, :2] == box[:, 2:]  # a point or a line needs some area, to lie inside anything
        boxes = shapely.box(*(box + np.hstack([-HAIR * flat, HAIR * flat])).T)
        return Outlines(self.layer, np.where(self.present, self.shapes, boxes))

    @cached_property
    def area(self) -> Floats:
        return np.nan_to_num(shapely.area(self.shapes))

    @cached_property
    def present(self) -> Mask:
        """An outline that encloses nothing is as good as none."""
        return self.area > 0

    def intersect(self, other: "Outlines") -> tuple[Ints, Ints, Floats]:
        """The pairs of outlines on one frame that overlap, and the area that they share."""
        a, b = np.flatnonzero(self.present), np.flatnonzero(other.present)
        # An outline may reach beyond its row's box, so it is found by its own bounds.
        i, j = touching(*self._bounds(a), *other._bounds(b), other.layer.file.source)
        i, j, shared = a[i], b[j], np.zeros(len(i))
        for start in range(0, len(i), CHUNK):
            part = slice(start, start + CHUNK)
            shapes = shapely.intersection(self.shapes[i[part]], other.shapes[j[part]])
            shared[part] = shapely.area(shapes)
        shared = np.minimum(shared, np.minimum(self.area[i], other.area[j]))  # against rounding
        return i[shared > 0], j[shared > 0], shared[shared > 0]

    def _bounds(self, boxes: Ints) -> tuple[Ints, Floats]:
        return self.layer.boxes.frame[boxes], shapely.bounds(self.shapes[boxes]).reshape(-1, 4)


def _with_holes(outline: tags.Outline) -> shapely.Geometry:
    shape, *holes = map(_enclosed, outline)
    return shapely.difference(shape, shapely.union_all(holes)) if holes else shape


def _enclosed(ring: tags.Ring) -> shapely.Geometry:
    """A ring that crosses itself encloses what it winds round an odd number of times."""
    if len(ring) < 6:
        return shapely.Polygon()
    shape = shapely.polygons(np.reshape(ring + ring[:2], (-1, 2)))
    # Mending may leave stray lines, which a buffer of nothing removes.
    return shape if shape.is_valid else shapely.make_valid(shape).buffer(0)
