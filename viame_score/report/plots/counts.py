"""Computed against true counts."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from viame_score.core.results import Results
from viame_score.report.plots import style
from viame_score.report.tables import by_method
from viame_score.report.wording import threshold_words

# Counts are whole numbers, so series are set this far around their place to stay visible.
SPREAD = 0.12


def count_scatter(
    results: Results, *, classes: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """Computed against true MaxN, with a mark for each sequence and class.

    Args:
        results: From `counts` or `all`.
        classes: The classes to draw; by default the commonest.
        ax: The axes to draw on; by default new ones.
    """
    ax, methods = style.axes(ax), results.methods
    names, remark = style.chosen(class_sizes(results), classes, len(methods))
    entries, most, slots = [], 1, len(names) * len(methods)
    for series, name in enumerate(names):
        for number, method in enumerate(methods):
            table = method["counts"].sequences
            rows = table[table.index.get_level_values("class") == name]
            if rows.empty:
                continue
            counts = rows[["truth_maxn", "computed_maxn"]].to_numpy()
            places, repeats = np.unique(counts, axis=0, return_counts=True)
            most = max(most, places.max())
            if slots > 1:
                turn = 2 * np.pi * (series * len(methods) + number) / slots
                places = places + SPREAD * np.array([np.cos(turn), np.sin(turn)])
            look = style.look(series, number, len(methods), len(names))
            marks = ax.scatter(
                places[:, 0],
                places[:, 1],
                s=32 * np.sqrt(repeats).clip(max=10),
                marker=look["marker"],
                alpha=0.8,
                linestyle=style.DASHES[max(number - 1, 0) % len(style.DASHES)],
                edgecolors=look["color"],
                facecolors="none" if number else look["color"],
            )
            bias = method["counts"].classes.loc[name, "bias"]
            label = style.curve_name(results, method.name, name)
            entries.append((marks, f"{label} (bias {bias:+.2f})"))
    ends = (-0.3 - 0.02 * most, 1.04 * most + 0.3)
    ax.plot(ends, ends, color="0.6", linewidth=1, zorder=0.9)
    ax.set(xlim=ends, ylim=ends, aspect="equal")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    style.light_grid(ax)
    style.legend(ax, entries, remark)
    heading = style.wrapped(f"MaxN {threshold_words(results.settings)}", 60)
    title = f"{heading}\nLarger marks are more sequences"
    return style.finish(ax, results, title, "True MaxN", "Computed MaxN")


def class_sizes(results: Results) -> pd.Series:
    """In how many sequences of the `results` each class occurs."""
    rows = by_method(results, "counts", lambda scores: scores.sequences)
    return rows.groupby(level="class").size()
