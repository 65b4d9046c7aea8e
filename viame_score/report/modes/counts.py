"""The tables and files of `counts`. What leads depends on the survey."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from viame_score.core.arrays import Floats, Ints, distinct, scatter
from viame_score.core.outputs import Files
from viame_score.core.results import Cut, Method, Results
from viame_score.core.settings import RocStyle
from viame_score.formats.text.strings import to_strings
from viame_score.report import terminal
from viame_score.report.charts import MOST_CLASSES, Axis, Chart
from viame_score.report.counted import class_sizes, count_pairs, counted_thing
from viame_score.report.presenter import Picture, Presenter
from viame_score.report.spreadsheet import csv_pieces, to_csv
from viame_score.report.tables import (
    Table,
    by_method,
    every_row,
    glossary_of,
    side_by_side,
    summary,
)
from viame_score.report.wording import threshold_words

KEY = "counts"
MOST_PANELS = 12
ADVICE = (
    "Every box is counted, however unsure. To choose thresholds by their counts, run "
    "sweep --filter-estimator count, and give its dive.config.json to --filter."
)
_MAXN = ["truth_maxn_total", "computed_maxn_total", "bias", "mae", "nmae"]
_MAXN_DETAIL = ["rmse", "n", "exact", "within_one", "acv", "presence_fp", "presence_fn"]
_IMAGES = ["truth_total", "computed_total", "frame_bias", "frame_mae", "frame_nmae"]
_PASSAGE = ["truth_right", "computed_right", "truth_left", "computed_left", "passage_nmae"]


def _headline(results: Results) -> list[str]:
    if results.settings.line:
        return _PASSAGE
    return _IMAGES if results.is_of_stills else _MAXN


def _tables(results: Results) -> list[Table | str]:
    settings, headline = results.settings, _headline(results)
    if settings.line:
        what, detail, of_class = f"passages across {settings.line}", [], []
    elif results.is_of_stills:
        what, detail, of_class = "by image", ["frame_rmse", "frames"], ["frame_slope", "frame_r2"]
    else:
        what, detail, of_class = (
            "MaxN by video",
            _MAXN_DETAIL,
            ["slope", "r2", "presence_fp", "presence_fn"],
        )
    title = f"Counted: {what}"
    tables: list[Table | str] = [summary(results, KEY, title, headline + detail)]
    if results.methods[0].cut == Cut():
        tables.append(terminal.paragraph(ADVICE))
    return [*tables, *_by_class(results, headline + of_class), *worst_counts(results)]


def _by_class(results: Results, columns: list[str]) -> list[Table]:
    values = side_by_side(results, KEY, lambda scores: scores.classes[scores.classes["n"] > 0])
    if values.empty:
        return []
    values = values[columns].sort_values(columns[0], ascending=False, kind="stable")
    title = f"By class, commonest first, {threshold_words(results)}"
    return [Table(title, values, glossary_of(results, KEY), is_ordered=True)]


def worst_counts(results: Results) -> list[Table]:
    """Each class in each sequence or still image of the `results`, with the largest errors
    first.
    """
    if results.is_of_stills:
        values, unit = side_by_side(results, KEY, _wrong_images), "image"
    else:
        values, unit = side_by_side(results, KEY, lambda scores: scores.sequences), "sequence"
    if values.empty:
        return []
    if results.settings.line:
        values = values[_PASSAGE[:4]]
    elif not results.is_of_stills:
        wanted = [key for key in values if "maxn" in key or "mean" in key]
        values = values[wanted]
    values = values.dropna(axis=1, how="all")
    error = values.iloc[:, 1] - values.iloc[:, 0]
    if results.settings.line:
        error = error.abs() + (values["computed_left"] - values["truth_left"]).abs()
    values.insert(0, "miscounted" if results.settings.line else "error", error)
    title = f"By {unit}, largest error first, {threshold_words(results)}"
    return [Table(title, values, glossary_of(results, KEY)).worst_first()]


def _wrong_images(scores: Any) -> pd.DataFrame:
    counts = scores.image_counts.dropna()
    counts = counts[counts["truth"] != counts["computed"]]
    images = scores.images.iloc[counts["image"]]
    names = images["image"].where(images["image"] != "", images["frame"].map("{:.0f}".format))
    if len(scores.by_sequence) > 1:
        names = images["sequence"] + ": " + names
    index = pd.MultiIndex.from_arrays([names, counts["class"]], names=["image", "class"])
    return counts[["truth", "computed"]].add_suffix("_total").set_axis(index)


def _files(results: Results) -> Files:
    classes = sorted({name for method in results.methods for name in method[KEY].classes.index})
    table = by_method(results, KEY, lambda scores: scores.with_zeros(classes)).reset_index()
    groups = {name: group for method in results.methods for name, group in method.group_of.items()}
    if any(groups.values()):
        table["group"] = table["sequence"].map(groups)
    yield Path("counts.csv"), to_csv(table)
    yield Path("count_errors.csv"), to_csv(every_row(results, KEY, lambda s: s.by_sequence))
    if results.is_of_stills:
        every_image = pa.concat_tables(_by_image(method, classes) for method in results.methods)
        yield Path("frame_counts.csv"), csv_pieces(every_image)


def _by_image(method: Method, classes: list[str]) -> pa.Table:
    """A row for every image and class."""
    images, counts = method[KEY].images, method[KEY].image_counts
    image = np.repeat(np.arange(len(images), dtype=np.int32), len(classes))
    label = np.tile(np.arange(len(classes), dtype=np.int32), len(images))
    row = counts["image"].to_numpy() * len(classes) + pd.Index(classes).get_indexer(counts["class"])

    def named(codes: Ints, names: Iterable[str]) -> pa.Array:
        return pa.DictionaryArray.from_arrays(codes, to_strings(list(names)))

    def whole(values: Floats) -> pa.Array:
        return pa.array(values, from_pandas=True).cast(pa.int64(), safe=False)

    sequence, sequences = distinct(images["sequence"].to_numpy(object))
    return pa.table(
        {
            "method": named(0 * image, [method.name]),
            "sequence": named(sequence.astype(np.int32)[image], sequences),
            "frame": whole(images["frame"].to_numpy()[image]),
            "image": to_strings(list(images["image"])).take(image),
            "class": named(label, classes),
            "truth_count": whole(scatter(row, counts["truth"].to_numpy(), len(image))),
            "computed_count": whole(scatter(row, counts["computed"].to_numpy(), len(image))),
        }
    )


def _pictures(results: Results, roc_style: RocStyle) -> list[Picture]:
    from viame_score.report.plots import counts, images

    sizes = class_sizes(results)
    draws = [
        partial(counts.class_panel, results, name, has_legend=number == 0)
        for number, name in enumerate(sizes.nlargest(MOST_PANELS).index)
    ]
    heading = counts.heading(results)
    if len(sizes) > MOST_PANELS:
        heading += f" These are the {MOST_PANELS} commonest of {len(sizes):,} classes."
    return [Picture("counts.png", images.panels(draws, results.signature, heading))]


def _charts(results: Results) -> list[Chart]:
    charts, what = [], counted_thing(results)
    for name in class_sizes(results).nlargest(MOST_CLASSES).index:
        pairs = {method.name: count_pairs(results, method, name) for method in results.methods}
        axis = Axis.fitted(f"True {what}", np.concatenate(list(pairs.values())), is_count=True)
        title = f"{name} (n = {max(map(len, pairs.values())):,}), {threshold_words(results)}"
        charts.append(
            Chart(title, axis, replace(axis, label=f"Computed {what}"), has_diagonal=True)
        )
        for number, (method, counts) in enumerate(pairs.items()):
            charts[-1].dots(
                method if len(pairs) > 1 else "", counts[:, 0], counts[:, 1], number, number
            )
    return charts


PRESENTER = Presenter(_tables, _files, _pictures, _headline, _charts)
