"""Candidate pairs, seen as links between tracks, and the runs in which they repeat.

A *link* is a true box and a computed box that may match. A *clump* is a set of links on one frame
that compete, directly or through each other, for the same boxes. A link with no rival is a clump
by itself. An *animal* is a track of the truth.
"""

from dataclasses import dataclass

import numpy as np

from viame_score.core.arrays import (
    Array,
    Floats,
    Ints,
    Mask,
    count_of,
    group_codes,
    largest,
    latest,
    run_starts,
    scatter,
)
from viame_score.core.columns import Columns
from viame_score.matching.graph import components, contested
from viame_score.scene.geometry.overlaps import Overlaps
from viame_score.scene.problem import MatchProblem
from viame_score.scene.scene import Scene

_MIXERS = (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)  # SplitMix64's


@dataclass(frozen=True)
class Links(Columns):
    """Sorted by true box, and so by frame."""

    truth: Ints  # entries of a problem
    computed: Ints
    frame: Ints
    truth_track: Ints  # numbered in id order
    computed_track: Ints
    cost: Floats  # 1 - similarity, plus the tie-breaker

    @classmethod
    def of(cls, scene: Scene, problem: MatchProblem) -> "Links":
        """A link for each candidate pair of a `problem` of the `scene`."""
        pairs, truth, computed = problem.candidates, problem.truth, problem.computed
        return cls(
            truth=pairs.truth,
            computed=pairs.computed,
            frame=truth.frame[pairs.truth],
            truth_track=truth.track[pairs.truth],
            computed_track=computed.track[pairs.computed],
            cost=1 - pairs.similarity + tie_costs(scene, problem, pairs),
        )

    @classmethod
    def between(cls, *links: tuple[int, int, int]) -> "Links":
        """For examples and tests: `links` of equal cost, each as (frame, animal, computed
        track).
        """
        frame, animal, track = np.array(links).T
        truth, computed = group_codes(frame, animal), group_codes(frame, track)
        return cls(truth, computed, frame, animal, track, tie_breaker(animal, track))

    def clumps(self) -> tuple[Ints, Mask]:
        """Each link's clump, and whether it has a rival."""
        has_rival = contested(self.truth, self.computed)
        clump = np.arange(len(self))
        clump[has_rival] = len(self) + components(self.truth[has_rival], self.computed[has_rival])
        return group_codes(clump), has_rival

    def first_of_run(self, clump: Ints, *same: Array) -> Ints:
        """For each link, the earliest link that it merely repeats; itself if there is none.

        CLEAR keeps a match for as long as it can. So when a `clump` offers exactly the pairs of
        tracks that its animals were last offered, it ends as it did then, and need not be solved.
        A link repeats another only if they also agree in each of the columns `same`.

        Here animal 0 is offered tracks 7 and 8 on two frames, and then only 7:

        >>> links = Links.between((0, 0, 7), (0, 0, 8), (1, 0, 7), (1, 0, 8), (2, 0, 7))
        >>> links.first_of_run(links.clumps()[0])
        array([0, 1, 0, 1, 4])
        """
        # Line up the links of each pair of tracks in time, so that each follows its predecessor.
        track_pair = self.truth_track * count_of(self.computed_track) + self.computed_track
        order = np.argsort(track_pair, kind="stable")
        has_predecessor = ~run_starts(track_pair[order], *(column[order] for column in same))
        is_next_turn = np.diff(self._turns()[order], prepend=0) == 1

        # A clump repeats if the predecessors of its links are, together, one whole clump.
        this_clump = clump[order]
        earlier_clump = np.roll(this_clump, 1)  # nonsense without a predecessor, and then unused
        size = np.bincount(clump)
        # `largest` only picks one of a clump's earlier clumps, for all its links to agree with.
        agreed_clump = largest(this_clump, earlier_clump, len(size))[this_clump]
        link_repeats = has_predecessor & is_next_turn & (earlier_clump == agreed_clump)
        link_repeats &= size[earlier_clump] == size[this_clump]
        clump_repeats = np.bincount(this_clump[link_repeats], minlength=len(size)) == size

        # Each link goes back along its line, to the nearest one whose clump does not repeat.
        origin = order[latest(~clump_repeats[this_clump])]
        return scatter(order, origin)

    def _turns(self) -> Ints:
        """For each link, a count that rises by 1 with each frame on which its animal has links."""
        by_animal = np.argsort(self.truth_track, kind="stable")
        return scatter(by_animal, np.cumsum(run_starts(self.truth[by_animal])))


def tie_costs(scene: Scene, problem: MatchProblem, pairs: Overlaps) -> Floats:
    """The tie-breaker of some pairs. It is the same in every problem, threshold and batch."""
    return tie_breaker(
        scene.truth.boxes.serial[pairs.truth],
        scene.computed.boxes.serial[problem.computed.scene_box[pairs.computed]],
    )


def tie_breaker(truth_track: Ints, computed_track: Ints) -> Floats:
    """A tiny, fixed cost for each pair of a `truth_track` and a `computed_track`.

    SciPy settles exact ties by position, which changes as the problem is regrouped. This is a
    hash of the two numbers, scaled to lie between 0 and a billionth.
    """
    mixed = (truth_track.astype(np.uint64) << np.uint64(32)) | computed_track.astype(np.uint64)
    for multiplier in _MIXERS:
        mixed = (mixed ^ (mixed >> np.uint64(29))) * np.uint64(multiplier)
    return mixed / 2.0**64 * 1e-9
