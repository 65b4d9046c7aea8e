"""Candidate pairs, seen as links between tracks, and the runs in which they repeat."""

from dataclasses import dataclass

import numpy as np

from ...columns import (
    Columns,
    Floats,
    Ints,
    Mask,
    count_of,
    dense,
    largest,
    latest,
    lookup,
    run_starts,
)
from ...scene.scene import Scene, View
from ..graph import components, contested


@dataclass(frozen=True)
class Links(Columns):
    """A truth box and a computed box that may match. Sorted by frame."""

    truth: Ints
    computed: Ints
    frame: Ints
    truth_track: Ints  # numbered in id order
    computed_track: Ints
    cost: Floats  # about 0 to 1, the worst

    @classmethod
    def of(cls, scene: Scene, view: View) -> "Links":
        pairs = view.candidates
        true, found = view.truth, view.computed
        # The scene's track numbers are the same in every view and at every threshold.
        nudge = tie_breaker(
            scene.truth.boxes.track[true.box[pairs.truth]],
            scene.computed.boxes.track[found.box[pairs.computed]],
        )
        return cls(
            truth=pairs.truth,
            computed=pairs.computed,
            frame=true.frame[pairs.truth],
            truth_track=true.track[pairs.truth],
            computed_track=found.track[pairs.computed],
            cost=1 - pairs.similarity + nudge,
        )

    def clumps(self) -> tuple[Ints, Mask]:
        """Number the sets of links that compete on one frame; and say which have a rival."""
        rivalled = contested(self.truth, self.computed)
        clump = np.arange(len(self))
        clump[rivalled] = len(self) + components(self.truth[rivalled], self.computed[rivalled])
        return dense(clump), rivalled

    def first_of_run(self, clump: Ints, *same: Floats) -> Ints:
        """For each link, the first link that it merely repeats; itself if there is none.

        When the same tracks offer the same pairs as when they last had any, CLEAR keeps the
        matches it made then. Links repeat only while the columns in `same` stay equal too.
        """
        by_track = np.argsort(self.truth_track, kind="stable")
        turn = lookup(by_track, np.cumsum(run_starts(self.truth[by_track])))
        tracks = self.truth_track * count_of(self.computed_track) + self.computed_track
        order = np.argsort(tracks, kind="stable")
        follows = ~run_starts(tracks[order], *(column[order] for column in same))
        follows &= np.diff(turn[order], prepend=0) == 1

        own = clump[order]
        before, size = np.roll(own, 1), np.bincount(clump)
        follows &= (size[own] == size[before]) & (before == largest(own, before, len(size))[own])
        repeats = np.bincount(own[follows], minlength=len(size)) == size
        return lookup(order, order[latest(~repeats[own])])


def tie_breaker(truth_track: Ints, computed_track: Ints) -> Floats:
    """A tiny, fixed cost for each pair of tracks.

    SciPy settles exact ties by position, which changes as the problem is regrouped.
    """
    mixed = truth_track.astype(np.uint64) << np.uint64(32) | computed_track.astype(np.uint64)
    for multiplier in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(multiplier)
    return mixed / 2.0**64 * 1e-9
