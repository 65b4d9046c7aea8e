"""What a presenter is: one mode's tables, files and pictures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from viame_score.core.modes import MODE_OF_KEY
from viame_score.core.outputs import Files, file_names
from viame_score.core.results import Method, Results
from viame_score.core.settings import RocStyle
from viame_score.report.charts import Chart
from viame_score.report.tables import Table, overall_keys


class Picture(NamedTuple):
    file_name: str  # which may be in a folder

    png: bytes


def no_pictures(results: Results, roc_style: RocStyle) -> list[Picture]:
    """For a mode that draws nothing."""
    return []


Drawing = Callable[[], list[Picture]]  # it may be sent to a worker, and so must pickle


def no_drawings(results: Results) -> list[Drawing]:
    """For a mode that has no pictures of single classes."""
    return []


def no_charts(results: Results) -> list[Chart]:
    """For a mode whose section of the page has only tables."""
    return []


def leading(*keys: str) -> Callable[[Results], Sequence[str]]:
    return lambda results: keys


@dataclass(frozen=True)
class Presenter:
    """Its tables are printed, its files are written, and its pictures are written too.

    Its tables and charts make the mode's section of the page.
    """

    tables: Callable[[Results], Sequence[Table | str]]  # plain text is a paragraph
    files: Callable[[Results], Files]
    pictures: Callable[[Results, RocStyle], list[Picture]] = no_pictures
    # The overall metrics by which groups and methods are compared; by default the first few.
    headline: Callable[[Results], Sequence[str]] = field(default=leading())
    charts: Callable[[Results], list[Chart]] = no_charts
    class_drawings: Callable[[Results], list[Drawing]] = no_drawings
    # Sentences that open the printed results and the page.
    opening: Callable[[Results], Sequence[str]] = field(default=leading())


def presenter_of(results: Results, key: str) -> Presenter:
    """Counts without a truth have no errors to show, and so a presenter of their own."""
    return import_module(
        f"viame_score.report.modes.{key if results.has_truth else 'season'}"
    ).PRESENTER


def openings(results: Results) -> list[str]:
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
