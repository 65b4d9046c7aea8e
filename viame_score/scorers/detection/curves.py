"""Precision against recall, with a point for each distinct score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.arrays import Floats, Ints, Mask
from viame_score.core.columns import Columns
from viame_score.core.metrics import EXACT, FACT, HIGH, RATIO, Metrics
from viame_score.core.settings import Settings
from viame_score.matching import coco
from viame_score.matching.regions import in_crowds
from viame_score.matching.sizes import SIZES, matches_by_size
from viame_score.scene.geometry.overlaps import Overlaps
from viame_score.scene.problem import MatchProblem
from viame_score.scorers.base import split_groups
from viame_score.scorers.detection.ranked import Ranked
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
    """Computed boxes, and what became of each. Bit k is for the kth of the `overlaps`.

    The bits have a column for animals of any size, and then perhaps one for each of the `SIZES`.
    """

    score: Floats
    frame: Ints
    hit_bits: Ints  # it was matched
    ignored_bits: Ints  # it fell in a crowd or is of another size, and counts for nothing

    def best_first(self) -> "Ranking":
        """By falling score. Equal scores keep their order."""
        return self[np.argsort(-self.score, kind="stable")]

    def counts(self, bit: int = 0, column: int = 0) -> Mask:
        """Which boxes count at the overlap with this `bit`, for the size in this `column`."""
        return self.ignored_bits[:, column] & (1 << bit) == 0

    def at(self) -> tuple[Floats, Mask]:
        """The scores of the boxes that count at the first overlap, and which are hits."""
        counts, is_hit = self.counts(), self.hit_bits[:, 0] & 1 > 0
        return (self.score, is_hit) if counts.all() else (self.score[counts], is_hit[counts])

    def aps(self, bits: Sequence[int], column: int, truth_count: int) -> list[float]:
        """AP at each overlap among the `bits`, for the size in a `column` and its `truth_count`.

        The boxes must be sorted by falling score.
        """
        hits, ignored = self.hit_bits[:, column], self.ignored_bits[:, column]
        flags = [1 << bit for bit in bits]
        rows = np.flatnonzero(ignored & sum(flags) != sum(flags))  # the others never count
        boxes, hits, ignored = Ranked(self.score[rows]), hits[rows], ignored[rows]
        all_count = not ignored.any()
        return [
            boxes.ap(hits & flag > 0, None if all_count else ignored & flag == 0, truth_count)
            for flag in flags
        ]


def rank(
    problem: MatchProblem,
    matched: Mapping[float, Overlaps],
    settings: Settings,
    sizes: tuple[Ints, Ints] | None = None,
) -> dict[str, Ranking]:
    """The boxes of each group of a `problem`, given the pairs `matched` at each overlap.

    With the true and the computed entries' `sizes`, for each size too.
    """
    count = len(problem.computed)
    hits = np.zeros((1 + len(SIZES) * bool(sizes), count), np.uint16)
    ignored = np.zeros_like(hits)
    by_column: list[Sequence[Overlaps]] = [list(matched.values())]
    if sizes:
        by_column += zip(
            *(matches_by_size(problem, p, o, sizes[0]) for o, p in matched.items()), strict=True
        )

    for column, pair_lists in enumerate(by_column):
        pairs = Overlaps.join(pair_lists)
        flag = np.repeat(1 << np.arange(len(matched), dtype=np.uint16), list(map(len, pair_lists)))
        np.add.at(hits[column], pairs.computed, flag)
        if problem.crowd_share is not None:
            for bit, (overlap, taken) in enumerate(zip(matched, pair_lists, strict=True)):
                ignored[column] |= np.uint16(1 << bit) * in_crowds(
                    problem, taken, overlap, settings
                )
        if sizes and column:  # a hit goes by its animal's size, and any other box by its own
            animal_is_other, box_is_other = (bits & (1 << column - 1) == 0 for bits in sizes)
            ignored[column] |= box_is_other * (np.uint16(2 ** len(matched) - 1) ^ hits[column])
            np.add.at(ignored[column], pairs.computed, flag * animal_is_other[pairs.truth])
    frame = problem.computed.frame.astype(np.int32)
    ranking = Ranking(problem.computed.score, frame, hits.T.copy(), ignored.T.copy())
    return split_groups(ranking, problem.computed.group, problem.groups)


METRICS.describe("ap", "AP", RATIO, HIGH, "area under the precision-recall curve")
METRICS.describe("max_f1", "Max F1", RATIO, HIGH, "best balance of precision and recall")
METRICS.describe(
    "max_f1_threshold", "Best threshold", EXACT, FACT, "lowest score kept at that balance"
)


METRICS.describe("ap50_95", "AP50-95", RATIO, HIGH, "AP averaged over COCO's ten overlaps")


@dataclass(frozen=True)
class Curve:
    points: pd.DataFrame  # threshold, precision, recall, f1
    aps: dict[float, float]  # by overlap
    truth_count: int
    coco: dict[str, float]  # means over COCO's overlaps: of AP, of AP by size, and of recall

    @classmethod
    def of(cls, ranking: Ranking, truth_counts: Sequence[int], overlaps: list[float]) -> "Curve":
        """The curve of a `ranking`, which is by falling score, with AP at these `overlaps`.

        `truth_counts` has the true boxes for each of its columns.
        """
        truth_count = truth_counts[0]
        score, is_hit = ranking.at()
        threshold, totals = Steps.of_hits(score, is_hit).running_totals()
        hits, kept = totals.T
        truth = truth_count or np.nan
        points = {
            "threshold": threshold,
            "precision": hits / kept,
            "recall": hits / truth,
            "f1": 2 * hits / (kept + truth),
        }
        aps = {overlaps[0]: coco.average_precision(score, is_hit, truth_count)}

        means: dict[str, Any] = dict.fromkeys(["50_95", *SIZES, "recall"], np.nan)
        if len(overlaps) > 1:
            bits = [overlaps.index(overlap) for overlap in COCO_OVERLAPS]
            aps = dict(zip(COCO_OVERLAPS, ranking.aps(bits, 0, truth_count), strict=True)) | aps
            means["50_95"] = np.mean([aps[overlap] for overlap in COCO_OVERLAPS])
            found = ranking.hit_bits[:, 0][ranking.hit_bits[:, 0] > 0]
            means["recall"] = np.mean([np.count_nonzero(found & 1 << bit) / truth for bit in bits])
            for column, (size, count) in enumerate(zip(SIZES, truth_counts[1:], strict=True), 1):
                if count:
                    means[size] = np.mean(ranking.aps(bits, column, count))
        aps = {overlap: aps[overlap] for overlap in overlaps}
        return cls(pd.DataFrame(points), aps, truth_count, means)

    @cached_property
    def peaks(self) -> dict[str, float]:
        """AP; the highest F1; and the lowest score kept at the first point that has it."""
        if not self.truth_count:
            f1, threshold = np.nan, np.nan
        elif self.points.empty:
            f1, threshold = 0.0, np.nan
        else:
            f1s, thresholds = (self.points[key].to_numpy() for key in ("f1", "threshold"))
            f1, threshold = f1s.max(), thresholds[f1s.argmax()]
        return {"ap": next(iter(self.aps.values())), "max_f1": f1, "max_f1_threshold": threshold}


METRICS.describe("map", "mAP", RATIO, HIGH, "mean of the classes' AP: found and named")
METRICS.describe("map75", "mAP75", RATIO, HIGH, "mAP when only tight boxes match")
METRICS.describe("map50_95", "mAP50-95", RATIO, HIGH, "mAP averaged over COCO's ten overlaps")


METRICS.describe("map_small", "Small", RATIO, HIGH, "mAP50-95 up to 32 x 32 pixels of area")
METRICS.describe("map_medium", "Medium", RATIO, HIGH, "mAP50-95 from there up to 96 x 96")
METRICS.describe("map_large", "Large", RATIO, HIGH, "mAP50-95 for larger animals")
METRICS.describe("mar", "mAR", RATIO, HIGH, "recall, averaged over the classes and those overlaps")


def labelled_by_overlap(settings: Settings) -> Metrics:
    """AP and mAP, under labels that say how well a box had to fit.

    >>> labelled_by_overlap(Settings(iou_thresh=0.3))["map"].label
    'mAP30'
    """
    if not settings.matches_by_overlap:
        suffix = f" by {settings.match}"
    elif settings.iou_thresh:
        suffix = f"{100 * settings.iou_thresh:g}" + " by cover" * (settings.match == "cover")
    else:
        suffix = " at any overlap"
    return Metrics(
        {key: replace(METRICS[key], label=METRICS[key].label + suffix) for key in ("ap", "map")}
    )


def mean_aps(curves: list[Curve]) -> dict[str, float | None]:
    """The means over the `curves` of the classes. One without truth of a size is left out."""
    columns = {
        "map": [curve.peaks["ap"] for curve in curves],
        "map75": [curve.aps.get(0.75, np.nan) for curve in curves],
        "map50_95": [curve.coco["50_95"] for curve in curves],
        **{f"map_{size}": [curve.coco[size] for curve in curves] for size in SIZES},
        "mar": [curve.coco["recall"] for curve in curves],
    }
    defined = {key: [v for v in values if not np.isnan(v)] for key, values in columns.items()}
    return {key: float(np.mean(values)) if values else None for key, values in defined.items()}
