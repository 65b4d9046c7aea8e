"""Bipartite graphs given as two columns of node numbers, one row an edge."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import coo_array, csr_matrix
from scipy.sparse.csgraph import connected_components, min_weight_full_bipartite_matching

from .. import limits
from ..columns import (
    Floats,
    Ints,
    Mask,
    count_of,
    dense,
    largest,
    latest,
    lookup,
    marked,
    run_starts,
)

ASSIGNMENT_BATCH = 200


def contested(left: Ints, right: Ints) -> Mask:
    """The edges that share an end with another."""
    return (np.bincount(left)[left] > 1) | (np.bincount(right)[right] > 1)


def components(left: Ints, right: Ints) -> Ints:
    """Number each edge by the connected part that it lies in."""
    if not len(left):
        return left
    left = dense(left)
    right = dense(right) + count_of(left)
    size = count_of(right)
    ends = left.astype(np.int32), right.astype(np.int32)
    graph = coo_array((np.ones(len(left), bool), ends), shape=(size, size))
    return connected_components(graph, directed=False)[1][left].astype(np.int64)


def batches(part: Ints, size: int, stage: Ints | None = None) -> list[Ints]:
    """Deal edges into batches of about `size`, keeping parts whole and stages apart, in order.

    A library call costs more than a small problem does, so independent ones share a call.
    """
    stage = np.zeros_like(part) if stage is None else stage
    order = np.lexsort((part, stage))
    part_start = latest(run_starts(stage[order], part[order]))
    cuts = np.flatnonzero(run_starts(stage[order], part_start // size))
    return np.split(order, cuts)[1:]


def heaviest_matching(left: Ints, right: Ints, weight: Floats) -> Mask:
    """Choose edges with no end in common, of the greatest total weight."""
    chosen = np.zeros(len(left), bool)
    undecided = np.arange(len(left))
    while len(undecided):
        a, b = left[undecided], right[undecided]
        taken = _dominant(a, b, weight[undecided])
        chosen[undecided[taken]] = True
        still_free = ~(marked(a[taken], count_of(a))[a] | marked(b[taken], count_of(b))[b])
        undecided = undecided[still_free]
        if still_free.mean() > 0.9:
            break
    for batch in batches(components(left[undecided], right[undecided]), ASSIGNMENT_BATCH):
        edges = undecided[batch]
        chosen[edges] = _assign(dense(left[edges]), dense(right[edges]), weight[edges])
    return chosen


def _dominant(left: Ints, right: Ints, weight: Floats) -> Ints:
    """Edges that weigh as much as the two best that they exclude: some best matching has them."""
    edges = np.flatnonzero(weight >= _best_rival(left, weight) + _best_rival(right, weight))
    for node in (left, right):
        edges = edges[lookup(node[edges], edges)[node[edges]] == edges]
    return edges


def _best_rival(node: Ints, weight: Floats) -> Floats:
    """For each edge, the heaviest other edge at its node."""
    size = count_of(node)
    best = largest(node, weight, size)[node]
    tied = np.flatnonzero(weight == best)
    is_leader = lookup(node[tied], tied, size)[node] == np.arange(len(node))
    return np.where(is_leader, largest(node[~is_leader], weight[~is_leader], size)[node], best)


def _assign(row: Ints, column: Ints, weight: Floats) -> Mask:
    height, width = count_of(row), count_of(column)
    if height * width <= limits.CLUMP_CELLS:
        matrix = np.zeros((height, width))
        matrix[row, column] = weight
        rows, columns = linear_sum_assignment(matrix, maximize=True)
    else:
        # This solver must match every row, so each has a spare column; it takes 0 for no edge.
        spare = np.arange(height)
        cells = np.concatenate([row, spare]), np.concatenate([column, width + spare])
        sparse = csr_matrix((np.concatenate([weight, np.zeros(height)]) + 1, cells))
        rows, columns = min_weight_full_bipartite_matching(sparse, maximize=True)
    return lookup(rows, columns, height, fill=-1)[row] == column
