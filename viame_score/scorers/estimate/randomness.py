"""Could a plain list of units be an even, random draw? Each test gives a chance of it, at most.

The intervals assume so. Whole transects, or the fullest images, make them far too narrow.
"""

import numpy as np
from scipy.special import betaln, logsumexp

from viame_score.core.arrays import Floats, Ints


def neighbours(places: Ints) -> int:
    """How many of the drawn units directly follow another, given their places in a list."""
    return int((np.diff(np.sort(places)) == 1).sum())


def chance_of_neighbours(count: int, drawn: int, units: int) -> float:
    """The chance that an even draw has at least so many neighbours.

    A draw with k neighbours falls into `drawn` - k runs. Cut it into r runs, and put those into
    r of the gaps around the units left. Two of four units are neighbours in 3 draws of the 6:

    >>> round(chance_of_neighbours(1, drawn=2, units=4), 9)
    0.5
    """
    gaps = units - drawn + 1
    runs = np.arange(1, min(drawn - count, gaps) + 1)
    ways = _log_choose(drawn - 1, runs - 1) + _log_choose(gaps, runs)
    return float(np.exp(logsumexp(ways) - _log_choose(units, np.array(drawn))))


def chance_of_mean(counts: Floats, drawn: Ints) -> float:
    """At most the chance that an even draw's mean count is this far to one side of the whole's.

    Counts are too skewed for a normal curve, so this is Chernoff's bound, which Hoeffding (1963)
    showed to hold for draws without replacement. Ten draws all find the fullest quarter:

    >>> f"{chance_of_mean(np.repeat([5, 0], [10, 30]), np.arange(10)):.1e}"
    '9.5e-07'
    """
    sample = counts[drawn]
    if 2 * len(drawn) > len(counts):  # the units left are an even draw too, and tell more
        sample = np.delete(counts, drawn)
    if not len(sample) or not np.ptp(counts):
        return 1.0
    values, times = np.unique(counts, return_counts=True)
    side = 1 if sample.mean() > counts.mean() else -1
    tilts = side * np.geomspace(1e-4, 100, 200) / counts.std()  # each gives a bound
    exponents = tilts[:, None] * (values - sample.mean())
    return float(np.exp(len(sample) * logsumexp(exponents, axis=1, b=times / len(counts)).min()))


def _log_choose(n: int, k: Ints) -> Floats:
    return -np.log(n + 1) - betaln(n - k + 1, k + 1)
