"""What an interval is resampled from: each unit's share of some sums, by class."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from viame_score.core.arrays import Floats, Ints, Texts
from viame_score.core.metrics import Formula


@dataclass(frozen=True)
class Terms:
    """The terms of one sum, which has a column for each column of `value`."""

    unit: Ints
    label: Ints
    value: Floats


@dataclass(frozen=True)
class Sample:
    units: Texts  # names, which are the same for every method
    classes: list[str]  # as they are shown; the last stands for them all
    terms: Mapping[str, Terms]
    formulas: Mapping[str, Formula]  # those that these terms serve
    shared: Sequence[str] = ()  # the sums in which every class has the total
    is_of_images: bool = False
    # For detection: each class's approximate AP by resample, given blocks and their weights.
    ap: Callable[[Ints, Floats], Floats] | None = None

    def pooled(self, name: str, block: Ints, block_count: int) -> Floats:
        """One sum by block and class. `block` has each unit's, or -1 to leave it out."""
        terms, class_count = self.terms[name], len(self.classes)
        slot = (block[terms.unit] + 1) * class_count + terms.label
        columns = terms.value.T if terms.value.ndim > 1 else [terms.value]
        totals = np.stack(
            [np.bincount(slot, c, (block_count + 1) * class_count) for c in columns], axis=1
        )
        totals = totals.astype(float).reshape(-1, class_count, len(columns))[1:]
        if name in self.shared:
            totals = np.repeat(totals[:, -1:], class_count, axis=1)
        return totals if terms.value.ndim > 1 else totals[..., 0]
