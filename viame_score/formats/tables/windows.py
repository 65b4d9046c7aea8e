"""The stretches of each video that were read: `sequence,first,last` rows."""

import re
from collections import defaultdict
from pathlib import Path

from viame_score.core.arrays import first_true
from viame_score.core.errors import InputError, quoted
from viame_score.formats.tables.headings import named_columns
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.numbers import is_number
from viame_score.formats.text.sheet import Sheet

Span = tuple[int, int]
_TIME = re.compile(r"time|(?<![a-z])(s|ms|secs?|seconds|mins?|minutes)(?![a-z])", re.IGNORECASE)


def read(path: Path) -> dict[str, list[Span]]:
    """Each video's first and last frames, as the file spells its name. It may have several."""
    body, (name_column, first_column, last_column) = _below_header(
        Sheet.parse(read_text(path), path)
    )
    if not len(body):
        raise InputError(f"{path}: the windows file lists no window (sequence,first,last).")
    cells = body.cells()
    names = cells.words(name_column)
    first = cells.typed_integers(first_column, "the first frame number")
    last = cells.typed_integers(last_column, "the last frame number")
    cells.refuse(names == "", "the sequence is not named")
    if (first > last).any():
        row = first_true(first > last)
        raise cells.error(row, f"the first frame, {first[row]}, is after the last, {last[row]}")
    windows = defaultdict(list)
    for name, start, stop in zip(names, first.tolist(), last.tolist(), strict=True):
        windows[name].append((start, stop))
    return dict(windows)


def _below_header(sheet: Sheet) -> tuple[Sheet, tuple[int, int, int]]:
    """The rows, and their three columns: by name, or else the first three."""
    heading = sheet.first_rows()
    for index, row in enumerate(heading):
        named = named_columns(row, "sequence", "first", "last")
        if "first" in named and "last" in named:
            return sheet.below(index), (named.get("sequence", 0), named["first"], named["last"])
    for index, row in enumerate(heading):
        if len(row) > 2 and all(map(_TIME.search, row[1:3])):
            raise sheet.error(index, f"{quoted(row[1])} is a time; give frame numbers")
        if len(row) > 2 and row[2] and re.search(r"\d", row[1] + row[2]):
            if any(map(is_number, row[3:])):
                raise sheet.error(
                    index, "with more than two numbers, a header must name first and last"
                )
            return sheet[index:], (0, 1, 2)
    return sheet[:0], (0, 1, 2)
