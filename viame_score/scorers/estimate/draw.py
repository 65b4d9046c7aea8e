"""Draw the units for a person to read, favouring those in which the model counts more."""

import numpy as np

from viame_score.core.arrays import Floats, Ints


def chances(model_count: Floats, size: int) -> Floats:
    """Each unit's probability of being among `size` drawn, given its `model_count`.

    Errors grow about as the root of a count, so that is a unit's weight. Half the mean weight is
    added, so that a unit which the model calls empty can still be drawn. Here the roots are 0, 0,
    0 and 8, and so the weights are 1, 1, 1 and 9:

    >>> chances(np.array([0, 0, 0, 64]), size=1) * 12
    array([1., 1., 1., 9.])

    A unit whose share would pass 1 is always drawn, and the others share what is left:

    >>> chances(np.array([0, 0, 0, 64]), size=2) * 3
    array([1., 1., 1., 3.])
    """
    root = np.sqrt(model_count)
    weight = root + (root.mean() / 2 or 1)
    probability = np.zeros(len(weight))
    while (is_open := probability < 1).any():
        places_left = size - (~is_open).sum()
        share = places_left * weight[is_open] / weight[is_open].sum()
        probability[is_open] = np.where(share > 1 - 1e-12, 1, share)
        if share.max() <= 1:
            break
    return probability


def draw(probability: Floats, rng: np.random.Generator) -> Ints:
    """Draw each unit with its `probability`; those add up to the number drawn.

    The units are shuffled by `rng` and laid end to end, each as long as its probability. Then we
    take every unit under a comb whose teeth are 1 apart.
    """
    order = rng.permutation(np.flatnonzero(probability < 1))
    ends = np.cumsum(probability[order])
    teeth = rng.random() + np.arange(round(probability[order].sum()))
    hit = np.searchsorted(ends, teeth, side="right").clip(max=len(order) - 1)
    return np.union1d(order[hit], np.flatnonzero(probability >= 1))
