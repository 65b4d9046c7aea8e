"""A scene's boxes as one job of matching: the kept boxes, in groups that are scored apart."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from viame_score.core.arrays import Array, Floats, Ints, Mask, group_codes, scatter
from viame_score.core.columns import Columns
from viame_score.core.limits import Limited
from viame_score.scene.geometry.overlaps import Overlaps


@dataclass(frozen=True)
class Entries(Columns):
    """One side of a problem. An *entry* is a box in one group. Sorted by frame, then track."""

    scene_box: Ints
    frame: Ints  # an index into the scene's `frames`
    track: Ints  # from 0, in id order; a track in two groups is two tracks here
    group: Ints  # an index into the problem's `sequence` and `label`
    score: Floats

    @property
    def track_lengths(self) -> Ints:
        return np.bincount(self.track)

    @property
    def track_groups(self) -> Ints:
        return scatter(self.track, self.group)


@dataclass(frozen=True, eq=False)
class MatchProblem:
    """It has a group for each class in each sequence or, if it ignores classes, for each sequence.

    A box has an entry in each group that it belongs to, and pairs never cross groups. So a scorer
    matches all classes in one pass, and adds its counts up by group. The truth has one entry for
    each box, in the same order.
    """

    job: Limited
    # For each group, as a tally's tables have them.
    sequence: Ints
    label: Ints
    truth: Entries
    computed: Entries
    overlaps: Overlaps  # between entries
    min_similarity: float
    # If the truth has crowds: for each computed entry, its largest share in one of its group.
    crowd_share: Floats | None = None
    # If entries were left out for lying in a crowd: the problem that still has them.
    whole: "MatchProblem | None" = None

    @cached_property
    def candidates(self) -> Overlaps:
        """The pairs that are similar enough to match."""
        return self.overlaps[self.overlaps.similarity >= self.min_similarity]

    def without(self, is_gone: Mask) -> "MatchProblem":
        """The problem without each computed entry that `is_gone`."""
        computed = self.computed[~is_gone]
        pairs = self.overlaps[~is_gone[self.overlaps.computed]]
        return replace(
            self,
            computed=replace(computed, track=group_codes(computed.track)),
            overlaps=replace(pairs, computed=(np.cumsum(~is_gone) - 1)[pairs.computed]),
            crowd_share=None,
            whole=self,
        )

    def total(self, group: Ints, weights: Floats | None = None) -> Array:
        """For each group, how often it occurs in `group`, or the sum of its `weights` there."""
        return np.bincount(group, weights, len(self.label))

    def keys(self, group: Ints | slice = slice(None)) -> dict[str, Ints]:
        """The first columns of a table with a row for each of these groups, or for every one."""
        return {"sequence": self.sequence[group], "label": self.label[group]}
