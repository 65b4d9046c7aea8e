"""Which units to read; and whether a list of those that were read could be a random draw."""

import numpy as np
from scipy.special import betaln, logsumexp

from viame_score.core.arrays import Floats, Ints


def inclusion_probabilities(model_count: Floats, size: int) -> Floats:
    """Each unit's inclusion probability, from the model's count in it.

    Errors grow about as the root of a count, so that is a unit's weight. Half the mean weight is
    added, so that a unit which the model calls empty can still be drawn. Here the roots are 0, 0,
    0 and 8, and so the weights are 1, 1, 1 and 9:

    >>> inclusion_probabilities(np.array([0, 0, 0, 64]), size=1) * 12
    array([1., 1., 1., 9.])

    A unit whose share would pass 1 is always drawn, and the others share what is left:

    >>> inclusion_probabilities(np.array([0, 0, 0, 64]), size=2) * 3
    array([1., 1., 1., 3.])
    """
    root = np.sqrt(np.abs(model_count))  # net passage may be below 0
    weight = root + (root.mean() / 2 or 1)
    probability = np.zeros(len(weight))
    while (is_open := probability < 1).any():
        places_left = size - (~is_open).sum()
        share = places_left * weight[is_open] / weight[is_open].sum()
        probability[is_open] = np.where(share > 1 - 1e-12, 1, share)
        if share.max() <= 1:
            break
    return probability


LEAST_IN_STRATUM = 30
MOST_TOGETHER = 4  # neighbours in a regular draw; more are a cluster


def allocate(wanted: Floats, units: Ints, size: int) -> Ints:
    """How many to draw in each stratum: about as many as are `wanted`, but at least 30.

    If the size does not allow that, they get equal shares. None gets more than its `units`.

    >>> allocate(np.array([190, 8, 2]), units=np.array([900, 90, 10]), size=200).tolist()
    [160, 30, 10]
    >>> allocate(np.array([38, 1.5, 0.5]), units=np.array([900, 90, 10]), size=40).tolist()
    [15, 15, 10]
    """
    drawn = np.zeros(len(units), np.int64)
    for _ in range(size):  # each goes where it is most needed
        need = np.where(
            drawn < LEAST_IN_STRATUM,
            size * (1.0 + LEAST_IN_STRATUM - drawn),
            wanted / (drawn + 0.5),
        )
        drawn[np.where(drawn < units, need, -1).argmax()] += 1
    return drawn


def draw(probability: Floats, rng: np.random.Generator) -> Ints:
    """Systematic sampling with unequal probabilities, which add up to the sample's size.

    The units are shuffled by `rng` and laid end to end, each as long as its probability. Then we
    take every unit under a comb whose teeth are 1 apart.
    """
    order = rng.permutation(np.flatnonzero(probability < 1))
    ends = np.cumsum(probability[order])
    teeth = rng.random() + np.arange(round(probability[order].sum()))
    hit = np.searchsorted(ends, teeth, side="right").clip(max=len(order) - 1)
    return np.union1d(order[hit], np.flatnonzero(probability >= 1))


# Could a plain list of units be an even, random draw? Each test gives a chance of it, at most.
#
# The intervals assume so. Whole transects, or the fullest images, make them far too narrow.


def neighbours(places: Ints) -> int:
    """How many of the drawn units directly follow another, given their places in a list."""
    return int((np.diff(np.sort(places)) == 1).sum())


def is_regular(places: Ints) -> bool:
    """Whether a few units are taken at a steady step, as every fourth hour on two banks is.

    >>> is_regular(np.array([0, 1, 8, 9, 16, 17, 24, 25])), is_regular(np.arange(8))
    (True, False)
    """
    steps = np.diff(np.sort(places))
    if len(steps) <= MOST_TOGETHER or (steps == 1).sum() > len(steps) * 0.8:
        return False
    return any((steps[n:] == steps[:-n]).mean() >= 0.9 for n in range(1, MOST_TOGETHER + 1))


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
