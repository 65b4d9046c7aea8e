"""What is particular to kw18, MOTChallenge, HabCam and CVAT."""

import pytest

from tests.helpers import boxes, read, refusal, write
from viame_score import Settings, score

KW18 = "3 1 7 0 0 0 0 0 0 1 2 3 4 0 0 0 0 7"


def test_kw18_has_a_score_only_with_19_columns():
    file = read("a.kw18", [f"{KW18}\n", f"{KW18} 0.5\n", f"{KW18} 0.5 2\n"])
    assert file.rows.confidence.tolist() == [1, 0.5, 1]


def test_kw18_takes_classes_from_its_types_file():
    write("a.kw18.types", "id label\n3 sea lion\n")
    assert boxes(read("a.kw18", f"{KW18} 0.5"))[0][3] == {"sea lion": 0.5}
    write("a.kw18.types", "3 cod\n3 hake\n")
    assert "a.kw18.types, line 2" in refusal(read, "a.kw18", KW18)


def test_mot_truth_has_flags_and_distractors():
    def line(track, rest):
        return f"1,{track},{50 * track},0,10,10,{rest}\n"

    write("t/seq/gt/gt.txt", map(line, range(4), ["1,1,1", "0,7,1", "0,1,1", "1,3,1"]))
    write("c/seq.txt", [line(track, "0.5,-1,-1,-1") for track in range(4)])
    found = score("c", "t", "mot", Settings(input_format="mot"))
    ours = found.methods[0]["mot"].sequences.loc["seq"]
    assert (ours["num_objects"], ours["num_misses"], ours["num_false_positives"]) == (1, 0, 2)
    assert "left out 2 rows" in found.notes[0]


@pytest.mark.parametrize(
    "line", ["a.png 185 201501 blob 1 2", "a.png 185 201501 line 1 2 3", "a.png"]
)
def test_a_bad_habcam_row(line):
    assert "line 2" in refusal(read, "a.txt", f"a.png 467 201501\n{line}\n", "habcam")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY x "y">]><annotations>&x;</annotations>', "entities"),
        ('<!DOCTYPE a [<!ENTITY x SYSTEM "a.xml">]><annotations>&x;</annotations>', "entities"),
        ('<annotations>\n<image id="0">\n<box xtl="0"/></image></annotations>', "line 3: 'ytl'"),
        ("<annotations>\n<image>", "line 2"),
        ("<annotation/>", "<annotations>"),
    ],
)
def test_bad_cvat(text, cause):
    assert cause in refusal(read, "a.xml", text)
