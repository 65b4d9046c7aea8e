"""How the error in MaxN changes as the threshold falls. Boxes count under their top class."""

import numpy as np

from ...columns import Floats, Ints, dense, largest, lookup, rank_in_run
from ...scene.scene import View


def replay(view: View, true_maxn: Ints) -> Ints:
    """For each computed box, what keeping it adds to |computed MaxN - true MaxN|.

    MaxN reaches k at the best score that is kth best on any frame.
    """
    found = view.computed
    order = np.lexsort((-found.score, found.frame, found.group))
    group, score = found.group[order], found.score[order]
    rank = rank_in_run(group, found.frame[order])
    level = dense(group, rank)
    best: Floats = largest(level, score, len(level), -np.inf)
    leaders = np.flatnonzero(score == best[level])
    raising = lookup(level[leaders], leaders)
    step = np.where(rank[raising] < true_maxn[group[raising]], -1, 1)
    return lookup(order[raising], step, len(found))
