"""Timestamped points (`id,time,` then coordinates), and ready-made pairs (`time,truth,track`)."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from viame_score.core import limits
from viame_score.core.account import Account
from viame_score.core.arrays import Floats, Ints, Texts, distinct, first_true, texts
from viame_score.core.errors import InputError, quoted
from viame_score.core.formats import POINTS
from viame_score.core.names import fold, tidy
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.sheet import Sheet
from viame_score.formats.text.strings import is_number, matching

NUMBERS, LOCAL, ZONED = "numbers", "dates without a time zone", "dates with a time zone"
_ZONE = re.compile(r"[T ]\d.*(Z|[+-]\d\d(:?\d\d)?)$")
_NOT_AXES = ("id", "time", "", "confidence", "conf", "score")
_AXIS_SYNONYMS = {"longitude": "lon", "long": "lon", "lng": "lon", "latitude": "lat"}
_WHOLE = re.compile(r"(-?\d+)[.,]0+")


@dataclass(frozen=True)
class Times:
    values: Ints | Floats  # dates are nanoseconds
    kind: str
    spellings: Texts


@dataclass(frozen=True)
class Points:
    source: str
    id: Texts
    time: Times
    state: Floats  # a column for each axis
    axes: list[str]
    account: Account = field(default_factory=Account)

    def emptied(self) -> Points:
        time = Times(self.time.values[:0], self.time.kind, self.time.spellings[:0])
        return Points(self.source, self.id[:0], time, self.state[:0], self.axes)


@dataclass(frozen=True)
class Associations:
    source: str
    line: Ints
    time: Times
    truth: Texts
    track: Texts


def read(table: Path | pd.DataFrame, title: str) -> Points:
    """The title names a DataFrame in messages."""
    cells, header = _open(table, title, ("id", "time"))
    axes = {
        column: _AXIS_SYNONYMS.get(name, name)
        for column, name in enumerate(header)
        if name not in _NOT_AXES and not _holds_only_text(cells, column)
    }
    if not axes:
        raise InputError(f"{cells.source}: the header names no coordinate after id and time.")
    for column in range(header.index("id") + 1, cells.width.max(initial=0)):
        if column >= len(header) or not header[column]:
            cause = f"column {column + 1} has a value, but no name at its head"
            cells.refuse(cells.is_filled(column), cause)
    state = np.column_stack([cells.numbers(i, f"the {name} value") for i, name in axes.items()])
    is_huge = np.abs(state).max(axis=1) > limits.COORDINATE
    cells.refuse(is_huge, f"a coordinate is over the limit of {limits.COORDINATE:g}")
    ids, time = _ids(cells, header.index("id")), _times(cells, header.index("time"))
    used = ["id", "time", *(header[column] for column in axes)]
    account = Account(
        formats=frozenset([POINTS]),
        files=int(isinstance(table, Path)),
        columns=frozenset(zip(["id", "time", *axes.values()], used, strict=True)),
        unused=frozenset(header) - {"", *used},
        read=len(ids),
    )
    return Points(cells.source, ids, time, state, list(axes.values()), account)


def read_associations(table: Path | pd.DataFrame) -> Associations:
    cells, header = _open(table, "the associations", ("time", "truth", "track"))
    truth, track = (_ids(cells, header.index(name)) for name in ("truth", "track"))
    return Associations(cells.source, cells.line, _times(cells, header.index("time")), truth, track)


def _open(
    table: Path | pd.DataFrame, title: str, needs: tuple[str, ...]
) -> tuple[Cells, list[str]]:
    """The rows below the header, and its folded names. A DataFrame is read as its CSV would be."""
    if isinstance(table, pd.DataFrame):
        sheet = Sheet.parse(
            table.to_csv(index=False, lineterminator="\n"), title, ",", has_comments=False
        )
    else:
        sheet = Sheet.parse(read_text(table), table, has_comments=False)
    for top, row in enumerate(sheet.first_rows()):
        header = [fold(name).lstrip("# ") for name in row]
        if all(header.count(name) == 1 for name in needs):
            return sheet.below(top).cells(), header
    raise InputError(f"{sheet.source}: no header names the columns {', '.join(needs)}.")


def _holds_only_text(cells: Cells, column: int) -> bool:
    """A column with any number is a coordinate, so that a slip in it is an error."""
    return len(cells) > 0 and not matching(cells.column(column), r"^[-+]?[.,]?\d").any()


def _ids(cells: Cells, column: int) -> Texts:
    codes, values = distinct(cells.words(column))
    if "" in values:
        raise cells.error(int((codes == values.index("")).argmax()), "the id is empty")
    return texts(found[1] if (found := _WHOLE.fullmatch(v)) else tidy(v) for v in values)[codes]


def _times(cells: Cells, column: int) -> Times:
    spellings = cells.words(column)
    codes, values = distinct(spellings)
    # Whole numbers are kept exact, as they may be nanoseconds.
    if all(value.lstrip("-").isdigit() or _WHOLE.fullmatch(value) for value in values):
        return Times(cells.integers(column, "the time"), NUMBERS, spellings)
    if is_number(values[0]):
        return Times(cells.numbers(column, "the time"), NUMBERS, spellings)

    # ISO 8601 allows a decimal comma.
    text = pd.Series([value.upper().replace(",", ".") for value in values], dtype=object)
    dates = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
    zoned = np.array([bool(_ZONE.search(value)) for value in text], bool)
    unread = ~dates.dt.year.between(1678, 2261).to_numpy() | list(map(is_number, values))
    unread |= [not value[:1].isdigit() for value in values]  # pandas would read "now"
    for wrong, cause in (
        (unread, "is neither a number like the others nor ISO 8601, as in 2026-05-01T10:00:00"),
        (zoned != zoned[0], "differs from the first row's in having a time zone or not"),
    ):
        if wrong.any():
            row = first_true(wrong[codes])
            raise cells.error(row, f"the time {quoted(spellings[row])} {cause}")
    nanoseconds = dates.dt.tz_localize(None).to_numpy("datetime64[ns]").astype(np.int64)
    return Times(nanoseconds[codes], ZONED if zoned[0] else LOCAL, spellings)
