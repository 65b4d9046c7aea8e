"""The adapter to pycocotools, whose `COCOeval` decides contested matches and computes AP."""

import io
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import replace
from itertools import pairwise
from threading import Lock

import numpy as np
from pycocotools.cocoeval import COCOeval

from viame_score.core.arrays import (
    Floats,
    Ints,
    Mask,
    best_rows,
    count_of,
    first_of,
    group_codes,
    marked,
    run_starts,
    scatter,
)
from viame_score.matching.assignment import contested, joined_to
from viame_score.scene.geometry.boxes import Overlaps, area
from viame_score.scene.scene import Entries, MatchProblem, Scene

ANY_AREA = [0, np.inf]
# COCOeval's time is the square of an image's boxes plus a fixed cost; this size balances them.
BOXES_PER_CALL = 12
_SILENCING = Lock()  # stdout is shared, so only one thread at a time may swap it
ROUNDS = 3  # of taking the pairs whose outcome is plain, before COCOeval gets the rest


def match(problem: MatchProblem, min_similarity: float) -> Overlaps:
    """COCO's greedy matching: best score first, one to one."""
    pairs = problem.overlaps[problem.overlaps.similarity >= min_similarity]
    is_matched = ~contested(pairs.truth, pairs.computed)
    if is_matched.all():
        return pairs

    # Queue the contested pairs as COCO meets them: by frame, then by falling score.
    queue: Ints = np.flatnonzero(~is_matched)
    entries = problem.computed[pairs.computed[queue]]
    queue = queue[np.lexsort((pairs.computed[queue], -entries.score, entries.frame))]
    by_merit = replace(pairs, similarity=problem.merit(pairs))
    for _ in range(ROUNDS):
        taken, queue = _unopposed(by_merit, queue)
        is_matched[taken] = True
        if not len(queue):
            return pairs[is_matched]
    starts = np.flatnonzero(run_starts(pairs.computed[queue]))[::BOXES_PER_CALL]

    # The matching is greedy, so it can go a few boxes at a time, among the truth still free.
    evaluator = _evaluator()
    is_free = np.ones(len(problem.truth), bool)
    for start, stop in pairwise([*starts, len(queue)]):
        batch = queue[start:stop]
        batch = batch[is_free[pairs.truth[batch]]]
        if len(batch):
            taken = batch[_evaluate_image(evaluator, by_merit, batch)]
            is_matched[taken] = True
            is_free[pairs.truth[taken]] = False
    return pairs[is_matched]


def match_at_each(problem: MatchProblem, similarities: Sequence[float]) -> dict[float, Overlaps]:
    """COCO's matches at each of several thresholds of similarity."""
    pairs = problem.overlaps[problem.overlaps.similarity >= min(similarities, default=1)]
    if not contested(pairs.truth, pairs.computed).any():
        return {least: pairs[pairs.similarity >= least] for least in similarities}
    fewer = replace(problem, overlaps=pairs)
    return {least: match(fewer, least) for least in similarities}


def _unopposed(pairs: Overlaps, queue: Ints) -> tuple[Ints, Ints]:
    """Split the queued pairs into those that COCO is sure to take, and those still open.

    A box surely takes the true box that it fits best, if no earlier box could take that true box.
    Here box 0 takes true box 1, which leaves box 1 only true box 0:

    >>> pairs = Overlaps(np.array([0, 1, 0, 1]), np.array([0, 0, 1, 1]), np.array([6, 9, 7, 8]))
    >>> _unopposed(pairs, np.arange(4))
    (array([1]), array([2]))
    """
    true_box, box = (
        group_codes(pairs.truth[queue]),
        np.cumsum(run_starts(pairs.computed[queue])) - 1,
    )
    favourite = best_rows(box, pairs.similarity[queue], count_of(box))  # of equals, the last
    first_box = first_of(true_box, box)
    sure = favourite[first_box[true_box[favourite]] == box[favourite]]
    is_closed = (
        marked(true_box[sure], len(first_box))[true_box] | marked(box[sure], len(favourite))[box]
    )
    return queue[sure], queue[~is_closed]


def average_precision(false_alarms: Ints, truth_count: int) -> float:
    """pycocotools' 101-point AP; NaN without truth.

    For each hit, best first, it takes the false alarms that score as much or more. So those go
    first among equal scores, which makes a tie one point on the curve.

    One of two true boxes is found, by the second box, so precision is 0.5 at 51 of the 101 recalls:

    >>> round(average_precision(np.array([1]), 2), 4)
    0.2525
    """
    if not truth_count:
        return np.nan
    evaluator = _evaluator()
    rank = np.arange(len(false_alarms)) + false_alarms
    length = _deciding_length(rank + 1, truth_count, evaluator.params.recThrs)
    evaluator.params.maxDets = [max(length, 1)]
    evaluator._paramsEval = evaluator.params
    evaluator.evalImgs = [
        {
            "dtScores": np.zeros(length),  # equal scores keep their order
            "dtMatches": marked(rank[rank < length], length)[None],
            "dtIgnore": np.zeros((1, length), bool),
            "gtIgnore": np.zeros(truth_count, bool),
        }
    ]
    with _SILENCING, redirect_stdout(io.StringIO()):
        evaluator.accumulate()
    # It adds an epsilon to each denominator, which would leave a perfect AP just under 1.
    return round(float(evaluator.eval["precision"].mean()), 14)


def _deciding_length(boxes_so_far: Ints, truth_count: int, recall_steps: Floats) -> int:
    """How many of the best boxes decide the AP, given how many there are down to each hit.

    At each step of recall, AP reads the best precision there or beyond. So boxes after the peak
    that serves the last step reached change nothing, and COCOeval need not loop over them.
    """
    if not len(boxes_so_far):
        return 0
    hits_so_far = np.arange(1, len(boxes_so_far) + 1)
    precision, recall = hits_so_far / boxes_so_far, hits_so_far / truth_count
    last_step = recall_steps[recall_steps <= recall[-1]][-1]
    reached_at = np.searchsorted(recall, last_step)
    return int(boxes_so_far[reached_at + precision[reached_at:].argmax()])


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
    ious = np.full((row[-1] + 1, column.max() + 1), -1.0)  # -1: not on offer
    ious[row, column] = pairs.similarity[batch]
    evaluator._dts[1, 1], evaluator._gts[1, 1] = map(_stand_ins, ious.shape)
    evaluator.ious[1, 1] = ious
    partner_id = evaluator.evaluateImg(1, 1, ANY_AREA, len(ious))["dtMatches"][0]
    return partner_id[row] == column + 1


def _stand_ins(count: int) -> list[dict[str, int]]:
    """Ids count from 1, because COCOeval takes 0 for "unmatched". Equal scores keep their order."""
    return [{"id": i + 1, "score": 0, "area": 0, "ignore": 0, "iscrowd": 0} for i in range(count)]


# COCO's matching for one size of animal, in which the others count for nothing.
#
# A box prefers a true box of the size. One that takes a true box of another size is ignored, and so
# is one that takes none and is itself of another size.

SIZES = {"small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, np.inf)}


def size_bits(scene: Scene, problem: MatchProblem) -> tuple[Ints, Ints]:
    """The `SIZES` of each true and computed entry, as bits.

    An area on a boundary is of both sizes. Boxes that are fractions of an image are of none.
    """

    def bits(areas: Floats, entries: Entries) -> Ints:
        found = np.zeros(len(areas), np.int8)
        for bit, (low, high) in enumerate(SIZES.values()):
            found[(low <= areas) & (areas <= high)] |= 1 << bit
        in_fractions = scene.sequences.in_fractions[problem.sequence][entries.cell]
        return np.where(in_fractions, np.int8(0), found[entries.scene_box])

    areas = area(scene.computed.boxes.corners)
    return bits(scene.truth.stated_areas(), problem.truth), bits(areas, problem.computed)


def matches_by_size(
    problem: MatchProblem, matched: Overlaps, least: float, true_bits: Ints
) -> Iterator[Overlaps]:
    """COCO's matches for each size in turn, given the matches for all sizes.

    Only a component in which some box has a choice between sizes, by `true_bits`, can end
    differently.
    """
    pairs = problem.overlaps[problem.overlaps.similarity >= least]
    bits = true_bits[pairs.truth]
    has_choice = bits != scatter(pairs.computed, bits)[pairs.computed]
    if not has_choice.any():
        yield from [matched] * len(SIZES)
        return
    pairs = pairs[joined_to(pairs.truth, pairs.computed, has_choice)]
    settled = matched[~marked(pairs.computed, len(problem.computed))[matched.computed]]
    for bit in range(len(SIZES)):
        is_of_size = true_bits[pairs.truth] & (1 << bit) > 0
        if is_of_size.all() or not is_of_size.any():
            yield matched
            continue
        first = match(replace(problem, overlaps=pairs[is_of_size]), least)
        is_free = ~marked(first.computed, len(problem.computed))[pairs.computed]
        second = match(replace(problem, overlaps=pairs[is_free & ~is_of_size]), least)
        yield Overlaps.join([settled, first, second])
