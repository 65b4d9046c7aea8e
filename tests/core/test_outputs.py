import hashlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import refusal, results, row, run, run_python, write
from viame_score import convert, report, score
from viame_score.compat import score_results
from viame_score.core.outputs import read_record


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


@pytest.mark.parametrize(
    "record", [None, "{", "[]", '{"files": {"counts.csv": [["counts"], "0"]}}', '{"files": 3}']
)
def test_a_missing_or_damaged_record_vouches_for_nothing(record):
    write("out/results.json", '{\n  "version": "0.1.0",\n  "signature": "match:iou>=0.5"}')
    mine = write("out/counts.csv", "mine")
    if record:
        write("out/.viame-score.json", record)
    assert "counts.csv" in refusal(report.write, counted(), "out")
    assert mine.read_text() == "mine"
    report.write(counted(), "out", force=True)
    report.write(counted(), "out")


def test_the_record_of_release_0_2_still_vouches():
    old = write("out/counts.csv", "old")
    entry = ["counts", hashlib.sha256(b"old").hexdigest()]
    record = {"about": "", "inherited_until": 0, "files": {"counts.csv": entry}}
    write("out/.viame-score.json", json.dumps(record))
    report.write(counted(), "out")
    assert "cod" in old.read_text()


def test_a_report_beside_an_earlier_runs_files_says_so():
    files = write("c.csv", row()), write("t.csv", row())
    assert "earlier run" not in run("mot", *files, "-o", "out").stderr
    assert "earlier run" not in run("mot", *files, "-o", "out").stderr
    assert "mot.csv, mot.txt" in run("counts", *files, "-o", "out").stderr
    assert "earlier run" in Path("out/report.html").read_text("utf-8")


def test_a_converted_folder_is_input_and_may_be_converted_again():
    write("a/1.csv", row()), write("b/2.csv", row())
    for source in ("a", "b"):
        convert(source, "both", to_format="kw18")
    write("a/1.csv", row(pairs="ray,1"))
    convert("a", "both", to_format="kw18")
    assert list(score("both", "both", "prc").methods[0]["prc"].classes.index) == ["cod", "ray"]


def test_a_sample_is_drawn_again_only_if_it_comes_out_the_same():
    write("c.csv", [row(i, i, image=f"{i}.png") for i in range(20)])
    write("all.txt", [f"{i}.png\n" for i in range(20)])
    words = ["sample", "c.csv", "--population", "all.txt", "--size", "5", "-o", "drawn.csv"]
    extras = [[], [], ["--seed", 1], ["--seed", 1, "--force"]]
    assert [run(*words, *extra).exit_code for extra in extras] == [0, 0, 2, 0]


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_a_link_is_written_through_and_permissions_stay():
    real = write("elsewhere/real.csv", "")
    real.chmod(0o640)
    Path("link.csv").symlink_to(real)
    convert(write("a.csv", row()), "link.csv")
    assert Path("link.csv").is_symlink()
    assert "cod" in real.read_text()
    assert real.stat().st_mode & 0o777 == 0o640


# Each command, and the one file that it may replace.
COMMANDS = {
    "mot c t -o out": None,
    "sweep c t -o out": None,
    "verify c t -o out": None,
    "convert c out --to viame_csv": None,
    "convert c out --to kw18": None,
    "convert c/a.csv out/a.kw18 --write-file out/index.txt": "out/a.kw18",
    "sample c --size 1 -o out/drawn.csv": None,
    "score c t -o out/metrics.json --sweep-thresholds --sweep-interval 2 --output-sweep out": (
        "out/metrics.json"
    ),
}
NAMES = "a.csv a.kw18 a.kw18.types index.txt drawn.csv mot.csv dive.config.json metrics.json"


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from([*NAMES.split(), "verify.csv"]), st.sampled_from(list(COMMANDS))),
        min_size=1,
        max_size=3,
    )
)
def test_no_command_changes_a_file_of_the_users(steps):
    shutil.rmtree("out", ignore_errors=True)
    write("t/a.csv", row(image="a.png"))
    write("c/a.csv", [row(image="a.png"), row(1, 1, image="b.png")])
    mine = set()
    for name, command in steps:
        mine.add(write(f"out/{name}", "mine"))
        assert run(*command.split()).exit_code in (0, 2)
        mine -= {Path(COMMANDS[command] or "")}
        assert all(path.read_text() == "mine" for path in mine)


@pytest.mark.parametrize("folder", ["c", "c/out"])
def test_results_are_never_taken_for_input(folder):
    write("c/a.csv", row()), write("t/a.csv", row())
    assert [run("mot", "c", "t", "-o", folder).exit_code for _ in range(2)] == [0, 0]


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_leaves_nothing_behind(name):
    script = f"""
import os, signal
from viame_score.app import main
from viame_score.report import comparison
signal.signal(signal.{name}, signal.SIG_DFL)
comparison.files = lambda results: os.kill(os.getpid(), signal.{name})
main()
"""
    file = write("a.csv", row())
    stopped = run_python("-c", script, "counts", file, file, "-o", "out")
    assert stopped.returncode == 1
    assert os.listdir() == ["a.csv"]


@pytest.mark.skipif(os.name != "posix", reason="needs a file that refuses writes")
def test_results_that_cannot_be_printed_are_one_message():
    file = write("a.csv", row())
    command = [sys.executable, "-m", "viame_score", "counts", file, write("b.csv", row())]
    with file.open() as read_only:
        failed = subprocess.run(command, stdout=read_only, stderr=subprocess.PIPE, text=True)
    assert failed.stderr.count("\n") == 1
    assert failed.returncode == 2


def test_a_note_names_the_earlier_files_that_a_run_removes():
    write("c.csv", row())
    run("counts", "c.csv", "-o", "out")
    assert "maxn.csv" in run("counts", "c.csv", "c.csv", "-o", "out").stderr
    assert not Path("out/maxn.csv").exists()


WRITERS = [
    "convert c/a.csv {}",
    "convert c/a.csv other.kw18 --write-file {}",
    "score -c c -t t -o {}",
    "score -c c -t t --output-matches {}",
    "sample c --size 1 -o {}",
    "script c/a.csv t/a.csv -trk-mot-stats {}",
    "script c/a.csv t/a.csv -trk-kwant-stats {}",
]


@settings(max_examples=60)
@given(
    st.sampled_from(WRITERS),
    st.sampled_from(["mine.csv", "c/a.csv", "t/a.csv", "t/unpaired.csv", "out/counts.csv"]),
)
def test_no_command_changes_a_file_that_it_did_not_write(command, target):
    names = "mine.csv", "c/a.csv", "t/a.csv", "t/unpaired.csv", "out/counts.csv"
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        files = [write(name, row(n, image="a.png")) for n, name in enumerate(names)]
        before = [file.read_bytes() for file in files]
        program, *words = command.format(target).split()
        if program == "script":
            done = CliRunner().invoke(score_results.main, words)
        else:
            done = run(program, *words)
        assert run("counts", "c/a.csv", "t/a.csv", "-o", "out").exit_code == 2
        assert done.exit_code == 2
        assert [file.read_bytes() for file in files] == before


def test_force_spares_an_input_that_was_not_scored():
    write("c/a.csv", row()), write("t/a.csv", row()), write("spare.csv", row(7))
    assert run("convert", "spare.csv", "t/b.csv").exit_code == 0
    done = run("score", "-c", "c", "-t", "t", "-o", "t/b.csv", "--force")
    assert (done.exit_code, "is an input" in done.stderr) == (2, True)


def test_a_named_file_is_replaced_if_it_is_ours_or_empty():
    write("a.csv", row()), write("b.csv", row(2)), write("metrics.json", "")
    for source in ("a.csv", "b.csv"):
        assert run("convert", source, "out.kw18").exit_code == 0
        assert (
            run("score", "-c", source, "-t", "a.csv", "--conf", 2, "-o", "metrics.json").exit_code
            == 0
        )
    write("out.kw18", "edited")
    assert "edited since" in run("convert", "a.csv", "out.kw18").stderr


def test_an_earlier_result_that_is_now_an_input_is_kept_without_a_word():
    write("c/a.csv", row())
    run("counts", "c", "-o", "out")
    assert "Removed" not in run("counts", "c", "out/maxn.csv", "-o", "out").stderr
    assert "maxn.csv" in read_record(Path("out"))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems cannot hold both sources")
def test_convert_writes_no_two_names_that_differ_only_in_case():
    for name in ("Dive", "dive"):
        write(f"in/{name}.csv", row())
    done = run("convert", "in", "out", "--to", "dive")
    assert (done.exit_code, "differ only in case" in done.stderr) == (2, True)
    assert not Path("out").exists()
