"""The two classless curves that `viame score` draws."""

from matplotlib.axes import Axes

from viame_score.compat.metrics_json import pr_points, roc_points
from viame_score.core.names import EVERYTHING
from viame_score.core.results import Results
from viame_score.report.plots import style


def pr_overall(results: Results, *, ax: Axes) -> None:
    """On `ax`, precision against recall in the `results`, whatever the class."""
    points = pr_points(results.methods[0], EVERYTHING)
    style.line(ax, points["recall"], points["precision"], style.look(None, 0, 1, 1))
    ax.set_xlim(-0.01, 1.02)
    _finish(ax, results, "Recall", "Precision")


def roc_overall(results: Results, *, ax: Axes) -> None:
    """On `ax`, recall against false alarms in the `results`, whatever the class."""
    _, alarms, found = roc_points(results.methods[0]).to_numpy().T
    style.line(ax, alarms, found, style.look(None, 0, 1, 1))
    _finish(ax, results, "False alarms for each frame", "Recall")


def _finish(ax: Axes, results: Results, x_label: str, y_label: str) -> None:
    ax.set_ylim(-0.01, 1.02)
    style.light_grid(ax)
    title = f"{style.wrapped(results.methods[0].name, 50)}: found, whatever the class"
    style.finish(ax, results, title, x_label, y_label)
