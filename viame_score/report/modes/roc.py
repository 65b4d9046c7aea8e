"""The tables and files of `roc`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from viame_score.core.names import EVERYTHING
from viame_score.core.outputs import Files
from viame_score.core.results import Results
from viame_score.core.settings import RocStyle
from viame_score.report.charts import MOST_CURVES, Axis, Chart, Series, class_lines, commonest
from viame_score.report.modes.kwant import engines
from viame_score.report.presenter import Pictures, Presenter, Wishes
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table, by_class, curve_points, summary
from viame_score.report.wording import curve_words
lazy from viame_score.report import png

KEY = "roc"


def _tables(results: Results) -> list[Table]:
    title = f"The ROC curve's end, matching across classes ({engines(results, KEY)})"
    return [summary(results, KEY, title), *by_class(results, KEY)]


def _files(results: Results) -> Files:
    yield Path("roc.csv"), to_csv(curve_points(results, KEY))


def chart(results: Results, look: RocStyle) -> Chart:
    """For each method, the curve of all classes together and of any that were scored apart."""
    curves = {method.name: method.roc.curves for method in results.methods}
    sizes = {name: len(curve) for by_class in curves.values() for name, curve in by_class.items()}
    del sizes[EVERYTHING]
    classes, remark = commonest(pd.Series(sizes, dtype=int), max(MOST_CURVES // len(curves) - 1, 1))
    shown, series = dict(zip(curves, [*look.key, *list(curves)[len(look.key) :]], strict=False)), []
    for name, method, _, colour, dash in class_lines(results, [EVERYTHING, *classes]):
        if name not in curves[method.name]:
            continue
        points = curves[method.name][name][::-1]
        x, y = (np.append([0][: len(points)], points[key]) for key in ("fa", "pd"))  # from nothing
        words = []
        if len(curves) > 1 or not classes:
            words.append(shown[method.name])
        if classes:
            words.append("all classes" if name == EVERYTHING else name)
        is_black = name == EVERYTHING and (classes or len(curves) == 1)
        ink = None if is_black else colour - bool(classes)
        series.append(Series(": ".join(words), x, y, ink, dash, width=look.line_width))

    def spanning(axis: Axis, span: tuple[float | None, float | None] | None) -> Axis:
        low, high = (
            own if given is None else given
            for own, given in zip((axis.low, axis.high), span or (None, None), strict=True)
        )
        return replace(axis, low=low, high=high, is_exact=bool(span))

    most = [np.max([line.x, line.y], axis=1, initial=0) for line in series]
    across = Axis.fitted(look.xlabel or "False alarms (count)", [x for x, _ in most])
    up = Axis.fitted(
        look.ylabel or "Probability of detection (Pd)",
        [y if look.autoscale else 1 for _, y in most],
    )
    return Chart(
        look.title or "Detection ROC",
        spanning(replace(across, is_log=look.logx, is_whole=True), look.rangex),
        spanning(up, look.rangey),
        series,
        legend_title=remark,
        legend_place=None if look.no_key else look.key_place or "beside",
    )


def _pictures(results: Results, wishes: Wishes) -> Pictures:
    drawing = partial(png.draw, chart(results, wishes.roc_style), results.signature)
    return {"roc.png": partial(png.sheet, drawing)}


def _charts(results: Results) -> list[Chart]:
    whole = chart(
        results, RocStyle(title=f"ROC, {curve_words(results.methods)}", xlabel="Boxes on nothing")
    )
    return [replace(whole, series=whole.series[: len(results.methods)])]


PRESENTER = Presenter(
    _tables,
    _files,
    _pictures,
    charts=_charts,
    take_away=lambda results: {"roc.csv": "every point of the curve"},
)
