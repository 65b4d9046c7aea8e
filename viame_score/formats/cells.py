"""Ragged rows of text cells, read a column at a time. A bad cell is reported with its line."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np

from ..columns import Floats, Ints, Texts, distinct, texts
from ..errors import InputError, counted, quoted

_NUMBER = re.compile(r"\s*[-+\u2212]?(\d+([.,]\d+)?\.?|[.,]\d+)([eE][-+]?\d{1,4})?\s*")
_THOUSANDS = re.compile(r"\s*[-+\u2212]?[1-9]\d{0,2}([.,])\d{3}\s*")


def is_number(cell: str) -> bool:
    """Whether a cell is a number, with a decimal point or a decimal comma."""
    return _NUMBER.fullmatch(cell) is not None


def plain_number(cell: str) -> str:
    """Respell a number as Python reads it."""
    return cell.replace(",", ".").replace("\u2212", "-").strip()


@dataclass(frozen=True)
class Cells:
    source: str
    separator: str
    text: str  # all the rows, for asking quickly whether a character occurs at all
    line: Ints
    flat: Texts  # every cell, row after row
    width: Ints

    def __len__(self) -> int:
        return len(self.line)

    @cached_property
    def start(self) -> Ints:
        return np.cumsum(self.width) - self.width

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.source}, line {self.line[row]}: {cause}.")

    def require(self, width: int, kind: str) -> None:
        for row in np.flatnonzero(self.width < width)[:1]:
            found = counted(self.width[row], "column")
            raise self.error(row, f"{found}, where {kind} has at least {width}")

    def column(self, index: int) -> Texts:
        """A column's cells; "" where a row is too short."""
        present = self.width > index
        if present.all():
            return self.flat[self.start + index]
        return np.where(present, self.flat[np.where(present, self.start + index, 0)], "")

    def words(self, index: int) -> Texts:
        """A column, trimmed, with one copy of each distinct string."""
        codes, values = distinct(self.column(index))
        return texts(value.strip() for value in values)[codes]

    def numbers(self, index: int, what: str, *, optional: bool = False) -> Floats:
        """A column of finite numbers. With `optional`, an empty cell is NaN."""
        return self.parse(self.column(index), np.arange(len(self)), what, optional=optional)

    def number_columns(self, first: int, *names: str) -> Floats:
        return np.column_stack([self.numbers(first + i, name) for i, name in enumerate(names)])

    def corners(self, first: int) -> Floats:
        edges = (f"the {edge} edge" for edge in ("left", "top", "right", "bottom"))
        return self.number_columns(first, *edges)

    def integers(self, index: int, what: str) -> Ints:
        """A column of whole numbers, exact to 64 bits; `1.0` is 1."""
        cells = self.column(index)
        with suppress(ValueError, OverflowError):
            if self._is_plain(cells):
                return cells.astype(np.int64)
        codes, values = distinct(cells)
        rows = np.unique(codes, return_index=True)[1]
        whole = [self._integer(value, row, what) for value, row in zip(values, rows, strict=True)]
        return np.array(whole, np.int64)[codes]

    def typed_integers(self, index: int, what: str, *, empty: str = "") -> Ints:
        """Whole numbers that a person typed, for whom `1.000` or `1,000` may be a thousand."""
        cells = texts(cell.strip() or empty for cell in self.column(index))
        for row, cell in enumerate(cells):
            if (grouped := _THOUSANDS.fullmatch(cell)) and (grouped[1], self.separator) != (
                ".",
                ",",
            ):
                raise self.error(
                    row, f"{what} {quoted(cell)} may have a thousands separator; remove it"
                )
        return np.array(
            [self._integer(cell, row, what) for row, cell in enumerate(cells)], np.int64
        )

    def parse(self, cells: Texts, rows: Ints, what: str, *, optional: bool = False) -> Floats:
        """Read any cells as numbers; `rows` says where each came from."""
        with suppress(ValueError):
            if self._is_plain(cells) and np.isfinite(values := cells.astype(float)).all():
                return values
        codes, spellings = distinct(cells)
        first_rows = rows[np.unique(codes, return_index=True)[1]]
        numbers = [
            math.nan if optional and not cell.strip() else float(self._checked(cell, row, what))
            for cell, row in zip(spellings, first_rows, strict=True)
        ]
        return np.array(numbers, float)[codes]

    def _is_plain(self, cells: Texts) -> bool:
        """Whether Python's own reading of these cells can be trusted; it takes 1_0 for ten."""
        if self.separator != "," and "," in self.text and "," in self._decimal_marks:
            return False
        return "_" not in self.text or "_" not in "".join(cells.tolist())

    def _integer(self, cell: str, row: int, what: str) -> int:
        value = Decimal(self._checked(cell, row, what))
        if not -(2**63) <= value < 2**63:
            raise self.error(row, f"{what} {quoted(cell)} is over the limit of 2^63")
        if value != int(value):
            raise self.error(row, f"{what} {quoted(cell)} is not a whole number")
        return int(value)

    def _checked(self, cell: str, row: int, what: str) -> str:
        if not cell.strip():
            raise self.error(row, f"{what} is empty")
        if not is_number(cell) or not math.isfinite(float(plain_number(cell))):
            raise self.error(row, f"{what} {quoted(cell)} is not a finite number")
        if (grouped := _THOUSANDS.fullmatch(cell)) and not self._is_decimal_mark(grouped[1]):
            raise self.error(
                row,
                f"{what} {quoted(cell)} could be a decimal or have a thousands separator; "
                "save the file with one decimal mark and no thousands separators",
            )
        return plain_number(cell)

    def _is_decimal_mark(self, mark: str) -> bool:
        if self._decimal_marks:
            return mark in self._decimal_marks
        return mark == "." or self.separator == ";"

    @cached_property
    def _decimal_marks(self) -> set[str]:
        """The marks that this text plainly uses for decimals: `0,5` tells, `1,500` does not."""
        numbers = (cell for cell in set(self.flat.tolist()) if is_number(cell))
        telling = "".join(cell for cell in numbers if not _THOUSANDS.fullmatch(cell))
        return {mark for mark in ".," if mark in telling}
