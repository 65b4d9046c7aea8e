"""One metric against the group."""

import numpy as np
from matplotlib.axes import Axes

from viame_score.core.metrics import ZERO
from viame_score.core.results import Results
from viame_score.report.groups import spans_by_group
from viame_score.report.plots import style
from viame_score.report.tables import glossary_of


def by_group(results: Results, key: str, metric: str, *, only: str | None = None, ax: Axes) -> None:
    """On `ax`, a `metric` of the mode with this `key`: overall, or for `only` one class."""
    methods, described = results.methods, glossary_of(results, key)[metric]
    names, spans = spans_by_group(results, key, metric, only)
    entries = []
    for number, method in enumerate(methods):
        value, low, high = spans[number].T
        x = np.arange(len(names)) + 0.3 * (number - (len(methods) - 1) / 2) / len(methods)
        look = style.look(0, number, len(methods), 1)
        ax.vlines(x, low, high, color=look["color"], linewidth=1.2)
        look["linestyle"] = "none"
        entries.append((ax.plot(x, value, **look)[0], style.wrapped(method.name)))
    if described.better == ZERO:
        ax.axhline(0, color="0.5", linewidth=1, zorder=0.9)
    style.name_places(ax, names)
    title = f"{style.wrapped(only, 30)}: {described.label}" if only else described.label
    ax.set_title(title, parse_math=False, fontsize=10)
    style.light_grid(ax)
    if len(methods) > 1:
        style.legend(ax, entries, place="best")
