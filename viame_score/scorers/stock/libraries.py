"""Plain use of pycocotools, motmetrics and TrackEval. It imports nothing of viame-score."""

import io
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout
from copy import copy, deepcopy
from typing import Any

import motmetrics
import numpy as np
from numpy.typing import NDArray
from pycocotools import mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

Matrix = NDArray[Any]
MOT_METRICS = [
    "idf1", "mota", "motp", "idp", "idr", "recall", "precision", "num_unique_objects",
    "mostly_tracked", "partially_tracked", "mostly_lost", "num_false_positives", "num_misses",
    "num_switches", "num_fragmentations", "num_transfer", "num_ascend", "num_migrate",
]  # fmt: skip
TRACK_EVAL_METRICS = {
    "hota": "HOTA", "deta": "DetA", "assa": "AssA", "loca": "LocA", "idf1": "IDF1", "mota": "MOTA",
    "num_switches": "IDSW", "num_fragmentations": "Frag", "mostly_tracked": "MT",
}  # fmt: skip
ANY_OVERLAP = 1e-12  # at a threshold of 0, the libraries would match boxes that do not touch


def box_iou(first: Sequence[Any], second: Sequence[Any]) -> Matrix:
    """The matrix of IoU between two lists of x, y, width, height."""
    iou = mask.iou(list(first), list(second), [0] * len(second))
    return np.reshape(iou, (len(first), len(second)))


def coco_matching(
    truth: dict[str, Any],
    results: list[dict[str, Any]],
    overlaps: Sequence[float],
    kind: Any = COCOeval,
) -> COCOeval:
    """Run COCOeval's matching at some overlaps.

    It has no cap on the boxes in an image. `kind` may be a subclass that measures overlap.
    """
    with redirect_stdout(io.StringIO()):
        true_set, computed_set = COCO(), COCO()
        true_set.dataset, computed_set.dataset = deepcopy(truth), {"annotations": []}
        true_set.createIndex()
        if results:  # loadRes fails on an empty list
            computed_set = true_set.loadRes([dict(entry) for entry in results])
        run = kind(true_set, computed_set, "bbox")
        run.params.iouThrs = np.maximum(overlaps, ANY_OVERLAP)
        run.params.maxDets = [max(len(results), 1)]
        run.params.areaRng[0][1] = run.params.areaRng[-1][1] = np.inf
        run.evaluate()
    return run


def coco_curves(run: COCOeval, score_key: str = "score") -> tuple[Matrix, Matrix]:
    """AP and recall by overlap, category and size; NaN where there is no truth.

    COCOeval leaves equal scores in the order of their images. Here false alarms go first among the
    results that have one value of `score_key`, which makes a tie one point on the curve.
    """
    images = len(run.params.imgIds)
    blocks = [run.evalImgs[i : i + images] for i in range(0, len(run.evalImgs), max(images, 1))]
    joined = [_joined([image for image in block if image], run, score_key) for block in blocks]
    shape = len(run.params.iouThrs), len(run.params.catIds), len(run.params.areaRng)
    ap, recall = np.full(shape, np.nan), np.full(shape, np.nan)
    if not joined:
        return ap, recall
    for step in range(shape[0]):
        single = copy(run)
        single.params = copy(run.params)
        single.params.iouThrs = run.params.iouThrs[[step]]
        single.evalImgs = [None] * len(run.evalImgs)
        single.evalImgs[::images] = [_false_alarms_first(image, step) for image in joined]
        with redirect_stdout(io.StringIO()):
            single.accumulate()
        ap[step] = single.eval["precision"][0, ..., 0].mean(axis=0)
        recall[step] = single.eval["recall"][0, ..., 0]
    return np.where(ap < 0, np.nan, ap), np.where(recall < 0, np.nan, recall)


def _joined(images: list[dict[str, Any]], run: COCOeval, score_key: str) -> dict[str, Any] | None:
    """One category's matches in all its images, as if they were one."""
    if not images:
        return None
    keys = ("dtMatches", "dtIgnore", "gtIgnore")
    scores = [run.cocoDt.anns[i][score_key] for image in images for i in image["dtIds"]]
    joined = {key: np.concatenate([image[key] for image in images], axis=-1) for key in keys}
    return joined | {"dtScores": np.array(scores)}


def _false_alarms_first(image: dict[str, Any] | None, step: int) -> dict[str, Any] | None:
    if image is None:
        return None
    order = np.argsort(image["dtMatches"][step] > 0, kind="stable")
    return image | {
        "dtScores": image["dtScores"][order],
        "dtMatches": image["dtMatches"][[step]][:, order],
        "dtIgnore": image["dtIgnore"][[step]][:, order],
    }


def coco_counts(run: COCOeval) -> dict[int, dict[str, int]]:
    """Each category's tp, fp and fn, at the first overlap."""
    counts = {category: {"tp": 0, "fp": 0, "fn": 0} for category in run.params.catIds}
    for image in filter(None, run.evalImgs):
        if image["aRng"] == run.params.areaRng[0]:
            is_hit = image["dtMatches"][0][~image["dtIgnore"][0].astype(bool)] > 0
            count = counts[image["category_id"]]
            count["tp"] += int(is_hit.sum())
            count["fp"] += int((~is_hit).sum())
            count["fn"] += int((image["gtIgnore"] == 0).sum() - is_hit.sum())
    return counts


def clear_mot(sequences: Iterable[Iterable[tuple[Any, Any, Matrix]]]) -> dict[str, float]:
    """motmetrics' own metrics for the sequences together. Its `motp` is a distance.

    A sequence is its frames: the true ids, the computed ids, and the distances between them.
    """
    accumulators = []
    for frames in sequences:
        accumulators.append(motmetrics.MOTAccumulator(auto_id=True))
        for true_ids, computed_ids, distances in frames:
            accumulators[-1].update(true_ids, computed_ids, distances)
    wanted = [*MOT_METRICS, "num_detections"]
    host = motmetrics.metrics.create()
    table = host.compute_many(accumulators, metrics=wanted, generate_overall=True)
    values = {name: float(table[name].iloc[-1]) for name in MOT_METRICS}
    # One sequence without a match would make its overall distance undefined.
    matched = table[:-1].query("num_detections > 0")
    if len(matched):
        values["motp"] = float(np.average(matched["motp"], weights=matched["num_detections"]))
    return values


def track_eval(
    sequences: Iterable[Iterable[tuple[Any, Any, Matrix]]], least_overlap: float
) -> dict[str, float]:
    """TrackEval's own figures for the sequences together, as its leaderboards have them.

    A sequence is its frames: the true ids, the computed ids, and the overlaps between them.
    """
    with redirect_stdout(io.StringIO()):
        from trackeval.metrics import CLEAR, HOTA, Identity

    config = {"THRESHOLD": max(least_overlap, ANY_OVERLAP), "PRINT_CONFIG": False}
    by_metric: dict[Any, dict[int, Any]] = {
        m: {} for m in (HOTA(), CLEAR(config), Identity(config))
    }
    for number, frames in enumerate(sequences):
        true_ids, computed_ids, overlaps = zip(*frames, strict=True)
        data: dict[str, Any] = {"num_timesteps": len(overlaps), "similarity_scores": overlaps}
        for side, ids in (("gt", true_ids), ("tracker", computed_ids)):
            every = np.unique(np.concatenate(ids))  # it wants them numbered from 0
            data[f"{side}_ids"] = [np.searchsorted(every, own) for own in ids]
            data |= {f"num_{side}_ids": len(every), f"num_{side}_dets": sum(map(len, ids))}
        for metric, results in by_metric.items():
            results[number] = metric.eval_sequence(data)
    found: dict[str, Any] = {}
    for metric, results in by_metric.items():
        found |= metric.combine_sequences(results)
    return {ours: float(np.mean(found[theirs])) for ours, theirs in TRACK_EVAL_METRICS.items()}
