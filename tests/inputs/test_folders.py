"""Folders as other programs leave them."""

import json

import pytest

from tests.formats.samples import DIVE, VOC
from tests.helpers import refusal, row, write
from viame_score import Settings, score

TRACKS, MOT = json.dumps(DIVE), "1,1,0,0,9,9,1,1,1\n"


@pytest.mark.parametrize(
    "files",
    [
        {
            "reef/annotations.viame.csv": row(),
            "reef/annotations.dive.json": TRACKS,
            "reef/config.json": "{}",
        },
        {
            "re_x1/dataset.json": '{"name": "reef"}',
            "re_x1/result_2.json": TRACKS,
            "re_x1/auxiliary/result_1.json": TRACKS,
        },
        {"reef/gt/gt.txt": MOT, "reef/gt/labels.txt": "cod", "reef/det/det.txt": MOT},
        {"river/reef/gt.txt": MOT},
        {"reef_detections_validated.csv": row()},
    ],
)
def test_the_one_sequence_is_found(files):
    write("c/reef_tracks.csv", row())
    for name, text in files.items():
        write(f"t/{name}", text)
    assert list(score("c", "t", "prc").methods[0]["prc"].sequences.index) == ["reef"]


def test_a_folder_of_voc_is_one_sequence_with_difficult_regions():
    write("t/a.xml", VOC)
    write("t/b.xml", VOC.replace("a.jpg", "b.jpg").replace("<bnd", "<difficult>1</difficult><bnd"))
    computed = [row(i, i, box=(1, 2, 3.5, 4), image=f"{name}.jpg") for i, name in enumerate("ab")]
    overall = score(write("c.csv", computed), "t", "prc").methods[0]["prc"].overall
    assert (overall["tp"], overall["fp"], overall["fn"]) == (1, 0, 0)


def test_a_partner_of_another_kind_is_not_taken_for_an_empty_video():
    write("c/a.csv", row()), write("c/b.csv", row())
    write("t/a.csv", row()), write("t/b.json", json.dumps(DIVE))
    assert "b.json has a partner" in refusal(score, "c", "t", "prc", Settings(unpaired="empty"))
    found = score("c", "t", "prc", Settings(unpaired="skip"))
    assert found.methods[0]["detection"].overall["tp"] == 1
