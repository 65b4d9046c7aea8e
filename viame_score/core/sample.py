"""What an interval is resampled from: each unit's share of some sums, by class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from viame_score.core.arrays import Floats, Ints, Texts
from viame_score.core.metrics import Formula


@dataclass(frozen=True)
class Terms:
    """What adds up to one sum, which has a column for each column of `value`, or for each place."""

    unit: Ints
    label: Ints
    value: Floats
    place: Ints | int = 0
    places: int = 0


@dataclass(frozen=True)
class Sample:
    units: Texts  # names, which are the same for every method
    classes: list[str]  # as they are shown; the last stands for them all
    terms: Mapping[str, Terms]
    formulas: Mapping[str, Formula]  # those that these terms serve
    shared: Sequence[str] = ()  # the sums in which every class has the total
    is_of_images: bool = False
    # Overall metrics that are the mean of a class's, which is then only approximate here.
    means: Mapping[str, str] = field(default_factory=dict)

    def pooled(self, name: str, block: Ints, block_count: int) -> Floats:
        """The sum with this `name` by block, class and any place.

        `block` is each unit's, below the `block_count`, or -1 to leave it out.
        """
        terms, class_count = self.terms[name], len(self.classes)
        width = terms.places or int(np.prod(terms.value.shape[1:]))
        slot = ((block[terms.unit] + 1) * class_count + terms.label) * width + terms.place
        if terms.value.ndim > 1:
            slot = slot[:, None] + np.arange(width)
        size = (block_count + 1) * class_count * width
        totals = np.bincount(slot.ravel(), terms.value.ravel(), size).astype(float)
        totals = totals.reshape(-1, class_count, width)[1:]
        if name in self.shared:
            totals = np.repeat(totals[:, -1:], class_count, axis=1)
        return totals if terms.places or terms.value.ndim > 1 else totals[..., 0]
