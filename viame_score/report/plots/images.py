"""Turn plots into image files."""

import io
import math
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

from viame_score.report.plots.style import SIZE, wrapped
from viame_score.report.terminal import printable, wrap_signature

DPI = 200
_GAP = DPI // 5

Draw = Callable[..., object]  # takes `ax`


def render(draw: Draw, kind: str) -> bytes:
    """A file of this `kind`, such as "pdf", with the plot that `draw` makes."""
    figure, file = _drawn(draw, SIZE, DPI), io.BytesIO()
    with _any_glyphs():
        figure.savefig(file, format=kind, dpi=DPI, bbox_inches="tight")
    return file.getvalue()


def panels(draws: Sequence[Draw], signature: str, heading: str = "", wide: bool = False) -> bytes:
    """A PNG with a small plot, `wide` or square, for each of the `draws`.

    They share one `heading` and one `signature`.
    """
    columns = 2 if len(draws) == 4 else max(min(len(draws), 3), 1)
    rows = max(math.ceil(len(draws) / columns), 1)
    size = ((4.2 if wide else 3.4) * columns, (3.0 if wide else 3.4) * rows + 0.6)
    figure = Figure(figsize=size, dpi=DPI, layout="constrained")
    for number, draw in enumerate(draws, 1):
        draw(ax=figure.add_subplot(rows, columns, number))
    if heading:
        figure.suptitle(wrapped(heading, 40 * columns), parse_math=False, fontsize=11)
    foot = "\n".join(wrap_signature(printable(signature), 65 * columns))
    figure.supxlabel(foot, fontsize=6, color="0.4", parse_math=False)
    return _encoded(_pixels(figure), DPI)


def png(
    *panels: Draw, size: tuple[float, float] = SIZE, dpi: int = DPI, frame: Bbox | None = None
) -> bytes:
    """The `panels` in rows of two, at so many `dpi`. Each has this `size`, and room for its labels.

    Each is drawn alone, so that no label can run into a neighbour. Measuring the labels is slow,
    so plots that are alike may share one `frame`.
    """
    tiles = [_pixels(_fitted(draw, size, dpi, frame)) for draw in panels]
    if len(tiles) == 1:
        return _encoded(tiles[0], dpi)
    width = max(tile.width for tile in tiles) + _GAP
    height = max(tile.height for tile in tiles) + _GAP
    sheet = Image.new("RGB", (2 * width, math.ceil(len(tiles) / 2) * height), "white")
    for index, tile in enumerate(tiles):
        row, column = divmod(index, 2)
        sheet.paste(tile, (column * width, row * height))
    return _encoded(sheet, dpi)


def frame_of(draws: Iterable[Draw], size: tuple[float, float], dpi: int) -> Bbox:
    """Inches that hold each of the `draws` at this `size` and `dpi`, or one with wider letters."""
    return Bbox.union([_ink(_drawn(draw, size, dpi)) for draw in draws]).padded(0.35, 0.1)


def _drawn(draw: Draw, size: tuple[float, float], dpi: int) -> Figure:
    figure = Figure(figsize=size, dpi=dpi)
    draw(ax=figure.subplots())
    return figure


def _ink(figure: Figure) -> Bbox:
    with _any_glyphs():
        return figure.get_tightbbox(FigureCanvasAgg(figure).get_renderer())


def _fitted(draw: Draw, size: tuple[float, float], dpi: int, frame: Bbox | None) -> Figure:
    """A figure cut or grown to what is drawn. `savefig` can do that too, but draws it all twice."""
    figure = _drawn(draw, size, dpi)
    ax, inches = figure.axes[0], _ink(figure).padded(0.1) if frame is None else frame
    left, bottom, width, height = ax.get_position(original=True).bounds * np.tile(size, 2)
    figure.set_size_inches(*inches.size)
    moved = np.array([left - inches.x0, bottom - inches.y0, width, height])
    ax.set_position(tuple(moved / np.tile(inches.size, 2)))
    return figure


def _pixels(figure: Figure) -> Image.Image:
    canvas = FigureCanvasAgg(figure)
    with _any_glyphs():
        canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def _encoded(picture: Image.Image, dpi: int) -> bytes:
    file = io.BytesIO()
    picture.save(file, "png", dpi=(dpi, dpi), compress_type=zlib.Z_RLE)  # suits flat colour
    return file.getvalue()


@contextmanager
def _any_glyphs() -> Iterator[None]:
    """A name may have letters that the font lacks. They show as boxes, without a warning."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(Glyph .* missing|Matplotlib currently does not)")
        yield
