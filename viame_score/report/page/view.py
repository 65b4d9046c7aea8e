"""What the page shows, as plain words and lists. The template computes nothing."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version

from viame_score.core.metrics import FACT, Metric
from viame_score.core.modes import MODES
from viame_score.core.results import Results
from viame_score.core.version import __version__
from viame_score.report import comparison, groups
from viame_score.report.page.figures import Figure, embedded
from viame_score.report.page.summary import Answer, cards
from viame_score.report.presenter import Picture, presenter_of, shown_keys
from viame_score.report.tables import Table
from viame_score.report.wording import threshold_words

LIBRARIES = ("pycocotools", "motmetrics", "shapely", "scipy", "numpy", "pandas")
# These keep the page under 5 MB and within a sheet of paper's width; the CSV files hold the rest.
MOST_ROWS, MOST_COLUMNS = 4_000, 14


@dataclass(frozen=True)
class PageTable:
    title: str
    is_summary: bool
    name_headings: list[str]
    row_names: list[list[str]]  # for each row, a name under each of those headings
    metrics: list[Metric]
    columns: list[list[str]]  # for each metric, its printed value in each row
    rows_left_out: int
    to_explain: list[Metric]  # those that no summary above it has explained


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    figures: list[Figure]
    parts: list[PageTable | str]  # plain text is a paragraph


@dataclass(frozen=True)
class Page:
    methods: list[str]
    threshold: str
    cards: dict[str, dict[str, Answer]]  # by question, then by method
    verdicts: dict[str, dict[str, list[str]]]
    notes: list[str]
    sections: list[Section]
    frames_paired_by: list[str]
    signature: str
    versions: dict[str, str]
    neutral: str = FACT  # the direction that is not worth stating


def page_of(results: Results, pictures: Mapping[str, list[Picture]]) -> Page:
    """The page of the `results`, with a section for each mode, and its `pictures` by result key."""
    sections = []
    if intervals := comparison.tables(results):
        meaning = (
            "How much each figure might change on other sequences like these. A difference whose "
            "interval holds 0 may be chance."
        )
        sections.append(Section("intervals", "Certainty", [], _parts([meaning, *intervals])))
    figures = embedded(pictures)
    for mode in sorted(MODES.values(), key=lambda mode: mode.last_on_page):
        if mode.key in shown_keys(results):
            parts = _parts(presenter_of(mode.key).tables(results))
            sections.append(Section(mode.key, mode.title, figures.get(mode.key, []), parts))

    if by_group := groups.tables(results):
        title = f"By {results.settings.by}"
        sections.append(Section("groups", title, figures.get("groups", []), _parts(by_group)))

    ways = (method.frames_paired_by for method in results.methods)
    versions = {"viame-score": __version__, "Python": platform.python_version()}
    return Page(
        methods=[method.name for method in results.methods],
        threshold=threshold_words(results.settings),
        cards=cards(results),
        verdicts=comparison.verdicts(results),
        notes=results.notes,
        sections=sections,
        frames_paired_by=list(dict.fromkeys(filter(None, ways))),
        signature=results.signature,
        versions=versions | {name: version(name) for name in LIBRARIES},
    )


def _parts(tables: Sequence[Table | str]) -> list[PageTable | str]:
    parts: list[PageTable | str] = []
    explained: list[Metric] = []
    for table in tables:
        if isinstance(table, str):
            parts.append(table)
            continue
        if table.is_summary:
            explained += table.metrics
        parts.append(_page_table(table, explained))
    return parts


def _page_table(table: Table, explained: list[Metric]) -> PageTable:
    row_count = len(table.values)
    if not table.is_summary:
        if table.metrics[0].better != FACT and not table.is_ordered:
            table = replace(table.worst_first(), title=f"{table.title}, worst first")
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
