"""Precision against recall, with a point for each distinct score."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from viame_score.core.arrays import Floats, Ints, Mask
from viame_score.core.columns import Columns
from viame_score.core.metrics import EXACT, FACT, HIGH, RATIO, Metrics
from viame_score.core.settings import Settings
from viame_score.matching import coco
from viame_score.matching.regions import in_crowds
from viame_score.scene.geometry.overlaps import Overlaps
from viame_score.scene.problem import MatchProblem
from viame_score.scorers.base import split_groups
from viame_score.scorers.steps import Steps

METRICS = Metrics()
# COCO's ten thresholds of overlap, from 0.5 to 0.95.
COCO_OVERLAPS = np.linspace(0.5, 0.95, 10).tolist()


def overlaps(settings: Settings) -> list[float]:
    """The similarities to match at: that of the `settings`, then those of COCO's that differ."""
    others = COCO_OVERLAPS if settings.matches_by_overlap else []
    return list(dict.fromkeys([settings.min_similarity, *others]))


@dataclass(frozen=True)
class Ranking(Columns):
    """Computed boxes, and what became of each. Bit k is for the kth of the `overlaps`."""

    score: Floats
    hit_bits: Ints  # it was matched
    crowd_bits: Ints  # it fell in a crowd, and counts for nothing

    def at(self, bit: int) -> tuple[Floats, Mask]:
        """The boxes that count at the overlap with this `bit`: their scores, and which are hits."""
        counts = (self.crowd_bits & (1 << bit)) == 0
        is_hit = (self.hit_bits & (1 << bit)) > 0
        return (self.score, is_hit) if counts.all() else (self.score[counts], is_hit[counts])


def rank(
    problem: MatchProblem, matched: Mapping[float, Overlaps], settings: Settings
) -> dict[str, Ranking]:
    """The boxes of each group of a `problem`, given the pairs `matched` at each overlap."""
    hit_bits = np.zeros(len(problem.computed), np.uint16)
    crowd_bits = np.zeros_like(hit_bits)
    for bit, (overlap, pairs) in enumerate(matched.items()):
        hit_bits[pairs.computed] |= 1 << bit
        crowd_bits[in_crowds(problem, pairs, overlap, settings)] |= 1 << bit
    ranking = Ranking(problem.computed.score, hit_bits, crowd_bits)
    return split_groups(ranking, problem.computed.group, problem.groups)


METRICS.describe("ap", "AP", RATIO, HIGH, "area under the precision-recall curve")
METRICS.describe("max_f1", "Max F1", RATIO, HIGH, "best balance of precision and recall")
METRICS.describe("max_f1_threshold", "At score", EXACT, FACT, "lowest score kept at that balance")


@dataclass(frozen=True)
class Curve:
    points: pd.DataFrame  # threshold, precision, recall, f1
    aps: list[float]  # at each overlap
    truth_count: int

    @classmethod
    def of(cls, ranking: Ranking, truth_count: int, overlap_count: int) -> "Curve":
        """The curve of a `ranking` against so many true boxes, with AP at so many overlaps."""
        ranking = ranking[np.argsort(-ranking.score)]
        score, is_hit = ranking.at(0)
        threshold, totals = Steps.of(score, is_hit, np.ones(len(score), bool)).running_totals()
        hits, kept = totals.T
        truth = truth_count or np.nan
        points = {
            "threshold": threshold,
            "precision": hits / kept,
            "recall": hits / truth,
            "f1": 2 * hits / (kept + truth),
        }
        aps = [
            coco.average_precision(*ranking.at(bit), truth_count) for bit in range(overlap_count)
        ]
        return cls(pd.DataFrame(points), aps, truth_count)

    @property
    def peaks(self) -> dict[str, float]:
        """AP; the highest F1; and the lowest score kept at the first point that has it."""
        if not self.truth_count:
            f1, threshold = np.nan, np.nan
        elif self.points.empty:
            f1, threshold = 0.0, np.nan
        else:
            best = self.points.iloc[int(self.points["f1"].to_numpy().argmax())]
            f1, threshold = best["f1"], best["threshold"]
        return {"ap": self.aps[0], "max_f1": f1, "max_f1_threshold": threshold}


METRICS.describe("map", "mAP", RATIO, HIGH, "mean of the classes' AP: found and named")
METRICS.describe("map75", "mAP at 0.75", RATIO, HIGH, "mAP when only tight boxes match")
METRICS.describe("map50_95", "mAP 0.5-0.95", RATIO, HIGH, "mAP averaged over COCO's ten overlaps")


def mean_aps(curves: list[Curve], overlaps: list[float]) -> dict[str, float | None]:
    """The means over the `curves` of the classes that have truth, matched at these `overlaps`."""
    means: dict[str, float | None] = dict.fromkeys(("map", "map75", "map50_95"))
    if not curves:
        return means
    mean_ap = np.mean([curve.aps for curve in curves], axis=0).tolist()
    at_overlap = dict(zip(overlaps, mean_ap, strict=True))
    means["map"] = mean_ap[0]
    if len(overlaps) > 1:
        means["map75"] = at_overlap[0.75]
        means["map50_95"] = float(np.mean([at_overlap[overlap] for overlap in COCO_OVERLAPS]))
    return means
