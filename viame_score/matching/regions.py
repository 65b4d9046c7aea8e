"""The regions that take matching to settle: MOTChallenge's distractors and COCO's crowds."""

from dataclasses import replace
from functools import partial

import numpy as np

from viame_score.core.arrays import Mask, marked
from viame_score.core.settings import Settings
from viame_score.matching import coco
from viame_score.matching.assignment import heaviest_matching
from viame_score.scene import regions
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.geometry.overlaps import Overlaps
from viame_score.scene.geometry.rules import iou
from viame_score.scene.problem import MatchProblem
from viame_score.scene.regions import Distractors
from viame_score.scene.scene import Scene

_DISTRACTOR_OVERLAP = 0.5 - np.finfo(float).eps  # TrackEval's, whatever is being scored


def settled(scene: Scene, found: InputDiagnostics) -> Scene:
    """The `scene` without the computed boxes that those regions take. `found` gains their count."""
    if scene.distractors:
        is_taken = _taken_by_distractors(scene, scene.distractors)
        scores = scene.class_scores
        scene = replace(scene, class_scores=scores[~is_taken[scores.scene_box]])
        found.removed[regions.DISTRACTOR, "computed"] = int(is_taken.sum())
    if scene.crowds is not None:
        scene = replace(scene, refine=partial(_without_crowded, settings=scene.settings))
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


def _without_crowded(problem: MatchProblem, settings: Settings) -> MatchProblem:
    matched = coco.match(problem, problem.min_similarity)
    return problem.without(in_crowds(problem, matched, problem.min_similarity, settings))


def _taken_by_distractors(scene: Scene, distractors: Distractors) -> Mask:
    """As TrackEval: one assignment on each frame, between all true rows and the kept boxes."""

    kept = np.unique(scene.class_scores.reaching(scene.settings.threshold).scene_box)
    pairs = iou(distractors.every_row, scene.computed.only(kept), scene.settings)
    pairs = pairs[pairs.similarity >= _DISTRACTOR_OVERLAP]
    pairs = pairs[heaviest_matching(pairs.truth, pairs.computed, pairs.similarity)]
    taken = kept[pairs.computed[distractors.is_distractor[pairs.truth]]]
    return marked(taken, len(scene.computed.boxes))
