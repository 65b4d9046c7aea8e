"""The binary route, against stand-ins. test_real_binaries.py tries the real programs."""

import json
import os
import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.helpers import row, run, write
from tests.scorers.kwant import recordings
from viame_score.scorers.stock import choice, programs

pytestmark = pytest.mark.skipif(os.name == "nt", reason="the stand-ins are #! scripts")

FILES = "--computed-tracks computed.kw18 --truth-tracks truth.kw18"
TRACKS = "--hadwav --disable-sanity-checks"
EVENTS = "--gt-prefiltered --ct-prefiltered --kw19-hack --detection-mode --roc-dump roc.txt"
COMMANDS = {
    "tracks_any": f"{TRACKS} {FILES}",
    "tracks_iou50": f"{TRACKS} {FILES} --iou 0.5",
    "tracks_detection_iou50": f"{TRACKS} --detection-mode {FILES} --iou 0.5",
    "tracks_nfar": f"{TRACKS} --aoi 1000x1000+0+0 --gsd 0.5 --norm-data-time 30 {FILES}",
    "roc_any": f"{EVENTS} {FILES}",
    "roc_iou50": f"{EVENTS} {FILES} --iou 0.5",
}
FAILURES = json.loads((recordings.FOLDER / "failures.json").read_text())
SCENE = recordings.FOLDER / "pure_false_track"
PAIR = SCENE / "computed.csv", SCENE / "truth.csv"
KWANT = "my kwant; $dir"
STAMP = "2026-09-01 10:20:30.123"


@pytest.fixture
def stand_in(monkeypatch):
    # Through the shell, since a #! line cannot name a Python whose path has a space.
    command = shlex.join([sys.executable, "-S", str(Path(__file__).with_name("stand_in.py"))])
    for name in ("score_tracks", "score_events.exe"):
        write(f"{KWANT}/{name}", f'#!/bin/sh\nexec {command} "$@"\n').chmod(0o755)
    return lambda **orders: monkeypatch.setenv("STAND_IN", json.dumps(orders))


def replay(recording, key):
    arguments = COMMANDS[recording.stem].split()
    return {"arguments": arguments, "scene": str(recording.parent), key: recording.read_text()}


def failure(mode, scene=SCENE.name):
    files = (recordings.FOLDER / scene / path.name for path in PAIR)
    done = run(mode, *files, "--kwant-dir", KWANT, "--aux-confidence", "--engine", "kwant")
    assert (done.exit_code, done.stdout) == (2, "")
    return done.stderr


@recordings.each("[efpr]*/tracks_*.txt")
def test_score_tracks(stand_in, recording):
    stand_in(**replay(recording, "stdout"))
    assert "binaries" in recordings.assert_block_repeats(recording, "--kwant-dir", KWANT).stdout


@recordings.each("[efprs]*/roc_*.txt")
def test_score_events(stand_in, recording):
    stand_in(**replay(recording, "dump"))
    assert recordings.assert_curve_repeats(recording, kwant_dir=KWANT).engine == "kwant"


# score_tracks needs no score column, so it read the 18-column files correctly.
@pytest.mark.parametrize("name", [n for n in FAILURES if not re.fullmatch("tracks.*only18", n)])
def test_recorded_failures_become_errors(stand_in, name):
    recorded = FAILURES[name]
    stderr = recorded["stderr"].replace("[usage text left out]", "WARNING: Unparsed switch")
    stand_in(stdout=recorded["stdout"], stderr=stderr, exit_code=recorded["exit_code"])
    program = recorded["command"].split()[0]
    assert program in failure("kwant" if program == "score_tracks" else "roc", "perfect_match")


@pytest.mark.parametrize(
    ("orders", "cause"),
    [
        ({"kill": True}, "crashed"),
        ({"exit_code": 1, "stderr": f"Bad box\n{STAMP} INFO x.cxx(9): 1 of 2"}, "saying 'Bad box'"),
        ({"sleep": 30}, "timed out"),
        ({"stdout": "HADWAV Scoring Results:\n  Detection-Pd: 1\n"}, "Detection-FA"),
        ({"stderr": "WARNING: Unparsed switch --iou"}, "Unparsed switch"),
    ],
)
def test_other_failures(stand_in, monkeypatch, orders, cause):
    monkeypatch.setattr(programs, "PATIENCE_SECONDS", 0.1 if "sleep" in orders else 60)
    stand_in(**orders)
    assert cause in failure("kwant")


def test_a_curve_that_is_cut_short_is_refused(stand_in):
    stand_in(dump=(SCENE / "roc_iou50.txt").read_text().partition("\n")[2])
    assert "whole ones were due" in failure("roc")


def test_sequences_are_kept_apart(stand_in):
    # Two videos use id 1 and frame 0. KWANT must see two truth tracks, at different times.
    for name, rows in {"c/a": row(), "c/b": "", "t/a": row(), "t/b": row()}.items():
        write(f"{name}.csv", rows)
    line = "{0} 1 {0} 0 0 0 0 0 0 0 0 10 10 0 0 0 0 {0} 1\n".format
    write("apart/computed.kw18", line(1))
    write("apart/truth.kw18", [line(1), line(2)])
    stand_in(scene=str(Path("apart").resolve()), stderr="ERROR reached the end")
    assert "reached the end" in run("kwant", "c", "t", "--kwant-dir", KWANT).stderr


def test_when_auto_runs_the_binaries(stand_in, monkeypatch):
    def engine():
        return json.loads(run("kwant", *PAIR, "--json").stdout)["methods"][0]["kwant"]["engine"]

    stand_in(stdout=(SCENE / "tracks_iou50.txt").read_text())
    monkeypatch.setenv("PATH", "")
    assert engine() == "builtin"
    assert "score_tracks" in run("kwant", *PAIR, "--engine", "kwant").stderr
    monkeypatch.setenv("PATH", str(Path(KWANT).resolve()))
    assert engine() == "kwant"
    monkeypatch.setattr(choice, "MOST_PAIRS_FOR_AUTO", 1)
    assert engine() == "builtin"


def content(mode, *words):
    done = run(mode, *words, "--json")
    assert done.exit_code == 0
    return json.loads(done.stdout)["methods"][0][mode], done.stderr


def test_auto_reports_the_programs_value_and_outlives_its_crash(stand_in):
    alone, _ = content("kwant", *PAIR, "--engine", "builtin")
    block = (SCENE / "tracks_iou50.txt").read_text()
    stand_in(stdout=re.sub(r"Track-Pd: \S+", "Track-Pd: 0.123", block))
    assert content("kwant", *PAIR, "--kwant-dir", KWANT)[0]["overall"]["track_pd"] == 0.123
    stand_in(kill=True)
    after_crash, said = content("kwant", *PAIR, "--kwant-dir", KWANT)
    assert after_crash == alone
    assert "crashed" in said


def test_all_leaves_the_programs_alone(stand_in):
    stand_in(kill=True)
    done = run("all", *PAIR, "--kwant-dir", KWANT, "--json")
    assert json.loads(done.stdout)["methods"][0]["kwant"]["engine"] == "builtin"
    assert "crashed" not in done.stderr


def test_verify_compares_the_programs_answers(stand_in):
    block, dump = ((SCENE / f"{name}_iou50.txt").read_text() for name in ("tracks", "roc"))
    words = ["verify", *PAIR, "--aux-confidence", "--kwant-dir", KWANT]
    stand_in(stdout=block, dump=dump)
    done = run(*words)
    assert (done.exit_code, "score_tracks" in done.stdout, "score_events" in done.stdout) == (
        0,
        1,
        1,
    )
    stand_in(stdout=block.replace("Track-FA: 1", "Track-FA: 7"), dump=dump)
    assert run(*words).exit_code == 1


def test_the_stock_engine_reports_what_the_program_prints(stand_in):
    orders = replay(SCENE / "tracks_iou50.txt", "stdout")
    stand_in(**orders | {"stdout": re.sub(r"Track-Pd: \S+", "Track-Pd: 0.123", orders["stdout"])})
    done = run("kwant", *PAIR, "--kwant-dir", KWANT, "--engine", "stock", "--json")
    content = json.loads(done.stdout)
    assert content["methods"][0]["kwant"]["overall"]["track_pd"] == 0.123
    assert "score_tracks:sha256-" in content["signature"]
