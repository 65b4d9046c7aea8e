"""The sample behind detection's intervals. There, AP is worked out from bins of boxes."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from viame_score.core import threads
from viame_score.core.arrays import (
    Array,
    Floats,
    Ints,
    Mask,
    count_of,
    latest,
    positions,
    run_starts,
)
from viame_score.core.metrics import Sample, Terms
from viame_score.core.tally import Sums, Tally, ratio, stack
from viame_score.scorers.base import Context
from viame_score.scorers.detection.curves import Curves, coco_bits

BINS = 40
BINS_AT_TEN_OVERLAPS = 10  # at each


@dataclass(frozen=True)
class _UnitOf:
    """Gives each row of a table its unit: its sequence or, given these tables, its image."""

    of_frame: Ints | None = None
    first_frame: Ints | None = None  # of each sequence

    def __call__(self, rows: Sums) -> Ints:
        if self.of_frame is None or self.first_frame is None:
            return rows["sequence"]
        return self.of_frame[self.first_frame[rows["sequence"]] + rows["frame"]]


def sample_of(
    tally: Tally, by_class: Curves, classless: Curves, plain: Sample, context: Context
) -> Sample:
    """Add AP to the sample of the counts, with sequences or images as units."""
    sample, unit_of = replace(plain, is_of_images=context.resamples_images(tally)), _UnitOf()
    if sample.is_of_images and "frames" in tally.tables:
        frames = tally["frames"]
        is_scored = frames["key"] != ""
        units = plain.units[frames["sequence"][is_scored]] + "/" + frames["key"][is_scored]
        first_frame = np.searchsorted(frames["sequence"], np.arange(len(plain.units)))
        unit_of = _UnitOf(np.cumsum(is_scored) - 1, first_frame)
        sample = replace(sample, units=units, terms=_by_image(tally, by_class, classless, unit_of))
    return replace(sample, ap=_ApSample(by_class, unit_of, sample, coco_bits(context.settings)))


def _by_image(
    tally: Tally, by_class: Curves, classless: Curves, unit_of: _UnitOf
) -> dict[str, Terms]:
    """The terms of the counts. Each box counts for its class, and again for all classes."""
    animals, every_class = tally["animals"], by_class.size
    true_label = positions(np.unique(tally["sums"]["label"]), animals["label"])
    true_label = np.append(true_label, np.full(len(true_label), every_class))
    boxes = stack([by_class.boxes, classless.boxes])
    sizes = np.append(np.diff(by_class.bounds), classless.bounds[-1])
    unit, label = unit_of(boxes), np.repeat(np.arange(every_class + 1, dtype=np.int32), sizes)
    return {
        "truth": Terms(np.tile(unit_of(animals), 2), true_label, np.ones(len(true_label), bool)),
        "computed": Terms(unit, label, boxes["count"]),
        "matches": Terms(unit, label, boxes["hit_bits"] & 1),
    }


@dataclass(frozen=True)
class _ApSample:
    curves: Curves
    unit_of: _UnitOf
    counts: Sample
    coco_bits: list[int]  # where `hit_bits` has COCO's ten overlaps

    def exact(self, key: str, is_kept: Mask) -> Floats:
        truth = self.counts.pooled("truth", is_kept - 1, 1)[0, :-1].astype(int)
        bits = [0] if key == "map" else self.coco_bits
        is_box_kept = is_kept[self.unit_of(self.curves.boxes)]
        return self.curves.aps(bits, truth_counts=truth, is_kept=is_box_kept).mean(axis=0)

    def binned(self, key: str, block: Ints, weights: Floats) -> Floats:
        truth = weights @ self.counts.pooled("truth", block, weights.shape[1])[:, :-1]
        bits, bins = ([0], BINS) if key == "map" else (self.coco_bits, BINS_AT_TEN_OVERLAPS)

        def area(code: int) -> Floats:
            boxes = self.curves.of_class(code)
            return _area(boxes, block[self.unit_of(boxes)], bits, bins, by_block)

        # Sums of whole numbers below 2^24 are exact in 32 bits, which multiply twice as fast.
        is_small = self.curves.boxes["count"].sum() * weights.max() < 2**24
        by_block = weights.T.astype(np.float32 if is_small else np.float64, order="C")
        areas = threads.each(area, range(self.curves.size))
        return ratio(np.reshape(areas, (self.curves.size, len(weights))).T, truth)

    def fingerprints(self, block: Ints, block_count: int) -> Floats:
        sums = np.zeros((block_count + 1, self.curves.size))
        for code in range(self.curves.size):
            boxes = self.curves.of_class(code)
            # A hash has 24 bits, so that their sums are exact in any order.
            hashes = (
                pd.util.hash_array(pd.util.hash_array(boxes["score"]) ^ boxes["hit_bits"]) >> 40
            )
            slot = block[self.unit_of(boxes)] + 1
            sums[:, code] = np.bincount(slot, hashes.astype(float) * boxes["count"], len(sums))
        return sums[1:]


def _area(boxes: Sums, block: Ints, bits: list[int], bins: int, by_block: Array) -> Floats:
    """By resample: the precision that one class's hits earn, averaged over some overlaps.

    The boxes are put in bins. Each has an equal share of the hits at the first overlap, and ends in
    one; a spare bin takes what follows. A hit earns the best precision in its bin or a later one.
    """
    total = np.zeros(by_block.shape[1])
    hits = boxes["hit_bits"] & np.array([1 << bit for bit in bits], np.uint16)[:, None] > 0
    if not hits.any():
        return total
    hits_before = np.cumsum(hits[0]) - hits[0]
    tie_start = latest(run_starts(boxes["score"]))  # false alarms go first among equal scores
    hits_before = np.where(hits[0], hits_before, hits_before[tie_start])
    in_bin = hits_before * bins // max(hits[0].sum(), bins)
    bin_count, width = count_of(in_bin), len(by_block) + 1
    slot = in_bin * width + block + 1  # block -1 is left out

    def down_to_each_bin(column: Array) -> Array:
        by_bin = np.bincount(slot, column, bin_count * width).reshape(-1, width)[:, 1:]
        return by_bin.cumsum(axis=0, dtype=by_block.dtype) @ by_block

    kept = np.maximum(down_to_each_bin(boxes["count"]), 1)
    for is_hit in hits:
        found = down_to_each_bin(is_hit)
        best = np.divide(found, kept, dtype=float)
        for later in range(bin_count - 1, 0, -1):  # several times faster than `accumulate`
            np.maximum(best[later - 1], best[later], out=best[later - 1])
            found[later] -= found[later - 1]
        total += np.einsum("br,br->r", found, best)
    return total / len(hits)
