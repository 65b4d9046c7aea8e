"""The sample behind detection's intervals. There, AP is worked out from bins of boxes."""

from dataclasses import replace
from functools import partial

import numpy as np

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
from viame_score.scorers.base import LEAST_UNITS
from viame_score.scorers.detection.curves import Curves, RankedBoxes

BINS = 40


def sample_of(
    tally: Tally, by_class: Curves, classless: Curves, plain: Sample, by_image: bool
) -> Sample:
    """Add AP's terms to the sample of the counts, with sequences or images as units."""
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

    box_unit = unit_of(tally["by class"])[by_class.boxes["row"]]
    binned = _binned(by_class, box_unit)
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
        "matches": Terms(unit, label, np.append(binned["hits"], hits)),
    }
    sample = replace(plain, units=units, terms=terms, is_of_images=by_image)
    boxes_of_units = {name: by_class.boxes[name] for name in ("label", "score", "is_hit")}
    return replace(
        sample,
        ap=partial(_binned_ap, binned, sample),
        exact_ap=partial(_exact_ap, boxes_of_units | {"unit": box_unit}, sample),
    )


def _exact_ap(boxes: Sums, sample: Sample, is_kept: Mask) -> Floats:
    """Each class's AP on some of the units."""
    truth = sample.pooled("truth", is_kept - 1, 1)[0, :-1].astype(int)
    kept = take(boxes, is_kept[boxes["unit"]])
    ranked, is_hit = RankedBoxes(kept["label"], kept["score"], len(truth)), kept["is_hit"][None]
    [ap] = ranked.aps(is_hit, np.ones_like(is_hit), truth)  # one variant, in which every box counts
    return ap


def _binned(curves: Curves, unit: Ints) -> dict[str, Array]:
    """The boxes and hits of each class, unit and bin, which is all that a resample needs.

    Each bin has an equal share of a class's hits, and ends in one. A spare bin takes what follows.
    """
    ends, parts, bins_before = curves.bounds[1:], [], 0
    for label, units in enumerate(np.split(unit, ends)):  # the last piece is empty
        score, is_hit = curves.of_class(label) if len(units) else (units, units > 0)
        order = np.argsort(2 * np.cumsum(run_starts(score)) + is_hit, kind="stable")
        is_hit, units = is_hit[order], units[order]  # false alarms first among equal scores
        in_bin = (np.cumsum(is_hit) - is_hit) * BINS // max(is_hit.sum(), BINS)
        key, cell = np.unique(units * (BINS + 1) + in_bin, return_inverse=True)
        cells = {"unit": key // (BINS + 1), "bin": bins_before + key % (BINS + 1)}
        counts = {"count": np.bincount(cell), "hits": np.bincount(cell, is_hit)}
        parts.append(cells | counts | {"label": np.full(len(key), label)})
        bins_before += count_of(in_bin)
    return stack(parts)


def _binned_ap(binned: Sums, sample: Sample, block: Ints, weights: Floats) -> Floats:
    """AP by resample and class. Each hit earns the best precision in its bin or a later one."""
    bin_count, block_count = count_of(binned["bin"]), weights.shape[1]
    slot = binned["bin"] * (block_count + 1) + block[binned["unit"]] + 1
    hits, boxes = (
        np.bincount(slot, binned[name], bin_count * (block_count + 1)).reshape(-1, block_count + 1)[
            :, 1:
        ]
        for name in ("hits", "count")
    )

    exact = np.float32 if boxes.sum() * weights.max() < 2**24 else np.float64
    by_block = weights.T.astype(exact, order="C")

    def area(bins: Ints) -> Floats:
        # Sums of whole numbers below 2^24 are exact in 32 bits, which multiply twice as fast.
        found, kept = (
            counts[bins].cumsum(axis=0, dtype=exact) @ by_block for counts in (hits, boxes)
        )
        best = np.divide(found, np.maximum(kept, 1, out=kept), dtype=float)
        for later in range(len(bins) - 1, 0, -1):  # several times faster than `accumulate`
            np.maximum(best[later - 1], best[later], out=best[later - 1])
            found[later] -= found[later - 1]
        return np.einsum("br,br->r", found, best)

    truth = weights @ sample.pooled("truth", block, block_count)[:, :-1]
    by_class = split_by(scatter(binned["bin"], binned["label"]), truth.shape[1])
    return ratio(np.reshape(threads.each(area, by_class), truth.T.shape).T, truth)
