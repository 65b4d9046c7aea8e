"""`hota`: Higher Order Tracking Accuracy, as TrackEval computes it, from the sparse table.

Each value is a mean over overlap thresholds from 0.05 to 0.95, so `--iou-thresh` plays no part.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..columns import dense, lookup
from ..results import Scores
from ..scene.scene import Scene, View
from .base import Context, Scorer, add_up, sums_by_group
from .graph import heaviest_matching

ALPHAS = np.arange(0.05, 0.99, 0.05)
EPSILON = np.finfo(float).eps
_SUMS = ("tp", "association", "similarity")


def tally(scene: Scene) -> pd.DataFrame:
    if scene.settings.matches_by_overlap:
        return sums_by_group(scene.views, _count)
    # With no boxes counted, every value is undefined.
    unmatched = (replace(view, overlaps=view.overlaps[:0]) for view in scene.views)
    return sums_by_group(unmatched, _count).assign(boxes=0)


def summarize(tallies: dict[str, pd.DataFrame], context: Context) -> Scores:
    settings, scores = context.settings, add_up(tallies, formula, context)
    note = f"HOTA is defined by overlap, so it has no value under --match {settings.match}."
    return scores if settings.matches_by_overlap else replace(scores, notes=[note])


def formula(sums: pd.DataFrame) -> pd.DataFrame:
    tp, association, similarity = (sums.filter(like=f"{name}@").to_numpy() for name in _SUMS)
    boxes = sums["boxes"].to_numpy()[:, None]
    deta = tp / np.maximum(boxes - tp, 1)
    assa = association / np.maximum(tp, 1)
    loca = np.where(tp > 0, similarity / np.maximum(tp, 1), 1)  # TrackEval's choice of 1
    values = {"hota": np.sqrt(deta * assa), "deta": deta, "assa": assa, "loca": loca}
    table = pd.DataFrame({name: own.mean(axis=1) for name, own in values.items()}, sums.index)
    table.loc[tp[:, 0] == 0, "loca"] = np.nan
    table.loc[boxes[:, 0] == 0] = np.nan
    return table


def _count(view: View) -> dict[str, Any]:
    pairs, true, found = view.overlaps, view.truth, view.computed
    true_track, found_track = true.track[pairs.truth], found.track[pairs.computed]
    edge = dense(true_track, found_track)
    lengths = lookup(edge, true.track_lengths[true_track] + found.track_lengths[found_track])

    # How well two tracks align over the whole sequence steers each frame's matching.
    similarity = pairs.similarity
    rivals = sum(np.bincount(box, similarity)[box] for box in (pairs.truth, pairs.computed))
    shared = np.bincount(edge, similarity / np.maximum(rivals - similarity, EPSILON))
    alignment = shared / (lengths - shared)
    matched = heaviest_matching(pairs.truth, pairs.computed, alignment[edge] * similarity)

    similarity, group = similarity[matched], true.group[pairs.truth[matched]]
    length, edge = lengths[edge[matched]], dense(edge[matched])
    length, edge_group = lookup(edge, length), lookup(edge, group)
    sums = {"boxes": view.total(true.group) + view.total(found.group)}
    for alpha in ALPHAS:
        passed = similarity >= alpha - EPSILON
        hits = np.bincount(edge, passed)
        sums[f"tp@{alpha:.2f}"] = view.total(edge_group, hits)
        sums[f"association@{alpha:.2f}"] = view.total(edge_group, hits * hits / (length - hits))
        sums[f"similarity@{alpha:.2f}"] = view.total(group, similarity * passed)
    return sums


SCORER = Scorer("hota", "tracks", tally, summarize, formula=formula, resampled=("hota",))
