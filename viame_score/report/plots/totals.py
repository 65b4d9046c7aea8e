"""The model's count, the corrected total and the reader's alone, side by side."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from viame_score.core.arrays import Floats
from viame_score.report.plots import style


def side_by_side(
    title: str, places: Sequence[str], totals: Mapping[str, Floats], *, has_legend: bool, ax: Axes
) -> None:
    """On `ax`, under a `title`, each of the `totals` in each of the `places`.

    A total has a value and its interval's ends for each place. Only one plot `has_legend`.
    """
    entries = []
    for number, (kind, spans) in enumerate(totals.items()):
        value, low, high = spans.T
        x = np.arange(len(places)) + 0.26 * (number - 1)
        entries.append((ax.bar(x, value, 0.24, color=style.COLOURS[number]), kind))
        ax.vlines(x, low, high, color="black", linewidth=1.2)
    style.name_places(ax, places)
    ax.set_ylim(0, max(ax.get_ylim()[1], 1) * (1.35 if has_legend else 1))
    ax.set_title(style.wrapped(title), parse_math=False, fontsize=10)
    style.light_grid(ax)
    if has_legend:
        style.legend(ax, entries, place="upper left")
