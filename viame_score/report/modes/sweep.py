"""The tables and files of `sweep`."""

from functools import partial
from pathlib import Path

from ...formats import dive_config
from ...results import Results
from ..files import Files, method_folders
from ..spreadsheet import to_csv
from ..tables import Table, by_method, side_by_side, summary

KEY = "sweep"


def tables(results: Results) -> list[Table]:
    estimator = results.settings.filter_estimator
    values = side_by_side(results, KEY, lambda scores: scores.classes)
    if results.settings.truth_is_counts:
        values = values[["filter", "filter_count_error"]]
    title = f"Best thresholds by class, and the filter that {estimator!r} makes of them"
    by_class = [Table(title, values)] if len(values) else []
    return [*by_class, summary(results, KEY, "For every other class", ["default_filter"])]


def files(results: Results) -> Files:
    yield Path("sweep.csv"), to_csv(by_method(results, KEY, lambda s: s.grid).reset_index())
    yield (
        Path("class_metrics.csv"),
        to_csv(by_method(results, KEY, lambda s: s.classes).reset_index()),
    )
    yield from configurations(results)
    yield Path("sweep.png"), _picture(results)


def configurations(results: Results) -> Files:
    for method, folder in method_folders(results):
        if method[KEY].filters is not None:
            yield folder / "dive.config.json", dive_config.write(method[KEY].filters)


def _picture(results: Results) -> bytes:
    from ..plots import style, sweep

    settings = results.settings
    metrics = [] if settings.truth_is_counts else ["idf1", "mota"]
    metrics += ["count_error"] if settings.filter_estimator == "count" else []
    panels = [
        partial(sweep.sweep_curves, results, metric=metric, classes=names)
        for names in style.in_panels(sweep.class_sizes(results), len(results.methods))
        for metric in metrics
    ]
    return style.png(*panels)
