"""The tables and files of `roc`."""

from functools import partial
from pathlib import Path

from ...results import Results
from ..files import Files
from ..roc_style import RocStyle
from ..spreadsheet import to_csv
from ..tables import Table, by_class, curve_points, summary
from .kwant import engines

KEY = "roc"
METRICS = ("pd", "fa")


def tables(results: Results) -> list[Table]:
    title = f"ROC with every kept box, matching across classes ({engines(results, KEY)})"
    return [summary(results, KEY, title, METRICS), *by_class(results, KEY, METRICS)]


def files(results: Results, roc_style: RocStyle | None = None) -> Files:
    yield Path("roc.csv"), to_csv(curve_points(results, KEY))
    yield Path("roc.png"), _picture(results, roc_style)


def _picture(results: Results, roc_style: RocStyle | None) -> bytes:
    from ..plots import roc_curves, style

    return style.png(partial(roc_curves, results, look=roc_style))
