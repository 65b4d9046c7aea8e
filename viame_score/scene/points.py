"""Line up two sets of timestamped points, and find the pairs that may match."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from viame_score.core.arrays import (
    Array,
    Columns,
    Floats,
    Ints,
    Texts,
    first_true,
    group_codes,
    positions,
    run_ends,
    run_starts,
)
from viame_score.core.errors import InputError, counted, listing, quoted
from viame_score.core.limits import Limited
from viame_score.core.names import natural_order
from viame_score.formats.survey.points import NUMBERS, Associations, Points, Times
from viame_score.scene.geometry.neighbours import check_pair_count, on_one_frame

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
    def of(cls, truth: Points, computed: Points) -> PointScene:
        clock = _shared_clock((truth.source, truth.time), (computed.source, computed.time))
        every_time = np.concatenate([truth.time.values, computed.time.values])
        times = np.unique(every_time)
        if times.dtype.kind == "f":  # 0.1 * 3 is not quite 0.3
            times = times[np.diff(times, prepend=-np.inf) > _tolerance(times)]
        moment = np.searchsorted(times, every_time, "right") - 1
        truth_moment, computed_moment = np.split(moment, [len(truth.id)])
        truth_states, truth_ids = _states(truth, truth_moment, truth.state)
        states, ids = _states(computed, computed_moment, _in_truths_axes(computed, truth))
        notes = _notes(truth, computed, truth_states, states)
        return cls(
            computed.source,
            times.astype(float),
            clock,
            truth_states,
            states,
            (truth_ids, ids),
            notes,
        )

    @property
    def job(self) -> Limited:
        return Limited(self.place, "Lower --max-distance, or split the files.")

    def within(self, most: float, measure: Measure) -> Pairs:
        """Every pair at one time that lies within a distance."""
        if measure in _NORMS:
            i, j = self._neighbours(most, _NORMS[measure])
        else:
            i, j = on_one_frame(self.truth.moment, self.computed.moment, self.job)
        pairs = Pairs(i, j, self._distances(i, j, measure))
        return pairs[pairs.distance <= most]

    def associated(self, given: Associations, measure: Measure) -> Pairs:
        """Check that given pairs are one to one, and measure their distances."""
        if len(self.times) and len(given.line) and given.time.kind != self.clock:
            raise InputError(f"{given.source} has {given.time.kind} for times, not {self.clock}.")
        moment = self._moments(given.time.values)
        i = _find(self.truth, self.ids[0], moment, given, "truth")
        j = _find(self.computed, self.ids[1], moment, given, "track")
        rows = np.unique(group_codes(i, j), return_index=True)[1]  # a row given twice is one pair
        _check_one_to_one(i, rows, given, "truth")
        _check_one_to_one(j, rows, given, "track")
        distance = self._distances(i[rows], j[rows], measure)
        if np.isinf(distance).any():
            row = rows[first_true(np.isinf(distance))]
            raise InputError(f"{_where(given, int(row))}, this pair is infinitely far apart.")
        return Pairs(i[rows], j[rows], distance)

    def _moments(self, times: Array) -> Ints:
        """Which moment each time is; -1 if none."""
        if not len(self.times) or "f" not in (times.dtype.kind, self.times.dtype.kind):
            return positions(self.times, times)
        moment = np.searchsorted(self.times, times - _tolerance(times)).clip(
            max=len(self.times) - 1
        )
        return np.where(np.abs(self.times[moment] - times) <= _tolerance(times), moment, -1)

    def _neighbours(self, most: float, norm: float) -> tuple[Ints, Ints]:
        # Time becomes one more axis, on which two moments are too far apart to match.
        truth_tree, computed_tree = (
            KDTree(np.column_stack([side.state, side.moment * (2 * most + 1)]))
            for side in (self.truth, self.computed)
        )
        reach = most * (1 + 1e-9)
        check_pair_count(int(truth_tree.count_neighbors(computed_tree, reach, norm)), self.job)
        near = truth_tree.sparse_distance_matrix(computed_tree, reach, norm, output_type="ndarray")
        order = np.lexsort((near["j"], near["i"]))
        return near["i"][order], near["j"][order]

    def _distances(self, i: Ints, j: Ints, measure: Measure) -> Floats:
        truth, computed = self.truth.state, self.computed.state
        if measure in _NORMS:
            return np.linalg.norm(truth[i] - computed[j], _NORMS[measure], axis=1)
        distance = np.zeros(len(i))
        for pairs in np.split(np.arange(len(i)), np.flatnonzero(run_starts(i)))[1:]:
            distance[pairs] = cdist(truth[i[pairs[:1]]], computed[j[pairs]], measure)[0]
        is_no_distance = np.isnan(distance) | (distance < -1e-12)
        if is_no_distance.any():
            pair = first_true(is_no_distance)
            states = f"{truth[i[pair]].tolist()} and {computed[j[pair]].tolist()}"
            raise InputError(f"{self.place}: the measure gives {distance[pair]} for {states}.")
        return distance


def check_measure(measure: Measure) -> None:
    """Stop unless the measure is a function, or a SciPy distance that needs no fitting."""
    if measure in _FITTED:
        raise InputError(
            f"--measure {measure} needs a fixed covariance. Scale the coordinates first or, in "
            "Python, give a function of two states."
        )
    try:
        if not callable(measure):
            cdist([[1.0, 2.0]], [[2.0, 1.0]], measure)
    except ValueError, TypeError:
        raise InputError(
            f"--measure {quoted(measure)} is not a SciPy distance, such as euclidean or cityblock."
        ) from None


def _tolerance(times: Array) -> Floats:
    """Times this close are one: a billionth, or for large ones the rounding of a float."""
    return np.maximum(1e-9, 2 * np.spacing(np.abs(times).astype(float)))


def _notes(truth: Points, computed: Points, kept_truth: States, kept: States) -> list[str]:
    notes = []
    for points, states in ((truth, kept_truth), (computed, kept)):
        if repeats := len(points.id) - len(states):
            notes.append(
                f"{points.source}: left out {counted(repeats, 'row')}, as a later one has the "
                "same id and time."
            )
    if sorted(truth.axes) != sorted(computed.axes):
        pairs = (f"{a} with {b}" for a, b in zip(computed.axes, truth.axes, strict=True))
        notes.append(f"{computed.source}: coordinates were paired in order: {listing(pairs)}.")
    if len(kept_truth) and len(kept) and not np.isin(kept_truth.moment, kept.moment).any():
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
    axes, wanted = computed.axes, truth.axes
    if sorted(axes) == sorted(wanted) and len(set(axes)) == len(axes):
        return computed.state[:, [axes.index(name) for name in wanted]]
    is_misplaced = (a != b and a in wanted for a, b in zip(axes, wanted, strict=False))
    if len(axes) != len(wanted) or any(is_misplaced):
        raise InputError(
            f"{computed.source} has the coordinates {listing(axes)}, and {truth.source} has "
            f"{listing(wanted)}. Give both the same columns."
        )
    return computed.state


def _states(points: Points, moment: Ints, state: Floats) -> tuple[States, list[str]]:
    """The last row for an id and time stands."""
    ids = sorted(set(points.id), key=lambda name: (natural_order(name), name))
    track = pd.Index(ids, dtype=object).get_indexer(points.id)
    order = np.lexsort((track, moment))
    return States(moment, track, state)[order[run_ends(moment[order], track[order])]], ids


def _find(side: States, ids: list[str], moment: Ints, given: Associations, role: str) -> Ints:
    """Find the point that each association names on one side."""
    names: Texts = getattr(given, role)
    track = pd.Index(ids, dtype=object).get_indexer(names)
    point = positions(side.moment * len(ids) + side.track, moment * len(ids) + track)
    is_missing = (point < 0) | (track < 0) | (moment < 0)
    if is_missing.any():
        row = first_true(is_missing)
        raise InputError(f"{_where(given, row)}, the {role} {quoted(names[row])} has no point.")
    return point


def _check_one_to_one(point: Ints, rows: Ints, given: Associations, role: str) -> None:
    by_point = rows[np.lexsort((rows, point[rows]))]
    is_repeat = ~run_starts(point[by_point])
    if is_repeat.any():
        row = by_point[first_true(is_repeat)]
        raise InputError(
            f"{_where(given, row)}, the {role} {quoted(getattr(given, role)[row])} is in more "
            "than one pair. Associations must be one to one."
        )


def _where(given: Associations, row: int) -> str:
    return f"{given.source}, line {given.line[row]}: at time {given.time.spellings[row]}"
