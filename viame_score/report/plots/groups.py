"""One metric against the group."""

import numpy as np
from matplotlib.axes import Axes

from viame_score.core.metrics import ZERO
from viame_score.core.names import natural_order
from viame_score.core.results import Results, Scores
from viame_score.report.plots import style
from viame_score.report.tables import glossary_of

MOST_LABELS = 20


def by_group(results: Results, key: str, metric: str, *, only: str | None = None, ax: Axes) -> None:
    """On `ax`, a `metric` of the mode with this `key`: overall, or for `only` one class."""
    methods, described = results.methods, glossary_of(results, key)[metric]
    names = sorted({name for method in methods for name in method[key].groups}, key=natural_order)
    entries = []
    for number, method in enumerate(methods):
        groups = [method[key].groups.get(name) for name in names]
        value, low, high = np.array([_span(group, metric, only) for group in groups], float).T
        x = np.arange(len(names)) + 0.3 * (number - (len(methods) - 1) / 2) / len(methods)
        look = style.look(0, number, len(methods), 1)
        ax.vlines(x, low, high, color=look["color"], linewidth=1.2)
        look["linestyle"] = "none"
        entries.append((ax.plot(x, value, **look)[0], style.wrapped(method.name)))
    if described.better == ZERO:
        ax.axhline(0, color="0.5", linewidth=1, zorder=0.9)
    labelled = range(0, len(names), len(names) // MOST_LABELS + 1)
    labels = [style.wrapped(names[index][:30], 16) for index in labelled]
    is_crowded = sum(map(len, labels)) > 35
    ax.set_xticks(labelled, labels, rotation=90 * is_crowded, parse_math=False)
    ax.set_xlim(-0.5, len(names) - 0.5)
    title = f"{style.wrapped(only, 30)}: {described.label}" if only else described.label
    ax.set_title(title, parse_math=False, fontsize=10)
    style.light_grid(ax)
    if len(methods) > 1:
        style.legend(ax, entries, place="best")


def _span(scores: Scores | None, metric: str, only: str | None) -> list[float | None]:
    if scores is None:
        return [None] * 3
    if only:
        return [scores.classes[metric].get(only), None, None]
    if scores.intervals is not None and metric in scores.intervals.index:
        return scores.intervals.loc[metric, ["value", "low", "high"]].tolist()
    return [scores.overall.get(metric), None, None]
