"""A reader's table of MaxN: a row per video and class (long), or a column per class (wide)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from viame_score.core.arrays import first_true
from viame_score.core.count_table import CountTable
from viame_score.core.errors import InputError, quoted
from viame_score.core.names import fold
from viame_score.formats.tables.headings import named_columns
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.numbers import is_number
from viame_score.formats.text.sheet import Sheet

_ROLES = ("sequence", "class", "maxn")
_SUM = re.compile(r"\b(total|sum)s?\b")
MOST_ANIMALS = 10**9

# A row of the table, a class and its count.
Entry = tuple[int, str, int]


def read(path: Path) -> list[CountTable]:
    """Each video's counts, from the table at `path`."""
    sheet = Sheet.parse(read_text(path), path, has_comments=False)
    top = _first_row(sheet)
    header = sheet.row(top)
    named = named_columns(header, *_ROLES)
    video = named.get("sequence", 0)
    is_bare = not named and _is_long_row(header)
    cells = (sheet[top:] if is_bare else sheet.below(top)).cells()
    place = f"{path}, line {sheet.numbers[top]}"
    if not len(cells):
        raise InputError(f"{place}: the table of counts has no row below its header.")

    if is_bare or "class" in named:
        entries = _long(cells, named.get("class", 1), named.get("maxn", 2))
    elif "maxn" not in named:
        entries = _wide(cells, header, video, place)
    elif len(_trimmed(header)) == 3 and (video, named["maxn"]) == (0, 2):
        entries = _long(cells, 1, 2)
    else:
        raise InputError(f"{place}: a column has the counts, but none is headed class or species.")
    return _by_video(cells, video, entries)


def _first_row(sheet: Sheet) -> int:
    """The header, or the first row if there is none. Narrower lines above it are titles."""
    rows = [_trimmed(row) for row in sheet.first_rows()]
    usual = max(median(map(len, rows)), 2) if rows else 2
    titled = (i for i, row in enumerate(rows) if len(row) > 1 and named_columns(row, "sequence"))
    first = next(titled, next((i for i, row in enumerate(rows) if len(row) >= usual), None))
    if first is None:
        raise InputError(
            f"{sheet.source}: not a table of counts, which has sequence,class,maxn rows, or a row "
            "for each video and a column for each class."
        )
    return first


def _trimmed(row: list[str]) -> list[str]:
    return row[: max((i + 1 for i, cell in enumerate(row) if cell), default=0)]


def _is_long_row(row: list[str]) -> bool:
    return len(_trimmed(row)) == 3 and bool(row[1]) and not is_number(row[1]) and is_number(row[2])


def _long(cells: Cells, class_column: int, count_column: int) -> Iterator[Entry]:
    names, counts = cells.words(class_column), _counts(cells, count_column, "the count")
    for row, (name, count) in enumerate(zip(names, counts, strict=True)):
        if name:
            yield row, name, count
        elif count:
            raise cells.error(row, "this count has no class")


def _wide(cells: Cells, header: list[str], video: int, place: str) -> Iterator[Entry]:
    for column in range(max(cells.width.max(), len(header))):
        name = header[column] if column < len(header) else ""
        if _SUM.search(fold(name)):
            raise InputError(
                f"{place}: the column {quoted(name)} is a sum, not a class. Remove it."
            )
        if name and column != video:
            counts = _counts(cells, column, f"the count of {name}")
            yield from ((row, name, count) for row, count in enumerate(counts))
        elif column > video:  # R writes row numbers in a nameless column before the others
            cause = f"column {column + 1} has a value, but no class at its head"
            cells.refuse(cells.is_filled(column), cause)


def _counts(cells: Cells, column: int, what: str) -> list[int]:
    values = cells.typed_integers(column, what, empty="0")
    is_impossible = (values < 0) | (values > MOST_ANIMALS)
    if is_impossible.any():
        row = first_true(is_impossible)
        raise cells.error(row, f"{what}, {values[row]}, is not from 0 to {MOST_ANIMALS:,}")
    return values.tolist()


def _by_video(cells: Cells, column: int, entries: Iterator[Entry]) -> list[CountTable]:
    videos = cells.words(column)
    cells.refuse(videos == "", "the video is not named")
    keys = [fold(video) for video in videos]
    for row, key in enumerate(keys):
        if _SUM.fullmatch(key.removeprefix("grand ")):
            raise cells.error(row, f"{quoted(videos[row])} is a sum, not a video. Remove this row")
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    lines: dict[tuple[str, str], int] = {}
    for row, name, count in entries:
        if (place := (keys[row], fold(name))) in lines:
            cause = f"{quoted(name)} in {quoted(videos[row])} is already counted"
            raise cells.error(row, f"{cause} on line {lines[place]}")
        lines[place], counts[keys[row]][name] = cells.line[row], count
    names = dict(zip(keys, videos, strict=True))
    return [CountTable(cells.source, name, counts[key]) for key, name in names.items()]
