"""The regions that take matching to settle: MOTChallenge's distractors and COCO's crowds."""

from dataclasses import replace

import numpy as np

from viame_score.core.arrays import Mask, marked
from viame_score.core.settings import Settings
from viame_score.matching import coco
from viame_score.matching.assignment import heaviest_matching
from viame_score.matching.links import tie_breaker
from viame_score.scene import regions
from viame_score.scene.classes import ClassScores
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.geometry.overlaps import Overlaps
from viame_score.scene.geometry.rules import iou
from viame_score.scene.problem import MatchProblem
from viame_score.scene.regions import Distractors
from viame_score.scene.scene import BY_CLASS, BY_TOP_CLASS, OVERALL, Scene

_DISTRACTOR_OVERLAP = 0.5 - np.finfo(float).eps  # TrackEval's, whatever is being scored


def settled(scene: Scene, found: InputDiagnostics) -> Scene:
    """The `scene` without the computed boxes that those regions take. `found` gains their count."""
    if scene.distractors:
        is_taken = _taken_by_distractors(scene, scene.distractors)
        scores = scene.class_scores
        scene = replace(scene, class_scores=scores[~is_taken[scores.scene_box]])
        found.removed[regions.DISTRACTOR, "computed"] = int(is_taken.sum())
    if scene.crowds is not None:
        scene = replace(scene, class_scores=_with_crowds_settled(scene))
        whole = scene.overall.whole or scene.overall
        found.removed[regions.CROWD, "computed"] = len(whole.computed) - len(scene.overall.computed)
    return scene


def in_crowds(problem: MatchProblem, matched: Overlaps, least: float, settings: Settings) -> Mask:
    """The computed entries of a `problem` that count for nothing, given the `matched` pairs.

    As in pycocotools, they are left unmatched and have at `least` that share in a crowd. Where the
    `settings` do not match by overlap, the share is a half.
    """
    if problem.crowd_share is None:
        return np.zeros(len(problem.computed), bool)
    if not settings.matches_by_overlap:
        least = regions.EXCUSED_SHARE
    is_inside = (problem.crowd_share >= least) & (problem.crowd_share > 0)
    return is_inside & ~marked(matched.computed, len(problem.computed))


def _with_crowds_settled(scene: Scene) -> ClassScores:
    """Mark the class scores that a crowd takes. A higher threshold would take the same ones."""
    scores, width = scene.class_scores, scene.all_label
    in_crowd = np.zeros_like(scores.in_crowd)
    for kind, problem in {
        OVERALL: scene.overall,
        BY_TOP_CLASS: scene.by_top_class,
        BY_CLASS: scene.by_class,
    }.items():
        whole = problem.whole or problem
        matched = coco.match(whole, whole.min_similarity)
        taken = whole.computed[in_crowds(whole, matched, whole.min_similarity, scene.settings)]
        label = scene.top_label[taken.scene_box] if kind == OVERALL else whole.label[taken.group]
        in_crowd[
            np.isin(scores.scene_box * width + scores.label, taken.scene_box * width + label)
        ] |= kind
    return replace(scores, in_crowd=in_crowd)


def _taken_by_distractors(scene: Scene, distractors: Distractors) -> Mask:
    """As TrackEval: one assignment on each frame, between all true rows and the kept boxes."""

    kept = np.unique(scene.class_scores.reaching(scene.settings.threshold).scene_box)
    pairs = iou(distractors.every_row, scene.computed.only(kept), scene.settings)
    pairs = pairs[pairs.similarity >= _DISTRACTOR_OVERLAP]
    serials = (
        distractors.every_row.boxes.serial[pairs.truth],
        scene.computed.boxes.serial[kept[pairs.computed]],
    )
    pairs = pairs[
        heaviest_matching(pairs.truth, pairs.computed, pairs.similarity - tie_breaker(*serials))
    ]
    taken = kept[pairs.computed[distractors.is_distractor[pairs.truth]]]
    return marked(taken, len(scene.computed.boxes))
