"""The tables and files of `sweep`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from viame_score.core.outputs import Files
from viame_score.core.results import Results
from viame_score.core.settings import RocStyle
from viame_score.formats.survey import dive_config
from viame_score.report.charts import (
    MOST_CLASSES,
    Axis,
    Chart,
    Series,
    chosen,
    class_lines,
    in_panels,
)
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
    """A `dive.config.json` for each method that has a filter."""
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
    return not (is_of_tracks and has_no_tracks and settings.tunes_counts)


def _headline(results: Results) -> list[str]:
    return [key for key in overall_keys(results, KEY) if _applies(results, key)]


def _files(results: Results) -> Files:
    grid = by_method(results, KEY, lambda scores: scores.grid)
    classes = by_method(results, KEY, lambda scores: scores.classes)
    yield Path("sweep.csv"), to_csv(grid.reset_index())
    yield Path("class_metrics.csv"), to_csv(classes.reset_index())
    yield from configurations(results)


def chart(
    results: Results, measure: str, classes: Sequence[str] | None, at_filter: bool = False
) -> Chart:
    """A measure against the threshold, with a mark at each class's best, or at its filter."""
    names, remark = chosen(_class_sizes(results), classes, len(results.methods))
    of_counts, series = measure in ("count_error", "bias"), []
    keys = (
        ["filter", f"filter_{measure}"]
        if at_filter or of_counts
        else [f"{measure}_thresh", measure]
    )
    for name, method, label, colour, dash in class_lines(results, names):
        curve = (method[KEY].count_curves if of_counts else method[KEY].curves).get(name)
        if curve is None:
            continue
        # A cut holds from its lowest score down to the next; the last, down to its threshold.
        x = np.append(curve["score"], curve["threshold"].iloc[-1])
        y = np.append(curve[measure], curve[measure].iloc[-1])
        threshold, value = method[KEY].classes.loc[name, keys]
        label += f" ({value:.3f} at {threshold:.4g})"
        series.append(Series(label, x, y, colour, dash, "steps-post", peak=(threshold, value)))

    # With no threshold, an error may be huge and MOTA far below 0, which would flatten the rest.
    metric = glossary_of(results, KEY)[f"filter_{measure}"].label.removesuffix(" there")
    highs = [min(line.y.max(), 2 * abs(line.y[0])) for line in series] if of_counts else [1]
    up = Axis.fitted(metric, [*highs, *(max(line.y.min(), min(line.y[0], -1)) for line in series)])
    across = Axis.fitted("Threshold", np.concatenate([[1], *(line.x for line in series)]))
    return Chart(f"{metric} against the threshold", across, up, series, legend_title=remark)


def _class_sizes(results: Results) -> pd.Series:
    """How many cuts each class has."""
    every = (method[KEY].curves or method[KEY].count_curves for method in results.methods)
    return pd.Series({n: len(c) for curves in every for n, c in curves.items()}, dtype=int)


def _pictures(results: Results, roc_style: RocStyle) -> list[Picture]:
    from viame_score.report import plots, png

    measures = [key for key in ("idf1", "mota") if _applies(results, key)]
    measures += dict.fromkeys(
        ["count_error", results.methods[0][KEY].measure] * results.settings.tunes_counts
    )
    panels = product(in_panels(_class_sizes(results), len(results.methods)), measures)
    draws = (partial(plots.sweep_curves, results, metric=m, classes=names) for names, m in panels)
    return [Picture("sweep.png", png.sheet(*draws))]


def _charts(results: Results) -> list[Chart]:
    charts = []
    for method in results.methods:
        own = replace(results, methods=[method])
        names = list(_class_sizes(own).nlargest(MOST_CLASSES).index)
        title = f"{method.name}: the commonest classes, with each one's filter"
        charts.append(replace(chart(own, method[KEY].measure, names, at_filter=True), title=title))
    return charts


PRESENTER = Presenter(_tables, _files, _pictures, _headline, _charts)
