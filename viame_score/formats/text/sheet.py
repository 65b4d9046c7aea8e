"""Delimited text as people save it: any separator, with comments, titles and empty rows."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viame_score.core import limits, threads
from viame_score.core.arrays import (
    Ints,
    Mask,
    marked,
    ranges,
    run_starts,
    starts_of,
)
from viame_score.core.errors import InputError, quoted
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.strings import (
    Strings,
    all_bytes,
    flattened,
    is_empty,
    is_number,
    lengths_in_bytes,
    matching,
    starts_plainly,
    to_mask,
    to_strings,
    trimmed,
)

# Split lines into cells, by the rules of CSV.
#
# A quote opens only at the start of a cell, after any spaces. Inside, `""` is a quote, and the
# separator is text. Anywhere else a quote is text too, as in VIAME's `(note) "big, old"`.

SPACES = " "  # as a separator, any run of white space


class Split(NamedTuple):
    cells: Strings  # row after row
    width: Ints  # of each row
    is_unclosed: Mask  # rows that end inside a quote


def split_lines(lines: Strings, separator: str) -> Split:
    """Split lines that are not blank at every separator outside quotes.

    >>> import pyarrow as pa
    >>> cells, width, _ = split_lines(pa.array(['1,"Cod, Atlantic"', "2,ray,0.5"]), ",")
    >>> cells.to_pylist(), width
    (['1', 'Cod, Atlantic', '2', 'ray', '0.5'], array([2, 3]))
    """
    if b'"' not in all_bytes(lines):
        split = (
            pc.utf8_split_whitespace(trimmed(lines))
            if separator == SPACES
            else pc.split_pattern(lines, separator)
        )
        return Split(*flattened(split), np.zeros(len(lines), bool))

    has_quote = to_mask(pc.match_substring(lines, '"'))
    plain = split_lines(lines.filter(~has_quote), separator)
    rows = [_quoted_cells(line, separator) for line in lines.filter(has_quote).to_pylist()]
    is_unclosed = marked(
        np.flatnonzero(has_quote)[[row[-1].endswith("\n") for row in rows]], len(lines)
    )
    cells = pa.concat_arrays([plain.cells, to_strings(list(chain.from_iterable(rows)))])
    width = np.append(plain.width, np.fromiter(map(len, rows), np.int64))
    row = np.argsort(np.argsort(has_quote, kind="stable"))  # each line's, among those two parts
    return Split(cells.take(ranges(starts_of(width)[row], width[row])[1]), width[row], is_unclosed)


def peek(line: str, separator: str) -> list[str]:
    """Split one line, to look at a heading or to tell a format."""
    if '"' not in line:
        return line.split(None if separator == SPACES else separator)
    return _quoted_cells(line, separator)


def _quoted_cells(line: str, separator: str) -> list[str]:
    """If a quote is left open, the last cell ends in a line break."""
    if separator == SPACES:
        line = line.replace("\t", " ").strip()
    return next(csv.reader([line + "\n"], delimiter=separator, skipinitialspace=True))


csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS + 1))


DELIMITERS = ("\t", ";", ",", "|")
DELIMITERS_OR_SPACES = (*DELIMITERS, SPACES)
BLOCK_BYTES = 2_000_000  # enough to hide each step's fixed cost, and little memory
SAMPLE_LINES = 30

# A spreadsheet quotes a comment that holds its separator, and its error values start with # too.
_COMMENT = re.compile(r"""\s*["']?#(?!N/A|NAME\?|REF!|VALUE!|NUM!|DIV/0!)""")
# A row of nothing but these is empty. All of Unicode's spaces come before U+3001.
_PADDING = ',;|"' + "".join(filter(str.isspace, map(chr, range(0x3001))))


@dataclass(frozen=True)
class Sheet:
    """The lines of a file that hold something. Its methods take an `index` among those lines.

    >>> sheet = Sheet.parse("# survey\\nid;score\\n;\\n7;0,5\\n", "a.csv")
    >>> sheet.separator, sheet.numbers, sheet.row(0)
    (';', array([2, 4]), ['id', 'score'])
    >>> sheet.below(0).cells().numbers(1, "the score")
    array([0.5])
    """

    source: str
    every_line: Strings  # of the file
    numbers: Ints  # of the lines that are in this sheet, from 1
    separator: str
    comments: dict[int, str]  # by line number

    @classmethod
    def parse(
        cls,
        text: str,
        source: object,
        separators: Sequence[str] = DELIMITERS,
        *,
        has_comments: bool = True,
    ) -> Sheet:
        """Find a text's lines, and its separator.

        `source` names it in messages. Unless it `has_comments`, `#` may start a row.
        """
        has_comments = has_comments and "#" in text
        pieces = [pc.split_pattern(to_strings([piece]), "\n").flatten() for piece in _pieces(text)]
        del text  # a large file must not be in memory three times
        lines = pa.concat_arrays(pieces) if len(pieces) > 1 else pieces[0]
        del pieces
        if lengths_in_bytes(lines).max() > limits.LINE_CHARACTERS:
            _check_lengths(lines, source)
        is_filled = np.ones(len(lines), bool)
        unusual = np.flatnonzero(~starts_plainly(lines))  # only these can be empty, or comments
        content = pc.utf8_ltrim(lines.take(unusual), _PADDING)
        is_filled[unusual] = ~is_empty(content)
        comments = {}
        if has_comments:
            for index in unusual[matching(content, "^'?#")].tolist():
                if _COMMENT.match(line := lines[index].as_py()):
                    comments[index + 1], is_filled[index] = line, False

        filled = np.flatnonzero(is_filled)
        ends = np.concatenate([filled[:SAMPLE_LINES], filled[SAMPLE_LINES:][-SAMPLE_LINES:]])
        separator = _likeliest(lines.take(ends).to_pylist(), separators)
        return cls(str(source), lines, filled + 1, separator, comments)

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, rows: Ints | slice) -> Sheet:
        return replace(self, numbers=self.numbers[rows])

    def line(self, index: int) -> str:
        """The text of one line."""
        return self.every_line[self.numbers[index] - 1].as_py()

    def lines(self) -> list[str]:
        """The text of every line, for files that are read a line at a time."""
        return self._strings().to_pylist()

    def row(self, index: int) -> list[str]:
        """One line's cells, trimmed."""
        return self._trimmed_cells(self.line(index))

    def first_rows(self) -> list[list[str]]:
        """The rows among which a header is looked for."""
        return [self._trimmed_cells(line) for line in self[:SAMPLE_LINES].lines()]

    def error(self, index: int, cause: str) -> InputError:
        return InputError(f"{self.source}, line {self.numbers[index]}: {cause}.")

    def below_heading(self, numeric: slice, kind: str) -> Sheet:
        """Drop leading titles and headers: lines with no number in the numeric columns.

        `kind` names the format, for the message if no line is one of its rows.
        """
        first = 0
        while first < len(self) and not self._is_row(first, numeric):
            first += 1
        if first == 0:
            return self
        if first == len(self) and not self._ends_in_header(numeric.stop):
            raise self.error(first - 1, f"{quoted(self.line(first - 1))} is not a row of {kind}")
        return self.below(first - 1)

    def below(self, header: int) -> Sheet:
        """The rows under a header, without the repeats of it that joined files have."""
        repeats = to_mask(pc.equal(self.every_line, self.line(header)))
        later = self.numbers[header:]
        return replace(self, numbers=later[~repeats[later - 1]])

    def cells(self) -> Cells:
        """Split every line."""
        split = split_lines(self._strings(), self.separator)
        cells = Cells(self.source, self.separator, self.numbers, split.cells, split.width)
        cells.refuse(split.is_unclosed, "a quote is opened and not closed on this line")
        return cells

    def read_blocks[Block](self, read: Callable[[Cells], Block]) -> list[Block]:
        """Read a block of rows at a time, so that a large file is never all split at once.

        Blocks are of even size, so that each has enough numbers to show its decimal mark.
        """
        ends = lengths_in_bytes(self.every_line)[self.numbers - 1].cumsum(dtype=np.int64)
        total = ends.max(initial=0) + 1
        block_count = total // BLOCK_BYTES + 1
        later_starts = np.flatnonzero(run_starts(ends * block_count // total))[1:]
        spans = pairwise([0, *later_starts, len(self)])
        return threads.each(lambda span: read(self[span[0] : span[1]].cells()), spans)

    def _strings(self) -> Strings:
        if len(self) and self.numbers[-1] - self.numbers[0] == len(self) - 1:
            return self.every_line.slice(self.numbers[0] - 1, len(self))  # no gaps, so no copy
        return self.every_line.take(self.numbers - 1)

    def _trimmed_cells(self, line: str) -> list[str]:
        return [cell.strip() for cell in peek(line, self.separator)]

    def _is_row(self, index: int, numeric: slice) -> bool:
        cells = self.row(index)
        if len(cells) > 5 and cells == list(map(str, range(len(cells)))):  # pandas' own header
            return False
        if any(map(is_number, cells[numeric])):
            return True
        # A line full of numbers is a broken row, however it is separated, and never a title.
        if _is_full_of_numbers(self.line(index)):
            return True
        return len(cells) > 2 and is_number(cells[0]) and is_number(cells[2])

    def _ends_in_header(self, width: int) -> bool:
        """Whether a file without rows is a heading, rather than a file of another kind."""
        last = self.row(-1)
        is_header = sum(map(bool, last)) >= width and not any(map(is_number, last))
        ends_in_comment = max(self.comments, default=0) > self.numbers[-1]
        return is_header or (len(self) <= 3 and ends_in_comment)


def _is_full_of_numbers(line: str) -> bool:
    return sum(map(is_number, re.split(r"[\s,;|]+", line))) >= 6


def _pieces(text: str) -> Iterator[str]:
    """Stretches of whole lines, without the line ending between one and the next."""
    start = 0
    while (stop := text.find("\n", start + 20 * BLOCK_BYTES)) >= 0:
        yield text[start:stop]
        start = stop + 1
    yield text[start:]


def _check_lengths(lines: Strings, source: object) -> None:
    lengths = pc.utf8_length(lines).to_numpy()
    place = f"{source}, line {lengths.argmax() + 1}"
    limits.enforce(lengths.max(), limits.LINE_CHARACTERS, "characters in a line", place)


def _likeliest(lines: Sequence[str], separators: Sequence[str]) -> str:
    """The one that gives an even table below a header; then the most numbers; then most rows."""

    def merit(separator: str) -> tuple[bool, int, int]:
        rows = [peek(line[:2000], separator) for line in lines]
        split = [row for row in rows if len(row) > 1]
        is_even = len(rows) > 1 and len(set(map(len, rows))) == 1 and len(rows[0]) > 3
        is_table = is_even and separator != SPACES and not any(map(is_number, rows[0]))
        is_table = is_table and not _is_full_of_numbers(lines[0][:2000])
        return is_table, sum(map(is_number, chain.from_iterable(split))), len(split)

    text = "".join(lines)
    present = [mark for mark in separators if mark in text]
    if len(present) == 1:
        return present[0]
    return max(separators, key=merit)
