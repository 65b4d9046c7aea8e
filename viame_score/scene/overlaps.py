"""The sparse table of which boxes may match, and how well."""

from dataclasses import dataclass

import numpy as np

from ..annotations import Annotations
from ..columns import Columns, Floats, Ints
from ..formats import tags
from .neighbours import touching


@dataclass(frozen=True)
class Boxes(Columns):
    """One side's boxes, by frame and then track."""

    row: Ints  # in its file
    frame: Ints
    track: Ints
    box: Floats


@dataclass(frozen=True)
class Overlaps(Columns):
    """Candidate pairs, not yet held to a threshold. Sorted by truth box."""

    truth: Ints
    computed: Ints
    similarity: Floats  # from 0 to 1, the best


@dataclass(frozen=True)
class Layer:
    """Boxes together with the file that holds the rest of what is known about them."""

    file: Annotations
    boxes: Boxes

    def heads_and_tails(self, box: Ints) -> Floats:
        return tags.heads_and_tails(self.file)[self.boxes.row[box]]

    def lengths(self, box: Ints) -> Floats:
        return self.file.rows.length[self.boxes.row[box]]


def touching_boxes(truth: Layer, computed: Layer) -> tuple[Ints, Ints]:
    a, b = truth.boxes, computed.boxes
    return touching(a.frame, a.box, b.frame, b.box, computed.file.source)


def area(box: Floats) -> Floats:
    return (box[:, 2] - box[:, 0]) * (box[:, 3] - box[:, 1])


def shared_area(a: Floats, b: Floats, i: Ints, j: Ints) -> Floats:
    return _shared_span(a, b, i, j, 0).clip(0) * _shared_span(a, b, i, j, 1).clip(0)


def share_of(a: Floats, b: Floats, i: Ints, j: Ints) -> Floats:
    """The share of box `a[i]` that lies in `b[j]`, also where it is a line or a point."""
    part, whole = np.ones(len(i)), np.ones(len(i))
    for axis in (0, 1):
        shared, own = _shared_span(a, b, i, j, axis), a[i, axis + 2] - a[i, axis]
        part *= np.where(own > 0, shared.clip(0), shared >= 0)
        whole *= np.where(own > 0, own, 1)
    return np.divide(part, whole, out=np.zeros(len(i)), where=whole > 0)


def _shared_span(a: Floats, b: Floats, i: Ints, j: Ints, axis: int) -> Floats:
    """Negative where the boxes are apart."""
    return np.minimum(a[i, axis + 2], b[j, axis + 2]) - np.maximum(a[i, axis], b[j, axis])
