"""CLEAR's matches and switches at every threshold, by adding boxes from the best score down.

A new box can change only its own clump of rivals and, through the match that an animal carries
forward, that animal's next clumps. Only those are solved again.
"""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from heapq import heappop, heappush
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from motmetrics.lap import linear_sum_assignment

from ... import limits
from ...columns import Floats, Ints, count_of, dense, lookup, marked, run_starts
from ..mot.links import Links

NOBODY = -1


class Offer(NamedTuple):
    """A link. Sightings are truth boxes, numbered by track and then time."""

    sighting: int
    partner: int  # the computed track
    cost: float


def replay(links: Links, cut: Ints, place: str) -> tuple[Ints, Ints]:
    """The change in matches and in switches at each cut. Link i is added at `cut[i]`."""
    clump, rivalled = links.clumps()
    weight = np.bincount(links.first_of_run(clump, cut), minlength=len(links))
    # An animal with one computed track and no rival simply gains the matches.
    true, found = links.truth_track, links.computed_track
    is_tangled = marked(true[rivalled | (lookup(true, found)[true] != found)], count_of(true))[true]
    matches = np.bincount(cut[~is_tangled], minlength=count_of(cut))
    switches = np.zeros_like(matches)

    rows = np.flatnonzero(is_tangled & (weight > 0))
    clump = dense(links.frame[rows], clump[rows])  # now in time order
    _check_work(clump, cut[rows], place)
    sighting = dense(true[rows], links.frame[rows])
    state = _State(
        lookup(sighting, true[rows]), lookup(sighting, clump), lookup(sighting, weight[rows])
    )
    order = np.argsort(cut[rows], kind="stable")
    columns = sighting[order], found[rows][order], links.cost[rows][order]
    offers = list(map(Offer, *(column.tolist() for column in columns)))
    cuts = cut[rows][order]
    starts = np.flatnonzero(run_starts(cuts)).tolist()
    changes = [state.add(offers[start:stop]) for start, stop in pairwise([*starts, len(offers)])]
    gained, switched = np.array(changes, np.int64).reshape(-1, 2).T
    matches[cuts[starts]] += gained
    switches[cuts[starts]] += switched
    return matches, switches


def _check_work(clump: Ints, cut: Ints, place: str) -> None:
    solves = np.bincount(lookup(dense(clump, cut), clump))
    what, advice = "pairs to solve again in a sweep", "Raise --iou-thresh or --threshold."
    limits.enforce(int(solves @ np.bincount(clump)), limits.REPLAYED_PAIRS, what, place, advice)


class _State:
    def __init__(self, animal: Ints, clump: Ints, weight: Floats) -> None:
        self.animal, self.clump, self.weight = animal.tolist(), clump.tolist(), weight.tolist()
        self.partner = [NOBODY] * len(animal)
        self.offers: dict[int, list[Offer]] = defaultdict(list)  # by clump
        # Sorted sightings of each animal: those with an offer, and those that took one.
        self.offered: dict[int, list[int]] = defaultdict(list)
        self.matched: dict[int, list[int]] = defaultdict(list)
        self.stale: list[int] = []  # a heap of clumps to solve again

    def add(self, offers: list[Offer]) -> tuple[int, int]:
        """Add links, and return the change in matches and in switches."""
        for offer in offers:
            seen = self.offered[self.animal[offer.sighting]]
            index = bisect_left(seen, offer.sighting)
            if seen[index : index + 1] != [offer.sighting]:
                seen.insert(index, offer.sighting)
            insort(self.offers[self.clump[offer.sighting]], offer)
            heappush(self.stale, self.clump[offer.sighting])
        matches = switches = 0
        solved = NOBODY
        while self.stale:
            if (clump := heappop(self.stale)) == solved:
                continue
            solved = clump
            for sighting, partner in self._solve(self.offers[clump]).items():
                if partner != (old := self.partner[sighting]):
                    matches += self.weight[sighting] * ((partner != NOBODY) - (old != NOBODY))
                    switches += self._rematch(sighting, partner)
        return matches, switches

    def _solve(self, offers: list[Offer]) -> dict[int, int]:
        """One CLEAR step: carry earlier matches forward in id order, then assign the rest."""
        if len(offers) == 1:
            return {offers[0].sighting: offers[0].partner}
        chosen, taken, carried = {}, set(), NOBODY
        for sighting, partner, _ in offers:
            if sighting not in chosen:
                chosen[sighting], carried = NOBODY, self._carried(sighting)
            if partner == carried and partner not in taken:
                chosen[sighting] = partner
                taken.add(partner)
        free = [o for o in offers if chosen[o.sighting] == NOBODY and o.partner not in taken]
        return chosen | _cheapest(free) if free else chosen

    def _carried(self, sighting: int) -> int:
        matched = self.matched[self.animal[sighting]]
        index = bisect_left(matched, sighting)
        return self.partner[matched[index - 1]] if index else NOBODY

    def _rematch(self, sighting: int, new: int) -> int:
        """Change one match, and return the change in switches."""
        old, before = self.partner[sighting], self._carried(sighting)
        matched, offered = (table[self.animal[sighting]] for table in (self.matched, self.offered))
        index = bisect_right(matched, sighting)
        following = matched[index] if index < len(matched) else None
        after = NOBODY if following is None else self.partner[following]
        self.partner[sighting] = new
        if old == NOBODY:
            matched.insert(index, sighting)
        elif new == NOBODY:
            del matched[index - 1]

        if (before if old == NOBODY else old) != (before if new == NOBODY else new):
            stop = len(offered) if following is None else bisect_right(offered, following)
            for later in offered[bisect_right(offered, sighting) : stop]:
                heappush(self.stale, self.clump[later])
        return _switches(before, new, after) - _switches(before, old, after)


def _switches(before: int, now: int, after: int) -> int:
    if now == NOBODY:
        return NOBODY not in (before, after) and before != after
    return (before not in (NOBODY, now)) + (after not in (NOBODY, now))


def _cheapest(offers: list[Offer]) -> dict[int, int]:
    """As many matches as there can be, at the least cost."""
    sightings, partners, costs = zip(*offers, strict=True)
    rows, columns = ({key: i for i, key in enumerate(set(own))} for own in (sightings, partners))
    if len(rows) == 1 or len(columns) == 1:
        best = costs.index(min(costs))
        return {sightings[best]: partners[best]}
    matrix = np.full((len(rows), len(columns)), np.nan)
    matrix[[rows[s] for s in sightings], [columns[p] for p in partners]] = costs
    row_keys, column_keys = list(rows), list(columns)
    return {
        row_keys[i]: column_keys[j] for i, j in zip(*linear_sum_assignment(matrix), strict=True)
    }
