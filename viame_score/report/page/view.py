"""What the page shows, in the order of its reader's questions. The template computes nothing."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import partial
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from viame_score.core.metrics import FACT, Metric, Metrics
from viame_score.core.modes import MODES
from viame_score.core.results import Results
from viame_score.core.version import __version__
from viame_score.report import answer, groups, verdict
from viame_score.report.answer import Answer
from viame_score.report.charts import Chart, by_row, first_rows
from viame_score.report.modes.counts import worst_counts
from viame_score.report.page import errors, svg
from viame_score.report.page.slider import slider_of
from viame_score.report.page.where import where_of
from viame_score.report.presenter import headline_of, is_tracked, openings, presenter_of, shown_keys
from viame_score.report.tables import Numbers, Table, by_method, glossary_of, species_order
from viame_score.report.wording import (
    account_lines,
    accounts_of,
    curve_words,
    terms_in,
    threshold_words,
)

LIBRARIES = ("pycocotools", "motmetrics", "shapely", "scipy", "numpy", "pandas")
# These keep the page small and within a sheet of paper's width; the CSV files hold the rest.
MOST_ROWS, MOST_COLUMNS, MOST_SUSPECTS = 300, 14, 12
FEW_ROWS = 7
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
class Page:
    title: str
    methods: list[str]
    lead: str
    verdicts: list[str]
    answers: dict[str, list[Answer]]  # by method
    picture: Chart | None  # beside those
    terms: list[tuple[str, str]]  # that they use, with their meanings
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
    questions = _questions(results, images, suspects) if results.has_truth else []
    findings = groups.findings(results.at_operating_point())
    sections = [*questions, *_details(results), _groups(results, findings)]
    sections.sort(key=lambda section: section.is_folded)
    ways = (method.frames_paired_by for method in results.methods)
    versions = {"viame-score": __version__, "Python": platform.python_version()}
    is_plain = not results.has_truth or not {"sweep", "clearmot", "estimate"}.isdisjoint(
        results.keys
    )
    lead, picture = "" if is_plain else answer.lead(results), _first_picture(results, sections)
    verdicts = [*openings(results), *verdict.verdicts(results)]
    verdicts += findings if len(results.methods) == 1 else []
    answers = {method.name: answer.answers(results, method) for method in results.methods}
    return Page(
        title="Scores of" if results.has_truth else "Counts by",
        methods=[method.name for method in results.methods],
        lead=lead,
        verdicts=verdicts,
        answers=answers,
        picture=picture,
        terms=terms_in(" ".join([lead, *verdicts, *chain(*chain(*answers.values()))])),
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
    first = ["models", "species", *results.keys, "groups"]
    for section in sorted(
        (s for s in sections if s.anchor in first), key=lambda s: first.index(s.anchor)
    ):
        for part in section.parts:
            if isinstance(part, list) and part:
                return (
                    first_rows(part[0], FEW_ROWS)
                    if len(part[0].y.names) > FEW_ROWS
                    else part.pop(0)
                )
    return None


def _questions(
    results: Results, images: Path | None, suspects: pd.DataFrame | None
) -> list[Section]:
    point, has_boxes = results.at_operating_point(), "detection" in results.keys
    counts = presenter_of(results, "counts").charts(point) if "counts" in results.keys else []
    by_species = answer.by_species(results)
    found = _found_by_species(results, by_species) if has_boxes else []
    where = [where_of(results)] if has_boxes or not counts else worst_counts(point)
    to_check, pictures = _suspects(suspects), []
    if images and has_boxes:
        from viame_score.report.page import gallery

        cropper = gallery.Cropper(images)
        pictures = gallery.of_errors(point, cropper)
        if to_check and suspects is not None:
            to_check += gallery.of_suspects(point, suspects[:MOST_SUSPECTS], cropper)
    return [
        Section("species", "Which species?", [[*found, *counts], Numbers(by_species)]),
        Section("threshold", "At what threshold?", [slider_of(results)]),
        Section(
            "models", "Which model?", [*verdict.charts(results), Numbers(verdict.tables(results))]
        ),
        Section("where", "Where are the errors?", list(where)),
        Section("lengths", "How well measured?", errors.length_parts(point) if has_boxes else []),
        Section("why", "Why?", errors.why_parts(results) if has_boxes else []),
        Section("pictures", "Pictures", list(pictures)),
        Section("suspects", "Is the truth wrong?", to_check),
    ]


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


def _suspects(suspects: pd.DataFrame | None) -> list[Any]:
    if suspects is None or suspects.empty:
        return []
    rows, glossary = suspects[:MOST_SUSPECTS], Metrics()
    glossary.describe(
        "evidence",
        "Evidence",
        ".2f",
        FACT,
        "higher for surer and longer tracks, and where models agree",
    )
    index = {
        "place": rows["image"].where(
            rows["image"] != "", rows["sequence"] + ", frame " + rows["frame"].astype(str)
        ),
        "the truth has": rows["truth_class"].fillna("nothing"),
        "the model says": rows["class"],
        "method": rows["models"],
    }
    values = rows[["evidence"]].set_axis(pd.MultiIndex.from_frame(pd.DataFrame(index)))
    about = (
        "A sure box where the truth has nothing, or has another species, is often a slip in the "
        f"truth. suspects.csv lists all {len(suspects):,} such tracks, the surest first. Look at "
        "them in DIVE before you change anything."
    )
    return [about, Table("The first to check", values, glossary, is_ordered=True)]


def _groups(results: Results, findings: list[str]) -> Section:
    point = results.at_operating_point()
    charts = groups.charts(point)
    about = f"Scored {threshold_words(point)}. A bar is a 95% interval." * bool(charts)
    return Section(
        "groups",
        f"By {results.settings.grouping}",
        [*findings, about, charts, Numbers(groups.tables(point))],
    )


def _details(results: Results) -> list[Section]:
    """Each mode's own tables, at the operating point. Detection has whole curves too."""
    point, sections = results.at_operating_point(), []
    if intervals := verdict.interval_tables(point):
        meaning = (
            "How much each figure might change on other data like these. A difference whose "
            "interval holds 0 may be chance."
        )
        sections.append(
            Section("intervals", "Certainty", [meaning, *intervals], results.is_overview)
        )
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
            tables, has_charts = _for_page(part.tables), any(isinstance(p, list) for p in shown)
            shown += [Numbers(tables)] if tables and has_charts else tables
        elif isinstance(part, Table):
            shown.append(_page_table(part, explained))
            explained += shown[-1].metrics
        else:
            shown.append(part)
    return shown


def _page_table(table: Table, explained: list[Metric]) -> PageTable:
    row_count = len(table.values)
    if not table.is_summary:
        is_by_species = table.values.index.names[0] == "class"
        if table.metrics[0].better != FACT and not (table.is_ordered or is_by_species):
            table = table.worst_first()
        table = replace(table, values=table.values.iloc[:MOST_ROWS, :MOST_COLUMNS])
    return PageTable(
        title=table.title,
        is_summary=table.is_summary,
        name_headings=list(table.row_names),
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
    templates.filters["svg"] = svg.svg_of
    return templates.get_template("report.html").render(vars(page))
