"""The tables and files of `prc`."""

from collections.abc import Callable
from functools import partial
from heapq import nlargest
from pathlib import Path
from typing import Any

import pandas as pd

from viame_score.core.files import Files, file_names
from viame_score.core.metrics import COUNT, LOW, RATIO, Metrics
from viame_score.core.results import Results
from viame_score.report.presenter import Drawing, Picture, Presenter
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
    side_by_side,
    summary,
)
from viame_score.report.wording import ERRORS, EVERY_THRESHOLD, threshold_words
from viame_score.scorers.detection import measurements

KEY = "detection"
CLASS_DPI = 100  # there may be hundreds of these pictures, and they are for a quick look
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
_OF_CURVES = ("ap", "max_f1", "max_f1_threshold")
_MEANS = ("map", "map75", "map50_95", "map_small", "map_medium", "map_large", "mar")
_NAMING = ("top1", "top2", "top3", "top5", "mcc", "ece")
_COUNTS = ("precision", "recall", "f1", "tp", "fp", "fn")


def errors_table(results: Results) -> Table:
    """How many errors of each kind the `results` have, and what each costs."""

    def rows(scores: Any) -> pd.DataFrame:
        table = pd.DataFrame({"cost": scores.error_costs, "count": scores.errors}, dtype=float)
        return table.rename(index=lambda kind: ERRORS[kind][0]).rename_axis("error")

    glossary = Metrics()
    glossary.describe("cost", "Cost", RATIO, LOW, "the mAP that mending these would gain")
    glossary.describe("count", "Boxes", COUNT, LOW, "how many there are")
    title = f"Kinds of error, by top class, {threshold_words(results)}"
    return Table(title, side_by_side(results, KEY, rows), glossary).worst_first()


def _tables(results: Results) -> list[Table]:
    settings, measures = results.settings, list(measurements.METRICS.described)
    apart = (*_OF_CURVES, *_MEANS, *_NAMING, *measures)
    others = [key for key in overall_keys(results, KEY) if key not in apart]
    is_raw = all(map(results.keeps_every_box, results.methods))
    curves = EVERY_THRESHOLD if is_raw else f"over the boxes kept {threshold_words(results)}"
    lesser = ", lesser guesses included" * settings.scores_lesser_guesses
    tables = [
        summary(results, KEY, f"Found and named{lesser}", _MEANS, curves),
        summary(results, KEY, "Found, whatever the class", _OF_CURVES, curves),
        summary(
            results, KEY, "Found, whatever the class", list(dict.fromkeys([*_COUNTS, *others]))
        ),
        summary(results, KEY, "Named", _NAMING),
    ]
    overalls = [method[KEY].overall for method in results.methods]
    if carried := [key for key in measures if any(o[key] is not None for o in overalls)]:
        tables.append(summary(results, KEY, "Found and measured", carried))
    return [
        *tables,
        errors_table(results),
        *by_class(results, KEY, ("ap", "ap50_95", *_OF_CURVES[1:]), curves),
        *by_class(results, KEY, _COUNTS),
        *by_sequence(results, KEY, _COUNTS, errors=("fp", "fn")),
    ]


def _files(results: Results) -> Files:
    yield from _spreadsheets(results, Path(), only=None)
    if not results.settings.per_class:
        return
    table = _metrics(results, lambda scores: scores.classes)
    yield Path("class_metrics.csv"), to_csv(table)
    for name, folder in file_names(table["Class"]).items():
        yield from _spreadsheets(results, Path(folder), only=name)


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
    from viame_score.report.plots import detection, images, style

    panels = style.in_panels(detection.class_sizes(results), len(results.methods))
    curves = [partial(detection.pr_curves, results, classes=names) for names in panels]
    size = detection.matrix_size(max(len(method[KEY].confusion) for method in results.methods) - 1)
    return [
        Picture("pr_curves.png", images.png(*curves)),
        Picture("confusion_matrix.png", images.png(*_matrix_plots(results, None), size=size)),
    ]


def _matrix_plots(results: Results, only: str | None) -> list[Callable[..., object]]:
    from viame_score.report.plots.detection import confusion_matrix

    numbers = range(len(results.methods))
    return [partial(confusion_matrix, results, method=number, only=only) for number in numbers]


def _class_drawings(results: Results) -> list[Drawing]:
    """The pictures of all the classes share the frames that the longest names need."""
    names = file_names(name for method in results.methods for name in method[KEY].classes.index)
    if not (results.settings.per_class and names):
        return []
    from viame_score.report.plots import detection, images

    longest = nlargest(2, names, key=lambda name: len(name.encode(errors="replace")))
    curves = [partial(detection.pr_curves, results, classes=[name]) for name in longest]
    matrices = [plot for name in longest for plot in _matrix_plots(results, name)]
    frames = (
        images.frame_of(curves, images.SIZE, CLASS_DPI),
        images.frame_of(matrices, detection.matrix_size(1), CLASS_DPI),
    )
    return [partial(_draw_class, results, name, folder, frames) for name, folder in names.items()]


def _draw_class(results: Results, name: str, folder: str, frames: tuple[Any, Any]) -> list[Picture]:
    from viame_score.report.plots import detection, images

    curve = partial(detection.pr_curves, results, classes=[name])
    matrices, size = _matrix_plots(results, name), detection.matrix_size(1)
    return [
        Picture(f"{folder}/pr_curves.png", images.png(curve, dpi=CLASS_DPI, frame=frames[0])),
        Picture(
            f"{folder}/confusion_matrix.png",
            images.png(*matrices, size=size, dpi=CLASS_DPI, frame=frames[1]),
        ),
    ]


def _headline(results: Results) -> list[str]:
    """A threshold cuts mAP short, and it would then pass for the usual one."""
    is_cut = any(method.threshold is not None for method in results.methods)
    return ["precision", "recall", "f1"] + ([] if is_cut else ["map"])


PRESENTER = Presenter(_tables, _files, _pictures, _headline, class_drawings=_class_drawings)
