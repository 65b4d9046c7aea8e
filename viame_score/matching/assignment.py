"""Bipartite graphs: connected components, and the maximum-weight matching.

Edge k joins the node `left[k]` on one side to `right[k]` on the other.
"""

import numpy as np

from viame_score.core import limits
from viame_score.core.arrays import (
    Array,
    Floats,
    Ints,
    Mask,
    best_rows,
    count_of,
    group_codes,
    largest,
    latest,
    marked,
    run_starts,
    scatter,
)
lazy from viame_score.matching import solvers

MOST_STEPS = 8  # most parts are this small, and are found without importing SciPy


def contested(left: Ints, right: Ints) -> Mask:
    """The edges that share a node with another.

    >>> contested(np.array([0, 0, 1]), np.array([0, 1, 2]))
    array([ True,  True, False])
    """
    return (np.bincount(left)[left] > 1) | (np.bincount(right)[right] > 1)


def components(left: Ints, right: Ints) -> Ints:
    """Label each edge with its connected component.

    >>> components(np.array([0, 1, 2]), np.array([5, 5, 6]))
    array([0, 0, 1])
    """
    if not len(left):
        return left

    left = group_codes(left)
    right = group_codes(right) + count_of(left)  # SciPy numbers the two sides together
    size = count_of(right)
    ends = left.astype(np.int32), right.astype(np.int32)
    graph = solvers.coo_array((np.ones(len(left), bool), ends), shape=(size, size))
    _, part_of_node = solvers.connected_components(graph, directed=False)
    return part_of_node[left].astype(np.int64)


def joined_to(left: Ints, right: Ints, is_start: Mask) -> Mask:
    """The edges in the connected components of some starting edges.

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
    """Deal edges into batches of about one size, never splitting a component.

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
    return list(np.split(order, cuts)[1:])


# The maximum-weight matching.

ASSIGNMENT_BATCH = 200


def max_weight_matching(left: Ints, right: Ints, weight: Array) -> Mask:
    """Choose edges with no node in common, of the greatest total weight.

    >>> max_weight_matching(np.array([0, 0, 1]), np.array([0, 1, 0]), np.array([5, 4, 3]))
    array([False,  True,  True])
    """
    chosen = np.zeros(len(left), bool)
    undecided = np.arange(len(left))
    # Taking the obvious edges removes their rivals, which makes other edges obvious.
    while len(undecided):
        a, b = left[undecided], right[undecided]
        taken = _dominant(a, b, weight[undecided])
        chosen[undecided[taken]] = True
        is_blocked = marked(a[taken], count_of(a))[a] | marked(b[taken], count_of(b))[b]
        undecided = undecided[~is_blocked]
        if (~is_blocked).mean() > 0.9:  # too little progress to pay for another round
            break
    for batch in batches(components(left[undecided], right[undecided]), ASSIGNMENT_BATCH):
        edges = undecided[batch]
        chosen[edges] = _assign(group_codes(left[edges]), group_codes(right[edges]), weight[edges])
    return chosen


def _dominant(left: Ints, right: Ints, weight: Floats) -> Ints:
    """Edges that weigh as much as the two best that they exclude: some best matching has them."""
    edges = np.flatnonzero(weight >= _best_rival(left, weight) + _best_rival(right, weight))
    for node in (left, right):  # equal edges at one node may both pass; keep the last
        last_at_node = scatter(node[edges], edges)
        edges = edges[last_at_node[node[edges]] == edges]
    return edges


def _best_rival(node: Ints, weight: Floats) -> Floats:
    """For each edge, the weight of the heaviest other edge at its node.

    >>> _best_rival(np.array([0, 0, 0, 1]), np.array([5, 4, 1, 9]))
    array([4, 5, 5, 0])
    """
    size = count_of(node)
    leader = best_rows(node, weight, size)[node]
    is_leader = leader == np.arange(len(node))
    runner_up = largest(node[~is_leader], weight[~is_leader], size)[node]
    return np.where(is_leader, runner_up, weight[leader])


def _assign(row: Ints, column: Ints, weight: Floats) -> Mask:
    height, width = count_of(row), count_of(column)
    if height * width <= limits.COMPONENT_CELLS:
        matrix = np.zeros((height, width))
        matrix[row, column] = weight
        rows, columns = solvers.linear_sum_assignment(matrix, maximize=True)
    else:
        # This solver must match every row, so each has a spare column; it takes 0 for no edge.
        spare = np.arange(height)
        cells = np.concatenate([row, spare]), np.concatenate([column, width + spare])
        sparse = solvers.csr_matrix((np.concatenate([weight, np.zeros(height)]) + 1, cells))
        rows, columns = solvers.min_weight_full_bipartite_matching(sparse, maximize=True)
    return scatter(rows, columns, height, fill=-1)[row] == column
