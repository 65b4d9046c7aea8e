"""95% intervals for any scorer that adds up, by resampling whole sequences, or still images.

Boxes of one video are not independent, so the sequence is the unit. A resample is a weighted sum
of the units' sums, which the scorer's own formulas turn into metrics.
"""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from viame_score.core import processes
from viame_score.core.arrays import Floats, Ints
from viame_score.core.metrics import Sample
from viame_score.core.modes import Mode
from viame_score.core.results import DIFFERENCE, OWN, Figures, Method, Results, Scores
from viame_score.core.tally import ratio, take
from viame_score.scorers.base import LEAST_UNITS, scorer_of

RESAMPLES = 2_000
BATCH = 100  # resamples are drawn so many at a time
SEED = 0
# More units than this are pooled at random, which leaves the spread of a total as it was.
MOST_UNITS, BLOCKS = 500, 200
ROWS_AT_ONCE = 20_000  # of resamples times classes, so that the formulas work within the cache

# By class and metric: the plain value, and then each resample's.
_Row = tuple[str, str]
_Values = dict[_Row, Floats]
# Each mean AP, and the key of a class's share in it.
_MEAN_APS = {"map": "ap", "map50_95": "ap50_95"}
COSTLY = "map50_95"  # it is resampled only for the verdict on several methods


class _Resampled(NamedTuple):
    values: _Values
    binned: _Values  # the rows of AP, before they were moved onto the exact value
    fingerprints: Callable[[], dict[str, Floats]]  # by class: one for each block
    weights: Floats


def with_intervals(results: Results, modes: Iterable[Mode]) -> Results:
    """The results with intervals for each mode that has any to give, at operating points too."""
    resampled = {mode.key: keys for mode in modes if (keys := scorer_of(mode).resampled)}

    def finished(methods: list[Method], keys: Iterable[str], for_verdict: bool) -> list[Method]:
        scores = [dict(method.scores) for method in methods]
        for key in keys:
            metrics = [metric for metric in resampled[key] if for_verdict or metric != COSTLY]
            by_method = _with_groups([m.name for m in methods], [m[key] for m in methods], metrics)
            for own, with_theirs in zip(scores, by_method, strict=True):
                own[key] = with_theirs
        return [replace(m, scores=own) for m, own in zip(methods, scores, strict=True)]

    methods = finished(results.methods, resampled, for_verdict=len(results.methods) > 1)
    if results.has_operating_point:
        pairs = list(zip(results.methods, results.at_operating_point().methods, strict=True))
        same = [key for key in resampled if all(m[key] is p[key] for m, p in pairs)]
        points = finished([point for _, point in pairs], resampled.keys() - same, for_verdict=False)
        methods = [
            replace(m, operating_point=replace(p, scores=p.scores | {key: m[key] for key in same}))
            for m, p in zip(methods, points, strict=True)
        ]
    return replace(results, methods=methods)


def _with_groups(methods: list[str], scores: list[Scores], keys: Sequence[str]) -> list[Scores]:
    """Each method's scores of one mode, with intervals for the whole job and for each group."""
    by_method = dict(zip(methods, scores, strict=True))
    names = list(dict.fromkeys(group for own in scores for group in own.groups))

    def of_group(group: str) -> dict[str, dict[str, Any]]:
        present = {
            name: own.groups[group] for name, own in by_method.items() if group in own.groups
        }
        return _intervals(present, methods[0], [key for key in keys if key != COSTLY])

    by_group = dict(zip(names, processes.each(of_group, names), strict=True))
    whole = _intervals(by_method, methods[0], keys)
    return [
        replace(
            own,
            groups={g: replace(part, **by_group[g][name]) for g, part in own.groups.items()},
            **whole[name],
        )
        for name, own in by_method.items()
    ]


def _intervals(
    by_method: Mapping[str, Scores], first: str, keys: Sequence[str]
) -> dict[str, dict[str, Any]]:
    """For each method, the fields of `Scores` that hold its intervals and its differences."""

    @cache
    def resampled(name: str, units: tuple[str, ...]) -> _Resampled:
        return _resampled(by_method[name], units, keys)

    def fields(name: str, sample: Sample | None) -> dict[str, Any]:
        if not sample or len(sample.units) < LEAST_UNITS:
            return {}
        own = resampled(name, tuple(sample.units)).values
        overall = [(sample.classes[-1], key) for key in keys if (sample.classes[-1], key) in own]
        rows = [*overall, *(row for row in own if row[0] != sample.classes[-1])]
        size, (classes, metrics) = len(overall), zip(*rows, strict=True)
        table, differences = _spread([own[row] for row in rows], OWN), {}
        known = sample.known_intervals()
        for number in (n for n, row in enumerate(rows) if row in known):
            table["low"][number], table["high"][number] = known[rows[number]]
        for other, scores in by_method.items():
            if other != name and (units := _shared_units(sample, scores.sample)):
                # The difference is paired: both get the same resamples of those units.
                wanted = rows if other == first else overall
                spread = _differences(resampled(name, units), resampled(other, units), wanted)
                differences[other] = Figures({"metric": metrics[:size]}, take(spread, slice(size)))
                if other == first:
                    table |= spread
        by_class = Figures(
            {"class": classes[size:], "metric": metrics[size:]}, take(table, slice(size, None))
        )
        return {
            "interval_figures": Figures({"metric": metrics[:size]}, take(table, slice(size))),
            "class_interval_figures": by_class if len(rows) > size else None,
            "differences": differences,
        }

    return {name: fields(name, scores.sample) for name, scores in by_method.items()}


def _differences(ours: _Resampled, theirs: _Resampled, rows: list[_Row]) -> dict[str, Floats]:
    """Each row's difference, with its interval."""
    plain = [ours.values[row] - theirs.values.get(row, np.nan) for row in rows]
    table = _spread(plain, DIFFERENCE)
    of_ap = [n for n, row in enumerate(rows) if row in ours.binned and row in theirs.binned]
    if of_ap:
        lower, upper = zip(*(_ap_differences(ours, theirs, rows[n]) for n in of_ap), strict=True)
        for end, bounds in (("difference_low", lower), ("difference_high", upper)):
            table[end][of_ap] = _spread(list(bounds), DIFFERENCE)[end]
    return table


def _ap_differences(ours: _Resampled, theirs: _Resampled, row: _Row) -> tuple[Floats, Floats]:
    """The least and the most that two methods' AP may differ by, on each resample.

    Binning gets the whole set's difference a little wrong, and may be as wrong on a resample, or
    not at all. Each method has its own bins, so only the boxes can show that the two are equal.
    """
    binned = ours.binned[row] - theirs.binned[row]
    error = ours.values[row][0] - theirs.values[row][0] - binned[0]
    differs = ours.fingerprints()[row[0]] != theirs.fingerprints()[row[0]]
    are_equal = (ours.weights @ differs == 0) & ~np.isnan(binned)
    return (
        np.where(are_equal, 0, binned + np.minimum(error, 0)),
        np.where(are_equal, 0, binned + np.maximum(error, 0)),
    )


def _shared_units(ours: Sample, theirs: Sample | None) -> tuple[str, ...]:
    """The units on which two methods can be compared, if there are enough."""
    # Images can be paired only if both methods have them as units, and of the same sequences.
    if theirs is None or theirs.is_of_images != ours.is_of_images:
        return ()
    if ours.is_of_images and ours.sequences != theirs.sequences:
        return ()
    known = set(theirs.units)
    if ours.is_of_images:  # an image that only one model has a box on is empty for the other
        units = sorted({*ours.units, *known})
    else:
        units = [unit for unit in ours.units if unit in known]

    # A second reader may have left out counts that the other has.
    uneven = {unit for unit, *_ in ours.uncounted ^ theirs.uncounted}
    units = [unit for unit in units if unit not in uneven]
    if len(units) < LEAST_UNITS:
        return ()
    if ours.sequences != theirs.sequences:  # then one --list may have been shared out differently
        own, other = (_totals_of_shared_sums(sample, units) for sample in (ours, theirs))
        if not np.allclose(own, other, equal_nan=True):
            return ()
    return tuple(units)


def _totals_of_shared_sums(sample: Sample, units: Sequence[str]) -> list[float]:
    block, count = _blocks(sample, units)
    return [sample.pooled(name, block, count)[:, -1].sum() for name in sample.shared]


def _resampled(scores: Scores, units: Sequence[str], keys: Sequence[str]) -> _Resampled:
    sample = scores.sample
    assert sample
    block, count = _blocks(sample, units)
    weights, (*classes, everything) = _weights(count), sample.classes
    by_key = _evaluate(sample, [key for key in keys if key in sample.formulas], block, weights)
    values: _Values = {}
    for key, by_class in by_key.items():
        values |= {(name, key): row for name, row in zip(sample.classes, by_class.T, strict=True)}
    if not (ap_sample := sample.ap):
        return _Resampled(values, {}, dict, weights)

    binned: _Values = {}
    for key, class_key in _MEAN_APS.items():
        if key not in keys or (key == COSTLY and scores.overall[key] is None):
            continue
        is_kept, exact = block >= 0, scores.class_figures.columns[class_key]
        exact = exact if is_kept.all() else ap_sample.exact(key, is_kept)
        rough = ap_sample.binned(key, block, weights)
        moved = (rough + exact - rough[0]).clip(0, 1)
        values[everything, key], binned[everything, key] = _mean(moved), _mean(rough)
        if key == "map":
            values |= {(name, "ap"): row for name, row in zip(classes, moved.T, strict=True)}
            binned |= {(name, "ap"): row for name, row in zip(classes, rough.T, strict=True)}
            has_truth = ~np.isnan(moved)
            values[everything, "mean_f1"] = _mean(np.where(has_truth, by_key["f1"][:, :-1], np.nan))

    @cache
    def fingerprints() -> dict[str, Floats]:
        by_class = ap_sample.fingerprints(block, count)
        # A box that only changes its name must change the total too.
        salts = np.array([zlib.crc32(name.encode()) % 997 + 1 for name in classes])
        return dict(zip(classes, by_class.T, strict=True)) | {everything: by_class @ salts}

    return _Resampled(values, binned, fingerprints, weights)


def _mean(by_class: Floats) -> Floats:
    """For each resample, the mean of the classes that have a value."""
    return ratio(np.nansum(by_class, axis=1), (~np.isnan(by_class)).sum(axis=1))


def _blocks(sample: Sample, units: Sequence[str]) -> tuple[Ints, int]:
    """Each unit's block, or -1 if it is left out; and the number of blocks."""
    if len(units) <= MOST_UNITS:
        block_of, count = {unit: block for block, unit in enumerate(units)}, len(units)
    else:
        shuffled = np.random.default_rng(SEED).permutation(len(units)) % BLOCKS
        block_of, count = dict(zip(units, shuffled.tolist(), strict=True)), BLOCKS
    return np.array([block_of.get(unit, -1) for unit in sample.units]), count


@lru_cache(maxsize=32)
def _weights(count: int) -> Floats:
    """How often each block is in each resample. The first row has each once."""
    rng = np.random.default_rng(SEED)
    rows: list[Floats] = [np.ones((1, count))]
    for _ in range(RESAMPLES // BATCH):
        slot = rng.integers(count, size=(BATCH, count)) + count * np.arange(BATCH)[:, None]
        rows.append(
            np.bincount(slot.ravel(), minlength=slot.size).reshape(slot.shape).astype(float)
        )
    return np.concatenate(rows)


def _evaluate(
    sample: Sample, keys: Sequence[str], block: Ints, weights: Floats
) -> dict[str, Floats]:
    """Each formula's values, by resample and class."""
    pooled = cache(lambda name: sample.pooled(name, block, weights.shape[1]))

    def values(some: Floats) -> list[Floats]:
        sums = _Weighted(pooled, some)
        return [sample.formulas[key](sums).reshape(-1, len(some)).T for key in keys]

    parts = min(len(weights) * len(sample.classes) // ROWS_AT_ONCE + 1, len(weights))
    rows = list(map(values, np.array_split(weights, parts)))
    return {key: np.concatenate([row[n] for row in rows]) for n, key in enumerate(keys)}


class _Weighted(dict[str, Floats]):
    """Sums with a row for each class and resample. Only those that a formula reads are made."""

    def __init__(self, pooled: Callable[[str], Floats], weights: Floats) -> None:
        self._pooled, self._weights = pooled, weights

    def __missing__(self, name: str) -> Floats:
        by_block = self._pooled(name).T  # by any column, then class, then block
        totals = by_block.reshape(-1, by_block.shape[-1]) @ self._weights.T
        self[name] = totals.reshape(*by_block.shape[:-2], -1).T
        return self[name]


def _spread(rows: list[Floats], names: list[str]) -> dict[str, Floats]:
    """Each row's first value, and the 2.5th and 97.5th percentiles of its other defined ones."""
    values = np.array(rows)
    resamples = values[:, 1:]
    resamples.sort(axis=1)  # NaN goes last
    last = (~np.isnan(resamples)).sum(axis=1, keepdims=True) - 1
    place = np.array([0.025, 0.975]) * last.clip(0)
    below, above = (
        np.take_along_axis(resamples, end(place).astype(int), 1) for end in (np.floor, np.ceil)
    )
    ends = below + (above - below) * (place % 1)
    return dict(zip(names, np.vstack([values[:, 0], ends.T]).round(12), strict=True))
