"""Both chances, against every possible draw from a small survey."""

from itertools import combinations

import numpy as np
import pytest

from viame_score.survey import sampling


@pytest.mark.parametrize("size", [1, 4, 9])
def test_the_chance_of_neighbours_is_exact(size):
    counts = np.array([sampling.neighbours(np.array(d)) for d in combinations(range(12), size)])
    for count in np.unique(counts):
        assert sampling.chance_of_neighbours(count, size, 12) == pytest.approx(
            (counts >= count).mean()
        )


@pytest.mark.parametrize("size", [3, 8])
def test_the_chance_of_a_mean_is_never_too_low(size):
    counts = np.array([0, 0, 0, 0, 0, 0, 1, 1, 2, 3, 40.0])
    draws = [np.array(draw) for draw in combinations(range(11), size)]
    means = np.array([counts[draw].mean() for draw in draws])
    for draw, mean in zip(draws, means, strict=True):
        as_far = (means >= mean) if mean > counts.mean() else (means <= mean)
        assert as_far.mean() <= sampling.chance_of_mean(counts, draw) + 1e-12
