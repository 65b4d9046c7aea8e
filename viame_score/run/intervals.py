"""95% intervals for any scorer that adds up, by resampling whole sequences, or still images.

Boxes of one video are not independent, so the sequence is the unit. A resample is a weighted sum
of the units' sums, which the scorer's own formulas turn into metrics.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np

from viame_score.core import processes, threads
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
_Values = dict[tuple[str, str], Floats]


def with_intervals(results: Results, modes: Iterable[Mode]) -> Results:
    """The results with intervals for each mode that has any to give, at operating points too."""
    resampled = {mode.key: keys for mode in modes if (keys := scorer_of(mode).resampled)}

    def finished(methods: list[Method], keys: Iterable[str]) -> list[Method]:
        scores = [dict(method.scores) for method in methods]
        for key in keys:
            by_method = _with_groups(
                [m.name for m in methods], [m[key] for m in methods], resampled[key]
            )
            for own, with_theirs in zip(scores, by_method, strict=True):
                own[key] = with_theirs
        return [replace(m, scores=own) for m, own in zip(methods, scores, strict=True)]

    methods = finished(results.methods, resampled)
    if results.has_operating_point:
        pairs = list(zip(results.methods, results.at_operating_point().methods, strict=True))
        same = [key for key in resampled if all(m[key] is p[key] for m, p in pairs)]
        points = finished([point for _, point in pairs], resampled.keys() - same)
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
        return _intervals(present, methods[0], keys)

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
    def values(name: str, units: tuple[str, ...]) -> _Values:
        return _values(by_method[name], units, keys)

    def fields(name: str, sample: Sample | None) -> dict[str, Any]:
        if not sample or len(sample.units) < LEAST_UNITS:
            return {}
        own = values(name, tuple(sample.units))
        overall = [(sample.classes[-1], key) for key in keys if (sample.classes[-1], key) in own]
        rows = [*overall, *(row for row in own if row[0] != sample.classes[-1])]
        size, (classes, metrics) = len(overall), zip(*rows, strict=True)
        table, differences = _spread([own[row] for row in rows], OWN), {}
        for other, scores in by_method.items():
            if other != name and (units := _shared_units(sample, scores.sample)):
                # The difference is paired: both get the same resamples of those units.
                ours, theirs = values(name, units), values(other, units)
                wanted = rows if other == first else overall
                spread = _spread(
                    [ours[row] - theirs.get(row, np.nan) for row in wanted], DIFFERENCE
                )
                differences[other] = Figures({"metric": metrics[:size]}, take(spread, slice(size)))
                table |= spread if other == first else {}
        by_class = Figures(
            {"class": classes[size:], "metric": metrics[size:]}, take(table, slice(size, None))
        )
        return {
            "interval_figures": Figures({"metric": metrics[:size]}, take(table, slice(size))),
            "class_interval_figures": by_class if len(rows) > size else None,
            "differences": differences,
        }

    return {name: fields(name, scores.sample) for name, scores in by_method.items()}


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


def _values(scores: Scores, units: Sequence[str], keys: Sequence[str]) -> _Values:
    sample = scores.sample
    assert sample
    block, count = _blocks(sample, units)
    weights, values = _weights(count), {}
    by_key = _evaluate(sample, [key for key in keys if key in sample.formulas], block, weights)
    if sample.ap and sample.exact_ap:  # move the approximation onto the exact value
        ap, is_kept = sample.ap(block, weights), block >= 0
        exact = scores.class_figures.columns["ap"] if is_kept.all() else sample.exact_ap(is_kept)
        ap = (ap + exact - ap[0]).clip(0, 1)
        f1 = np.where(np.isnan(ap), np.nan, by_key["f1"][:, :-1])  # of the classes with truth
        for key, by_class in {"map": ap, "mean_f1": f1}.items():
            values[sample.classes[-1], key] = ratio(
                np.nansum(by_class, axis=1), (~np.isnan(by_class)).sum(axis=1)
            )
        by_key["ap"] = ap
    for key, by_class in by_key.items():
        values |= {(name, key): row for name, row in zip(sample.classes, by_class.T, strict=False)}
    return values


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
        rows.append(np.bincount(slot.ravel(), minlength=slot.size).reshape(slot.shape) * 1.0)
    return np.concatenate(rows)


def _evaluate(
    sample: Sample, keys: Sequence[str], block: Ints, weights: Floats
) -> dict[str, Floats]:
    """Each formula's values, by resample and class."""
    pooled = cache(lambda name: sample.pooled(name, block, weights.shape[1]))

    def values(some: Floats) -> list[Floats]:
        sums = _Weighted(pooled, some)
        return [sample.formulas[key](sums).reshape(-1, len(some)).T for key in keys]

    first, *others = np.array_split(
        weights, min(len(weights) * len(sample.classes) // ROWS_AT_ONCE + 1, len(weights))
    )
    rows = [values(first), *threads.each(values, others)]  # the first fills the cache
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


# Do the groups of `--by` differ by more than chance?


def chance_of_differences(groups: Sequence[Scores], key: str) -> dict[str, float]:
    """By class and "(all)": the p-value of Welch's test that a metric is alike in every group.

    Each group's variance is the jackknife's. It takes two groups of five or more units.
    """
    by_class: dict[str, list[tuple[float, float, int]]] = defaultdict(list)
    for sample in (group.sample for group in groups):
        if sample and len(sample.units) >= LEAST_UNITS and key in sample.formulas:
            block, count = _blocks(sample, list(sample.units))
            weights = np.vstack([np.ones(count), 1 - np.eye(count)])  # all, and then without each
            values = _evaluate(sample, [key], block, weights)[key]
            variances = (count - 1) * values[1:].var(axis=0)
            for name, value, variance in zip(sample.classes, values[0], variances, strict=True):
                by_class[name] += [(value, variance, count)] if np.isfinite(variance) else []
    return {name: _welch(*np.array(rows).T) for name, rows in by_class.items() if len(rows) > 1}


def _welch(value: Floats, variance: Floats, size: Floats) -> float:
    from scipy.special import fdtrc

    weight, groups = 1 / variance.clip(min=1e-12), len(value)
    between = weight @ (value - np.average(value, weights=weight)) ** 2 / (groups - 1)
    unevenness = ((1 - weight / weight.sum()) ** 2 / (size - 1)).sum() / (groups**2 - 1)
    statistic = between / (1 + 2 * (groups - 2) * unevenness)
    return float(fdtrc(groups - 1, 1 / (3 * unevenness), statistic))
