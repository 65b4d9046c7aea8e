"""The tables and files of `prc`."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from ...results import Results
from ..files import Files, file_names
from ..spreadsheet import to_csv
from ..tables import Table, by_class, by_method, by_sequence, curve_points, summary

KEY = "detection"
_COLUMNS = {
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
_MEASURES = (
    "length_bias",
    "length_mae",
    "length_rmse",
    "length_mape",
    "keypoint_error",
    "keypoint_pck",
)


def tables(results: Results) -> list[Table]:
    return [
        summary(results, KEY, "Found, whatever the class", list(_COLUMNS)),
        summary(results, KEY, "Found and named", _NAMING),
        *_measured(results),
        *by_class(results, KEY, list(_COLUMNS)),
        *by_sequence(results, KEY, ("recall", "precision", "tp", "fp", "fn")),
    ]


def files(results: Results) -> Files:
    yield from _folder(results, Path(), None)
    if results.settings.per_class:
        table = _metrics(results, lambda scores: scores.classes)
        yield Path("class_metrics.csv"), to_csv(table)
        for name, folder in file_names(table["Class"]).items():
            yield from _folder(results, Path(folder), name)


def _pictures(results: Results, only: str | None) -> dict[str, bytes]:
    from ..plots import detection, style

    count = 1 if only else max(len(method[KEY].confusion) for method in results.methods) - 1
    matrices = [
        partial(detection.confusion_matrix, results, method=number, only=only)
        for number in range(len(results.methods))
    ]
    panels = (
        [[only]] if only else style.in_panels(detection.class_sizes(results), len(results.methods))
    )
    curves = [partial(detection.pr_curves, results, classes=names) for names in panels]
    return {
        "pr_curves.png": style.png(*curves),
        "confusion_matrix.png": style.png(*matrices, size=detection.matrix_size(count)),
    }


def _measured(results: Results) -> list[Table]:
    overalls = [method[KEY].overall for method in results.methods]
    carried = [name for name in _MEASURES if any(own[name] is not None for own in overalls)]
    return [summary(results, KEY, "Found and measured", carried)] if carried else []


def _folder(results: Results, folder: Path, only: str | None) -> Files:
    """The five files for all classes, or for `only` one."""

    def rows(scores: Any) -> pd.DataFrame:
        if only:
            return scores.classes[scores.classes.index == only]
        table = scores.classes.astype(object)
        table.loc["(mean)", "ap"] = scores.overall["map"]
        return table

    yield folder / "metrics.csv", to_csv(_metrics(results, rows))
    yield folder / "pr_curves.csv", to_csv(curve_points(results, KEY, only))
    yield folder / "confusion_matrix.csv", to_csv(_matrices(results, only))
    for name, picture in _pictures(results, only).items():
        yield folder / name, picture


def _metrics(results: Results, pick: Any) -> pd.DataFrame:
    table = by_method(results, KEY, pick)[list(_COLUMNS)].rename(columns=_COLUMNS)
    return table.rename_axis(["Method", "Class"]).reset_index()


def _matrices(results: Results, only: str | None) -> pd.DataFrame:
    table = by_method(results, KEY, lambda s: s.class_confusion(only) if only else s.confusion)
    table = table[sorted(table, key=lambda name: name == "(none)")].fillna(0).astype(int)
    table = table.rename_axis(["Method", "Truth \\ Computed"])
    if len(results.methods) == 1:
        table = table.droplevel("Method")
    return table.reset_index(allow_duplicates=True)
