"""Plots for Python's users. Each draws on a matplotlib `ax`, or on new axes, and returns them.

`classes` names the classes to draw; by default they are the commonest.
"""

from collections.abc import Sequence

from matplotlib.axes import Axes

from viame_score.core.results import Results
from viame_score.core.settings import RocStyle
from viame_score.report import matrix, png
from viame_score.report.modes import counts, detection, roc, sweep


def pr_curves(
    results: Results, *, classes: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """A precision-recall curve for each method and class, after `prc` or `all`."""
    return png.draw(detection.pr_chart(results, classes), results.signature, ax=png.axes(ax))


def roc_curves(results: Results, *, look: RocStyle | None = None, ax: Axes | None = None) -> Axes:
    """Pd against the count of false alarms, after `roc` or `all`."""
    return png.draw(roc.chart(results, look or RocStyle()), results.signature, ax=png.axes(ax))


def count_scatter(
    results: Results, *, classes: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """Computed against true counts, by sequence or still image, after `counts` or `all`."""
    return png.draw(counts.counts_chart(results, classes), results.signature, ax=png.axes(ax))


def sweep_curves(
    results: Results,
    *,
    metric: str = "idf1",
    classes: Sequence[str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """After `sweep`: "idf1", "mota" or "count_error" against the threshold, with its best."""
    return png.draw(sweep.chart(results, metric, classes), results.signature, ax=png.axes(ax))


def confusion_matrix(
    results: Results, *, method: int = 0, only: str | None = None, ax: Axes | None = None
) -> Axes:
    """One method's matrix, with truth in rows, shaded by each cell's share of its row.

    Args:
        results: From `prc` or `all`.
        method: Which of their methods to draw, from 0.
        only: A class to draw alone, against `(none)`.
        ax: The axes to draw on; by default new ones.
    """
    return matrix.draw(results, method, only, ax=png.axes(ax))
