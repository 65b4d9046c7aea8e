"""The tables and files of `prc`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.arrays import Floats
from viame_score.core.errors import listing
from viame_score.core.metrics import COUNT, LOW, RATIO, Metrics
from viame_score.core.outputs import Files, file_names
from viame_score.core.results import Cut, Results
from viame_score.report.charts import Axis, Chart, Series, chosen, class_lines, in_panels
from viame_score.report.presenter import Pictures, Presenter, Wishes
from viame_score.report.spreadsheet import csv_of_each, small_csv, to_csv
from viame_score.report.tables import (
    Pick,
    Table,
    by_class,
    by_method,
    by_sequence,
    curve_points,
    glossary_of,
    has_names,
    in_species_order,
    overall_keys,
    side_by_side,
    summary,
)
from viame_score.report.wording import ERRORS, curve_words, threshold_words, with_guesses
from viame_score.scorers.detection import measurements
lazy from viame_score.report import matrix, png

KEY = "detection"
MOST_DRAWN = 30  # classes, under --per-class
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
_OF_GUESSES = ("top2", "top3", "top5")
_NAMING = ("top1", *_OF_GUESSES, "mean_f1", "mcc", "ece")
_COUNTS = ("precision", "recall", "f1", "tp", "fp", "fn")


def error_kinds(results: Results) -> list[str]:
    return [kind for kind in ERRORS if has_names(results) or "class" not in kind]


def error_tables(results: Results) -> list[Table]:
    """How many errors of each kind the kept boxes have, and what each kind costs in mAP."""
    point, mean_ap = results.at_operating_point(), glossary_of(results, KEY)["map"].label
    kinds = error_kinds(results)

    def by_kind(values: dict[str, Any], column: str) -> pd.DataFrame:
        index = pd.Index([ERRORS[kind][0] for kind in kinds], name="error")
        return pd.DataFrame({column: [values[kind] for kind in kinds]}, index, dtype=float)

    glossary = Metrics()
    glossary.describe("count", "Boxes", COUNT, LOW, "how many there are")
    glossary.describe("cost", "Cost", RATIO, LOW, f"how much {mean_ap} would rise without these")
    counts = side_by_side(point, KEY, lambda scores: by_kind(scores.errors, "count"))
    tables = [Table(f"Kinds of error, {threshold_words(point)}", counts, glossary)]
    ranked = with_ranking(results)
    if ranked.methods:
        costs = side_by_side(ranked, KEY, lambda scores: by_kind(scores.error_costs, "cost"))
        now = {m.name: glossary["cost"].show(m.detection.top_class_map) for m in ranked.methods}
        each = [f"{name} {value}" if results.methods[1:] else value for name, value in now.items()]
        guesses = " of first guesses" if results.settings.scores_lesser_guesses else ""
        title = f"How much each kind lowers the {mean_ap}{guesses} ({listing(each)})"
        tables.append(Table(f"{title}, {curve_words(ranked.methods)}", costs, glossary))
    return [table.worst_first() for table in tables]


def with_ranking(results: Results) -> Results:
    """Only the methods whose scores differ, since AP ranks nothing for the others."""
    return replace(results, methods=[m for m in results.methods if not m.detection.has_one_score])


def _tables(results: Results) -> list[Table]:
    """The figures of whole curves first, and then those of the boxes that are kept."""
    point, curves = results.at_operating_point(), curve_words(results.methods)
    measures = [*measurements.METRICS.described, *measurements.MEAN_KEYS]
    apart = (*_OF_CURVES, *_MEANS, *_NAMING, *measures)
    others = [key for key in overall_keys(results, KEY) if key not in apart]
    counts = list(dict.fromkeys([*_COUNTS, *others]))
    lesser = with_guesses(results)
    tables = [
        summary(results, KEY, f"Found and named{lesser}", _MEANS, curves),
        summary(results, KEY, "Found, whatever the class", _OF_CURVES, curves),
        summary(point, KEY, "Found, whatever the class", counts),
    ]
    if has_names(point):
        has_guesses = any(method.detection.has_lesser_guesses for method in point.methods)
        naming = [key for key in _NAMING if has_guesses or key not in _OF_GUESSES]
        tables.append(summary(point, KEY, "Named", naming))
    elif with_ranking(results).methods:
        tables.append(summary(point, KEY, "Scores", ["ece"]))
    overalls = [method.detection.overall for method in point.methods]
    if carried := [key for key in measures if any(o[key] is not None for o in overalls)]:
        tables.append(summary(point, KEY, "Found and measured", carried))
    return [
        *tables,
        *error_tables(results),
        *by_class(results, KEY, ("ap", "ap50_95", *_OF_CURVES[1:]), curves),
        *by_class(point, KEY, counts),
        *by_sequence(point, KEY, counts, errors=("fp", "fn")),
    ]


def _files(results: Results) -> Files:
    def with_mean(scores: Any) -> pd.DataFrame:
        table = scores.classes.astype(object)
        table.loc["(mean)", "ap"] = scores.overall["map"]
        return table

    yield Path("metrics.csv"), to_csv(_metrics(results, with_mean))
    yield Path("pr_curves.csv"), to_csv(curve_points(results, KEY))
    yield (
        Path("confusion_matrix.csv"),
        _matrices({m.name: m.detection.confusion for m in results.methods}),
    )
    if results.settings.per_class:
        yield Path("class_metrics.csv"), to_csv(_metrics(results, lambda scores: scores.classes))


def _class_files(results: Results) -> Files:
    folders = _class_folders(results)
    if not folders:
        return
    metrics = csv_of_each(_metrics(results, lambda scores: scores.classes), "Class", folders)
    curves = csv_of_each(curve_points(results, KEY), "class", folders)
    for name, folder in folders.items():
        matrices = {
            method.name: method.detection.class_confusion(name) for method in results.methods
        }
        yield Path(folder, "metrics.csv"), next(metrics)
        yield Path(folder, "pr_curves.csv"), next(curves)
        yield Path(folder, "confusion_matrix.csv"), _matrices(matrices)


def _class_folders(results: Results) -> dict[str, str]:
    if not results.settings.per_class:
        return {}
    return file_names(name for method in results.methods for name in method.detection.classes.index)


def _metrics(results: Results, pick: Pick) -> pd.DataFrame:
    table = by_method(results, KEY, pick)[list(_FINDING)].rename(columns=_FINDING)
    return table.rename_axis(["Method", "Class"]).reset_index()


def _matrices(by_method: Mapping[str, pd.DataFrame]) -> bytes:
    """Each method's confusion matrix, one under another."""
    every = dict.fromkeys(name for matrix in by_method.values() for name in matrix)
    names = sorted(every, key=lambda name: name == "(none)")
    rows = [
        [method, true, *cells]
        for method, matrix in by_method.items()
        for true, cells in zip(
            matrix.index, matrix.reindex(columns=names, fill_value=0).values.tolist(), strict=True
        )
    ]
    first = 0 if len(by_method) > 1 else 1  # one method needs no column
    header = ["Method", "Truth \\ Computed", *names]
    return small_csv(row[first:] for row in [header, *rows])


def pr_chart(results: Results, classes: Sequence[str] | None) -> Chart:
    sizes, glossary = class_sizes(results), glossary_of(results, KEY)
    names, remark = chosen(sizes, classes, len(results.methods))
    series, show = [], glossary["ap"].show
    for name, method, label, colour, dash in class_lines(results, names):
        if name in (scores := method.detection).classes.index:
            ap, max_f1 = scores.classes.loc[name, ["ap", "max_f1"]]
            values = f"{glossary['ap'].label} {show(ap)}, max F1 {show(max_f1)}"
            label += f" ({values if sizes[name] else 'no truth'})"
            series.append(Series(label, *_envelope(scores.curves[name]), colour, dash, "steps-pre"))
    lines = [
        f"{m.name}: {glossary['map'].label} {show(m.detection.overall['map'])}"
        for m in results.methods
    ]
    lines = names if len(names) == 1 < len(sizes) else lines
    title = "\n".join(lines)
    if not results.keeps_every_box:
        title += f"\n{curve_words(results.methods)}"
    return Chart(title, Axis("Recall"), Axis("Precision"), series, legend_title=remark)


def _envelope(points: pd.DataFrame) -> tuple[Floats, Floats]:
    """The line whose area AP measures: from recall 0, the best precision at a recall or beyond."""
    best_beyond = points["precision"][::-1].cummax()[::-1]
    is_corner = ~points["recall"].duplicated()
    recall = np.append(points["recall"][:1] * 0, points["recall"][is_corner])
    return recall, np.append(best_beyond[:1], best_beyond[is_corner])


def class_sizes(results: Results) -> pd.Series:
    table = by_method(results, KEY, lambda scores: scores.classes)
    sizes = (table["tp"] + table["fn"]).groupby(level="class", sort=False).max()
    return in_species_order(results, sizes)


def _pictures(results: Results, wishes: Wishes) -> Pictures:

    def curves(panels: list[list[str]], dpi: int) -> bytes:
        drawings = (partial(png.draw, pr_chart(results, n), results.signature) for n in panels)
        return png.sheet(*drawings, dpi=dpi)

    def matrices(only: str | None, classes: int, dpi: int) -> bytes:
        numbers = range(len(results.methods))
        drawings = (partial(matrix.draw, results, number, only, classes) for number in numbers)
        return png.sheet(*drawings, size=matrix.size_for(classes), dpi=dpi)

    sizes, folders = class_sizes(results), _class_folders(results)
    in_matrix = min(
        max(len(m.detection.confusion) for m in results.methods) - 1, matrix.MOST_CLASSES
    )
    if folders and not wishes.all_files:
        sizes, in_matrix = sizes[:MOST_DRAWN], min(in_matrix, MOST_DRAWN)
    panels = in_panels(sizes, len(results.methods))
    pictures = {
        "pr_curves.png": partial(curves, panels, png.DPI),
        "confusion_matrix.png": partial(matrices, None, in_matrix, png.DPI),
    }
    for name in sizes.index.intersection(list(folders)):
        pictures[f"{folders[name]}/pr_curves.png"] = partial(curves, [[name]], CLASS_DPI)
        pictures[f"{folders[name]}/confusion_matrix.png"] = partial(matrices, name, 1, CLASS_DPI)
    return pictures


def _headline(results: Results) -> list[str]:
    """A cut mAP would pass for the usual one, and the precision of every faint box misleads."""
    is_raw = all(method.cut == Cut() for method in results.methods)
    if is_raw and with_ranking(results).methods:
        return ["map", "ap", "max_f1", "max_f1_threshold"]
    return ["precision", "recall", "f1"]


def _take_away(results: Results) -> dict[str, str]:
    return {"metrics.csv": "each species' AP, precision and recall"}


PRESENTER = Presenter(
    _tables, _files, _pictures, _headline, class_files=_class_files, take_away=_take_away
)
