"""The tables, file and picture of `--by`, for every mode."""

from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.errors import counted, listing
from viame_score.core.metrics import FACT, Metrics
from viame_score.core.modes import MODE_OF_KEY
from viame_score.core.names import EVERYTHING, natural_order
from viame_score.core.outputs import Files
from viame_score.core.results import OWN, Method, Results, Scores, nested
from viame_score.report.charts import MOST_CLASSES, Axis, Chart, Series, by_row
from viame_score.report.modes.counts import class_sizes
from viame_score.report.presenter import Pictures, headline_of, shown_keys
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table, glossary_of, side_by_side
from viame_score.report.terminal import paragraph
from viame_score.report.wording import Finding, all_of, threshold_words, with_interval
from viame_score.scorers.base import LEAST_UNITS
lazy from viame_score.report import png


def findings(results: Results) -> list[Finding]:
    """For each method, whether its ratio to the true count drifts between the groups."""
    if "counts" not in _keys(results) or not results.has_truth:
        return []
    return list(dict.fromkeys(_finding(results, method) for method in results.methods))


def _finding(results: Results, method: Method) -> Finding:
    """Drifts can cancel over the species, so the common ones are tested by themselves too."""
    scores, by = method.counts, results.settings.grouping
    who = method.name if results.methods[1:] else "The model"
    p_values = {EVERYTHING: scores.overall["drift_p"], **scores.classes["drift_p"].to_dict()}
    common = list(class_sizes(results).index[:MOST_CLASSES]) if len(scores.seen) > 1 else []
    tested = [name for name in (EVERYTHING, *common) if not pd.isna(p_values.get(name))]
    if not tested:
        return Finding(
            "",
            f"There are too few {scores.statistic.unit}s to test for drift by {by}: that takes two "
            "groups, each with animals in five or more.",
        )
    # The total has half of the 5% that chance is allowed, and the species share the rest.
    allowed = dict.fromkeys(common, 0.025 / max(len(common), 1))
    allowed[EVERYTHING] = 0.025 if common else 0.05
    clear = [name for name in tested if p_values[name] < allowed[name]]

    only = clear[0] if clear and clear[0] != EVERYTHING else None
    spans = pd.DataFrame({n: _span(group, "ratio", only) for n, group in scores.groups.items()})
    ratio = spans.dropna(axis=1).iloc[0].astype(float).sort_values(ascending=False, kind="stable")
    shares = (
        f"{who} counted {ratio.iloc[0]:.0%} of the {only or scores.statistic.things} where {by} is "
        f"{ratio.index[0]}, and {ratio.iloc[-1]:.0%} where it is {ratio.index[-1]}."
    )
    if not clear:
        doubt = f"There is no clear difference in that ratio by {by}: chance could explain it."
        return Finding("", f"{shares} {doubt}")
    others = f" So it does for {all_of(clear[1:])}." if clear[1:] else ""
    bend = "so the model's counts would show a change that is not there"
    return Finding(shares, f"That ratio differs by {by} beyond chance, {bend}.{others}")


def tables(results: Results) -> list[Table | str]:
    """For each mode, its headline in each group, with any intervals."""
    shown: list[Table | str] = []
    for key in _keys(results):
        values = side_by_side(results, key, partial(_headlines, keys=headline_of(results, key)))
        title = f"{MODE_OF_KEY[key].title} by {results.settings.grouping}"
        if key == "sweep":
            title += ", each tuned alone. To see the one filter's effect on each, use --filter"
        elif MODE_OF_KEY[key].scores_boxes:
            title += f", {threshold_words(results)}"
        shown.append(Table(title, values, glossary_of(results, key), is_ordered=True))
    return shown + _about_small_groups(results)


def overview(results: Results) -> list[Table | str]:
    """One short table by group, without intervals."""
    parts, glossary = [], Metrics()
    for key in _keys(results):
        keys = _briefest(results, key)
        parts.append(
            side_by_side(results, key, partial(_headlines, keys=keys, has_intervals=False))
        )
        glossary = glossary.including(glossary_of(results, key))
    title = f"By {results.settings.grouping}, {threshold_words(results)}"
    if not parts:
        return []
    return [Table(title, pd.concat(parts, axis=1), glossary), *_about_small_groups(results)]


def _about_small_groups(results: Results) -> list[Table | str]:
    small: dict[str, str] = {}
    for key, method in product(_keys(results)[: int(results.has_truth)], results.methods):
        for name, group in method[key].groups.items():
            if 0 < len(group.sample.units if group.sample else group.sequences) < LEAST_UNITS:
                small[name] = f"{name} ({_size(group)})"
    if not small:
        return []
    return [
        paragraph(
            f"A group of under five is too small for an interval, so chance alone may set it "
            f"apart: {listing(small.values())}."
        )
    ]


def _briefest(results: Results, key: str) -> list[str]:
    """Of a headline: precision and recall, or a count's ratio and error."""
    keys = headline_of(results, key)
    return keys[:2] if key == "detection" else ["ratio", keys[-2]]


def files(results: Results) -> Files:
    """`groups.csv`: a row for each method, mode, group, class and metric."""
    parts = {
        (method.name, key, name): _long(group)
        for method in results.methods
        for key, scores in method.scores.items()
        for name, group in scores.groups.items()
    }
    if parts:
        table = pd.concat(parts, names=["method", "mode", "group"])
        yield Path("groups.csv"), to_csv(table.reset_index())


def pictures(results: Results) -> Pictures:
    if not _keys(results):
        return {}

    heading = (
        f"By {results.settings.grouping}, {threshold_words(results)}. A bar is a 95% interval."
    )
    return {"groups.png": partial(png.panels, charts(results), results.signature, heading)}


def charts(results: Results) -> list[Chart]:
    """Each headline by group, and the count ratio of the common classes."""
    return [_chart(results, *drawn) for drawn in _drawn(results)]


def _chart(results: Results, key: str, metric: str, only: str | None) -> Chart:
    methods, label = results.methods, glossary_of(results, key)[metric].label
    every = {name: group for method in methods for name, group in method[key].groups.items()}
    names = sorted(every, key=natural_order)
    groups = {m.name: [m[key].groups.get(name) for name in names] for m in methods}
    spans = {name: [_span(group, metric, only) for group in own] for name, own in groups.items()}
    title = f"{label}: {glossary_of(results, key)[metric].meaning}"
    rows = [f"{name} ({_size(every[name])})" for name in names]
    chart = by_row(f"{label} for {only}" if only else title, label, rows, spans)

    # A group without an interval shows its sequences, so that chance does not pass for a trend.
    specks: list[Series] = []
    for dots, own in zip(chart.series, groups.values(), strict=True):
        values = [_each_sequence(group, metric, only) for group in own[: len(dots.y)]]
        x, y = np.concatenate(values), np.repeat(dots.y, list(map(len, values)))
        if len(x):
            specks.append(Series("" if specks else "Each sequence", x, y, dots.colour, 0, "specks"))
    ends = np.concatenate([[chart.x.low, chart.x.high], *(series.x for series in specks)])
    return replace(chart, x=Axis.fitted(label, ends), series=[*chart.series, *specks])


def _size(group: Scores) -> str:
    if group.sample and group.sample.is_of_images:
        return counted(len(group.sample.units), "image")
    return counted(len(getattr(group, "by_sequence", group.sequences)), "sequence")


def _each_sequence(group: Any, metric: str, only: str | None) -> Any:
    if (
        group is None
        or group.intervals is not None
        or not group.sample
        or group.sample.is_of_images
    ):
        return []
    if only:  # the ratio of a count
        if group.statistic.unit == "image" or only not in group.classes.index:
            return []
        true, computed = group.pairs(only).T
        return computed[true > 0] / true[true > 0]
    table = getattr(group, "by_sequence", group.sequences)
    return table[metric].dropna().to_numpy(float) if metric in table else []


def _span(scores: Scores | None, metric: str, only: str | None) -> list[float | None]:
    if scores is None:
        return [None] * 3
    table, row = (scores.class_intervals, (only, metric)) if only else (scores.intervals, metric)
    if table is not None and row in table.index:
        return table.loc[row].iloc[:3].tolist()
    return [scores.classes[metric].get(only) if only else scores.overall.get(metric), None, None]


def _drawn(results: Results) -> list[tuple[str, str, str | None]]:
    """For each plot: a result key, a metric, and any one class."""
    drawn: list[tuple[str, str, str | None]] = []
    for key in _keys(results):
        keys = headline_of(results, key)
        judged = [name for name in keys if glossary_of(results, key)[name].better != FACT]
        drawn += [(key, name, None) for name in judged[:2] or keys]
    if "counts" in _keys(results) and results.has_truth:
        common = class_sizes(results).index[:MOST_CLASSES]
        drawn += [("counts", "ratio", name) for name in common if len(common) > 1]
    return drawn


def _keys(results: Results) -> list[str]:
    """The modes that are shown by group here. Corrected totals show their own groups."""
    keys = [key for key in shown_keys(results) if any(m[key].groups for m in results.methods)]
    keys = [key for key in keys if key != "estimate"]
    return [key for key in keys if key in ("detection", "counts") or not results.is_overview]


def _headlines(scores: Scores, keys: list[str], has_intervals: bool = True) -> pd.DataFrame:
    rows = {}
    for name, group in scores.groups.items():
        row = rows[name] = {key: group.overall.get(key) for key in keys}
        if has_intervals and group.intervals is not None:
            for key in group.intervals.index.intersection(keys):
                span = group.intervals.loc[key, OWN]
                row[key] = with_interval(group.metrics[key], span) or row[key]
    return pd.DataFrame(list(rows.values()), pd.Index(rows, name="group"), keys, object)


def _long(scores: Scores) -> pd.DataFrame:
    by_class = {EVERYTHING: scores.overall, **nested(scores.classes)}
    values = {(name, key): value for name, row in by_class.items() for key, value in row.items()}
    table = pd.Series(values, dtype=object).rename_axis(["class", "metric"]).to_frame("value")
    spans = [] if scores.class_intervals is None else [scores.class_intervals]
    if scores.intervals is not None:
        spans.append(pd.concat({EVERYTHING: scores.intervals}, names=["class"]))
    if not spans:
        return table.assign(low=np.nan, high=np.nan)
    return table.assign(**pd.concat(spans)[["low", "high"]].reindex(table.index))
