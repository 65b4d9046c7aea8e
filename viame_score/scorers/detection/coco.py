"""The adapter to pycocotools, whose `COCOeval` decides contested matches and computes AP."""

import io
from contextlib import redirect_stdout
from itertools import pairwise

import numpy as np
from pycocotools.cocoeval import COCOeval

from ...columns import Floats, Ints, Mask, run_starts
from ...scene.overlaps import Overlaps
from ...scene.scene import View
from ..graph import contested

ANY_AREA = [0, np.inf]
# COCOeval's time is the square of an image's boxes plus a fixed cost; this size balances them.
BOXES_PER_CALL = 12


def match(view: View, pairs: Overlaps) -> Mask:
    """Which of the candidate pairs COCO's matching takes: best score first, one to one."""
    matched = ~contested(pairs.truth, pairs.computed)
    rest = np.flatnonzero(~matched)
    box = pairs.computed[rest]
    rest = rest[np.lexsort((box, -view.computed.score[box], view.computed.frame[box]))]
    starts = np.flatnonzero(run_starts(pairs.computed[rest]))[::BOXES_PER_CALL]

    # The matching is greedy, so it can go a few boxes at a time, among the truth still free.
    evaluator = _evaluator()
    free = np.ones(len(view.truth), bool)
    for start, stop in pairwise([*starts, len(rest)]):
        batch = rest[start:stop]
        batch = batch[free[pairs.truth[batch]]]
        if len(batch):
            taken = batch[_evaluate_image(evaluator, pairs, batch)]
            matched[taken] = True
            free[pairs.truth[taken]] = False
    return matched


def average_precision(score: Floats, hit: Mask, truth_count: int) -> float:
    """COCO's 101-point AP of boxes sorted by falling score; NaN without truth."""
    if not truth_count:
        return np.nan
    # Putting false alarms first among equal scores makes a tie one point on the curve.
    order = np.argsort(2 * np.cumsum(run_starts(score)) + hit, kind="stable")
    hit = hit[order]
    evaluator = _evaluator()
    ranked = _deciding_length(hit, truth_count, evaluator.params.recThrs)
    evaluator.params.maxDets = [max(ranked, 1)]
    evaluator._paramsEval = evaluator.params
    evaluator.evalImgs = [
        {
            "dtScores": score[:ranked],
            "dtMatches": hit[None, :ranked],
            "dtIgnore": np.zeros((1, ranked), bool),
            "gtIgnore": np.zeros(truth_count, bool),
        }
    ]
    with redirect_stdout(io.StringIO()):
        evaluator.accumulate()
    # It adds an epsilon to each denominator, which would leave a perfect AP just under 1.
    return round(float(evaluator.eval["precision"].mean()), 14)


def _deciding_length(hit: Mask, truth_count: int, recalls: Floats) -> int:
    """AP reads the best precision at or beyond each recall, so boxes after the last such peak
    change nothing."""
    places = np.flatnonzero(hit) + 1
    if not len(places):
        return 0
    found = np.arange(1, len(places) + 1)
    recall = found / truth_count
    start = np.searchsorted(recall, recalls[recalls <= recall[-1]][-1])
    return int(places[start + (found / places)[start:].argmax()])


def _evaluator() -> COCOeval:
    """One image of one class, where any pair that is offered may match."""
    evaluator = COCOeval(iouType="bbox")
    params = evaluator.params
    params.imgIds, params.catIds, params.areaRng = [1], [1], [ANY_AREA]
    params.iouThrs = np.zeros(1)
    return evaluator


def _evaluate_image(evaluator: COCOeval, pairs: Overlaps, batch: Ints) -> Mask:
    """Match one batch, whose pairs are grouped by computed box in matching order."""
    row = np.cumsum(run_starts(pairs.computed[batch])) - 1
    column = np.unique(pairs.truth[batch], return_inverse=True)[1]
    ious = np.full((row[-1] + 1, column.max() + 1), -1.0)
    ious[row, column] = pairs.similarity[batch]
    # Ids count from 1, because COCOeval takes 0 for "unmatched". Equal scores keep their order.
    found, true = (
        [{"id": i + 1, "score": 0, "area": 0, "ignore": 0, "iscrowd": 0} for i in range(count)]
        for count in ious.shape
    )
    evaluator._dts[1, 1], evaluator._gts[1, 1], evaluator.ious[1, 1] = found, true, ious
    partner = evaluator.evaluateImg(1, 1, ANY_AREA, len(found))["dtMatches"][0]
    return partner[row] == column + 1
