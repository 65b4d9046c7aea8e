"""The look that all plots share: colour-blind safe, with users' names drawn as plain text."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from viame_score.core.results import Results
from viame_score.report.terminal import printable, wrap_signature

# Okabe and Ito's palette, without the yellow that fades on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#6B6B6B")
MARKERS = "os^Dv<>PX*"
DASHES = ("-", "--", ":", "-.")
MOST_CURVES = 60
LEGEND_ROWS = 30
CURVES_PER_PANEL = 12
MOST_PANELS = 10
MOST_LABELS = 20
SIZE = (6.0, 5.0)  # inches


def axes(ax: Axes | None) -> Axes:
    """The caller's `ax`, or new ones that a notebook will show."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    return pyplot.subplots(figsize=SIZE)[1]


def in_panels(sizes: pd.Series, methods: int) -> list[list[str]]:
    """Deal the classes of largest `sizes` into panels, each with few curves for so many
    `methods`.
    """
    most = max(CURVES_PER_PANEL // methods, 4)
    names = commonest(sizes, most * MOST_PANELS)[0]
    count = max(math.ceil(len(names) / most), 1)
    return [names[i * len(names) // count : (i + 1) * len(names) // count] for i in range(count)]


def look(series: int | None, method: int, methods: int, series_count: int) -> dict[str, Any]:
    """How to draw class number `series` of `series_count`, for `method` number so many of
    `methods`.

    Colour and marker tell classes apart, and dashes methods. Series None is the aggregate.
    """
    style: dict[str, Any] = {"linestyle": DASHES[method % len(DASHES)], "linewidth": 1.5}
    if series_count <= 1 and methods > 1:
        series = method
    if series is None:
        return style | {"color": "black", "linewidth": 2.0}
    # The counts of colours and markers share no factor, so 70 pairings differ.
    marker = MARKERS[series % len(MARKERS)]
    style |= {"color": COLOURS[series % len(COLOURS)], "marker": marker, "markersize": 4.5}
    return style | {"linewidth": 1.5 if series_count <= 12 else 0.9}


def line(ax: Axes, x: Any, y: Any, style: dict[str, Any]) -> Line2D:
    """Draw `y` against `x` on `ax` in a `style`, with few markers and no more points than show."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    if len(x) > 3000:
        spread = np.concatenate([np.linspace(1, len(x), 2000), np.geomspace(1, len(x), 1000)])
        shown = np.unique(spread.round().astype(int)) - 1
        x, y = x[shown], y[shown]
    if len(x) == 1:
        style = {"marker": "o"} | style
    marks = np.linspace(0, len(x) - 1, min(len(x), 6)).round().astype(int)
    return ax.plot(x, y, markevery=marks.tolist(), **style)[0]


def commonest(sizes: pd.Series, most: int) -> tuple[list[str], str]:
    """At `most` so many names of largest `sizes`, in their order, and a remark if some are left."""
    if len(sizes) <= most:
        return list(sizes.index), ""
    kept = sizes.index.isin(sizes.nlargest(most).index)
    return list(sizes.index[kept]), f"The {most} commonest of {len(sizes):,} classes"


def legend(
    ax: Axes, entries: Sequence[tuple[Any, str]], title: str = "", place: str | None = None
) -> None:
    """Label the (line, text) `entries` of `ax`, under a `title`: beside it, or at a `place`."""
    if not entries:
        return
    beside = {"loc": "upper left", "bbox_to_anchor": (1.02, 1), "borderaxespad": 0}
    position: dict[str, Any] = {"loc": place} if place else beside | {"frameon": False}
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


def chosen(sizes: pd.Series, classes: Sequence[str] | None, methods: int) -> tuple[list[str], str]:
    """The given `classes`, or else those of largest `sizes` that fit with so many `methods`.

    Also returns a remark if those are not all.
    """
    if classes is None:
        return commonest(sizes, max(MOST_CURVES // methods, 1))
    is_part = 1 < len(classes) < len(sizes)
    return list(classes), f"{len(classes)} of {len(sizes):,} classes" if is_part else ""


def wrapped(name: str, width: int = 40) -> str:
    """A user's `name`, safe to draw and wrapped to a `width`."""
    text = printable(name)
    return textwrap.fill(text if len(text) <= 300 else text[:300] + "...", width)


def curve_name(results: Results, method: str, name: str) -> str:
    """A class's `name`, after that of its `method` if the `results` have several."""
    return wrapped(f"{method}: {name}" if len(results.methods) > 1 else name)


def finish(ax: Axes, results: Results, title: str, x_label: str, y_label: str) -> Axes:
    """Give `ax` its `title`, `x_label` and `y_label`, and the signature of the `results`."""
    ax.set_title(title, parse_math=False, fontsize=10.5, pad=10, y=1)  # finding y is slow
    ax.set_xlabel(x_label, parse_math=False)
    ax.set_ylabel(y_label, parse_math=False)
    ax.annotate(
        "\n".join(wrap_signature(printable(results.signature), 100)),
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


def name_places(ax: Axes, names: Sequence[str]) -> None:
    """Label x = 0, 1, 2 and so on of `ax` with as many of the `names` as fit."""
    labelled = range(0, len(names), len(names) // MOST_LABELS + 1)
    labels = [wrapped(names[index][:30], 16) for index in labelled]
    is_crowded = sum(map(len, labels)) > 35
    ax.set_xticks(labelled, labels, rotation=90 * is_crowded, parse_math=False)
    ax.set_xlim(-0.5, len(names) - 0.5)


def light_grid(ax: Axes) -> None:
    """Give `ax` a faint grid, and no frame at its top or right."""
    ax.grid(color="0.92")
    ax.set_axisbelow(True)
    ax.spines[["top", "right"]].set_visible(False)
