"""What a presenter is: one mode's tables, files and pictures."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from viame_score.core.files import Files, file_names
from viame_score.core.results import Method, Results
from viame_score.report.roc_style import RocStyle
from viame_score.report.tables import Table


class Picture(NamedTuple):
    file_name: str
    caption: str  # on the page
    png: bytes


def no_pictures(results: Results, roc_style: RocStyle) -> list[Picture]:
    """For a mode that draws nothing."""
    return []


@dataclass(frozen=True)
class Presenter:
    """Its tables are printed, its files are written, and its pictures are written too.

    The tables and pictures also make the mode's section of the page.
    """

    tables: Callable[[Results], Sequence[Table | str]]  # plain text is a paragraph
    files: Callable[[Results], Files]
    pictures: Callable[[Results, RocStyle], list[Picture]] = no_pictures


def presenter_of(key: str) -> Presenter:
    """The presenter of the mode with this result `key`."""
    return import_module(f"viame_score.report.modes.{key}").PRESENTER


def method_folders(results: Results) -> list[tuple[Method, Path]]:
    """Where the files that belong to each method of the `results` go."""
    if len(results.methods) == 1:
        return [(results.methods[0], Path())]
    names = file_names(method.name for method in results.methods)
    return [(method, Path(names[method.name])) for method in results.methods]
