"""Cuts through a class's scores, and the thresholds that make them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...columns import Floats, Ints, run_ends

ABOVE_ALL = 0.001


@dataclass(frozen=True)
class Cuts:
    """Cut k keeps the k highest distinct scores; cut 0 keeps nothing."""

    scores: Floats  # distinct, falling
    totals: Ints  # a row for each cut

    @classmethod
    def of(cls, score: Floats, steps: Ints) -> "Cuts":
        """`steps` has a row for each score: what keeping it adds to each total."""
        order = np.argsort(-score, kind="stable")
        ends = run_ends(score[order])
        totals = np.cumsum(steps[order], axis=0)[ends]
        return cls(score[order][ends], np.concatenate([np.zeros((1, steps.shape[1]), int), totals]))

    def thresholds(self, floor: float | None) -> Floats:
        """A threshold for each cut, halfway to the next score. `floor` is any already applied."""
        if not len(self.scores):
            return np.array([floor or 0.0])
        upper, lower = self.scores[:-1], self.scores[1:]
        halfway = upper / 2 + lower / 2
        middle = upper
        # Rounded, 0.5525 reads better than 0.5525000000000001; but it must split the two scores.
        for choice in (halfway, np.round(halfway.clip(-1e6, 1e6), 12)):
            middle = np.where((lower < choice) & (choice <= upper), choice, middle)
        top = float(self.scores[0])
        nothing = max(round(top + ABOVE_ALL, 12), np.nextafter(top, np.inf))
        everything = min(0.0, self.scores[-1]) if floor is None else floor
        return np.concatenate([[nothing], middle, [everything]])

    def table(self, floor: float | None) -> pd.DataFrame:
        """A row for each cut: its threshold, and the lowest score that it keeps."""
        thresholds = self.thresholds(floor)
        return pd.DataFrame(
            {"threshold": thresholds, "score": np.append(thresholds[0], self.scores)}
        )


def best(values: Floats) -> int:
    """Among equal results, the lowest cut."""
    return len(values) - 1 - int(values[::-1].argmax())
