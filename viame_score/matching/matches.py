"""A scene's matches, found once for every scorer and listing that asks."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from viame_score.core.arrays import Floats, Ints, Mask, scatter
from viame_score.core.columns import Columns
from viame_score.matching import clear, coco
from viame_score.matching.clear import Changes
from viame_score.matching.errors import MISSED, NO_ERROR, Errors, classify
from viame_score.matching.links import Links
from viame_score.scene.geometry.overlaps import Overlaps
from viame_score.scene.problem import MatchProblem
from viame_score.scene.scene import Scene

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
        self._tracks: dict[MatchProblem, TrackMatches] = {}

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
        """CLEAR's matches in one `problem` of the scene."""
        if problem not in self._tracks:
            links = Links.of(self._scene, problem)
            is_matched = clear.match(links, problem.job)
            matched = links[is_matched]
            self._tracks[problem] = TrackMatches(links, is_matched, matched, clear.changes(matched))
        return self._tracks[problem]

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
    """Each pair as seen from either end: that end's row of the table, the other's, and their
    fit.
    """
    truth, computed = pairs.truth, truth_count + pairs.computed
    similarity = np.tile(pairs.similarity, 2)
    return np.concatenate([truth, computed]), np.concatenate([computed, truth]), similarity
