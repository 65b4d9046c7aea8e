"""Synthetic surveys in the hands of the established scorers, with none of our scoring code."""

import numpy as np
import pytest

from viame_score.scorers.stock import libraries as stock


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
        yield truth, computed, stock.box_iou(list(map(xywh, truth)), list(map(xywh, computed)))


def coco(survey, thresholds):
    """A COCOeval of the boxes as one class. Annotation ids are list positions plus 1."""
    images = [{"id": f} for f in sorted({box.frame for box in survey.truth + survey.computed})]
    truth, found = (
        [{"image_id": b.frame, "category_id": 1, "bbox": xywh(b), "score": b.score} for b in boxes]
        for boxes in (survey.truth, survey.computed)
    )
    truth = [{"id": i, "iscrowd": 0, "area": 1, **box} for i, box in enumerate(truth, 1)]
    dataset = {"info": {}, "images": images, "categories": [{"id": 1}], "annotations": truth}
    return stock.coco_matching(dataset, found, thresholds)


def average_precisions(survey, thresholds):
    return stock.coco_curves(coco(survey, thresholds))[0][:, 0, 0]


def matched_pairs(survey, threshold):
    return [
        (survey.truth[int(true) - 1], survey.computed[found - 1])
        for image in filter(None, coco(survey, [threshold]).evalImgs)
        if image["aRng"] == [0, np.inf]
        for found, true in zip(image["dtIds"], image["dtMatches"][0], strict=True)
        if true
    ]


def mot(survey, threshold=0.5):
    steps = []
    for truth, computed, iou in frames(survey):
        distances = np.where((iou >= threshold) & (iou > 0), 1 - iou, np.nan)
        steps.append(([b.track for b in truth], [b.track for b in computed], distances))
    values = stock.clear_mot([steps])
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
