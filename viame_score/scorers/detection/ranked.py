"""COCO's AP for every class at once, and for many variants: by overlap, size and mended error.

pycocotools computes the headline `ap` of a job. It takes a Python step for each box, which is too
slow for some forty variants of each class in each group, so those follow its rule here.
"""

from functools import lru_cache

import numpy as np

from viame_score.core import threads
from viame_score.core.arrays import (
    Floats,
    Ints,
    Mask,
    run_ends,
    run_starts,
    split_by,
    stable_order,
    starts_of,
)

RECALLS = np.linspace(0, 1, 101)
CELLS_AT_ONCE = 500_000


def best_first(label: Ints, score: Floats, size: int) -> Ints:
    """The rows by label, and then by falling score. Equal scores keep their order."""
    orders = [rows[stable_order(-score[rows])] for rows in split_by(label, size)]
    return np.concatenate([np.zeros(0, np.int64), *orders])


class Ranked:
    """Boxes in the order of `best_first`, with labels below `size`.

    One of two animals is found, by the second box. So precision is 0.5 at 51 of the 101 recalls;
    or 1, in a variant in which the first box does not count:

    >>> boxes = Ranked(np.array([0, 0]), np.array([0.9, 0.8]), size=1)
    >>> is_hit, counts = np.array([[False, True]] * 2), np.array([[True, True], [False, True]])
    >>> boxes.aps(is_hit, counts, np.array([2])).round(4).tolist()
    [[0.2525], [0.505]]
    """

    def __init__(self, label: Ints, score: Floats, size: int) -> None:
        self._label, self._size = label, size
        self._first = np.searchsorted(label, np.arange(size))
        # Equal scores are kept together, so each box is judged at the end of its tie.
        tie = np.cumsum(run_starts(label, score)) - 1
        self._tie_end = np.flatnonzero(run_ends(label, score))[tie]

    def aps(self, is_hit: Mask, counts: Mask, truth_counts: Ints) -> Floats:
        """AP by variant and class; NaN without truth. Each mask has a row for each variant."""
        needed = np.reshape(
            [_hits_needed(max(n, 1)) for n in truth_counts.tolist()], (-1, 101)
        ).astype(int)
        step = max(CELLS_AT_ONCE // (len(self._label) + needed.size + 1), 1)
        chunks = threads.each(
            lambda first: self._aps(
                is_hit[first : first + step], counts[first : first + step], needed
            ),
            range(0, len(is_hit), step),
        )
        return np.where(truth_counts > 0, np.concatenate(chunks).round(14), np.nan)

    def _aps(self, is_hit: Mask, counts: Mask, needed: Ints) -> Floats:
        # 1. The precision at each hit. There is a *curve* for each variant and class.
        variants, boxes = is_hit.shape
        counted = np.zeros((variants, boxes + 1), np.int32)
        np.cumsum(counts, axis=1, out=counted[:, 1:])
        variant, row = np.divmod(np.flatnonzero(is_hit & counts), max(boxes, 1))
        curve = variant * self._size + self._label[row]
        kept = counted[variant, self._tie_end[row] + 1] - counted[:, self._first].ravel()[curve]
        hit_count = np.bincount(curve, minlength=variants * self._size)
        first_hit = starts_of(hit_count)
        precision = (np.arange(1, len(curve) + 1) - first_hit[curve]) / kept

        # 2. The best precision from each of the 101 recalls to the next, and then beyond.
        shape = variants, self._size, 1
        found = hit_count.reshape(shape)
        reached_at = first_hit.reshape(shape) + np.minimum(needed - 1, found)
        best = np.maximum.reduceat(np.append(precision, 0), reached_at.ravel())
        best = best.reshape(reached_at.shape) * (needed <= found)
        return np.maximum.accumulate(best[..., ::-1], axis=2).sum(axis=2) / len(RECALLS)


@lru_cache(maxsize=4096)
def _hits_needed(truth: int) -> Ints:
    """The fewest hits that reach each recall, rounding as pycocotools does."""
    hits = np.ceil(RECALLS * truth)
    hits -= (hits - 1) / truth >= RECALLS
    hits += hits / truth < RECALLS
    return hits.clip(min=1).astype(np.int64)
