"""The tables and files of `prc`."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from viame_score.core.files import Files, file_names
from viame_score.core.results import Results
from viame_score.report.presenter import Picture, Presenter, leading
from viame_score.report.roc_style import RocStyle
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import (
    Pick,
    Table,
    by_class,
    by_method,
    by_sequence,
    curve_points,
    overall_keys,
    summary,
)
from viame_score.scorers.detection import measurements

KEY = "detection"
# The metrics of finding, and their headings in VIAME's metrics.csv.
_FINDING = {
    "ap": "Detection AP",
    "max_f1": "Max F1",
    "max_f1_threshold": "Max F1 Threshold",
    "precision": "Precision",
    "recall": "Recall",
    "tp": "TP",
    "fp": "FP",
    "fn": "FN",
}
_NAMING = ("map", "map75", "map50_95", "top1", "top2", "top3", "top5", "mcc")


def _tables(results: Results) -> list[Table]:
    measures = list(measurements.METRICS.described)
    others = [key for key in overall_keys(results, KEY) if key not in (*_NAMING, *measures)]
    tables = [
        summary(
            results, KEY, "Found, whatever the class", list(dict.fromkeys([*_FINDING, *others]))
        ),
        summary(results, KEY, "Found and named", _NAMING),
    ]
    overalls = [method[KEY].overall for method in results.methods]
    if carried := [key for key in measures if any(o[key] is not None for o in overalls)]:
        tables.append(summary(results, KEY, "Found and measured", carried))
    return [
        *tables,
        *by_class(results, KEY, list(_FINDING)),
        *by_sequence(results, KEY, ("recall", "precision", "tp", "fp", "fn")),
    ]


def _files(results: Results) -> Files:
    yield from _spreadsheets(results, Path(), only=None)
    if not results.settings.per_class:
        return
    table = _metrics(results, lambda scores: scores.classes)
    yield Path("class_metrics.csv"), to_csv(table)
    for name, folder in file_names(table["Class"]).items():
        yield from _spreadsheets(results, Path(folder), only=name)
        for picture in _draw(results, only=name):
            yield Path(folder, picture.file_name), picture.png


def _spreadsheets(results: Results, folder: Path, only: str | None) -> Files:
    """For all classes, or for `only` one."""

    def rows(scores: Any) -> pd.DataFrame:
        if only:
            return scores.classes[scores.classes.index == only]
        table = scores.classes.astype(object)
        table.loc["(mean)", "ap"] = scores.overall["map"]
        return table

    yield folder / "metrics.csv", to_csv(_metrics(results, rows))
    yield folder / "pr_curves.csv", to_csv(curve_points(results, KEY, only))
    yield folder / "confusion_matrix.csv", to_csv(_matrices(results, only))


def _metrics(results: Results, pick: Pick) -> pd.DataFrame:
    table = by_method(results, KEY, pick)[list(_FINDING)].rename(columns=_FINDING)
    return table.rename_axis(["Method", "Class"]).reset_index()


def _matrices(results: Results, only: str | None) -> pd.DataFrame:
    table = by_method(results, KEY, lambda s: s.class_confusion(only) if only else s.confusion)
    table = table[sorted(table, key=lambda name: name == "(none)")].fillna(0).astype(int)
    table = table.rename_axis(["Method", "Truth \\ Computed"])
    if len(results.methods) == 1:
        table = table.droplevel("Method")
    return table.reset_index(allow_duplicates=True)


def _pictures(results: Results, roc_style: RocStyle) -> list[Picture]:
    return _draw(results, only=None)


def _draw(results: Results, only: str | None) -> list[Picture]:
    from viame_score.report.plots import detection, images, style

    if only:
        panels, class_count = [[only]], 1
    else:
        panels = style.in_panels(detection.class_sizes(results), len(results.methods))
        class_count = max(len(method[KEY].confusion) for method in results.methods) - 1
    curves = [partial(detection.pr_curves, results, classes=names) for names in panels]
    matrices = [
        partial(detection.confusion_matrix, results, method=number, only=only)
        for number in range(len(results.methods))
    ]
    return [
        Picture(
            "pr_curves.png",
            "Precision against recall. Higher and further right is better.",
            images.png(*curves),
        ),
        Picture(
            "confusion_matrix.png",
            "What each true class was named. The diagonal is right.",
            images.png(*matrices, size=detection.matrix_size(class_count)),
        ),
    ]


PRESENTER = Presenter(_tables, _files, _pictures, leading("precision", "recall", "map"))
