"""95% intervals for any scorer that adds up, by resampling whole sequences.

Boxes of one video are not independent, so the sequence is the unit. A resample is a weighted sum
of the sequences' sums, which the scorer's own formula turns into metrics.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..columns import Floats
from .base import Formula

LEAST_SEQUENCES = 5
RESAMPLES = 2_000
BATCH = 100
SEED = 0


def intervals(
    sums: pd.DataFrame, first: pd.DataFrame | None, formula: Formula, metrics: Sequence[str]
) -> pd.DataFrame | None:
    """A row per metric: value, low, high; and the same for its difference from the `first` method.

    The difference is paired: both methods get the same resamples of the sequences that they share.
    """
    if len(sums) < LEAST_SEQUENCES:
        return None
    columns = list(metrics)
    table = _spread(formula(_resampled(sums))[columns], ["value", "low", "high"])
    if first is None or len(shared := sums.index.intersection(first.index)) < LEAST_SEQUENCES:
        return table
    own, other = (formula(_resampled(side.loc[shared]))[columns] for side in (sums, first))
    return table.join(_spread(own - other, ["difference", "difference_low", "difference_high"]))


def _resampled(sums: pd.DataFrame) -> pd.DataFrame:
    """The plain total, and then a row for each resample. The draws depend only on the length."""
    values, count = sums.to_numpy(float), len(sums)
    rng, rows = np.random.default_rng(SEED), [values.sum(axis=0, keepdims=True)]
    for _ in range(RESAMPLES // BATCH):
        drawn = rng.integers(count, size=(BATCH, count)) + count * np.arange(BATCH)[:, None]
        weights: Floats = np.bincount(drawn.ravel(), minlength=BATCH * count).reshape(BATCH, count)
        rows.append(weights.astype(float) @ values)
    return pd.DataFrame(np.concatenate(rows), columns=sums.columns)


def _spread(values: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """A resample in which a metric is undefined is left out of its interval."""
    resamples = values.iloc[1:]
    parts = [values.iloc[0], resamples.quantile(0.025), resamples.quantile(0.975)]
    return pd.concat(parts, axis=1, keys=names).round(12).rename_axis("metric")
