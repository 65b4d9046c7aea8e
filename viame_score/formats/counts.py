"""A reader's table of MaxN: a row per video and class (long), or a column per class (wide)."""

import re
from collections import defaultdict
from collections.abc import Iterator
from statistics import median

import numpy as np

from ..annotations import Annotations
from ..errors import InputError, quoted
from ..names import fold
from .cells import Cells, is_number
from .document import Document
from .sheet import Sheet

_HEADINGS = {
    "sequence": re.compile(r"(sequence|video|file|clip|opcode|sample|deployment)(name|id)?"),
    "class": re.compile(r"(class|species|taxon|label|category|scientific|common)(name)?"),
    "maxn": re.compile(r"maxn|nmax|count|abundance|number|n"),
}
_SUMS = ("total", "totals", "sum", "grand total")
MOST_ANIMALS = 10**9

# A row of the table, a class and its count.
Entry = tuple[int, str, int]


def read(document: Document) -> list[Annotations]:
    """An entry for each video, with `maxn` and no boxes."""
    sheet = Sheet.parse(document.text, document.path, has_comments=False)
    top = _first_row(sheet)
    header = sheet.row(top)
    named = _named_columns(header)
    video = named.get("sequence", 0)
    is_bare = not named and _is_long_row(header)
    body = sheet[top + (not is_bare) :]
    cells = body[np.flatnonzero(body.lines != sheet.lines[top]) if named else slice(None)].cells()
    if not len(cells):
        raise InputError(f"{document.path}: the table of counts has no row below its header.")

    if "class" in named and "maxn" in named:
        entries = _long(cells, named["class"], named["maxn"])
    elif is_bare or "class" in named or (_is_long_row(body.row(0)) and "maxn" in named):
        entries = _long(cells, named.get("class", 1), named.get("maxn", 2))
    else:
        entries = _wide(cells, header, video, f"{document.path}, line {sheet.numbers[top]}")
    return _by_video(cells, video, entries)


def _first_row(sheet: Sheet) -> int:
    """The header, or the first row if there is none. Narrower lines above it are titles."""
    rows = [_trimmed(sheet.row(index)) for index in range(min(len(sheet), 30))]
    usual = max(median(map(len, rows)), 2) if rows else 2
    titled = (i for i, row in enumerate(rows) if len(row) > 1 and "sequence" in _named_columns(row))
    first = next(titled, next((i for i, row in enumerate(rows) if len(row) >= usual), None))
    if first is None:
        raise InputError(
            f"{sheet.source}: not a table of counts, which has sequence,class,maxn rows, or a row "
            "for each video and a column for each class."
        )
    return first


def _trimmed(row: list[str]) -> list[str]:
    return row[: max((i + 1 for i, cell in enumerate(row) if cell), default=0)]


def _named_columns(header: list[str]) -> dict[str, int]:
    words = [re.sub(r"[\s_.#-]", "", fold(cell)) for cell in header]
    return {
        role: index
        for role, pattern in _HEADINGS.items()
        for index in reversed(range(len(words)))
        if pattern.fullmatch(words[index])
    }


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
        if fold(name) in _SUMS:
            raise InputError(
                f"{place}: the column {quoted(name)} is a sum, not a class. Remove it."
            )
        if name and column != video:
            counts = _counts(cells, column, f"the count of {name}")
            yield from ((row, name, count) for row, count in enumerate(counts))
        elif column > video:  # R writes row numbers in a nameless column before the others
            for row in np.flatnonzero(cells.words(column) != "")[:1]:
                raise cells.error(row, f"column {column + 1} has a value, but no class at its head")


def _counts(cells: Cells, column: int, what: str) -> list[int]:
    values = np.nan_to_num(cells.numbers(column, what, optional=True))
    for row in np.flatnonzero((values % 1 != 0) | (values < 0) | (values > MOST_ANIMALS))[:1]:
        cell = quoted(cells.column(column)[row])
        raise cells.error(row, f"{what} {cell} is not a whole number from 0 to {MOST_ANIMALS:,}")
    return values.astype(np.int64).tolist()


def _by_video(cells: Cells, column: int, entries: Iterator[Entry]) -> list[Annotations]:
    videos = cells.words(column)
    for row in np.flatnonzero(videos == "")[:1]:
        raise cells.error(row, "the video is not named")
    keys = [fold(video) for video in videos]
    counts: dict[str, dict[str, int]] = defaultdict(dict)
    lines: dict[tuple[str, str], int] = {}
    for row, name, count in entries:
        if (place := (keys[row], fold(name))) in lines:
            cause = f"{quoted(name)} in {quoted(videos[row])} is already counted"
            raise cells.error(row, f"{cause} on line {lines[place]}")
        lines[place], counts[keys[row]][name] = cells.line[row], count
    names = dict(zip(keys, videos, strict=True))
    return [Annotations(cells.source, video=name, maxn=counts[key]) for key, name in names.items()]
