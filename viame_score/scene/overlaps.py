"""The sparse table of which boxes may match, and how well."""

from dataclasses import dataclass

import numpy as np

from ..annotations import Annotations
from ..columns import Columns, Floats, Ints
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


def iou(truth: Layer, computed: Layer) -> Overlaps:
    i, j = _touching(truth, computed)
    a, b = truth.boxes.box, computed.boxes.box
    shared = _shared_area(a, b, i, j)
    real = shared > 0
    i, j, shared = i[real], j[real], shared[real]
    return Overlaps(i, j, shared / (_area(a)[i] + _area(b)[j] - shared))


def share_inside(areas: Layer, computed: Layer) -> Overlaps:
    """How much of each computed box lies inside each area; a point inside counts as 1."""
    i, j = _touching(areas, computed)
    return Overlaps(i, j, _share_of(computed.boxes.box, areas.boxes.box, j, i))


def _share_of(a: Floats, b: Floats, i: Ints, j: Ints) -> Floats:
    """The share of box `a[i]` that lies in `b[j]`, also where it has no width or no height."""
    share = np.ones(len(i))
    for axis in (0, 1):
        shared, own = _shared_span(a, b, i, j, axis), a[i, axis + 2] - a[i, axis]
        share *= np.divide(shared.clip(0), own, out=(shared >= 0).astype(float), where=own > 0)
    return share


def _touching(truth: Layer, computed: Layer) -> tuple[Ints, Ints]:
    a, b = truth.boxes, computed.boxes
    return touching(a.frame, a.box, b.frame, b.box, computed.file.source)


def _area(box: Floats) -> Floats:
    return (box[:, 2] - box[:, 0]) * (box[:, 3] - box[:, 1])


def _shared_span(a: Floats, b: Floats, i: Ints, j: Ints, axis: int) -> Floats:
    """Negative where the boxes are apart."""
    return np.minimum(a[i, axis + 2], b[j, axis + 2]) - np.maximum(a[i, axis], b[j, axis])


def _shared_area(a: Floats, b: Floats, i: Ints, j: Ints) -> Floats:
    return _shared_span(a, b, i, j, 0).clip(0) * _shared_span(a, b, i, j, 1).clip(0)
