"""Computed against true counts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ...results import Results
from ..modes.counts import kept
from ..tables import by_method
from . import style

# Counts are whole numbers, so series are set this far around their place to stay visible.
SPREAD = 0.12


def count_scatter(
    results: Results, *, classes: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """Computed against true MaxN, a mark for each sequence and class."""
    ax, methods = style.axes(ax), results.methods
    names, remark = style.chosen(class_sizes(results), classes, len(methods))
    entries, most, slots = [], 1, len(names) * len(methods)
    for series, name in enumerate(names):
        for number, method in enumerate(methods):
            table = method["counts"].sequences
            own = table[table.index.get_level_values("class") == name]
            if own.empty:
                continue
            places, repeats = np.unique(
                own[["truth_maxn", "computed_maxn"]].to_numpy(), axis=0, return_counts=True
            )
            turn = 2 * np.pi * (series * len(methods) + number) / slots
            x, y = (places + SPREAD * (slots > 1) * np.array([np.cos(turn), np.sin(turn)])).T
            look = style.look(series, number, len(methods), len(names))
            colours = {
                "edgecolors": look["color"],
                "facecolors": "none" if number else look["color"],
            }
            size = 32 * np.sqrt(repeats).clip(max=10)
            marks = ax.scatter(
                x,
                y,
                size,
                marker=look["marker"],
                alpha=0.8,
                linestyle=style.DASHES[max(number - 1, 0) % len(style.DASHES)],
                **colours,
            )
            bias = method["counts"].classes.loc[name, "bias"]
            entries.append(
                (marks, f"{style.curve_name(results, method.name, name)} (bias {bias:+.2f})")
            )
            most = max(most, places.max())
    ends = (-0.3 - 0.02 * most, 1.04 * most + 0.3)
    ax.plot(ends, ends, color="0.6", linewidth=1, zorder=0.9)
    ax.set(xlim=ends, ylim=ends, aspect="equal")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    style.light_grid(ax)
    style.legend(ax, entries, remark)
    title = (
        style.wrapped(f"MaxN {kept(results.settings)}", 60) + "\nLarger marks are more sequences"
    )
    return style.finish(ax, results, title, "True MaxN", "Computed MaxN")


def class_sizes(results: Results) -> pd.Series:
    """In how many sequences each class occurs."""
    return (
        by_method(results, "counts", lambda scores: scores.sequences).groupby(level="class").size()
    )
