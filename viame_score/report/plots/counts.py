"""Computed against true counts: of MaxN by sequence, by image for stills, or of passages."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.ticker import MaxNLocator

from viame_score.core.arrays import Floats, distinct_points
from viame_score.core.results import Results
from viame_score.report.counted import class_sizes, count_pairs, counted_thing
from viame_score.report.plots import style
from viame_score.report.wording import threshold_words

# Counts are whole numbers, so series are set this far around their place to stay visible.
SPREAD = 0.12


def count_scatter(
    results: Results, *, classes: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """Computed against true counts, with a mark for each class in each sequence or still image.

    Args:
        results: From `counts` or `all`.
        classes: The classes to draw; by default the commonest.
        ax: The axes to draw on; by default new ones.
    """
    ax, methods = style.axes(ax), results.methods
    names, remark = style.chosen(class_sizes(results), classes, len(methods))
    entries, drawn, slots = [], [], len(names) * len(methods)
    for series, name in enumerate(names):
        for number, method in enumerate(methods):
            if name not in method["counts"].classes.index:
                continue
            counts = count_pairs(results, method, name)
            look = style.look(series, number, len(methods), len(names))
            marks = _marks(ax, counts, look, number, (series * len(methods) + number, slots))
            bias = method["counts"].classes.loc[name, _prefix(results) + "bias"]
            label = style.curve_name(results, method.name, name)
            entries.append(
                (marks, label if results.settings.line else f"{label} (bias {bias:+.2f})")
            )
            drawn.append(counts)
    _frame(ax, drawn)
    style.legend(ax, entries, remark)
    what = counted_thing(results)
    return style.finish(
        ax, results, style.wrapped(heading(results), 60), f"True {what}", f"Computed {what}"
    )


def class_panel(results: Results, name: str, *, has_legend: bool, ax: Axes) -> None:
    """On `ax`, the class of the `results` with this `name`, on its own scale and with its fit.

    Only one panel `has_legend`.
    """
    methods, entries, slopes = results.methods, [], []
    drawn = [count_pairs(results, method, name) for method in methods]
    most = _frame(ax, drawn)
    for number, (method, counts) in enumerate(zip(methods, drawn, strict=True)):
        look = style.look(0, number, len(methods), 1)
        marks = _marks(ax, counts, look, number, (number, len(methods)))
        entries.append((marks, style.wrapped(method.name, 24)))
        if len(counts) and np.ptp(counts[:, 0]):
            slope, intercept = np.polyfit(counts[:, 0], counts[:, 1], 1)
            x = np.linspace(0, most, 200)
            ax.plot(x, intercept + slope * x, color=look["color"], linestyle=look["linestyle"])
            slopes.append(f"{slope:.2f}")
    if has_legend and len(methods) > 1:
        style.legend(ax, entries, place="best")

    fit = f", slope {' and '.join(slopes)}" if slopes else ""
    title = f"{style.wrapped(name, 32)}\nn = {max(map(len, drawn)):,}{fit}"
    ax.set_title(title, parse_math=False, fontsize=10)
    ax.set(xlabel=f"True {counted_thing(results)}", ylabel="Computed")


def heading(results: Results) -> str:
    """A title for the `results`."""
    unit = "images" if results.is_of_stills else "sequences"
    return f"Counted {threshold_words(results)}. Larger marks are more {unit}."


def _prefix(results: Results) -> str:
    return "frame_" if results.is_of_stills else ""


def _marks(
    ax: Axes, counts: Floats, look: dict, method: int, slot: tuple[int, int]
) -> PathCollection:
    """`slot` is this series' number, and how many there are."""
    places, repeats = distinct_points(counts)
    if slot[1] > 1:
        turn = 2 * np.pi * slot[0] / slot[1]
        places = places + SPREAD * np.array([np.cos(turn), np.sin(turn)])
    return ax.scatter(
        places[:, 0],
        places[:, 1],
        s=20 * np.sqrt(repeats).clip(max=8),
        marker=look["marker"],
        alpha=0.7,
        edgecolors=look["color"],
        facecolors="none" if method else look["color"],
    )


def _frame(ax: Axes, drawn: list[Floats]) -> float:
    """Scale both axes to the counts, draw the one-to-one line, and return the largest count."""
    counts = np.concatenate([[1], *(part.ravel() for part in drawn)])
    most = counts.max()
    ends = (-0.3 - 0.02 * most, 1.04 * most + 0.3)
    if most > 20 * np.median(counts[counts > 0]):  # one school would squash the rest
        ends = (-0.4, 1.5 * most)
        ax.set_xscale("symlog", linthresh=2)
        ax.set_yscale("symlog", linthresh=2)
    for axis in (ax.xaxis, ax.yaxis):
        if axis.get_scale() == "linear":
            axis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        axis.set_major_formatter("{x:,.0f}")
    ax.plot(ends, ends, color="0.6", linewidth=1, zorder=0.9)
    ax.set(xlim=ends, ylim=ends)

    style.light_grid(ax)
    return most
