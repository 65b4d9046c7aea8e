"""95% intervals for any scorer that adds up, by resampling whole sequences, or still images.

Boxes of one video are not independent, so the sequence is the unit. A resample is a weighted sum
of the units' sums, which the scorer's own formulas turn into metrics.
"""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from viame_score.core import threads
from viame_score.core.arrays import Floats, Ints
from viame_score.core.modes import Mode
from viame_score.core.results import DIFFERENCE, OWN, Results, Scores
from viame_score.core.sample import Sample
from viame_score.core.sums import Sums
from viame_score.scorers.base import LEAST_UNITS, scorer_of

RESAMPLES = 2_000
BATCH = 100
SEED = 0
# More units than this are pooled at random, which leaves the spread of a total as it was.
MOST_UNITS, BLOCKS = 500, 200


def with_intervals(results: Results, modes: Iterable[Mode]) -> Results:
    """The `results` with intervals for each of the `modes` that has any to give."""
    first = results.methods[0]
    resampled = {mode.key: scorer_of(mode).resampled for mode in modes}
    methods = []
    for method in results.methods:
        scores = dict(method.scores)
        for key, metric_keys in resampled.items():
            if metric_keys:
                baseline = None if method is first else first[key]
                scores[key] = _with_intervals(scores[key], baseline, metric_keys)
        methods.append(replace(method, scores=scores))
    return replace(results, methods=methods)


def _with_intervals(scores: Scores, baseline: Scores | None, keys: Sequence[str]) -> Scores:
    """With another method's scores as a `baseline`, the difference from those too.

    The difference is paired: both get the same resamples of the sequences that they share.
    """
    groups = {
        name: _with_intervals(group, baseline.groups.get(name) if baseline else None, keys)
        for name, group in scores.groups.items()
    }
    sample = scores.sample
    assert sample
    units = sample.units.tolist()
    if len(units) < LEAST_UNITS:
        return replace(scores, groups=groups)
    keys = [
        key for key in keys if key in scores.overall and key in {*sample.formulas, *sample.means}
    ]
    table = _spread(_values(scores, units, keys), OWN)

    if baseline and baseline.sample and baseline.sample.is_of_images == sample.is_of_images:
        theirs = set(baseline.sample.units)
        # An image that only one model has a box on is empty for the other.
        both = (
            sorted({*units, *theirs}) if sample.is_of_images else [u for u in units if u in theirs]
        )
        if len(both) >= LEAST_UNITS:
            difference = _values(scores, both, keys) - _values(baseline, both, keys)
            table = table.join(_spread(difference, DIFFERENCE))
    everything = sample.classes[-1]
    by_class = table.drop(everything, level="class")
    return replace(
        scores,
        intervals=table.xs(everything).loc[keys],
        class_intervals=by_class if len(by_class) else None,
        groups=groups,
    )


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
