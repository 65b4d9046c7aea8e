"""Ragged rows of text cells, read a column at a time. A bad cell is reported with its line.

Wherever a method takes `what`, that names the column in messages: "the frame number".
"""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from viame_score.core.arrays import (
    Array,
    Floats,
    Ints,
    Mask,
    Texts,
    first_true,
    scatter,
    starts_of,
    texts,
)
from viame_score.core.errors import InputError, counted, quoted
from viame_score.core.names import encodable
from viame_score.formats.text.strings import (
    MAY_BE_THOUSANDS,
    NUMBER,
    Strings,
    all_bytes,
    is_empty,
    matching,
    plain_number,
    to_floats,
    to_mask,
    to_strings,
    to_texts,
    trimmed,
)

# Above this, a float cannot hold every whole number.
_EXACT_IN_A_FLOAT = 2**53


@dataclass(frozen=True)
class Cells:
    source: str
    separator: str
    line: Ints  # of each row
    flat: Strings  # every cell, row after row
    width: Ints  # of each row
    row_sources: Texts | None = None  # if the rows are of several files

    @staticmethod
    def join(parts: Sequence[Cells]) -> Cells:
        """The rows of several small files as one, since each step of reading has a fixed cost."""
        return replace(
            parts[0],
            line=np.concatenate([part.line for part in parts]),
            flat=pa.concat_arrays([part.flat for part in parts]),
            width=np.concatenate([part.width for part in parts]),
            row_sources=np.concatenate([part._sources() for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.line)

    @cached_property
    def start(self) -> Ints:
        """Where each row starts in `flat`."""
        return starts_of(self.width)

    def holds(self, character: str) -> bool:
        return character.encode() in self._content

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self._sources()[row]}, line {self.line[row]}: {cause}.")

    def refuse(self, is_bad: Mask, cause: str) -> None:
        """Stop at the first bad row, if there is one."""
        if is_bad.any():
            raise self.error(first_true(is_bad), cause)

    def refuse_missing_scores(self, score: Floats, row: Ints | None = None) -> None:
        """No score means 1, so a row that was cut short would become the surest of all."""
        is_missing = np.isnan(score)
        if is_missing.any() and not is_missing.all():
            first = first_true(is_missing)
            raise self.error(
                first if row is None else row[first],
                "the score is missing, and other rows have one. Was the file cut short? If not, "
                "give this row a score",
            )

    def require(self, width: int, kind: str) -> None:
        """Stop at a row with too few columns."""
        is_short = self.width < width
        if is_short.any():
            row = first_true(is_short)
            columns = counted(self.width[row], "column")
            raise self.error(row, f"{columns}, where {kind} has at least {width}")

    def at(self, places: Ints, is_present: Mask) -> Strings:
        """Take trimmed cells by their places in `flat`; "" for those that are not present."""
        if is_present.all():
            cells = self.flat.take(places)
        else:
            cells = self.flat.take(pa.array(places, mask=~is_present)).fill_null("")
        return trimmed(cells) if self._may_be_padded else cells

    def column(self, index: int) -> Strings:
        """A column's trimmed cells; "" where a row is too short."""
        return self.at(self.start + index, self.width > index)

    def is_filled(self, index: int) -> Mask:
        return ~is_empty(self.column(index))

    def is_stated(self, index: int) -> Mask:
        """Which cells of a column are neither empty nor `NA`."""
        return self.is_filled(index) & ~self.is_na(index)

    def words(self, index: int) -> Texts:
        return to_texts(self.column(index))

    def numbers(self, index: int, what: str, *, optional: bool = False) -> Floats:
        """A column of finite numbers. If it is optional, an empty cell is NaN."""
        return self.parse(self.column(index), np.arange(len(self)), what, optional=optional)

    def stated_numbers(self, index: int, what: str) -> Floats:
        """As `numbers`, with NaN for a cell that is empty or `NA`."""
        rows = np.flatnonzero(self.is_stated(index))
        values = self.parse(self.column(index).take(rows), rows, what)
        return scatter(rows, values, len(self), fill=np.nan)

    def number_columns(self, first: int, *names: str) -> Floats:
        """Neighbouring columns of numbers, one for each name."""
        return np.column_stack([self.numbers(first + i, name) for i, name in enumerate(names)])

    def corners(self, first: int) -> Floats:
        edges = (f"the {edge} edge" for edge in ("left", "top", "right", "bottom"))
        return self.number_columns(first, *edges)

    def integers(self, index: int, what: str) -> Ints:
        """A column of whole numbers, exact to 64 bits; `1.0` is 1."""
        return self._whole_numbers(self.column(index), what)

    def is_na(self, index: int) -> Mask:
        """Which cells of a column are R's or Excel's mark for no value."""
        return matching(self.column(index), "^(NA|#?N/A|NaN|-{1,3}|\u2013|\u2014)$")

    def typed_integers(self, index: int, what: str, *, empty: str = "") -> Ints:
        """As `integers`, for a column that a person typed: `1.000` or `1,000` may be a thousand.

        An empty cell, or `NA`, stands for the text `empty`.
        """
        cells = self.column(index)
        cells = pc.if_else(is_empty(cells) | self.is_na(index), empty, cells)
        is_doubtful = matching(cells, MAY_BE_THOUSANDS)
        if self.separator == ",":  # whoever separates by commas has decimal points
            is_doubtful &= matching(cells, ",")
        if is_doubtful.any():
            row = first_true(is_doubtful)
            cause = f"{what} {quoted(cells[row])} may have a thousands separator; remove it"
            raise self.error(row, cause)
        return self._whole_numbers(cells, what)

    def typed_numbers(self, index: int, what: str) -> Floats:
        """A column that a person typed; NaN where it is empty, or `NA`."""
        cells = pc.if_else(self.is_na(index), "", self.column(index))
        return self.parse(cells, np.arange(len(self)), what, optional=True)

    def parse(self, cells: Strings, rows: Ints, what: str, *, optional: bool = False) -> Floats:
        """Like `numbers`, for any trimmed cells, given the row that each came from."""
        values = to_floats(cells)
        is_bad = ~np.isfinite(values)
        if optional and is_bad.any():
            is_bad &= ~is_empty(cells)
        is_doubtful = self._has_doubtful_mark(cells)
        if not (is_bad.any() or is_doubtful.any()):
            return values

        index = first_true(is_bad | is_doubtful)
        cell = cells[index].as_py()
        if not cell:
            raise self.error(rows[index], f"{what} is empty")
        if is_bad[index]:
            raise self.error(rows[index], f"{what} {quoted(cell)} is not a finite number")
        raise self.error(
            rows[index],
            f"{what} {quoted(cell)} could be a decimal or have a thousands separator; "
            "save the file with one decimal mark and no thousands separators",
        )

    def _sources(self) -> Texts:
        if self.row_sources is None:
            return texts([self.source]).repeat(len(self))
        return self.row_sources

    def _whole_numbers(self, cells: Strings, what: str) -> Ints:
        values = self.parse(cells, np.arange(len(self)), what)
        is_exact = (np.abs(values) < _EXACT_IN_A_FLOAT) & (values == np.floor(values))
        whole = np.where(is_exact, values, 0).astype(np.int64)
        others = np.flatnonzero(~is_exact)  # too large for a float, or else wrong
        for row, cell in zip(others.tolist(), cells.take(others).to_pylist(), strict=True):
            value = Decimal(plain_number(cell))
            if not -(2**63) <= value < 2**63:
                raise self.error(row, f"{what} {quoted(cell)} is over the limit of 2^63")
            if value != int(value):
                raise self.error(row, f"{what} {quoted(cell)} is not a whole number")
            whole[row] = int(value)
        return whole

    def _has_doubtful_mark(self, cells: Strings) -> Mask:
        """Which cells are like `1,500`, with a mark that these rows do not use for decimals."""
        if not self.holds(","):
            return np.zeros(len(cells), bool)
        is_doubtful = matching(cells, MAY_BE_THOUSANDS)
        if is_doubtful.any():
            for mark in self._decimal_marks:
                is_doubtful &= ~to_mask(pc.match_substring(cells, mark))
        return is_doubtful

    @cached_property
    def _decimal_marks(self) -> list[str]:
        """The marks that these rows plainly use for decimals: `0,5` tells, `1,500` does not."""
        is_telling = matching(self.flat, NUMBER) & ~matching(self.flat, MAY_BE_THOUSANDS)
        telling = all_bytes(self.flat.filter(is_telling))
        if marks := [mark for mark in ".," if mark.encode() in telling]:
            return marks
        return [".", ","] if self.separator == ";" else ["."]

    @cached_property
    def _may_be_padded(self) -> bool:
        """Read as signed, every byte of every kind of white space is at most a space."""
        return bool(np.frombuffer(self._content, np.int8).min(initial=127) <= ord(" "))

    @cached_property
    def _content(self) -> bytes:
        return all_bytes(self.flat)


# A DataFrame as a table's cells. Its columns of numbers stay numbers.


@dataclass(frozen=True)
class FrameCells(Cells):
    """`flat` has only the columns of text, one after another. `table` has them all."""

    table: pa.Table = field(kw_only=True)

    @classmethod
    def of(cls, frame: pd.DataFrame, source: str) -> FrameCells:
        """The rows that are not empty. Lines count as in a CSV, whose header is the first."""
        rows = np.flatnonzero(frame.notna().any(axis=1))
        table = _as_arrow(frame.iloc[rows])
        words = [column.combine_chunks() for column in table.columns if column.type == pa.string()]
        flat, width = pa.concat_arrays([to_strings([]), *words]), table.num_columns
        return cls(source, ",", rows + 2, flat, np.full(len(rows), width), table=table)

    def column(self, index: int) -> Strings:
        return self.table[index].combine_chunks().cast(pa.string()).fill_null("")

    def stated_numbers(self, index: int, what: str) -> Floats:
        if self.table[index].type != pa.string():
            values = as_typed(self.table[index].to_numpy())
            if not np.isinf(values).any():
                return values
        return super().stated_numbers(index, what)

    def integers(self, index: int, what: str) -> Ints:
        column = self.table[index]
        if pa.types.is_signed_integer(column.type) and not column.null_count:
            return column.to_numpy().astype(np.int64)
        return super().integers(index, what)


def as_cell(value: Any) -> str:
    """
    >>> as_cell(2030.0), as_cell(timedelta(hours=25, seconds=5)), as_cell("two\\nlines")
    ('2030', '25:00:05.000', 'two lines')
    """
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return re.sub(r"[\r\n\0]", " ", encodable(str(value)))


def as_typed(numbers: Array) -> Floats:
    """Numbers as they print. A 32-bit 0.7 is a little under 0.7, and would fail that threshold.

    >>> as_typed(np.float32([0.7])).tolist()
    [0.7]
    """
    if numbers.dtype == np.float32:
        return np.array(pa.array(numbers).cast(pa.string()).cast(pa.float64()))
    return numbers.astype(float)


def frame_text(frame: pd.DataFrame, missing_number: str = "") -> str:
    """The CSV that it would be saved as, for the small tables that options name."""
    text, table = io.BytesIO(), _as_arrow(frame)
    if missing_number:
        table = table.filter(frame.notna().any(axis=1).to_numpy())
        columns = [column.cast(pa.string()).fill_null(missing_number) for column in table.columns]
        table = pa.table(columns, table.column_names)
    pyarrow.csv.write_csv(table, text)
    return text.getvalue().decode()


def _as_arrow(frame: pd.DataFrame) -> pa.Table:
    """With its index, if that has a name."""
    if any(name is not None and name not in frame for name in frame.index.names):
        frame = frame.reset_index()
    columns = []
    for _, column in frame.items():
        if column.dtype.kind not in "iuf":
            codes, values = pd.factorize(column.astype(str).where(column.notna(), ""))
            column = to_strings([as_cell(value).strip() for value in values]).take(codes)
        columns.append(pa.array(column, from_pandas=True))
    return pa.table(columns, [as_cell(name).strip() for name in frame.columns])
