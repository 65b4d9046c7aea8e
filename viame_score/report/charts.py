"""One description of a chart. `png.py` draws it for files, and `page/svg.py` for the page."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from viame_score.core.arrays import Floats
from viame_score.core.results import Method, Results
from viame_score.report.terminal import printable

MOST_CLASSES, MOST_ROWS = 6, 30  # in a chart on the page: as lines, and as rows
MOST_CURVES, CURVES_PER_PANEL, MOST_PANELS = 60, 12, 10  # in a file

_CUT = " (the first "
# The steps are matplotlib's: "pre" holds each y back to the x before, and "post" on to the next.
Kind = Literal["default", "steps-pre", "steps-post", "dots", "specks"]


@dataclass(frozen=True)
class Axis:
    label: str
    low: float = 0
    high: float = 1
    names: Sequence[str] = ()  # for y alone: its values are rows with these names, from the top
    is_log: bool = False  # but linear near 0, so that 0 shows
    is_whole: bool = False
    is_exact: bool = False  # it gets no margin

    @classmethod
    def fitted(cls, label: str, values: Any, is_count: bool = False) -> Axis:
        """An axis that holds 0 and the values. One of counts is not squashed by one school."""
        known = np.asarray(values, float)
        known = known[np.isfinite(known)]
        low, high = known.min(initial=0), known.max(initial=0)
        high = high + (high == low)
        is_log = is_count and (known > 0).any() and high > 20 * np.median(known[known > 0])
        return cls(label, low, high, is_log=bool(is_log), is_whole=is_count)


@dataclass(frozen=True)
class Series:
    label: str  # "" keeps it out of the legend
    x: Any
    y: Any
    colour: int | None = None  # None: that of the text
    dash: int = 0
    kind: Kind = "default"
    bars: Floats | None = None  # for each dot in a row, the left and right end of its bar
    peak: tuple[float, float] | None = None  # a point of a line to mark
    follows_slider: bool = False  # it has a point for each of the slider's stops
    has_markers: bool = True  # along a line, which help to tell it apart in print
    width: float | None = None


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    series: list[Series] = field(default_factory=list)
    has_diagonal: bool = False
    legend_title: str = ""
    legend_place: str | None = "beside"  # or one of matplotlib's; None for no legend


class ClassLine(NamedTuple):
    """One class of one method, and how a chart tells it from the others."""

    name: str
    method: Method
    label: str
    colour: int
    dash: int


def class_lines(results: Results, names: Sequence[str]) -> Iterator[ClassLine]:
    """Colours tell classes apart, and dashes methods. With one class, colours do so too."""
    for place, name in enumerate(names):
        for number, method in enumerate(results.methods):
            label = f"{method.name}: {name}" if len(results.methods) > 1 else name
            yield ClassLine(name, method, label, place if len(names) > 1 else number, number)


def by_row(
    title: str,
    label: str,
    names: Sequence[str],
    columns: Mapping[str, Any],
    high: float | None = None,
) -> Chart:
    """A dot for each of the `columns` in a row for each name, which has room for long names.

    A column is a value for each row, whose bar starts at 0; or that and the two ends of its bar.
    """
    series, ends = [], [high or 0]
    for number, (name, column) in enumerate(columns.items()):
        spans = np.asarray(column, float).reshape(len(names), -1)
        y = np.arange(len(names)) + 0.6 * (number - (len(columns) - 1) / 2) / len(columns)
        bars = spans[:, 1:] if spans.shape[1] > 1 else spans * [0, 1]
        key = name if len(columns) > 1 else ""
        series.append(Series(key, spans[:, 0], y, number, kind="dots", bars=bars))
        ends += [*spans.ravel()]
    across = Axis.fitted(label, ends)
    return first_rows(Chart(title, across, Axis("", names=names), series), MOST_ROWS)


def first_rows(chart: Chart, most: int) -> Chart:
    """A chart of rows, cut to so many. Its title says if any are left out."""
    title = chart.title
    if len(chart.y.names) > most:
        title = f"{title.partition(_CUT)[0]}{_CUT}{most} rows)"
    return replace(some_rows(chart, 0, most), title=title)


def some_rows(chart: Chart, first: int, stop: int) -> Chart:
    names, series = chart.y.names[first:stop], []
    for dots in chart.series:
        kept = (first <= np.round(dots.y)) & (np.round(dots.y) < stop)
        bars = None if dots.bars is None else dots.bars[kept]
        series.append(replace(dots, x=dots.x[kept], y=dots.y[kept] - first, bars=bars))
    return replace(chart, y=Axis("", len(names) - 0.5, -0.5, names, is_exact=True), series=series)


def commonest(sizes: pd.Series, most: int) -> tuple[list[str], str]:
    """The names with the largest sizes, in their own order, and a remark if some are left out."""
    if len(sizes) <= most:
        return list(sizes.index), ""
    kept = sizes.index.isin(sizes.nlargest(most).index)
    return list(sizes.index[kept]), f"The {most} commonest of {len(sizes):,} classes"


def chosen(sizes: pd.Series, classes: Sequence[str] | None, methods: int) -> tuple[list[str], str]:
    """The given classes, or else as many of the commonest as fit; and any remark."""
    if classes is None:
        return commonest(sizes, max(MOST_CURVES // methods, 1))
    is_part = 1 < len(classes) < len(sizes)
    return list(classes), f"{len(classes)} of {len(sizes):,} classes" if is_part else ""


def in_panels(sizes: pd.Series, methods: int) -> list[list[str]]:
    """Deal the commonest classes into panels of a few curves each."""
    most = max(CURVES_PER_PANEL // methods, 4)
    names = commonest(sizes, most * MOST_PANELS)[0]
    count = max(math.ceil(len(names) / most), 1)
    return [names[i * len(names) // count : (i + 1) * len(names) // count] for i in range(count)]


def wrapped(text: str, width: int = 40) -> str:
    """A user's text, safe to draw and wrapped. Its own line breaks show as such."""
    text = printable(text)
    return textwrap.fill(text if len(text) <= 300 else text[:300] + "...", width)
