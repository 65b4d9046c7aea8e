"""What the page shows, in the order of its reader's questions. The template computes nothing."""

import math
import platform
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from viame_score.core.metrics import FACT, Metric, Metrics, score_words
from viame_score.core.modes import MODES
from viame_score.core.results import Results
from viame_score.core.version import __version__
from viame_score.report import answer, groups, intervals, verdict
from viame_score.report.charts import Chart, Series, by_row, first_rows
from viame_score.report.modes.counts import worst_counts
from viame_score.report.page import errors, gallery, matrices, svg
from viame_score.report.page.first_screen import FirstScreen, first_screen
from viame_score.report.page.slider import slider_of
from viame_score.report.page.suspects import parts as suspect_parts
from viame_score.report.page.where import where_of
from viame_score.report.presenter import headline_of, is_tracked, presenter_of, shown_keys
from viame_score.report.tables import Numbers, Table, by_method, glossary_of, species_order
from viame_score.report.wording import (
    Finding,
    account_lines,
    accounts_of,
    curve_words,
    exact_thresholds,
    threshold_words,
)

LIBRARIES = ("pycocotools", "motmetrics", "shapely", "scipy", "numpy", "pandas")
# These keep the page small and within a sheet of paper's width; the CSV files hold the rest.
MOST_ROWS, MOST_COLUMNS, COLUMNS_ABREAST, CHARACTERS_ABREAST = 300, 14, 8, 72
FEW_ROWS = 7
_HEADINGS = {"method": "model"}
SHARES = {
    "recall": "share of true boxes that are found and rightly named",
    "precision": "share of the model's boxes that are right",
    "ap": "average precision",
}


@dataclass(frozen=True)
class PageTable:
    title: str
    is_summary: bool
    name_headings: list[str]
    row_names: list[list[str]]  # for each row, a name under each of those headings
    metrics: list[Metric]
    columns: list[list[str]]  # for each metric, its printed value in each row
    rows_left_out: int
    to_explain: list[Metric]  # those that no table above it has explained


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    parts: list[Any]  # the template has a macro for each type; a list is of charts
    is_folded: bool = False


@dataclass(frozen=True)
class Charts:
    charts: list[Chart]
    legend: list[Series]  # that they share; if empty, each has its own


@dataclass(frozen=True)
class Page:
    first: FirstScreen
    methods: list[str]
    picture: Chart | None  # beside the answer
    notes: list[str]
    sections: list[Section]
    given: dict[str, str]
    accounts: dict[str, list[str]]  # by side, in full
    day: str
    frames_paired_by: list[str]
    signature: str
    versions: dict[str, str]
    neutral: str = FACT  # the direction that is not worth stating


def page_of(results: Results, images: Path | None, suspects: pd.DataFrame | None = None) -> Page:
    if results.has_truth:
        questions = _questions(results, images, suspects)
    else:
        questions = [Section("table", "The counts", list(matrices.of_season(results)))]
    findings = groups.findings(results.at_operating_point())
    sections = [*questions, *_details(results), _groups(results, findings)]
    sections.sort(key=lambda section: section.is_folded)
    picture = _first_picture(results, sections)
    ways = (method.frames_paired_by for method in results.methods)
    versions = {"viame-score": __version__, "Python": platform.python_version()}
    return Page(
        first=first_screen(results, findings),
        methods=[method.name for method in results.methods],
        picture=picture,
        notes=results.notes,
        sections=[replace(s, parts=parts) for s in sections if (parts := _for_page(s.parts))],
        given=results.given,
        accounts={side: account_lines(own) for side, own in accounts_of(results).items()},
        day=date.today().isoformat(),
        frames_paired_by=list(dict.fromkeys(filter(None, ways))),
        signature=results.signature,
        versions=versions | {name: version(name) for name in LIBRARIES},
    )


def _first_picture(results: Results, sections: list[Section]) -> Chart | None:
    """Take the chart that best shows the answer out of its section; of a long one, its top."""
    by_anchor = {section.anchor: section.parts for section in sections}
    for anchor in ["models", "species", *results.keys, "groups"]:
        for part in by_anchor.get(anchor, []):
            if not (isinstance(part, list) and part):
                continue
            if len(part[0].y.names) > FEW_ROWS:
                return first_rows(part[0], FEW_ROWS)
            return part.pop(0)
    return None


def _questions(
    results: Results, images: Path | None, suspects: pd.DataFrame | None
) -> list[Section]:
    point, by_species = results.at_operating_point(), answer.by_species(results)
    has_boxes, has_counts = "detection" in results.keys, "counts" in results.keys
    is_listed = "matches" in point.methods[0].listings
    illustrator = gallery.Illustrator(images) if images and is_listed else None

    found = _found_by_species(results, by_species) if has_boxes else []
    counts = presenter_of(results, "counts").charts(point) if has_counts else []
    where: list[Any] = [where_of(results, illustrator)]
    if has_counts and not has_boxes:
        where = worst_counts(point)
    pictures = []
    if illustrator:
        where.append(illustrator.about_missing())
        pictures = gallery.of_errors(point, illustrator)
    models = [*verdict.charts(results), Numbers(verdict.tables(results)), *_to_publish(results)]
    return [
        Section("species", "Which species?", [found + counts[:1], counts[1:], Numbers(by_species)]),
        Section("threshold", "At what threshold?", _thresholds(results)),
        Section("models", "Which model?", models),
        Section("lengths", "How well measured?", errors.length_parts(point) if has_boxes else []),
        Section("why", "Why?", errors.why_parts(results) if has_boxes else []),
        Section("pictures", "Pictures", list(pictures)),
        Section("where", "Where are the errors?", where),
        Section("suspects", "Is the truth wrong?", suspect_parts(point, suspects, illustrator)),
    ]


def _thresholds(results: Results) -> list[Any]:
    """The slider; or under a filter, which no one threshold stands for, its own thresholds."""
    if not results.filter_thresholds:
        return [slider_of(results), exact_thresholds(results.at_operating_point().methods)]
    given = dict(results.filter_thresholds)
    default = given.pop("default", 0)
    shown = {name: given[name] for name in species_order(results, given)}
    shown["Any other class"] = default
    index = pd.MultiIndex.from_product([shown, [""]], names=["class", "method"])
    values = pd.DataFrame({"filter": list(map(score_words, shown.values()))}, index)
    glossary = Metrics()
    glossary.describe("filter", "Threshold", "", FACT, "the lowest score that the filter keeps")
    advice = "To try other thresholds, run again without --filter; to choose new ones, run sweep."
    return [Table("The filter's thresholds", values, glossary), advice]


def _to_publish(results: Results) -> list[Any]:
    """A lone model has these in its answer."""
    if len(results.methods) < 2 or not (results.is_overview and "detection" in results.keys):
        return []
    every = {method.name: answer.usual_figures(method) for method in results.methods}
    rows = {name: {key: value for key, (_, value) in own.items()} for name, own in every.items()}
    glossary = Metrics({key: metric for own in every.values() for key, (metric, _) in own.items()})
    if not glossary.described:
        return []
    values = pd.DataFrame(list(rows.values()), pd.Index(rows, name="method"))
    parts: list[Any] = [Table(f"To publish, {threshold_words(results)}", values, glossary, True)]
    if "mota" in values and results.keeps_every_box:
        parts.append(
            "Papers score tracking with every box kept, however faint. So these differ from the "
            f"figures above, which are at a threshold. {answer.WHOSE_MOTA}"
        )
    return parts


def _found_by_species(results: Results, tables: list[Table]) -> list[Chart]:
    """The shares among the columns of the table by species."""
    charts = []
    for table in tables:
        shares = [key for key in ("recall", "precision") if key in table.values] or ["ap"]
        for key in shares:
            values, metric = table.values[key].unstack("method"), table.glossary[key]
            names = species_order(results, values.index)
            columns = {m.name: values.reindex(names, columns=[m.name]) for m in results.methods}
            where = (
                curve_words(results.methods)
                if key == "ap"
                else threshold_words(results.at_operating_point())
            )
            title = f"{metric.label} by species, {where}: the {SHARES[key]}"
            charts.append(by_row(title, metric.label, names, columns, high=1))
    return charts


def _groups(results: Results, findings: list[Finding]) -> Section:
    point = results.at_operating_point()
    charts = groups.charts(point)
    about = f"Scored {threshold_words(point)}. A bar is a 95% interval." if charts else ""
    return Section(
        "groups",
        f"By {results.settings.grouping}",
        [*map(str, findings), about, charts, Numbers(groups.tables(point))],
    )


def _details(results: Results) -> list[Section]:
    """Each mode's own tables, at the operating point. Detection has whole curves too."""
    point, sections = results.at_operating_point(), []
    if spans := intervals.tables(point):
        meaning = (
            "How much each figure might change on other data like these. A difference whose "
            "interval holds 0 may be chance."
        )
        sections.append(Section("intervals", "Certainty", [meaning, *spans], results.is_overview))
    for mode in sorted(MODES.values(), key=lambda mode: mode.last_on_page):
        if mode.key in shown_keys(results):
            shown = results if mode.key == "detection" else point
            if mode.is_of_tracks and results.is_overview:
                shown = replace(point, methods=list(filter(is_tracked, point.methods)))
            presenter = presenter_of(results, mode.key)
            charts = [] if mode.key == "counts" and results.has_truth else presenter.charts(results)
            if mode.is_of_tracks or mode.key == "clearmot":
                charts += _by_sequence(shown, mode.key)
            parts = [charts, *presenter.tables(shown)]
            sections.append(Section(mode.key, f"{mode.title}, in full", parts, results.is_overview))
    return sections


def _by_sequence(results: Results, key: str) -> list[Chart]:
    """A mode's chief figure for each sequence, the worst first."""
    metric = headline_of(results, key)[0]
    values = (
        by_method(results, key, lambda scores: scores.sequences)[metric]
        .unstack("method")
        .astype(float)
    )
    values, label = (
        values.iloc[values.min(axis=1).fillna(1).argsort(kind="stable")],
        glossary_of(results, key)[metric].label,
    )
    columns = {method.name: values[method.name] for method in results.methods}
    return [
        by_row(f"{label} by sequence, the lowest first", label, list(values.index), columns, high=1)
    ]


def _for_page(parts: Sequence[Any]) -> list[Any]:
    """The parts that have anything to show. A metric is explained under its first table."""
    shown, explained = list[Any](), list[Metric]()
    for part in filter(None, parts):
        if isinstance(part, Numbers):
            tables, has_charts = _for_page(part.tables), any(isinstance(p, Charts) for p in shown)
            shown += [Numbers(tables)] if tables and has_charts else tables
        elif isinstance(part, Table):
            shown += [_page_table(block, explained) for block in _in_blocks(part)]
            explained += part.metrics
        elif isinstance(part, list):
            shown.append(with_one_legend(part))
        else:
            shown.append(part)
    return shown


def with_one_legend(charts: list[Chart]) -> Charts:
    """The charts, and one legend for all if each of its colours and dashes has one meaning."""
    charts = [part for chart in charts for part in svg.in_parts(chart)]
    labelled = [series for chart in charts for series in chart.series if series.label]
    by_look = {(s.label, s.colour, s.dash, s.kind == "specks"): s for s in labelled}
    is_shared = (
        len({key[0] for key in by_look}) == len({key[1:] for key in by_look}) == len(by_look)
    )
    return Charts(charts, list(by_look.values()) if is_shared else [])


def _in_blocks(table: Table) -> list[Table]:
    """A table in the order to show, as several if it has too many columns for a sheet of paper."""
    if table.is_summary:
        return [table]
    is_by_species = table.values.index.names[0] == "class"
    if table.metrics[0].better != FACT and not (table.is_ordered or is_by_species):
        table = table.worst_first()
    columns = np.arange(min(len(table.metrics), MOST_COLUMNS))
    printed = replace(table, values=table.values.iloc[:MOST_ROWS, columns]).shown()
    characters = sum(max(map(len, column), default=0) for column in printed)
    blocks = math.ceil(max(len(columns) / COLUMNS_ABREAST, characters / CHARACTERS_ABREAST))
    first, *others = (
        replace(table, values=table.values.iloc[:, block])
        for block in np.array_split(columns, min(blocks, len(columns)))
    )
    return [first, *(replace(block, title=f"{table.title}, continued") for block in others)]


def _page_table(table: Table, explained: list[Metric]) -> PageTable:
    row_count, table = len(table.values), replace(table, values=table.values.iloc[:MOST_ROWS])
    return PageTable(
        title=table.title,
        is_summary=table.is_summary,
        name_headings=[_HEADINGS.get(name, name) for name in table.row_names],
        row_names=table.row_names.to_numpy().tolist(),
        metrics=table.metrics,
        columns=table.shown(),
        rows_left_out=row_count - len(table.values),
        to_explain=[metric for metric in table.metrics if metric not in explained],
    )


# Fill the page's template, which sees nothing but the view.

LONGEST_NAME = 80


def render(page: Page) -> str:
    templates = Environment(
        loader=PackageLoader("viame_score.report.page", ""),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["name"] = partial(svg.shortened, most=LONGEST_NAME)
    templates.filters["kind"] = lambda part: type(part).__name__
    templates.filters["with_one_legend"] = with_one_legend
    templates.globals["box_colours"] = gallery.KEY
    templates.filters["svg"] = svg.svg_of
    return templates.get_template("report.html").render(vars(page))
