"""`mot`: the CLEAR and identity statistics, under motmetrics' names.

`motp` is the mean IoU of the matches, 1 being perfect; motmetrics itself reports 1 minus that.
Under `--match distance` it is the mean distance, 0 being perfect.
"""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...columns import dense, lookup, marked, run_starts
from ...results import Scores
from ...scene.scene import Scene, View
from ..base import Context, Scorer, add_up, ratio, sums_by_group
from ..graph import heaviest_matching
from . import clear
from .links import Links

COUNTS = (
    "num_unique_objects", "mostly_tracked", "partially_tracked", "mostly_lost",
    "num_false_positives", "num_misses", "num_switches", "num_fragmentations",
    "num_transfer", "num_ascend", "num_migrate",
)  # fmt: skip


def tally(scene: Scene) -> pd.DataFrame:
    return sums_by_group(scene.views, partial(_count, scene))


def summarize(tallies: dict[str, pd.DataFrame], context: Context) -> Scores:
    return add_up(tallies, formula, context)


def formula(sums: pd.DataFrame) -> pd.DataFrame:
    truth, computed, matches = sums["truth"], sums["computed"], sums["matches"]
    errors = sums["num_misses"] + sums["num_false_positives"] + sums["num_switches"]
    return pd.DataFrame(
        {
            "idf1": ratio(2 * sums["idtp"], truth + computed),
            "mota": ratio(truth - errors, truth),
            "motp": ratio(sums["fit"], matches),
            "idp": ratio(sums["idtp"], computed),
            "idr": ratio(sums["idtp"], truth),
            "recall": ratio(matches, truth),
            "precision": ratio(matches, computed),
            **{name: sums[name] for name in COUNTS},
            "num_objects": truth,
            "miss_rate": ratio(sums["num_misses"], truth),
            "false_positive_rate": ratio(sums["num_false_positives"], truth),
            "switch_rate": ratio(sums["num_switches"], truth),
        }
    )


def _count(scene: Scene, view: View) -> dict[str, Any]:
    links = Links.of(scene, view)
    matched = clear.match(links, view.place)
    matches = links[matched]
    changes = clear.changes(matches)
    group = view.truth.group[matches.truth]
    truth, computed = view.total(view.truth.group), view.total(view.computed.group)
    return {
        "truth": truth,
        "computed": computed,
        "matches": view.total(group),
        "fit": view.total(group, scene.settings.reported(view.candidates.similarity[matched])),
        "idtp": _identity_matches(view, links),
        "num_misses": truth - view.total(group),
        "num_false_positives": computed - view.total(group),
        "num_switches": view.total(group[changes.switch]),
        "num_transfer": view.total(group[changes.transfer]),
        "num_ascend": view.total(group[changes.ascend]),
        "num_migrate": view.total(group[changes.migrate]),
        **_coverage(view, matches),
    }


def _identity_matches(view: View, links: Links) -> Any:
    """IDTP: the boxes that match when each animal may have only one id, and each id one animal."""
    edge = dense(links.truth_track, links.computed_track)
    true, found = lookup(edge, links.truth_track), lookup(edge, links.computed_track)
    chosen = heaviest_matching(true, found, np.bincount(edge))
    return view.total(view.truth.group[links.truth[chosen[edge]]])


def _coverage(view: View, matches: Links) -> dict[str, Any]:
    """How much of each truth track was followed, and in how many pieces."""
    truth = view.truth
    lengths, group = truth.track_lengths, truth.track_groups
    share = np.bincount(matches.truth_track, minlength=len(lengths)) / lengths
    order = np.argsort(truth.track, kind="stable")
    followed = marked(matches.truth, len(truth))[order]
    piece_starts = order[followed & run_starts(truth.track[order], followed)]
    return {
        "num_unique_objects": view.total(group),
        "mostly_tracked": view.total(group[share >= 0.8]),
        "partially_tracked": view.total(group[(share >= 0.2) & (share < 0.8)]),
        "mostly_lost": view.total(group[share < 0.2]),
        "num_fragmentations": view.total(truth.group[piece_starts]) - view.total(group[share > 0]),
    }


SCORER = Scorer("mot", "tracks", tally, summarize, formula=formula, resampled=("mota", "idf1"))
