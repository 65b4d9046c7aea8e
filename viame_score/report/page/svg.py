"""Work out where a chart's marks go, in an SVG that is sharp at any size."""

import json
import math
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from viame_score.core.arrays import Floats, distinct_points
from viame_score.report.charts import Axis, Chart, Series, some_rows
from viame_score.report.terminal import printable

# The plot's edges, within a picture 440 wide. A chart of rows is as tall as they need.
LEFT, RIGHT, TOP, BOTTOM = 62, 418, 12, 290
LEFT_OF_ROWS, NAME_HEIGHT, DOT_HEIGHT, NAME_LETTERS = 18, 18, 8, 48
TALLEST = 400  # of a chart of rows, so that all of it fits a screen or a third of a sheet
MOST_POINTS = 250


class Marks(NamedTuple):
    """One series, as the template draws it."""

    series: Series
    path: str
    dots: list[list[float]]  # x, y and radius
    stops: str  # JSON: where its mark is at each of the slider's thresholds


class Svg(NamedTuple):
    edges: tuple[float, float, float, float]  # left, right, top and bottom
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    rows: list[tuple[float, str]]  # the top of each, where its name stands above its dots
    zero: float | None  # the x of 0, if rows have dots on both sides of it
    marks: list[Marks]


def svg_of(chart: Chart) -> Svg:
    names, height = chart.y.names, _row_height(chart)
    return Svg(
        (LEFT_OF_ROWS, RIGHT, TOP, TOP + height * len(names))
        if names
        else (LEFT, RIGHT, TOP, BOTTOM),
        [(_placed(chart, [x], [0])[0, 0], text) for x, text in _ticks(chart.x).items()],
        []
        if names
        else [(_placed(chart, [0], [y])[0, 1], text) for y, text in _ticks(chart.y).items()],
        [(TOP + height * row, shortened(name, NAME_LETTERS)) for row, name in enumerate(names)],
        _placed(chart, [0], [0])[0, 0] if names and chart.x.low < 0 else None,
        [
            (_dots if series.kind in ("dots", "specks") else _line)(chart, series)
            for series in chart.series
        ],
    )


def in_parts(chart: Chart) -> list[Chart]:
    """A chart of many rows as several even ones, which share its scale."""
    rows = len(chart.y.names)
    count = math.ceil(rows / max(TALLEST // _row_height(chart), 1))
    if count < 2:
        return [chart]
    bounds = [math.ceil(rows * part / count) for part in range(count + 1)]
    return [
        replace(some_rows(chart, *span), title=f"{chart.title} (part {part} of {count})")
        for part, span in enumerate(pairwise(bounds), 1)
    ]


def shortened(text: str, most: int) -> str:
    """Names often differ only at their ends, so the middle goes."""
    half = most // 2
    return printable(text if len(text) <= most else f"{text[:half]}\u2026{text[-half:]}")


def _row_height(chart: Chart) -> int:
    return NAME_HEIGHT + DOT_HEIGHT * sum(series.kind == "dots" for series in chart.series) + 2


def _line(chart: Chart, series: Series) -> Marks:
    points, stops = _placed(chart, series.x, series.y), ""
    if series.follows_slider:
        stops = json.dumps([None if math.isnan(sum(point)) else point for point in points.tolist()])
    if series.kind != "default":
        x, y = points.repeat(2, axis=0).T
        points = np.column_stack(
            (x[1:], y[:-1]) if series.kind == "steps-post" else (x[:-1], y[1:])
        )
    points = points[np.isfinite(points).all(axis=1)]
    if len(points) > MOST_POINTS:  # evenly along the line as it is drawn
        along = np.append(0, np.abs(np.diff(points, axis=0)).sum(axis=1).cumsum())
        wanted = np.searchsorted(along, np.linspace(0, along[-1], MOST_POINTS))
        points = points[np.unique(wanted.clip(max=len(points) - 1))]
    path = " ".join(f"{x:g},{y:g}" for x, y in points.tolist())
    peaks = _placed(chart, *np.reshape(series.peak or (), (-1, 2)).T)
    dots = [[*peak, 3.5] for peak in peaks.tolist() if math.isfinite(sum(peak))]
    return Marks(series, path and f"M{path}h0", dots, stops)


def _dots(chart: Chart, series: Series) -> Marks:
    """A dot is larger where several coincide."""
    points, path = _placed(chart, series.x, series.y), ""
    places, repeats = distinct_points(points[np.isfinite(points).all(axis=1)])
    radii = ((3.5 if series.kind == "dots" else 1.5) * repeats**0.25).clip(max=9).round(1)
    if series.bars is not None:
        ends = np.hstack([_placed(chart, end, series.y) for end in series.bars.T])
        path = "".join(f"M{a:g},{y:g}H{b:g}" for a, y, b, _ in ends if math.isfinite(a + b))
    return Marks(series, path, np.column_stack([places, radii])[: 4 * MOST_POINTS].tolist(), "")


def _placed(chart: Chart, x: Any, y: Any) -> Floats:
    if chart.y.names:  # a row's dots lie within 0.3 of it, and share the room below its name
        height, row = _row_height(chart), np.round(y)
        left, within = LEFT_OF_ROWS, (np.asarray(y) - row) / 0.6 + 0.5
        down = TOP + height * row + NAME_HEIGHT + (height - NAME_HEIGHT - 2) * within
    else:
        left, down = LEFT, BOTTOM + (TOP - BOTTOM) * _share(chart.y, y)
    return np.column_stack([left + (RIGHT - left) * _share(chart.x, x), down]).round(1)


def _share(axis: Axis, values: Any) -> Floats:
    """How far along an axis the values lie, from 0 to 1."""
    values = np.asarray(values, float).clip(axis.low, axis.high)
    if axis.is_log:
        return np.log1p(values) / np.log1p(axis.high)
    return (values - axis.low) / (axis.high - axis.low)


def _ticks(axis: Axis) -> dict[float, str]:
    """A few round values, and their text."""
    if axis.is_log:
        values = [0.0, *10.0 ** np.arange(math.log10(axis.high) + 1e-9)]
    else:
        rough = (axis.high - axis.low) / 5
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * n for n in (1, 2, 5, 10) if power * n >= rough * (1 - 1e-9))
        steps = range(math.ceil(axis.low / step), math.floor(axis.high / step + 1e-9) + 1)
        values = [step * n for n in steps]
    return {value: _tick_text(value) for value in values}


def _tick_text(value: float) -> str:
    if abs(value) >= 1e6:
        return f"{value / 1e6:g}M"
    return f"{value / 1000:g}k" if abs(value) >= 10_000 else f"{value:.4g}"
