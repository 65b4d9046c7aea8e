"""Totals that grow as the threshold falls. The PR curve, the ROC curve and the sweep are these."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viame_score.core.arrays import (
    Array,
    Columns,
    Floats,
    Ints,
    Mask,
    Texts,
    narrowed,
    run_ends,
    split_by,
)
from viame_score.core.tally import Sums


@dataclass(frozen=True)
class Steps(Columns):
    """What keeping each score adds to some totals."""

    score: Floats
    adds: Array  # a column for each total

    @classmethod
    def of(cls, score: Floats, *adds: Array) -> Steps:
        """Steps from scores, and a column for each total."""
        columns = np.column_stack(adds)
        has_fractions = columns.dtype.kind == "f" and (columns != columns.round()).any()
        return cls(score, columns if has_fractions else narrowed(columns))

    @classmethod
    def of_hits(cls, score: Floats, is_hit: Mask) -> Steps:
        """The steps of hits, and of boxes."""
        return cls.of(score, is_hit, np.ones(len(score), bool))

    @property
    def columns(self) -> dict[str, Array]:
        """As a tally's table holds them."""
        return {"score": self.score, "adds": self.adds}

    def at(self, thresholds: Floats) -> Array:
        """The totals at some thresholds."""
        scores, totals = self.running_totals()
        return np.pad(totals, ((1, 0), (0, 0)))[np.searchsorted(-scores, -thresholds, "right")]

    def running_totals(self) -> tuple[Floats, Array]:
        """The distinct scores, falling, and the totals when each is the lowest score kept.

        Equal scores are kept or dropped together, so they make one point:

        >>> hits, boxes = np.array([0, 1, 1]), np.array([1, 1, 1])
        >>> scores, totals = Steps.of(np.array([0.5, 0.9, 0.5]), hits, boxes).running_totals()
        >>> scores, totals.tolist()
        (array([0.9, 0.5]), [[1, 1], [2, 3]])
        """
        is_sorted = (self.score[1:] <= self.score[:-1]).all()
        steps = self if is_sorted else self[np.argsort(-self.score)]
        ends_tie = run_ends(steps.score)
        totals = np.cumsum(steps.adds, axis=0, dtype=np.result_type(steps.adds, np.int64))
        return steps.score[ends_tie], totals[ends_tie].round(9)  # so that equal fractions tie


class StepsByClass(Mapping[str, Steps]):
    """A tally's table of steps, by class name. It is split only when a class is asked for."""

    def __init__(self, table: Sums, names: Texts, labels: Ints) -> None:
        self._table, self._size = table, len(names)
        self._labels = {names[label]: label for label in labels.tolist()}

    def __getitem__(self, name: str) -> Steps:
        return Steps(self._table["score"], self._table["adds"])[self._rows[self._labels[name]]]

    def __iter__(self) -> Iterator[str]:
        return iter(self._labels)

    def __len__(self) -> int:
        return len(self._labels)

    @cached_property
    def _rows(self) -> list[Ints]:
        return split_by(self._table["label"], self._size)


def above(score: float) -> float:
    """A threshold that just fails a score."""
    return max(round(float(score) + 0.001, 12), float(np.nextafter(score, np.inf)))
