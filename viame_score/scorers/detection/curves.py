"""Precision against recall, with a point for each distinct score."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...columns import Columns, Floats, Ints, Mask, marked, run_ends
from ...scene.scene import View
from ..base import by_group
from . import coco

# COCO's ten thresholds, from 0.5 to 0.95.
COCO_GATES = np.linspace(0.5, 0.95, 10).tolist()


@dataclass(frozen=True)
class Ranking(Columns):
    """Computed boxes, with a bit for each gate at which they were matched."""

    score: Floats
    hits: Ints

    def best_first(self) -> "Ranking":
        return self[np.argsort(-self.score)]

    def hit(self, gate: int) -> Mask:
        return (self.hits >> gate & 1).astype(bool)


def rank(view: View, matched_boxes: list[Ints]) -> dict[str, Ranking]:
    """Each group's boxes. `matched_boxes` lists the computed boxes matched at each gate."""
    hits = np.zeros(len(view.computed), np.uint16)
    for bit, boxes in enumerate(matched_boxes):
        hits |= marked(boxes, len(hits)).astype(np.uint16) << bit
    return by_group(view, Ranking(view.computed.score, hits))


def curve(ranking: Ranking, truth_count: int) -> pd.DataFrame:
    """The ranking must be sorted best first."""
    ends = np.flatnonzero(run_ends(ranking.score))
    tp, kept = np.cumsum(ranking.hit(0))[ends], ends + 1
    truth = truth_count or np.nan
    return pd.DataFrame(
        {
            "threshold": ranking.score[ends],
            "precision": tp / kept,
            "recall": tp / truth,
            "f1": 2 * tp / (kept + truth),
        }
    )


def best_f1(points: pd.DataFrame, truth_count: int) -> tuple[float, float]:
    """The highest F1, and the lowest score kept at the first point that has it."""
    if not truth_count or points.empty:
        return (0.0 if truth_count else np.nan), np.nan
    best = points.iloc[int(points["f1"].to_numpy().argmax())]
    return best["f1"], best["threshold"]


def average_precisions(ranking: Ranking, truth_count: int, gates: int) -> list[float]:
    return [
        coco.average_precision(ranking.score, ranking.hit(g), truth_count) for g in range(gates)
    ]
