"""Delimited text as people save it: any separator, with comments, titles and empty rows."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise

import numpy as np

from .. import limits
from ..annotations import Annotations
from ..columns import Ints, Texts, run_starts, texts
from ..errors import InputError, quoted
from .cells import Cells, is_number

DELIMITERS = ("\t", ";", ",", "|")
SPACES = " "
BLOCK_CHARACTERS = 250_000  # its cells then fit the processor's cache

# A spreadsheet quotes a comment that holds its separator, and its error values start with # too.
_COMMENT = re.compile(r"""\s*["']?#(?!N/A|NAME\?|REF!|VALUE!|NUM!|DIV/0!)""")
_EMPTY = re.compile(r'[\s,;|"]*')


@dataclass(frozen=True)
class Sheet:
    """The lines of a file that hold something, with their line numbers."""

    source: str
    lines: Texts
    numbers: Ints
    separator: str
    comments: dict[int, str]

    @classmethod
    def parse(
        cls,
        text: str,
        source: object,
        separators: Sequence[str] = DELIMITERS,
        *,
        has_comments: bool = True,
    ) -> "Sheet":
        lines = text.split("\n")
        if len(longest := max(lines, key=len)) > limits.LINE_CHARACTERS:
            place = f"{source}, line {lines.index(longest) + 1}"
            limits.enforce(len(longest), limits.LINE_CHARACTERS, "characters in a line", place)
        filled, comments = np.ones(len(lines), bool), {}
        for index in [i for i, line in enumerate(lines) if not line[:1].isalnum()]:
            if has_comments and _COMMENT.match(lines[index]):
                comments[index + 1] = lines[index]
            filled[index] = index + 1 not in comments and not _EMPTY.fullmatch(lines[index])
        kept = texts(lines)[filled]
        separator = _likeliest([*kept[:30], *kept[30:][-30:]], separators)
        return cls(str(source), kept, np.flatnonzero(filled) + 1, separator, comments)

    def __len__(self) -> int:
        return len(self.lines)

    def __getitem__(self, rows: Ints | slice) -> "Sheet":
        return replace(self, lines=self.lines[rows], numbers=self.numbers[rows])

    def row(self, index: int) -> list[str]:
        """One line's cells, trimmed."""
        return [cell.strip() for cell in split_line(self.lines[index], self.separator)]

    def error(self, index: int, cause: str) -> InputError:
        return InputError(f"{self.source}, line {self.numbers[index]}: {cause}.")

    def below_heading(self, numeric: slice, kind: str) -> "Sheet":
        """Leave out leading titles and headers: lines with no number in the `numeric` columns."""
        first = next((i for i in range(len(self)) if self._is_row(i, numeric)), len(self))
        if not first:
            return self
        if first == len(self) and not self._ends_in_header(numeric.stop):
            raise self.error(first - 1, f"{quoted(self.lines[first - 1])} is not a row of {kind}")
        return self.below(first - 1)

    def below(self, header: int) -> "Sheet":
        """The rows under a header, which files joined end to end repeat."""
        return self[np.flatnonzero(self.lines[header:] != self.lines[header]) + header]

    def cells(self) -> Cells:
        lines = self.lines.tolist()
        joined = self.separator.join(lines)
        if self.separator == SPACES or '"' in joined or not lines:
            rows = [self._split_whole(index) for index in range(len(lines))]
            flat, widths = list(chain.from_iterable(rows)), [len(row) for row in rows]
        else:
            flat = joined.split(self.separator)
            widths = [line.count(self.separator) + 1 for line in lines]
        width = np.array(widths, np.int64)
        return Cells(self.source, self.separator, joined, self.numbers, texts(flat), width)

    def read(self, reader: Callable[[Cells], Annotations]) -> Annotations:
        """Read a block at a time, since a cell takes ten times the memory of its text."""
        return Annotations.join([reader(block.cells()) for block in self.blocks()])

    def blocks(self) -> Iterator["Sheet"]:
        """Of even size, so that each has enough numbers to show its decimal mark."""
        ends = np.fromiter(map(len, self.lines), np.int64).cumsum()
        total = ends.max(initial=0) + 1
        block = ends * (total // BLOCK_CHARACTERS + 1) // total
        cuts = [0, *np.flatnonzero(run_starts(block))[1:], len(self)]
        return (self[start:stop] for start, stop in pairwise(cuts))

    def _split_whole(self, index: int) -> list[str]:
        cells = split_line(self.lines[index], self.separator, end="\n")
        if cells and cells[-1].endswith("\n"):
            raise self.error(index, "a quote is opened and not closed on this line")
        return cells

    def _is_row(self, index: int, numeric: slice) -> bool:
        # A line full of numbers is a broken row, however it is separated, and never a title.
        words = re.split(r"[\s,;|]+", self.lines[index])
        cells = self.row(index)
        return (
            any(map(is_number, cells[numeric]))
            or sum(map(is_number, words)) >= 6
            or (len(cells) > 2 and is_number(cells[0]) and is_number(cells[2]))
        )

    def _ends_in_header(self, width: int) -> bool:
        """Whether a file without rows is a heading, rather than a file of another kind."""
        last = self.row(-1)
        is_header = sum(map(bool, last)) >= width and not any(map(is_number, last))
        return is_header or (len(self) <= 3 and max(self.comments, default=0) > self.numbers[-1])


def split_line(line: str, separator: str, end: str = "") -> list[str]:
    """Split one line. An unclosed quote leaves `end` in the last cell."""
    if '"' not in line:
        return line.split(None if separator == SPACES else separator)
    if separator == SPACES:
        line = line.replace("\t", " ").strip()
    return next(csv.reader([line + end], delimiter=separator, skipinitialspace=True))


def _likeliest(lines: Sequence[str], separators: Sequence[str]) -> str:
    """The separator that lays bare the most numbers; then the one that splits most lines."""

    def merit(separator: str) -> tuple[int, int]:
        rows = [split_line(line[:2000], separator) for line in lines]
        split = [row for row in rows if len(row) > 1]
        return sum(map(is_number, chain.from_iterable(split))), len(split)

    text = "".join(lines)
    present = [mark for mark in separators if mark in text]
    return present[0] if len(present) == 1 else max(separators, key=merit)


csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS + 1))
