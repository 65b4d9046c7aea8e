"""Error types and calibration against hotcoco, and AP by size against pycocotools."""

import json

import hotcoco
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from tests.helpers import assert_includes, results, row, run, scores, write
from tests.oracles import xywh
from tests.surveys import SPECIES, as_csv, surveys
from viame_score import report, score

TIDE = {
    "wrong_class": "Cls", "loose_box": "Loc", "wrong_class_and_loose": "Both", "duplicate": "Dupe",
    "background": "Bkg", "missed": "Miss",
}  # fmt: skip


def as_coco(survey, scale=1.0):
    """Each box has a score of its own, and `scale` times its size."""

    def entry(box):
        bbox = [scale * value for value in xywh(box)]
        return {"image_id": box.frame, "category_id": SPECIES.index(box.top), "bbox": bbox}

    truth = [
        entry(box) | {"id": i, "iscrowd": 0, "area": float(np.prod(entry(box)["bbox"][2:]) * 0.9)}
        for i, box in enumerate(survey.truth, 1)
    ]
    content = {
        "info": {},
        "images": [
            {"id": f, "file_name": f"{f}.png", "width": 999, "height": 999} for f in range(20)
        ],
        "categories": [{"id": i, "name": name} for i, name in enumerate(SPECIES)],
        "annotations": truth,
    }
    found = [entry(box) | {"score": box.score} for box in survey.computed]
    return write("c.json", json.dumps(found)), write("t.json", json.dumps(content))


@given(surveys(row_scores=True))
def test_error_types_and_calibration_equal_hotcocos(survey):
    assume(survey.truth and survey.computed)
    ours = score(*as_coco(survey), "prc").methods[0]["prc"]
    truth = hotcoco.COCO("t.json")
    theirs = hotcoco.COCOeval(truth, truth.load_res("c.json"), "bbox")
    theirs.evaluate()
    tide = theirs.tide_errors()
    assert ours.errors == {kind: tide["counts"][name] for kind, name in TIDE.items()}
    assert_includes(ours.error_costs, {kind: tide["delta_ap"][name] for kind, name in TIDE.items()})
    assert ours.overall["ece"] == pytest.approx(theirs.calibration()["ece"])


@given(surveys(row_scores=True), st.sampled_from([1.7, 5.05]))
def test_ap_by_size_equals_pycocotools(survey, scale):
    """At these scales, the boxes lie on both sides of a boundary between sizes."""
    assume(survey.truth and survey.computed)
    ours = score(*as_coco(survey, scale), "prc").methods[0]["prc"].overall
    truth = COCO("t.json")
    theirs = COCOeval(truth, truth.loadRes("c.json"), "bbox")
    theirs.evaluate(), theirs.accumulate(), theirs.summarize()
    places = {"map50_95": 0, "map_small": 3, "map_medium": 4, "map_large": 5, "mar": 8}
    assert_includes(
        ours, {k: None if theirs.stats[i] < 0 else theirs.stats[i] for k, i in places.items()}
    )


def test_what_mending_an_error_gains():
    """Of two cod, the surer box is loose. AP is 0.5 x 51/101, and 1 once that box is mended."""
    computed = [row(1, x=5, pairs="cod,0.9"), row(2, x=50, pairs="cod,0.5")]
    costs = scores("prc", computed, [row(1), row(2, x=50)]).error_costs
    assert_includes(costs, {"loose_box": 1 - 0.5 * 51 / 101, "missed": 0})


def test_matches_csv_has_error_types_and_pairs():
    for video in "ab":
        write(f"c/{video}.csv", [row(1, pairs="cod,0.9"), row(2, pairs="cod,0.5")])
        write(f"t/{video}.csv", [row(1), row(2, x=50)])
    report.write(score("c", "t"), "out")
    table = pd.read_csv("out/matches.csv", dtype=str, keep_default_na=False)
    assert table["error"].tolist() == ["", "missed", "", "duplicate"] * 2
    assert table["pair"].tolist() == ["1", "", "1", "", "2", "", "2", ""]


@given(surveys())
@settings(max_examples=10)
def test_with_one_score_a_track_the_operating_point_is_all_at_that_threshold(survey):
    files = list(map(as_csv, survey))
    [method] = results("all", *files, all_frames=True).to_dict()["methods"]
    point, best = method["operating_point"], method["detection"]["overall"]
    assume(best["max_f1"])
    assert point["threshold"] == best["max_f1_threshold"]
    [given] = results("all", *files, all_frames=True, threshold=point["threshold"]).methods
    assert point == given.to_dict()["operating_point"]
    assert point["mot"] == given["mot"].to_dict()
    assert point["detection"]["classes"] == given["detection"].to_dict()["classes"]


def test_with_a_table_the_operating_point_has_the_least_count_error():
    computed = [row(i, x=20 * i, pairs=f"cod,{value}") for i, value in enumerate([0.9, 0.6, 0.2])]
    [method] = results("all", computed, "video,cod\nc,2\n", truth_format="counts").methods
    assert (method.operating_point.threshold, method.operating_point["counts"].overall["mae"]) == (
        0.6,
        0,
    )


@pytest.mark.parametrize(
    ("words", "code"),
    [
        ("--fail-under map=0.9", 1),
        ("--fail-under recall=0.5 --fail-over mot.num_switches=0", 0),
        ("--fail-over operating_point.mae=0.5", 1),
        ("--fail-under mcc=0", 1),
        ("--fail-under nothing=1", 2),
        ("--fail-under map", 2),
    ],
)
def test_marks(words, code):
    files = write("c.csv", row()), write("t.csv", [row(), row(2, x=50)])
    assert run("all", *files, *words.split()).exit_code == code
