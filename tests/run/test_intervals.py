"""Intervals on data whose answer is known."""

import pytest
from scipy.stats import binom

from tests.helpers import assert_includes, row, write
from viame_score import score


def season(folder, found):
    """A video for each entry, in which so many animals are boxed."""
    for video, count in enumerate(found):
        write(f"{folder}/{video}.csv", [row(i, x=50 * i) for i in range(count)])
    return folder


def test_videos_found_whole_or_not_at_all_give_the_binomial_interval():
    # Resampling boxes, and not videos, would make it a third as wide.
    found = score(season("c", [9] * 28 + [0] * 12), season("t", [9] * 40), "prc")
    table = found.methods[0]["detection"].intervals
    expected = binom.ppf([0.025, 0.975], 40, 0.7) / 40
    assert table.loc["recall", ["low", "high"]].tolist() == pytest.approx(expected, abs=1.01 / 40)
    assert table.loc["precision"].tolist() == [1, 1, 1]


def test_a_difference_is_paired():
    truth, old = season("t", [10] * 6), season("old", [1, 9, 2, 8, 3, 7])
    found = score([old, season("new", [2, 10, 3, 9, 4, 8])], truth)
    new = found.to_dict()["methods"][1]
    for key, metric, gain in [
        ("detection", "recall", 0.1),
        ("mot", "mota", 0.1),
        ("counts", "mae", -1),
    ]:
        interval = new[key]["intervals"][metric]
        assert interval["high"] - interval["low"] > 2 * abs(gain)
        assert_includes(
            interval, dict.fromkeys(("difference", "difference_low", "difference_high"), gain)
        )
    assert new["hota"]["intervals"]["hota"]["value"] == pytest.approx(
        new["hota"]["overall"]["hota"]
    )
    assert found.to_dict() == score(["old", "new"], truth).to_dict()


def test_four_sequences_are_too_few():
    assert (
        score(season("c", [1] * 4), season("t", [2] * 4), "mot").methods[0]["mot"].intervals is None
    )
