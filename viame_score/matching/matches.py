"""A scene's matches, found once for every scorer and listing that asks."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from viame_score.core.arrays import Floats, Ints, Mask, best_rows, scatter
from viame_score.core.columns import Columns
from viame_score.matching import clear, coco
from viame_score.matching.clear import Changes
from viame_score.matching.links import Links
from viame_score.scene.geometry.overlaps import Overlaps
from viame_score.scene.problem import MatchProblem
from viame_score.scene.scene import Scene

NO_BOX = -1


@dataclass(frozen=True)
class MatchTable(Columns):
    """A row for each box of the classless problem: the true ones, then the computed ones.

    `partner` and `rival` are rows of this table, on the other side, or `NO_BOX`.
    """

    is_computed: Mask
    scene_box: Ints
    label: Ints  # its top class
    partner: Ints  # its match
    similarity: Floats  # to its partner; NaN without one
    rival: Ints  # the most similar box besides its partner, even if too unlike to match
    rival_similarity: Floats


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

    def tracks(self, problem: MatchProblem) -> TrackMatches:
        """CLEAR's matches in one `problem` of the scene."""
        if problem not in self._tracks:
            links = Links.of(self._scene, problem)
            is_matched = clear.match(links, problem.place)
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

        row, other, similarity = _both_ways(problem.overlaps, truth_count)
        unmatched = np.flatnonzero(partner[row] != other)
        best = best_rows(row[unmatched], similarity[unmatched], size)
        best = unmatched[best[best >= 0]]
        return MatchTable(
            is_computed=np.arange(size) >= truth_count,
            scene_box=np.concatenate([problem.truth.scene_box, problem.computed.scene_box]),
            label=np.concatenate([scene.truth_label, scene.top_label[problem.computed.scene_box]]),
            partner=partner,
            similarity=partner_similarity,
            rival=scatter(row[best], other[best], size, fill=NO_BOX),
            rival_similarity=scatter(row[best], similarity[best], size, fill=np.nan),
        )


def _both_ways(pairs: Overlaps, truth_count: int) -> tuple[Ints, Ints, Floats]:
    """Each pair as seen from either end: that end's row of the table, the other's, and their
    fit.
    """
    truth, computed = pairs.truth, truth_count + pairs.computed
    similarity = np.tile(pairs.similarity, 2)
    return np.concatenate([truth, computed]), np.concatenate([computed, truth]), similarity
