import csv
import os
from pathlib import Path

import pytest

from tests.helpers import refusal, results, row, write
from viame_score import report
from viame_score.core.outputs import file_names, writing

AWKWARD = ["../../up", "a/b", "a_b", "=1+1", r"$\x$", "_x", "CON", "metrics.csv", "鱼" * 200, "."]


def write_all(files, inputs):
    with writing(inputs, force=True) as outputs:
        for path, content in files:
            outputs.add_file(path, content)


def files_here():
    return sorted(str(path) for path in Path().rglob("*"))


def test_file_names_are_safe_and_distinct():
    names = file_names([*AWKWARD, "Cod", "cod", "nul.x", "sea lion"])
    assert len({name.lower() for name in names.values()}) == len(names)
    assert (names["sea lion"], names["a_b"]) == ("sea lion", "a_b")
    for name in names.values():
        assert Path(name).name == name
        assert len(name.encode()) < 200
        assert name.split(".")[0].lower() not in ("", "con", "nul")


def test_names_stay_text_in_every_file():
    rows = [row(i, i, pairs=f"{name},1") for i, name in enumerate(AWKWARD[:2] + AWKWARD[3:6])]
    written = report.write(results("prc", rows, rows, per_class=True), "out")
    assert len({path.parent for path in written}) == 6
    assert all(Path("out").resolve() in path.resolve().parents for path in written)
    for path in Path("out").rglob("*.csv"):
        cells = [cell for line in csv.reader(path.read_text().splitlines()) for cell in line]
        assert not any(cell.startswith("=") for cell in cells)


def test_excel_can_read_accents():
    rows = [row(pairs="mérou,1")]
    report.write(results("mot", rows, rows, per_class=True), "out")
    assert Path("out/mot.csv").read_bytes().startswith(b"\xef\xbb\xbfmethod,")


def test_an_input_is_never_overwritten_even_through_a_link():
    source = write("in.csv", "mine")
    os.link(source, "alias.csv")
    files = [(Path("new/a.txt"), "a"), (Path("alias.csv"), "b")]
    assert "overwritten" in refusal(write_all, files, [source])
    assert files_here() == ["alias.csv", "in.csv"]
    assert source.read_text() == "mine"


def test_an_interruption_leaves_the_old_files():
    def pieces():
        yield b"half"
        raise KeyboardInterrupt

    old = write("a.txt", "old")
    with pytest.raises(KeyboardInterrupt):
        write_all([(old, "new"), (Path("deep/er/b.txt"), pieces())], [])
    assert files_here() == ["a.txt"]
    assert old.read_text() == "old"


def test_a_place_that_cannot_be_written():
    write("out", "a file")
    assert "cannot be written" in refusal(write_all, [(Path("out/a.txt"), "a")], [])


def test_all_writes_few_files_unless_asked_and_clears_the_others():
    stills = [row(n, n, image=f"{n}.png") for n in range(3)]
    found = results("all", stills, stills, per_class=True)
    every = {path.name for path in report.write(found, "out", all_files=True)}
    assert {"roc.png", "mot.txt", "kwant.txt", "switches.csv", "pr_curves.png"} <= every
    report.write(found, "out")
    assert {path.name for path in Path("out").iterdir()} == {
        "report.html", "results.json", "settings.toml", ".viame-score.json",
        "metrics.csv", "class_metrics.csv", "pr_curves.csv", "confusion_matrix.csv",
        "counts.csv", "count_errors.csv", "frame_counts.csv", "matches.csv", "suspects.csv",
        "review",
    }  # fmt: skip


def test_only_the_commonest_classes_are_drawn_but_each_has_its_tables(monkeypatch):
    monkeypatch.setattr("viame_score.report.modes.detection.MOST_DRAWN", 1)
    truth = [row(1), row(2, 1, pairs="ray,1"), row(3, 2, pairs="ray,1")]
    found = results("prc", truth[:2], truth, per_class=True)
    report.write(found, "out")
    assert {path.parent.name for path in Path("out").glob("*/*.png")} == {"ray"}
    assert Path("out/cod/metrics.csv").read_text().splitlines()[1:] == [
        "c,cod,1.0,1.0,1.0,1.0,1.0,1,0,0"
    ]
    matrix = Path("out/ray/confusion_matrix.csv").read_text()
    assert matrix == "Truth \\ Computed,ray,(none)\nray,1,1\n(none),0,0\n"
    report.write(found, "out", all_files=True)
    assert Path("out/cod/pr_curves.png").exists()
