"""The heaviest matching of a bipartite graph, whose edges are given as in `graph.py`."""

import numpy as np

from viame_score.core import limits
from viame_score.core.arrays import (
    Floats,
    Ints,
    Mask,
    best_rows,
    count_of,
    group_codes,
    largest,
    marked,
    scatter,
)
from viame_score.matching.graph import batches, components

ASSIGNMENT_BATCH = 200


def heaviest_matching(left: Ints, right: Ints, weight: Floats) -> Mask:
    """Choose edges from `left` to `right` with no end in common, of the greatest total `weight`.

    >>> heaviest_matching(np.array([0, 0, 1]), np.array([0, 1, 0]), np.array([5, 4, 3]))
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
    from viame_score.matching import solvers

    height, width = count_of(row), count_of(column)
    if height * width <= limits.CLUMP_CELLS:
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
