import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formats.samples import COCO, HABCAM
from tests.helpers import boxes, read, refusal, row, run, tags, write
from tests.surveys import as_csv, surveys
from viame_score import convert
from viame_score.formats.document import Document

TAGS = [
    "(poly) 0 0 9 0 9 9", "(hole) 5 1 8 1 8 4", "(kp) head 1 2.5", "(kp) tail 3 4",
    "(atr) tag 007", "(atr) depth 2.5", "(note) big; old", "(trk-atr) seen true",
]  # fmt: skip
RICH = [
    "# metadata,fps: 5\n",
    row(1, 3, pairs=",".join(["cod,0.9,hake,0.2", *TAGS]), image="a.png", length=31),
]
NAMES = st.text("abé鱼 ,;\"'#=-", min_size=1, max_size=6).map(
    lambda name: f"x{name}x".replace("  ", " ")
)


def there_and_back(source, kind):
    done = convert(source, "out.dat", to_format=kind)
    return Document(Path("out.dat")).read(kind)[0], " ".join(done.notes)


@pytest.mark.parametrize("kind", ["viame_csv", "dive", "coco", "kw18", "mot"])
@settings(max_examples=20)
@given(surveys(row_scores=st.booleans()), NAMES)
def test_writing_then_reading_keeps_what_the_format_can_hold(kind, survey, name):
    quoted = '"' + name.replace('"', '""') + '"'
    original = read("in.csv", [line.replace("cod", quoted) for line in as_csv(survey.computed)])
    copy, _ = there_and_back("in.csv", kind)
    last = {track: scores for track, _, _, scores in boxes(original)}

    def held(track, scores):
        best = max(scores.values())
        return {
            "dive": last[track],
            "kw18": {max(last[track], key=last[track].get): best},
            "mot": {},
        }.get(kind, scores)

    assert boxes(copy) == [
        (t, frame, box, held(t, scores)) for t, frame, box, scores in boxes(original)
    ]
    if kind != "dive":
        assert sorted(copy.rows.confidence) == sorted(original.rows.confidence)


@pytest.mark.parametrize(
    ("kind", "kept", "fps", "lost"),
    [
        ("viame_csv", TAGS, 5, []),
        ("dive", TAGS, None, ["image names", "column 8", "frame rate"]),
        ("coco", [TAGS[0], *TAGS[2:6], TAGS[7], "(atr) length 31.0"], 5, ["holes", "notes"]),
    ],
)
def test_tags_lengths_and_rate(kind, kept, fps, lost):
    copy, notes = there_and_back(write("in.csv", RICH), kind)
    assert (sorted(tags(copy)), copy.rows.length[0], copy.fps) == (sorted(kept), 31, fps)
    assert all(word in notes for word in lost)
    assert bool(notes) == bool(lost)


def test_regions_become_a_class_that_dive_ignores():
    crowd = COCO | {"annotations": [COCO["annotations"][0] | {"iscrowd": 1}]}
    copy, notes = there_and_back(write("in.json", json.dumps(crowd)), "viame_csv")
    assert list(copy.pairs.name) == ["Suppressed"]
    assert "Suppressed" in notes


def test_rows_without_a_track_get_ids_of_their_own():
    copy, _ = there_and_back(write("in.csv", [row(-1), row(1, x=20), row(-1, x=40)]), "dive")
    assert sorted(copy.rows.track) == [1, 2, 3]


def test_images_that_share_a_number_stay_apart():
    copy, notes = there_and_back(
        write("in.csv", [row(1, image="a.png"), row(2, image="b.png")]), "kw18"
    )
    assert copy.rows.frame.tolist() == [0, 1]
    assert "numbered anew" in notes


def test_the_image_index():
    def frames(*options):
        assert run("convert", "next.csv", "next.kw18", *options).exit_code == 0
        return Document(Path("next.kw18")).read()[0].rows.frame.tolist()

    run("convert", write("a.txt", HABCAM), "a.kw18", "--out-file", "index.txt")
    assert Path("index.txt").read_text() == "b.png   1\na.png   2\nc.png   3\n"
    write("next.csv", [row(1, 0, image="new.png"), row(2, 1, image="x/A.JPG")])
    assert frames("--in-file", "index.txt", "--write-file", "more.txt") == [3, 1]
    assert Path("more.txt").read_text().endswith("new.png   4\n")
    assert frames("--read-file", "index.txt", "--cache-only") == [1]
    assert frames("--read-file", write("bare.txt", "a.png\nnew.png\n")) == [1, 0]


def test_a_folder_is_converted_whole_or_not_at_all():
    write("in/a.csv", row())
    bad = write("in/deep/b.csv", "1,,0,0\n")
    assert "b.csv is not in a format" in refusal(convert, "in", "out", to_format="dive")
    assert not Path("out").exists()
    write(bad, row())
    assert convert("in", "out", to_format="dive").written == [
        Path("out/a.json"),
        Path("out/deep/b.json"),
    ]


@pytest.mark.parametrize(
    ("target", "options", "cause"),
    [
        ("in.csv", {}, "overwritten"),
        ("x.json", {}, "coco, dive"),
        ("x.dive.json", {}, "two boxes"),
        ("x.kw18", {"cache_only": True}, "--read-file"),
        ("x.kw18", {"write_file": "i.txt"}, "names no image"),
    ],
)
def test_refusals(target, options, cause):
    assert cause in refusal(convert, write("in.csv", [row(), row(x=50)]), target, **options)


def test_dive_web_can_import_what_is_written():
    write("in.csv", [*RICH, row(-1, 3, 50, image="a.png")])
    convert("in.csv", "dive.json", to_format="dive")
    convert("in.csv", "coco.json", to_format="coco")
    assert "fps" not in json.loads(Path("dive.json").read_text())
    tracked, alone = json.loads(Path("coco.json").read_text())["annotations"]
    assert tracked["dive_confidence_pairs"] == [["cod", 0.9], ["hake", 0.2]]
    assert tracked["dive_detection_attributes"]["length"] == 31
    assert alone["track_id"] != tracked["track_id"]


def test_the_notes_name_what_no_reader_keeps():
    track = {"id": 0, "features": [{"frame": 0, "bounds": [0, 0, 9, 9]}]}
    write("a.json", json.dumps({"tracks": {"0": track}, "groups": {"0": {"id": 0}}}))
    assert convert("a.json", "a.csv").notes == ["Not converted: the file's 'groups'."]

    write("b.csv", "image,left,top,right,bottom,observer\na.png,0,0,9,9,Ann\nb.png,,,,,Ann\n")
    notes = " ".join(convert("b.csv", "b2.csv").notes)
    assert "Not converted: observer" in notes
    assert "images or frames without boxes" in notes
