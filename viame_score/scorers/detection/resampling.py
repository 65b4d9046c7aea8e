"""The sample behind detection's intervals. There, AP is worked out from bins of boxes."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from viame_score.core.arrays import Array, Ints, Texts, group_codes, scatter
from viame_score.core.columns import Columns
from viame_score.core.metrics import Formula
from viame_score.core.sample import Sample, Terms
from viame_score.core.sums import Sums, ratio
from viame_score.matching.coco import false_alarms_first
from viame_score.scorers.detection.curves import Ranking

BINS = 40


@dataclass(frozen=True)
class Animals(Columns):
    """The true boxes of one group."""

    frame: Ints
    size_bits: Ints


def sample_of(
    groups: Mapping[str, tuple[Ranking, Animals]],
    units: Texts,
    formulas: Mapping[str, Formula],
    is_of_images: bool,
) -> Sample:
    """The sample of some `groups`, by shown name and with the classless one last.

    The boxes are by falling score, and `frame` indexes the `units`, which are sequences unless it
    `is_of_images`. The `formulas` may read "truth", "computed" and "matches".
    """
    boxes, truth = [], []
    for label, (ranking, animals) in enumerate(groups.values()):
        ranking = ranking[ranking.counts()]
        is_hit = ranking.at()[1]
        order = false_alarms_first(ranking.score, is_hit)
        is_hit = is_hit[order]
        # Each bin has an equal share of the hits, and ends in one. A spare bin takes what follows.
        rank = (np.cumsum(is_hit) - is_hit) * BINS // max(is_hit.sum(), 1)
        # One term for each unit and bin is all that a resample needs, and far less than the boxes.
        key = ranking.frame[order].astype(np.int64) * (BINS + 1) + rank
        cell = group_codes(key)
        unit, rank = np.divmod(scatter(cell, key), BINS + 1)
        boxes.append(
            (unit, np.full(len(unit), label), rank, np.bincount(cell), np.bincount(cell, is_hit))
        )
        unit, count = np.unique(animals.frame, return_counts=True)
        truth.append((unit, np.full(len(unit), label), count))
    unit, label_of, rank, count, hits = map(np.concatenate, zip(*boxes, strict=True))
    true_unit, true_label, true_count = map(np.concatenate, zip(*truth, strict=True))
    terms = {
        "truth": Terms(true_unit, true_label, true_count),
        "computed": Terms(unit, label_of, count),
        "matches": Terms(unit, label_of, hits),
        "binned_boxes": Terms(unit, label_of, count, rank, BINS + 1),
        "binned_hits": Terms(unit, label_of, hits, rank, BINS + 1),
    }
    served = {**formulas, "ap": _binned_ap}
    return Sample(
        units, list(groups), terms, served, is_of_images=is_of_images, means={"map": "ap"}
    )


def _binned_ap(sums: Sums) -> Array:
    hits = sums["binned_hits"]
    precision = hits.cumsum(axis=1) / np.maximum(sums["binned_boxes"].cumsum(axis=1), 1)
    best_beyond = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1]
    return ratio((hits * best_beyond).sum(axis=1), sums["truth"])
