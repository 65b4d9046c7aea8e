"""Where the models err: the worst videos or images, and when in each."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd

from viame_score.core.arrays import Floats
from viame_score.core.errors import counted
from viame_score.core.results import Method, Results, records
from viame_score.core.tally import take
from viame_score.report.review import review_paths
from viame_score.report.wording import clock, threshold_words
from viame_score.scorers.detection.places import Stretch, stretches_of

MOST_PLACES, STRIP_CELLS, STRIP_HEIGHT = 100, 60, 16
# What a stretch is mostly of, from the true and the computed class.
CAUSES = {
    "missed": "missed {true}",
    "wrong_class": "{true} taken for {name}",
    "wrong_class_and_loose": "loose boxes that take {true} for {name}",
    "loose_box": "loose boxes on {true}",
    "duplicate": "second boxes on {true}",
    "background": "background taken for {name}",
}


@dataclass(frozen=True)
class Row:
    names: list[str]
    counts: list[int]  # all wrong boxes; and the misses, false alarms and wrong names
    lines: list[str]  # its worst stretches, or for an image its cause
    file: str  # to open in DIVE, if there is one
    strip: str = ""  # an SVG path of the wrong boxes along the video


@dataclass(frozen=True)
class Where:
    title: str
    headings: list[str]
    rows: list[Row]
    places_left_out: int
    has_strips: bool


def where_of(results: Results) -> Where | None:
    """The places with most wrong boxes at the operating point, each with every model's row."""
    if "detection" not in results.keys:
        return None
    point = results.at_operating_point()
    files = [review_paths(results, method) for method in results.methods]
    rows, left_out = (_images if results.is_of_stills else _videos)(point.methods, files)
    unit = "Image" if results.is_of_stills else "Video"
    title = f"{unit}s by all their wrong boxes, {threshold_words(point)}"
    headings = [unit, "Model"][: 1 + (len(results.methods) > 1)]
    rows = [replace(row, names=row.names[: len(headings)]) for row in rows]
    return Where(title, headings, rows, left_out, not results.is_of_stills)


def _videos(methods: list[Method], files: list[dict[str, Path]]) -> tuple[list[Row], int]:
    tables = {}
    for number, method in enumerate(methods):
        scores = method["detection"]
        table = scores.sequences[["fn", "fp"]].assign(**scores.where["footage"])
        tables[number] = table.assign(
            wrong=table["fn"] + table["fp"] + table["wrong_names"]
        ).rename_axis("name")
    every = pd.concat(tables, names=["model"])
    by_video = every.groupby(level="name", sort=False).agg(
        {"wrong": "max", "first": "min", "last": "max"}
    )
    worst = by_video.sort_values("wrong", ascending=False, kind="stable")[:MOST_PLACES]

    rows = []
    for name, _, first, last in worst.itertuples():
        own = {
            n: records(table.loc[[name]])[0] for n, table in tables.items() if name in table.index
        }
        cells = {n: _along(methods[n], row["sequence"], first, last) for n, row in own.items()}
        for n, row in own.items():
            tally = methods[n]["detection"].where
            stretches = take(tally["stretches"], tally["stretches"]["sequence"] == row["sequence"])
            lines = [_line(s, methods[n], row["fps"]) for s in stretches_of(tally, stretches)]
            counts = [row[key] for key in ("wrong", "fn", "fp", "wrong_names")]
            strip = _strip(cells[n], max(map(max, cells.values())))
            rows.append(Row([name, methods[n].name], counts, lines, _file(files[n], name), strip))
    return rows, len(by_video) - len(worst)


def _along(method: Method, sequence: int, first: int, last: int) -> Floats:
    """The wrong boxes on a frame, in each of some even parts of a video."""
    table = method["detection"].where["wrong frames"]
    table, frames = take(table, table["sequence"] == sequence), max(int(last) - int(first), 0) + 1
    size = min(frames, STRIP_CELLS)
    cell = ((table["number"] - first) / frames * size + 1e-9).astype(int).clip(0, size - 1)
    return np.bincount(cell, table["boxes"], size) / np.diff(
        np.ceil(np.linspace(0, frames, size + 1))
    )


def _strip(cells: Floats, tallest: float) -> str:
    """
    >>> _strip(np.array([0, 2, 1]), tallest=2)
    'M20,16v-16h20v16zM40,16v-8h20v8z'
    """
    width, heights = STRIP_CELLS / len(cells), np.ceil(STRIP_HEIGHT * cells / (tallest or 1))
    return "".join(
        f"M{cell * width:.3g},{STRIP_HEIGHT}v-{height:g}h{width:.3g}v{height:g}z"
        for cell, height in enumerate(heights)
        if height
    )


def _images(methods: list[Method], files: list[dict[str, Path]]) -> tuple[list[Row], int]:
    by_image: dict[str, list[Row]] = defaultdict(list)
    for method, paths in zip(methods, files, strict=True):
        tally, names = method["detection"].where, method["detection"].sequences.index
        table = tally["worst images"]
        wrong = table["misses"] + table["false_alarms"] + table["wrong_names"]
        table = take(table, np.argsort(-wrong, kind="stable")[:MOST_PLACES])
        for sequence, image in zip(
            names[table["sequence"]], stretches_of(tally, table), strict=True
        ):
            name = f"{sequence}: " * (len(names) > 1) + (image.image or f"frame {image.first}")
            counts = [image.misses, image.false_alarms, image.wrong_names]
            by_image[name].append(
                Row(
                    [name, method.name],
                    [sum(counts), *counts],
                    [_cause(image, method)],
                    _file(paths, sequence),
                )
            )
    worst = sorted(by_image.values(), key=lambda rows: -max(row.counts[0] for row in rows))
    return list(chain(*worst[:MOST_PLACES])), 0


def _file(paths: dict[str, Path], sequence: str) -> str:
    return paths[sequence].as_posix() if sequence in paths else ""


def _line(stretch: Stretch, method: Method, fps: float | None) -> str:
    when = f"Frames {stretch.first} to {stretch.last}"
    when += f" ({clock(stretch.first, fps)} to {clock(stretch.last, fps)})" if fps else ""
    counts = [
        counted(stretch.misses, "miss", "misses"),
        counted(stretch.false_alarms, "false alarm"),
        counted(stretch.wrong_names, "wrong name"),
    ]
    found = ", ".join(words for words in counts if not words.startswith("0"))
    return f"{when}: {found}. {_cause(stretch, method)}"


def _cause(stretch: Stretch, method: Method) -> str:
    true, name = (method["detection"].shown.get(key) for key in (stretch.true_name, stretch.name))
    cause = stretch.cause if stretch.cause != "missed" or true else "background"
    return f"Mostly {CAUSES[cause].format(true=true or 'an animal', name=name)}."
