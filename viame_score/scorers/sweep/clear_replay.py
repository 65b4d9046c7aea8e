"""CLEAR's matches and switches at every threshold, by adding boxes from the best score down.

A new link can change only its own component and, through the match that a truth track carries
forward, that truth track's next components. Only those are solved again. `matching/clear.py`
defines these words; a *sighting* is one true box, and sightings are numbered by truth track and
then time.
"""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from heapq import heappop, heappush
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from viame_score.core import limits
from viame_score.core.arrays import Ints, count_of, group_codes, marked, run_starts, scatter
from viame_score.core.limits import Limited
from viame_score.matching.clear import Links
from viame_score.matching.solvers import cheapest_assignment

NOBODY = -1  # in place of a computed track


class Offer(NamedTuple):
    """A link that has been added."""

    sighting: int
    track: int  # the computed one
    cost: float


def replay(links: Links, cut: Ints, job: Limited) -> tuple[Ints, Ints]:
    """The change in matches and in switches at each cut, when `links[i]` is added at `cut[i]`.

    The `job` is refused if the work is over the limit. Here track 7 has a truth track on frames 0
    and 2, and the next cut adds track 8 between them: one more match, and two switches.

    >>> replay(Links.between((0, 0, 7), (1, 0, 8), (2, 0, 7)), np.array([0, 1, 0]), Limited(""))
    (array([2, 1]), array([0, 2]))
    """
    truth_track, track = links.truth_track, links.computed_track
    component, has_rival = links.frame_components()

    # A truth track with one computed track and no rival simply gains the matches.
    any_one_track = scatter(truth_track, track)
    has_other_track = track != any_one_track[truth_track]
    is_tangled = marked(truth_track[has_rival | has_other_track], count_of(truth_track))[
        truth_track
    ]
    matches = np.bincount(cut[~is_tangled], minlength=count_of(cut))
    switches = np.zeros_like(matches)

    # Of the other links, the first of each run stands for all the repeats that share its cut.
    repeats = np.bincount(links.first_of_run(component, cut), minlength=len(links))
    rows = np.flatnonzero(is_tangled & (repeats > 0))
    rows = rows[np.argsort(cut[rows], kind="stable")]
    links, cut, repeats = links[rows], cut[rows], repeats[rows]
    component = group_codes(links.frame, component[rows])  # now in time order
    _check_work(component, cut, job)

    sighting = group_codes(links.truth_track, links.frame)
    state = _Matches(
        truth_track=scatter(sighting, links.truth_track),
        component=scatter(sighting, component),
        repeats=scatter(sighting, repeats),
    )
    columns = sighting.tolist(), links.computed_track.tolist(), links.cost.tolist()
    offers = list(map(Offer, *columns, strict=True))
    starts = np.flatnonzero(run_starts(cut)).tolist()
    changes = [state.add(offers[start:stop]) for start, stop in pairwise([*starts, len(offers)])]
    gained, switched = np.array(changes, np.int64).reshape(-1, 2).T
    matches[cut[starts]] += gained
    switches[cut[starts]] += switched
    return matches, switches


def _check_work(component: Ints, cut: Ints, job: Limited) -> None:
    """A component is solved at least once for each cut that adds to it."""
    solves = np.bincount(scatter(group_codes(component, cut), component))
    pairs = int(solves @ np.bincount(component))
    job.enforce(pairs, limits.REPLAYED_PAIRS, "pairs to solve again in a sweep")


class _Matches:
    """CLEAR's matches among the links added so far."""

    def __init__(self, truth_track: Ints, component: Ints, repeats: Ints) -> None:
        # By sighting.
        self.truth_track, self.component, self.repeats = (
            truth_track.tolist(),
            component.tolist(),
            repeats.tolist(),
        )
        self.track = [NOBODY] * len(truth_track)
        # By component: its offers, sorted.
        self.offers: dict[int, list[Offer]] = defaultdict(list)
        # By truth track: its sightings that have an offer, and those that took one, both sorted.
        self.offered: dict[int, list[int]] = defaultdict(list)
        self.matched: dict[int, list[int]] = defaultdict(list)
        # The components to solve again. A heap gives the earliest first, which later ones depend
        # on.
        self.stale: list[int] = []

    def add(self, offers: list[Offer]) -> tuple[int, int]:
        """Add the offers of one cut, and return the change in matches and in switches."""
        for offer in offers:
            offered = self.offered[self.truth_track[offer.sighting]]
            index = bisect_left(offered, offer.sighting)
            if index == len(offered) or offered[index] != offer.sighting:
                offered.insert(index, offer.sighting)
            insort(self.offers[self.component[offer.sighting]], offer)
            heappush(self.stale, self.component[offer.sighting])

        matches = switches = 0
        just_solved = None
        while self.stale:
            component = heappop(self.stale)
            if component == just_solved:  # it was pushed twice
                continue
            just_solved = component
            for sighting, new in self._solve(self.offers[component]).items():
                old = self.track[sighting]
                if new == old:
                    continue
                if old == NOBODY:
                    matches += self.repeats[sighting]
                elif new == NOBODY:
                    matches -= self.repeats[sighting]
                switches += self._rematch(sighting, new)
        return matches, switches

    def _solve(self, offers: list[Offer]) -> dict[int, int]:
        """One CLEAR step: each sighting's track. Earlier matches carry forward, in id order."""
        if len(offers) == 1:
            return {offers[0].sighting: offers[0].track}
        chosen, taken, carried = {}, set(), NOBODY
        for sighting, track, _ in offers:
            if sighting not in chosen:
                chosen[sighting], carried = NOBODY, self._track_before(sighting)
            if track == carried and track not in taken:
                chosen[sighting] = track
                taken.add(track)
        if free := [o for o in offers if chosen[o.sighting] == NOBODY and o.track not in taken]:
            chosen |= _cheapest(free)
        return chosen

    def _track_before(self, sighting: int) -> int:
        """The track that the sighting's truth track last matched before it."""
        matched = self.matched[self.truth_track[sighting]]
        index = bisect_left(matched, sighting)
        return self.track[matched[index - 1]] if index else NOBODY

    def _rematch(self, sighting: int, new: int) -> int:
        """Give a sighting another track, or NOBODY, and return the change in switches.

        Only the truth track's nearest matches matter: `before` and `after`. If the change alters
        the track that the truth track carries onward, its components up to its next match become
        stale.
        """
        truth_track, old = self.truth_track[sighting], self.track[sighting]
        matched = self.matched[truth_track]
        next_index = bisect_right(matched, sighting)
        next_match = matched[next_index] if next_index < len(matched) else None
        before = self._track_before(sighting)
        after = NOBODY if next_match is None else self.track[next_match]

        self.track[sighting] = new
        if old == NOBODY:
            matched.insert(next_index, sighting)
        elif new == NOBODY:
            del matched[next_index - 1]

        carried_until_now = before if old == NOBODY else old
        carried_from_now = before if new == NOBODY else new
        if carried_from_now != carried_until_now:
            offered = self.offered[truth_track]
            start = bisect_right(offered, sighting)
            stop = len(offered) if next_match is None else bisect_right(offered, next_match)
            for later in offered[start:stop]:
                heappush(self.stale, self.component[later])
        return _switches(before, new, after) - _switches(before, old, after)


def _switches(*tracks: int) -> int:
    """How often the id changes along these matches.

    >>> _switches(7, 8, 7), _switches(7, NOBODY, 7)
    (2, 0)
    """
    count, last = 0, NOBODY
    for track in tracks:
        if track != NOBODY:
            count += last not in (NOBODY, track)
            last = track
    return count


def _cheapest(offers: list[Offer]) -> dict[int, int]:
    """As many matches as there can be, at the least cost."""
    sightings, tracks, costs = zip(*offers, strict=True)
    rows, columns = list(set(sightings)), list(set(tracks))
    if len(rows) == 1 or len(columns) == 1:
        best = costs.index(min(costs))
        return {sightings[best]: tracks[best]}
    row_of = {sighting: row for row, sighting in enumerate(rows)}
    column_of = {track: column for column, track in enumerate(columns)}
    matrix = np.full((len(rows), len(columns)), np.nan)
    matrix[[row_of[s] for s in sightings], [column_of[t] for t in tracks]] = costs
    return {rows[i]: columns[j] for i, j in zip(*cheapest_assignment(matrix), strict=True)}
