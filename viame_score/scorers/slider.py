"""The hits and false alarms at every position of DIVE's slider, which keeps or drops whole tracks.

`all` chooses its operating point from these, and the page's slider shows them. COCO matches the
best score first, so one matching with no threshold answers for every threshold.
"""

from collections.abc import Mapping

import numpy as np

from viame_score.core.arrays import marked
from viame_score.core.results import Scores
from viame_score.core.tally import Tally, stack
from viame_score.matching.matches import Matches
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, Scorer, Tables
from viame_score.scorers.steps import Steps, StepsByClass


def best_f1_threshold(steps: Steps, truth_count: int) -> float | None:
    """The highest of the thresholds with the best F1; None if nothing is ever found.

    >>> best_f1_threshold(Steps.of_hits(np.array([0.9, 0.6, 0.2]), np.array([1, 1, 0])), 3)
    0.6
    """
    scores, totals = steps.running_totals()
    hits, kept = totals.T
    return float(scores[np.argmax(2 * hits / (kept + truth_count))]) if hits.any() else None


def _tally(scene: Scene, matches: Matches) -> Tables:
    steps, classes = [], []
    for problem, matched in (
        (scene.overall, matches.detections),
        (scene.by_top_class, matches.named),
    ):
        boxes = problem.computed
        every = Steps.of_hits(boxes.score, marked(matched.computed, len(boxes)))
        steps.append(problem.keys(boxes.cell) | every.columns)
        classes.append(problem.keys())
    return {"steps": stack(steps), "classes": stack(classes)}


def steps_of(tally: Tally, context: Context) -> Mapping[str, Steps]:
    """By top class and "(all)": the steps of hits, and of boxes."""
    labels = np.unique(tally["classes"]["label"])
    return StepsByClass(tally["steps"], context.names(tally), labels)


SCORER = Scorer("tracks", _tally, lambda tally, context: Scores(overall={}))
