import json

import pytest
from pycocotools.coco import COCO as Dataset
from pycocotools.cocoeval import COCOeval

from tests.formats.samples import COCO
from tests.helpers import read, refusal, row, tags, write
from tests.surveys import as_csv, make_survey
from viame_score import convert, score

BOX = {"category_id": 1, "bbox": [0, 0, 10, 10]}
VIDEOS = {
    "videos": [{"id": i, "name": f"v{i}.mp4", "annotation_fps": 5} for i in (1, 2, 3)],
    "images": [
        {"id": i, "video_id": i, "frame_index": 4, "file_name": "frame_000004.png"} for i in (1, 2)
    ],
    "categories": [{"id": 1, "name": "cod"}],
    "annotations": [{"image_id": i, "track_id": "uuid", **BOX} for i in (1, 2)],
}


def test_outlines_keypoints_and_column_8():
    file = read("a.json", json.dumps(COCO))
    assert tags(file) == ["(poly) 0 0 4 0 0 4", "(kp) head 1 1"]
    assert file.rows.confidence.tolist() == [1, 0.5]


def test_each_video_is_a_sequence():
    truth = write("t.json", json.dumps(VIDEOS))
    for name, rows in {"v1": row(1, 4, image="real.png"), "v2": "", "v3": ""}.items():
        write(f"c/{name}_tracks.csv", rows)
    sequences = score("c", truth, "mot").methods[0]["mot"].sequences
    assert sequences["num_misses"].to_dict() == {"v1": 0, "v2": 1, "v3": 0}
    assert len(convert(truth, "out", to_format="dive").written) == 3


def test_a_bare_list_takes_its_images_from_the_other_file():
    found = write("c.json", json.dumps([{"image_id": 2, "score": 0.7, **BOX}]))
    sequences = (
        score(found, write("t.json", json.dumps(VIDEOS)), "prc").methods[0]["detection"].sequences
    )
    assert sequences["tp"].to_dict() == {"v1": 0, "v2": 1, "v3": 0}
    assert "bare list" in refusal(score, found, write("t.csv", row()), "prc")


@pytest.mark.parametrize(
    ("annotation", "cause"),
    [
        ({"image_id": 8, **BOX}, "annotation 1: no image has the id '8'"),
        ({"image_id": 9, **BOX}, "no category has the id '1'"),
        ({"image_id": 9}, "'bbox' is missing"),
    ],
)
def test_bad_annotations(annotation, cause):
    assert cause in refusal(read, "a.json", json.dumps(COCO | {"annotations": [annotation]}))


def test_stock_pycocotools_gets_our_ap_from_our_output():
    survey = make_survey(3, animals=14, frames=20, room=40, row_scores=True)
    computed = write("c.csv", [*as_csv(survey.computed), row(99, 500, pairs="angel,1,cod,0")])
    truth = write("t.csv", as_csv(survey.truth))
    convert(computed, "c.coco.json", like=truth)
    convert(truth, "t.coco.json", like=computed)
    dataset = Dataset("t.coco.json")
    run = COCOeval(dataset, dataset.loadRes(Dataset("c.coco.json").dataset["annotations"]), "bbox")
    for step in (run.evaluate, run.accumulate, run.summarize):
        step()
    ours = score(computed, truth, "prc").methods[0]["detection"].overall
    assert 0 < ours["map"] < 1
    assert [ours["map50_95"], ours["map"], ours["map75"]] == pytest.approx(run.stats[:3])


def test_a_null_among_a_models_scores_is_refused():
    place = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9]}
    content = {"images": [{"id": 1}], "categories": [{"id": 1, "name": "cod"}]}
    write("t.json", json.dumps(content | {"annotations": [place]}))
    write("c.json", json.dumps([place | {"score": 0.5}, place | {"score": None}]))
    assert "annotation 2: score should be a number" in refusal(score, "c.json", "t.json", "prc")
