"""Line up two sets of timestamped points, and find the pairs that may match."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ..columns import (
    Columns,
    Floats,
    Ints,
    Texts,
    dense,
    positions,
    run_ends,
    run_starts,
)
from ..errors import InputError, counted, listing, quoted
from ..formats.points import NUMBERS, Associations, Points, Times
from ..names import natural_order
from .neighbours import check_pair_count, on_one_frame

Measure = str | Callable[[Floats, Floats], float]
# A tree finds neighbours under these measures without trying every pair.
_NORMS = {"euclidean": 2, "minkowski": 2, "cityblock": 1, "chebyshev": np.inf}
# SciPy fits these to whatever points it is given, so they would change from one time to the next.
_FITTED = ("seuclidean", "se", "s", "mahalanobis", "mahal", "mah")


@dataclass(frozen=True)
class States(Columns):
    """One side's points, by time and then id."""

    moment: Ints  # counts the times that either side has
    track: Ints
    state: Floats


@dataclass(frozen=True)
class Pairs(Columns):
    """Sorted by truth point."""

    truth: Ints
    computed: Ints
    distance: Floats


@dataclass(frozen=True)
class PointScene:
    place: str
    times: Floats  # of each moment
    clock: str
    truth: States
    computed: States
    ids: tuple[list[str], list[str]]  # of each side's tracks
    notes: list[str]

    @classmethod
    def of(cls, truth: Points, computed: Points) -> "PointScene":
        clock = _shared_clock((truth.source, truth.time), (computed.source, computed.time))
        every = np.concatenate([truth.time.values, computed.time.values])
        times, moment = np.unique(every, return_inverse=True)
        moments = np.split(moment, [len(truth.id)])
        true, true_ids = _states(truth, moments[0], truth.state)
        found, found_ids = _states(computed, moments[1], _in_truths_axes(computed, truth))
        notes = _notes(truth, computed, true, found)
        return cls(computed.source, times, clock, true, found, (true_ids, found_ids), notes)

    def within(self, most: float, measure: Measure) -> Pairs:
        """Every pair at one time that is at most so far apart."""
        i, j = self._neighbours(most, _NORMS[measure]) if measure in _NORMS else self._coeval()
        pairs = Pairs(i, j, self._distances(i, j, measure))
        return pairs[pairs.distance <= most]

    def associated(self, given: Associations, measure: Measure) -> Pairs:
        """The given pairs, checked to be one to one at every time."""
        if len(self.times) and len(given.line) and given.time.kind != self.clock:
            raise InputError(f"{given.source} has {given.time.kind} for times, not {self.clock}.")
        moment = positions(self.times, given.time.values)
        ends = [
            _find(side, ids, moment, names, given, role)
            for side, ids, names, role in zip(
                (self.truth, self.computed),
                self.ids,
                (given.truth, given.track),
                ("truth", "track"),
                strict=True,
            )
        ]
        rows = np.unique(dense(*ends), return_index=True)[1]  # a row given twice is one pair
        for own, names, role in zip(
            ends, (given.truth, given.track), ("truth", "track"), strict=True
        ):
            order = rows[np.lexsort((rows, own[rows]))]
            for row in order[~run_starts(own[order])][:1]:
                raise InputError(
                    f"{_where(given, row)}, the {role} {quoted(names[row])} is in more than one "
                    "pair. Associations must be one to one."
                )
        i, j = (own[rows] for own in ends)
        distance = self._distances(i, j, measure)
        for row in rows[np.isinf(distance)][:1]:
            raise InputError(f"{_where(given, row)}, this pair is infinitely far apart.")
        return Pairs(i, j, distance)

    def _neighbours(self, most: float, norm: float) -> tuple[Ints, Ints]:
        # Time becomes one more axis, on which two moments are too far apart to match.
        true, found = (
            KDTree(np.column_stack([side.state, side.moment * (2 * most + 1)]))
            for side in (self.truth, self.computed)
        )
        reach = most * (1 + 1e-9)
        check_pair_count(int(true.count_neighbors(found, reach, norm)), self.place)
        near = true.sparse_distance_matrix(found, reach, norm, output_type="ndarray")
        order = np.lexsort((near["j"], near["i"]))
        return near["i"][order], near["j"][order]

    def _coeval(self) -> tuple[Ints, Ints]:
        return on_one_frame(self.truth.moment, self.computed.moment, self.place)

    def _distances(self, i: Ints, j: Ints, measure: Measure) -> Floats:
        true, found = self.truth.state, self.computed.state
        if measure in _NORMS:
            return np.linalg.norm(true[i] - found[j], _NORMS[measure], axis=1)
        distance = np.zeros(len(i))
        for own in np.split(np.arange(len(i)), np.flatnonzero(run_starts(i)))[1:]:
            distance[own] = cdist(true[i[own[:1]]], found[j[own]], measure)[0]
        for pair in np.flatnonzero(~(distance >= -1e-12))[:1]:
            states = f"{true[i[pair]].tolist()} and {found[j[pair]].tolist()}"
            raise InputError(f"{self.place}: the measure gives {distance[pair]} for {states}.")
        return distance


def check_measure(measure: Measure) -> None:
    if measure in _FITTED:
        raise InputError(
            f"--measure {measure} needs a fixed covariance. Scale the coordinates first or, in "
            "Python, give a function of two states."
        )
    try:
        if not callable(measure):
            cdist([[1.0, 2.0]], [[2.0, 1.0]], measure)
    except (ValueError, TypeError):
        raise InputError(
            f"--measure {quoted(measure)} is not a SciPy distance, such as euclidean or cityblock."
        ) from None


def _notes(truth: Points, computed: Points, true: States, found: States) -> list[str]:
    notes = [
        f"{points.source}: left out {counted(len(points.id) - len(kept), 'row')}, as a later one "
        "has the same id and time."
        for points, kept in ((truth, true), (computed, found))
        if len(kept) < len(points.id)
    ]
    if sorted(truth.axes) != sorted(computed.axes):
        pairs = (
            f"{own} with {other}" for own, other in zip(computed.axes, truth.axes, strict=True)
        )
        notes.append(f"{computed.source}: coordinates were paired in order: {listing(pairs)}.")
    if len(true) and len(found) and not np.isin(true.moment, found.moment).any():
        notes.append(f"{computed.source} and {truth.source} share no time, so nothing can match.")
    return notes


def _shared_clock(*sides: tuple[str, Times]) -> str:
    kinds = {time.kind: source for source, time in sides if len(time.values)}
    if len(kinds) > 1:
        told = " and ".join(f"{source} has {kind}" for kind, source in kinds.items())
        raise InputError(f"The times cannot be compared: {told}.")
    return next(iter(kinds), NUMBERS)


def _in_truths_axes(computed: Points, truth: Points) -> Floats:
    """Columns pair by name where both files use the same names, and otherwise in order."""
    own, true = computed.axes, truth.axes
    if sorted(own) == sorted(true) and len(set(own)) == len(own):
        return computed.state[:, [own.index(name) for name in true]]
    if len(own) != len(true) or any(a != b and a in true for a, b in zip(own, true, strict=True)):
        raise InputError(
            f"{computed.source} has the coordinates {', '.join(own)}, and {truth.source} has "
            f"{', '.join(true)}. Give both the same columns."
        )
    return computed.state


def _states(points: Points, moment: Ints, state: Floats) -> tuple[States, list[str]]:
    """The last row for an id and time stands."""
    ids = sorted(set(points.id), key=lambda name: (natural_order(name), name))
    track = pd.Index(ids, dtype=object).get_indexer(points.id)
    order = np.lexsort((track, moment))
    return States(moment, track, state)[order[run_ends(moment[order], track[order])]], ids


def _find(
    side: States, ids: list[str], moment: Ints, names: Texts, given: Associations, role: str
) -> Ints:
    track = pd.Index(ids, dtype=object).get_indexer(names)
    found = positions(side.moment * len(ids) + side.track, moment * len(ids) + track)
    for row in np.flatnonzero((found < 0) | (track < 0) | (moment < 0))[:1]:
        raise InputError(f"{_where(given, row)}, the {role} {quoted(names[row])} has no point.")
    return found


def _where(given: Associations, row: int) -> str:
    return f"{given.source}, line {given.line[row]}: at time {given.time.spellings[row]}"
