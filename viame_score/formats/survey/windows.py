"""The stretches of each video that were read: `sequence,first,last` rows, in frames or in time."""

import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from viame_score.core.arrays import Array, Floats, Ints, first_true
from viame_score.core.errors import InputError, quoted
from viame_score.core.formats import Place
from viame_score.formats.headings import Headed, plain
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.sheet import Sheet
from viame_score.formats.text.strings import is_number, matching, plain_number

_FILLER = "(?:read|frames?|number|no|time|in|s|secs?|seconds|mins?|minutes|ms|hours?|hh?mm?ss?)*"
_FIRST = re.compile(f"{_FILLER}(?:first|start|from|begin){_FILLER}")
_LAST = re.compile(f"{_FILLER}(?:last|end|to|stop){_FILLER}")
# What a heading's unit is worth in seconds.
_UNITS = {
    r"(?<![a-z])ms$|millis": 0.001,
    r"mins?$|minutes|^mins?(?![a-z])": 60,
    r"hours?$": 3600,
    r"secs?$|seconds|(?<![a-z])s$|^secs?(?![a-z])": 1,
}
# Excel shows 0:10:00 as 12:10:00 AM, and 0:10:00.5 as 10:00.5. Plain 10:00 could be hours.
_CLOCK = re.compile(r"(?:(\d{1,3}):|(?=\d+:\d\d[.,]))(\d{1,3}):(\d\d?(?:[.,]\d+)?) ?([ap]m)?", re.I)


class End(NamedTuple):
    """One end of a window, as EventMeasure names it."""

    file: str
    frame: int  # the camera's, in that file


class Span(NamedTuple):
    first: float  # from the start of the video's first file
    last: float  # infinite if it was left open
    start: End | None = None
    end: End | None = None


@dataclass(frozen=True)
class Windows:
    spans: dict[str, list[Span]]  # by video, as the file spells it
    in_seconds: bool  # or else in frames
    # The videos that lack a start, and their place in the file.
    blank: dict[str, str] = field(default_factory=dict)


def read(path: Place) -> Windows:
    """A video may have several windows."""
    sheet = Sheet.parse(read_text(path), path)
    table, (name_column, first_column, last_column) = _table(sheet)
    cells = table.cells
    if not len(cells):
        raise InputError(f"{path}: the windows file lists no window (sequence,first,last).")
    is_blank = ~cells.is_stated(first_column)
    lines = zip(cells.words(name_column)[is_blank], cells.line[is_blank], strict=True)
    blank = {name: f"{path}, line {line}" for name, line in lines}

    def part(lines: Ints) -> Headed:
        return Headed(
            table.header, sheet[np.searchsorted(sheet.numbers, lines)].cells(), table.place
        )

    table = part(cells.line[~is_blank])
    cells, names = table.cells, table.cells.words(name_column)
    is_closed = cells.is_stated(last_column)
    if "hasend" in (words := list(map(plain, table.header))):
        is_closed &= cells.words(words.index("hasend")) != "0"
    first, in_seconds = moments(table, first_column, "the first")
    last, last_in_seconds = np.full(len(cells), np.inf), in_seconds
    if is_closed.any():
        last[is_closed], last_in_seconds = moments(
            part(cells.line[is_closed]), last_column, "the last"
        )
    if in_seconds != last_in_seconds:
        raise table.error("one end of the windows is a time, and the other a frame number")
    cells.refuse(names == "", "the sequence is not named")
    if (first > last).any():
        row = first_true(first > last)
        start, end = (cells.words(column)[row] for column in (first_column, last_column))
        raise cells.error(row, f"the first, {start}, is after the last, {end}")
    spans = defaultdict(list)
    starts, ends = (_ends(table, which) for which in ("start", "end"))
    for row, name in enumerate(names):
        end = ends[row] if is_closed[row] else None
        spans[name].append(Span(first[row].item(), last[row].item(), starts[row], end))
    return Windows(dict(spans), in_seconds, blank)


def _ends(table: Headed, which: str) -> list[End | None]:
    words = list(map(plain, table.header))
    if not {f"filename{which}", f"cameraframe{which}"} <= set(words):
        return [None] * len(table.cells)
    files, frames = (table.cells.words(words.index(w + which)) for w in ("filename", "cameraframe"))
    pairs = zip(files, frames, strict=True)
    return [End(file, int(frame)) if file and frame.isdecimal() else None for file, frame in pairs]


def _table(sheet: Sheet) -> tuple[Headed, tuple[int, int, int]]:
    """The rows, and their three columns: by name, or else the first three."""
    rows = sheet.first_rows()
    for index, row in enumerate(rows):
        if _column_like(row, _FIRST) is not None and _column_like(row, _LAST) is not None:
            table = _as_times(Headed.at(sheet, index))
            name = table.survey_roles("video").get("video", table.first_column)
            first, last = (_column_like(table.header, end) or 0 for end in (_FIRST, _LAST))
            return table, (name, first, last)
    for index, row in enumerate(rows):
        if len(row) > 2 and row[2] and any(re.match(r"\W*\d", cell) for cell in row[1:3]):
            if any(map(is_number, row[3:])):
                cause = "with more than two numbers, a header must name first and last"
                raise sheet.error(index, cause)
            header = rows[index - 1] if index and len(rows[index - 1]) > 2 else [""] * 3
            return Headed(header, sheet[index:].cells(), sheet.source), (0, 1, 2)
    return Headed([], sheet[:0].cells(), sheet.source), (0, 1, 2)


def _as_times(table: Headed) -> Headed:
    """EventMeasure's frames are the camera's, in each file, and its times are in minutes."""
    words = list(map(plain, table.header))
    has_both_units = {"timestart", "timeend", "framestart"} <= set(words)
    if not has_both_units or {"period", "periodindex"}.isdisjoint(words):
        return table
    renamed = {"timestart": "start min", "timeend": "end min"}
    renamed |= {"framestart": "camera frame start", "frameend": "camera frame end"}
    return replace(
        table, header=[renamed.get(w, h) for w, h in zip(words, table.header, strict=True)]
    )


def _column_like(header: list[str], pattern: re.Pattern[str]) -> int | None:
    """Frame numbers are exact, so they win over times."""
    columns = [i for i, heading in enumerate(header) if pattern.fullmatch(plain(heading[:40]))]
    return min(columns, key=lambda i: "frame" not in plain(header[i]), default=None)


def is_of_time(table: Headed, column: int) -> bool:
    return bool(_unit(table.header[column]) or matching(table.cells.column(column), ":").any())


def _unit(heading: str) -> float | None:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).lower().strip(" .)]")
    return next((seconds for unit, seconds in _UNITS.items() if re.search(unit, words)), None)


def moments(table: Headed, column: int, what: str) -> tuple[Array, bool]:
    """A column's values, and whether they are seconds."""
    heading = table.header[column].lower()
    if matching(table.cells.column(column), ":").any():
        return _clock_seconds(table, column), True
    if seconds := _unit(table.header[column]):
        return table.cells.numbers(column, f"{what} time") * seconds, True
    if "time" in heading:
        raise table.error(
            f"{quoted(table.header[column])} is a time without a unit. Write H:MM:SS, or end the "
            "heading with sec or min"
        )
    return table.cells.typed_integers(column, f"{what} frame number"), False


def _clock_seconds(table: Headed, column: int) -> Floats:
    seconds = []
    for row, text in enumerate(table.cells.words(column)):
        if not (found := _CLOCK.fullmatch(text)):
            raise table.cells.error(row, f"the time {quoted(text)} is not H:MM:SS")
        hours = int(found[1] or 0)
        if found[4]:
            hours = hours % 12 + 12 * (found[4].lower() == "pm")
        seconds.append(3600 * hours + 60 * int(found[2]) + float(plain_number(found[3])))
    return np.array(seconds)
