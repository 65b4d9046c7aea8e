"""The sample behind detection's intervals. There, AP is worked out from bins of boxes."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from viame_score.core import threads
from viame_score.core.arrays import (
    Array,
    Floats,
    Ints,
    Mask,
    count_of,
    positions,
    run_starts,
    scatter,
    split_by,
)
from viame_score.core.metrics import Sample, Terms
from viame_score.core.tally import Sums, Tally, ratio, stack, take
from viame_score.scorers.base import LEAST_UNITS, Context
from viame_score.scorers.detection.curves import Curves, RankedBoxes, coco_bits

BINS = 40
BINS_AT_TEN_OVERLAPS = 10  # at each


def sample_of(
    tally: Tally, by_class: Curves, classless: Curves, plain: Sample, context: Context
) -> Sample:
    """Add AP's terms to the sample of the counts, with sequences or images as units."""
    by_image = context.resamples_images(tally)
    units, unit_of_frame, first_frame = plain.units, None, None
    if by_image and "frames" in tally.tables:
        frames = tally["frames"]
        is_scored = frames["key"] != ""
        units = plain.units[frames["sequence"][is_scored]] + "/" + frames["key"][is_scored]
        unit_of_frame = np.cumsum(is_scored) - 1
        first_frame = np.searchsorted(frames["sequence"], np.arange(len(plain.units)))
    if len(units) < LEAST_UNITS:
        return replace(plain, units=units, is_of_images=by_image)

    def unit_of(rows: Sums) -> Ints:
        if unit_of_frame is None or first_frame is None:
            return rows["sequence"]
        return unit_of_frame[first_frame[rows["sequence"]] + rows["frame"]]

    row = by_class.boxes["row"]
    ranked = {name: by_class.boxes[name] for name in ("label", "score")}
    ranked["unit"] = unit_of(tally["by class"])[row]
    ranked["hit_bits"] = tally["by class"]["hit_bits"][:, 0][row]
    binned = _binned(ranked, [0], BINS)
    animals, unit = tally["animals"], unit_of(tally["classless"])[classless.boxes["row"]]
    true_label = positions(np.unique(tally["sums"]["label"]), animals["label"])
    true_label = np.append(true_label, np.full(len(true_label), by_class.size))
    hits = np.bincount(unit, classless.boxes["is_hit"], len(units))
    boxes = np.bincount(unit, minlength=len(units))
    unit = np.append(binned["unit"], np.arange(len(units)))
    label = np.append(binned["label"], np.full(len(units), by_class.size))
    terms = {
        "truth": Terms(np.tile(unit_of(animals), 2), true_label, np.ones(len(true_label), bool)),
        "computed": Terms(unit, label, np.append(binned["count"], boxes)),
        "matches": Terms(unit, label, np.append(binned["hits"][:, 0], hits)),
    }
    sample = replace(plain, units=units, terms=terms, is_of_images=by_image)
    return replace(sample, ap=_ApSample(ranked, binned, sample, coco_bits(context.settings)))


@dataclass(frozen=True)
class _ApSample:
    boxes: Sums  # by class and falling score, each with its unit
    at_first_overlap: Sums  # those, in bins
    counts: Sample
    coco_bits: list[int]  # where `hit_bits` has COCO's ten overlaps

    def exact(self, key: str, is_kept: Mask) -> Floats:
        truth = self.counts.pooled("truth", is_kept - 1, 1)[0, :-1].astype(int)
        kept = take(self.boxes, is_kept[self.boxes["unit"]])
        is_hit = _hits(kept["hit_bits"], [0] if key == "map" else self.coco_bits)
        ranked = RankedBoxes(kept["label"], kept["score"], len(truth))
        return ranked.aps(is_hit, np.ones_like(is_hit), truth).mean(axis=0)

    def binned(self, key: str, block: Ints, weights: Floats) -> Floats:
        truth = weights @ self.counts.pooled("truth", block, weights.shape[1])[:, :-1]
        binned = self.at_first_overlap if key == "map" else self._at_ten_overlaps
        return ratio(_areas(binned, truth.shape[1], block, weights), truth)

    def fingerprints(self, block: Ints, block_count: int) -> Floats:
        boxes, classes = self.boxes, len(self.counts.classes) - 1
        slot = (block[boxes["unit"]] + 1) * classes + boxes["label"]
        sums = np.bincount(slot, self._hashes, (block_count + 1) * classes)
        return sums.reshape(block_count + 1, classes)[1:]

    @cached_property
    def _hashes(self) -> Ints:
        """One for each box. They have 24 bits, so that their sums are exact in any order."""
        score_hash = pd.util.hash_array(self.boxes["score"])
        return (pd.util.hash_array(score_hash ^ self.boxes["hit_bits"]) >> 40).astype(np.int32)

    @cached_property
    def _at_ten_overlaps(self) -> Sums:
        return _binned(self.boxes, self.coco_bits, BINS_AT_TEN_OVERLAPS)


def _hits(hit_bits: Ints, bits: list[int]) -> Mask:
    """By overlap and box: whether it is a hit."""
    return hit_bits & np.array([1 << bit for bit in bits], np.uint16)[:, None] > 0


def _binned(boxes: Sums, bits: list[int], bins: int) -> dict[str, Array]:
    """The boxes, and the hits at some overlaps, of each class, unit and bin.

    That is all that a resample needs. Each bin has an equal share of a class's hits at the first
    overlap, and ends in one. A spare bin takes what follows.
    """
    parts, bins_before = [], 0
    ends = np.flatnonzero(run_starts(boxes["label"]))[1:].tolist()
    for span in map(slice, [0, *ends], [*ends, None]):
        own = take(boxes, span)
        hits = _hits(own["hit_bits"], bits)
        # False alarms go first among equal scores.
        order = np.argsort(2 * np.cumsum(run_starts(own["score"])) + hits[0], kind="stable")
        hits, unit = hits[:, order], own["unit"][order]
        in_bin = (np.cumsum(hits[0]) - hits[0]) * bins // max(hits[0].sum(), bins)
        key, cell = np.unique(unit * (bins + 1) + in_bin, return_inverse=True)
        parts.append(
            {
                "label": np.repeat(own["label"][:1], len(key)),
                "unit": key // (bins + 1),
                "bin": bins_before + key % (bins + 1),
                "count": np.bincount(cell),
                "hits": np.column_stack([np.bincount(cell, is_hit) for is_hit in hits]),
            }
        )
        bins_before += count_of(in_bin)
    return stack(parts)


def _areas(binned: Sums, class_count: int, block: Ints, weights: Floats) -> Floats:
    """By resample and class: the precision that the hits earn, averaged over the overlaps.

    Each hit earns the best precision in its bin or a later one.
    """
    bin_count, width = count_of(binned["bin"]), weights.shape[1] + 1
    slot = binned["bin"] * width + block[binned["unit"]] + 1

    def by_bin_and_block(column: Array) -> Floats:
        return np.bincount(slot, column, bin_count * width).reshape(-1, width)[:, 1:]

    boxes = by_bin_and_block(binned["count"])
    hits_by_overlap = [by_bin_and_block(column) for column in binned["hits"].T]
    # Sums of whole numbers below 2^24 are exact in 32 bits, which multiply twice as fast.
    exact = np.float32 if boxes.sum() * weights.max() < 2**24 else np.float64
    by_block = weights.T.astype(exact, order="C")

    def area(bins: Ints) -> Floats:
        kept = np.maximum(boxes[bins].cumsum(axis=0, dtype=exact) @ by_block, 1)
        total = np.zeros(len(weights))
        for hits in hits_by_overlap:
            found = hits[bins].cumsum(axis=0, dtype=exact) @ by_block
            best = np.divide(found, kept, dtype=float)
            for later in range(len(bins) - 1, 0, -1):  # several times faster than `accumulate`
                np.maximum(best[later - 1], best[later], out=best[later - 1])
                found[later] -= found[later - 1]
            total += np.einsum("br,br->r", found, best)
        return total / len(hits_by_overlap)

    by_class = split_by(scatter(binned["bin"], binned["label"]), class_count)
    return np.reshape(threads.each(area, by_class), (class_count, len(weights))).T
