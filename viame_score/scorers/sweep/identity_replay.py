"""IDF1's matched boxes at every threshold: a heaviest matching, mended as its edges grow."""

from collections import defaultdict
from heapq import heappop, heappush

import numpy as np

from ...columns import Ints, count_of, dense, lookup
from ..graph import contested
from ..mot.links import Links


def replay(links: Links, cut: Ints) -> Ints:
    """The change in IDTP at each cut. Link i is added at `cut[i]`."""
    true, found = links.truth_track, links.computed_track + count_of(links.truth_track)
    edge = dense(true, found)
    rivalled = contested(lookup(edge, true), lookup(edge, found))[edge]
    gains = np.bincount(cut[~rivalled], minlength=count_of(cut))

    step = dense(cut[rivalled], edge[rivalled])
    cuts, *ends = (lookup(step, column[rivalled]) for column in (cut, true, found))
    grown = map(_Matching().grow, ends[0].tolist(), ends[1].tolist(), np.bincount(step).tolist())
    np.add.at(gains, cuts, np.fromiter(grown, np.int64))
    return gains


class _Matching:
    """The Hungarian method, kept up to date.

    Each node has a price. No edge weighs more than the prices at its ends, a matched edge weighs
    just that, and an unmatched node is free; so the prices add up to the matching's weight.
    """

    def __init__(self) -> None:
        self.weights: dict[int, dict[int, int]] = defaultdict(dict)
        self.price: dict[int, int] = defaultdict(int)
        self.mate: dict[int, int] = {}

    def grow(self, a: int, b: int, amount: int) -> int:
        """Add to an edge's weight, and return what that adds to the matching's."""
        weight = self.weights[a][b] = self.weights[b][a] = self.weights[a].get(b, 0) + amount
        gain = weight - self.price[a] - self.price[b]
        if gain <= 0:
            return 0
        node = min(a, b, key=lambda end: len(self.weights[end]))  # the cheaper to search from
        self.price[node] += gain
        if self.mate.get(a) == b:
            return gain
        jilted = self.mate.pop(node, None)
        if jilted is not None:
            del self.mate[jilted]
        gain += self._settle(node)
        if jilted is not None and jilted not in self.mate:
            gain += self._settle(jilted)
        return gain

    def _settle(self, root: int) -> int:
        """Match an unmatched node or bring its price to 0. Returns the change in all prices.

        This is Dijkstra's search along alternating paths. It ends at an unmatched node on the far
        side, or at a node on the root's side whose price runs out.
        """
        price, mate = self.price, self.mate
        near: dict[int, int] = {}
        far: dict[int, int] = {}
        came_from: dict[int, int] = {}
        queue: list[tuple[int, bool, int, int]] = []
        node, distance = root, 0
        while True:
            near[node] = distance
            spent = distance + price[node]
            heappush(queue, (spent, False, node, node))
            for other, weight in self.weights[node].items():
                if other not in far and price[other] < weight:
                    heappush(queue, (spent + price[other] - weight, True, other, node))
            distance, is_far, end, origin = heappop(queue)
            while is_far and end in far:
                distance, is_far, end, origin = heappop(queue)
            if is_far:
                far[end], came_from[end] = distance, origin
            if not is_far or end not in mate:
                break
            node = mate[end]

        change = 0
        for sign, reached in ((-1, near), (1, far)):
            for node, at in reached.items():
                price[node] += sign * (distance - at)
                change += sign * (distance - at)
        loose = end if is_far else mate.pop(end, None)
        while loose is not None:
            node = came_from[loose]
            mate[loose], mate[node], loose = node, loose, mate.get(node)
        return change
