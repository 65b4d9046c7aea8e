"""The tables and files of `kwant`."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from viame_score.core.outputs import Files, file_names
from viame_score.core.results import Method, Results
from viame_score.report.presenter import Presenter, leading, method_folders
from viame_score.report.tables import Table, by_class, summary
from viame_score.scorers.stock.programs import LINES

KEY = "kwant"
_ENGINES = {"builtin": "built-in engine", "kwant": "KWANT's binaries"}


def hadwav_blocks(method: Method, path: Path) -> Files:
    """A method's HADWAV block, and beside it one for each class."""
    scores = method.kwant
    yield path, _block(scores.overall)
    for name, safe in file_names(scores.classes.index).items():
        yield path.with_name(f"{path.stem}.{safe}{path.suffix}"), _block(scores.classes.loc[name])


def engines(results: Results, key: str) -> str:
    """Which engine gave a mode's results, in words."""
    each = (method.roc if key == "roc" else method.kwant for method in results.methods)
    return " and ".join(dict.fromkeys(_ENGINES[scores.engine] for scores in each))


def _block(values: Mapping[str, Any]) -> str:
    """Exactly as `score_tracks --hadwav` prints it."""

    def printed(key: str) -> str:
        if values[key] is None or math.isnan(values[key]):
            return "not computed"
        return format(values[key], ".0f" if key == "detection_fa" else "g")

    lines = (f"  {label}: {', '.join(map(printed, keys))}\n" for label, keys in LINES.items())
    return "HADWAV Scoring Results:\n" + "".join(lines)


def _tables(results: Results) -> list[Table]:
    title = f"KWANT track statistics, matching across classes ({engines(results, KEY)})"
    return [summary(results, KEY, title), *by_class(results, KEY)]


def _files(results: Results) -> Files:
    for method, folder in method_folders(results):
        yield from hadwav_blocks(method, folder / "kwant.txt")


PRESENTER = Presenter(
    _tables,
    _files,
    headline=leading("track_pd", "track_fa"),
    take_away=lambda results: {"kwant.txt": "the figures as KWANT prints them"},
)
