"""The tables and files of `sweep`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import Any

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
    by_row,
    chosen,
    class_lines,
    in_panels,
)
from viame_score.report.presenter import Picture, Presenter, method_folders
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import (
    Table,
    by_method,
    commonness,
    glossary_of,
    in_species_order,
    overall_keys,
    side_by_side,
    summary,
)
from viame_score.report.wording import score_words
from viame_score.survey import statistics

KEY = "sweep"
MOST_NAMED = 8


def configurations(results: Results) -> Files:
    """A `dive.config.json` for each method that has a filter."""
    for method, folder in method_folders(results):
        if method[KEY].filters is not None:
            yield folder / "dive.config.json", dive_config.write(method[KEY].filters)


def _opening(results: Results) -> list[str]:
    """Each method's thresholds, and what to expect of them in animals."""
    sentences = []
    for method in results.methods:
        scores, subject = method[KEY], f" for {method.name}" * (len(results.methods) > 1)
        if scores.filters is None or scores.classes.empty:
            continue
        chosen = in_species_order(results, scores.classes)["filter"]
        each = ", ".join(f"{name} {score_words(value)}" for name, value in chosen.items())
        if len(chosen) * len(results.methods) > MOST_NAMED:
            each = (
                f"from {score_words(chosen.min())} to {score_words(chosen.max())}, as listed below"
            )
        sentences.append(
            f"The thresholds{subject}: {each}. {_expectation(results, scores.overall)}"
        )
    return sentences


def _expectation(results: Results, stats: dict[str, Any]) -> str:
    statistic = statistics.chosen(results.settings, results.methods[0].survey)
    things, unit = statistic.things, statistic.a_unit
    total, true = stats["filter_computed_total"], stats["filter_truth_total"]
    here = f"Here the {statistic.total} is {statistic.show(total)}, "
    here += f"against a true {statistic.show(true)}."
    if "held_out" not in stats:
        return (
            f"{here} It is out by {stats['filter_count_error']:.2f} {things} {unit}; expect more "
            "next season. Five or more videos, or sets of images, would tell how much."
        )
    return (
        f"{here} Next season, on footage like this, expect {stats['held_out_count_error']:.2f} "
        f"{things} {unit} to be miscounted, over all species, with a bias of "
        f"{stats['held_out_bias']:+.2f}."
    )


def _tables(results: Results) -> list[Table]:
    """The one threshold of each species comes first, and how it was reached last."""
    overall = summary(results, KEY, "Over all species", _headline(results), "under that filter")
    values, glossary = (
        side_by_side(results, KEY, lambda scores: scores.classes),
        glossary_of(results, KEY),
    )
    if not len(values):
        return [overall]
    is_held_out = "held_out_bias" in values
    leading = ["filter", "filter_truth_total", "filter_computed_total"]
    leading += ["filter_truth_occurrence", "filter_computed_occurrence"]
    leading += (
        ["held_out_count_error", "held_out_bias"]
        if is_held_out
        else ["filter_count_error", "filter_bias"]
    )
    tables = [Table("Each species' threshold, and its counts", values[leading], glossary), overall]
    if tracking := [
        key for key in values if ("idf1" in key or "mota" in key) and _applies(results, key)
    ]:
        estimator = results.settings.filter_estimator
        title = (
            "Tracking of each species alone, lesser guesses included: at its best, and at the "
            f"threshold that {estimator!r} chose"
        )
        tables.append(Table(title, values[tracking], glossary))
    return tables if results.methods[0][KEY].filters is not None else tables[2:]


def _applies(results: Results, key: str) -> bool:
    """Tuning by counts has no use for tracking, unless there are true tracks."""
    settings = results.settings
    has_no_tracks = settings.truth_is_counts or results.is_of_stills
    is_of_tracks = "idf1" in key or "mota" in key
    return not (is_of_tracks and has_no_tracks and settings.tunes_counts)


def _headline(results: Results) -> list[str]:
    keys = [key for key in overall_keys(results, KEY) if _applies(results, key)]
    keys = [key for key in keys if key != "held_out" or not results.settings.tunes_counts]
    return sorted(keys, key=lambda key: key == "default_filter")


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
    """For each class that has a curve, a number that is higher for the commoner."""
    every = (method[KEY].curves or method[KEY].count_curves for method in results.methods)
    return commonness(results, chain.from_iterable(every))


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
    names, charts = list(_class_sizes(results).index), []
    if names and results.methods[0][KEY].filters is not None:
        columns = {m.name: m[KEY].classes["filter"].reindex(names) for m in results.methods}
        charts.append(by_row("Each species' threshold", "Threshold", names, columns, high=1))
    for method in results.methods:
        own = replace(results, methods=[method])
        names = list(_class_sizes(own).nlargest(MOST_CLASSES).index)
        title = f"{method.name}: the commonest species. A dot marks each one's threshold"
        charts.append(replace(chart(own, method[KEY].measure, names, at_filter=True), title=title))
    return charts


PRESENTER = Presenter(_tables, _files, _pictures, _headline, _charts, opening=_opening)
