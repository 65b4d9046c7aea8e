"""Phrases that tables, plots and the page share."""

from collections.abc import Iterable
from decimal import ROUND_FLOOR, Context
from pathlib import Path

import pandas as pd

from viame_score.core.errors import listing
from viame_score.core.metrics import Metric
from viame_score.core.places import is_path
from viame_score.core.results import Results

# What each kind of error is called, and what it is.
ERRORS = {
    "missed": ("Missed animals", "no box is on the animal, or near it"),
    "wrong_class": ("Wrong species", "the box is on an animal, under another name"),
    "loose_box": ("Loose boxes", "the name is right, but the box fits too badly to match"),
    "wrong_class_and_loose": (
        "Loose and wrongly named",
        "the box is near an animal of another name",
    ),
    "duplicate": ("Second boxes", "a better box already found that animal"),
    "background": ("Boxes on background", "the truth has no animal there"),
}
EVERY_THRESHOLD = "over all thresholds"


def threshold_words(results: Results) -> str:
    """Which boxes the `results` keep."""
    settings, parts = results.settings, []
    chosen = {m.name: score_words(m.threshold) for m in results.methods if m.threshold is not None}
    if len(chosen) == len(results.methods) and len(set(chosen.values())) == 1:
        parts.append(f"at threshold {next(iter(chosen.values()))}")
    elif chosen:
        each = listing(f"{name} {threshold}" for name, threshold in chosen.items())
        parts.append(f"at each model's threshold ({each})")
    if settings.filter:
        name = f" {Path(settings.filter).name}" if is_path(settings.filter) else ""
        parts.append(f"under the filter{name}")
    return " and ".join(parts) or "with no threshold"


def score_words(threshold: float) -> str:
    """A `threshold` to six digits, rounded down so that typing it keeps the box that set it.

    >>> score_words(0.5), score_words(0.8999999761581421)
    ('0.5', '0.899999')
    """
    rounded = Context(prec=6, rounding=ROUND_FLOOR).create_decimal(repr(float(threshold)))
    return f"{float(rounded):g}"


def clock(frame: int, fps: float) -> str:
    """The time of a `frame`, at so many `fps`.

    >>> clock(305, 5)
    '0:01:01'
    """
    minutes, seconds = divmod(int(frame / fps), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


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
