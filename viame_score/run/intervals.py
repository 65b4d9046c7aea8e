"""95% intervals for any scorer that adds up, by resampling whole sequences.

Boxes of one video are not independent, so the sequence is the unit. A resample is a weighted sum
of the sequences' sums, which the scorer's own formulas turn into metrics.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from viame_score.core.metrics import Metrics
from viame_score.core.modes import Mode
from viame_score.core.names import ALL
from viame_score.core.results import Results, Scores
from viame_score.core.sums import Sums
from viame_score.scorers.base import scorer_of

LEAST_SEQUENCES = 5
RESAMPLES = 2_000
BATCH = 100
SEED = 0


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
    assert scores.sums is not None
    metrics = scores.metrics.only([key for key in keys if key in scores.overall])
    groups = {
        name: _with_intervals(group, baseline.groups.get(name) if baseline else None, keys)
        for name, group in scores.groups.items()
    }
    table = intervals(scores.sums, baseline.sums if baseline else None, metrics)
    return replace(scores, intervals=table, groups=groups)


def intervals(sums: Sums, baseline: Sums | None, metrics: Metrics) -> pd.DataFrame | None:
    """A row for each of the `metrics`, from `sums` by sequence: value, low and high.

    With another method's sums as a `baseline`, also the same three for the difference from it. The
    difference is paired: both methods get the same resamples of the sequences that they share.
    """

    def resampled_values(sums: Sums) -> pd.DataFrame:
        return pd.DataFrame(metrics.evaluate(_resampled(sums)))

    if len(sums) < LEAST_SEQUENCES:
        return None
    table = _spread(resampled_values(sums), ["value", "low", "high"])
    if baseline is None:
        return table
    in_baseline = set(baseline.names)
    shared = [sequence for sequence in sums.names if sequence in in_baseline]
    if len(shared) < LEAST_SEQUENCES:
        return table
    difference = resampled_values(sums.select(shared)) - resampled_values(baseline.select(shared))
    return table.join(_spread(difference, ["difference", "difference_low", "difference_high"]))


def _resampled(sums: Sums) -> Sums:
    """The plain total, and then a row for each resample. The draws depend only on the length."""
    count, rng = len(sums), np.random.default_rng(SEED)
    values = {name: column.astype(float) for name, column in sums.columns.items()}
    rows = {name: [column.sum(axis=0, keepdims=True)] for name, column in values.items()}
    for _ in range(RESAMPLES // BATCH):
        drawn = rng.integers(count, size=(BATCH, count))
        cell = drawn + count * np.arange(BATCH)[:, None]  # of a table of resamples by sequences
        times_drawn = np.bincount(cell.ravel(), minlength=BATCH * count).reshape(BATCH, count)
        weights = times_drawn.astype(float)
        for name, column in values.items():
            rows[name].append(weights @ column)
    columns = {name: np.concatenate(parts) for name, parts in rows.items()}
    return Sums([ALL] * (1 + RESAMPLES), columns)


def _spread(values: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """A resample in which a metric is undefined is left out of its interval."""
    resamples = values.iloc[1:]
    parts = [values.iloc[0], resamples.quantile(0.025), resamples.quantile(0.975)]
    return pd.concat(parts, axis=1, keys=names).round(12).rename_axis("metric")
