"""The tables and files of `kwant`."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ...results import Method, Results
from ...scorers.kwant.hadwav import LINES
from ..files import Files, file_names, method_folders
from ..tables import Table, by_class, summary

KEY = "kwant"
METRICS = [key for keys in LINES.values() for key in keys]
ENGINES = {"builtin": "built-in engine", "kwant": "KWANT's binaries"}


def tables(results: Results) -> list[Table]:
    title = f"KWANT track statistics, matching across classes ({engines(results, KEY)})"
    return [summary(results, KEY, title, METRICS), *by_class(results, KEY, METRICS)]


def files(results: Results) -> Files:
    for method, folder in method_folders(results):
        yield from blocks(method, folder / "kwant.txt")


def blocks(method: Method, path: Path) -> Iterator[tuple[Path, str]]:
    """The HADWAV block, and beside it one for each class."""
    scores = method[KEY]
    yield path, block(scores.overall)
    for name, safe in file_names(scores.classes.index).items():
        yield path.with_name(f"{path.stem}.{safe}{path.suffix}"), block(scores.classes.loc[name])


def block(values: Mapping[str, Any]) -> str:
    """Exactly as `score_tracks --hadwav` prints it."""

    def printed(key: str) -> str:
        if values[key] is None or math.isnan(values[key]):
            return "not computed"
        return format(values[key], ".0f" if key == "detection_fa" else "g")

    lines = (f"  {label}: {', '.join(map(printed, keys))}\n" for label, keys in LINES.items())
    return "HADWAV Scoring Results:\n" + "".join(lines)


def engines(results: Results, key: str) -> str:
    return " and ".join(dict.fromkeys(ENGINES[method[key].engine] for method in results.methods))
