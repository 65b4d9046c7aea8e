"""The ROC plot."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from viame_score.core.names import EVERYTHING
from viame_score.core.results import Results
from viame_score.core.settings import RocStyle
from viame_score.report.plots import style
from viame_score.report.terminal import printable


def roc_curves(results: Results, *, look: RocStyle | None = None, ax: Axes | None = None) -> Axes:
    """Pd against the count of false alarms: the aggregate, and any classes, for each method.

    Args:
        results: From `roc` or `all`.
        look: Scales, titles and the legend.
        ax: The axes to draw on; by default new ones.
    """
    ax, look = style.axes(ax), look or RocStyle()
    curves = [method["roc"].curves for method in results.methods]
    sizes = {name: len(curve) for by_class in curves for name, curve in by_class.items()}
    del sizes[EVERYTHING]
    room = max(style.MOST_CURVES // len(curves) - 1, 1)
    classes, remark = style.commonest(pd.Series(sizes, dtype=int), room)
    methods = [*look.key, *(method.name for method in results.methods[len(look.key) :])]

    entries = []
    for series, name in [(None, EVERYTHING), *enumerate(classes)]:
        for number, by_class in enumerate(curves):
            if name not in by_class:
                continue
            line = style.look(series, number, len(curves), len(classes) + 1)
            if look.line_width:
                line["linewidth"] = look.line_width
            points = by_class[name][::-1]
            start = [0] if len(points) else []  # keeping nothing finds nothing
            x, y = [*start, *points["fa"].tolist()], [*start, *points["pd"].tolist()]
            if classes:
                shown = "all classes" if series is None else name
                label = style.curve_name(results, methods[number], shown)
            else:
                label = style.wrapped(methods[number])
            entries.append((style.line(ax, x, y, line), label))

    _scale(ax, look)
    style.light_grid(ax)
    if not look.no_key:
        style.legend(ax, entries, remark, look.key_place)
    labels = (
        look.title or "Detection ROC",
        look.xlabel or "False alarms (count)",
        look.ylabel or "Probability of detection (Pd)",
    )
    return style.finish(ax, results, *map(printable, labels))


def _scale(ax: Axes, look: RocStyle) -> None:
    if look.logx:
        # Linear from 0 to 1, so that the part of a curve without false alarms still shows.
        ax.set_xscale("symlog", linthresh=1, linscale=0.3)
        ax.xaxis.set_major_formatter("{x:,.0f}")
    else:
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    most = max(ax.dataLim.x1, 1)
    ax.set_xlim((-0.05, most * 1.2) if look.logx else (-0.01 * most, 1.03 * most))
    if not look.autoscale:
        ax.set_ylim(0, 1)
    for line in ax.lines:  # a curve along the edge would lose half its width
        line.set_clip_on(bool(look.rangex or look.rangey))
    if look.rangex:
        ax.set_xlim(*look.rangex)
    if look.rangey:
        ax.set_ylim(*look.rangey)
