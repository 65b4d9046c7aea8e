"""IDF1's matched boxes (IDTP) at every threshold.

IDTP is the weight of the heaviest matching of truth tracks to computed tracks, where an edge weighs
as many links as its two tracks have. Lowering the threshold only adds weight, so the matching is
mended after each addition, and never found anew.
"""

from collections import defaultdict
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from viame_score.core.arrays import Ints, count_of, group_codes, scatter
from viame_score.matching.assignment import contested
from viame_score.matching.clear import Links


def replay(links: Links, cut: Ints) -> Ints:
    """The change in IDTP at each cut, when `links[i]` is added at `cut[i]`.

    A truth track has one link to track 7, and then gains two to track 8, which takes over:

    >>> replay(Links.between((0, 0, 7), (1, 0, 8), (2, 0, 8)), np.array([0, 1, 1]))
    array([1, 1])
    """
    truth_track = links.truth_track
    track = links.computed_track + count_of(truth_track)  # both sides are numbered together
    edge = group_codes(truth_track, track)

    # An edge without a rival is always in the matching, so each of its links adds 1.
    has_rival = contested(scatter(edge, truth_track), scatter(edge, track))[edge]
    gains = np.bincount(cut[~has_rival], minlength=count_of(cut))

    # The others grow one step at a time: a step is all the links of one edge at one cut.
    step = group_codes(cut[has_rival], edge[has_rival])
    step_truth, step_track = scatter(step, truth_track[has_rival]), scatter(step, track[has_rival])
    grow = GrowingMatching().grow
    columns = step_truth.tolist(), step_track.tolist(), np.bincount(step).tolist()
    step_gains = map(grow, *columns, strict=True)
    np.add.at(gains, scatter(step, cut[has_rival]), np.fromiter(step_gains, np.int64))
    return gains


class _Search(NamedTuple):
    """What a search from an unmatched root reached. *Near* nodes are on the root's side."""

    near: dict[int, int]  # each node's distance from the root
    far: dict[int, int]
    came_from: dict[int, int]  # for each far node, the near node that led to it
    end: int  # an unmatched far node, or a near node whose price runs out
    length: int  # the distance to that ending


class GrowingMatching:
    """The Hungarian method, kept up to date.

    Each node has a *price*, and three rules make the matching a heaviest one:

    1. No edge weighs more than the prices at its two ends. The difference is its *slack*.
    2. A matched edge has no slack.
    3. An unmatched node's price is 0.

    The prices then add up to the matching's weight, so what they gain, it gains.

    >>> matching = GrowingMatching()
    >>> matching.grow(0, 7, 5), matching.grow(0, 8, 4), matching.grow(1, 7, 3)
    (5, 0, 2)
    >>> matching.mate[0], matching.mate[1]  # 4 + 3 beats 5
    (8, 7)
    """

    def __init__(self) -> None:
        self.weights: dict[int, dict[int, int]] = defaultdict(dict)
        self.price: dict[int, int] = defaultdict(int)
        self.mate: dict[int, int] = {}

    def grow(self, a: int, b: int, amount: int) -> int:
        """Add weight to an edge, and return what the matching gains."""
        weight = self.weights[a].get(b, 0) + amount
        self.weights[a][b] = self.weights[b][a] = weight
        gain = weight - self.price[a] - self.price[b]
        if gain <= 0:
            return 0

        # Rule 1 is broken, so one end's price rises. Searching from the end with fewer edges is
        # quicker.
        node = min(a, b, key=lambda end: len(self.weights[end]))
        self.price[node] += gain
        if self.mate.get(a) == b:
            return gain

        # Its old edge now has slack, so rule 2 parts it from its mate. Both then break rule 3.
        old_mate = self.mate.pop(node, None)
        if old_mate is not None:
            del self.mate[old_mate]
        gain += self._settle(node)
        if old_mate is not None and old_mate not in self.mate:
            gain += self._settle(old_mate)
        return gain

    def _settle(self, root: int) -> int:
        """Match an unmatched node, or bring its price to 0. Returns the change in all prices."""
        search = self._search(root)
        change = self._reprice(search)
        self._flip_path(search)
        return change

    def _search(self, root: int) -> _Search:
        """Dijkstra's search along paths that alternate between unmatched and matched edges.

        Picture the prices of the near nodes reached so far falling, and those of the far ones
        rising, at one rate; a *distance* is how long that has gone on. Either an edge to a new far
        node loses its slack, and that node and its mate join in; or a near node's price reaches 0.
        """
        near: dict[int, int] = {}
        far: dict[int, int] = {}
        came_from: dict[int, int] = {}
        events: list[tuple[int, bool, int, int]] = []  # distance, is it a far node, node, from
        node, distance = root, 0
        while True:
            near[node] = distance
            runs_out_at = distance + self.price[node]
            heappush(events, (runs_out_at, False, node, node))
            for other, weight in self.weights[node].items():
                if other not in far and self.price[other] < weight:  # else `node` runs out first
                    heappush(events, (runs_out_at + self.price[other] - weight, True, other, node))

            distance, is_far, reached, origin = heappop(events)
            while is_far and reached in far:  # it was reached sooner another way
                distance, is_far, reached, origin = heappop(events)
            if is_far:
                far[reached], came_from[reached] = distance, origin
            if not is_far or reached not in self.mate:
                return _Search(near, far, came_from, reached, distance)
            node = self.mate[reached]

    def _reprice(self, search: _Search) -> int:
        """Move each price for as long as its node was in the search, and return the net change."""
        change = 0
        for node, joined_at in search.near.items():
            self.price[node] -= search.length - joined_at
            change -= search.length - joined_at
        for node, joined_at in search.far.items():
            self.price[node] += search.length - joined_at
            change += search.length - joined_at
        return change

    def _flip_path(self, search: _Search) -> None:
        """Walk back to the root, giving each far node to the near node that led to it."""
        far_node: int | None = search.end
        if search.end in search.near:  # its price is now 0, so it gives up any mate
            far_node = self.mate.pop(search.end, None)
        while far_node is not None:
            near_node = search.came_from[far_node]
            given_up = self.mate.get(near_node)
            self.mate[near_node], self.mate[far_node] = far_node, near_node
            far_node = given_up
