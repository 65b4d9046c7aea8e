"""Arrays for each image, in stand-ins for each library's own types."""

from enum import Enum
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from pycocotools import mask as coco_mask

from tests.helpers import refusal
from viame_score import Evaluator, Settings, score
from viame_score.formats import by_image

BOX = [[0, 0, 40, 40]]
TRUTH = [{"boxes": BOX, "labels": [1]}]
Format = Enum("Format", "XYWH CXCYWH XYWHR")


class Tensor(np.ndarray):
    def detach(self):
        return self

    def cpu(self):
        return self


def tensor(values, layout=None):
    made = np.array(values, np.float32).view(Tensor)
    if layout:
        made.format = layout
    return made


def detection(computed, truth=TRUTH, **settings):
    return score(computed, truth, "prc", Settings(**settings)).methods[0].detection


@given(arrays(bool, (4, 5)))
def test_a_masks_runs_are_those_of_pycocotools(mask):
    [image] = by_image.checked([{"boxes": BOX, "masks": mask[None]}], "c")
    [(size, runs)] = image.masks
    ours = coco_mask.frPyObjects({"size": list(size), "counts": runs}, *size)
    assert ours == coco_mask.encode(np.asfortranarray(mask, np.uint8))


def test_masks_are_matched():
    row, column = np.indices((40, 40))
    truth = [{**TRUTH[0], "masks": (row < column)[None]}]
    for mask, hits in ((row > column, 0), (row < column, 1)):
        computed = [{**TRUTH[0], "masks": tensor(0.2 + 0.6 * mask[None, None])}]
        assert detection(computed, truth, match="polygon").overall["tp"] == hits
    notes = score(TRUTH, truth, "prc", Settings(match="polygon")).notes
    assert "computed side has no outline" in " ".join(notes)
    assert "not as many masks" in refusal(detection, [{**TRUTH[0], "masks": [row, row]}])


def test_a_stated_format_is_used():
    truth = [{"boxes": [[10, 10, 50, 30]], "labels": [1]}]
    for box, layout in (([10, 10, 40, 20], Format.XYWH), ([30, 20, 40, 20], Format.CXCYWH)):
        computed = [{"boxes": tensor([box], layout), "labels": [1]}]
        assert detection(computed, truth, iou_thresh=1).overall["tp"] == 1
    assert "XYWHR" in refusal(detection, [{"boxes": tensor(BOX, Format.XYWHR)}])


def test_ultralytics_results_go_by_name_unless_the_truth_has_only_ids():
    boxes = SimpleNamespace(xyxy=tensor(BOX), cls=tensor([1]), conf=tensor([0.7]), id=None)
    results = [SimpleNamespace(boxes=boxes, names={1: "cod"}, masks=None, obb=None)]
    for computed, label in ((results, 1), (results, "cod"), ([boxes], 1)):
        found = detection(computed, [{"boxes": BOX, "labels": [label]}], threshold=0.7)
        assert found.classes["tp"].to_dict() == {str(label): 1}
    assert detection(results, threshold=0.71).overall["tp"] == 0


def test_turned_boxes_are_outlines():
    def turned(*corners):
        data = {"xyxyxyxy": np.array([corners])}
        return [SimpleNamespace(xyxy=np.array(BOX), class_id=np.array([1]), data=data)]

    falling = turned((0, 4), (4, 0), (40, 36), (36, 40))
    rising = turned((36, 0), (40, 4), (4, 40), (0, 36))
    assert [detection(rising, falling, match=m).overall["tp"] for m in ("iou", "polygon")] == [1, 0]


def test_track_ids_are_used_and_other_keys_are_named():
    def frames(ids):
        return [{**TRUTH[0], "tracker_id": [n], "image_id": 7} for n in ids]

    [method] = score(frames([1, 1, 2, 2]), frames([5] * 4), "mot").methods
    assert (method.mot.overall["idf1"], method.inputs["truth"].unused) == (0.5, {"image_id"})
    assert "Call it scores" in refusal(detection, [{**TRUTH[0], "score": [0.5]}])
    assert "list of batches" in refusal(detection, TRUTH, [TRUTH])


@pytest.mark.parametrize("labels", [{1: "cod"}, ["ray", "cod"]])
def test_labels_name_the_ids(labels):
    assert detection(TRUTH, labels=labels).classes["tp"].to_dict() == {"cod": 1}
    assert "also have 1" in refusal(detection, TRUTH, labels=["cod"])


def test_an_evaluator_copies_its_batches_and_gives_the_same_keys_in_every_epoch():
    evaluator, boxes = Evaluator("all"), np.array(BOX)
    evaluator.update([{"boxes": boxes, "labels": [2], "scores": [0.9]}], TRUTH)
    boxes += 100
    evaluator.update([{"boxes": []}], TRUTH)
    first = evaluator.compute().flat()
    assert first["operating_point/detection/recall"] == 0.5
    evaluator.reset()
    evaluator.update([{"boxes": []}], TRUTH)
    later = evaluator.compute().flat()
    assert later.keys() == first.keys()
    assert np.isnan(later["detection/precision"])
    assert "pair by position" in refusal(evaluator.update, [], TRUTH)


def test_supervisions_own_detections():
    supervision = pytest.importorskip("supervision")
    row, column = np.indices((40, 40))

    def frames(mask, ids):
        data = {"class_name": np.array(["cod"]), "camera": np.array(["left"])}
        fields = {"xyxy": np.array(BOX, float), "class_id": np.array([3]), "mask": mask[None]}
        seen = [supervision.Detections(**fields, tracker_id=np.array([n]), data=data) for n in ids]
        return [*seen, supervision.Detections.empty()]

    truth, settings = frames(row < column, [5] * 4), Settings(match="polygon")
    [same] = score(frames(row < column, [1, 1, 2, 2]), truth, ["prc", "mot"], settings).methods
    assert same.detection.classes["tp"].to_dict() == {"cod": 4}
    assert (same.mot.overall["idf1"], same.inputs["truth"].unused) == (0.5, {"camera"})
    assert detection(frames(row > column, [1] * 4), truth, match="polygon").overall["tp"] == 0
