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
        yield "half"
        raise KeyboardInterrupt

    old = write("a.txt", "old")
    with pytest.raises(KeyboardInterrupt):
        write_all([(old, "new"), (Path("deep/er/b.txt"), pieces())], [])
    assert files_here() == ["a.txt"]
    assert old.read_text() == "old"


def test_a_place_that_cannot_be_written():
    write("out", "a file")
    assert "cannot be written" in refusal(write_all, [(Path("out/a.txt"), "a")], [])
