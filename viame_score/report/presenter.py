"""What a presenter is: one mode's tables, files and pictures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from viame_score.core.metrics import HIGH, LOW, Metric
from viame_score.core.modes import MODE_OF_KEY
from viame_score.core.outputs import Files, file_names
from viame_score.core.results import Method, Results
from viame_score.core.settings import RocStyle
from viame_score.report.charts import Chart
from viame_score.report.tables import Table, overall_keys
from viame_score.report.wording import Finding


class Wishes(NamedTuple):
    """How a user wants a folder written."""

    roc_style: RocStyle = RocStyle()
    all_files: bool = False
    images: Path | None = None  # the footage, for the page's pictures of errors


# By a picture's file name, which may be in a folder: how to draw it.
Pictures = Mapping[str, Callable[[], bytes]]


class Answer(NamedTuple):
    """One figure of the first screen."""

    question: str
    figure: str
    words: str  # which follow the figure, to make a sentence
    # Beside other models, it is one cell of a row, if the row has a meaning.
    meaning: str = ""
    remark: str = ""  # under the figure
    merit: float | None = None  # higher is better

    @classmethod
    def of(cls, metric: Metric, value: float | None) -> Answer:
        merit = None
        if value is not None and metric.better in (HIGH, LOW):
            merit = value if metric.better == HIGH else -value
        words = f"({metric.meaning})."
        return cls(metric.label, metric.show(value), words, metric.meaning, merit=merit)


def leading(*keys: str) -> Callable[[Results], Sequence[str]]:
    return lambda results: keys


@dataclass(frozen=True)
class Presenter:
    """Its tables are printed, and with its charts they make its section of the page."""

    tables: Callable[[Results], Sequence[Table | str]]  # plain text is a paragraph
    files: Callable[[Results], Files]
    pictures: Callable[[Results, Wishes], Pictures] = field(default=lambda results, wishes: {})
    # The overall metrics by which groups and methods are compared; by default the first few.
    headline: Callable[[Results], Sequence[str]] = field(default=leading())
    charts: Callable[[Results], list[Chart]] = field(default=lambda results: [])
    class_files: Callable[[Results], Files] = field(default=lambda results: [])
    # A mode that is not about finding animals has its own first screen.
    opening: Callable[[Results], Sequence[Finding]] = field(default=lambda results: [])
    answers: Callable[[Results, Method], list[Answer]] = field(default=lambda results, method: [])
    # The files that a user goes on to use, with what each holds.
    take_away: Callable[[Results], Mapping[str, str]] = field(default=lambda results: {})


def presenter_of(results: Results, key: str) -> Presenter:
    """Counts without a truth have no errors to show, and so a presenter of their own."""
    return import_module(
        f"viame_score.report.modes.{key if results.has_truth else 'season'}"
    ).PRESENTER


def openings(results: Results) -> list[Finding]:
    """The sentences with which the modes open."""
    return [words for key in results.keys for words in presenter_of(results, key).opening(results)]


def headline_of(results: Results, key: str) -> list[str]:
    """The metrics that sum up a mode."""
    return list(presenter_of(results, key).headline(results)) or overall_keys(results, key)[:4]


def is_tracked(method: Method) -> bool:
    """Whether its figures of tracking have any ground."""
    return method.has_tracks and method.survey == "video"


def shown_keys(results: Results) -> list[str]:
    """The modes to show. `all` leaves out tracking where there is none."""
    hides_tracks = results.is_overview and not any(map(is_tracked, results.methods))
    return [key for key in results.keys if not (hides_tracks and MODE_OF_KEY[key].is_of_tracks)]


def method_folders(results: Results) -> list[tuple[Method, Path]]:
    """Each method, and the folder for its own files."""
    if len(results.methods) == 1:
        return [(results.methods[0], Path())]
    names = file_names(method.name for method in results.methods)
    return [(method, Path(names[method.name])) for method in results.methods]
