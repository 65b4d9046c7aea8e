"""The ROC plot."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ...results import Results
from ..roc_style import RocStyle
from ..terminal import printable
from . import style

AGGREGATE = "(all)"


def roc_curves(results: Results, *, look: RocStyle | None = None, ax: Axes | None = None) -> Axes:
    """Pd against the count of false alarms: the aggregate, and any classes, for each method."""
    ax, look = style.axes(ax), look or RocStyle()
    curves = [method["roc"].curves for method in results.methods]
    sizes = {name: len(own[name]) for own in curves for name in own if name != AGGREGATE}
    room = max(style.MOST_CURVES // len(curves) - 1, 1)
    classes, remark = style.commonest(pd.Series(sizes, dtype=int), room)
    methods = [*look.key, *(method.name for method in results.methods[len(look.key) :])]

    entries = []
    for series, name in enumerate([AGGREGATE, *classes], -1):
        for number, own in enumerate(curves):
            if name not in own:
                continue
            line = style.look(None if series < 0 else series, number, len(curves), len(classes) + 1)
            line |= {"linewidth": look.line_width} if look.line_width else {}
            points = own[name][::-1]
            start = [0] if len(points) else []  # keeping nothing finds nothing
            x, y = [*start, *points["fa"].tolist()], [*start, *points["pd"].tolist()]
            label = style.curve_name(
                results, methods[number], name if series >= 0 else "all classes"
            )
            entries.append(
                (style.line(ax, x, y, line), label if classes else style.wrapped(methods[number]))
            )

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
