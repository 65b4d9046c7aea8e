"""Precision against recall, with a point for each distinct score."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd

from viame_score.core.arrays import (
    Array,
    Floats,
    Ints,
    Mask,
    best_rows,
    marked,
    positions,
    run_ends,
    run_starts,
    scatter,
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
CELLS_AT_ONCE, FEW_ROWS = 500_000, 2_000


def best_first(label: Ints, score: Floats, size: int) -> Ints:
    """The rows by label, and then by falling score. Equal scores keep their order."""
    if len(label) < FEW_ROWS:
        return np.lexsort((-score, label))
    order = np.argsort(label.astype(np.min_scalar_type(size)), kind="stable")
    for rows in np.split(order, np.bincount(label).cumsum()[:-1]):
        rows[:] = rows[stable_order(-score[rows])]
    return order


class RankedBoxes:
    """Boxes in the order of `best_first`, with labels below `size`. Only ties in `score` matter.

    False alarms that count in every variant need no rows: `ahead` gives each box the number of
    those in its class that score as much or more.

    One of two animals is found, by the second box. So precision is 0.5 at 51 of the 101 recalls;
    or 1, in a variant in which the first box does not count:

    >>> boxes = RankedBoxes(np.array([0, 0]), np.array([0.9, 0.8]), size=1)
    >>> is_hit, counts = np.array([[False, True]] * 2), np.array([[True, True], [False, True]])
    >>> boxes.aps(is_hit, counts, np.array([2])).round(4).tolist()
    [[0.2525], [0.505]]
    """

    def __init__(self, label: Ints, score: Array, size: int, ahead: Ints | None = None) -> None:
        self._label, self._size = label, size
        self._ahead = np.zeros(len(label), np.int32) if ahead is None else ahead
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
        chunks = [
            self._aps(is_hit[first : first + step], counts[first : first + step], needed)
            for first in range(0, len(is_hit), step)
        ]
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
        precision = (np.arange(1, len(curve) + 1) - first_hit[curve]) / (kept + self._ahead[row])

        # 2. The best precision from each of the 101 recalls to the next, and then beyond.
        has_hits = np.flatnonzero(hit_count)
        found, needed = hit_count[has_hits, None], needed[has_hits % self._size]
        reached_at = first_hit[has_hits, None] + np.minimum(needed - 1, found)
        best = np.maximum.reduceat(np.append(precision, 0), reached_at.ravel())
        best = np.where(needed <= found, best.reshape(reached_at.shape), 0)
        areas = np.maximum.accumulate(best[:, ::-1], axis=1).sum(axis=1) / len(RECALLS)
        return scatter(has_hits, areas, len(hit_count)).reshape(variants, self._size)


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
) -> tuple[Sums, Sums]:
    """The *boxes* and the *contenders* of a problem, from its matches at each overlap.

    AP has a variant for each overlap and size. A *contender* is an entry that is a hit, or is in a
    crowd, in some variant. The others are *strays*: false alarms wherever they count. They are
    most of the entries, so only contenders have a row of flags for the variants:

        hit_bits       Bit k is set if it is matched at the kth overlap. So 0b011 is a box that is
                       a hit at the first two, and too loose for the third.
        ignored_bits   Bit k is set if it counts for nothing there, being in a crowd or of another
                       size.

    Both have a column for animals of any size and, given the entries' `sizes`, one for each size.

    The table of boxes starts with the contenders, in the same order, and then has the strays:

        count          How many boxes the row stands for, at the first overlap.
        hit_bits       As above, for animals of any size.
        stray_bits     Bit c is set if it is a stray that counts in column c; 0 for a contender.
    """
    entries = problem.computed
    is_near = marked(problem.overlaps.computed, len(entries))
    if problem.crowd_share is not None:
        is_near |= problem.crowd_share > 0
    near = np.flatnonzero(is_near)
    hits, ignored = _flags(problem, near, matched, sizes, scene.settings)
    contends = hits.any(axis=1) | (ignored[:, 0] > 0)
    contender, hits, ignored = near[contends], hits[contends], ignored[contends]

    stray: Ints = np.flatnonzero(~marked(contender, len(entries)))
    stray_bits = 1 | sizes[1] << 1 if sizes else np.ones(len(entries), np.int8)
    if scene.may_be_stills:  # then images may be resampled, so each box keeps its frame
        count: Ints = np.ones(len(stray), np.int8)
    else:
        stray, count = entries.merged(stray, kind=stray_bits[stray])

    rows = np.append(contender, stray)
    boxes = problem.keys(entries.cell[rows]) | {
        "score": entries.score[rows],
        "count": np.append(ignored[:, 0] & 1 == 0, count),
        "hit_bits": np.append(hits[:, 0], np.zeros(len(stray), np.uint16)),
        "stray_bits": np.append(np.zeros(len(contender), np.int8), stray_bits[stray]),
    }
    if scene.may_be_stills:
        boxes["frame"] = scene.frame_in_sequence[entries.frame[rows]]
    flags = {"hit_bits": hits, "ignored_bits": ignored}
    return boxes, {"sequence": problem.sequence[entries.cell[contender]], **flags}


def _flags(
    problem: MatchProblem,
    near: Ints,
    matched: Mapping[float, Overlaps],
    sizes: tuple[Ints, Ints] | None,
    settings: Settings,
) -> tuple[Array, Array]:
    """The `hit_bits` and `ignored_bits` of some entries, among which are all that are matched."""
    by_column: list[Sequence[Overlaps]] = [list(matched.values())]
    if sizes:
        by_overlap = (matches_by_size(problem, pairs, o, sizes[0]) for o, pairs in matched.items())
        by_column += zip(*by_overlap, strict=True)
    hits = np.zeros((len(by_column), len(near)), np.uint16)
    ignored = np.zeros_like(hits)
    row_of = scatter(near, np.arange(len(near)))

    for column, pair_lists in enumerate(by_column):
        if sizes and column:  # a box goes by its own size, unless it is a hit
            is_other_animal, is_other_box = (bits & (1 << column - 1) == 0 for bits in sizes)
            ignored[column, is_other_box[near]] = 2 ** len(matched) - 1
        for bit, (overlap, pairs) in enumerate(zip(matched, pair_lists, strict=True)):
            flag, rows = np.uint16(1 << bit), row_of[pairs.computed]
            hits[column, rows] |= flag
            if sizes and column:  # a hit goes by its animal's size
                ignored[column, rows] &= ~flag
                ignored[column, rows[is_other_animal[pairs.truth]]] |= flag
            if problem.crowd_share is not None:
                ignored[column, in_crowds(problem, pairs, overlap, settings)[near]] |= flag
    return hits.T, ignored.T


METRICS.describe("ap", "AP", RATIO, HIGH, "area under the precision-recall curve")
METRICS.describe("max_f1", "Max F1", RATIO, HIGH, "best balance of precision and recall")
METRICS.describe(
    "max_f1_threshold", "Best threshold", THRESHOLD, FACT, "lowest score kept at that balance"
)


METRICS.describe("ap50_95", "AP50-95", RATIO, HIGH, "AP averaged over COCO's ten overlaps")


class Curves:
    """The curves of the classes with these sorted `labels`, from the tables of `rank`."""

    def __init__(
        self, boxes: Sums, flags: Sums, labels: Ints, truth_counts: Ints, overlap_count: int = 1
    ) -> None:
        self.size, self.truth_counts, self.overlap_count = len(labels), truth_counts, overlap_count
        code = scatter(labels, np.arange(self.size, dtype=np.int32))[boxes["label"]]
        order = best_first(code, boxes["score"], self.size)
        self.bounds = np.append(0, np.bincount(code, minlength=self.size).cumsum())
        self.boxes = {name: column[order] for name, column in boxes.items() if name != "label"}

        # The contenders in the same order, and the end of each one's tie among the boxes.
        place = np.flatnonzero(self.boxes["stray_bits"] == 0)
        row = order[place]
        self._flags = take(flags, positions(np.flatnonzero(boxes["stray_bits"] == 0), row))
        self._label = code[row]
        ends_tie = run_ends(self.boxes["score"])
        ends_tie[self.bounds[self.bounds > 0] - 1] = True
        tie_ends = np.flatnonzero(ends_tie)
        self._tie_end = tie_ends[np.searchsorted(tie_ends, place)].astype(np.int32)

    def of_class(self, code: int) -> Sums:
        """Its boxes, by falling score."""
        boxes = take(self.boxes, slice(*self.bounds[code : code + 2]))
        return boxes if boxes["count"].all() else take(boxes, boxes["count"] > 0)

    def steps(self, code: int) -> Steps:
        """Of one class's hits, and of its boxes."""
        boxes = self.of_class(code)
        return Steps.of(boxes["score"], boxes["hit_bits"] & 1, boxes["count"])

    def aps(
        self,
        bits: Sequence[int],
        column: int = 0,
        truth_counts: Ints | None = None,
        is_kept: Mask | None = None,
    ) -> Floats:
        """AP by overlap and class, for one column of sizes. `is_kept` may pick some boxes."""
        strays = self.boxes["count"] * (self.boxes["stray_bits"] >> column & 1 > 0)
        flags = np.array([1 << bit for bit in bits], np.uint16)[:, None]
        ignored = self._flags["ignored_bits"][:, column]
        counts = ignored & flags.sum() != flags.sum()  # in some variant
        if is_kept is not None:
            strays = np.where(is_kept, strays, 0)
            counts &= is_kept[self.boxes["stray_bits"] == 0]
        rows = np.flatnonzero(counts)
        ahead = self._down_to_each_contender(strays)[rows]
        return RankedBoxes(self._label[rows], self._tie_end[rows], self.size, ahead).aps(
            self._flags["hit_bits"][rows, column] & flags > 0,
            ignored[rows] & flags == 0,
            self.truth_counts if truth_counts is None else truth_counts,
        )

    @cached_property
    def by_overlap(self) -> Floats:
        """AP by overlap and class, for animals of any size."""
        return self.aps(range(self.overlap_count))

    def recalls(self, bits: Sequence[int]) -> Floats:
        """Each class's recall, averaged over these overlaps."""
        found = sum((self._flags["hit_bits"][:, 0] >> bit & 1) for bit in bits)
        return ratio(np.bincount(self._label, found, self.size), len(bits) * self.truth_counts)

    def peaks(self, by_pycocotools: bool) -> dict[str, Floats]:
        """Each class's AP; its highest F1; and the lowest score kept at the first such point."""
        is_hit, truth = self._flags["hit_bits"][:, 0] & 1 > 0, self.truth_counts
        label, score = self._label[is_hit], self.boxes["score"][self._tie_end[is_hit]]
        kept = self._down_to_each_contender(self.boxes["count"])[is_hit]
        found = self._down_to_each_contender(self.boxes["hit_bits"] & 1)[is_hit]
        if by_pycocotools:
            by_class = split_by(label, self.size)
            false_alarms = [kept[rows] - found[rows] for rows in by_class]
            ap = np.fromiter(map(coco.average_precision, false_alarms, truth, strict=True), float)
        else:
            ap = self.by_overlap[0]

        # F1 peaks at a hit. Without one it is 0 throughout, from the class's best score on.
        f1 = 2 * found / (kept + truth[label])
        best = best_rows(label[::-1], f1[::-1], self.size)  # reversed, so the first of equals wins
        threshold = np.append(score[::-1], np.nan)[best]
        for code in np.flatnonzero((best < 0) & (truth > 0)).tolist():
            threshold[code] = next(iter(self.of_class(code)["score"]), np.nan)
        return {
            "ap": ap,
            "max_f1": np.where(truth > 0, np.append(f1[::-1], 0)[best], np.nan),
            "max_f1_threshold": threshold,
        }

    def _down_to_each_contender(self, amounts: Ints) -> Ints:
        """A column's total over the boxes of its class that score as much or more."""
        so_far = np.zeros(len(amounts) + 1, np.int32)
        np.cumsum(amounts, out=so_far[1:])
        return so_far[self._tie_end + 1] - so_far[self.bounds[self._label]]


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
        suffix = f"{100 * settings.iou_thresh:g}"
        if settings.match == "cover":
            suffix += " by cover"
    else:
        suffix = " at any overlap"
    return Metrics(
        {key: replace(METRICS[key], label=METRICS[key].label + suffix) for key in ("ap", "map")}
    )


def coco_figures(curves: Curves, by_size: Sequence[Ints], settings: Settings) -> dict[str, Floats]:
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
