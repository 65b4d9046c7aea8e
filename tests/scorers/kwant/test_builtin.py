from pathlib import Path

import pytest

from tests.helpers import assert_includes, refusal, row, run, scores, write
from tests.scorers.kwant import recordings
from viame_score import Settings


@recordings.each("*/tracks_*.txt")
def test_hadwav_blocks_byte_for_byte(recording):
    recordings.assert_block_repeats(recording, "--engine", "builtin")


@recordings.each("random_01/tracks_*.txt")
def test_the_kw18_that_kwant_was_given_scores_the_same(recording):
    recordings.assert_block_repeats(recording, "--engine", "builtin", suffix=".kw18")


@recordings.each("*/roc_*.txt")
def test_roc_curves_point_for_point(recording):
    assert recordings.assert_curve_repeats(recording, engine="builtin").engine == "builtin"


def test_a_block_for_each_class_and_method():
    truth = write("t.csv", [row(1), row(2, x=50, pairs="ray,1")])
    run("kwant", write("a.csv", row()), truth, truth, "--per-class", "-o", "out")
    assert "Detection-Pd: 0\n" in Path("out/a/kwant.ray.txt").read_text()
    assert "Detection-Pd: 1\n" in Path("out/t/kwant.ray.txt").read_text()
    assert "Detection-Pd: 0.5\n" in Path("out/a/kwant.txt").read_text()


def test_detection_mode_judges_rows_and_allows_a_repeated_id():
    computed = [row(1, 0, pairs="cod,0.9"), row(1, 0, 50, "cod,0.9"), row(1, 1, pairs="cod,0.1")]
    ours = scores("kwant", computed, [row(1, 0), row(1, 1)], threshold=0.5, detection_mode=True)
    assert_includes(ours.overall, {"track_pd": 0.5, "track_fa": 1})


def test_the_area_only_normalises():
    # One false track in 100 m by 100 m over 2 minutes is 50 per square kilometre and minute.
    ours = scores("kwant", [row(x=5000)], [], aoi="200x200+0+0", gsd=0.5, duration=120)
    assert_includes(ours.overall, {"track_nfar": 50, "detection_fa": 1})


@pytest.mark.parametrize(
    ("settings", "option"),
    [
        ({"aoi": "10x10+0+0", "gsd": 1}, "--duration"),
        ({"aoi": "big"}, "--aoi"),
        ({"gsd": 0}, "--gsd"),
    ],
)
def test_rates_need_all_three_options(settings, option):
    assert option in refusal(Settings, **settings)
