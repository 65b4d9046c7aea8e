"""Plots for the page, as the coordinates of an SVG that is sharp at any size."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from viame_score.core.arrays import Floats, distinct_points

# The plot's edges, within a picture of 360 by 280.
LEFT, RIGHT, TOP, BOTTOM = 52, 346, 12, 236
MOST_POINTS = 250
MOST_CLASSES = 6


@dataclass(frozen=True)
class Axis:
    label: str
    low: float = 0
    high: float = 1
    names: Sequence[str] = ()  # if its values are places in a list
    is_log: bool = False  # of 1 more than the value

    @classmethod
    def fitted(cls, label: str, values: Any, is_count: bool = False) -> "Axis":
        """One that holds 0 and the `values`. If it `is_count`, one school does not squash it."""
        known = np.asarray(values, float)
        known = known[np.isfinite(known)]
        low, high = known.min(initial=0), known.max(initial=0)
        high = high + (high == low)
        is_log = is_count and (known > 0).any() and high > 20 * np.median(known[known > 0])
        return cls(label, low, high, is_log=bool(is_log))

    def share(self, values: Any) -> Floats:
        """How far along it the `values` lie, from 0 to 1."""
        values = np.asarray(values, float).clip(self.low, self.high)
        if self.is_log:
            return np.log1p(values) / np.log1p(self.high)
        return (values - self.low) / (self.high - self.low)

    def ticks(self) -> dict[float, str]:
        """A few round values, and their text."""
        if self.names:
            step = math.ceil(len(self.names) / 6)
            room = 44 // math.ceil(len(self.names) / step)
            return {i: self.names[i][:room] for i in range(0, len(self.names), step)}
        if self.is_log:
            values = [0.0, *10.0 ** np.arange(math.log10(self.high) + 1e-9)]
        else:
            rough = (self.high - self.low) / 5
            power = 10 ** math.floor(math.log10(rough))
            step = next(power * n for n in (1, 2, 5, 10) if power * n >= rough * (1 - 1e-9))
            steps = range(math.ceil(self.low / step), math.floor(self.high / step + 1e-9) + 1)
            values = [step * n for n in steps]
        return {v: f"{v / 1000:g}k" if abs(v) >= 10_000 else f"{v:.4g}" for v in values}


@dataclass(frozen=True)
class Series:
    label: str  # "" keeps it out of the legend
    colour: int | None  # None: that of the text
    dash: int
    path: str = ""
    dots: Sequence[tuple[float, float, float]] = ()  # x, y and radius
    stops: str = ""  # JSON: where its mark is at each of the slider's thresholds


@dataclass(frozen=True)
class Chart:
    """Make one, and then draw on it."""

    title: str
    x: Axis
    y: Axis
    has_diagonal: bool = False
    series: list[Series] = field(default_factory=list)

    def line(
        self, label: str, x: Any, y: Any, colour: int | None, dash: int = 0, stops: Any = None
    ) -> None:
        """Draw `y` against `x`, with a `label`, `colour` and `dash`; and a mark at its `stops`."""
        points = self._placed(x, y)
        points = points[np.isfinite(points).all(axis=1)]
        if len(points) > MOST_POINTS:  # evenly along the line as it is drawn
            along = np.append(0, np.abs(np.diff(points, axis=0)).sum(axis=1).cumsum())
            wanted = np.searchsorted(along, np.linspace(0, along[-1], MOST_POINTS))
            points = points[np.unique(wanted.clip(max=len(points) - 1))]
        path = (
            "M" + " ".join(f"{a:g},{b:g}" for a, b in points.tolist()) + "h0" if len(points) else ""
        )
        marks = []
        if stops is not None:
            marks = [None if math.isnan(sum(p)) else p for p in self._placed(*stops).tolist()]
        self.series.append(
            Series(label, colour, dash, path, stops=json.dumps(marks) if marks else "")
        )

    def dots(
        self, label: str, x: Any, y: Any, colour: int, dash: int = 0, bars: Any = None
    ) -> None:
        """Mark `y` against `x`, with a `label`, `colour` and `dash`, and any `bars` of low and
        high.

        A mark is larger where several coincide.
        """
        points = self._placed(x, y)
        places, repeats = distinct_points(points[np.isfinite(points).all(axis=1)])
        radii = (3.5 * repeats**0.25).clip(max=9).round(1)
        path = ""
        if bars is not None:
            ends = np.hstack([self._placed(x, end) for end in bars])
            path = "".join(f"M{a:g},{b:g}V{c:g}" for a, b, _, c in ends if math.isfinite(b + c))
        dots = np.column_stack([places, radii])[: 4 * MOST_POINTS].tolist()
        self.series.append(Series(label, colour, dash, path, dots))

    def x_ticks(self) -> list[tuple[float, str]]:
        """Where each tick across is drawn, and its text."""
        return [(self._placed([v], [0])[0, 0], text) for v, text in self.x.ticks().items()]

    def y_ticks(self) -> list[tuple[float, str]]:
        """Likewise, down."""
        return [(self._placed([0], [v])[0, 1], text) for v, text in self.y.ticks().items()]

    def _placed(self, x: Any, y: Any) -> Floats:
        across, down = (
            LEFT + (RIGHT - LEFT) * self.x.share(x),
            BOTTOM + (TOP - BOTTOM) * self.y.share(y),
        )
        return np.column_stack([across, down]).round(1)
