"""`report.html`: one file that needs no network, for sending to a colleague."""

import base64
import io
import platform
from collections.abc import Mapping
from dataclasses import replace
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from ... import __version__
from ...results import Results
from .. import comparison
from ..glossary import FACT
from ..modes import PRESENTERS
from ..modes.counts import kept
from ..tables import Table
from ..terminal import printable
from . import summary

SECTIONS = {
    "detection": "Finding and naming",
    "mot": "Tracking",
    "hota": "HOTA",
    "counts": "Counting",
    "sweep": "Thresholds",
    "roc": "KWANT ROC",
    "kwant": "KWANT track statistics",
    "clearmot": "Point tracks",
}
PICTURES = {
    "pr_curves.png": ("detection", "Precision against recall. Higher and further right is better."),
    "confusion_matrix.png": ("detection", "What each true class was named. The diagonal is right."),
    "counts.png": ("counts", "Computed against true MaxN. Marks above the line count too many."),
    "sweep.png": ("sweep", "Each measure against the threshold, with the best marked."),
    "roc.png": ("roc", "Animals found against false alarms. Higher and further left is better."),
}
SCREEN_SCALE = 0.37
LIBRARIES = ("pycocotools", "motmetrics", "shapely", "scipy", "numpy", "pandas")
# These keep the page under 5 MB and within a sheet of paper's width; the CSV files hold the rest.
MOST_ROWS, MOST_COLUMNS, LONGEST_NAME, PICTURE_BYTES = 4_000, 14, 80, 1_300_000


def render(results: Results, pictures: Mapping[str, bytes]) -> str:
    """`pictures` are the plots' PNG files, by name."""
    shown = _embedded({name: pictures[name] for name in PICTURES if name in pictures})
    sections = [
        {
            "key": key,
            "title": title,
            "pictures": [(*shown[n], PICTURES[n][1]) for n in shown if PICTURES[n][0] == key],
            "tables": [_fitted(table) for table in PRESENTERS[key].tables(results)],
        }
        for key, title in SECTIONS.items()
        if key in results.keys
    ]
    templates = Environment(
        loader=PackageLoader(__name__, ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["name"] = _name
    return templates.get_template("report.html").render(
        results=results,
        kept=kept(results.settings),
        cards=summary.cards(results),
        verdicts=comparison.verdicts(results),
        intervals=[_fitted(table) for table in comparison.tables(results)],
        sections=sections,
        neutral=FACT,
        versions={"viame-score": __version__, "Python": platform.python_version()}
        | {name: version(name) for name in LIBRARIES},
    )


def _fitted(table: Table | str) -> tuple[Table | str, int]:
    """The table as the page shows it, and how many rows it leaves out."""
    if isinstance(table, str) or table.is_summary:
        return table, 0
    values = table.worst_first().values
    title = table.title if "worst" in table.title else f"{table.title}, worst first"
    fitted = replace(table, title=title, values=values.iloc[:MOST_ROWS, :MOST_COLUMNS])
    return fitted, max(len(values) - MOST_ROWS, 0)


def _name(text: str) -> str:
    half = LONGEST_NAME // 2
    return printable(text if len(text) <= LONGEST_NAME else f"{text[:half]}\u2026{text[-half:]}")


def _embedded(pictures: Mapping[str, bytes]) -> dict[str, tuple[str, int]]:
    """As base64, in few colours, and as wide as the page's budget allows; and a width to show."""
    images = {name: Image.open(io.BytesIO(png)).convert("RGB") for name, png in pictures.items()}
    for width in (2200, 1600, 1200, 800, 500):
        small = {name: _shrunk(image, width) for name, image in images.items()}
        if sum(map(len, small.values())) <= PICTURE_BYTES:
            break
    return {
        name: (base64.b64encode(png).decode(), int(images[name].width * SCREEN_SCALE))
        for name, png in small.items()
    }


def _shrunk(image: Image.Image, width: int) -> bytes:
    copy, file = image.copy(), io.BytesIO()
    copy.thumbnail((width, 4 * width), Image.Resampling.LANCZOS)
    copy.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(file, "png")
    return file.getvalue()
