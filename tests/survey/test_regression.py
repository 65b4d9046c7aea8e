import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.coverage import POPULATIONS, Population, trial
from viame_score.survey.estimates import (
    Read,
    Total,
    corrected,
    effective_sample_size,
    without_model,
)
from viame_score.survey.sampling import draw, inclusion_probabilities

SEEDS = st.integers(0, 2**32 - 1)


def random_read(seed, size=25):
    rng = np.random.default_rng(seed)
    true = rng.integers(1, 30, size)
    return Read(true, rng.binomial(true, 0.8), rng.uniform(0.01, 0.5, size))


@given(SEEDS)
def test_it_equals_refitting_the_line_without_each_unit(seed):
    read, units, model_total = random_read(seed), 900, 12_000
    design, weight = np.column_stack([np.ones(len(read)), read.model]), 1 / read.probability

    def line(rows):
        return np.polyfit(read.model[rows], read.true[rows], 1, w=np.sqrt(weight[rows]))

    everyone = np.arange(len(read))
    expected = line(everyone) @ [model_total, units]
    calibration_weights = weight * (
        design @ np.linalg.solve(design.T * weight @ design, [units, model_total])
    )
    missed_by = [read.true[i] - np.polyval(line(everyone != i), read.model[i]) for i in everyone]
    squares = (calibration_weights * missed_by) ** 2 * (1 - read.probability) * (1 - 1 / len(read))
    margin = stats.t.ppf(0.975, squares.sum() ** 2 / (squares**2).sum()) * squares.sum() ** 0.5

    total = corrected(read, units, model_total)
    assert (total.value, total.low, total.high) == pytest.approx(
        (expected, max(expected - margin, read.true.sum()), expected + margin)
    )


@given(SEEDS, st.integers(26, 60), st.integers(0, 2000))
def test_nothing_is_below_the_animals_read(seed, units, model_total):
    read = random_read(seed)
    for total in (corrected(read, units, model_total), without_model(read, units)):
        assert read.true.sum() <= total.low <= total.value <= total.high


def test_an_interval_needs_animals_in_ten_units():
    def low(seen):
        true = np.arange(1, 31) * (np.arange(30) < seen)
        return corrected(Read(true, true // 2, np.full(30, 0.1)), 300, 400).low

    assert np.isnan(low(9))
    assert low(10) >= 55


def test_one_unit_may_set_the_slope_alone():
    read = Read(np.arange(1, 13), np.arange(12) // 11, np.full(12, 0.1))
    total = corrected(read, 120, 10)
    assert total.value == pytest.approx(110 * 6 + 10 * 12)
    assert total.low < total.value < total.high < np.inf


def test_a_useless_model_is_worth_about_what_was_read():
    read = Read(np.arange(100) % 7, np.zeros(100), np.full(100, 0.01))
    assert effective_sample_size(read, 10_000, corrected(read, 10_000, 0)) == pytest.approx(
        100, rel=0.02
    )


@given(st.lists(st.integers(0, 10_000), min_size=1, max_size=40), st.data())
def test_a_draw_has_its_size_and_leaves_no_unit_without_a_chance(counts, data):
    size = data.draw(st.integers(1, len(counts)))
    probability = inclusion_probabilities(np.array(counts), size)
    assert probability.sum() == pytest.approx(size)
    assert 0 < probability.min() <= probability.max() <= 1
    assert len(draw(probability, np.random.default_rng(data.draw(SEEDS)))) == size


def test_each_unit_is_drawn_as_often_as_its_probability_says():
    probability, rng = np.array([0.1, 0.2, 0.3, 0.6, 0.8, 1]), np.random.default_rng(0)
    drawn = np.concatenate([draw(probability, rng) for _ in range(3000)])
    assert np.bincount(drawn) / 3000 == pytest.approx(probability, abs=0.03)


@pytest.mark.parametrize("evenly", [False, True])
@pytest.mark.parametrize("name", POPULATIONS)
def test_intervals_hold_the_true_total(name, evenly):
    population = POPULATIONS[name]
    if isinstance(population, Population):
        population = population._replace(units=2000)
    found = trial(population, evenly, repeats=300)
    assert found.coverage > 0.91  # 95%, less three standard errors
    assert abs(found.bias) < found.spread / (2 if "ransects" in name else 4)
    assert abs(found.raw_error) > 0.1


def test_strata_share_satterthwaites_degrees_of_freedom():
    # By hand: (9 + 1)² / (9²/3 + 1²/20) = 3.697, where the two add up to 23.
    total = Total.of_strata([Total(50, 9, 3, seen=10), Total(70, 1, 20, seen=10)])
    assert total.high - 120 == pytest.approx(stats.t.ppf(0.975, 100 / 27.05) * 10**0.5)


def test_unseen_errors_are_allowed_for_in_the_stratum_that_was_read_most_thinly():
    count = np.arange(1.0, 21)
    strata = [corrected(Read(count, count, np.full(20, 20 / n)), n, 10.5 * n) for n in (40, 420)]
    assert Total.of_strata(strata).margin == pytest.approx(3 / 20 * 400)
