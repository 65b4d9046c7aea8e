"""Crowds and masks against stock pycocotools, and distractors against TrackEval."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from tests.helpers import assert_includes, refusal, write
from tests.oracles import xywh
from tests.surveys import surveys
from viame_score import Settings, score

SIDE = 40
OVERLAPS = np.linspace(0.5, 0.95, 10)


def synthetic_coco(seed, with_masks):
    """Truth with crowds, and results that copy it loosely or lie inside it."""
    rng = np.random.default_rng(seed)

    def shape(box):
        left, top, width, height = box.tolist()
        if not with_masks:
            return {"bbox": (box + rng.random(4) / 2).tolist()}
        pixels = np.zeros((SIDE, SIDE), np.uint8, order="F")
        pixels[top : top + height, left : left + width] = 1
        pixels[rng.random(pixels.shape) < 0.03] = 0
        pixels[top, left] = 1
        return {
            "segmentation": {"size": [SIDE] * 2, "counts": mask.encode(pixels)["counts"].decode()}
        }

    truth, found = [], []
    for number in range(1, 16):
        place = {"image_id": int(rng.integers(1, 4)), "category_id": int(rng.integers(1, 3))}
        box = np.append(rng.integers(1, 12, 2), rng.integers(10, 25, 2))
        is_crowd = int(number > 1 and rng.random() < 0.3)
        truth.append({"id": number, "iscrowd": is_crowd, "area": 1, **place, **shape(box)})
        for _ in range(rng.integers(0, 4)):
            guess = box + rng.integers(-1, 2, 4) - [0, 0, 5 * (rng.random() < 0.3), 0]
            other = {"category_id": 1} if rng.random() < 0.2 else {}
            found.append(place | other | shape(guess) | {"score": rng.random()})
    images = [{"id": i, "file_name": f"{i}.png", "width": SIDE, "height": SIDE} for i in (1, 2, 3)]
    categories = [{"id": 1, "name": "cod"}, {"id": 2, "name": "ray"}]
    write("t.json", json.dumps({"images": images, "categories": categories, "annotations": truth}))
    write("c.json", json.dumps(found))


def stock_aps(kind, use_classes=True):
    """The mean AP at each of COCO's overlaps."""
    truth = COCO("t.json")
    truth.dataset["info"] = {}
    run = COCOeval(truth, truth.loadRes("c.json"), kind)
    run.params.areaRng, run.params.maxDets = [[0, 1e9]], [1000]
    run.params.useCats = use_classes
    run.evaluate()
    run.accumulate()
    return [ap[ap >= 0].mean() for ap in run.eval["precision"]]


@given(st.integers(0, 2**32), st.booleans(), st.integers(0, 9))
def test_crowds_and_masks_equal_pycocotools_at_every_overlap(seed, with_masks, step):
    synthetic_coco(seed, with_masks)
    kind, match = ("segm", "polygon") if with_masks else ("bbox", "iou")
    aps = stock_aps(kind)
    expected = {"map": aps[step], "map75": aps[5], "map50_95": np.mean(aps)}
    expected["ap"] = stock_aps(kind, use_classes=False)[step]
    found = score("c.json", "t.json", "prc", Settings(match=match, iou_thresh=OVERLAPS[step]))
    assert_includes(found.methods[0]["detection"].overall, expected)


@pytest.mark.parametrize("mode", ["all", "sweep"])
def test_a_class_that_only_crowds_have_is_scored_in_every_mode(mode):
    place = {"image_id": 1, "category_id": 1}
    crowd = {"id": 1, "bbox": [0, 0, 50, 50], "iscrowd": 1, **place}
    content = {"images": [{"id": 1}], "categories": [{"id": 1, "name": "cod"}]}
    write("t.json", json.dumps(content | {"annotations": [crowd]}))
    write("c.json", json.dumps([{"bbox": [5, 5, 9, 9], "score": 0.5, **place}]))
    found = score("c.json", "t.json", mode, Settings(filter_estimator="count"))
    assert any(note.startswith("1 crowd region removed 1 box") for note in found.notes)


@pytest.mark.parametrize(("match", "false_alarms"), [("iou", 1), ("polygon", 1), ("cover", 0)])
def test_a_box_without_area_lies_in_a_crowd_only_if_the_rule_takes_points(match, false_alarms):
    place = {"image_id": 1, "category_id": 1}
    crowd = {"id": 1, "bbox": [0, 0, 50, 50], "iscrowd": 1, **place}
    content = {"images": [{"id": 1}], "categories": [{"id": 1, "name": "cod"}]}
    write("t.json", json.dumps(content | {"annotations": [crowd]}))
    write("c.json", json.dumps([{"bbox": [5, 5, 0, 9], "score": 0.5, **place}]))
    found = score("c.json", "t.json", "prc", Settings(match=match))
    assert found.methods[0]["detection"].overall["fp"] == false_alarms


@pytest.mark.parametrize("counts", ["0`", "2120", [5, 5], [1601, -1]])
def test_a_mask_that_does_not_fill_its_image_is_refused(counts):
    synthetic_coco(0, with_masks=True)
    found = json.loads(Path("c.json").read_text())
    found[0]["segmentation"]["counts"] = counts
    write("c.json", json.dumps(found))
    assert "c.json, annotation 1" in refusal(score, "c.json", "t.json", "prc")


@given(surveys(), st.integers(0, 2**32))
def test_distractors_equal_trackevals_preprocessing(survey, seed):
    trackeval = pytest.importorskip("trackeval")
    kinds = np.random.default_rng(seed).choice([1, 1, 1, 2, 3, 7, 8, 12], 20)

    def lines(boxes, ending):
        rows = ([b.frame + 1, b.track + 1, *xywh(b), ending(kinds[b.track % 20])] for b in boxes)
        return [",".join(map(str, row)) + "\n" for row in rows]

    anchor = ["30,99,0,0,9,9,1,1,1\n"]  # TrackEval cannot read an empty file
    truth = lines(survey.truth, lambda kind: f"{int(kind == 1)},{kind},1") + anchor
    computed = lines(survey.computed, lambda _: "1,-1,-1") + anchor
    files = write("c/model/data/s.txt", computed), write("t/s/gt/gt.txt", truth)
    config = {"GT_FOLDER": "t", "TRACKERS_FOLDER": "c", "SEQ_INFO": {"s": 30}}
    dataset = trackeval.datasets.MotChallenge2DBox(config | {"SKIP_SPLIT_FOL": True})
    data = dataset.get_preprocessed_seq_data(dataset.get_raw_seq_data("model", "s"), "pedestrian")

    [ours] = score(*files, ["mot", "hota"], Settings(all_frames=True)).methods
    tracked = ours["mot"].overall
    kept = tracked["num_objects"] - tracked["num_misses"] + tracked["num_false_positives"]
    assert (tracked["num_objects"], kept) == (data["num_gt_dets"], data["num_tracker_dets"])
    expected = trackeval.metrics.HOTA().eval_sequence(data)["HOTA"].mean()
    assert ours["hota"].overall["hota"] == pytest.approx(expected)

    stock = score(*files, "hota", Settings(all_frames=True, engine="stock")).methods[0].hota.overall
    alone = {"HOTA": expected}
    for metric in (trackeval.metrics.CLEAR, trackeval.metrics.Identity):
        alone |= metric({"PRINT_CONFIG": False}).eval_sequence(data)
    keys = {"hota": "HOTA", "idf1": "IDF1", "mota": "MOTA", "num_switches": "IDSW"}
    keys |= {"num_fragmentations": "Frag", "mostly_tracked": "MT"}
    assert [stock[key] for key in keys] == pytest.approx([alone[key] for key in keys.values()])


@pytest.mark.parametrize(
    ("truth", "false_alarms"),
    [("mot2024/gt.txt", 1), ("MOT20/train/a/gt/gt.txt", 1), ("MOT20-01/gt/gt.txt", 0)],
)
def test_the_extra_distractor_goes_by_the_sequences_name(truth, false_alarms):
    write(truth, "1,1,10,10,20,20,1,1,1\n1,2,100,10,20,20,0,6,1\n")
    write("c.txt", "1,1,10,10,20,20,1,-1,-1,-1\n1,2,100,10,20,20,1,-1,-1,-1\n")
    assert score("c.txt", truth, "mot").flat()["mot/num_false_positives"] == false_alarms


@pytest.mark.parametrize(("key", "misses"), [("ignore", 0), ("iscrowd", 0), ("other", 1)])
def test_a_box_that_coco_ignores_is_no_animal(key, misses):
    box = {"id": 1, "image_id": 1, "category_id": 1, "bbox": [0, 0, 9, 9], key: 1}
    truth = {"images": [{"id": 1, "file_name": "a.png"}], "annotations": [box]}
    truth["categories"] = [{"id": 1, "name": "cod"}]
    assert score([], truth, "prc").flat()["detection/fn"] == misses
