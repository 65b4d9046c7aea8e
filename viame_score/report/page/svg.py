"""Work out where a chart's marks go, in an SVG that is sharp at any size."""

import json
import math
from typing import Any, NamedTuple

import numpy as np

from viame_score.core.arrays import Floats, distinct_points
from viame_score.report.charts import Axis, Chart, Series

# The plot's edges, within a picture of 360 by 280.
LEFT, RIGHT, TOP, BOTTOM = 52, 346, 12, 236
MOST_POINTS = 250


class Marks(NamedTuple):
    """One series, as the template draws it."""

    series: Series
    path: str
    dots: list[list[float]]  # x, y and radius
    stops: str  # JSON: where its mark is at each of the slider's thresholds


class Svg(NamedTuple):
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    marks: list[Marks]


def svg_of(chart: Chart) -> Svg:
    return Svg(
        [(_placed(chart, [x], [0])[0, 0], text) for x, text in _ticks(chart.x).items()],
        [(_placed(chart, [0], [y])[0, 1], text) for y, text in _ticks(chart.y).items()],
        [(_dots if series.kind == "dots" else _line)(chart, series) for series in chart.series],
    )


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
    radii = (3.5 * repeats**0.25).clip(max=9).round(1)
    if series.bars is not None:
        ends = np.hstack([_placed(chart, series.x, end) for end in series.bars.T])
        path = "".join(f"M{x:g},{a:g}V{b:g}" for x, a, _, b in ends if math.isfinite(a + b))
    return Marks(series, path, np.column_stack([places, radii])[: 4 * MOST_POINTS].tolist(), "")


def _placed(chart: Chart, x: Any, y: Any) -> Floats:
    across = LEFT + (RIGHT - LEFT) * _share(chart.x, x)
    return np.column_stack([across, BOTTOM + (TOP - BOTTOM) * _share(chart.y, y)]).round(1)


def _share(axis: Axis, values: Any) -> Floats:
    """How far along an axis the values lie, from 0 to 1."""
    values = np.asarray(values, float).clip(axis.low, axis.high)
    if axis.is_log:
        return np.log1p(values) / np.log1p(axis.high)
    return (values - axis.low) / (axis.high - axis.low)


def _ticks(axis: Axis) -> dict[float, str]:
    """A few round values, and their text."""
    if axis.names:
        step = math.ceil(len(axis.names) / 6)
        room = 44 // math.ceil(len(axis.names) / step)
        return {i: axis.names[i][:room] for i in range(0, len(axis.names), step)}
    if axis.is_log:
        values = [0.0, *10.0 ** np.arange(math.log10(axis.high) + 1e-9)]
    else:
        rough = (axis.high - axis.low) / 5
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * n for n in (1, 2, 5, 10) if power * n >= rough * (1 - 1e-9))
        steps = range(math.ceil(axis.low / step), math.floor(axis.high / step + 1e-9) + 1)
        values = [step * n for n in steps]
    return {v: f"{v / 1000:g}k" if abs(v) >= 10_000 else f"{v:.4g}" for v in values}
