import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from tests.helpers import DETECTIONS, GROUNDTRUTH, row, run, write
from tests.surveys import as_csv, make_survey, surveys
from viame_score import Settings, score, verify
from viame_score.matching import clear, coco
from viame_score.scene.geometry import boxes
from viame_score.scorers.stock import spot_check

OPTIONS = [
    {},
    {"per_class": True, "threshold": 0.4},
    {"iou_thresh": 0, "per_class": True, "top_class": True},
    {"iou_thresh": 0.7},
    {"match": "cover"},
    {"match": "distance", "max_distance": 8},
    {"match": "frame"},
]


def write_videos(*videos):
    for number, video in enumerate(videos):
        write(f"c/{number}.csv", as_csv(video.computed))
        write(f"t/{number}.csv", as_csv(video.truth))


@settings(max_examples=15)
@given(surveys(ties=True), surveys(ties=True, frames=8), st.sampled_from(OPTIONS))
def test_the_stock_scorers_agree_even_on_ties(first, second, options):
    write_videos(first, second)
    table = verify("c", "t", Settings(**options)).table
    assert table[~table["agrees"]].to_dict("records") == []


@pytest.mark.parametrize(
    ("module", "name", "fault", "metric"),
    [
        (coco, "average_precision", lambda right: lambda *a: right(*a) + 1e-6, "map"),
        (clear, "match", lambda right: lambda *a: right(*a) & (a[0].frame > 9), "mota"),
        (boxes, "shared_area", lambda right: lambda *a: right(*a) * 0.99, "motp"),
    ],
)
def test_a_planted_fault_gives_exit_code_1(monkeypatch, module, name, fault, metric):
    monkeypatch.setattr(module, name, fault(getattr(module, name)))
    done = run("verify", DETECTIONS, GROUNDTRUTH, "-o", "out")
    assert done.exit_code == 1
    assert "DIFFERS" in done.stdout
    assert metric in pd.read_csv("out/verify.csv").query("not agrees")["metric"].tolist()


def test_plain_pycocotools_repeats_our_map_from_the_kept_files():
    assert run("verify", DETECTIONS, GROUNDTRUTH, "-o", "out").exit_code == 0
    truth = COCO("out/coco/truth.json")
    plain = COCOeval(truth, truth.loadRes("out/coco/computed.json"), "bbox")
    plain.evaluate()
    plain.accumulate()
    precision = plain.eval["precision"][0, :, :, 0, -1]
    ours = score(DETECTIONS, GROUNDTRUTH, "prc").methods[0]["prc"].overall["map"]
    assert precision[precision >= 0].mean() == pytest.approx(ours, abs=1e-12)


@pytest.mark.parametrize("match", ["iou", "cover"])
def test_crowds_are_handed_over_as_crowds(match):
    boxes = [[0, 0, 10, 10], [50, 0, 100, 100], [60, 10, 10, 10], [140, 0, 20, 10], [0, 0, 9, 10]]
    entries = [{"image_id": 1, "category_id": 1, "bbox": box} for box in boxes]
    truth = {
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": 1, "name": "cod"}],
        "annotations": [{"id": 1, **entries[0]}, {"id": 2, "iscrowd": 1, **entries[1]}],
    }
    found = [{"score": 1 - i / 10, **entry} for i, entry in enumerate(entries[2:])]
    done = verify(found, truth, Settings(match=match))
    assert done.agrees
    assert done.table.query("`class` == 'cod' and metric == 'fp'")["stock"].tolist() == [0]


@pytest.mark.parametrize(("frames", "limit"), [(40, "MOST_BOXES"), (1, "MOST_PAIRS")])
def test_a_large_job_is_checked_on_a_seeded_part(monkeypatch, frames, limit):
    write_videos(*(make_survey(seed, 30, frames, 60) for seed in range(2)))
    monkeypatch.setattr(spot_check, limit, 150)
    done = verify("c", "t")
    assert done.agrees
    assert any("too large for pycocotools" in note for note in done.notes)
    assert done.table.equals(verify("c", "t").table)
    whole = score("c", "t", "prc").methods[0]["prc"].overall["tp"]
    assert 0 < done.table.query("metric == 'tp'")["stock"].iloc[0] < whole


@pytest.mark.parametrize(("computed", "truth"), [("", row()), (row(), ""), ("", "")])
def test_empty_files(computed, truth):
    done = run("verify", write("c.csv", computed), write("t.csv", truth), "--json", "-o", "out")
    assert json.loads(done.stdout)["agrees"]
    assert np.isin(["tp", "map"], pd.read_csv("out/verify.csv")["metric"]).all()
