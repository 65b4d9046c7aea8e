"""Truth that is a reader's counts, and has no boxes."""

from dataclasses import dataclass, field

import numpy as np

from viame_score.core.arrays import Floats, Ints, Texts, texts
from viame_score.core.columns import Columns


@dataclass(frozen=True)
class Counts(Columns):
    """A row for each count that is not 0."""

    image: Ints  # an index into the table's `images`; unused in a table of MaxN
    name: Texts  # as the table spells it; "" if it names none; `ALL` if nothing there was counted
    count: Floats  # NaN: not counted

    @classmethod
    def none(cls) -> "Counts":
        return cls(np.zeros(0, np.int64), texts(()), np.zeros(0))


@dataclass(frozen=True)
class CountTable:
    """One video's share of a table of MaxN, or the whole of a table by image."""

    source: str
    video: str | None = None
    counts: Counts = field(default_factory=Counts.none)
    images: Texts = field(default_factory=lambda: texts(()))
    classes: tuple[str, ...] = ()  # of the whole table, even those that are always 0
    notes: tuple[str, ...] = ()

    @property
    def is_by_image(self) -> bool:
        return len(self.images) > 0
