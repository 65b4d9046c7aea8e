import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

from tests.helpers import PROJECT, refusal, row, run, run_python, write
from tests.run.season import contents, write_season
from viame_score import Settings, score
from viame_score.core import threads
from viame_score.inputs.pairing import pair_inputs
from viame_score.inputs.rules import Rules
from viame_score.run.batches import BatchInput
from viame_score.run.workers import Workers

on_posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
SPAWNING = """
import multiprocessing
from viame_score.app import main
if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    main()
"""
HANGING = f"""
import signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts without it
sys.path.insert(0, {str(PROJECT)!r})
from tests.run.season import hang
from viame_score import app
from viame_score.report import output
from viame_score.run import batches, evaluate
from matplotlib.backends.backend_agg import FigureCanvasAgg
batches.BATCH_BYTES = output.LEAST_TO_SPAWN = 1
if sys.argv.pop(1) == "scoring":
    evaluate.tally_batch = hang
FigureCanvasAgg.buffer_rgba = hang
if __name__ == "__main__":
    app.main()
"""


def sequences(videos):
    return pair_inputs(*map(Path, write_season(videos)), Rules.load(Settings()))[0].sequences


def test_spawned_workers_draw_the_same_pictures():
    words = ["prc", *write_season(1), "--per-class"]
    assert run(*words, "-o", "alone", "--jobs", 1).exit_code == 0
    eager = "from viame_score.report import output\noutput.LEAST_TO_SPAWN = 1" + SPAWNING
    assert run_python(write("spawning.py", eager), *words, "-o", "pool", "-j2").returncode == 0
    assert contents("pool") == contents("alone")


def test_threads_and_small_blocks_change_nothing(monkeypatch):
    files = [f"{side}/dive0.csv" for side in write_season(1)]
    alone = score(*files, "all", Settings(per_class=True)).to_dict()
    monkeypatch.setattr("viame_score.formats.text.sheet.BLOCK_BYTES", 100)
    monkeypatch.setattr("viame_score.scene.classes.PAIRS_AT_ONCE", 20)
    assert score(*files, "all", Settings(per_class=True), jobs=3).to_dict() == alone


@pytest.mark.parametrize(("free", "together"), [(10**10, 3), (10**3, 1)])
def test_automatic_jobs_fit_in_memory(monkeypatch, free, together):
    monkeypatch.setattr("viame_score.core.machine.free_memory", lambda: free)
    monkeypatch.setattr("viame_score.run.workers.LARGE_JOB_BYTES", 10**10)
    meeting = threading.Barrier(together, timeout=60)

    def work(batch):
        meeting.wait()
        return threading.get_ident()

    with threads.allowed(3):
        used = set(Workers(None).run(work, [BatchInput([one], 10**9) for one in sequences(6)]))
    assert len(used) == together


def test_a_large_file_is_read_only_if_it_fits_in_memory(monkeypatch):
    monkeypatch.setattr("viame_score.core.limits.SMALL_FILE_BYTES", 10)
    files = write("c.csv", row()), write("t.csv", row())
    assert score(*files, "prc").methods[0]["prc"].overall["tp"] == 1
    monkeypatch.setattr("viame_score.core.machine.free_memory", lambda: 100)
    assert "over this machine's limit" in refusal(score, *files, "prc")


@pytest.mark.parametrize("words", ["--jobs 0", "--jobs 2 --scheduler tcp://127.0.0.1:1"])
def test_bad_choices_of_workers(words):
    done = run("mot", *write_season(1), *words.split())
    assert (done.exit_code, "--jobs" in done.stderr) == (2, True)


@on_posix
@pytest.mark.parametrize(
    ("send", "kind"), [("killpg", "SIGINT"), ("kill", "SIGINT"), ("kill", "SIGKILL")]
)
@pytest.mark.parametrize("stage", ["scoring", "drawing"])
def test_stopping_leaves_no_worker_and_no_file(send, kind, stage):
    words = [stage, "prc", *write_season(), "-j2", "-oout"]
    command = [sys.executable, write("hanging.py", HANGING), *words]
    parent = subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True)
    try:
        while len(list(Path().glob("*.started"))) < 1 and parent.poll() is None:
            time.sleep(0.05)
        getattr(os, send)(parent.pid, getattr(signal, kind))
        # The workers share this pipe, so it ends only when all of them have.
        said = parent.communicate(timeout=60)[1]
    finally:
        with suppress(ProcessLookupError):
            os.killpg(parent.pid, signal.SIGKILL)
    assert "Traceback" not in said
    assert parent.returncode == (1 if kind == "SIGINT" else -9)
    assert not list(Path().glob("out/[!.]*" if kind == "SIGKILL" else "out"))


@pytest.mark.parametrize("start", ["fork", "spawn"] if os.name == "posix" else ["spawn"])
def test_a_large_job_and_many_groups_give_the_same_in_processes(start):
    write("sites.csv", "video,site\n" + "".join(f"dive{n},site{n % 3}\n" for n in range(6)))
    words = ["all", *write_season(6), "--metadata", "sites.csv", "--by", "site", "--json"]
    eager = (
        "from viame_score.core import processes\nfrom viame_score.run import batches, workers\n"
        "processes.LEAST_ITEMS = batches.BATCH_BYTES = workers.LARGE_JOB_BYTES = 1"
    )
    script = write("eager.py", eager + SPAWNING.replace("spawn", start))
    assert run_python(script, *words, "-j2").stdout == run(*words, "-j1").stdout
