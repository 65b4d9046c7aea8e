import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import refusal, results, row, run, write
from viame_score import report


def counted():
    return results("counts", [row()], [row()])


def test_a_users_file_is_replaced_only_by_force():
    mine = write("out/counts.csv", "mine")
    assert "--force" in refusal(report.write, counted(), "out")
    assert (mine.read_text(), os.listdir("out")) == ("mine", ["counts.csv"])
    report.write(counted(), "out", force=True)
    assert "cod" in mine.read_text()


def test_our_own_file_is_replaced_until_it_is_edited():
    report.write(counted(), "out")
    report.write(counted(), "out")
    write("out/counts.csv", "edited")
    assert "edited" in refusal(report.write, counted(), "out")


def test_stale_files_of_the_same_mode_go_unless_edited():
    rows = [row(1), row(2, x=50, pairs="ray,1")]
    report.write(counted(), "out")
    report.write(results("prc", rows, rows, per_class=True), "out")
    write("out/ray/metrics.csv", "edited")
    report.write(results("prc", rows, rows), "out")
    assert not Path("out/cod").exists()
    assert os.listdir("out/ray") == ["metrics.csv"]
    assert Path("out/counts.csv").exists()


def test_a_folder_of_the_first_release_is_written_into():
    write("out/results.json", '{\n  "version": "0.1.0",\n  "signature": "match:iou>=0.5"}')
    old = [write(f"out/{name}", "old") for name in ("counts.csv", "mot.csv")]
    report.write(counted(), "out")
    report.write(results("mot", [row()], [row()]), "out")
    assert all(file.read_text() != "old" for file in old)


@pytest.mark.parametrize("folder", ["c", "c/out"])
def test_results_are_never_taken_for_input(folder):
    write("c/a.csv", row()), write("t/a.csv", row())
    assert [run("mot", "c", "t", "-o", folder).exit_code for _ in range(2)] == [0, 0]


@pytest.mark.skipif(os.name != "posix", reason="needs signals and /dev/full")
def test_sigterm_and_a_full_disk():
    script = """
import os, signal, sys
from viame_score.cli import main
from viame_score.report import comparison
if "-o" in sys.argv:
    comparison.files = lambda results: os.kill(os.getpid(), signal.SIGTERM)
main()
"""
    file = write("a.csv", row())
    command = [sys.executable, "-c", script, "counts", file, file]
    stopped = subprocess.run([*command, "-o", "out"], capture_output=True)
    assert stopped.returncode not in (0, -signal.SIGTERM)
    assert os.listdir() == ["a.csv"]
    if os.path.exists("/dev/full"):
        with open("/dev/full", "w") as full:
            failed = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
        assert failed.stderr.count("\n") == 1
        assert failed.returncode == 2
