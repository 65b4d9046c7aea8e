"""Turn plots into image files."""

import io
import math
import warnings
from collections.abc import Callable, Sequence

from matplotlib.figure import Figure
from PIL import Image

from viame_score.report.plots.style import SIZE, wrapped
from viame_score.report.terminal import printable, wrap_signature

DPI = 200
_GAP = DPI // 5

Draw = Callable[..., object]  # takes `ax`


def render(draw: Draw, size: tuple[float, float] = SIZE, kind: str = "png") -> bytes:
    """A file of this `kind` with the plot that `draw` makes. Its `size` grows to hold its
    labels.
    """
    figure = Figure(figsize=size)
    draw(ax=figure.subplots())
    return _saved(figure, kind)


def panels(draws: Sequence[Draw], signature: str, heading: str = "", wide: bool = False) -> bytes:
    """A PNG with a small plot, `wide` or square, for each of the `draws`.

    They share one `heading` and one `signature`.
    """
    columns = 2 if len(draws) == 4 else max(min(len(draws), 3), 1)
    rows = max(math.ceil(len(draws) / columns), 1)
    size = ((4.2 if wide else 3.4) * columns, (3.0 if wide else 3.4) * rows + 0.6)
    figure = Figure(figsize=size, layout="constrained")
    for number, draw in enumerate(draws, 1):
        draw(ax=figure.add_subplot(rows, columns, number))
    if heading:
        figure.suptitle(wrapped(heading, 40 * columns), parse_math=False, fontsize=11)
    foot = "\n".join(wrap_signature(printable(signature), 65 * columns))
    figure.supxlabel(foot, fontsize=6, color="0.4", parse_math=False)
    return _saved(figure, "png", margins=None)


def _saved(figure: Figure, kind: str, margins: str | None = "tight") -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(Glyph .* missing|Matplotlib currently does not)")
        figure.savefig(file, format=kind, dpi=DPI, bbox_inches=margins)
    return file.getvalue()


def png(*panels: Draw, size: tuple[float, float] = SIZE) -> bytes:
    """The `panels`, each of this `size`, in rows of two.

    Each is drawn alone, so that no label can run into a neighbour.
    """
    drawn = [render(draw, size) for draw in panels]
    if len(drawn) == 1:
        return drawn[0]
    tiles = [Image.open(io.BytesIO(tile)) for tile in drawn]
    width = max(tile.width for tile in tiles) + _GAP
    height = max(tile.height for tile in tiles) + _GAP
    sheet = Image.new("RGB", (2 * width, math.ceil(len(tiles) / 2) * height), "white")
    for index, tile in enumerate(tiles):
        row, column = divmod(index, 2)
        sheet.paste(tile, (column * width, row * height))
    file = io.BytesIO()
    sheet.save(file, "png", dpi=(DPI, DPI))
    return file.getvalue()
