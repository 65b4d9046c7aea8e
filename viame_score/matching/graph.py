"""Bipartite graphs. Edge k joins the node `left[k]` on one side to `right[k]` on the other."""

import numpy as np

from viame_score.core.arrays import (
    Ints,
    Mask,
    count_of,
    group_codes,
    latest,
    marked,
    run_starts,
)

MOST_STEPS = 8  # most parts are this small, and are found without importing SciPy


def contested(left: Ints, right: Ints) -> Mask:
    """The edges, from `left` to `right`, that share an end with another.

    >>> contested(np.array([0, 0, 1]), np.array([0, 1, 2]))
    array([ True,  True, False])
    """
    return (np.bincount(left)[left] > 1) | (np.bincount(right)[right] > 1)


def components(left: Ints, right: Ints) -> Ints:
    """Number each edge, from `left` to `right`, by the connected part that it lies in.

    >>> components(np.array([0, 1, 2]), np.array([5, 5, 6]))
    array([0, 0, 1])
    """
    if not len(left):
        return left
    from viame_score.matching.solvers import connected_components, coo_array

    left = group_codes(left)
    right = group_codes(right) + count_of(left)  # SciPy numbers the two sides together
    size = count_of(right)
    ends = left.astype(np.int32), right.astype(np.int32)
    graph = coo_array((np.ones(len(left), bool), ends), shape=(size, size))
    _, part_of_node = connected_components(graph, directed=False)
    return part_of_node[left].astype(np.int64)


def joined_to(left: Ints, right: Ints, is_start: Mask) -> Mask:
    """The edges, from `left` to `right`, in the connected parts that hold an edge that `is_start`.

    >>> joined_to(np.array([0, 1, 2]), np.array([5, 5, 6]), np.array([True, False, False]))
    array([ True,  True, False])
    """
    is_reached, sizes = is_start, (count_of(left), count_of(right))
    for _ in range(MOST_STEPS):
        before = is_reached
        for end, size in zip((left, right), sizes, strict=True):
            is_reached = marked(end[is_reached], size)[end]
        if (is_reached == before).all():
            return is_reached
    part = components(left, right)
    return np.isin(part, part[is_start])


def batches(part: Ints, size: int, stage: Ints | None = None) -> list[Ints]:
    """Deal edges into batches of about `size`, never splitting a `part`.

    A library call costs more than a small problem does, so independent ones share a call. With a
    `stage` for each edge, no batch mixes stages, and earlier stages come first.

    >>> batches(np.array([0, 1, 1, 2]), size=2)
    [array([0, 1, 2]), array([3])]
    """
    if stage is None:
        stage = np.zeros_like(part)
    order = np.lexsort((part, stage))
    part_start = latest(run_starts(stage[order], part[order]))
    cuts = np.flatnonzero(run_starts(stage[order], part_start // size))
    return np.split(order, cuts)[1:]
