"""Each side's boxes, their areas, and the table of their overlaps."""

from dataclasses import dataclass

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import Columns, Floats, Ints, Mask
from viame_score.core.limits import Limited
from viame_score.scene.geometry.neighbours import touching

# Areas of upright boxes.
#
# Pairs are given as two arrays of corners, `a` and `b`, and two of rows, `i` and `j`: pair k is
# `a[i[k]]` with `b[j[k]]`. That spares a copy of the corners for each of millions of pairs.


def area(corners: Floats) -> Floats:
    return (corners[:, 2] - corners[:, 0]) * (corners[:, 3] - corners[:, 1])


def centres(corners: Floats) -> Floats:
    return (corners[:, :2] + corners[:, 2:]) / 2


def shared_area(a: Floats, b: Floats, i: Ints, j: Ints) -> Floats:
    """The area that `a[i]` and `b[j]` have in common.

    >>> boxes = np.array([[0.0, 0, 10, 10], [5, 8, 20, 20]])
    >>> shared_area(boxes, boxes, [0], [1])
    array([10.])
    """
    return _shared_span(a, b, i, j, 0).clip(0) * _shared_span(a, b, i, j, 1).clip(0)


def iou_of(a: Floats, b: Floats, i: Ints, j: Ints) -> Floats:
    """The intersection of `a[i]` and `b[j]` over their union; 0 for two points."""
    shared = shared_area(a, b, i, j)
    union = area(a)[i] + area(b)[j] - shared
    return np.divide(shared, union, out=np.zeros(len(shared)), where=shared > 0)


def share_of(a: Floats, b: Floats, i: Ints, j: Ints) -> Floats:
    """The share of `a[i]` that lies in `b[j]`, also where it is a line or a point.

    >>> line_and_box = np.array([[5.0, 5, 25, 5], [0, 0, 10, 10]])
    >>> share_of(line_and_box, line_and_box, [0], [1])
    array([0.25])
    """
    part, whole = np.ones(len(i)), np.ones(len(i))
    for axis in (0, 1):
        shared, size = _shared_span(a, b, i, j, axis), a[i, axis + 2] - a[i, axis]
        # Along an axis where it has no size, a box is wholly in or wholly out.
        part *= np.where(size > 0, shared.clip(0), shared >= 0)
        whole *= np.where(size > 0, size, 1)
    return np.divide(part, whole, out=np.zeros(len(i)), where=whole > 0)


def _shared_span(a: Floats, b: Floats, i: Ints, j: Ints, axis: int) -> Floats:
    """Negative where the boxes are apart."""
    return np.minimum(a[i, axis + 2], b[j, axis + 2]) - np.maximum(a[i, axis], b[j, axis])


# Each side's boxes, and the sparse table of which may match, and how well.


@dataclass(frozen=True)
class Boxes(Columns):
    """One side's boxes, by frame and then track."""

    file_row: Ints
    frame: Ints  # an index into the scene's `frames`
    track: Ints  # from 0, by sequence and then id
    serial: Ints  # likewise, but from 0 in each sequence; ties go by it, so batches change nothing
    corners: Floats


@dataclass(frozen=True)
class Overlaps(Columns):
    """Pairs that overlap, not yet held to a threshold. Sorted by `truth`.

    In a scene, `truth` and `computed` index its boxes. In a problem, they index its entries.
    """

    truth: Ints
    computed: Ints
    similarity: Floats  # from 0 to 1, the best


@dataclass(frozen=True)
class Layer:
    """Boxes together with the file that holds the rest of what is known about them."""

    file: Annotations
    boxes: Boxes

    @property
    def job(self) -> Limited:
        """For when too many boxes touch these. No threshold of overlap changes that."""
        return Limited(self.file.source, "Drop low scores with --threshold, or split the files.")

    def only(self, kept: Ints | Mask) -> Layer:
        return Layer(self.file, self.boxes[kept])

    def ids(self, scene_box: Ints) -> Ints:
        """The track ids that the file gives some boxes."""
        return self.file.rows.track[self.boxes.file_row[scene_box]]

    def lengths(self, scene_box: Ints) -> Floats:
        """The lengths of some boxes; NaN if not measured."""
        return self.file.rows.length[self.boxes.file_row[scene_box]]

    def stated_areas(self) -> Floats:
        """Each box's area as its file states it, which is often a mask's; or else the box's."""
        stated = self.file.rows.area[self.boxes.file_row]
        return np.where(np.isnan(stated), area(self.boxes.corners), stated)

    def keypoints(self, name: str, scene_box: Ints) -> Floats:
        """The x and y of one named point on some boxes; NaN where it is missing."""
        return self.file.keypoints.named(name, len(self.file))[self.boxes.file_row[scene_box]]


def touching_boxes(first: Layer, second: Layer) -> tuple[Ints, Ints]:
    """The pairs of boxes that touch, as an index into each layer."""
    a, b = first.boxes, second.boxes
    return touching(a.frame, a.corners, b.frame, b.corners, second.job)
