"""The adapter to motmetrics, whose accumulator decides every contested CLEAR match.

CLEAR goes frame by frame. A truth track keeps the computed track that it last matched, if that is
on offer, and the other boxes are assigned at the least cost.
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
from viame_score.core.settings import Settings
from viame_score.matching.assignment import batches, components, contested
from viame_score.scene.geometry.boxes import Overlaps
from viame_score.scene.scene import MatchProblem, Scene
lazy from viame_score.matching.solvers import MOTAccumulator

# Candidate pairs, seen as links between tracks, and the runs in which they repeat.
#
# A *link* is a true box and a computed box that may match. A *component*, short for connected
# component, is a set of links on one frame that compete, directly or through each other, for the
# same boxes. A link with no rival is a component by itself.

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
    def of(cls, scene: Scene, problem: MatchProblem) -> Links:
        """A link for each candidate pair."""
        pairs, truth, computed = problem.candidates, problem.truth, problem.computed
        return cls(
            truth=pairs.truth,
            computed=pairs.computed,
            frame=truth.frame[pairs.truth],
            truth_track=truth.track[pairs.truth],
            computed_track=computed.track[pairs.computed],
            cost=1 - problem.merit(pairs) + tie_costs(scene, problem, pairs),
        )

    @classmethod
    def between(cls, *links: tuple[int, int, int]) -> Links:
        """For examples and tests: links of equal cost, each as (frame, truth id, computed id)."""
        frame, truth_track, track = np.array(links).T
        truth, computed = group_codes(frame, truth_track), group_codes(frame, track)
        return cls(truth, computed, frame, truth_track, track, tie_breaker(truth_track, track))

    def frame_components(self) -> tuple[Ints, Mask]:
        """Each link's component, and whether it has a rival."""
        has_rival = contested(self.truth, self.computed)
        component = np.arange(len(self))
        component[has_rival] = len(self) + components(
            self.truth[has_rival], self.computed[has_rival]
        )
        return group_codes(component), has_rival

    def first_of_run(self, component: Ints, *same: Array) -> Ints:
        """For each link, the earliest link that it merely repeats; itself if there is none.

        CLEAR keeps a match for as long as it can. So when a `component` offers exactly the pairs of
        tracks that its truth tracks were last offered, it ends as it did then, and need not be
        solved. A link repeats another only if they also agree in each of the columns `same`.

        Here truth track 0 is offered tracks 7 and 8 on two frames, and then only 7:

        >>> links = Links.between((0, 0, 7), (0, 0, 8), (1, 0, 7), (1, 0, 8), (2, 0, 7))
        >>> links.first_of_run(links.frame_components()[0])
        array([0, 1, 0, 1, 4])
        """
        # Line up the links of each pair of tracks in time, so that each follows its predecessor.
        track_pair = self.truth_track * count_of(self.computed_track) + self.computed_track
        order = np.argsort(track_pair, kind="stable")
        has_predecessor = ~run_starts(track_pair[order], *(column[order] for column in same))
        is_next_turn = np.diff(self._turns()[order], prepend=0) == 1

        # A component repeats if the predecessors of its links are, together, one whole component.
        this_component = component[order]
        earlier_component = np.roll(this_component, 1)  # unused if there is no predecessor
        size = np.bincount(component)
        # `largest` only picks one of a component's earlier components, for all its links to agree
        # with.
        agreed_component = largest(this_component, earlier_component, len(size))[this_component]
        link_repeats = has_predecessor & is_next_turn & (earlier_component == agreed_component)
        link_repeats &= size[earlier_component] == size[this_component]
        component_repeats = np.bincount(this_component[link_repeats], minlength=len(size)) == size

        # Each link goes back along its line, to the nearest one whose component does not repeat.
        origin = order[latest(~component_repeats[this_component])]
        return scatter(order, origin)

    def _turns(self) -> Ints:
        """For each link, a count that rises with each frame on which its truth track has links."""
        by_truth = np.argsort(self.truth_track, kind="stable")
        return scatter(by_truth, np.cumsum(run_starts(self.truth[by_truth])))


def tie_costs(scene: Scene, problem: MatchProblem, pairs: Overlaps) -> Floats:
    """The tie-breaker of some pairs. It is the same in every problem, threshold and batch."""
    true_box, box = problem.scene_boxes(pairs)
    serials = scene.truth.boxes.serial[true_box], scene.computed.boxes.serial[box]
    return tie_scale(scene.settings) * tie_breaker(*serials)


def tie_scale(settings: Settings) -> float:
    """Where ties go to the greater IoU, the tie-breaker must weigh less than that does."""
    return 0.01 if settings.ties_go_by_iou else 1


def tie_breaker(truth_track: Ints, computed_track: Ints) -> Floats:
    """A tiny, fixed cost for each pair of tracks.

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

    previous: Ints  # the truth track's match before this one; -1 if none
    switch: Mask  # the truth track changed id
    ascend: Mask  # ... to an id never matched before
    transfer: Mask  # the id changed truth track
    migrate: Mask  # ... to a truth track never matched before


def match(links: Links, job: Limited) -> Mask:
    """Which links CLEAR takes as matches.

    A link without a rival always matches, and a component that repeats ends as it did before. So
    motmetrics sees only the new contests, and the link that leads a truth track into one, since
    that tells it which track the truth track would keep.

    Here the truth track has track 7 alone, and so keeps it when 8 competes:

    >>> match(Links.between((0, 0, 7), (1, 0, 7), (1, 0, 8)), Limited("a.csv"))
    array([ True,  True, False])
    """
    component, has_rival = links.frame_components()
    is_matched = ~has_rival
    if not has_rival.any():
        return is_matched

    is_lone = _of_passing_truths(links, component)
    best = best_rows(component[is_lone], -links.cost[is_lone], count_of(component))
    is_matched[np.flatnonzero(is_lone)[best[best >= 0]]] = True
    has_rival &= ~is_lone
    if not has_rival.any():
        return is_matched

    origin = links.first_of_run(component)
    originals = np.flatnonzero(origin == np.arange(len(links)))
    by_truth = originals[np.argsort(links.truth_track[originals], kind="stable")]
    is_contest = has_rival[by_truth]
    has_earlier_link = ~run_starts(links.truth_track[by_truth])
    # A link leads in if the next one is a contest of the same truth track.
    leads_into_contest = np.roll(is_contest & has_earlier_link, -1)
    shown = np.sort(by_truth[is_contest | leads_into_contest])
    job.enforce(len(shown), limits.CONTESTED_PAIRS, "contested pairs")

    is_matched[shown] = _accumulate(links[shown], component[shown], job)
    return is_matched[origin]


def _of_passing_truths(links: Links, component: Ints) -> Mask:
    """The links of a truth track that has them on one frame only, with no rival track.

    It has no track to keep and no truth track to yield to, so it takes its cheapest link.

    >>> links = Links.between((0, 0, 7), (0, 0, 8), (0, 1, 9), (1, 1, 9))
    >>> _of_passing_truths(links, links.frame_components()[0])
    array([ True,  True, False, False])
    """
    truth_track = links.truth_track
    of_truth, of_box, of_component = (
        np.bincount(key)[key] for key in (truth_track, links.truth, component)
    )
    return (of_truth == of_box) & (of_box == of_component)


def changes(matches: Links) -> Changes:
    """The switches and transfers among CLEAR's matches.

    >>> changes(Links.between((0, 0, 7), (1, 0, 7), (2, 0, 8))).switch
    array([False, False,  True])
    """
    truth_track, track = matches.truth_track, matches.computed_track
    previous = _previous(truth_track)
    is_first = previous < 0
    switch = ~is_first & (track[previous] != track)

    # motmetrics notes an id's truth track only when a pair is made, not while it is carried
    # forward.
    made = np.flatnonzero(is_first | switch)
    made_before = _previous(track[made])
    had_other_truth = (made_before >= 0) & (truth_track[made][made_before] != truth_track[made])
    is_new_id = marked(made[made_before < 0], len(matches))
    transfer = marked(made[had_other_truth], len(matches))
    return Changes(previous, switch, switch & is_new_id, transfer, transfer & is_first)


def _previous(key: Ints) -> Ints:
    """For each row, the last row before it with the same key; -1 if there is none.

    >>> _previous(np.array([5, 9, 5, 5]))
    array([-1, -1,  0,  2])
    """
    order = np.argsort(key, kind="stable")
    return scatter(order, np.where(run_starts(key[order]), -1, np.roll(order, 1)))


def _accumulate(links: Links, component: Ints, job: Limited) -> Mask:
    """Feed the links to one accumulator, in as few updates as keep the order that matters."""
    truths_in, tracks_in = (
        np.bincount(scatter(group_codes(end), component)) for end in (links.truth, links.computed)
    )
    job.enforce(
        int((truths_in * tracks_in).max()), limits.COMPONENT_CELLS, "possible pairs in one clump"
    )

    accumulator = MOTAccumulator()
    update = np.zeros(len(links), np.int64)  # in which each link is shown
    for number, batch in enumerate(batches(component, LINKS_PER_UPDATE, _stages(links))):
        truth_tracks, row = np.unique(links.truth_track[batch], return_inverse=True)
        tracks, column = np.unique(links.computed_track[batch], return_inverse=True)

        costs = np.full((len(truth_tracks), len(tracks)), np.nan)  # NaN: these two may not match
        costs[row, column] = links.cost[batch]
        accumulator.update(truth_tracks, tracks, costs, frameid=number)
        update[batch] = number
    return _were_taken(links, update, accumulator.events)


def _stages(links: Links) -> Ints:
    """For each link, how many frames with links its *track component* has had before.

    That is a set of tracks that links join, at any time. Those cannot affect each other, so
    the first frames of them all can share an update, then their second frames, and so on.

    >>> _stages(Links.between((10, 0, 7), (20, 0, 7), (30, 1, 8)))
    array([0, 1, 0])
    """
    component = components(links.truth_track, links.computed_track)
    component_frame = group_codes(component, links.frame)
    return rank_in_run(scatter(component_frame, component))[component_frame]


def _were_taken(links: Links, update: Ints, events: pd.DataFrame) -> Mask:
    """A link was taken if, in its update, the events give its truth track its computed track."""
    taken = events[events["Type"].isin(["MATCH", "SWITCH"])]
    taken_update = taken.index.get_level_values("FrameId").to_numpy(np.int64)
    # Number each (update, truth track), alike for the events and for the links.
    turn = group_codes(
        np.concatenate([taken_update, update]),
        np.concatenate([taken["OId"].to_numpy(np.int64), links.truth_track]),
    )
    event_turn, link_turn = np.split(turn, [len(taken)])
    track_taken = scatter(event_turn, taken["HId"].to_numpy(np.int64), count_of(turn), fill=-1)
    return track_taken[link_turn] == links.computed_track
