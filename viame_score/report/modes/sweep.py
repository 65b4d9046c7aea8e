"""The tables and files of `sweep`."""

from functools import partial
from pathlib import Path

import numpy as np

from viame_score.core.outputs import Files
from viame_score.core.results import Results
from viame_score.core.settings import RocStyle
from viame_score.formats.survey import dive_config
from viame_score.report.charts import MOST_CLASSES, Axis, Chart
from viame_score.report.presenter import Picture, Presenter, method_folders
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import (
    Table,
    by_method,
    glossary_of,
    overall_keys,
    side_by_side,
    summary,
)

KEY = "sweep"


def configurations(results: Results) -> Files:
    """A `dive.config.json` for each method of the `results` that has a filter."""
    for method, folder in method_folders(results):
        if method[KEY].filters is not None:
            yield folder / "dive.config.json", dive_config.write(method[KEY].filters)


def _tables(results: Results) -> list[Table]:
    default = summary(results, KEY, "Over all classes", _headline(results), "under that filter")
    values = side_by_side(results, KEY, lambda scores: scores.classes)
    if not len(values):
        return [default]
    values = values[[key for key in values if _applies(results, key)]]
    estimator = results.settings.filter_estimator
    title = f"Best thresholds by class, and the filter that {estimator!r} makes of them"
    return [Table(title, values, glossary_of(results, KEY)), default]


def _applies(results: Results, key: str) -> bool:
    """Tuning by counts has no use for tracking, unless there are true tracks."""
    settings = results.settings
    has_no_tracks = settings.truth_is_counts or results.is_of_stills
    is_of_tracks = "idf1" in key or "mota" in key
    return not (is_of_tracks and has_no_tracks and settings.filter_estimator == "count")


def _headline(results: Results) -> list[str]:
    return [key for key in overall_keys(results, KEY) if _applies(results, key)]


def _files(results: Results) -> Files:
    grid = by_method(results, KEY, lambda scores: scores.grid)
    classes = by_method(results, KEY, lambda scores: scores.classes)
    yield Path("sweep.csv"), to_csv(grid.reset_index())
    yield Path("class_metrics.csv"), to_csv(classes.reset_index())
    yield from configurations(results)


def _pictures(results: Results, roc_style: RocStyle) -> list[Picture]:
    from viame_score.report.plots import images, style, sweep

    measures = [key for key in ("idf1", "mota") if _applies(results, key)]
    if results.settings.filter_estimator == "count":
        measures.append("count_error")
    draws = []
    for names in style.in_panels(sweep.class_sizes(results), len(results.methods)):
        draws += [partial(sweep.sweep_curves, results, metric=m, classes=names) for m in measures]
    return [Picture("sweep.png", images.png(*draws))]


def _charts(results: Results) -> list[Chart]:
    charts = []
    for method in results.methods:
        scores = method[KEY]
        measure, of_counts = scores.measure, scores.measure == "count_error"
        curves = scores.count_curves if of_counts else scores.curves
        names = sorted(curves, key=lambda name: -len(curves[name]))[:MOST_CLASSES]
        label = scores.metrics[f"filter_{measure}"].label.removesuffix(" there")
        across = Axis.fitted(
            "Threshold", [1, *(x for n in names for x in curves[n]["score"].agg(["min", "max"]))]
        )
        down = (
            Axis.fitted(label, [2 * curves[n][measure].iloc[0] for n in names])
            if of_counts
            else Axis(label)
        )
        charts.append(
            Chart(f"{method.name}: the commonest classes, with each one's filter", across, down)
        )
        for colour, name in enumerate(names):
            curve, row = curves[name], scores.classes.loc[name]
            x = np.append(curve["score"], curve["threshold"].iloc[-1]).repeat(2)[1:-1]
            charts[-1].line(name, x, curve[measure].repeat(2), colour)
            charts[-1].dots("", [row["filter"]], [row[f"filter_{measure}"]], colour)
    return charts


PRESENTER = Presenter(_tables, _files, _pictures, _headline, _charts)
