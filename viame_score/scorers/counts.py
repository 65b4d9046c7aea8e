"""`counts`: how wrong would a survey's counts be? By top class; no boxes are matched.

With n(f) the animals of a class on frame f, MaxN is the largest n and MeanCount the mean n over
the frames read. They are compared over the (sequence, class) pairs where either side has any.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..columns import Ints, dense, largest, lookup
from ..names import ALL, SIDES
from ..results import Scores
from ..scene.scene import Scene
from .base import Context, Scorer, add_up, ratio

COUNTS = [f"{side}_{count}" for count in ("maxn", "mean", "tracks") for side in SIDES]


@dataclass(frozen=True, kw_only=True)
class CountScores(Scores):
    """`sequences` has a row for each sequence and class."""

    by_sequence: pd.DataFrame  # the metrics of `overall`, for each sequence

    def to_dict(self) -> dict[str, Any]:
        content = super().to_dict()
        counted = content["sequences"]
        return content | {"sequences": {n: counted.get(n, {}) for n in self.by_sequence.index}}


def tally(scene: Scene) -> pd.DataFrame:
    """A row for each class that either side has."""
    view = scene.by_top_class
    group = np.concatenate([view.truth.group, view.computed.group])
    moment = dense(np.concatenate([view.truth.frame, view.computed.frame]), group)
    moment_group = lookup(moment, group)
    true, found = (
        np.bincount(own, minlength=len(moment_group)) for own in np.split(moment, [len(view.truth)])
    )
    columns = {
        "frames": view.total(moment_group),
        "frame_error": view.total(moment_group, found - true),
        "frame_distance": view.total(moment_group, np.abs(found - true)),
    }
    for name, side, n in zip(SIDES, (view.truth, view.computed), (true, found), strict=True):
        columns[f"{name}_maxn"] = largest(moment_group, n, len(view.groups))
        columns[f"{name}_mean"] = view.total(side.group) / (scene.frames_read or np.nan)
        columns[f"{name}_tracks"] = view.total(side.track_groups)
    table = pd.DataFrame(columns, index=view.groups)
    return _against_table(table, scene) if scene.settings.truth_is_counts else table


def true_maxn(scene: Scene) -> dict[str, int]:
    return {name: count for name, count in tally(scene)["truth_maxn"].items() if count}


def summarize(tallies: dict[str, pd.DataFrame], context: Context) -> CountScores:
    scores = add_up({name: _sums(table) for name, table in tallies.items()}, formula, context)
    filled = {name: table for name, table in tallies.items() if len(table)}
    counts = pd.concat(filled or tallies, names=["sequence", "class"])[COUNTS]
    listed = context.rules.frame_list and counts["computed_mean"].isna().any()
    note = (
        "MeanCount is undefined, as the list does not tell how many images each sequence has. "
        "List each image in a folder named after its sequence."
    )
    return CountScores(
        overall=scores.overall,
        classes=scores.classes,
        sequences=counts.rename(index=context.shown, level="class"),
        by_sequence=scores.sequences,
        sums=scores.sums,
        notes=[note] if listed else [],
    )


def formula(sums: pd.DataFrame) -> pd.DataFrame:
    pairs = sums["pairs"]
    return pd.DataFrame(
        {
            "exact": ratio(sums["exact"], pairs),
            "within_one": ratio(sums["within_one"], pairs),
            "bias": ratio(sums["error"], pairs),
            "mae": ratio(sums["distance"], pairs),
            "rmse": np.sqrt(ratio(sums["square"], pairs)),
            "acv": ratio(sums["variation"], pairs),
            **{name: sums[name] for name in ("presence_tp", "presence_fp", "presence_fn")},
            "frame_bias": ratio(sums["frame_error"], sums["frames"]),
            "frame_mae": ratio(sums["frame_distance"], sums["frames"]),
        }
    )


def _against_table(table: pd.DataFrame, scene: Scene) -> pd.DataFrame:
    """A table tells MaxN, and nothing of frames or tracks."""
    names = sorted({*table.index, *scene.stated_maxn})
    return table.reindex(names, fill_value=0).assign(
        truth_maxn=np.array([scene.stated_maxn.get(name, 0) for name in names], np.int64),
        computed_mean=lambda own: own["computed_mean"] * (1 if scene.frames_read else np.nan),
        truth_mean=np.nan,
        truth_tracks=np.nan,
        frames=0,
    )


def _sums(table: pd.DataFrame) -> pd.DataFrame:
    """What adds up over sequences: a row for each class, and one for them all."""
    true: Ints = table["truth_maxn"].to_numpy()
    found: Ints = table["computed_maxn"].to_numpy()
    distance = np.abs(found - true)
    sums = {
        "pairs": np.ones(len(table), int),
        "exact": distance == 0,
        "within_one": distance <= 1,
        "error": found - true,
        "distance": distance,
        "square": distance.astype(float) ** 2,
        "variation": 100 * np.sqrt(2) * distance / (true + found),
        "presence_tp": (true > 0) & (found > 0),
        "presence_fp": true == 0,
        "presence_fn": found == 0,
        **{name: table[name].to_numpy() for name in ("frames", "frame_error", "frame_distance")},
    }
    with_total = {name: np.append(own, own.sum()) for name, own in sums.items()}
    return pd.DataFrame(with_total, index=[*table.index, ALL])


SCORER = Scorer("counts", "tracks", tally, summarize, formula=formula, resampled=("mae", "bias"))
