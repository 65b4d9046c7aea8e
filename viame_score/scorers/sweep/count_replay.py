"""How the error in a count changes as the threshold falls. Boxes count under their top class."""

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


def replay_frames(computed: Entries, true_count: Array) -> Ints:
    """For each `computed` entry, what keeping it adds to the error of its group on its frame.

    That is -1 for the best boxes, up to the `true_count` there, and +1 for the others.

    >>> frame, score = np.array([0, 0, 1]), np.array([0.4, 0.9, 0.7])
    >>> entries = Entries(np.arange(3), frame, np.arange(3), np.zeros(3, int), score)
    >>> replay_frames(entries, true_count=np.array([1, 1, 0]))
    array([ 1, -1,  1])
    """
    return np.where(_better_on_frame(computed) < true_count, -1, 1)


def replay_maxn(computed: Entries, true_maxn: Array) -> Ints:
    """For each `computed` entry, what keeping it adds to its group's error from its `true_maxn`.

    MaxN reaches k at the best score that is kth best on any frame. Only the box with that score
    changes the error: by -1 up to the true MaxN, and by +1 beyond it.

    >>> frame, score = np.array([0, 0, 1]), np.array([0.9, 0.4, 0.7])
    >>> entries = Entries(np.arange(3), frame, np.arange(3), np.zeros(3, int), score)
    >>> replay_maxn(entries, true_maxn=np.array([1, 1, 1]))
    array([-1,  1,  0])
    """
    better = _better_on_frame(computed)
    rung = group_codes(computed.group, better)
    raising = best_rows(rung, computed.score, count_of(rung))
    step = np.where(better[raising] < true_maxn[raising], -1, 1)
    return scatter(raising, step, len(computed))


def _better_on_frame(computed: Entries) -> Ints:
    """How many entries of its group come before each one on its frame, best first."""
    order = np.lexsort((-computed.score, computed.frame, computed.group))
    return scatter(order, rank_in_run(computed.group[order], computed.frame[order]))
