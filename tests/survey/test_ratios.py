"""The ratio's interval, and the test for drift."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import t as students_t
from scipy.stats import ttest_ind_from_stats

from benchmarks.drift import YEARS, trial
from tests.helpers import run, write
from viame_score import Settings, score
from viame_score.report import groups
from viame_score.survey.ratios import Ratio, drift, ratios

COUNTS = st.lists(st.tuples(st.integers(1, 30), st.integers(0, 30)), min_size=5, max_size=20)


def table(name, counts, years=None):
    rows = [f"v{n},{years[n] if years else 0},cod,{count}\n" for n, count in enumerate(counts)]
    return write(name, ["video,year,species,maxn\n", *rows])


@given(COUNTS)
def test_the_interval_is_that_of_leaving_out_each_video(counts):
    (a, b), size = np.array(counts).T, len(counts)
    value = b.sum() / a.sum()
    without = [np.delete(b, n).sum() / np.delete(a, n).sum() for n in range(size)]
    se = np.sqrt((size - 1) * np.mean((np.array(without) - value) ** 2))
    reach = students_t.ppf(0.975, size - 1) * se
    [own] = ratios(np.arange(size), np.zeros(size, int), a, b, ["cod"]).values()
    assert own.interval == pytest.approx((max(value - reach, 0), value + reach), abs=1e-9)


@pytest.mark.parametrize(("videos", "has_interval"), [(4, False), (5, True)])
def test_a_ratio_needs_its_class_in_five_videos(videos, has_interval):
    truth = table("t.csv", [2] * videos + [0] * 5)
    found = score(table("m.csv", [1] * (videos + 5)), truth, "counts").methods[0]["counts"]
    assert found.intervals.loc["ratio"].notna().all() == has_interval


def test_false_alarms_are_few_where_abundance_triples_and_the_ratio_holds():
    _, false_alarms, held = trial(YEARS["Abundance triples"], videos=8, draws=1_000)
    assert false_alarms <= 0.08
    assert held >= 0.9
    assert trial(YEARS["The ratio falls from 0.9 to 0.55"], videos=8, draws=200)[1] > 0.65


@pytest.mark.parametrize(
    ("counted", "sentence"),
    [
        ([2, 3] * 3 + [6, 9] * 3, "no clear difference"),
        ([2, 3] * 3 + [11, 17] * 3, "93% of the animals where year is 2, and 50% where it is 1"),
    ],
)
def test_drift_is_of_the_ratio_and_is_drawn(counted, sentence):
    truth = table("t.csv", [4, 6] * 3 + [12, 18] * 3, years=[1] * 6 + [2] * 6)
    found = score(table("m.csv", counted), truth, "counts", Settings(by="year"))
    assert sentence in str(groups.findings(found)[0])
    [dots] = groups.charts(found)[0].series
    assert list(dots.x) == pytest.approx([0.5, sum(counted[6:]) / 90])


def test_a_model_whose_errors_all_go_one_way_is_worse_than_a_reader_whose_do_not():
    files = table("r.csv", [2, 4] * 6), table("m.csv", [2] * 12), table("t.csv", [3] * 12)
    done = run("counts", *files, "--fail-if-worse")
    assert (done.exit_code, "in Bias size" in done.stderr) == (1, True)


def test_drift_between_groups_of_unlike_spread_is_welchs():
    steady, erratic = Ratio(0.9, variance=0.001, units=30), Ratio(0.5, variance=0.04, units=5)
    stats = [(one.value, (one.variance * one.units) ** 0.5, one.units) for one in (steady, erratic)]
    expected = ttest_ind_from_stats(*stats[0], *stats[1], equal_var=False).pvalue
    assert drift([{"cod": steady}, {"cod": erratic}]) == pytest.approx({"cod": expected})
