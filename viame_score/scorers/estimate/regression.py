"""The survey sampler's regression estimator of a total. docs/metrics.md has its formulas."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from viame_score.core.arrays import Floats
from viame_score.core.columns import Columns

LEAST_SEEN = 10  # with animals in fewer of the units read, intervals cover too seldom


@dataclass(frozen=True)
class Read(Columns):
    """A row for each unit that a person read."""

    true: Floats
    model: Floats
    probability: Floats  # with which it was drawn


class Total(NamedTuple):
    value: float
    low: float = math.nan
    high: float = math.nan
    variance: float = math.nan


def corrected(read: Read, units: int, model_total: float) -> Total:
    """The true total of so many `units`, from those `read` and the `model_total` over them all.

    It fits a line of true count on model count, and adds up the line's values over every unit.
    Here the line is 1 + 2 x model, so six units in which the model counts 6 hold 6 + 2 x 6:

    >>> read = Read(np.array([1, 3, 5]), np.array([0, 1, 2]), np.full(3, 0.5))
    >>> round(corrected(read, units=6, model_total=6).value, 9)
    18.0
    """
    animals = float(read.true.sum())
    if len(read) == units:
        return Total(animals, animals, animals, 0)
    if not len(read):
        return Total(math.nan)

    # A unit that was drawn with probability 0.1 has the weight of 10 units.
    weight = 1 / read.probability
    mean_model = np.average(read.model, weights=weight)
    offset = read.model - mean_model
    # The line's slope is the sum of `pull` times the true counts. If the model counts the same
    # in every unit read, the line is level.
    pull = weight * offset / (weight @ offset**2) if np.ptp(read.model) else np.zeros(len(read))
    share = weight / weight.sum()  # likewise, for the line's height at the mean

    # So the total is a weighted sum too: each unit read *stands for* so many of the survey's.
    stands_for = units * share + (model_total - units * mean_model) * pull
    total = max(float(stands_for @ read.true), animals)
    if np.count_nonzero(read.true) < LEAST_SEEN or (read.probability >= 1).all():
        return Total(total)

    error = stands_for * _left_out_errors(read.true, offset, share, pull)
    squares = error**2 * (1 - read.probability).clip(min=0)
    variance = float(squares.sum())
    if variance < 1e-12:
        return Total(total, total, total, 0)
    # A few schools may carry most of the variance, and then it is as uncertain as a few units'.
    freedom = variance**2 / (squares**2).sum()
    margin = float(stdtrit(freedom, 0.975)) * math.sqrt(variance)
    return Total(total, max(total - margin, animals), total + margin, variance)


def without_model(read: Read, units: int) -> Total:
    """The total of so many `units` from those `read` alone: their weighted mean, scaled up."""
    return corrected(Read(read.true, np.zeros(len(read)), read.probability), units, 0)


def worth(read: Read, units: int, total: Total) -> float:
    """How many of the `units`, drawn evenly and read with no model, are as good as this `total`.

    Reading m units of N gives a variance of N² (1/m - 1/N) S², where S² is the variance between
    units. This estimates S² from those `read`, and solves for m.
    """
    if len(read) == units:
        return units
    if math.isnan(total.variance) or not np.ptp(read.true):
        return math.nan
    between_units = np.cov(read.true, aweights=1 / read.probability)
    return float(1 / (total.variance / (units**2 * between_units) + 1 / units))


def _left_out_errors(true: Floats, offset: Floats, share: Floats, pull: Floats) -> Floats:
    """How far each unit lies from the line that is fitted without it.

    That is its residual over 1 less its leverage. If one unit alone sets the slope, its leverage
    is 1, and the line without it is level.
    """
    from_mean = true - share @ true
    residual, leverage = from_mean - (pull @ true) * offset, share + pull * offset
    is_alone = leverage > 1 - 1e-9
    return np.where(is_alone, from_mean, residual) / (1 - np.where(is_alone, share, leverage))
