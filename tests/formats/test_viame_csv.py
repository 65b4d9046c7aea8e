import pytest

from tests import helpers
from tests.helpers import outcome, refusal, row, tags, write
from viame_score import score
from viame_score.formats.text import sheet


def read(content):
    return helpers.read("a.csv", content)


def pairs(file):
    return list(zip(file.pairs.row, file.pairs.name, file.pairs.score, strict=True))


def test_a_full_row():
    file = read(
        '# metadata,fps: 5,"exported_by: ""dive:python"""\n'
        "7,a#1.png,2,50.5,60,10,20,0.8,31,cod,0.6,hake,3e-1,(kp) head 12 25,(atr) sex f\n"
    )
    rows = file.rows
    assert (rows.place[0], rows.track[0], rows.image[0], rows.frame[0]) == (2, 7, "a#1.png", 2)
    assert rows.corners.tolist() == [[10, 20, 50.5, 60]]
    assert (rows.confidence[0], rows.length[0], file.fps) == (0.8, 31, 5)
    assert pairs(file) == [(0, "cod", 0.6), (0, "hake", 0.3)]
    assert tags(file) == ["(kp) head 12 25", "(atr) sex f"]


@pytest.mark.parametrize(
    ("tail", "expected"),
    [
        ("", []),
        ("cod,-1", [("cod", 1)]),
        ("cod", [("cod", 1)]),
        ("185", [("185", 1)]),
        ("cod,0.7,hake,0.5,,", [("cod", 0.7), ("hake", 0.5)]),
        ("cod,(note) x", [("cod", 1)]),
        ('"Cod, Atlantic",0.9,(note) "big, 3, old"', [("Cod, Atlantic", 0.9)]),
        ("NA,0.5,007,0.2", [("NA", 0.5), ("007", 0.2)]),
        ("(juv) cod,0.5,(new-tag) 3 4", [("(juv) cod", 0.5)]),
    ],
)
def test_class_pairs(tail, expected):
    assert [pair[1:] for pair in pairs(read(row(pairs=tail)))] == expected


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (row(box=(0, 0, "ten", 10)), "'ten'"),
        (row(box=(0, 0, "inf", 10)), "'inf'"),
        (row(box=(0, 0, "1_0", 10)), "'1_0'"),
        (row(box=(0, 0, "1e300", 10)), "limit"),
        (row(box=(0, 0, "", 10)), "right edge is empty"),
        (row(track=1.5), "whole number"),
        (row(track=2**70), "limit"),
        (row(track="#N/A"), "'#N/A'"),
        (row(pairs="cod,high"), "'high'"),
        (row(pairs="cod,nan"), "'nan'"),
        (row(pairs="cod,0,9"), "score without a class"),
        (row(pairs="0.9"), "score without a class"),
        (row(pairs="cod,0.9,checked"), "'checked' follows the class pairs"),
        (row(pairs='"cod,1'), "quote"),
        (row(pairs="(poly) 0 0 1 1 2 0,cod,1"), "must come first"),
        ("2,,1,0,0,1\n", "6 columns"),
    ],
)
def test_a_bad_row_is_named(line, cause):
    message = refusal(read, ["# header\n", row(), line, row()])
    assert "a.csv, line 3" in message
    assert cause in message


@pytest.mark.parametrize("mark", ["", "# "])
def test_a_header_of_another_layout_is_followed(mark):
    header = f"{mark}id,image,frame,x,y,width,height,confidence,length,class,score\n"
    computed = write("c.csv", [header, row(image="a.png", box=(5, 5, 10, 10))])
    truth = write("t.csv", row(image="a.png", box=(5, 5, 15, 15)))
    assert score(computed, truth, "prc").flat()["detection/tp"] == 1


def test_blocks_join_up(monkeypatch):
    lines = [row(i, i, pairs=f"c{i},0.5,(note) n{i}") for i in range(20)]
    monkeypatch.setattr(sheet, "BLOCK_BYTES", 100)
    file = read(lines)
    assert pairs(file) == [(i, f"c{i}", 0.5) for i in range(20)]
    assert file.attributes.row.tolist() == file.rows.track.tolist() == list(range(20))


@pytest.mark.parametrize(
    ("tag", "settings", "cause"),
    [
        ("(poly) 0 0 1", {"match": "polygon"}, "not a list of x y points"),
        ("(hole) 0 0 1 1 2 0", {"match": "polygon"}, "before any (poly)"),
        ("(kp) 3 4", {}, "name x y"),
    ],
)
def test_a_broken_tag_stops_only_a_run_that_needs_it(tag, settings, cause):
    rows = [row(pairs=f"cod,1,{tag}")]
    assert outcome(rows, [row()]) == (1, 0, 0)
    assert cause in refusal(outcome, rows, rows, **settings)


def test_a_quoted_attribute_may_have_line_breaks():
    rows = [row(1, pairs='cod,1,"(atr) note a\nb",(atr) sex f'), row(2)]
    file = read(rows)
    assert tags(file) == ["(atr) note a b", "(atr) sex f"]
    assert file.rows.place.tolist() == [1, 3]
    unclosed = [row(1, pairs='cod,1,"(note) a'), row(2), row(3, pairs='cod,1,"(note) b"')]
    assert "line 1" in refusal(read, unclosed)


def test_the_numbers_that_pandas_heads_columns_with_are_no_box():
    assert outcome(["0,1,2,3,4,5,6,7,8,9,10\n", row()], [row()]) == (1, 0, 0)


def test_semicolons_in_every_rows_class_are_no_separator():
    rows = [row(n, x=20 * n, pairs="id;aves;corvidae;corvus,1") for n in range(2)]
    assert outcome(rows, rows) == (2, 0, 0)
