"""Why a model errs: what each kind of error costs, and whether its scores can be believed.

All of this goes by each box's top class.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from viame_score.core.arrays import Floats, Ints, Mask
from viame_score.core.columns import Columns
from viame_score.core.metrics import LOW, RATIO, Metrics
from viame_score.core.sums import ratio
from viame_score.matching.errors import KINDS, MISSED, NO_ERROR, Errors
from viame_score.scene.scene import Scene
from viame_score.scorers.base import split_groups
from viame_score.scorers.detection.ranked import Ranked
from viame_score.scorers.steps import Steps

METRICS = Metrics()
METRICS.describe(
    "ece", "Calibration error", RATIO, LOW, "mean gap between a score and its precision"
)
BINS = 10


@dataclass(frozen=True)
class Judged(Columns):
    """One class's boxes, and a row for each of its unfound animals, with the error to blame."""

    score: Floats
    kind: Ints
    is_gain: Mask

    def boxes(self) -> "Judged":
        """Only the real ones."""
        return self[~self.is_gain]

    def steps(self) -> Steps:
        """Of hits, and of boxes."""
        boxes = self.boxes()
        return Steps.of_hits(boxes.score, boxes.kind == NO_ERROR)


def judge(scene: Scene, errors: Errors) -> dict[str, Judged]:
    """By class, the boxes of a `scene` with their `errors`."""
    problem = scene.by_top_class
    claims, missed = np.flatnonzero(errors.is_claim), np.flatnonzero(errors.is_missed)
    score = problem.computed.score
    judged = Judged(
        score=np.concatenate([score, score[claims], np.full(len(missed), np.inf)]),
        kind=np.concatenate(
            [errors.kind, errors.kind[claims], np.full(len(missed), MISSED, np.int8)]
        ),
        is_gain=np.arange(len(score) + len(claims) + len(missed)) >= len(score),
    )
    gainer = problem.truth.group[np.concatenate([errors.animal[claims], missed])]
    return split_groups(judged, np.concatenate([problem.computed.group, gainer]), problem.groups)


def count_errors(classes: Iterable[Judged]) -> dict[str, int]:
    """How many errors of each kind the `classes` have."""
    counts = np.zeros(len(KINDS), np.int64)
    for judged in classes:
        is_error = (judged.kind != NO_ERROR) & (~judged.is_gain | (judged.kind == MISSED))
        counts += np.bincount(judged.kind[is_error], minlength=len(KINDS))
    return dict(zip(KINDS, counts.tolist(), strict=True))


def mended_aps(judged: Judged, truth_count: int) -> list[float]:
    """A class's AP from its `judged` boxes and `truth_count`; then with each kind of error mended.

    Mending removes the boxes of that kind, and adds the hits that they stood for. Missed animals
    have no score to be ranked by, so TIDE takes them out of the truth instead.

    Of two animals, the surer box is loose and the other is a hit. The third row is the hit that
    the loose box would become, so only that kind gains:

    >>> loose = KINDS.index("loose_box")
    >>> kind, is_gain = np.array([loose, NO_ERROR, loose]), np.array([False, False, True])
    >>> aps = mended_aps(Judged(np.array([0.9, 0.5, 0.9]), kind, is_gain), truth_count=2)
    >>> [round(float(ap), 2) for ap in aps]
    [0.25, 0.25, 1.0, 0.25, 0.25, 0.25, 0.25]
    """
    is_missed = judged.kind == MISSED
    missed = int(is_missed.sum())
    judged = judged[~is_missed]
    judged = judged[np.argsort(-judged.score)]
    boxes, is_hit = Ranked(judged.score), judged.is_gain | (judged.kind == NO_ERROR)

    def ap(mended: int, animals: int = truth_count) -> float:
        """A box of the `mended` kind stops counting, and a gain of that kind starts to."""
        return boxes.ap(is_hit, judged.is_gain == (judged.kind == mended), animals)

    plain = ap(MISSED)  # those rows are gone, so nothing is mended
    mended = [ap(kind) if kind in judged.kind else plain for kind in range(MISSED)]
    return [plain, *mended, ap(MISSED, truth_count - missed) if missed < truth_count else plain]


def calibration(classes: Iterable[Judged]) -> tuple[pd.DataFrame, float | None]:
    """The boxes, mean score and precision of the `classes` in each tenth of score; and the ECE.

    That is undefined unless the scores are from 0 to 1.
    """
    boxes, scores, hits = np.zeros((3, BINS))
    for judged in map(Judged.boxes, classes):
        if ((judged.score < 0) | (judged.score > 1)).any():
            boxes[:] = 0
            break
        tenth = (judged.score * BINS).astype(int).clip(max=BINS - 1)
        boxes += np.bincount(tenth, minlength=BINS)
        scores += np.bincount(tenth, judged.score, BINS)
        hits += np.bincount(tenth, judged.kind == NO_ERROR, BINS)
    table = {
        "boxes": boxes.astype(int),
        "score": ratio(scores, boxes),
        "precision": ratio(hits, boxes),
    }
    ece = round(float(np.abs(scores - hits).sum() / boxes.sum()), 12) if boxes.any() else None
    return pd.DataFrame(table), ece
