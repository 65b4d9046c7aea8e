"""The hits and false alarms at every position of DIVE's slider, which keeps or drops whole tracks.

`all` chooses its operating point from these, and the page's slider shows them. COCO matches the
best score first, so one matching with no threshold answers for every threshold.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from viame_score.core.arrays import marked
from viame_score.core.metrics import Metrics
from viame_score.core.results import Scores
from viame_score.matching.matches import Matches
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, Scorer, join_groups, split_groups
from viame_score.scorers.steps import Steps


@dataclass(frozen=True, kw_only=True)
class SliderScores(Scores):
    steps: dict[str, Steps]  # by top class and "(all)": of hits, and of boxes


def best_f1_threshold(steps: Steps, truth_count: int) -> float | None:
    """The highest of the thresholds with the best F1; None if nothing is ever found.

    >>> best_f1_threshold(Steps.of_hits(np.array([0.9, 0.6, 0.2]), np.array([1, 1, 0])), 3)
    0.6
    """
    scores, totals = steps.running_totals()
    hits, kept = totals.T
    return float(scores[np.argmax(2 * hits / (kept + truth_count))]) if hits.any() else None


def _tally(scene: Scene, matches: Matches) -> dict[str, Steps]:
    steps: dict[str, Steps] = {}
    for problem, matched in (
        (scene.overall, matches.detections),
        (scene.by_top_class, matches.named),
    ):
        boxes = problem.computed
        every = Steps.of_hits(boxes.score, marked(matched.computed, len(boxes)))
        steps |= split_groups(every, boxes.group, problem.groups)
    return steps


def _summarize(tallies: Mapping[str, dict[str, Steps]], context: Context) -> SliderScores:
    steps = {context.shown[key]: joined for key, joined in join_groups(tallies.values())}
    nothing = pd.DataFrame()
    return SliderScores(
        overall={}, classes=nothing, sequences=nothing, metrics=Metrics(), steps=steps
    )


SCORER = Scorer("tracks", _tally, _summarize)
