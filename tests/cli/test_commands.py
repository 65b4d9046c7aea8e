import json
import re
from pathlib import Path

import pytest

from tests.helpers import DETECTIONS, GROUNDTRUTH, row, run, run_python, write
from viame_score.app import main


def test_nothing_is_written_without_an_output_folder():
    done = run("mot", DETECTIONS, GROUNDTRUTH)
    assert done.exit_code == 0
    assert "IDF1" in done.stdout
    assert not list(Path().iterdir())


def test_json_is_alone_on_stdout_and_the_same_in_the_folder():
    done = run(
        "prc", write("c.csv", row(pairs="ray,1")), write("t.csv", row()), "--json", "-o", "out"
    )
    printed = json.loads(done.stdout)
    assert printed == json.loads(Path("out/results.json").read_text())
    assert printed["methods"][0]["detection"]["classes"]["ray"]["ap"] is None
    assert printed["notes"][0] in done.stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["bad.csv", "t.csv"], "bad.csv, line 2"),
        (["absent.csv", "t.csv"], "absent.csv"),
        (["t.csv"], "TRUTH"),
        (["t.csv", "t.csv", "--iou-thresh", "50"], "--iou-thresh"),
        (["t.csv", "t.csv", "--threshold", "nan"], "--threshold"),
        (["t.csv", "t.csv", "--labels", "absent.txt"], "absent.txt"),
    ],
)
def test_bad_input_is_one_message_and_no_output(words, cause):
    write("t.csv", row())
    write("bad.csv", [row(), "2,,1\n"])
    done = run("prc", *words, "-o", "out")
    assert (done.exit_code, done.stdout) == (2, "")
    assert cause in done.stderr
    assert not Path("out").exists()


def test_each_setting_changes_the_signature():
    write("one.txt", "cod\n")
    write("two.txt", "cod gadus\n")
    write("0.txt", "0\n")
    write("1.txt", "1\n")
    write("w.csv", "t,0,9\n")
    options = [
        "", "--iou-thresh 0.3", "--threshold 0", "--per-class", "--per-class --top-class",
        "--ignore-classes", "--aux-confidence", "--default-label x", "--filter-by row",
        "--align frame", "--unpaired skip", "--track-detections", "--labels one.txt",
        "--labels two.txt", "--match cover", "--match distance --max-distance 5",
        "--match distance --max-distance 6", "--list 0.txt", "-list 1.txt", "--windows w.csv",
        "--truth-frames-only",
    ]  # fmt: skip
    files = write("c.csv", row()), write("t.csv", row())
    printed = [run("mot", *files, "--json", *words.split()).stdout for words in options]
    assert len({json.loads(text)["signature"] for text in printed}) == len(options)


@pytest.mark.parametrize("name", main.commands)
def test_help_fits_a_screen_and_its_example_parses(name):
    lines = run(name, "--help").stdout.splitlines()
    assert len(lines) <= 30
    program, command, *words = lines[lines.index("Example:") + 1].split()
    assert (program, command) == ("viame-score", name)
    main.commands[name].make_context(name, words)


def test_help_all_has_the_rest_and_counts_offers_no_matching():
    assert "--dont-care" not in run("all", "--help").stdout
    assert {"--dont-care", "--match"} <= set(run("all", "--help-all").stdout.split())
    offered = set(run("counts", "--help-all").stdout.split())
    assert "--dont-care" in offered
    assert not offered & {"--match", "--iou-thresh", "--max-distance"}
    files = write("c.csv", row()), write("t.csv", row())
    assert run("counts", *files, "--match", "cover").exit_code == 0


def test_every_command_is_listed_once_with_the_everyday_ones_first():
    listed = re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.M)
    assert listed[:4] == ["inspect", "all", "sweep", "counts"]
    assert sorted(listed) == sorted(main.commands)


def test_help_does_not_import_the_scientific_stack():
    done = run_python("-X", "importtime", "-m", "viame_score", "prc", "--help")
    assert "--iou-thresh" in done.stdout
    assert "numpy" not in done.stderr


@pytest.mark.parametrize(
    ("models", "code"), [("old new", 1), ("new old", 0), ("old old", 0), ("old", 2)]
)
def test_fail_if_worse(models, code):
    whole = [row(2 * n + k, n, 20 * k, image=f"{n}.jpg") for n in range(6) for k in (0, 1)]
    write("t.csv", whole), write("0/old.csv", whole), write("1/old.csv", whole)
    write("0/new.csv", whole[::2]), write("1/new.csv", whole[::2])
    done = run(
        "all",
        *(f"{n}/{name}.csv" for n, name in enumerate(models.split())),
        "t.csv",
        "--fail-if-worse",
    )
    assert done.exit_code == code
    assert ("Failed: new is worse than old" in done.stderr) == (code == 1)
