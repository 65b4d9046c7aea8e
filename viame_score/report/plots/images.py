"""Turn plots into image files."""

import io
import math
import warnings
from collections.abc import Callable

from matplotlib.figure import Figure
from PIL import Image

from viame_score.report.plots.style import SIZE

DPI = 200
_GAP = DPI // 5

Draw = Callable[..., object]  # takes `ax`


def render(draw: Draw, size: tuple[float, float] = SIZE, kind: str = "png") -> bytes:
    """A file of this `kind` with the plot that `draw` makes. Its `size` grows to hold its
    labels.
    """
    figure, file = Figure(figsize=size), io.BytesIO()
    draw(ax=figure.subplots())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(Glyph .* missing|Matplotlib currently does not)")
        figure.savefig(file, format=kind, dpi=DPI, bbox_inches="tight")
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
