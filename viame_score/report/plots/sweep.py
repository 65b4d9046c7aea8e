"""IDF1, MOTA and the error in MaxN against the threshold."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.axes import Axes

from ...results import Results
from ..glossary import METRICS
from . import style


def sweep_curves(
    results: Results,
    *,
    metric: str = "idf1",
    classes: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The `metric`, "idf1", "mota" or "count_error", with each class's best marked."""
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
            x, y = (
                [*curve["score"], curve["threshold"].iloc[-1]],
                [*curve[metric], curve[metric].iloc[-1]],
            )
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
    label = METRICS[metric].label
    return style.finish(ax, results, f"{label} against the threshold", "Threshold", label)


def class_sizes(results: Results) -> pd.Series:
    curves = [method["sweep"].curves or method["sweep"].count_curves for method in results.methods]
    return pd.Series({name: len(own[name]) for own in curves for name in own}, dtype=int)
