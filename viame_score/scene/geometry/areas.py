"""Areas of upright boxes.

Pairs are given as two arrays of corners, `a` and `b`, and two of rows, `i` and `j`: pair k is
`a[i[k]]` with `b[j[k]]`. That spares a copy of the corners for each of millions of pairs.
"""

import numpy as np

from viame_score.core.arrays import Floats, Ints


def area(corners: Floats) -> Floats:
    """The area of each box with these `corners`."""
    return (corners[:, 2] - corners[:, 0]) * (corners[:, 3] - corners[:, 1])


def centres(corners: Floats) -> Floats:
    """The middle of each box with these `corners`."""
    return (corners[:, :2] + corners[:, 2:]) / 2


def shared_area(a: Floats, b: Floats, i: Ints, j: Ints) -> Floats:
    """The area that `a[i]` and `b[j]` have in common.

    >>> boxes = np.array([[0.0, 0, 10, 10], [5, 8, 20, 20]])
    >>> shared_area(boxes, boxes, [0], [1])
    array([10.])
    """
    return _shared_span(a, b, i, j, 0).clip(0) * _shared_span(a, b, i, j, 1).clip(0)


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
