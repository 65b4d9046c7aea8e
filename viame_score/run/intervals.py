"""95% intervals for any scorer that adds up, by resampling whole sequences, or still images.

Boxes of one video are not independent, so the sequence is the unit. A resample is a weighted sum
of the units' sums, which the scorer's own formulas turn into metrics.
"""

import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from viame_score.core import threads
from viame_score.core.arrays import Floats, Ints
from viame_score.core.modes import Mode
from viame_score.core.results import DIFFERENCE, OWN, Method, Results, Scores
from viame_score.core.sample import Sample
from viame_score.core.sums import Sums
from viame_score.scorers.base import LEAST_UNITS, scorer_of

RESAMPLES = 2_000
BATCH = 100
SEED = 0
# More units than this are pooled at random, which leaves the spread of a total as it was.
MOST_UNITS, BLOCKS = 500, 200

_Values = Callable[[Scores, list[str], Sequence[str]], pd.DataFrame]


def with_intervals(results: Results, modes: Iterable[Mode]) -> Results:
    """The results with intervals for each mode that has any to give, at operating points too."""
    resampled = {mode.key: keys for mode in modes if (keys := scorer_of(mode).resampled)}
    memo: dict[tuple[int, tuple[str, ...]], pd.DataFrame] = {}

    def values(scores: Scores, units: list[str], keys: Sequence[str]) -> pd.DataFrame:
        if (key := (id(scores.sample), tuple(units))) not in memo:
            memo[key] = _values(scores, units, keys)
        return memo[key]

    def finished(methods: list[Method]) -> list[Method]:
        by_key = {
            key: _with_intervals({method.name: method[key] for method in methods}, keys, values)
            for key, keys in resampled.items()
        }
        return [
            replace(m, scores=m.scores | {key: each[m.name] for key, each in by_key.items()})
            for m in methods
        ]

    methods = finished(results.methods)
    if results.has_operating_point:
        points = finished(results.at_operating_point().methods)
        methods = [replace(m, operating_point=p) for m, p in zip(methods, points, strict=True)]
    return replace(results, methods=methods)


def _with_intervals(
    by_method: Mapping[str, Scores | None], keys: Sequence[str], values: _Values
) -> dict[str, Scores]:
    """Each method's scores of one mode or group, with its intervals and its differences."""
    present = {name: scores for name, scores in by_method.items() if scores}
    groups = {
        group: _with_intervals(
            {name: scores and scores.groups.get(group) for name, scores in by_method.items()},
            keys,
            values,
        )
        for group in {group for scores in present.values() for group in scores.groups}
    }
    first, finished = next(iter(by_method)), {}
    for name, scores in present.items():
        finished[name] = replace(scores, groups={g: groups[g][name] for g in scores.groups})
        sample = scores.sample
        assert sample
        if len(sample.units) < LEAST_UNITS:
            continue
        served = [k for k in keys if k in scores.overall and k in {*sample.formulas, *sample.means}]
        table, everything = (
            _spread(values(scores, sample.units.tolist(), served), OWN),
            sample.classes[-1],
        )
        differences = {}
        for other_name, other in present.items():
            if other_name != name and (units := _shared_units(sample, other.sample)):
                # The difference is paired: both get the same resamples of those units.
                gain = values(scores, units, served) - values(other, units, served)
                spread = _spread(gain if other_name == first else gain[[everything]], DIFFERENCE)
                differences[other_name] = spread.xs(everything)
                table = table.join(spread) if other_name == first else table
        by_class = table.drop(everything, level="class")
        finished[name] = replace(
            finished[name],
            intervals=table.xs(everything).loc[served],
            class_intervals=by_class if len(by_class) else None,
            differences=differences,
        )
    return finished


def _shared_units(ours: Sample, theirs: Sample | None) -> list[str]:
    """The units on which two methods can be compared, if there are enough."""
    if theirs is None or theirs.is_of_images != ours.is_of_images:
        return []
    known = set(theirs.units)
    if ours.is_of_images:  # an image that only one model has a box on is empty for the other
        units = sorted({*ours.units, *known})
    else:
        units = [unit for unit in ours.units if unit in known]
    return units if len(units) >= LEAST_UNITS else []


def _values(scores: Scores, units: list[str], keys: Sequence[str]) -> pd.DataFrame:
    """A column for each class and metric: the plain value on the `units`, then each resample's."""
    sample = scores.sample
    assert sample
    direct = [
        key for key in dict.fromkeys([*keys, *sample.means.values()]) if key in sample.formulas
    ]
    values = _evaluate(sample, direct, *_blocks(sample, units), RESAMPLES)
    for key in sample.means.values():  # move the approximation onto the exact value
        plain = _evaluate(sample, [key], np.zeros(len(sample.units), int), 1, resamples=0)[key]
        exact = np.append(scores.classes[key].reindex(sample.classes[:-1]), scores.overall[key])
        values[key] = (values[key] + exact.astype(float) - plain).clip(0, 1)

    columns = pd.MultiIndex.from_product([direct, sample.classes], names=["metric", "class"])
    table = pd.DataFrame(np.hstack([values[key] for key in direct]), columns=columns)
    for key, of_class in sample.means.items():
        table[key, sample.classes[-1]] = table[of_class].iloc[:, :-1].mean(axis=1)
    return table.swaplevel(axis=1)


def _blocks(sample: Sample, units: list[str]) -> tuple[Ints, int]:
    """The block of each unit of a `sample`, or -1 if it is not among `units`; and their number."""
    if len(units) <= MOST_UNITS:
        block_of, count = {unit: block for block, unit in enumerate(units)}, len(units)
    else:
        shuffled = np.random.default_rng(SEED).permutation(len(units)) % BLOCKS
        block_of, count = dict(zip(units, shuffled.tolist(), strict=True)), BLOCKS
    return np.array([block_of.get(unit, -1) for unit in sample.units]), count


def _evaluate(
    sample: Sample, keys: Sequence[str], block: Ints, count: int, resamples: int
) -> dict[str, Floats]:
    """Each formula's values, by resample and class. The draws depend only on the `count`."""
    pooled = cache(lambda name: sample.pooled(name, block, count))
    rng = np.random.default_rng(SEED)
    weights: list[Floats] = [np.ones((1, count))]
    for _ in range(resamples // BATCH):
        drawn = rng.integers(count, size=(BATCH, count))
        slot = drawn + count * np.arange(BATCH)[:, None]  # of a table of resamples by blocks
        weights.append(np.bincount(slot.ravel(), minlength=drawn.size).reshape(drawn.shape) * 1.0)

    def values(batch: Floats) -> list[Floats]:
        sums = Sums([], _Weighted(pooled, batch))
        return [sample.formulas[key](sums).reshape(len(batch), -1) for key in keys]

    # The first fills the cache. For a small sample, threads would cost more than they save.
    share_out = threads.each if count * len(sample.classes) > 1000 else map
    rows = [values(weights[0]), *share_out(values, weights[1:])]
    return {key: np.concatenate([row[n] for row in rows]) for n, key in enumerate(keys)}


class _Weighted(dict[str, Floats]):
    """Sums with a row for each resample and class. Only those that a formula reads are made."""

    def __init__(self, pooled: Callable[[str], Floats], weights: Floats) -> None:
        self._pooled, self._weights = pooled, weights

    def __missing__(self, name: str) -> Floats:
        by_block = self._pooled(name)
        self[name] = np.tensordot(self._weights, by_block, 1).reshape(-1, *by_block.shape[2:])
        return self[name]


def _spread(values: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """A resample in which a metric is undefined is left out of its interval."""
    plain, resamples = np.split(values.to_numpy(), [1])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "All-NaN")
        ends = np.nanquantile(resamples, [0.025, 0.975], axis=0)
    return pd.DataFrame(np.vstack([plain, ends]).T, values.columns, names).round(12)
