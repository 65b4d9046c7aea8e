"""The hits and false alarms at every position of DIVE's slider, which keeps or drops whole tracks.

`all` chooses its operating point from these, and the page's slider shows them. COCO matches the
best score first, so one matching with no threshold answers for every threshold.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from viame_score.core.arrays import marked
from viame_score.core.results import Scores
from viame_score.core.steps import Steps, StepsByClass
from viame_score.core.tally import Sums, Tally, stack
from viame_score.matching.matches import Matches, settled
from viame_score.scene.classes import ClassScores
from viame_score.scene.geometry.rules import RULES
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, Scorer, Tables


class Peak(NamedTuple):
    threshold: float
    f1: float


def best_f1(steps: Steps, truth_count: int) -> Peak | None:
    """The best F1, at the highest threshold that has it; None if nothing is ever found.

    >>> best_f1(Steps.of_hits(np.array([0.9, 0.6, 0.2]), np.array([1, 1, 0])), 3)
    Peak(threshold=0.6, f1=0.8)
    """
    scores, totals = steps.running_totals()
    hits, kept = totals.T
    if not hits.any():
        return None
    f1 = 2 * hits / (kept + truth_count)
    return Peak(float(scores[f1.argmax()]), float(f1.max()))


def _tally(scene: Scene, matches: Matches) -> Tables:
    steps, classes = [], []
    for problem, matched in (
        (scene.overall, matches.detections),
        (scene.by_top_class, matches.named),
    ):
        boxes = problem.computed
        is_hit = marked(matched.computed, len(boxes))
        rows, count = boxes.merged(np.arange(len(boxes)), kind=is_hit.astype(int))
        every = Steps.of(boxes.score[rows], is_hit[rows] * count, count)
        steps.append(problem.keys(boxes.cell[rows]) | every.columns)
        classes.append(problem.keys())
    return {"steps": stack(steps), "classes": stack(classes), "fainter": _fainter(scene, matches)}


def _fainter(scene: Scene, matches: Matches) -> Sums:
    """The steps of the boxes that the threshold or the filter removed.

    The surer boxes have had their pick, so these need only meet the animals that were missed.
    """
    top, threshold = scene.class_scores.top, scene.settings.threshold
    faint = top[:0] if threshold is None else top[top.score < threshold]
    if scene.filtered:
        faint = ClassScores.join([faint, scene.filtered])
        faint = faint[np.argsort(faint.scene_box, kind="stable")]
    if not len(faint):
        nothing = np.zeros(0, int)
        return scene.overall.keys(nothing) | Steps.of_hits(np.zeros(0), nothing).columns

    is_missed = ~marked(matches.detections.truth, len(scene.truth.boxes))
    missed, settings = scene.truth.only(is_missed), replace(scene.settings, threshold=None)
    box = faint.scene_box[np.isin(scene.computed.boxes.frame[faint.scene_box], missed.boxes.frame)]
    pairs = RULES[settings.match](missed, scene.computed.only(box), settings)
    rest = replace(
        scene,
        settings=settings,
        truth=missed,
        truth_label=scene.truth_label[is_missed],
        class_scores=faint,
        overlaps=replace(pairs, computed=box[pairs.computed]),
    )
    rest = settled(rest)
    boxes = rest.overall.computed
    is_hit = marked(Matches(rest).detections.computed, len(boxes))
    return rest.overall.keys(boxes.cell) | Steps.of_hits(boxes.score, is_hit).columns


def fainter_steps(tally: Tally) -> Steps:
    """The hits and the boxes that those below the cut would add, whatever their class."""
    return Steps(tally["fainter"]["score"], tally["fainter"]["adds"])


def steps_of(tally: Tally, context: Context) -> Mapping[str, Steps]:
    """By top class and "(all)": the steps of hits, and of boxes."""
    labels = np.unique(tally["classes"]["label"])
    return StepsByClass(tally["steps"], context.names(tally), labels)


SCORER = Scorer("tracks", _tally, lambda tally, context: Scores(overall={}))
