"""Plain use of the established scorers, with none of the product's code."""

import motmetrics
import numpy as np
import pytest
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

MOT_METRICS = [
    "idf1", "mota", "motp", "idp", "idr", "recall", "precision", "num_unique_objects",
    "mostly_tracked", "partially_tracked", "mostly_lost", "num_false_positives", "num_misses",
    "num_switches", "num_fragmentations", "num_transfer", "num_ascend", "num_migrate",
]  # fmt: skip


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
    """A finished COCOeval of the boxes as one class. Annotation ids are list positions plus 1."""
    images = [{"id": f} for f in sorted({box.frame for box in survey.truth + survey.computed})]
    datasets = []
    for boxes in (survey.truth, survey.computed):
        common = {"category_id": 1, "iscrowd": 0, "area": 1}
        annotations = [
            {"id": i, "image_id": box.frame, "bbox": xywh(box), "score": box.score, **common}
            for i, box in enumerate(boxes, 1)
        ]
        dataset = COCO()
        dataset.dataset = {"images": images, "categories": [{"id": 1}], "annotations": annotations}
        dataset.createIndex()
        datasets.append(dataset)
    run = COCOeval(*datasets, "bbox")
    run.params.iouThrs = np.maximum(thresholds, 1e-12)
    run.params.areaRng, run.params.maxDets = [[0, 2]], [10**6]
    run.evaluate()
    run.accumulate()
    return run


def average_precisions(survey, thresholds):
    return coco(survey, thresholds).eval["precision"].mean(axis=(1, 2, 3, 4))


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
    values = motmetrics.metrics.create().compute(accumulator, metrics=MOT_METRICS).iloc[0].to_dict()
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
