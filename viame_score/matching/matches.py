"""A scene's matches, found once for every scorer and listing that asks."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from viame_score.core.account import DISTRACTOR, in_region
from viame_score.core.arrays import Columns, Floats, Ints, Mask, marked, scatter
from viame_score.core.settings import Settings
from viame_score.matching import clear, coco
from viame_score.matching.assignment import max_weight_matching
from viame_score.matching.clear import Changes, Links, tie_breaker
from viame_score.matching.errors import MISSED, NO_ERROR, Errors, classify
from viame_score.scene import regions
from viame_score.scene.classes import ClassScores
from viame_score.scene.geometry.boxes import Overlaps
from viame_score.scene.geometry.rules import iou
from viame_score.scene.regions import Distractors
from viame_score.scene.scene import BY_CLASS, BY_TOP_CLASS, OVERALL, MatchProblem, Scene

NO_BOX = -1


@dataclass(frozen=True)
class MatchTable(Columns):
    """A row for each box of the classless problem: the true ones, then the computed ones.

    `partner` is a row of this table, on the other side, or `NO_BOX`.
    """

    is_computed: Mask
    scene_box: Ints
    label: Ints  # its top class
    partner: Ints  # its match
    similarity: Floats  # to its partner; NaN without one
    error: Ints  # its kind, as `matching/errors.py` defines them


class TrackMatches(NamedTuple):
    """CLEAR's answer to one problem."""

    links: Links  # one for each of its candidates
    is_matched: Mask
    matched: Links
    changes: Changes  # for each of `matched`


class Matches:
    """Nothing is matched until it is asked for."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene

    @cached_property
    def detections(self) -> Overlaps:
        """COCO's matches, between the entries of the classless problem."""
        problem = self._scene.overall
        return coco.match(problem, problem.min_similarity)

    @cached_property
    def named(self) -> Overlaps:
        """COCO's matches within each top class, between the entries of `by_top_class`."""
        problem = self._scene.by_top_class
        return coco.match(problem, problem.min_similarity)

    @cached_property
    def errors(self) -> Errors:
        """What kind of error each box is."""
        return classify(self._scene, self.named)

    def tracks(self, problem: MatchProblem) -> TrackMatches:
        """CLEAR's matches in one of the scene's problems."""
        return self._classless_tracks if problem is self._scene.overall else self._tracks(problem)

    @cached_property
    def _classless_tracks(self) -> TrackMatches:
        return self._tracks(self._scene.overall)

    def _tracks(self, problem: MatchProblem) -> TrackMatches:
        links = Links.of(self._scene, problem)
        is_matched = clear.match(links, problem.job)
        matched = links[is_matched]
        return TrackMatches(links, is_matched, matched, clear.changes(matched))

    @cached_property
    def table(self) -> MatchTable:
        """What `detections` means for each box."""
        scene, problem = self._scene, self._scene.overall
        truth_count = len(problem.truth)
        size = truth_count + len(problem.computed)

        row, other, similarity = _both_ways(self.detections, truth_count)
        partner = scatter(row, other, size, fill=NO_BOX)
        partner_similarity = scatter(row, similarity, size, fill=np.nan)

        errors, judged = self.errors, scene.by_top_class.computed.scene_box
        of_computed = scatter(judged, errors.kind, len(scene.computed.boxes), fill=NO_ERROR)
        of_truth = np.where(errors.is_missed, MISSED, NO_ERROR)
        return MatchTable(
            is_computed=np.arange(size) >= truth_count,
            scene_box=np.concatenate([problem.truth.scene_box, problem.computed.scene_box]),
            label=np.concatenate([scene.truth_label, scene.top_label[problem.computed.scene_box]]),
            partner=partner,
            similarity=partner_similarity,
            error=np.concatenate([of_truth, of_computed[problem.computed.scene_box]]),
        )


def _both_ways(pairs: Overlaps, truth_count: int) -> tuple[Ints, Ints, Floats]:
    """Each pair from either end: its row, its partner's row, and their similarity."""
    truth, computed = pairs.truth, truth_count + pairs.computed
    similarity = np.tile(pairs.similarity, 2)
    return np.concatenate([truth, computed]), np.concatenate([computed, truth]), similarity


# The boxes that regions take. They go after the threshold, so that one scene serves any.

_DISTRACTOR_OVERLAP = 0.5 - np.finfo(float).eps  # TrackEval's, whatever is being scored


def settled(scene: Scene) -> Scene:
    """Remove the computed boxes that regions, distractors and crowds take."""
    for kind, is_excused in scene.excused.items():
        scene = _without(scene, is_excused, kind)
    if scene.distractors:
        scene = _without(scene, _taken_by_distractors(scene, scene.distractors), DISTRACTOR)
    if scene.crowds is not None:
        scene = replace(scene, class_scores=_with_crowds_settled(scene))
    return scene


def _without(scene: Scene, is_taken: Mask, kind: str) -> Scene:
    """Remove the boxes that one kind of region takes, of those that pass the threshold."""
    scores = scene.class_scores
    passing = scores.reaching(scene.settings.threshold).scene_box
    is_gone = is_taken & marked(passing, len(is_taken))
    left_out = {in_region(kind): is_gone[scores.top.scene_box].sum()}
    accounts = {**scene.accounts, "computed": scene.accounts["computed"].leaving_out(left_out)}
    return replace(scene, class_scores=scores[~is_gone[scores.scene_box]], accounts=accounts)


def in_crowds(problem: MatchProblem, matched: Overlaps, least: float, settings: Settings) -> Mask:
    """The computed entries that a crowd makes COCO ignore.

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
    key = scores.scene_box.astype(np.int64) * width + scores.label
    for kind, problem in {
        OVERALL: scene.overall,
        BY_TOP_CLASS: scene.by_top_class,
        BY_CLASS: scene.by_class,
    }.items():
        whole = problem.whole or problem
        matched = coco.match(whole, whole.min_similarity)
        taken = whole.computed[in_crowds(whole, matched, whole.min_similarity, scene.settings)]
        label = scene.top_label[taken.scene_box] if kind == OVERALL else whole.label[taken.cell]
        in_crowd[np.isin(key, taken.scene_box * width + label)] |= kind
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
        max_weight_matching(pairs.truth, pairs.computed, pairs.similarity - tie_breaker(*serials))
    ]
    taken = kept[pairs.computed[distractors.is_distractor[pairs.truth]]]
    return marked(taken, len(scene.computed.boxes))
