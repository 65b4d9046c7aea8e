"""One file of settings serves every command, and each output folder's repeats its run."""

import json
from pathlib import Path

import pytest

from tests.helpers import refusal, row, run, write
from viame_score import Settings, report, score
from viame_score.app import main
from viame_score.core import settings_file


@pytest.fixture(autouse=True)
def _files():
    write("c.csv", [row(pairs="LCAM,0.9"), row(2, x=50, pairs="LCAM,0.2")])
    write("t.csv", row(pairs="snapper,1"))
    write("reef/names.txt", "snapper: LCAM\n")


def counted(*words):
    done = run("counts", "c.csv", *words, "--json")
    assert done.exit_code == 0, done.stderr
    return json.loads(done.stdout)["methods"][0]["counts"]["overall"]["computed_sum"]


def test_paths_are_from_its_folder_and_the_command_line_wins():
    path = write("reef/s.toml", 'threshold = 0.5\nlabels = "names.txt"\nsize = 9\n', "utf-8-sig")
    assert counted("t.csv", "--settings", path) == 1
    assert counted("t.csv", "--threshold", "0.1", "--settings", path) == 2
    assert Settings.load(path) == Settings(threshold=0.5, labels=Path("reef/names.txt"))


def test_what_is_for_another_command_is_passed_over():
    text = 'metadata = "m.csv"\narea = "m2"\nmissing-count = 999\ncolumns = {count = "Seen"}\n'
    assert counted("--settings", write("s.toml", text + "threshold = 0.5")) == 1
    assert run("counts", "c.csv", "--missing-count", "999", "--threshold", "0.5").exit_code == 2


def test_no_file_is_read_unless_it_is_named():
    write("settings.toml", "threshold = 0.5")
    assert counted("t.csv") == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("treshold = 0.5", "The nearest is threshold"),
        ("threshold = true", "must be a number"),
        ('ignore-classes = "no"', "true or false"),
        ('labels = ["a", "b"]', "text in quotes"),
        ('labels = "C:\\Users"', "write / in paths"),
        ("[counts]\nthreshold = 1", "is not an option"),
        ("drop-class = 1\ndrop_class = 2", "twice"),
    ],
)
def test_a_slip_is_named(text, cause):
    path = write("s.toml", text)
    assert cause in refusal(Settings.load, path)
    done = run("counts", "c.csv", "t.csv", "--settings", path)
    assert (done.exit_code, cause in done.stderr) == (2, True)


def test_every_long_option_is_a_key():
    for command in main.commands.values():
        flags = [[flag[2:] for flag in p.opts if flag.startswith("--")] for p in command.params]
        if ["settings"] in flags:
            left = {own[0] for own in flags if own} - {*settings_file.FIELDS, *settings_file.OTHERS}
            assert left <= {"settings", "help-all", "computed", "truth"}


def test_a_folders_settings_repeat_its_run_with_its_gates():
    options = "--labels", "reef/names.txt", "--fail-over", "mae=0", "--drop-class", 'a "b"\\'
    assert run("counts", "c.csv", "t.csv", *options, "-o", "deep/o").exit_code == 1
    before = Path("deep/o/results.json").read_text()
    again = run("counts", "c.csv", "t.csv", "--settings", "deep/o/settings.toml", "-o", "deep/o")
    assert again.exit_code == 1
    assert Path("deep/o/results.json").read_text() == before


def test_python_writes_them_too_and_says_what_it_cannot():
    settings = Settings(threshold=0.5, labels="reef/names.txt", filter={"default": 0.1})
    report.write(score("c.csv", "t.csv", "counts", settings), "o")
    loaded = Settings.load("o/settings.toml")
    assert (loaded.threshold, loaded.labels.samefile("reef/names.txt")) == (0.5, True)
    assert "# filter was a value" in Path("o/settings.toml").read_text()
