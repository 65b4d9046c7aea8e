"""A metric's name, meaning and direction, kept together with its formula."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import ROUND_FLOOR, Context
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import pandas as pd

from viame_score.core.arrays import Array, Floats, Ints, Mask, Texts, total_of
from viame_score.core.tally import Sums

# Which way is better.
HIGH, LOW = "higher is better", "lower is better"
ZERO, ONE, FACT = "nearer 0 is better", "nearer 1 is better", "neither better nor worse"
# How a value is printed.
RATIO, COUNT, AMOUNT, SIGNED, EXACT, TIME = ".3f", ",.0f", ",.2f", "+,.2f", ".10g", ""
THRESHOLD = "as by score_words"

# Gives a value for each row of the sums.
Formula = Callable[[Sums], Array]


def score_words(threshold: float, digits: int = 3) -> str:
    """A threshold, rounded down so that typing it keeps the box that set it.

    Some models' scores all lie near 1. There, the digits are counted after the nines.

    >>> score_words(0.5), score_words(0.8999999761581421), score_words(0.9999992845)
    ('0.5', '0.899', '0.999999284')
    """
    if 0.999 < threshold < 1:
        digits += math.floor(-math.log10(1 - threshold))
    rounded = Context(prec=digits, rounding=ROUND_FLOOR).create_decimal(repr(float(threshold)))
    return repr(float(rounded)).removesuffix(".0")


@dataclass(frozen=True)
class Metric:
    label: str
    style: str
    better: str
    meaning: str

    def show(self, value: Any) -> str:
        if pd.isna(value):
            return "n/a"
        if isinstance(value, str):
            return value
        return score_words(value) if self.style == THRESHOLD else format(value, self.style)


@dataclass(frozen=True)
class Metrics:
    """One mode's metrics, by their keys in `results.json`.

    >>> import numpy as np
    >>> metrics = Metrics()
    >>> @metrics.formula("Recall", RATIO, HIGH, "share of true boxes that were found")
    ... def recall(sums):
    ...     return sums["tp"] / sums["truth"]
    >>> metrics.evaluate({"tp": np.array([3]), "truth": np.array([4])})
    {'recall': array([0.75])}
    >>> metrics["recall"].show(0.75)
    '0.750'
    """

    described: dict[str, Metric] = field(default_factory=dict)
    formulas: dict[str, Formula] = field(default_factory=dict)

    def __getitem__(self, key: str) -> Metric:
        return self.described[key]

    def formula(
        self, label: str, style: str, better: str, meaning: str, *, key: str = ""
    ) -> Callable[[Formula], Formula]:
        """Register the decorated function of sums as a metric, by default under its own name.

        Tables show its `label`, print it in its `style`, and give its `meaning` and which way is
        `better`.
        """

        def add(function: Formula) -> Formula:
            self.describe(key or function.__name__, label, style, better, meaning)
            self.formulas[key or function.__name__] = function
            return function

        return add

    def describe(self, key: str, label: str, style: str, better: str, meaning: str) -> None:
        """Add a metric that takes more than sums, and that its scorer works out itself."""
        self.described[key] = Metric(label, style, better, meaning)

    def including(self, *others: Metrics) -> Metrics:
        """A merged copy. Later descriptions win."""
        merged = Metrics()
        for part in (self, *others):
            merged.described.update(part.described)
            merged.formulas.update(part.formulas)
        return merged

    def only(self, keys: Sequence[str]) -> Metrics:
        """A copy with only some of the formulas."""
        return Metrics({k: self.described[k] for k in keys}, {k: self.formulas[k] for k in keys})

    def evaluate(self, sums: Sums) -> dict[str, Array]:
        return {key: formula(sums) for key, formula in self.formulas.items()}


# What an interval is resampled from: each unit's share of some sums, by class.


@dataclass(frozen=True)
class Terms:
    """The terms of one sum, which has a column for each column of `value`."""

    unit: Ints
    label: Ints
    value: Array


class ApSample(Protocol):
    """Each class's AP on some units. Its `key` is "map", or "map50_95" for ten overlaps."""

    def exact(self, key: str, is_kept: Mask) -> Floats:
        """By class."""

    def binned(self, key: str, block: Ints, weights: Floats) -> Floats:
        """By resample and class, nearly; given each unit's block, and the blocks' weights."""

    def fingerprints(self, block: Ints, block_count: int) -> Floats:
        """By block and class: equal for two methods where their boxes have the same outcomes."""


@dataclass(frozen=True)
class Sample:
    units: Texts  # names, which are the same for every method
    classes: list[str]  # as they are shown; the last stands for them all
    terms: Mapping[str, Terms]
    formulas: Mapping[str, Formula]  # those that these terms serve
    shared: Sequence[str] = ()  # the sums in which every class has the total
    sequences: frozenset[str] = frozenset()  # that the units are of
    is_of_images: bool = False
    # By class and key: the intervals that have a formula, and need no resampling.
    known_intervals: Callable[[], Mapping[tuple[str, str], tuple[float, float]]] = dict
    ap: ApSample | None = None  # for detection, whose AP is no formula of sums

    @cached_property
    def uncounted(self) -> set[tuple[str, str, float]]:
        """Each unit and class in which a table marks counts as not made, and how many."""
        found: set[tuple[str, str, float]] = set()
        for name in self.terms.keys() & {"left_out", "frame_left_out"}:
            terms = self.terms[name]
            for row in np.flatnonzero(terms.value > 0):
                unit, label = self.units[terms.unit[row]], self.classes[terms.label[row]]
                found.add((unit, label, float(terms.value[row])))
        return found

    def pooled(self, name: str, block: Ints, block_count: int) -> Floats:
        """One sum by block and class, given each unit's block. Block -1 is left out."""
        terms, class_count = self.terms[name], len(self.classes)
        slot = (block[terms.unit] + 1) * class_count + terms.label
        columns = terms.value.T if terms.value.ndim > 1 else [terms.value]
        totals = np.stack(
            [total_of(slot, c, (block_count + 1) * class_count) for c in columns], axis=1
        )
        totals = totals.reshape(-1, class_count, len(columns))[1:]
        if name in self.shared:
            totals = np.repeat(totals[:, -1:], class_count, axis=1)
        return totals if terms.value.ndim > 1 else totals[..., 0]
