"""Input from Python, with no file."""

import os
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO as COCOApi

from tests.helpers import refusal, write
from tests.surveys import SPECIES, make_survey
from viame_score import Settings, score

CORNERS = ["left", "top", "right", "bottom"]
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


def in_every_form(seed):
    """One synthetic set of images, by the form in which it is handed over."""
    survey = make_survey(seed, 9, 6, 30, species=2, ties=True)
    tables = [
        pd.DataFrame(
            [(b.frame, *b.corners, SPECIES.index(b.top) + 1, b.score) for b in boxes],
            columns=["frame", *CORNERS, "class", "score"],
        )
        for boxes in survey
    ]
    by_image = [[table[table["frame"] == frame] for frame in range(6)] for table in tables]
    arrays = [
        [(i[CORNERS].values, i["class"].values, i["score"].values) for i in s] for s in by_image
    ]
    found, true = (
        np.column_stack(
            [
                t["frame"],
                t[CORNERS[:2]],
                t[CORNERS[2:]] - t[CORNERS[:2]].values,
                t["score"],
                t["class"],
            ]
        )
        for t in tables
    )
    results, annotations = (
        [
            {"image_id": int(r[0]), "bbox": tuple(r[1:5]), "score": r[5], "category_id": int(r[6])}
            for r in side
        ]
        for side in (found, true)
    )
    coco = COCOApi()
    coco.dataset = {
        "images": [{"id": frame, "file_name": f"{frame}.png"} for frame in range(6)],
        "categories": [{"id": n, "name": str(n)} for n in (1, 2)],
        "annotations": annotations,
    }
    return {
        "files": [write(f"{n}.csv", table.to_csv(index=False)) for n, table in enumerate(tables)],
        "tables": tables,
        "results": (results, coco.dataset),
        "array": (found, coco),
        "torchvision": [
            [
                {"boxes": Tensor(b), "labels": Tensor(c), "scores": s, "image_id": 7}
                for b, c, s in side
            ]
            for side in arrays
        ],
        "supervision": [
            [SimpleNamespace(xyxy=b, class_id=c, confidence=s, tracker_id=None) for b, c, s in side]
            for side in arrays
        ],
    }


class Tensor:
    """As one on a graphics card, it cannot be made an array."""

    def __init__(self, values):
        self.tolist, self.detach = values.tolist, None


@settings(max_examples=8)
@given(st.integers(0, 999))
def test_every_form_scores_as_the_files_do(seed):
    forms = in_every_form(seed)
    expected = score(*forms.pop("files"), "prc").flat()
    for sides in forms.values():
        assert score(*sides, "prc").flat() == pytest.approx(expected, nan_ok=True)


IMAGE = {"boxes": [[0, 0, 9, 9]], "labels": [1], "scores": np.float32([0.7])}
EMPTY = {"boxes": [], "labels": []}


def test_crowds_areas_and_empty_images_in_a_list_by_image():
    truth = {"boxes": [[0, 0, 9, 9], [20, 0, 90, 90]], "labels": [1, 1]}
    truth |= {"iscrowd": [0, 1], "area": [10**4, 1]}
    found = {
        "boxes": [[0, 0, 9, 9], [30, 0, 39, 9]],
        "labels": [1, 1],
        "scores": np.float32([0.7, 1]),
    }
    flat = score(
        [found, EMPTY, EMPTY, IMAGE], [truth, *[EMPTY] * 3], settings=Settings(threshold=0.7)
    ).flat()
    assert (flat["detection/tp"], flat["detection/fp"], flat["counts/frames"]) == (1, 1, 4)
    assert flat["detection/map_large"] == 1


def test_supervisions_tracks():
    def video(*ids):
        return [SimpleNamespace(xyxy=[[0, 0, 9, 9]], class_id=[0], tracker_id=[n]) for n in ids]

    method = score(video(5, 5, 6, 6), video(1, 1, 1, 1), "mot").methods[0]
    assert (method["mot"].overall["idf1"], len(method.listing("switches"))) == (0.5, 1)


@pytest.mark.parametrize(
    ("computed", "truth", "cause"),
    [
        ([IMAGE], [IMAGE] * 2, "computed has 1 image, and truth has 2"),
        ([IMAGE], COCO, "which image"),
        ([IMAGE, IMAGE | {"boxes": [0, 0, 9, 9]}], None, "image 1: boxes has the shape (4,)"),
        ([IMAGE, IMAGE | {"labels": [1, 2]}], None, "image 1: labels has the shape (2,)"),
        ([IMAGE, IMAGE | {"boxes": [[0, 0, 9], [1]]}], None, "image 1"),
        ([IMAGE, IMAGE | {"boxes": [[20, 20, 9, 9]]}], None, "image 1: a box ends before"),
        ([IMAGE, IMAGE | {"boxes": [[0, np.nan, 9, 9]]}], None, "image 1: boxes holds NaN"),
        ([IMAGE, IMAGE | {"scores": [np.nan]}], None, "image 1: scores holds NaN"),
        ([IMAGE, IMAGE | {"scores": ["high"]}], None, "image 1: scores should be numbers"),
        ([IMAGE, IMAGE | {"scores": None}], None, "image 1: it has no scores"),
        ([IMAGE, None], None, "image 1: it has no boxes"),
        (np.ones((2, 6)), COCO, "7 columns"),
        (np.array([[1] * 7, [1] * 6 + [np.nan]]), COCO, "row 2"),
        (np.array([[1] * 7, [2] * 7]), COCO, "result 2: no image has the id"),
        ([RESULT, RESULT | {"score": np.nan}], COCO, "annotation 2: score"),
        (TRUTH.assign(score=[0.5, np.nan]), TRUTH, "line 3: the score is missing"),
        (TRUTH.assign(left=[0, np.nan]), TRUTH, "line 3: a coordinate is empty"),
        (TRUTH.assign(left=[0, np.inf]), TRUTH, "line 3"),
    ],
)
def test_a_bad_array_names_its_image_or_row(computed, truth, cause):
    assert cause in refusal(score, computed, [IMAGE] * 2 if truth is None else truth, "prc")


def test_a_32_bit_score_in_cocos_list_reaches_its_own_threshold():
    box = {"image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9]}
    truth = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": 1, "name": "cod"}],
        "annotations": [{"id": 1, **box}],
    }
    found = score([box | {"score": np.float32(0.7)}], truth, "prc", Settings(threshold=0.7))
    assert found.methods[0]["detection"].overall["tp"] == 1
