"""Outlines as shapely geometries, with their holes cut out and their crossings mended."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from pycocotools import mask as coco_mask

from viame_score.core import threads
from viame_score.core.arrays import (
    Array,
    Floats,
    Ints,
    Mask,
    marked,
    positions,
    ranges,
    run_starts,
    scatter,
    starts_of,
)
from viame_score.core.errors import InputError
from viame_score.core.tags import Outlines
from viame_score.core.tally import ratio
from viame_score.formats.coco.masks import Rle, checked_rles, mask_corners
from viame_score.scene.geometry.boxes import Layer, Overlaps
from viame_score.scene.geometry.neighbours import touching

HAIR = 1e-4
PAIRS_AT_ONCE = 1_000


@dataclass(frozen=True)
class Shapes:
    layer: Layer
    geometry: Array  # for each box; None where it has no outline

    @classmethod
    def of(cls, layer: Layer) -> Shapes:
        file = layer.file
        file.check_outlines(layer.boxes.file_row)
        is_wanted = marked(layer.boxes.file_row, len(file))[file.outlines.row]
        outlines = file.outlines if is_wanted.all() else file.outlines[is_wanted]
        return cls(layer, _by_row(outlines, len(file))[layer.boxes.file_row])

    @classmethod
    def none(cls, layer: Layer) -> Shapes:
        """A layer's boxes, as if they had no outlines."""
        return cls(layer, np.full(len(layer.boxes), None))

    def or_boxes(self) -> Shapes:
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

    def intersect(self, other: Shapes) -> tuple[Ints, Ints, Floats]:
        """The pairs of shapes that overlap on one frame, and the area that they share."""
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

    def share_under(self, covers: Shapes) -> Floats:
        """The share of each shape that lies under the union of the covers on its frame."""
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
        # A ring must end where it starts.
        first, closed_sizes = starts_of(sizes)[rings], sizes[rings] + 1
        vertex, ends = ranges(first, closed_sizes)[1], np.cumsum(closed_sizes)
        vertex[ends - 1] = first
        offsets = np.append(0, ends), np.arange(len(rings) + 1)
        closed = points.take(vertex, axis=0)
        enclosed[rings] = shapely.from_ragged_array(shapely.GeometryType.POLYGON, closed, offsets)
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


# Compare boxes by their masks or outlines.
#
# Two outlines are compared exactly. If either of a pair is a run-length mask, both are compared as
# pixels by pycocotools, so that the result is COCO's.

_FARTHEST_VERTEX = 200_000  # pycocotools walks an edge pixel by pixel, even outside the image


def by_segment(truth: Layer, computed: Layer, by_box: Overlaps, of_computed: bool) -> Overlaps:
    """Recompute the overlaps of the pairs in which both boxes have a mask or an outline.

    Similarity is intersection over union or, if `of_computed`, over the computed shape's area.
    """
    a, b = threads.each(_Segments, (truth, computed))
    parts = [by_box[~(a.present[by_box.truth] & b.present[by_box.computed])]]

    i, j, shared = a.outlines.intersect(b.outlines)
    whole = b.outlines.area[j] if of_computed else a.outlines.area[i] + b.outlines.area[j] - shared
    parts.append(Overlaps(i, j, shared / whole))
    if a.is_mask.any() or b.is_mask.any():
        parts.append(_by_pixels(a, b, of_computed))
    pairs = Overlaps.join(parts)
    return pairs[np.lexsort((pairs.computed, pairs.truth))]


class _Segments:
    """The shapes of one layer's boxes. A box's mask wins over its outline."""

    def __init__(self, layer: Layer) -> None:
        file, file_row = layer.file, layer.boxes.file_row
        self.layer = layer
        self.is_mask = marked(file.masks.row, len(file))[file_row]
        mask = positions(file.masks.row, file_row[self.is_mask])
        rles = checked_rles(file, file.masks[mask])
        self.rles = dict(zip(np.flatnonzero(self.is_mask).tolist(), rles, strict=True))
        self.outlines = Shapes.of(layer)
        self.outlines.geometry[self.is_mask] = None
        self.present = self.is_mask | self.outlines.present

    @cached_property
    def bounds(self) -> Floats:
        bounds = shapely.bounds(self.outlines.geometry).reshape(-1, 4)
        bounds[self.is_mask] = mask_corners(list(self.rles.values()))
        return bounds

    @cached_property
    def _rings(self) -> dict[int, list[list[Floats]]]:
        return self.layer.file.outlines.by_row()

    def as_rle(self, box: int, size: list[int]) -> Rle:
        """A box's shape as a mask, given the image's height and width."""
        if box not in self.rles:
            outlines = self._rings[self.layer.boxes.file_row[box]]
            return coco_mask.merge(
                [_filled(rings, size) for rings in outlines if len(rings[0]) > 2]
            )
        height, width = self.rles[box]["size"]
        if [height, width] != size:
            raise InputError(
                f"{self.layer.file.where(self.layer.boxes.file_row[box])}: this mask is {width} x "
                f"{height}, and another of the same image is {size[1]} x {size[0]}."
            )
        return self.rles[box]


def _by_pixels(a: _Segments, b: _Segments, of_computed: bool) -> Overlaps:
    shaped_a, shaped_b = np.flatnonzero(a.present), np.flatnonzero(b.present)
    margin = np.array([-1, -1, 1, 1])  # an outline's pixels may reach just beyond it
    i, j = touching(
        a.layer.boxes.frame[shaped_a],
        a.bounds[shaped_a] + margin,
        b.layer.boxes.frame[shaped_b],
        b.bounds[shaped_b] + margin,
        b.layer.job,
    )
    i, j = shaped_a[i], shaped_b[j]
    has_mask = a.is_mask[i] | b.is_mask[j]
    i, j = i[has_mask], j[has_mask]

    similarity = np.zeros(len(i))
    for pairs in np.split(np.arange(len(i)), np.flatnonzero(run_starts(i)))[1:]:
        box, others = int(i[pairs[0]]), j[pairs].tolist()
        size = list((a.rles.get(box) or b.rles[others[0]])["size"])
        found = [b.as_rle(other, size) for other in others]
        similarity[pairs] = coco_mask.iou(found, [a.as_rle(box, size)], [of_computed])[:, 0]
    return Overlaps(i, j, similarity)[similarity > 0]


def _filled(rings: list[Floats], size: list[int]) -> Rle:
    """One outline, without its holes."""
    flat = [
        r.clip(-_FARTHEST_VERTEX, _FARTHEST_VERTEX).ravel().tolist() for r in rings if len(r) > 2
    ]
    outer, *holes = coco_mask.frPyObjects(flat, *size)
    if not holes:
        return outer
    pixels = coco_mask.decode(outer) > coco_mask.decode(coco_mask.merge(holes))
    return coco_mask.encode(np.asfortranarray(pixels, np.uint8))
