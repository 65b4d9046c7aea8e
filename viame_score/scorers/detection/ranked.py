"""AP for the many variants of one ranked list: by overlap, by size, and with errors mended.

pycocotools computes the `ap` that is reported. It takes a Python step for each box, which is too
slow for some forty variants of each class, so those are worked out here by the same rule.
"""

import numpy as np

from viame_score.core.arrays import Floats, Mask, run_ends, run_starts

RECALLS = np.linspace(0, 1, 101)


class Ranked:
    """Boxes by falling score.

    One of two animals is found, by the second box. So precision is 0.5 at 51 of the 101 recalls,
    or 1 if the first box does not count:

    >>> boxes, is_hit = Ranked(np.array([0.9, 0.8])), np.array([False, True])
    >>> round(boxes.ap(is_hit, None, 2), 4), round(boxes.ap(is_hit, is_hit, 2), 4)
    (0.2525, 0.505)
    """

    def __init__(self, score: Floats) -> None:
        # Equal scores are kept together, so each box is judged at the end of its tie.
        self._tie_end = np.flatnonzero(run_ends(score))[np.cumsum(run_starts(score)) - 1]

    def ap(self, is_hit: Mask, counts: Mask | None, truth_count: int) -> float:
        """COCO's AP, given which box `is_hit`, which `counts` if not all, and the `truth_count`."""
        if not truth_count:
            return np.nan
        last_kept = self._tie_end[np.flatnonzero(is_hit if counts is None else is_hit & counts)]
        if counts is None:
            kept = last_kept + 1
        else:
            kept = counts[: last_kept.max(initial=0) + 1].cumsum(dtype=np.int32)[last_kept]
        hits = np.arange(1, len(kept) + 1)
        best_beyond = np.maximum.accumulate((hits / kept)[::-1])[::-1]
        reached_at = np.searchsorted(hits / truth_count, RECALLS)
        return round(
            float(best_beyond[reached_at[reached_at < len(hits)]].sum()) / len(RECALLS), 14
        )
