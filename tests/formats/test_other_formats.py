"""What is particular to kw18, MOTChallenge, HabCam and CVAT."""

import pytest

from tests.helpers import assert_includes, boxes, read, refusal, row, write
from viame_score import Settings, score

KW18 = "3 1 7 0 0 0 0 0 0 1 2 3 4 0 0 0 0 7"


def test_kw18_has_a_score_only_with_19_columns():
    files = (read("a.kw18", f"{KW18}{end}\n") for end in ("", " 0.5", " 0.5 2"))
    assert [file.rows.confidence[0] for file in files] == [1, 0.5, 1]


def test_kw18_takes_classes_from_its_types_file():
    write("a.kw18.types", "id label\n3 sea lion\n")
    assert boxes(read("a.kw18", f"{KW18} 0.5"))[0][3] == {"sea lion": 0.5}
    write("a.kw18.types", "3 cod\n3 hake\n")
    assert "a.kw18.types, line 2" in refusal(read, "a.kw18", KW18)


def test_mot_truth_has_flags_and_distractors():
    def line(track, rest):
        return f"1,{track},{50 * track},0,10,10,{rest}\n"

    write("t/seq/gt/gt.txt", map(line, range(4), ["1,1,1", "0,7,1", "0,1,1", "1,3,1"], strict=True))
    write("c/seq.txt", [line(track, "0.5,-1,-1,-1") for track in range(4)])
    found = score("c", "t", "mot", Settings(input_format="mot"))
    ours = found.methods[0]["mot"].sequences.loc["seq"]
    assert (ours["num_objects"], ours["num_misses"], ours["num_false_positives"]) == (2, 0, 1)
    assert found.methods[0].inputs["truth"].left_out["with a flag of 0"] == 1


def test_mot_classes_are_named_by_the_labels_beside_them():
    rows = [f"1,{n},{50 * n},0,10,10,1,{n},1\n" for n in (1, 2, 7)]
    write("gt/labels.txt", "cod\nhake\n3\n4\n5\n6\nray\n")
    found = score(write("c.txt", rows), write("gt/gt.txt", rows), "prc").methods[0]["detection"]
    assert found.classes["tp"].to_dict() == {"cod": 1, "hake": 1, "ray": 1}


def test_mot_frame_zero_on_one_side_needs_an_offset():
    files = write("c.txt", "0,1,0,0,9,9,1,-1,-1,-1"), write("t.txt", "1,1,0,0,9,9,1,-1,-1,-1")
    assert "--frame-offset 1" in refusal(score, *files, "mot")
    assert score(*files, "mot", Settings(frame_offset=1)).methods[0]["mot"].overall["mota"] == 1


def test_only_the_frames_of_a_cvat_job_are_scored():
    job = (
        "<start_frame>2</start_frame><stop_frame>4</stop_frame><frame_filter>step=2</frame_filter>"
    )
    track = '<track id="1" label="cod"><box frame="2" xtl="0" ytl="0" xbr="10" ybr="10"/></track>'
    truth = write("t.xml", f"<annotations><meta><job>{job}</job></meta>{track}</annotations>")
    found = score(write("c.csv", [row(1, frame) for frame in range(9)]), truth, "prc")
    assert_includes(found.methods[0]["detection"].overall, {"tp": 1, "fp": 1})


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
        ("<notes/>", "not in a format"),
    ],
)
def test_bad_cvat(text, cause):
    assert cause in refusal(read, "a.xml", text)


def test_biigle_saved_with_semicolons_leaves_its_points_unquoted():
    text = "label_name;filename;shape_name;points\nray;b.jpg;Polygon;[1,2,3.5,2,3.5,4,1,4]\n"
    assert boxes(read("a.csv", text)) == [(-1, 0, (1, 2, 3.5, 4), {"ray": 1})]
