"""The tables and files of `roc`."""

from functools import partial
from pathlib import Path

from viame_score.core.names import EVERYTHING
from viame_score.core.outputs import Files
from viame_score.core.results import Results
from viame_score.core.settings import RocStyle
from viame_score.report.charts import Axis, Chart
from viame_score.report.modes.kwant import engines
from viame_score.report.presenter import Picture, Presenter
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table, by_class, curve_points, summary
from viame_score.report.wording import curve_words

KEY = "roc"


def _tables(results: Results) -> list[Table]:
    title = f"The ROC curve's end, matching across classes ({engines(results, KEY)})"
    return [summary(results, KEY, title), *by_class(results, KEY)]


def _files(results: Results) -> Files:
    yield Path("roc.csv"), to_csv(curve_points(results, KEY))


def _pictures(results: Results, roc_style: RocStyle) -> list[Picture]:
    from viame_score.report.plots import images, roc

    png = images.png(partial(roc.roc_curves, results, look=roc_style))
    return [Picture("roc.png", png)]


def _charts(results: Results) -> list[Chart]:
    curves = {method.name: method[KEY].curves[EVERYTHING] for method in results.methods}
    across = Axis.fitted(
        "Boxes on nothing", [method[KEY].overall["fa"] for method in results.methods]
    )
    chart = Chart(f"ROC, {curve_words(results.methods)}", across, Axis("Probability of detection"))
    for number, (name, curve) in enumerate(curves.items()):
        chart.line(name, [*curve["fa"], 0], [*curve["pd"], 0], number, number)
    return [chart]


PRESENTER = Presenter(_tables, _files, _pictures, charts=_charts)
