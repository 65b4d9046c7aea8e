"""What the page shows, in the order of its reader's questions. The template computes nothing."""

import platform
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from viame_score.core.metrics import FACT, Metric
from viame_score.core.modes import MODES
from viame_score.core.results import Results
from viame_score.core.version import __version__
from viame_score.report import answer, groups, verdict
from viame_score.report.answer import Answer
from viame_score.report.modes.counts import worst_counts
from viame_score.report.page import errors, svg
from viame_score.report.page.errors import where_of
from viame_score.report.page.slider import slider_of
from viame_score.report.presenter import is_tracked, openings, presenter_of, shown_keys
from viame_score.report.tables import Table
from viame_score.report.terminal import printable
from viame_score.report.wording import account_lines, accounts_of

LIBRARIES = ("pycocotools", "motmetrics", "shapely", "scipy", "numpy", "pandas")
# These keep the page under 5 MB and within a sheet of paper's width; the CSV files hold the rest.
MOST_ROWS, MOST_COLUMNS = 1_000, 14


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
    methods: list[str]
    lead: str
    verdicts: list[str]
    answers: dict[str, list[Answer]]  # by method
    notes: list[str]
    sections: list[Section]
    given: dict[str, str]
    accounts: dict[str, list[str]]  # by side, in full
    day: str
    frames_paired_by: list[str]
    signature: str
    versions: dict[str, str]
    neutral: str = FACT  # the direction that is not worth stating


def page_of(results: Results, images: Path | None) -> Page:
    sections = [*_questions(results, images), *_details(results)]
    ways = (method.frames_paired_by for method in results.methods)
    versions = {"viame-score": __version__, "Python": platform.python_version()}
    is_plain = not results.has_truth or not {"sweep", "clearmot", "estimate"}.isdisjoint(
        results.keys
    )
    return Page(
        methods=[method.name for method in results.methods],
        lead="" if is_plain else answer.lead(results),
        verdicts=[*openings(results), *verdict.verdicts(results)],
        answers={method.name: answer.answers(results, method) for method in results.methods},
        notes=results.notes,
        sections=[replace(s, parts=_for_page(s.parts)) for s in sections if any(s.parts)],
        given=results.given,
        accounts={side: account_lines(own) for side, own in accounts_of(results).items()},
        day=date.today().isoformat(),
        frames_paired_by=list(dict.fromkeys(filter(None, ways))),
        signature=results.signature,
        versions=versions | {name: version(name) for name in LIBRARIES},
    )


def _questions(results: Results, images: Path | None) -> list[Section]:
    point, has_boxes = results.at_operating_point(), "detection" in results.keys
    if not results.has_truth:
        return [
            Section(
                "groups",
                f"By {results.settings.grouping}",
                [*groups.tables(point), groups.charts(point)],
            )
        ]
    counts = presenter_of(results, "counts").charts(point) if "counts" in results.keys else []
    where = [where_of(results)] if has_boxes or not counts else worst_counts(point)
    sections = [
        Section("species", "Which species?", [*answer.by_species(results), counts]),
        Section("threshold", "At what threshold?", [slider_of(results)]),
        Section("models", "Which model?", verdict.tables(results)),
        Section("where", "Where are the errors?", list(where)),
        Section("lengths", "How well measured?", errors.length_parts(point) if has_boxes else []),
        Section("why", "Why?", errors.why_parts(results) if has_boxes else []),
        Section(
            "groups",
            f"By {results.settings.grouping}",
            [*groups.tables(point), groups.charts(point)],
        ),
    ]
    if images and has_boxes:
        from viame_score.report.page import gallery

        sections.append(Section("pictures", "Pictures", list(gallery.parts(point, images))))
    return sections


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
            charts = [] if mode.key == "counts" else presenter.charts(results)
            parts = [charts, *presenter.tables(shown)]
            sections.append(Section(mode.key, f"{mode.title}, in full", parts, results.is_overview))
    return sections


def _for_page(parts: Sequence[Any]) -> list[Any]:
    shown, explained = [], list[Metric]()
    for part in filter(None, parts):
        if isinstance(part, Table):
            part = _page_table(part, explained)
            explained += part.metrics
        shown.append(part)
    return shown


def _page_table(table: Table, explained: list[Metric]) -> PageTable:
    row_count = len(table.values)
    if not table.is_summary:
        if table.metrics[0].better != FACT and not table.is_ordered:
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
    templates.filters["name"] = _name
    templates.filters["kind"] = lambda part: type(part).__name__
    templates.globals["edges"] = svg.LEFT, svg.RIGHT, svg.TOP, svg.BOTTOM
    templates.filters["svg"] = svg.svg_of
    return templates.get_template("report.html").render(vars(page))


def _name(text: str) -> str:
    if len(text) > LONGEST_NAME:
        half = LONGEST_NAME // 2
        text = f"{text[:half]}\u2026{text[-half:]}"
    return printable(text)
