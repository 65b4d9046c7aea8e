"""How the error in a count changes as the threshold falls.

Two boxes on frame 0 and one on frame 1, where the truth has one animal on frame 0:

>>> frame, score = np.array([0, 0, 1]), np.array([0.4, 0.9, 0.7])
>>> entries = Entries(np.arange(3), frame, np.arange(3), np.zeros(3, int), score)
>>> rank = better_on_frame(entries)
>>> of_frames(rank, true_count=np.array([1, 1, 0]))
array([ 1, -1,  1])
>>> of_maxn(entries, rank, true_maxn=np.array([1, 1, 1]))
array([ 1, -1,  0])
"""

import numpy as np

from viame_score.core.arrays import (
    Array,
    Ints,
    best_rows,
    count_of,
    group_codes,
    rank_in_run,
    scatter,
)
from viame_score.scene.problem import Entries


def better_on_frame(computed: Entries) -> Ints:
    """How many of its group come before each `computed` entry on its frame, best first."""
    order = np.lexsort(
        (-computed.score, computed.frame * count_of(computed.group) + computed.group)
    )
    return scatter(order, rank_in_run(computed.group[order], computed.frame[order]))


def of_frames(rank: Ints, true_count: Array) -> Ints:
    """What keeping a box of each `rank` adds to the error on its frame.

    That is -1 for the best boxes, up to the `true_count` there, and +1 for the others.
    """
    return np.where(rank < true_count, -1, 1)


def of_maxn(computed: Entries, rank: Ints, true_maxn: Array) -> Ints:
    """What keeping each `computed` entry, of that `rank`, adds to the error in its group's MaxN.

    MaxN reaches k at the best score that is kth best on any frame. Only the box with that score
    changes the error: by -1 up to the `true_maxn`, and by +1 beyond it.
    """
    rung = group_codes(computed.group, rank)
    raising = best_rows(rung, computed.score, count_of(rung))
    return scatter(raising, of_frames(rank[raising], true_maxn[raising]), len(computed))
