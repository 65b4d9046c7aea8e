"""From the images to the ground: a stratified ratio estimator, whose observations are transects.

Time works as area does, so this also takes ten minutes of each hour to a whole run.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viame_score.core.arrays import Floats, Ints, Texts, total_of


@dataclass(frozen=True)
class Transects:
    """What was placed independently on the ground. Each array has an entry for each."""

    word: str  # for one
    names: Texts
    stratum: Texts
    area: Floats
    stratum_area: Floats  # the whole of its stratum


class Expansion(NamedTuple):
    value: float
    variance: float
    degrees_of_freedom: float


def expanded(count: Floats, area: Floats, whole: float) -> Expansion:
    """One stratum's total: its whole area, at the density of its transects.

    The counts vary with the reading as well as with the ground, so their spread allows for both.
    Here 12 animals in 30 square metres give 400 in 1,000, with residuals of -2, 0 and 2:

    >>> total = expanded(np.array([2, 4, 6]), np.full(3, 10), whole=1000)
    >>> total.value, round(total.variance**0.5, 1)
    (400.0, 115.5)
    """
    size, density = len(count), float(count.sum() / area.sum())
    if size < 2:
        return Expansion(density * whole, math.nan, math.inf)
    squares = ((count - density * area) * whole / area.sum()) ** 2 * size / (size - 1)
    variance = float(squares.sum())
    if not variance > 0:
        return Expansion(density * whole, variance, math.inf)
    # A few rich transects may carry most of the variance, and then it is as uncertain as theirs.
    return Expansion(density * whole, variance, min(variance**2 / (squares**2).sum(), size - 1))


def by_transect(
    transect: Ints, model: Floats, drawn: Ints, true: Floats, probability: Floats, size: int
) -> Floats:
    """Each transect's corrected count: its fitted values, and its weighted residuals.

    `transect` and `model` are of every unit, and `true` and `probability` of those `drawn`.
    """
    if not len(drawn):
        return np.full(size, np.nan)
    weight, seen = 1 / probability, model[drawn]
    offset = seen - np.average(seen, weights=weight)
    slope = (weight * offset) @ true / (weight @ offset**2) if np.ptp(seen) else 0
    fitted = np.average(true - slope * seen, weights=weight) + slope * model
    residuals = (true - fitted[drawn]) * weight
    return total_of(transect, fitted, size) + total_of(transect[drawn], residuals, size)
