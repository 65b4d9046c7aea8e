"""IDF1, MOTA and the error in MaxN against the threshold."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from viame_score.core.results import Results
from viame_score.report.plots import style
from viame_score.report.tables import glossary_of


def sweep_curves(
    results: Results,
    *,
    metric: str = "idf1",
    classes: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A measure against the threshold, with each class's best marked.

    Args:
        results: From `sweep`.
        metric: "idf1", "mota" or, under the `count` estimator, "count_error".
        classes: The classes to draw; by default the commonest.
        ax: The axes to draw on; by default new ones.
    """
    ax = style.axes(ax)
    names, remark = style.chosen(class_sizes(results), classes, len(results.methods))
    entries, of_counts = [], metric == "count_error"
    peak_keys = ["filter", "filter_count_error"] if of_counts else [f"{metric}_thresh", metric]
    for series, name in enumerate(names):
        for number, method in enumerate(results.methods):
            curves = method["sweep"].count_curves if of_counts else method["sweep"].curves
            if name not in curves:
                continue
            curve, best = curves[name], method["sweep"].classes.loc[name]
            look = style.look(series, number, len(results.methods), len(names))
            # A cut holds from its lowest score down to the next; the last, down to its threshold.
            x = [*curve["score"], curve["threshold"].iloc[-1]]
            y = [*curve[metric], curve[metric].iloc[-1]]
            style.line(ax, x, y, look | {"marker": "", "drawstyle": "steps-post"})
            threshold, value = best[peak_keys]
            peak = style.line(ax, [threshold], [value], look | {"markersize": 7, "zorder": 3})
            label = style.curve_name(results, method.name, name)
            entries.append((peak, f"{label} ({value:.3f} at {threshold:.4g})"))
    # MOTA has no floor, and its depths would flatten the part that matters.
    ax.set_ylim(max(min(ax.dataLim.y0, 0), -1) - 0.02, 1.02 * max(ax.dataLim.y1, 1))
    ax.set_xlim(min(ax.dataLim.x0, 0) - 0.01, max(ax.dataLim.x1, 1) + 0.01)
    style.light_grid(ax)
    style.legend(ax, entries, remark)
    label = glossary_of(results, "sweep")[metric].label
    return style.finish(ax, results, f"{label} against the threshold", "Threshold", label)


def class_sizes(results: Results) -> pd.Series:
    """How many cuts each class of the `results` has."""
    sizes: dict[str, int] = {}
    for method in results.methods:
        curves = method["sweep"].curves or method["sweep"].count_curves
        sizes |= {name: len(curve) for name, curve in curves.items()}
    return pd.Series(sizes, dtype=int)
