"""Were the animals that were found given the right name?"""

import math
from collections import Counter
from collections.abc import Mapping
from itertools import chain

import numpy as np
import pandas as pd

from viame_score.core import limits
from viame_score.core.arrays import marked, rank_in_run, scatter
from viame_score.core.metrics import HIGH, RATIO, Metrics
from viame_score.core.names import NONE
from viame_score.scene.geometry.overlaps import Overlaps
from viame_score.scene.scene import Scene

METRICS = Metrics()
TOP_N = (1, 2, 3, 5)
# Boxes by (true class, computed class).
CellCounts = Counter[tuple[str, str]]


def count_cells(scene: Scene, matched: Overlaps) -> CellCounts:
    """Count each box of the `scene` once, by top class, given its classless `matched` pairs."""
    names = [*scene.classes, NONE]
    none = len(scene.classes)
    computed_label = scene.top_label[scene.overall.computed.scene_box]
    named_as = scatter(
        matched.truth, computed_label[matched.computed], len(scene.truth_label), none
    )
    false_alarms = computed_label[~marked(matched.computed, len(computed_label))]

    row = np.concatenate([scene.truth_label, np.full(len(false_alarms), none)])
    column = np.concatenate([named_as, false_alarms])
    cells, counts = np.unique(row * len(names) + column, return_counts=True)
    tally = CellCounts()
    for cell, count in zip(cells.tolist(), counts.tolist(), strict=True):
        tally[names[cell // len(names)], names[cell % len(names)]] = count
    return tally


def matrix(cells: CellCounts, shown: Mapping[str, str]) -> pd.DataFrame:
    """The `cells` with truth in rows and computed in columns, `(none)` last, named as `shown`."""
    keys = [*sorted(set(chain.from_iterable(cells)) - {NONE}), NONE]
    advice = "Merge or drop some with --labels, or use --ignore-classes."
    limits.enforce(len(keys) - 1, limits.CLASSES, "classes", "The files together", advice)
    index = {key: position for position, key in enumerate(keys)}
    counts = np.zeros((len(keys), len(keys)), np.int64)
    for (truth, computed), count in cells.items():
        counts[index[truth], index[computed]] = count
    names = [shown[key] for key in keys]
    return pd.DataFrame(counts, pd.Index(names, name="truth"), pd.Index(names, name="computed"))


METRICS.describe("top1", "Top-1", RATIO, HIGH, "share of found boxes named correctly")
METRICS.describe("top2", "Top-2", RATIO, HIGH, "share with the right name in the best two")
METRICS.describe("top3", "Top-3", RATIO, HIGH, "share with the right name in the best three")
METRICS.describe("top5", "Top-5", RATIO, HIGH, "share with the right name in the best five")


def count_top_n(scene: Scene, matched: Overlaps) -> dict[str, float]:
    """How many `matched` boxes of the `scene` have the true class among their best N.

    The keys that start with "kept" count only guesses that reach the threshold, as a filter does.
    """
    scene_box = scene.overall.computed.scene_box[matched.computed]
    true_label = scatter(scene_box, scene.truth_label[matched.truth], len(scene.computed.boxes), -1)
    scores = scene.class_scores
    is_right = scores.label == true_label[scores.scene_box]
    rank, threshold = rank_in_run(scores.scene_box)[is_right], scene.settings.threshold
    kept_rank = rank if threshold is None else rank[scores.score[is_right] >= threshold]
    return {
        **{f"top{n}": int((rank < n).sum()) for n in TOP_N},
        **{f"kept top{n}": int((kept_rank < n).sum()) for n in TOP_N},
        "lesser guesses": int((~scores.is_top).sum()),
    }


def top_n(counts: Mapping[str, float], matches: int, prefix: str = "") -> dict[str, float | None]:
    """The `counts` that `count_top_n` made, as shares of all the matches."""
    return {f"top{n}": counts[f"{prefix}top{n}"] / matches if matches else None for n in TOP_N}


METRICS.describe("mcc", "MCC", RATIO, HIGH, "agreement of names; 0 is chance, 1 perfect")


def matthews(table: pd.DataFrame) -> float | None:
    """Multi-class MCC of the matches in a confusion `table`; undefined if a side has one class."""
    pairs = table.to_numpy()[:-1, :-1].astype(float)
    truth, computed, total = pairs.sum(axis=1), pairs.sum(axis=0), pairs.sum()
    spread = (total**2 - truth @ truth) * (total**2 - computed @ computed)
    if not spread:
        return None
    return float(pairs.trace() * total - truth @ computed) / math.sqrt(spread)
