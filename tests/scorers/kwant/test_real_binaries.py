"""The binary route, against KWANT itself. These run only where it is on PATH."""

import shutil

import pytest

from tests.helpers import DETECTIONS, GROUNDTRUTH
from tests.scorers.kwant import recordings
from viame_score import Settings, score

pytestmark = pytest.mark.skipif(
    not (shutil.which("score_tracks") and shutil.which("score_events")),
    reason="KWANT's score_tracks and score_events are not on PATH",
)


@recordings.each("[epr]*/tracks_*.txt")
def test_score_tracks(recording):
    recordings.assert_block_repeats(recording, "--engine", "kwant")


@recordings.each("[epr]*/roc_*.txt")
def test_score_events(recording):
    recordings.assert_curve_repeats(recording, engine="kwant")


def test_the_engines_agree_per_class():
    real, ours = (
        score(DETECTIONS, GROUNDTRUTH, "kwant", Settings(per_class=True, engine=engine))
        .methods[0]["kwant"]
        .classes
        for engine in ("kwant", "builtin")
    )
    assert real.to_numpy(float) == pytest.approx(ours.to_numpy(float), rel=1e-5, nan_ok=True)
