"""Compare boxes by their masks or outlines.

Two outlines are compared exactly. If either of a pair is a run-length mask, both are compared as
pixels by pycocotools, so that the result is COCO's.
"""

from functools import cached_property

import numpy as np
import shapely
from pycocotools import mask as coco_mask

from viame_score.core.arrays import Floats, marked, positions, run_starts
from viame_score.core.errors import InputError
from viame_score.formats.coco.masks import Rle, checked_rles, mask_corners
from viame_score.scene.geometry.neighbours import touching
from viame_score.scene.geometry.outlines import Shapes
from viame_score.scene.geometry.overlaps import Layer, Overlaps

_FARTHEST_VERTEX = 200_000  # pycocotools walks an edge pixel by pixel, even outside the image


def by_segment(truth: Layer, computed: Layer, by_box: Overlaps, of_computed: bool) -> Overlaps:
    """The overlaps `by_box`, redone for the pairs of `truth` and `computed` that both have a shape.

    Similarity is intersection over union or, if `of_computed`, over the computed shape's area.
    """
    a, b = _Segments(truth), _Segments(computed)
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
        self.bounds = shapely.bounds(self.outlines.geometry).reshape(-1, 4)
        self.bounds[self.is_mask] = mask_corners(rles)

    @cached_property
    def _rings(self) -> dict[int, list[list[Floats]]]:
        return self.layer.file.outlines.by_row()

    def as_rle(self, box: int, size: list[int]) -> Rle:
        """The shape of a `box`, as a mask of this `size`: height and width."""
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
