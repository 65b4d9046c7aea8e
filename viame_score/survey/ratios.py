"""The ratio of the model's total to the truth's: its interval, and whether it drifts.

An index of abundance survives a model that always counts half the animals, but not one that counts
half in one year and most in the next. So drift is tested on the ratio, and not on the error.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from scipy.special import fdtrc, stdtrit

from viame_score.core.arrays import Floats, Ints, count_of, group_codes, scatter
from viame_score.core.tally import ratio

LEAST_UNITS = 5  # that have the class in the truth


class Ratio(NamedTuple):
    value: float
    variance: float
    units: int  # that have the class in the truth

    @property
    def interval(self) -> tuple[float, float]:
        reach = float(stdtrit(self.units - 1, 0.975)) * self.variance**0.5
        low = self.value - reach
        return max(low, 0) if self.value >= 0 else low, self.value + reach


def ratios(
    unit: Ints, label: Ints, true: Floats, computed: Floats, classes: Sequence[str]
) -> dict[str, Ratio]:
    """Each class's ratio, if enough units have it. Rows of one unit and label are added.

    The variance is that of the linearized ratio, in which a unit's residual is b - Ra. Dividing
    each by the true total of the *other* units makes it the jackknife's, which holds in small
    groups. Here the residuals are -1, 1, 0, 0 and 0, and the other units have 8:

    >>> a, b = np.full(5, 2.0), np.array([0.0, 2, 1, 1, 1])
    >>> ratios(np.arange(5), np.zeros(5, int), a, b, ["cod"])
    {'cod': Ratio(value=0.5, variance=0.025, units=5)}
    """
    pair, size = group_codes(unit, label), len(classes)
    a, b, label = np.bincount(pair, true), np.bincount(pair, computed), scatter(pair, label)
    total = np.bincount(label, a, size)
    value = ratio(np.bincount(label, b, size), total)
    shift = ratio(b - value[label] * a, total[label] - a)
    units = np.bincount(label[a != 0], minlength=size)
    variance = np.bincount(label, shift**2, size) * (1 - 1 / max(count_of(group_codes(unit)), 1))
    return {
        classes[n]: Ratio(float(value[n]), float(variance[n]), int(units[n]))
        for n in np.flatnonzero((units >= LEAST_UNITS) & np.isfinite(variance)).tolist()
    }


def drift(groups: Sequence[dict[str, Ratio]]) -> dict[str, float]:
    """By class: the p-value of Welch's test that its ratio is the same in every group."""
    by_class = defaultdict(list)
    for group in groups:
        for name, own in group.items():
            by_class[name].append(own)
    return {name: _welch(*np.array(own).T) for name, own in by_class.items() if len(own) > 1}


def _welch(value: Floats, variance: Floats, size: Floats) -> float:
    weight, groups = 1 / variance.clip(min=1e-12), len(value)
    between = weight @ (value - np.average(value, weights=weight)) ** 2 / (groups - 1)
    unevenness = ((1 - weight / weight.sum()) ** 2 / (size - 1)).sum() / (groups**2 - 1)
    statistic = between / (1 + 2 * (groups - 2) * unevenness)
    return float(fdtrc(groups - 1, 1 / (3 * unevenness), statistic))
