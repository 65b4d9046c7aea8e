import multiprocessing
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.helpers import PROJECT, refusal, row, run, run_python, write
from tests.run.workers.season import contents, die_on_dive2, write_season
from viame_score import Settings, score
from viame_score.inputs.pairing import pair_inputs
from viame_score.inputs.rules import Rules
from viame_score.run.workers.choice import Workers

on_posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
SPAWNING = """
import multiprocessing
from viame_score.cli import main
if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    main()
"""
HANGING = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
sys.path.insert(0, {str(PROJECT)!r})
from tests.run.workers.season import hang
from viame_score import cli
from viame_score.run import evaluate
evaluate.tally_sequence = hang
if __name__ == "__main__":
    cli.main()
"""


def sequences(videos):
    return pair_inputs(*map(Path, write_season(videos)), Rules.load(Settings()))[0].sequences


def test_spawned_workers_write_the_same_files():
    words = ["all", *write_season(), "--labels", write("labels.txt", "cod\nhake ling\n")]
    assert run(*words, "-o", "alone", "--jobs", 1).exit_code == 0
    assert (
        run_python(write("spawning.py", SPAWNING), *words, "-o", "pool", "--jobs", 2).returncode
        == 0
    )
    assert contents("pool") == contents("alone")


def test_spawned_workers_draw_the_same_pictures():
    words = ["prc", *write_season(1), "--per-class"]
    assert run(*words, "-o", "alone", "--jobs", 1).exit_code == 0
    eager = "from viame_score.report import drawing\ndrawing.LEAST_TO_SPAWN = 1" + SPAWNING
    assert run_python(write("spawning.py", eager), *words, "-o", "pool", "-j2").returncode == 0
    assert contents("pool") == contents("alone")


def test_threads_and_small_blocks_change_nothing(monkeypatch):
    files = [f"{side}/dive0.csv" for side in write_season(1)]
    alone = score(*files, "all", Settings(per_class=True)).to_dict()
    monkeypatch.setattr("viame_score.formats.text.sheet.BLOCK_BYTES", 100)
    monkeypatch.setattr("viame_score.scene.classes.PAIRS_AT_ONCE", 20)
    assert score(*files, "all", Settings(per_class=True), jobs=3).to_dict() == alone


def test_automatic_jobs_fit_in_memory(monkeypatch):
    monkeypatch.setattr("viame_score.run.workers.choice.BYTES_PER_SEQUENCE", 10**9)
    monkeypatch.setattr("viame_score.core.threads.cores", lambda: 8)
    videos, jobs = sequences(6), []
    for free in (10**10, 4 * 10**8, 10**6):  # a worker needs a little over 150 MB
        monkeypatch.setattr("viame_score.core.memory.available", lambda free=free: free)
        jobs.append(Workers(None).processes_for(videos))
    assert jobs == [6, 2, 1]


def test_a_large_file_is_read_only_if_it_fits_in_memory(monkeypatch):
    monkeypatch.setattr("viame_score.core.limits.SMALL_FILE_BYTES", 10)
    files = write("c.csv", row()), write("t.csv", row())
    assert score(*files, "prc").methods[0]["prc"].overall["tp"] == 1
    monkeypatch.setattr("viame_score.core.memory.available", lambda: 100)
    assert "over this machine's limit" in refusal(score, *files, "prc")


def test_the_first_bad_file_is_named_and_no_worker_is_left():
    write_season()
    for video in (1, 4):
        write(f"c/dive{video}.csv", [row(), "2,,1\n"])
    assert "dive1.csv, line 2" in refusal(score, "c", "t", "mot", jobs=3)
    assert not multiprocessing.active_children()


def test_a_worker_that_dies_is_an_error():
    assert "dive2.csv" in refusal(list, Workers(3, None).run(die_on_dive2, sequences(3)))


def test_a_small_job_stays_in_this_process():
    assert set(Workers(None, None).run(lambda sequence: os.getpid(), sequences(3))) == {os.getpid()}


@pytest.mark.parametrize("words", ["--jobs 0", "--jobs 2 --scheduler tcp://127.0.0.1:1"])
def test_bad_choices_of_workers(words):
    done = run("mot", *write_season(1), *words.split())
    assert (done.exit_code, "--jobs" in done.stderr) == (2, True)


@on_posix
@pytest.mark.parametrize(
    ("send", "kind"), [("killpg", "SIGINT"), ("kill", "SIGINT"), ("kill", "SIGKILL")]
)
def test_stopping_leaves_no_worker_and_no_file(send, kind):
    command = [sys.executable, write("hanging.py", HANGING), "mot", *write_season(), "-j2", "-oout"]
    parent = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    try:
        while len(list(Path().glob("*.pid"))) < 2 and parent.poll() is None:
            time.sleep(0.05)
        getattr(os, send)(parent.pid, getattr(signal, kind))
        # The workers share this pipe, so it ends only when all of them have.
        said = parent.communicate(timeout=60)[1]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(parent.pid, signal.SIGKILL)
    assert "Traceback" not in said
    assert parent.returncode == (1 if kind == "SIGINT" else -9)
    assert not Path("out").exists()
