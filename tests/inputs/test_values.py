"""Input from Python, with no file."""

import os

import numpy as np
import pandas as pd
import pytest

from tests.helpers import refusal
from viame_score import Settings, score

BOX = {"left": 0, "top": 0, "right": 9, "bottom": 9, "class": "cod"}
TRUTH = pd.DataFrame({"image": ["a", "b"], **BOX})
COCO = {
    "images": [{"id": 1, "file_name": "a.png"}],
    "categories": [{"id": 1, "name": "cod"}],
    "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9]}],
}
RESULT = {"image_id": np.int64(1), "category_id": 1, "bbox": np.array([0, 0, 9, 9], np.float32)}


def test_cocos_values_by_themselves_and_by_sequence():
    assert score([RESULT], COCO, "prc").flat()["detection/cod/ap"] == 1
    assert score([], COCO, "prc").flat()["detection/fn"] == 1
    found = score({"x": [RESULT], "y": TRUTH[:1]}, {"x": COCO, "y": TRUTH})
    assert found.methods[0]["prc"].sequences["recall"].to_dict() == {"x": 1, "y": 0.5}
    assert not os.listdir()


def test_several_models():
    flat = score([TRUTH[:1], TRUTH], TRUTH, "prc").flat()
    assert (flat["computed 1/detection/recall"], flat["computed 2/detection/recall"]) == (0.5, 1)


@pytest.mark.parametrize(
    ("options", "counts"),
    [
        ({"labels": ["ray"]}, (0, 0, 0)),
        ({"labels": {"fish": ["cod", "ray"]}}, (2, 0, 0)),
        ({"filter": {"default": 0.7}}, (1, 0, 1)),
        ({"filter": {"confidenceFilters": {"cod": 0.95}}}, (0, 0, 2)),
        ({"frame_list": ["b"]}, (1, 0, 0)),
        ({"windows": {"truth": (1, 5)}}, (1, 0, 0)),
    ],
)
def test_options_as_values(options, counts):
    computed = TRUTH.assign(score=np.float32([0.7, 0.5]))
    overall = score(computed, TRUTH, "prc", Settings(**options)).methods[0]["prc"].overall
    assert (overall["tp"], overall["fp"], overall["fn"]) == counts


@pytest.mark.parametrize(
    "metadata",
    [{"a": "x", "b": {"site": "y"}}, pd.DataFrame({"image": ["a", "b"], "site": ["x", "y"]})],
)
def test_metadata_as_a_value(metadata):
    found = score(TRUTH[:1], TRUTH, "prc", Settings(metadata=metadata, by="site"))
    groups = found.methods[0]["prc"].groups
    assert {name: group.overall["recall"] for name, group in groups.items()} == {"x": 1, "y": 0}


def test_a_table_of_counts():
    counts = pd.DataFrame({"image": ["a", "b"], "cod": [3, 0]})
    assert (
        score(TRUTH, counts, "counts", Settings(truth_format="counts")).flat()["counts/frame_mae"]
        == 1.5
    )


@pytest.mark.parametrize(
    ("computed", "options", "cause"),
    [
        (7, {}, "type int"),
        ({"x": None}, {}, "computed['x']"),
        (TRUTH.drop(columns="bottom"), {}, "bottom"),
        ([RESULT | {"score": object()}], {}, "type object"),
        (TRUTH, {"filter": 0.5}, "filter"),
    ],
)
def test_a_wrong_value_is_named(computed, options, cause):
    assert cause in refusal(score, computed, TRUTH, "prc", Settings(**options))
