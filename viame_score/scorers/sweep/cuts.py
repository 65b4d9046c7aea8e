"""A class's curves: a row for each cut, with the threshold that makes it and its measures.

Row k keeps the k highest distinct scores, so row 0 keeps nothing. `floor` is any `--threshold`
that was applied beforehand.
"""

import numpy as np
import pandas as pd

from viame_score.core.arrays import Floats, Ints
from viame_score.scorers.mot import formulas
from viame_score.scorers.steps import Steps, above


def track_curve(steps: Steps, true_boxes: int, floor: float | None) -> pd.DataFrame:
    """IDF1, MOTA and F1, from `steps` of boxes kept, matches, switches and IDTP."""
    scores, totals = _totals(steps)
    sums = dict(zip(("computed", "matches", "switches", "idtp"), totals.T, strict=True))
    at_cuts = sums | {"truth": np.full(len(totals), true_boxes)}
    return _table(scores, floor).assign(
        idf1=formulas.idf1(at_cuts),
        mota=formulas.mota(at_cuts),
        f1=2 * sums["matches"] / (true_boxes + sums["computed"]),
    )


def count_curve(
    top: Steps, every: Steps, error_of_nothing: float, floor: float | None
) -> pd.DataFrame:
    """The total count error at each cut through the `top` class scores.

    DIVE renames a failing track after any lesser pair that passes, so a threshold reaches only
    halfway to the next of `every` score of the class.
    """
    scores, totals = _totals(top)
    finer_scores, _ = _totals(every)
    same_cuts = np.append(0, np.searchsorted(-finer_scores, -scores, side="right"))
    table = _table(finer_scores, floor).iloc[same_cuts].reset_index(drop=True)
    return table.assign(count_error=error_of_nothing + totals[:, 0])


def values_at(curve: pd.DataFrame, thresholds: Floats) -> pd.DataFrame:
    """The measures of a `curve` at any `thresholds`."""
    cut = np.searchsorted(-curve["score"].to_numpy()[1:], -thresholds, side="right")
    return curve.filter(["idf1", "mota", "count_error"]).iloc[cut].set_axis(thresholds)


def thresholds_between(scores: Floats, floor: float | None) -> Floats:
    """A threshold for each cut through distinct, falling `scores`: halfway to the next.

    >>> thresholds_between(np.array([0.9, 0.5]), floor=None)
    array([0.901, 0.7  , 0.   ])
    """
    if not len(scores):
        return np.array([floor or 0.0])
    upper, lower = scores[:-1], scores[1:]
    halfway = upper / 2 + lower / 2
    # Rounded, 0.5525 reads better than 0.5525000000000001; but it must split the two scores.
    middle = upper
    for nicer in (halfway, np.round(halfway.clip(-1e6, 1e6), 12)):
        middle = np.where((lower < nicer) & (nicer <= upper), nicer, middle)

    keeps_everything = min(0.0, scores[-1]) if floor is None else floor
    return np.concatenate([[above(float(scores[0]))], middle, [keeps_everything]])


def _totals(steps: Steps) -> tuple[Floats, Ints]:
    scores, totals = steps.running_totals()
    return scores, np.pad(totals, ((1, 0), (0, 0)))


def _table(scores: Floats, floor: float | None) -> pd.DataFrame:
    """Each cut's threshold, and the lowest score that it keeps."""
    thresholds = thresholds_between(scores, floor)
    return pd.DataFrame({"threshold": thresholds, "score": np.append(thresholds[0], scores)})
