"""Detection, tracking and HOTA at evenly spaced thresholds, for the sweep curves of `score`.

The sweep finds the best threshold exactly, but only for a few metrics. This scores the same scene
again at each threshold, so it has them all.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from viame_score.core.arrays import Floats
from viame_score.core.results import Scores
from viame_score.core.settings import Settings
from viame_score.core.tally import Sums, Tally, added_by, stack
from viame_score.matching import coco
from viame_score.matching.matches import Matches
from viame_score.scene.scene import Scene
from viame_score.scorers import hota, mot
from viame_score.scorers.base import Context, Scorer, Tables
from viame_score.scorers.detection import scorer as detection

# Where both have a key, such as recall, detection's stands.
_METRICS = {"mot": mot.METRICS, "hota": hota.METRICS, "detection": detection.METRICS}


@dataclass(frozen=True, kw_only=True)
class GridScores(Scores):
    curves: dict[str, pd.DataFrame]  # by class and "(all)", with a row for each threshold


def _thresholds(settings: Settings) -> Floats:
    return np.arange(settings.sweep_interval) / settings.sweep_interval


def _tally(scene: Scene, matches: Matches) -> Tables:
    """A table of sums for each mode, whose `step` is the number of a threshold."""
    floor = scene.settings.threshold or 0  # what the user's own threshold drops stays dropped
    thresholds = _thresholds(scene.settings).clip(floor)
    dropped = np.searchsorted(np.sort(scene.class_scores.score), thresholds)
    parts: dict[str, list[Sums]] = {mode: [] for mode in _METRICS}
    for step, threshold in enumerate(thresholds.tolist()):
        if step == 0 or dropped[step] > dropped[step - 1]:
            by_mode = _sums(replace(scene, settings=replace(scene.settings, threshold=threshold)))
        for mode, sums in by_mode.items():
            parts[mode].append({**sums, "step": np.full(len(sums["label"]), step)})
    return {mode: stack(rows) for mode, rows in parts.items()}


def _sums(scene: Scene) -> dict[str, Sums]:
    matches = Matches(scene)
    found = [detection.count(p, coco.match(p, p.min_similarity)) for p in scene.problems()]
    return {
        "mot": mot.SCORER.tally(scene, matches)["sums"],
        "hota": hota.SCORER.tally(scene, matches)["sums"],
        "detection": stack(found),
    }


def _summarize(tally: Tally, context: Context) -> GridScores:
    columns: dict[str, Floats] = {}
    names = context.names(tally)
    for mode, metrics in _METRICS.items():
        cells, totals = added_by(
            tally[mode]["step"] * len(names) + tally[mode]["label"], tally[mode]
        )
        columns |= metrics.evaluate(totals)
    steps, labels = np.divmod(cells, len(names))
    table = pd.DataFrame(columns, steps)
    counts = dict.fromkeys(table.select_dtypes("int64"), 0)
    thresholds, curves = _thresholds(context.settings), {}
    for label, rows in table.groupby(labels):
        # A class without truth has no row where it has lost all its boxes.
        rows = rows.reindex(range(len(thresholds))).fillna(counts)
        curves[names[label]] = rows.set_axis(thresholds)
    return GridScores(overall={}, curves=curves)


SCORER = Scorer("tracks", _tally, _summarize)
