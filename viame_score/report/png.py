"""Draw charts with matplotlib, colour-blind safe and with users' names as plain text."""

import io
import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
lazy from matplotlib import pyplot

from viame_score.core.arrays import Floats, distinct_points
from viame_score.report.charts import Axis, Chart, Series, wrapped
from viame_score.report.terminal import printable, wrap_signature

# Okabe and Ito's palette, without the yellow that fades on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#6B6B6B")
MARKERS = "os^Dv<>PX*"
DASHES = ("-", "--", ":", "-.")
LEGEND_ROWS, MOST_POINTS = 30, 3000
SPREAD = 0.12  # counts are whole numbers, so series are set this far around their place
SIZE, DPI = (6.0, 5.0), 200  # in inches

Draw = Callable[..., object]  # takes `ax`


def axes(ax: Axes | None) -> Axes:
    """The caller's axes, or new ones that a notebook will show."""
    if ax is not None:
        return ax

    return pyplot.subplots(figsize=SIZE)[1]


def draw(chart: Chart, signature: str = "", *, ax: Axes) -> Axes:
    dots = [series for series in chart.series if series.kind == "dots"]
    entries = []
    for series in chart.series:
        look = _look(series, is_crowded=len(chart.series) > 12)
        if series.kind == "specks":
            [handle] = ax.plot(series.x, series.y, "|", color=look["color"], alpha=0.6)
        elif series.kind == "dots":
            turn = 2 * np.pi * len(ax.collections) / len(dots)
            radius = SPREAD * (chart.has_diagonal and len(dots) > 1)
            handle = _dots(ax, series, look, radius * np.array([np.cos(turn), np.sin(turn)]))
        else:
            handle = _line(ax, series, look)
        if series.label:
            entries.append((handle, wrapped(series.label, 72)))
    _scale(ax, "x", chart.x)
    _scale(ax, "y", chart.y)
    if chart.has_diagonal:
        ax.plot(ax.get_xlim(), ax.get_xlim(), color="0.6", linewidth=1, zorder=0.9)
    elif chart.y.low < 0 < chart.y.high:
        ax.axhline(0, color="0.5", linewidth=1, zorder=0.9)
    elif chart.x.low < 0 < chart.x.high:
        ax.axvline(0, color="0.5", linewidth=1, zorder=0.9)
    ax.grid(color="0.92")
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
    if entries and chart.legend_place:
        _legend(ax, entries, chart.legend_title, chart.legend_place)
    return label(ax, chart.title, chart.x.label, chart.y.label, signature)


def label(ax: Axes, title: str, x_label: str, y_label: str, signature: str) -> Axes:
    lines = (wrapped(line, 60 if signature else 36) for line in title.split("\n"))
    # It is slow to find a title's height, so that is given.
    ax.set_title("\n".join(lines), parse_math=False, fontsize=10.5, pad=10, y=1)
    ax.set_xlabel(printable(x_label), parse_math=False)
    ax.set_ylabel(printable(y_label), parse_math=False)
    ax.annotate(
        "\n".join(wrap_signature(printable(signature), 100)),
        xy=(0.5, 0),
        xycoords=ax.xaxis.label,
        xytext=(0, -8),
        textcoords="offset points",
        ha="center",
        va="top",
        fontsize=6,
        color="0.4",
        parse_math=False,
    )
    return ax


def _look(series: Series, is_crowded: bool) -> dict[str, Any]:
    look: dict[str, Any] = {"linestyle": DASHES[series.dash % len(DASHES)], "markersize": 4.5}
    if series.colour is None:
        return look | {"color": "black", "marker": "", "linewidth": series.width or 2}
    # The counts of colours and markers share no factor, so 70 pairings differ.
    return look | {
        "color": COLOURS[series.colour % len(COLOURS)],
        "marker": MARKERS[series.colour % len(MARKERS)],
        "linewidth": series.width or (0.9 if is_crowded else 1.5),
    }


def _line(ax: Axes, series: Series, look: dict[str, Any]) -> Any:
    """With a few markers, or only its peak's, and no more points than show."""
    x, y = np.asarray(series.x, float), np.asarray(series.y, float)
    if len(x) > MOST_POINTS:
        spread = np.concatenate([np.linspace(1, len(x), 2000), np.geomspace(1, len(x), 1000)])
        shown = np.unique(spread.round().astype(int)) - 1
        x, y = x[shown], y[shown]
    markers = min(len(x), 6) if series.has_markers and not series.peak else 0
    marked = np.linspace(0, len(x) - 1, markers).round().astype(int)
    [line] = ax.plot(x, y, markevery=marked.tolist(), drawstyle=series.kind, **look)
    if series.peak:
        look |= {"markersize": 7, "zorder": 3}
        ax.plot(*series.peak, **look)
    return line


def _dots(ax: Axes, series: Series, look: dict[str, Any], offset: Floats) -> Any:
    """A dot is larger where several coincide."""
    points = np.column_stack([series.x, series.y])
    places, repeats = distinct_points(points[np.isfinite(points).all(axis=1)])
    if series.bars is not None:
        ax.hlines(series.y, *series.bars.T, color=look["color"], linewidth=1.2)
    return ax.scatter(
        places[:, 0] + offset[0],
        places[:, 1] + offset[1],
        s=20 * np.sqrt(repeats).clip(max=8),
        marker=look["marker"] or "o",
        alpha=0.7,
        edgecolors=look["color"],
        facecolors="none" if series.dash else look["color"],
    )


def _scale(ax: Axes, which: str, axis: Axis) -> None:
    ticks, margin = getattr(ax, f"{which}axis"), 0.02 * (axis.high - axis.low) + 0.3 * axis.is_whole
    ends = (axis.low, axis.high) if axis.is_exact else (axis.low - margin, axis.high + margin)
    if axis.is_log:
        getattr(ax, f"set_{which}scale")("symlog", linthresh=1, linscale=0.3)
        ends = ends if axis.is_exact else (-0.4, 1.3 * axis.high)
    elif axis.is_whole:
        ticks.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    if axis.is_whole:
        ticks.set_major_formatter("{x:,.0f}")
    if axis.names:
        labels = [wrapped(name[:60], 30) for name in axis.names]
        ticks.set_ticks(range(len(labels)), labels, fontsize=8, parse_math=False)
    ax.set(**{f"{which}lim": ends})


def _legend(ax: Axes, entries: Sequence[tuple[Any, str]], title: str, place: str) -> None:
    beside = {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "borderaxespad": 0}
    position: dict[str, Any] = beside | {"frameon": False} if place == "beside" else {"loc": place}
    drawn = ax.legend(
        [handle for handle, _ in entries],
        ["label"] * len(entries),  # set below, since a leading underscore would hide the entry
        ncols=math.ceil(len(entries) / LEGEND_ROWS),
        fontsize=9 if len(entries) <= 16 else 7,
        handlelength=2.8,
        title=title or None,
        title_fontsize=8,
        **position,
    )
    for text, (_, label) in zip(drawn.get_texts(), entries, strict=True):
        text.set(text=label, parse_math=False)


# From drawings to image files.


def sheet(
    *drawings: Draw, size: tuple[float, float] = SIZE, dpi: int = DPI, kind: str = "png"
) -> bytes:
    """A file of drawings, one above another. It may be of any kind that matplotlib writes."""
    figure = Figure(figsize=(size[0], size[1] * len(drawings)))
    if len(drawings) > 1:  # room between them for titles and long names
        figure.set_figheight(1.5 * figure.get_figheight())
        figure.subplots_adjust(hspace=0.65)
    for number, drawing in enumerate(drawings, 1):
        drawing(ax=figure.add_subplot(len(drawings), 1, number))
    return _saved(figure, format=kind, dpi=dpi, bbox_inches="tight")


def panels(charts: Sequence[Chart], signature: str, heading: str) -> bytes:
    """A PNG of small charts, which share a heading, the first one's legend and a signature."""
    columns = 2 if len(charts) == 4 else max(min(len(charts), 3), 1)
    rows = max(math.ceil(len(charts) / columns), 1)
    named_rows = max((len(chart.y.names) for chart in charts), default=0)
    width, height = (4.6, 1.4 + 0.3 * named_rows) if named_rows else (3.4, 3.4)
    figure = Figure(figsize=(width * columns, height * rows + 0.6), layout="constrained")
    for number, chart in enumerate(charts, 1):
        place = "best" if number == 1 else None
        draw(replace(chart, legend_place=place), ax=figure.add_subplot(rows, columns, number))
    figure.suptitle(wrapped(heading, 40 * columns), parse_math=False, fontsize=11)
    foot = "\n".join(wrap_signature(printable(signature), 65 * columns))
    figure.supxlabel(foot, fontsize=6, color="0.4", parse_math=False)
    return _saved(figure, format="png", dpi=DPI)


def _saved(figure: Figure, **options: Any) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():  # a name may have letters that the font lacks
        warnings.filterwarnings("ignore", "(Glyph .* missing|Matplotlib currently does not)")
        figure.savefig(file, **options)
    return file.getvalue()
