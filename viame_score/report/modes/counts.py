"""The tables and files of `counts`. What leads depends on the survey."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from viame_score.core.arrays import Floats, Ints, distinct, scatter
from viame_score.core.names import DIRECTIONS, SIDES
from viame_score.core.outputs import Files
from viame_score.core.results import Cut, Method, Results
from viame_score.formats.text.strings import to_strings
from viame_score.report import terminal
from viame_score.report.charts import MOST_CLASSES, Axis, Chart, Series, by_row, chosen, class_lines
from viame_score.report.presenter import Pictures, Presenter, Wishes
from viame_score.report.spreadsheet import csv_pieces, to_csv
from viame_score.report.tables import (
    Table,
    by_method,
    commonness,
    every_row,
    glossary_of,
    side_by_side,
    summary,
)
from viame_score.report.wording import threshold_words, total_words
from viame_score.survey.statistics import BY_IMAGE, MAXN, PASSAGE
lazy from viame_score.report import png

KEY = "counts"
MOST_PANELS = 12
ADVICE = (
    "Every box is counted, however unsure. To choose thresholds by their counts, run "
    "sweep --filter-estimator count{}, and give its dive.config.json to --filter."
)
_VIDEO_DETAIL = ["rmse", "n", "exact", "within_one", "acv", "presence_fp", "presence_fn"]
_OCCURRENCE = ["truth_occurrence", "computed_occurrence"]


def _headline(results: Results) -> list[str]:
    errors = map(results.methods[0].counts.key, ("bias", "mae", "nmae"))
    return ["truth_sum", "computed_sum", "ratio", *errors]


def _ways(results: Results) -> list[str]:
    every = (f"{side}_{way}" for way in DIRECTIONS for side in SIDES)
    return [key for key in every if key in results.methods[0].counts.overall]


def _tables(results: Results) -> list[Table | str]:
    settings, headline = results.settings, _headline(results)
    statistic = results.methods[0].counts.statistic
    if statistic is PASSAGE:
        what, detail, fit = f"passages across {settings.line}", _ways(results), []
    elif statistic is BY_IMAGE:
        what, detail, fit = "by image", ["frame_rmse", "frames"], ["frame_slope", "frame_r2"]
    else:
        what, detail, fit = f"{statistic.label} by video", _VIDEO_DETAIL, ["slope", "r2"]
    tables: list[Table | str] = [summary(results, KEY, f"Counted: {what}", headline + detail)]
    if any(method.cut == Cut() and method.counts.scores_vary for method in results.methods):
        options = {"line": settings.line, "statistic": settings.statistic}
        given = "".join(f" --{name} {value}" for name, value in options.items() if value)
        tables.append(terminal.paragraph(ADVICE.format(given)))
    return [*tables, *_by_class(results, headline + _OCCURRENCE + fit), *worst_counts(results)]


def _by_class(results: Results, columns: list[str]) -> list[Table]:
    values = side_by_side(results, KEY, lambda scores: scores.seen)
    if values.empty:
        return []
    values = values[columns]
    title = f"By species, {threshold_words(results)}"
    return [Table(title, values, glossary_of(results, KEY), is_ordered=True)]


def worst_counts(results: Results) -> list[Table]:
    """Each class in each sequence or still image, with the largest errors first."""
    statistic = results.methods[0].counts.statistic
    if statistic is BY_IMAGE:
        values, unit = side_by_side(results, KEY, _wrong_images), "image"
    else:
        values, unit = side_by_side(results, KEY, lambda scores: scores.sequences), "sequence"
    if values.empty:
        return []
    if statistic is PASSAGE:
        values = values[_ways(results)]
        error = np.abs(values.to_numpy(float)[:, 1::2] - values.to_numpy(float)[:, ::2]).sum(axis=1)
    else:
        if statistic is MAXN:
            values = values[[key for key in values if "maxn" in key or "mean" in key]]
        elif statistic is not BY_IMAGE:
            values = values[[f"{side}_{statistic.column}" for side in SIDES]]
        values = values.dropna(axis=1, how="all")
        error = values.iloc[:, 1] - values.iloc[:, 0]
    values.insert(0, "miscounted" if statistic is PASSAGE else "error", error)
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
    yield from count_files(results)
    yield Path("count_errors.csv"), to_csv(every_row(results, KEY, lambda s: s.by_sequence))


def count_files(results: Results) -> Files:
    classes = sorted({name for method in results.methods for name in method.counts.classes.index})
    table = by_method(results, KEY, lambda scores: scores.with_zeros(classes)).reset_index()
    groups = {name: group for method in results.methods for name, group in method.group_of.items()}
    if any(groups.values()):
        table["group"] = table["sequence"].map(groups)
    yield Path("counts.csv"), to_csv(table)
    if results.is_of_stills:
        every_image = pa.concat_tables(_by_image(method, classes) for method in results.methods)
        if not results.has_truth:
            every_image = every_image.drop_columns("truth_count")
        yield Path("frame_counts.csv"), csv_pieces(every_image)


def _by_image(method: Method, classes: list[str]) -> pa.Table:
    """A row for every image and class."""
    images, counts = method.counts.images, method.counts.image_counts
    assert images is not None and counts is not None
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


def class_sizes(results: Results) -> pd.Series:
    """For each class that either side has, a number that is higher for the commoner."""
    return commonness(results, (name for m in results.methods for name in m.counts.seen.index))


def counts_chart(results: Results, classes: Sequence[str] | None) -> Chart:
    """Computed against true counts: by video or by image."""
    names, remark = chosen(class_sizes(results), classes, len(results.methods))
    statistic, series = results.methods[0].counts.statistic, []
    for name, method, label, colour, dash in class_lines(results, names):
        if name in (scores := method.counts).classes.index:
            true, computed = scores.pairs(name).T
            bias = scores.classes.loc[name, scores.key("bias")]
            label += f" (bias {bias:+.2f})"
            series.append(Series(label, true, computed, colour, dash, "dots"))
    what = {"passage": "passages", "image": "count"}.get(statistic.name, statistic.label)
    every = np.concatenate([[], *(values for dots in series for values in (dots.x, dots.y))])
    axis = Axis.fitted(f"True {what}", every, is_count=statistic.is_whole)
    up = replace(axis, label=f"Computed {what}")
    return Chart(_heading(results), axis, up, series, has_diagonal=True, legend_title=remark)


def _heading(results: Results) -> str:
    unit = "images" if results.is_of_stills else "sequences"
    return f"Counted {threshold_words(results)}. Larger marks are more {unit}."


def _class_chart(results: Results, name: str) -> Chart:
    """One class on its own scale, with each method's fitted line."""
    chart = counts_chart(results, [name])
    series, slopes = [], []
    for dots in chart.series:
        method = results.methods[dots.dash]
        series.append(replace(dots, label=method.name if len(results.methods) > 1 else ""))
        keys = [method.counts.key(key) for key in ("slope", "intercept")]
        slope, intercept = method.counts.classes.loc[name].reindex(keys).astype(float)
        if not np.isnan(slope):
            x = np.linspace(0, chart.x.high, 40)
            y = np.where(intercept + slope * x <= chart.y.high, intercept + slope * x, np.nan)
            series.append(Series("", x, y, dots.colour, dots.dash, has_markers=False))
            slopes.append(f"{slope:.2f}")
    fit = f", slope {' and '.join(slopes)}" if slopes else ""
    size = max(len(dots.x) for dots in chart.series)
    return replace(chart, title=f"{name} ({size:,} counts{fit})", series=series)


def _pictures(results: Results, wishes: Wishes) -> Pictures:
    sizes, heading = class_sizes(results), _heading(results)
    if len(sizes) > MOST_PANELS:
        heading += f" These are the {MOST_PANELS} commonest of {len(sizes):,} classes."
    charts = [_class_chart(results, name) for name in sizes.nlargest(MOST_PANELS).index]
    return {"counts.png": partial(png.panels, charts, results.signature, heading)}


def totals_chart(results: Results) -> Chart:
    """Each species' true total, beside each model's."""
    names, scores = list(class_sizes(results).index), results.methods[0].counts
    columns = {
        m.name: m.counts.classes["computed_sum"].reindex(names, fill_value=0)
        for m in results.methods
    }
    if results.has_truth:
        columns["The truth"] = scores.classes["truth_sum"].reindex(names, fill_value=0)
    total = total_words(scores.statistic, results.settings)
    label = total[0].upper() + total[1:]
    chart = by_row(f"{label} by species, {threshold_words(results)}", label, names, columns)
    if results.has_truth:
        chart.series[-1] = replace(chart.series[-1], colour=None)
    return chart


def _charts(results: Results) -> list[Chart]:
    charts = (_class_chart(results, n) for n in class_sizes(results).nlargest(MOST_CLASSES).index)
    each = [replace(c, title=f"{c.title}, {threshold_words(results)}") for c in charts]
    return [totals_chart(results), *each] if each else []


def _take_away(results: Results) -> dict[str, str]:
    if results.is_of_stills:
        return {"frame_counts.csv": "both sides' counts, by image and species"}
    return {"counts.csv": "both sides' counts, by video and species"}


PRESENTER = Presenter(_tables, _files, _pictures, _headline, _charts, take_away=_take_away)
