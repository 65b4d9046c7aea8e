"""The tables and files of `sweep`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, product
from pathlib import Path

import numpy as np
import pandas as pd

from viame_score.core.metrics import score_words
from viame_score.core.outputs import Files
from viame_score.core.results import Method, Results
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
from viame_score.report.presenter import Answer, Pictures, Presenter, Wishes, method_folders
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
from viame_score.report.wording import Finding, gap_words, total_words
from viame_score.survey import statistics
lazy from viame_score.report import png

KEY = "sweep"
MOST_NAMED = 8


def configurations(results: Results) -> Files:
    """A `dive.config.json` for each method that has a filter."""
    for method, folder in method_folders(results):
        if method.sweep.filters is not None:
            yield folder / "dive.config.json", dive_config.write(method.sweep.filters)


def _opening(results: Results) -> list[Finding]:
    findings = []
    for method in results.methods:
        scores = method.sweep
        if scores.filters is None or scores.classes.empty:
            continue
        chosen = in_species_order(results, scores.classes)["filter"]
        each = ", ".join(f"{name} {score_words(value)}" for name, value in chosen.items())
        if len(chosen) * len(results.methods) > MOST_NAMED:
            each = (
                f"from {score_words(chosen.min())} to {score_words(chosen.max())}, as listed below"
            )
        whose = f" for {method.name}" if results.methods[1:] else ""
        if len(chosen) == 1:
            findings.append(Finding(f"The threshold{whose} is {score_words(chosen.iloc[0])}."))
        else:
            findings.append(Finding(f"The thresholds{whose}: {each}."))
    return findings


def _answers(results: Results, method: Method) -> list[Answer]:
    """What to expect of the thresholds, in animals."""
    if method.sweep.filters is None or method.sweep.classes.empty:
        return []
    stats, statistic = method.sweep.overall, statistics.chosen(results.settings, method.survey)
    against = f"against a true {statistic.show(stats['filter_truth_total'])}"
    total, what = stats["filter_computed_total"], total_words(statistic, results.settings)
    shown = [
        Answer("Counted", statistic.show(total), f"is the {what} here, {against}.", what, against)
    ]
    meaning = f"{statistic.things} miscounted in {statistic.a_unit}"
    if "held_out" in stats:
        question, error = "Next season", stats["held_out_count_error"]
        bias = round(stats["held_out_bias"], 2)
        balance = f"that is {gap_words(bias)}" if bias else "too many and too few cancel out"
        words = (
            f"{meaning} is what to expect on footage like this, over all species. On balance, "
            f"{balance}."
        )
    else:
        question, error = "Count error", stats["filter_count_error"]
        words = (
            f"{meaning} here; expect more next season. Five or more videos, or sets of images, "
            "would tell how much."
        )
    return [*shown, Answer(question, f"{error:.2f}", words, meaning, merit=-error)]


def _take_away(results: Results) -> dict[str, str]:
    if results.methods[0].sweep.filters is None:
        return {"class_metrics.csv": "each species' best thresholds"}
    return {"dive.config.json": "the thresholds, to import into DIVE or to count a season with"}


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
        title = (
            "Tracking of each species alone, counting second guesses too: at its best, and at the "
            "threshold that was chosen"
        )
        tables.append(Table(title, values[tracking], glossary))
    return tables if results.methods[0].sweep.filters is not None else tables[2:]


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
        curve = (method.sweep.count_curves if of_counts else method.sweep.curves).get(name)
        if curve is None:
            continue
        # A cut holds from its lowest score down to the next; the last, down to its threshold.
        x = np.append(curve["score"], curve["threshold"].iloc[-1])
        y = np.append(curve[measure], curve[measure].iloc[-1])
        threshold, value = method.sweep.classes.loc[name, keys]
        if not at_filter:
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
    every = (method.sweep.curves or method.sweep.count_curves for method in results.methods)
    return commonness(results, chain.from_iterable(every))


def _pictures(results: Results, wishes: Wishes) -> Pictures:
    measures = [key for key in ("idf1", "mota") if _applies(results, key)]
    if results.settings.tunes_counts:
        measures += dict.fromkeys(["count_error", results.methods[0].sweep.measure])
    panels = product(in_panels(_class_sizes(results), len(results.methods)), measures)
    charts = (chart(results, measure, names) for names, measure in panels)
    drawings = (partial(png.draw, one, results.signature) for one in charts)
    return {"sweep.png": partial(png.sheet, *drawings)}


def _charts(results: Results) -> list[Chart]:
    names, charts = list(_class_sizes(results).index), []
    if names and results.methods[0].sweep.filters is not None:
        columns = {m.name: m.sweep.classes["filter"].reindex(names) for m in results.methods}
        charts.append(by_row("Each species' threshold", "Threshold", names, columns, high=1))
    for method in results.methods:
        own = replace(results, methods=[method])
        names = list(_class_sizes(own).nlargest(MOST_CLASSES).index)
        drawn = chart(own, method.sweep.measure, names, at_filter=True)
        whose = f"{method.name}: " if results.methods[1:] else ""
        charts.append(replace(drawn, title=f"{whose}{drawn.title}. A dot marks the one chosen"))
    return charts


PRESENTER = Presenter(
    _tables,
    _files,
    _pictures,
    _headline,
    _charts,
    opening=_opening,
    answers=_answers,
    take_away=_take_away,
)
