"""Synthetic surveys in the hands of the established scorers, with none of our scoring code."""

import motmetrics
import numpy as np
import pytest
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

ANY_OVERLAP = 1e-12  # at a threshold of 0, pycocotools would match boxes that do not touch
MOT_METRICS = (
    "idf1 mota motp idp idr recall precision num_unique_objects mostly_tracked partially_tracked "
    "mostly_lost num_false_positives num_misses num_switches num_fragmentations num_transfer "
    "num_ascend num_migrate"
)


def xywh(box):
    left, top, right, bottom = box.corners
    return [left, top, right - left, bottom - top]


def frames(survey):
    """Each frame's truth boxes and computed boxes, in id order, and their IoU matrix."""
    for frame in sorted({box.frame for box in survey.truth + survey.computed}):
        truth, computed = (
            sorted((box for box in side if box.frame == frame), key=lambda box: box.track)
            for side in (survey.truth, survey.computed)
        )
        iou = mask.iou(list(map(xywh, truth)), list(map(xywh, computed)), [0] * len(computed))
        yield truth, computed, np.reshape(iou, (len(truth), len(computed)))


def coco(survey, thresholds):
    """A COCOeval of the boxes as one class. Annotation ids are list positions plus 1."""
    images = [{"id": f} for f in sorted({box.frame for box in survey.truth + survey.computed})]
    sides = []
    for listed in (survey.truth, survey.computed):
        entries = [
            {"id": number, "image_id": box.frame, "bbox": xywh(box), "score": box.score}
            | {"category_id": 1, "iscrowd": 0, "area": 1}
            for number, box in enumerate(listed, 1)
        ]
        sides.append(COCO())
        sides[-1].dataset = {"images": images, "categories": [{"id": 1}], "annotations": entries}
        sides[-1].createIndex()
    run = COCOeval(*sides, "bbox")
    run.params.iouThrs = np.maximum(thresholds, ANY_OVERLAP)
    run.params.maxDets = [len(survey.computed) + 1]
    run.params.areaRng = [[0, np.inf]]
    run.evaluate()
    return run


def average_precisions(survey, thresholds):
    """At each threshold. COCOeval gets the images as one, with false alarms first among ties."""
    if not survey.truth:
        return np.full(len(thresholds), np.nan)
    found = []
    for threshold in thresholds:
        run = coco(survey, [threshold])
        images = list(filter(None, run.evalImgs))
        keys = "dtScores", "dtMatches", "dtIgnore", "gtIgnore"
        joined = {key: np.concatenate([image[key] for image in images], axis=-1) for key in keys}
        order = np.argsort(joined["dtMatches"][0] > 0, kind="stable")
        joined |= {key: joined[key][..., order] for key in keys[:3]}
        run.evalImgs = [joined] + [None] * (len(run.evalImgs) - 1)
        run.accumulate()
        found.append(run.eval["precision"].mean())
    return np.array(found)


def matched_pairs(survey, threshold):
    return [
        (survey.truth[int(true) - 1], survey.computed[found - 1])
        for image in filter(None, coco(survey, [threshold]).evalImgs)
        for found, true in zip(image["dtIds"], image["dtMatches"][0], strict=True)
        if true
    ]


def mot(survey, threshold=0.5):
    accumulator = motmetrics.MOTAccumulator(auto_id=True)
    for truth, computed, iou in frames(survey):
        distances = np.where((iou >= threshold) & (iou > 0), 1 - iou, np.nan)
        accumulator.update([b.track for b in truth], [b.track for b in computed], distances)
    table = motmetrics.metrics.create().compute(accumulator, metrics=MOT_METRICS.split())
    values = table.iloc[0].astype(float).to_dict()
    return values | {"motp": 1 - values["motp"]}


def hota(*sequences):
    metric, results = pytest.importorskip("trackeval.metrics").HOTA(), {}
    for number, survey in enumerate(sequences):
        steps = list(frames(survey))
        data = {"similarity_scores": [iou for _, _, iou in steps]}
        for side, (prefix, boxes) in enumerate(
            (("gt", survey.truth), ("tracker", survey.computed))
        ):
            ids = sorted({box.track for box in boxes})
            data[f"{prefix}_ids"] = [
                np.searchsorted(ids, [b.track for b in step[side]]) for step in steps
            ]
            data[f"num_{prefix}_ids"], data[f"num_{prefix}_dets"] = len(ids), len(boxes)
        results[number] = metric.eval_sequence(data)
    combined = metric.combine_sequences(results)
    values = {name.lower(): combined[name].mean() for name in ("HOTA", "DetA", "AssA", "LocA")}
    return values if combined["HOTA_TP"].any() else values | {"loca": None}
