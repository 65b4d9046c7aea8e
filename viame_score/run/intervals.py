"""95% intervals for any scorer that adds up, by resampling whole sequences, or still images.

Boxes of one video are not independent, so the sequence is the unit. A resample is a weighted sum
of the units' sums, which the scorer's own formulas turn into metrics.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from viame_score.core import threads
from viame_score.core.arrays import Floats, Ints
from viame_score.core.figures import Figures
from viame_score.core.modes import Mode
from viame_score.core.results import DIFFERENCE, OWN, Method, Results, Scores
from viame_score.core.sample import Sample
from viame_score.core.tally import ratio, take
from viame_score.scorers.base import LEAST_UNITS, scorer_of

RESAMPLES = 2_000
BATCH = 100  # resamples are drawn so many at a time
SEED = 0
# More units than this are pooled at random, which leaves the spread of a total as it was.
MOST_UNITS, BLOCKS = 500, 200
ROWS_AT_ONCE = 2_000  # of resamples times classes, so that the formulas work within the cache

# By class and metric: the plain value, and then each resample's.
_Values = dict[tuple[str, str], Floats]


def with_intervals(results: Results, modes: Iterable[Mode]) -> Results:
    """The results with intervals for each mode that has any to give, at operating points too."""
    resampled = {mode.key: keys for mode in modes if (keys := scorer_of(mode).resampled)}

    def finished(methods: list[Method], key: str) -> dict[str, Scores]:
        return _with_intervals({method.name: method[key] for method in methods}, resampled[key])

    def merged(method: Method, by_key: Mapping[str, Mapping[str, Scores]]) -> Method:
        return replace(
            method, scores=method.scores | {k: each[method.name] for k, each in by_key.items()}
        )

    plain = {key: finished(results.methods, key) for key in resampled}
    methods = [merged(method, plain) for method in results.methods]
    if results.has_operating_point:
        points = results.at_operating_point().methods
        pairs = list(zip(results.methods, points, strict=True))
        at_point = {
            key: plain[key] if all(m[key] is p[key] for m, p in pairs) else finished(points, key)
            for key in resampled
        }
        methods = [
            replace(m, operating_point=merged(p, at_point))
            for m, p in zip(methods, points, strict=True)
        ]
    return replace(results, methods=methods)


def _with_intervals(
    by_method: Mapping[str, Scores | None], keys: Sequence[str]
) -> dict[str, Scores]:
    """Each method's scores of one mode or group, with its intervals and its differences."""
    present = {name: scores for name, scores in by_method.items() if scores}
    names = list(dict.fromkeys(group for scores in present.values() for group in scores.groups))

    def of_group(group: str) -> dict[str, Scores]:
        return _with_intervals({n: s and s.groups.get(group) for n, s in by_method.items()}, keys)

    @cache
    def values(name: str, units: tuple[str, ...]) -> _Values:
        return _values(present[name], units, keys)

    groups = dict(zip(names, threads.each(of_group, names), strict=True))
    first, finished = next(iter(by_method)), {}
    for name, scores in present.items():
        finished[name] = replace(scores, groups={g: groups[g][name] for g in scores.groups})
        sample = scores.sample
        assert sample
        if len(sample.units) < LEAST_UNITS:
            continue
        own = values(name, tuple(sample.units))
        overall = [(sample.classes[-1], key) for key in keys if (sample.classes[-1], key) in own]
        rows = [*overall, *(row for row in own if row[0] != sample.classes[-1])]
        table, differences = _spread([own[row] for row in rows], OWN), {}
        for other in present:
            if other != name and (units := _shared_units(sample, present[other].sample)):
                # The difference is paired: both get the same resamples of those units.
                ours, theirs = values(name, units), values(other, units)
                wanted = rows if other == first else overall
                spread = _spread(
                    [ours[row] - theirs.get(row, np.nan) for row in wanted], DIFFERENCE
                )
                differences[other] = Figures(
                    {"metric": [k for _, k in overall]}, take(spread, slice(len(overall)))
                )
                table |= spread if other == first else {}

        size, (classes, metrics) = len(overall), zip(*rows, strict=True)
        by_class = Figures(
            {"class": classes[size:], "metric": metrics[size:]}, take(table, slice(size, None))
        )
        finished[name] = replace(
            finished[name],
            interval_figures=Figures({"metric": metrics[:size]}, take(table, slice(size))),
            class_interval_figures=by_class if len(rows) > size else None,
            differences=differences,
        )
    return finished


def _shared_units(ours: Sample, theirs: Sample | None) -> tuple[str, ...]:
    """The units on which two methods can be compared, if there are enough."""
    if theirs is None or theirs.is_of_images != ours.is_of_images:
        return ()
    known = set(theirs.units)
    if ours.is_of_images:  # an image that only one model has a box on is empty for the other
        units = sorted({*ours.units, *known})
    else:
        units = [unit for unit in ours.units if unit in known]
    return tuple(units) if len(units) >= LEAST_UNITS else ()


def _values(scores: Scores, units: Sequence[str], keys: Sequence[str]) -> _Values:
    sample = scores.sample
    assert sample
    direct = [
        key for key in dict.fromkeys([*keys, *sample.means.values()]) if key in sample.formulas
    ]
    block, count = _blocks(sample, units)
    by_key, means = _evaluate(sample, direct, block, _weights(count)), {}
    for mean_key, key in sample.means.items():  # move the approximation onto the exact value
        plain = _evaluate(sample, [key], np.zeros(len(sample.units), int), np.ones((1, 1)))[key]
        exact = np.append(scores.class_figures.columns[key], np.array(scores.overall[key], float))
        by_key[key] = (by_key[key] + exact - plain).clip(0, 1)
        is_defined = ~np.isnan(by_key[key][:, :-1])
        means[sample.classes[-1], mean_key] = ratio(
            np.nansum(by_key[key][:, :-1], axis=1), is_defined.sum(axis=1)
        )
    return means | {
        (name, key): by_key[key][:, n] for key in direct for n, name in enumerate(sample.classes)
    }


def _blocks(sample: Sample, units: Sequence[str]) -> tuple[Ints, int]:
    """The block of each unit of a sample, or -1 if it is not among `units`; and their number."""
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
        rows.append(np.bincount(slot.ravel(), minlength=slot.size).reshape(slot.shape) * 1.0)
    return np.concatenate(rows)


def _evaluate(
    sample: Sample, keys: Sequence[str], block: Ints, weights: Floats
) -> dict[str, Floats]:
    """Each formula's values, by resample and class."""
    pooled = cache(lambda name: sample.pooled(name, block, weights.shape[1]))

    def values(some: Floats) -> list[Floats]:
        sums = _Weighted(pooled, some)
        return [sample.formulas[key](sums).reshape(len(some), -1) for key in keys]

    first, *others = np.array_split(
        weights, min(len(weights) * len(sample.classes) // ROWS_AT_ONCE + 1, len(weights))
    )
    rows = [values(first), *threads.each(values, others)]  # the first fills the cache
    return {key: np.concatenate([row[n] for row in rows]) for n, key in enumerate(keys)}


class _Weighted(dict[str, Floats]):
    """Sums with a row for each resample and class. Only those that a formula reads are made."""

    def __init__(self, pooled: Callable[[str], Floats], weights: Floats) -> None:
        self._pooled, self._weights = pooled, weights

    def __missing__(self, name: str) -> Floats:
        by_block = self._pooled(name)
        totals = self._weights @ by_block.reshape(len(by_block), -1)
        self[name] = totals.reshape(-1, *by_block.shape[2:])
        return self[name]


def _spread(rows: list[Floats], names: list[str]) -> dict[str, Floats]:
    """Each row's first value, and the 2.5th and 97.5th percentiles of its other defined ones."""
    values = np.array(rows)
    resamples = np.sort(values[:, 1:], axis=1)  # NaN goes last
    last = (~np.isnan(resamples)).sum(axis=1, keepdims=True) - 1
    place = np.array([0.025, 0.975]) * last.clip(0)
    below, above = (
        np.take_along_axis(resamples, end(place).astype(int), 1) for end in (np.floor, np.ceil)
    )
    ends = below + (above - below) * (place % 1)
    return dict(zip(names, np.vstack([values[:, 0], ends.T]).round(12), strict=True))
