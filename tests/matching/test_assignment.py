from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from viame_score.core import limits
from viame_score.matching.assignment import max_weight_matching


@given(st.integers(0, 2**32), st.sampled_from([0.05, 0.2, 0.9]), st.sampled_from([0, 10**6]))
def test_heaviest_matching_equals_scipy(seed, density, dense_cells):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(1, 5, (25, 30)) * (rng.random((25, 30)) < density)
    left, right = np.nonzero(matrix)
    with patch.object(limits, "COMPONENT_CELLS", dense_cells):
        chosen = max_weight_matching(left, right, matrix[left, right])
    assert len(set(left[chosen])) == len(set(right[chosen])) == chosen.sum()
    best = matrix[linear_sum_assignment(matrix, maximize=True)].sum()
    assert matrix[left[chosen], right[chosen]].sum() == pytest.approx(best)
