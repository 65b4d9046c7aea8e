"""Detection, tracking and HOTA at evenly spaced thresholds, for the sweep curves of `score`.

The sweep finds the best threshold exactly, but only for a few metrics. This scores the same scene
again at each threshold, so it has them all.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from viame_score.core.arrays import Floats
from viame_score.core.metrics import Metrics
from viame_score.core.results import Scores
from viame_score.core.settings import Settings
from viame_score.core.sums import Sums
from viame_score.matching import coco
from viame_score.matching.matches import Matches
from viame_score.scene.scene import Scene
from viame_score.scorers import hota, mot
from viame_score.scorers.base import Context, Scorer
from viame_score.scorers.detection import scorer as detection
from viame_score.scorers.mot import formulas

# Where both have a key, such as recall, detection's stands.
_METRICS = {"mot": formulas.METRICS, "hota": hota.METRICS, "detection": detection.METRICS}


@dataclass(frozen=True, kw_only=True)
class GridScores(Scores):
    curves: dict[str, pd.DataFrame]  # by class and "(all)", with a row for each threshold


def _thresholds(settings: Settings) -> Floats:
    return np.arange(settings.sweep_interval) / settings.sweep_interval


def _tally(scene: Scene, matches: Matches) -> dict[str, Sums]:
    """Each mode's sums, in rows named by a threshold's number and a group."""
    floor = scene.settings.threshold or 0  # what the user's own threshold drops stays dropped
    thresholds = _thresholds(scene.settings).clip(floor)
    dropped = np.searchsorted(np.sort(scene.class_scores.score), thresholds)
    parts: dict[str, list[Sums]] = {mode: [] for mode in _METRICS}
    for step, threshold in enumerate(thresholds.tolist()):
        if step == 0 or dropped[step] > dropped[step - 1]:
            by_mode = _sums(replace(scene, settings=replace(scene.settings, threshold=threshold)))
        for mode, sums in by_mode.items():
            parts[mode].append(replace(sums, names=[f"{step} {name}" for name in sums.names]))
    return {mode: Sums.stack(rows) for mode, rows in parts.items()}


def _sums(scene: Scene) -> dict[str, Sums]:
    matches = Matches(scene)
    found = [detection.count(p, coco.match(p, p.min_similarity)) for p in scene.problems]
    return {
        "mot": mot.SCORER.tally(scene, matches),
        "hota": hota.SCORER.tally(scene, matches),
        "detection": Sums.stack(found),
    }


def _summarize(tallies: Mapping[str, dict[str, Sums]], context: Context) -> GridScores:
    columns: dict[str, Floats] = {}
    for mode, metrics in _METRICS.items():
        totals = Sums.stack([tally[mode] for tally in tallies.values()]).added_by_name()
        columns |= metrics.evaluate(totals)
    steps, keys = zip(*(name.split(" ", 1) for name in totals.names), strict=True)
    table = pd.DataFrame(columns, list(map(int, steps)))
    counts = dict.fromkeys(table.select_dtypes("int64"), 0)
    thresholds, curves = _thresholds(context.settings), {}
    for key, rows in table.groupby(np.array(keys, object)):
        # A class without truth has no row where it has lost all its boxes.
        rows = rows.reindex(range(len(thresholds))).fillna(counts)
        curves[context.shown[key]] = rows.set_axis(thresholds)
    nothing = pd.DataFrame()
    return GridScores(
        overall={}, classes=nothing, sequences=nothing, metrics=Metrics(), curves=curves
    )


SCORER = Scorer("tracks", _tally, _summarize)
