import pandas as pd
import pytest

from benchmarks.suspects import trial
from tests.helpers import row, run, write
from viame_score import Settings, score


def suspects_of(results):
    return results.methods[0].listing("suspects")


def track(number, x, pairs, frames=(0, 1)):
    return [row(number, frame, x, pairs) for frame in frames]


def test_a_row_for_each_track_the_surest_first():
    write("t.csv", track(1, 0, "cod,1") + track(2, 20, "ray,1"))
    right, faint = track(1, 0, "cod,0.9", range(4)), track(5, 90, "cod,0.1")
    write("c.csv", right + track(2, 20, "hake,0.6") + track(3, 50, "cod,0.8") + faint)
    run("all", "c.csv", "t.csv", "--threshold", 0.5, "-o", "o")
    found = pd.read_csv("o/suspects.csv")
    assert found[["kind", "track", "boxes"]].to_numpy().tolist() == [
        ["not_annotated", 3, 2],
        ["other_class", 2, 2],
        ["not_annotated", 1, 2],  # the half of it that runs on
    ]
    assert found["evidence"].tolist() == pytest.approx([0.8, 0.6, 0.9 * 0.5])
    assert found.loc[1, ["truth_class", "truth_track"]].tolist() == ["ray", 2]


def test_models_that_agree_raise_the_rank_and_share_a_row():
    first = write("a.csv", track(1, 50, "cod,0.9") + track(2, 80, "cod,0.6"))
    second = write("b.csv", track(7, 81, "ray,0.8"))
    found = suspects_of(score([first, second], write("t.csv", row()), "all", Settings(threshold=0)))
    assert found[["models", "track"]].to_numpy().tolist() == [["a, b", 7], ["a", 1]]
    assert found["evidence"][0] == pytest.approx(1 - (1 - 0.6) * (1 - 0.8))


def test_most_of_the_first_are_planted_errors():
    planted, precision = trial(seed=0, frames=8, is_rash=True)
    assert planted >= 0.8
    assert 0.87 < precision < 0.94
