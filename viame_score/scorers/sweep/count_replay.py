"""How the error in MaxN changes as the threshold falls. Boxes count under their top class."""

import numpy as np

from viame_score.core.arrays import Ints, best_rows, count_of, group_codes, rank_in_run, scatter
from viame_score.scene.problem import Entries


def replay(computed: Entries, true_maxn: Ints) -> Ints:
    """For each `computed` entry, what keeping it adds to |computed MaxN - `true_maxn`| of its
    group.

    MaxN reaches k at the best score that is kth best on any frame. Only the box with that score
    changes the error: by -1 up to the true MaxN, and by +1 beyond it.

    >>> frame, score = np.array([0, 0, 1]), np.array([0.9, 0.4, 0.7])
    >>> entries = Entries(np.arange(3), frame, np.arange(3), np.zeros(3, int), score)
    >>> replay(entries, true_maxn=np.array([1]))
    array([-1,  1,  0])
    """
    order = np.lexsort((-computed.score, computed.frame, computed.group))
    group = computed.group[order]
    better_on_frame = rank_in_run(group, computed.frame[order])
    rung = group_codes(group, better_on_frame)
    raising = best_rows(rung, computed.score[order], count_of(rung))
    step = np.where(better_on_frame[raising] < true_maxn[group[raising]], -1, 1)
    return scatter(order[raising], step, len(computed))
