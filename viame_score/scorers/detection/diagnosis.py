"""Why a model errs: what each kind of error costs, and whether its scores can be believed.

All of this goes by each box's top class.
"""

import numpy as np

from viame_score.core.arrays import Floats, Ints, Mask, positions
from viame_score.core.metrics import LOW, RATIO, Metrics
from viame_score.core.results import Figures
from viame_score.core.tally import Sums, ratio
from viame_score.matching.errors import KINDS, MISSED, NO_ERROR, Errors
from viame_score.scene.scene import Scene
from viame_score.scorers.detection.curves import RankedBoxes, best_first

METRICS = Metrics()
METRICS.describe(
    "ece", "Calibration error", RATIO, LOW, "mean gap between a score and its precision"
)
BINS = 10


def judge(scene: Scene, errors: Errors) -> Sums:
    """A row for each box, and for each unfound animal (a *gain*), with the error to blame."""
    problem = scene.by_top_class
    claims, missed = np.flatnonzero(errors.is_claim), np.flatnonzero(errors.is_missed)
    score = problem.computed.score
    gainer = problem.truth.cell[np.concatenate([errors.true_box[claims], missed])]
    return problem.keys(np.concatenate([problem.computed.cell, gainer])) | {
        "score": np.concatenate([score, score[claims], np.full(len(missed), np.inf)]),
        "kind": np.concatenate(
            [errors.kind, errors.kind[claims], np.full(len(missed), MISSED, np.int8)]
        ),
        "is_gain": np.arange(len(score) + len(gainer)) >= len(score),
    }


def count_errors(judged: Sums) -> dict[str, int]:
    kind = judged["kind"]
    is_error = (kind != NO_ERROR) & (~judged["is_gain"] | (kind == MISSED))
    return dict(zip(KINDS, np.bincount(kind[is_error], minlength=len(KINDS)).tolist(), strict=True))


def oracle_aps(judged: Sums, labels: Ints, truth_counts: Ints) -> Floats:
    """Each class's AP, and then a row for each kind of error: the oracle AP, with that fixed.

    Fixing removes the boxes of that kind, and adds the hits that they stood for. Missed animals
    have no score to be ranked by, so TIDE takes them out of the truth instead.

    Of two animals, the surer box is loose and the other is a hit. The third row is the hit that
    the loose box would become, so only that kind gains:

    >>> loose = KINDS.index("loose_box")
    >>> judged = {"label": [0] * 3, "score": [0.9, 0.5, 0.9], "kind": [loose, NO_ERROR, loose]}
    >>> judged = {name: np.array(column) for name, column in judged.items()}
    >>> judged["is_gain"] = np.array([False, False, True])
    >>> oracle_aps(judged, np.array([0]), truth_counts=np.array([2])).round(2).ravel().tolist()
    [0.25, 0.25, 1.0, 0.25, 0.25, 0.25, 0.25]
    """
    code, size = positions(labels, judged["label"]).astype(np.int32), len(labels)
    left = truth_counts - np.bincount(code[judged["kind"] == MISSED], minlength=size)
    order = best_first(code, judged["score"], size)
    order = order[judged["kind"][order] != MISSED]
    kind, is_gain = judged["kind"][order], judged["is_gain"][order]
    boxes = RankedBoxes(code[order], judged["score"][order], size)

    # A box of the fixed kind stops counting, and a gain of that kind starts to. No row is of the
    # first kind here, so that variant is the plain AP.
    counts = is_gain == (kind == np.array([MISSED, *range(MISSED)])[:, None])
    is_hit = np.broadcast_to(is_gain | (kind == NO_ERROR), counts.shape)
    without_missed = boxes.aps(is_hit[:1], counts[:1], np.where(left > 0, left, truth_counts))
    return np.vstack([boxes.aps(is_hit, counts, truth_counts), without_missed])


def calibration(score: Floats, is_hit: Mask) -> tuple[Figures, float | None]:
    """The boxes, mean score and precision in each tenth of score; and the ECE.

    That is undefined unless the scores are from 0 to 1.
    """
    if ((score < 0) | (score > 1)).any():
        score, is_hit = score[:0], is_hit[:0]
    tenth = (score * BINS).astype(int).clip(max=BINS - 1)
    boxes, scores, hits = (np.bincount(tenth, weights, BINS) for weights in (None, score, is_hit))
    table = {"boxes": boxes, "score": ratio(scores, boxes), "precision": ratio(hits, boxes)}
    ece = round(float(np.abs(scores - hits).sum() / boxes.sum()), 12) if boxes.any() else None
    return Figures({"tenth": np.arange(BINS)}, table), ece
