"""Were the animals that were found given the right name?"""

import math
from collections.abc import Mapping

import numpy as np

from viame_score.core import limits
from viame_score.core.arrays import Texts, group_codes, marked, scatter
from viame_score.core.metrics import HIGH, RATIO, Metrics
from viame_score.core.results import Figures
from viame_score.core.tally import Sums
from viame_score.scene.geometry.boxes import Overlaps
from viame_score.scene.scene import Scene
from viame_score.scorers.base import by_sequence

METRICS = Metrics()
TOP_N = (1, 2, 3, 5)


def count_cells(scene: Scene, matched: Overlaps) -> Sums:
    """Each sequence's boxes by true and computed top class, given the classless matches."""
    problem = scene.overall
    computed_label = scene.top_label[problem.computed.scene_box]
    named_as = scatter(matched.truth, computed_label[matched.computed], len(scene.truth_label), -1)
    is_alarm = ~marked(matched.computed, len(computed_label))
    boxes = {
        "sequence": np.concatenate([problem.truth.cell, problem.computed.cell[is_alarm]]),
        "true_label": np.concatenate([scene.truth_label, np.full(is_alarm.sum(), -1)]),
        "computed_label": np.concatenate([named_as, computed_label[is_alarm]]),
    }
    cell = group_codes(*(column + 1 for column in boxes.values()))
    return {name: scatter(cell, column) for name, column in boxes.items()} | {
        "boxes": np.bincount(cell)
    }


def matrix(cells: Sums, names: Texts, none: str) -> Figures:
    """The confusion matrix, with truth in rows, and with no box as the last row and column."""
    # The last of the names is never a box's class, so its label can stand for none.
    sides = [cells[side] % len(names) for side in ("true_label", "computed_label")]
    labels = np.unique(np.concatenate([*sides, [len(names) - 1]]))
    advice = "Merge or drop some with --labels, or use --ignore-classes."
    limits.enforce(len(labels) - 1, limits.CLASSES, "classes", "The files together", advice)
    counts = np.zeros((len(labels), len(labels)), np.int64)
    np.add.at(counts, tuple(np.searchsorted(labels, side) for side in sides), cells["boxes"])
    shown = [*names[labels[:-1]], none]
    return Figures({"truth": shown}, dict(zip(shown, counts.T, strict=True)))


METRICS.describe("top1", "Top-1", RATIO, HIGH, "share of found boxes named correctly")
METRICS.describe("top2", "Top-2", RATIO, HIGH, "share with the right name in the best two")
METRICS.describe("top3", "Top-3", RATIO, HIGH, "share with the right name in the best three")
METRICS.describe("top5", "Top-5", RATIO, HIGH, "share with the right name in the best five")


def count_top_n(scene: Scene, matched: Overlaps) -> Sums:
    """In each sequence, how many matches have the true class among their best N.

    The keys that start with "kept" count only guesses that reach the threshold, as a filter does.
    """
    scene_box = scene.overall.computed.scene_box[matched.computed]
    true_label = scatter(scene_box, scene.truth_label[matched.truth], len(scene.computed.boxes), -1)
    scores = scene.class_scores
    sequence = scene.frames.sequence[scene.computed.boxes.frame]
    right = np.flatnonzero(scores.label == true_label[scores.scene_box])
    box, threshold = scores.scene_box[right], scene.settings.threshold
    rank = right - np.searchsorted(scores.scene_box, box)
    is_kept = scores.score[right] >= (-np.inf if threshold is None else threshold)
    counts = {f"top{n}": rank < n for n in TOP_N}
    counts |= {f"kept top{n}": (rank < n) & is_kept for n in TOP_N}
    lesser = np.bincount(scores.scene_box[~scores.is_top], minlength=len(sequence))
    return by_sequence(scene, sequence[box], **counts) | by_sequence(
        scene, sequence, lesser_guesses=lesser
    )


def top_n(counts: Mapping[str, float], matches: int, prefix: str = "") -> dict[str, float | None]:
    """The counts of `count_top_n`, as shares of all the matches."""
    return {f"top{n}": counts[f"{prefix}top{n}"] / matches if matches else None for n in TOP_N}


METRICS.describe("mcc", "MCC", RATIO, HIGH, "agreement of names; 0 is chance, 1 perfect")


def matthews(table: Figures) -> float | None:
    """The multi-class MCC of the matches; undefined if a side has one class."""
    pairs = np.array(list(table.columns.values()), float).T[:-1, :-1]
    truth, computed, total = pairs.sum(axis=1), pairs.sum(axis=0), pairs.sum()
    spread = (total**2 - truth @ truth) * (total**2 - computed @ computed)
    if not spread:
        return None
    return float(pairs.trace() * total - truth @ computed) / math.sqrt(spread)
