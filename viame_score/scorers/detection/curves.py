"""Precision against recall, with a point for each distinct score."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from viame_score.core import threads
from viame_score.core.arrays import (
    Floats,
    Ints,
    Mask,
    best_rows,
    largest,
    positions,
    run_ends,
    run_starts,
    split_by,
    stable_order,
    starts_of,
)
from viame_score.core.metrics import FACT, HIGH, RATIO, THRESHOLD, Metrics
from viame_score.core.settings import Settings
from viame_score.core.steps import Steps
from viame_score.core.tally import Sums, ratio, take
from viame_score.matching import coco
from viame_score.matching.coco import SIZES, matches_by_size
from viame_score.matching.matches import in_crowds
from viame_score.scene.geometry.boxes import Overlaps
from viame_score.scene.scene import MatchProblem, Scene

# COCO's AP for every class at once, and for many variants: by overlap, size and fixed error.
#
# pycocotools computes the headline `ap` of a job. It takes a Python step for each box, which is too
# slow for some forty variants of each class in each group, so those follow its rule here.

RECALLS = np.linspace(0, 1, 101)
CELLS_AT_ONCE = 500_000


def best_first(label: Ints, score: Floats, size: int) -> Ints:
    """The rows by label, and then by falling score. Equal scores keep their order."""
    each = threads.each if len(score) > CELLS_AT_ONCE else map
    orders = each(lambda rows: rows[stable_order(-score[rows])], split_by(label, size))
    return np.concatenate([np.zeros(0, np.int64), *orders])


class RankedBoxes:
    """Boxes in the order of `best_first`, with labels below `size`.

    One of two animals is found, by the second box. So precision is 0.5 at 51 of the 101 recalls;
    or 1, in a variant in which the first box does not count:

    >>> boxes = RankedBoxes(np.array([0, 0]), np.array([0.9, 0.8]), size=1)
    >>> is_hit, counts = np.array([[False, True]] * 2), np.array([[True, True], [False, True]])
    >>> boxes.aps(is_hit, counts, np.array([2])).round(4).tolist()
    [[0.2525], [0.505]]
    """

    def __init__(self, label: Ints, score: Floats, size: int) -> None:
        self._label, self._size = label, size
        self._first = np.searchsorted(label, np.arange(size))
        # Equal scores are kept together, so each box is judged at the end of its tie.
        tie = np.cumsum(run_starts(label, score)) - 1
        self._tie_end = np.flatnonzero(run_ends(label, score))[tie]

    def aps(self, is_hit: Mask, counts: Mask, truth_counts: Ints) -> Floats:
        """AP by variant and class; NaN without truth. Each mask has a row for each variant."""
        needed = np.reshape(
            [_hits_needed(max(n, 1)) for n in truth_counts.tolist()], (-1, 101)
        ).astype(int)
        step = max(CELLS_AT_ONCE // (len(self._label) + needed.size + 1), 1)
        chunks = threads.each(
            lambda first: self._aps(
                is_hit[first : first + step], counts[first : first + step], needed
            ),
            range(0, len(is_hit), step),
        )
        return np.where(truth_counts > 0, np.concatenate(chunks).round(14), np.nan)

    def _aps(self, is_hit: Mask, counts: Mask, needed: Ints) -> Floats:
        # 1. The precision at each hit. There is a *curve* for each variant and class.
        variants, boxes = is_hit.shape
        counted = np.zeros((variants, boxes + 1), np.int32)
        np.cumsum(counts, axis=1, out=counted[:, 1:])
        variant, row = np.divmod(np.flatnonzero(is_hit & counts), max(boxes, 1))
        curve = variant * self._size + self._label[row]
        kept = counted[variant, self._tie_end[row] + 1] - counted[:, self._first].ravel()[curve]
        hit_count = np.bincount(curve, minlength=variants * self._size)
        first_hit = starts_of(hit_count)
        precision = (np.arange(1, len(curve) + 1) - first_hit[curve]) / kept

        # 2. The best precision from each of the 101 recalls to the next, and then beyond.
        shape = variants, self._size, 1
        found = hit_count.reshape(shape)
        reached_at = first_hit.reshape(shape) + np.minimum(needed - 1, found)
        best = np.maximum.reduceat(np.append(precision, 0), reached_at.ravel())
        best = best.reshape(reached_at.shape) * (needed <= found)
        return np.maximum.accumulate(best[..., ::-1], axis=2).sum(axis=2) / len(RECALLS)


@lru_cache(maxsize=4096)
def _hits_needed(truth: int) -> Ints:
    """The fewest hits that reach each recall, rounding as pycocotools does."""
    hits = np.ceil(RECALLS * truth)
    hits -= (hits - 1) / truth >= RECALLS
    hits += hits / truth < RECALLS
    return hits.clip(min=1).astype(np.int64)


METRICS = Metrics()
# COCO's ten thresholds of overlap, from 0.5 to 0.95.
COCO_OVERLAPS = np.linspace(0.5, 0.95, 10).tolist()


def thresholds_of(settings: Settings) -> list[float]:
    """The similarities to match at: the user's, and then COCO's ten."""
    others = COCO_OVERLAPS if settings.matches_by_overlap else []
    return list(dict.fromkeys([settings.min_similarity, *others]))


def coco_bits(settings: Settings) -> list[int]:
    """Where COCO's ten overlaps are among those; nowhere, if boxes do not match by overlap."""
    thresholds = thresholds_of(settings)
    return [thresholds.index(o) for o in COCO_OVERLAPS] if settings.matches_by_overlap else []


def rank(
    scene: Scene,
    problem: MatchProblem,
    matched: Mapping[float, Overlaps],
    sizes: tuple[Ints, Ints] | None = None,
) -> Sums:
    """A *ranking*: a row for each computed entry, from the matches at each overlap.

    Its `hit_bits` say whether the box was matched, with bit k for the kth overlap. Its
    `ignored_bits` say whether it counts for nothing, as it fell in a crowd or is of another size.
    Both have a column for animals of any size and, given the entries' `sizes`, one for each size.
    """
    settings = scene.settings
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
    return problem.keys(problem.computed.cell) | {
        "frame": scene.frame_in_sequence[problem.computed.frame],
        "score": problem.computed.score,
        "hit_bits": hits.T,
        "ignored_bits": ignored.T,
    }


METRICS.describe("ap", "AP", RATIO, HIGH, "area under the precision-recall curve")
METRICS.describe("max_f1", "Max F1", RATIO, HIGH, "best balance of precision and recall")
METRICS.describe(
    "max_f1_threshold", "Best threshold", THRESHOLD, FACT, "lowest score kept at that balance"
)


METRICS.describe("ap50_95", "AP50-95", RATIO, HIGH, "AP averaged over COCO's ten overlaps")


class Curves:
    """The curves of some classes, from a ranking. `labels` are theirs, and are sorted."""

    def __init__(
        self, ranking: Sums, labels: Ints, truth_counts: Ints, overlap_count: int = 1
    ) -> None:
        self.size, self.truth_counts, self.overlap_count = len(labels), truth_counts, overlap_count
        code = positions(labels, ranking["label"]).astype(np.int32)
        ranking, order = {**ranking, "label": code}, best_first(code, ranking["score"], self.size)

        # Boxes below a class's last hit change no AP, and they are most of a model's faint ones.
        hits = np.flatnonzero(ranking["hit_bits"].any(axis=1))
        lowest = -largest(code[hits], -ranking["score"][hits], self.size, floor=-np.inf)
        score, label = (
            ranking["score"][order],
            np.repeat(np.arange(self.size, dtype=np.int32), np.bincount(code, minlength=self.size)),
        )
        self.ranking = take(ranking, order[score >= lowest[label]])

        # The boxes that count at the first overlap, which is the one that the user chose.
        boxes = {
            "row": order,
            "label": label,
            "score": score,
            "is_hit": (ranking["hit_bits"][:, 0] & 1 > 0)[order],
        }
        counts = ranking["ignored_bits"][:, 0] & 1 == 0
        self.boxes = boxes = boxes if counts.all() else take(boxes, counts[order])
        self.bounds = np.searchsorted(boxes["label"], np.arange(self.size + 1))

    def of_class(self, code: int) -> tuple[Floats, Mask]:
        """Its scores, falling, and which are hits."""
        rows = slice(*self.bounds[code : code + 2])
        return self.boxes["score"][rows], self.boxes["is_hit"][rows]

    def aps(self, bits: Sequence[int], column: int = 0, truth_counts: Ints | None = None) -> Floats:
        """AP by overlap and class, for one column of sizes."""
        flags = np.array([1 << bit for bit in bits], np.uint16)[:, None]
        ignored = self.ranking["ignored_bits"][:, column]
        rows = np.flatnonzero(ignored & flags.sum() != flags.sum())  # the others never count
        boxes = RankedBoxes(self.ranking["label"][rows], self.ranking["score"][rows], self.size)
        return boxes.aps(
            self.ranking["hit_bits"][rows, column] & flags > 0,
            ignored[rows] & flags == 0,
            self.truth_counts if truth_counts is None else truth_counts,
        )

    @cached_property
    def by_overlap(self) -> Floats:
        """AP by overlap and class, for animals of any size."""
        return self.aps(range(self.overlap_count))

    def recalls(self, bits: Sequence[int]) -> Floats:
        """Each class's recall, averaged over these overlaps."""
        found = sum((self.ranking["hit_bits"][:, 0] >> bit & 1) for bit in bits)
        hits = np.bincount(self.ranking["label"], found, self.size)
        return ratio(hits, len(bits) * self.truth_counts)

    def peaks(self, by_pycocotools: bool) -> dict[str, Floats]:
        """Each class's AP; its highest F1; and the lowest score kept at the first such point."""
        label, score, truth = self.boxes["label"], self.boxes["score"], self.truth_counts
        if by_pycocotools:
            each = (coco.average_precision(*self.of_class(n), truth[n]) for n in range(self.size))
            ap = np.fromiter(each, float)
        else:
            ap = self.by_overlap[0]
        # F1 peaks at the end of a tie that has a hit; or without one, at a class's first tie.
        is_hit, tie_ends = self.boxes["is_hit"], np.flatnonzero(run_ends(label, score))
        hits_so_far = np.append(0, is_hit.cumsum())
        is_rise = np.diff(hits_so_far[tie_ends + 1], prepend=0) > 0
        ends = tie_ends[is_rise | run_starts(label[tie_ends])][::-1]  # so the first of equals wins
        first = self.bounds[label[ends]]
        found = hits_so_far[ends + 1] - hits_so_far[first]
        f1 = 2 * found / (ends + 1 - first + truth[label[ends]])
        best = best_rows(label[ends], f1, self.size)  # -1 for a class without boxes
        return {
            "ap": ap,
            "max_f1": np.where(truth > 0, np.append(f1, 0)[best], np.nan),
            "max_f1_threshold": np.where(truth > 0, np.append(score[ends], np.nan)[best], np.nan),
        }


def points(steps: Steps, truth_count: int) -> pd.DataFrame:
    """A curve's threshold, precision, recall and F1, from its steps of hits and of boxes."""
    threshold, totals = steps.running_totals()
    (hits, kept), truth = totals.T, truth_count or np.nan
    values = {"precision": hits / kept, "recall": hits / truth, "f1": 2 * hits / (kept + truth)}
    return pd.DataFrame({"threshold": threshold, **values})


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


def coco_figures(curves: Curves, by_size: list[Ints], settings: Settings) -> dict[str, Floats]:
    """Each class's share of COCO's overall figures, given its true boxes of each size."""
    keys = ["map75", "map50_95", *(f"map_{size}" for size in SIZES), "mar"]
    figures = dict.fromkeys(keys, np.full(curves.size, np.nan))
    if bits := coco_bits(settings):
        aps = curves.by_overlap[bits]
        figures |= {"map75": aps[5], "map50_95": aps.mean(axis=0), "mar": curves.recalls(bits)}
        for column, (size, counts) in enumerate(zip(SIZES, by_size, strict=True), 1):
            if counts.any():
                figures[f"map_{size}"] = curves.aps(bits, column, counts).mean(axis=0)
    return figures


def mean_of_defined(values: Floats) -> float | None:
    """A mean over the classes. One without truth is left out."""
    defined = values[~np.isnan(values)]
    return float(defined.mean()) if len(defined) else None
