"""Precision-recall curves and confusion matrices."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from viame_score.core.arrays import Floats
from viame_score.core.metrics import RATIO
from viame_score.core.results import Results
from viame_score.report.plots import style
from viame_score.report.tables import by_method, glossary_of
from viame_score.report.wording import curve_words, cut_words

MOST_MATRIX_CLASSES = 60


def pr_curves(
    results: Results, *, classes: Sequence[str] | None = None, ax: Axes | None = None
) -> Axes:
    """A precision-recall curve for each method and class.

    Args:
        results: From `prc` or `all`.
        classes: The classes to draw; by default the commonest.
        ax: The axes to draw on; by default new ones.
    """
    ax = style.axes(ax)
    sizes = class_sizes(results)
    names, remark = style.chosen(sizes, classes, len(results.methods))
    entries = []
    for series, name in enumerate(names):
        for number, method in enumerate(results.methods):
            scores = method["detection"]
            if name not in scores.classes.index:
                continue
            points, row = scores.curves[name], scores.classes.loc[name]
            look = style.look(series, number, len(results.methods), len(names))
            recall, precision = _envelope(points)
            drawn = style.line(ax, recall, precision, look | {"drawstyle": "steps-pre"})
            values = (
                f"{scores.metrics['ap'].label} {_shown(row['ap'])}, max F1 {_shown(row['max_f1'])}"
            )
            detail = values if sizes[name] else "no truth"
            entries.append((drawn, f"{style.curve_name(results, method.name, name)} ({detail})"))
    ax.set(xlim=(-0.01, 1.02), ylim=(-0.01, 1.02))
    style.light_grid(ax)
    style.legend(ax, entries, remark)
    mean_ap = glossary_of(results, "detection")["map"].label
    means = [
        f"{style.wrapped(method.name, 50)}: {mean_ap} {_shown(method['detection'].overall['map'])}"
        for method in results.methods
    ]
    title = style.wrapped(names[0], 60) if len(names) == 1 < len(sizes) else "\n".join(means)
    if not results.keeps_every_box:
        title += f"\n{style.wrapped(curve_words(results.methods), 60)}"
    return style.finish(ax, results, title, "Recall", "Precision")


def _envelope(points: pd.DataFrame) -> tuple[Floats, Floats]:
    """The line whose area AP measures: from recall 0, the best precision at a recall or beyond."""
    best_beyond = points["precision"][::-1].cummax()[::-1]
    is_corner = ~points["recall"].duplicated()
    recall = np.append(points["recall"][:1] * 0, points["recall"][is_corner])
    return recall, np.append(best_beyond[:1], best_beyond[is_corner])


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
    ax = style.axes(ax)
    name, scores = results.methods[method].name, results.methods[method]["detection"]
    whole: pd.DataFrame = scores.class_confusion(only) if only else scores.confusion
    sizes = (whole.sum(axis=1) + whole.sum(axis=0)).iloc[:-1]
    classes, remark = style.commonest(sizes, MOST_MATRIX_CLASSES)
    names = [*classes, whole.index[-1]]
    counts = whole.loc[names, names].to_numpy()
    shares = counts / np.maximum(whole.loc[names].sum(axis=1).to_numpy(), 1)[:, None]

    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    size = _font_size(len(names))
    number_size = size * min(1, 4 / len(str(counts.max()))) * (0.85 if len(names) > 25 else 1)
    for row, column in zip(*np.nonzero(counts), strict=True):
        colour = "white" if shares[row, column] > 0.6 else "black"
        text = str(counts[row, column])
        ax.text(column, row, text, ha="center", va="center", color=colour, size=number_size)
    labels = [style.wrapped(label, 30 if len(names) <= 12 else 70) for label in names]
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    turn = slant if len(names) <= 12 else {"rotation": 90}
    ax.set_xticks(range(len(names)), labels, size=size, parse_math=False, **turn)
    ax.set_yticks(range(len(names)), labels, size=size, parse_math=False)
    if not only:
        ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.03, 1)))

    guesses = ("top2", "top3", "top5") if scores.has_lesser_guesses else ()
    keys = ("top1", *guesses, "mcc") if scores.has_several_classes and not only else ()
    header = ", ".join(f"{scores.metrics[key].label} {_shown(scores.overall[key])}" for key in keys)
    subject = style.wrapped(f"{name}, {cut_words([results.methods[method]])}", 60)
    title = "\n".join(filter(None, [subject, header, remark]))
    return style.finish(ax, results, title, "Computed", "Truth (shaded by share of row)")


def class_sizes(results: Results) -> pd.Series:
    """The true boxes of each class in the `results`."""
    table = by_method(results, "detection", lambda scores: scores.classes)
    return (table["tp"] + table["fn"]).groupby(level="class", sort=False).max()


def matrix_size(classes: int) -> tuple[float, float]:
    """Inches that leave each cell room for its number, with so many `classes`."""
    side = max(4.0 if classes <= 1 else 5.5, 0.3 * min(classes, MOST_MATRIX_CLASSES) + 2)
    return side, side


def _font_size(rows: int) -> float:
    if rows <= 8:
        return 10
    return 8 if rows <= 25 else 6.5


def _shown(value: float | None) -> str:
    return "n/a" if pd.isna(value) else format(value, RATIO)
