"""`--engine stock`. tests/test_verification.py holds the two engines equal on contested scenes."""

import json
from importlib.metadata import version

import pytest
from pycocotools.cocoeval import COCOeval

from tests.helpers import refusal, results, row, run, scores, write

TRUTH = [row(1), row(2, x=20)]
COMPUTED = [row(1, pairs="cod,0.9"), row(2, x=50, pairs="cod,0.8"), row(3, x=20, pairs="cod,0.7")]


def test_values_worked_by_hand_and_the_versions_to_cite():
    found = results(["prc", "mot"], COMPUTED, TRUTH, engine="stock")
    flat = found.flat()
    assert flat["detection/map"] == pytest.approx((51 + 50 * 2 / 3) / 101)
    assert (flat["mot/mota"], flat["mot/idf1"]) == (0.5, 0.8)
    for library in ("pycocotools", "motmetrics"):
        assert f"{library}:{version(library)}" in found.signature


def test_the_librarys_value_is_the_one_reported(monkeypatch):
    def halved(self, accumulate=COCOeval.accumulate):
        accumulate(self)
        self.eval["precision"][self.eval["precision"] > 0] /= 2

    monkeypatch.setattr(COCOeval, "accumulate", halved)
    found = scores("prc", TRUTH, TRUTH, engine="stock")
    assert found.overall["map"] == pytest.approx(0.5)


@pytest.mark.parametrize("mode", ["prc", "mot"])
def test_a_job_past_the_limit_is_refused(monkeypatch, mode):
    monkeypatch.setattr("viame_score.core.limits.STOCK_PAIRS", 5)
    assert "--engine builtin" in refusal(scores, mode, COMPUTED, TRUTH, engine="stock")


def test_missing_programs_stop_their_own_modes_and_are_a_note_in_all(monkeypatch):
    monkeypatch.setenv("PATH", "")
    words = [write("c.csv", COMPUTED), write("t.csv", TRUTH), "--engine", "stock", "--json"]
    assert [run(mode, *words).exit_code for mode in ("kwant", "roc")] == [2, 2]
    content = json.loads(run("all", *words).stdout)
    assert any("score_events" in note for note in content["notes"])
    assert "pycocotools" in content["signature"]


def test_hota_by_trackeval_has_the_leaderboards_switches():
    """Id 1 is lost for a frame, and comes back beside id 2, which fits better."""
    pytest.importorskip("trackeval")
    truth = [row(1, frame, box=(0, 0, 100, 100)) for frame in range(3)] + [row(2, 1, 300)]
    computed = [row(1, 0, box=(0, 0, 100, 100)), row(9, 1, 300)]
    computed += [row(1, 2, box=(0, 0, 100, 60)), row(2, 2, box=(0, 0, 100, 100))]
    ours, theirs = (scores("hota", computed, truth, engine=e).overall for e in ("builtin", "stock"))
    assert theirs == pytest.approx(theirs | ours | {"mota": 0.25, "num_switches": 1})
    assert scores("mot", computed, truth).overall["mota"] == 0.5
    for mode in ("hota", "all"):
        done = run(mode, "c.csv", "t.csv", "--engine", "stock", "--per-class", "-o", mode)
        assert (done.exit_code, "trackeval:" in done.stdout) == (0, True)
