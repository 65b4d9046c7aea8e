"""Draw a confusion matrix with matplotlib."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from viame_score.core.results import Results
from viame_score.report import png
from viame_score.report.charts import commonest, wrapped
from viame_score.report.wording import cut_words

MOST_CLASSES = 60


def draw(
    results: Results, method: int, only: str | None, most: int = MOST_CLASSES, *, ax: Axes
) -> Axes:
    """One method's commonest classes, or `only` one against `(none)`."""
    name, scores = results.methods[method].name, results.methods[method].detection
    whole: pd.DataFrame = scores.class_confusion(only) if only else scores.confusion
    sizes = (whole.sum(axis=1) + whole.sum(axis=0)).iloc[:-1]
    classes, remark = commonest(sizes, most)
    names = [*classes, whole.index[-1]]
    cells = whole.loc[names, names].to_numpy()
    shares = cells / np.maximum(whole.loc[names].sum(axis=1).to_numpy(), 1)[:, None]

    image = ax.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    size = _font_size(len(names))
    number_size = size * min(1, 4 / len(str(cells.max()))) * (0.85 if len(names) > 25 else 1)
    for row, column in zip(*np.nonzero(cells), strict=True):
        colour = "white" if shares[row, column] > 0.6 else "black"
        text = str(cells[row, column])
        ax.text(column, row, text, ha="center", va="center", color=colour, size=number_size)
    labels = [wrapped(label, 30 if len(names) <= 12 else 70) for label in names]
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    turn = slant if len(names) <= 12 else {"rotation": 90}
    ax.set_xticks(range(len(names)), labels, size=size, parse_math=False, **turn)
    ax.set_yticks(range(len(names)), labels, size=size, parse_math=False)
    if not only:
        ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.03, 1)))

    guesses = ("top2", "top3", "top5") if scores.has_lesser_guesses else ()
    keys = ("top1", *guesses, "mcc") if scores.has_several_classes and not only else ()
    header = ", ".join(
        f"{scores.metrics[key].label} {scores.metrics[key].show(scores.overall[key])}"
        for key in keys
    )
    subject = wrapped(f"{name}, {cut_words([results.methods[method]])}", 60)
    title = "\n".join(filter(None, [subject, header, remark]))
    return png.label(ax, title, "Computed", "Truth (shaded by share of row)", results.signature)


def size_for(classes: int) -> tuple[float, float]:
    """The size in inches that leaves each cell room for its number."""
    side = max(4.0 if classes <= 1 else 5.5, 0.3 * min(classes, MOST_CLASSES) + 2)
    return side, side


def _font_size(rows: int) -> float:
    if rows <= 8:
        return 10
    return 8 if rows <= 25 else 6.5
