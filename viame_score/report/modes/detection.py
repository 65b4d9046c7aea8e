"""The tables and files of `prc`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from heapq import nlargest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.arrays import Floats
from viame_score.core.errors import listing
from viame_score.core.metrics import COUNT, LOW, RATIO, Metrics
from viame_score.core.outputs import Files, file_names
from viame_score.core.results import Cut, Results
from viame_score.core.settings import RocStyle
from viame_score.report.charts import Axis, Chart, Series, chosen, class_lines, in_panels
from viame_score.report.presenter import Drawing, Picture, Presenter
from viame_score.report.spreadsheet import to_csv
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
from viame_score.report.wording import ERRORS, curve_words, threshold_words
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
    glossary.describe("cost", "Cost", RATIO, LOW, f"the {mean_ap} that mending these would gain")
    counts = side_by_side(point, KEY, lambda scores: by_kind(scores.errors, "count"))
    tables = [Table(f"Kinds of error, by top class, {threshold_words(point)}", counts, glossary)]
    ranked = with_ranking(results)
    if ranked.methods:
        costs = side_by_side(ranked, KEY, lambda scores: by_kind(scores.error_costs, "cost"))
        each = (
            f"{method.name} " * (len(results.methods) > 1)
            + glossary["cost"].show(method[KEY].top_class_map)
            for method in ranked.methods
        )
        title = f"What each kind costs the {mean_ap} by top class ({listing(each)})"
        tables.append(Table(f"{title}, {curve_words(ranked.methods)}", costs, glossary))
    return [table.worst_first() for table in tables]


def with_ranking(results: Results) -> Results:
    """Only the methods whose scores differ, since AP ranks nothing for the others."""
    return replace(results, methods=[m for m in results.methods if not m[KEY].has_one_score])


def _tables(results: Results) -> list[Table]:
    """The figures of whole curves first, and then those of the boxes that are kept."""
    point, curves = results.at_operating_point(), curve_words(results.methods)
    measures = [*measurements.METRICS.described, *measurements.MEAN_KEYS]
    apart = (*_OF_CURVES, *_MEANS, *_NAMING, *measures)
    others = [key for key in overall_keys(results, KEY) if key not in apart]
    counts = list(dict.fromkeys([*_COUNTS, *others]))
    lesser = ", lesser guesses included" * results.settings.scores_lesser_guesses
    tables = [
        summary(results, KEY, f"Found and named{lesser}", _MEANS, curves),
        summary(results, KEY, "Found, whatever the class", _OF_CURVES, curves),
        summary(point, KEY, "Found, whatever the class", counts),
    ]
    if has_names(point):
        has_guesses = any(method[KEY].has_lesser_guesses for method in point.methods)
        naming = [key for key in _NAMING if has_guesses or key not in _OF_GUESSES]
        tables.append(summary(point, KEY, "Named", naming))
    elif with_ranking(results).methods:
        tables.append(summary(point, KEY, "Scores", ["ece"]))
    overalls = [method[KEY].overall for method in point.methods]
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
    yield from _spreadsheets(results, Path(), only=None)
    if not results.settings.per_class:
        return
    table = _metrics(results, lambda scores: scores.classes)
    yield Path("class_metrics.csv"), to_csv(table)
    for name, folder in file_names(table["Class"]).items():
        yield from _spreadsheets(results, Path(folder), only=name)


def _spreadsheets(results: Results, folder: Path, only: str | None) -> Files:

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


def pr_chart(results: Results, classes: Sequence[str] | None) -> Chart:
    sizes, glossary = class_sizes(results), glossary_of(results, KEY)
    names, remark = chosen(sizes, classes, len(results.methods))
    series, show = [], glossary["ap"].show
    for name, method, label, colour, dash in class_lines(results, names):
        if name in (scores := method[KEY]).classes.index:
            ap, max_f1 = scores.classes.loc[name, ["ap", "max_f1"]]
            values = f"{glossary['ap'].label} {show(ap)}, max F1 {show(max_f1)}"
            label += f" ({values if sizes[name] else 'no truth'})"
            series.append(Series(label, *_envelope(scores.curves[name]), colour, dash, "steps-pre"))
    lines = [
        f"{m.name}: {glossary['map'].label} {show(m[KEY].overall['map'])}" for m in results.methods
    ]
    lines = names if len(names) == 1 < len(sizes) else lines
    title = "\n".join([*lines, *[curve_words(results.methods)] * (not results.keeps_every_box)])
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


def _pictures(results: Results, roc_style: RocStyle) -> list[Picture]:
    from viame_score.report import plots, png

    panels = in_panels(class_sizes(results), len(results.methods))
    curves = [partial(plots.pr_curves, results, classes=names) for names in panels]
    size = plots.matrix_size(max(len(method[KEY].confusion) for method in results.methods) - 1)
    return [
        Picture("pr_curves.png", png.sheet(*curves)),
        Picture("confusion_matrix.png", png.sheet(*_matrix_plots(results, None), size=size)),
    ]


def _matrix_plots(results: Results, only: str | None) -> list[Callable[..., object]]:
    from viame_score.report.plots import confusion_matrix

    numbers = range(len(results.methods))
    return [partial(confusion_matrix, results, method=number, only=only) for number in numbers]


def _class_drawings(results: Results) -> list[Drawing]:
    """The pictures of all the classes share the frames that the longest names need."""
    names = file_names(name for method in results.methods for name in method[KEY].classes.index)
    if not (results.settings.per_class and names):
        return []
    from viame_score.report import plots, png

    longest = nlargest(2, names, key=lambda name: len(name.encode(errors="replace")))
    curves = [partial(plots.pr_curves, results, classes=[name]) for name in longest]
    matrices = [plot for name in longest for plot in _matrix_plots(results, name)]
    frames = (
        png.frame_of(curves, png.SIZE, CLASS_DPI),
        png.frame_of(matrices, plots.matrix_size(1), CLASS_DPI),
    )
    return [partial(_draw_class, results, name, folder, frames) for name, folder in names.items()]


def _draw_class(results: Results, name: str, folder: str, frames: tuple[Any, Any]) -> list[Picture]:
    from viame_score.report import plots, png

    curve = png.sheet(
        partial(plots.pr_curves, results, classes=[name]), dpi=CLASS_DPI, frame=frames[0]
    )
    matrices, size = _matrix_plots(results, name), plots.matrix_size(1)
    matrix = png.sheet(*matrices, size=size, dpi=CLASS_DPI, frame=frames[1])
    return [
        Picture(f"{folder}/pr_curves.png", curve),
        Picture(f"{folder}/confusion_matrix.png", matrix),
    ]


def _headline(results: Results) -> list[str]:
    """A cut mAP would pass for the usual one, and the precision of every faint box misleads."""
    is_raw = all(method.cut == Cut() for method in results.methods)
    if is_raw and with_ranking(results).methods:
        return ["map", "ap", "max_f1", "max_f1_threshold"]
    return ["precision", "recall", "f1"]


PRESENTER = Presenter(_tables, _files, _pictures, _headline, class_drawings=_class_drawings)
