"""Phrases that tables, plots and the page share."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from viame_score.core.metrics import Metric
from viame_score.core.places import is_path
from viame_score.core.settings import Settings


def threshold_words(settings: Settings) -> str:
    """Which boxes the `settings` keep.

    >>> threshold_words(Settings(threshold=0.5))
    'at threshold 0.5'
    """
    parts = []
    if settings.threshold is not None:
        parts.append(f"at threshold {settings.threshold:g}")
    if settings.filter:
        name = f" {Path(settings.filter).name}" if is_path(settings.filter) else ""
        parts.append(f"under the filter{name}")
    return " and ".join(parts) or "with no threshold"


def with_interval(metric: Metric, span: Iterable[float], sign: str = "") -> str | None:
    """A `span` of a `metric`, which is its value and its interval's ends, with any `sign`
    forced.
    """
    value, low, high = span
    if pd.isna([value, low, high]).any():
        return None
    style = sign + metric.style.lstrip(sign)
    return f"{value:{style}} ({low:{style}} to {high:{style}})"


def percent(share: float) -> str:
    """A `share` in words. Only all is 100%, and only none is 0%.

    >>> percent(0.75), percent(0.999)
    ('75%', 'over 99%')
    """
    if 0 < share < 0.01:
        return "under 1%"
    if 0.99 < share < 1:
        return "over 99%"
    return f"{share:.0%}"
