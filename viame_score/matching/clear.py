"""The adapter to motmetrics, whose accumulator decides every contested CLEAR match.

CLEAR goes frame by frame. An animal keeps the computed track that it last matched, if that is on
offer, and the other boxes are assigned at the least cost. `links.py` defines the words used here.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from viame_score.core import limits
from viame_score.core.arrays import (
    Array,
    Columns,
    Floats,
    Ints,
    Mask,
    best_rows,
    count_of,
    group_codes,
    largest,
    latest,
    marked,
    rank_in_run,
    run_starts,
    scatter,
)
from viame_score.core.limits import Limited
from viame_score.matching.assignment import batches, components, contested
from viame_score.scene.geometry.boxes import Overlaps
from viame_score.scene.scene import MatchProblem, Scene

# Candidate pairs, seen as links between tracks, and the runs in which they repeat.
#
# A *link* is a true box and a computed box that may match. A *clump* is a set of links on one frame
# that compete, directly or through each other, for the same boxes. A link with no rival is a clump
# by itself. An *animal* is a track of the truth.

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


# An update's time is a fixed cost plus the square of its boxes; this size balances them.
LINKS_PER_UPDATE = 100


@dataclass(frozen=True)
class Changes(Columns):
    """What each match changed, in motmetrics' terms."""

    previous: Ints  # the animal's match before this one; -1 if none
    switch: Mask  # the animal changed id
    ascend: Mask  # ... to an id never matched before
    transfer: Mask  # the id changed animal
    migrate: Mask  # ... to an animal never matched before


def match(links: Links, job: Limited) -> Mask:
    """Which of the `links` CLEAR takes. The `job` is refused if there are too many.

    A link without a rival always matches, and a clump that repeats ends as it did before. So
    motmetrics sees only the new contests, and the link that leads an animal into one, since that
    tells it which track the animal would keep.

    Here the animal has track 7 alone, and so keeps it when 8 competes:

    >>> match(Links.between((0, 0, 7), (1, 0, 7), (1, 0, 8)), Limited("a.csv"))
    array([ True,  True, False])
    """
    clump, has_rival = links.clumps()
    is_matched = ~has_rival
    if not has_rival.any():
        return is_matched

    is_lone = _of_passing_animals(links, clump)
    best = best_rows(clump[is_lone], -links.cost[is_lone], count_of(clump))
    is_matched[np.flatnonzero(is_lone)[best[best >= 0]]] = True
    has_rival &= ~is_lone
    if not has_rival.any():
        return is_matched

    origin = links.first_of_run(clump)
    originals = np.flatnonzero(origin == np.arange(len(links)))
    by_animal = originals[np.argsort(links.truth_track[originals], kind="stable")]
    is_contest = has_rival[by_animal]
    has_earlier_link = ~run_starts(links.truth_track[by_animal])
    # A link leads in if the next one is a contest of the same animal.
    leads_into_contest = np.roll(is_contest & has_earlier_link, -1)
    shown = np.sort(by_animal[is_contest | leads_into_contest])
    job.enforce(len(shown), limits.CONTESTED_PAIRS, "contested pairs")

    is_matched[shown] = _accumulate(links[shown], clump[shown], job)
    return is_matched[origin]


def _of_passing_animals(links: Links, clump: Ints) -> Mask:
    """The `links` of an animal that has links on one frame only, and a `clump` to itself there.

    It has no track to keep and no animal to yield to, so it takes its cheapest link.

    >>> links = Links.between((0, 0, 7), (0, 0, 8), (0, 1, 9), (1, 1, 9))
    >>> _of_passing_animals(links, links.clumps()[0])
    array([ True,  True, False, False])
    """
    animal = links.truth_track
    of_animal, of_box, of_clump = (np.bincount(key)[key] for key in (animal, links.truth, clump))
    return (of_animal == of_box) & (of_box == of_clump)


def changes(matches: Links) -> Changes:
    """What each of the `matches` changed.

    >>> changes(Links.between((0, 0, 7), (1, 0, 7), (2, 0, 8))).switch
    array([False, False,  True])
    """
    animal, track = matches.truth_track, matches.computed_track
    previous = _previous(animal)
    is_first = previous < 0
    switch = ~is_first & (track[previous] != track)

    # motmetrics notes an id's animal only when a pair is made, not while it is carried forward.
    made = np.flatnonzero(is_first | switch)
    made_before = _previous(track[made])
    had_other_animal = (made_before >= 0) & (animal[made][made_before] != animal[made])
    is_new_id = marked(made[made_before < 0], len(matches))
    transfer = marked(made[had_other_animal], len(matches))
    return Changes(previous, switch, switch & is_new_id, transfer, transfer & is_first)


def _previous(key: Ints) -> Ints:
    """For each row, the last row before it with the same key; -1 if there is none.

    >>> _previous(np.array([5, 9, 5, 5]))
    array([-1, -1,  0,  2])
    """
    order = np.argsort(key, kind="stable")
    return scatter(order, np.where(run_starts(key[order]), -1, np.roll(order, 1)))


def _accumulate(links: Links, clump: Ints, job: Limited) -> Mask:
    """Feed the links to one accumulator, in as few updates as keep the order that matters."""
    from viame_score.matching.solvers import MOTAccumulator

    animals_in, tracks_in = (
        np.bincount(scatter(group_codes(end), clump)) for end in (links.truth, links.computed)
    )
    job.enforce((animals_in * tracks_in).max(), limits.CLUMP_CELLS, "possible pairs in one clump")

    accumulator = MOTAccumulator()
    update = np.zeros(len(links), np.int64)  # in which each link is shown
    for number, batch in enumerate(batches(clump, LINKS_PER_UPDATE, _stages(links))):
        animals, row = np.unique(links.truth_track[batch], return_inverse=True)
        tracks, column = np.unique(links.computed_track[batch], return_inverse=True)

        costs = np.full((len(animals), len(tracks)), np.nan)  # NaN: these two may not match
        costs[row, column] = links.cost[batch]
        accumulator.update(animals, tracks, costs, frameid=number)
        update[batch] = number
    return _were_taken(links, update, accumulator.events)


def _stages(links: Links) -> Ints:
    """For each link, how many frames with links its *family* has had before.

    A family is a set of tracks that links join, at any time. Families cannot affect each other, so
    the first frames of them all can share an update, then their second frames, and so on.

    >>> _stages(Links.between((10, 0, 7), (20, 0, 7), (30, 1, 8)))
    array([0, 1, 0])
    """
    family = components(links.truth_track, links.computed_track)
    family_frame = group_codes(family, links.frame)
    return rank_in_run(scatter(family_frame, family))[family_frame]


def _were_taken(links: Links, update: Ints, events: pd.DataFrame) -> Mask:
    """A link was taken if, in its update, the events give its animal its computed track."""
    taken = events[events["Type"].isin(["MATCH", "SWITCH"])]
    taken_update = taken.index.get_level_values("FrameId").to_numpy(np.int64)
    # Number each (update, animal), alike for the events and for the links.
    turn = group_codes(
        np.concatenate([taken_update, update]),
        np.concatenate([taken["OId"].to_numpy(np.int64), links.truth_track]),
    )
    event_turn, link_turn = np.split(turn, [len(taken)])
    track_taken = scatter(event_turn, taken["HId"].to_numpy(np.int64), count_of(turn), fill=-1)
    return track_taken[link_turn] == links.computed_track
