"""The sample behind detection's intervals. There, AP is worked out from bins of boxes."""

from dataclasses import replace

import numpy as np

from viame_score.core.arrays import (
    Array,
    Ints,
    group_codes,
    positions,
    run_starts,
    scatter,
    starts_of,
)
from viame_score.core.sample import Sample, Terms
from viame_score.core.tally import Sums, Tally, ratio, stack
from viame_score.scorers.base import LEAST_UNITS
from viame_score.scorers.detection.curves import Curves

BINS = 40


def sample_of(
    tally: Tally, by_class: Curves, classless: Curves, plain: Sample, by_image: bool
) -> Sample:
    """The `plain` sample of the counts, with AP's terms too; `by_image`, with images as units."""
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

    parts = [_binned(curves, unit_of(curves.boxes)) for curves in (by_class, classless)]
    parts[1]["label"] += by_class.size
    boxes, animals = stack(parts), tally["animals"]
    true_label = positions(np.unique(tally["sums"]["label"]), animals["label"])
    true_label = np.append(true_label, np.full(len(true_label), by_class.size))
    unit, label = boxes["unit"], boxes["label"]
    terms = {
        "truth": Terms(np.tile(unit_of(animals), 2), true_label, np.ones(len(true_label), bool)),
        "computed": Terms(unit, label, boxes["count"]),
        "matches": Terms(unit, label, boxes["hits"]),
        "binned_boxes": Terms(unit, label, boxes["count"], boxes["bin"], BINS + 1),
        "binned_hits": Terms(unit, label, boxes["hits"], boxes["bin"], BINS + 1),
    }
    formulas = {**plain.formulas, "ap": _binned_ap}
    return Sample(units, plain.classes, terms, formulas, is_of_images=by_image, means={"map": "ap"})


def _binned(curves: Curves, unit: Ints) -> dict[str, Array]:
    """The boxes and hits of each class, unit and bin, which is all that a resample needs.

    Each bin has an equal share of a class's hits, and ends in one. A spare bin takes what follows.
    """
    label, is_hit = curves.boxes["label"], curves.boxes["is_hit"]
    tie = np.cumsum(run_starts(label, curves.boxes["score"]))
    order = np.argsort(2 * tie + is_hit, kind="stable")  # false alarms first
    is_hit, unit = is_hit[order], unit[order]
    hit_counts = np.bincount(label[is_hit], minlength=curves.size)
    hits_before = np.cumsum(is_hit) - is_hit - starts_of(hit_counts)[label]
    rank = hits_before * BINS // np.maximum(hit_counts, 1)[label]
    cell = group_codes(label * (BINS + 1) + rank, unit)
    cells = {
        name: scatter(cell, v) for name, v in {"label": label, "unit": unit, "bin": rank}.items()
    }
    return cells | {"count": np.bincount(cell), "hits": np.bincount(cell, is_hit)}


def _binned_ap(sums: Sums) -> Array:
    hits = sums["binned_hits"]
    precision = hits.cumsum(axis=1) / np.maximum(sums["binned_boxes"].cumsum(axis=1), 1)
    best_beyond = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    return ratio((hits * best_beyond).sum(axis=1), sums["truth"])
