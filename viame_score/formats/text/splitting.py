"""Split lines into cells, by the rules of CSV.

A quote opens only at the start of a cell, after any spaces. Inside, `""` is a quote, and the
separator is text. Anywhere else a quote is text too, as in VIAME's `(note) "big, old"`.
"""

import csv
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from viame_score.core import limits
from viame_score.core.arrays import Ints, Mask, latest, scatter, starts_of
from viame_score.formats.text.strings import (
    Strings,
    all_bytes,
    encode,
    flattened,
    join_runs,
    matching,
    to_mask,
    trimmed,
)

SPACES = " "  # as a separator, any run of white space

_QUOTED_TEXT = '(?:[^"]|"")*'
_OPENS = f'^ *"{_QUOTED_TEXT}$'
_STAYS_OPEN = f"^{_QUOTED_TEXT}$"
_QUOTED_CELL = f'^ *"(?P<inside>{_QUOTED_TEXT})"(?P<after>.*)$'


class Split(NamedTuple):
    cells: Strings  # row after row
    width: Ints  # of each row
    is_unclosed: Mask  # rows that end inside a quote


def split_lines(lines: Strings, separator: str) -> Split:
    """Split all the `lines`, none of them blank, at every `separator` that is not in quotes.

    >>> import pyarrow as pa
    >>> cells, width, _ = split_lines(pa.array(['1,"Cod, Atlantic"', "2,ray,0.5"]), ",")
    >>> cells.to_pylist(), width
    (['1', 'Cod, Atlantic', '2', 'ray', '0.5'], array([2, 3]))
    """
    if separator == SPACES:
        pieces, count = flattened(pc.utf8_split_whitespace(trimmed(lines)))
    else:
        pieces, count = flattened(pc.split_pattern(lines, separator))
    if b'"' not in all_bytes(lines):
        return Split(pieces, count, np.zeros(len(lines), bool))

    # A separator in quotes has cut its cell in two, so put such pieces back together.
    first_piece = starts_of(count)
    ends_inside = _ends_inside_quotes(pieces, first_piece)
    starts_cell = ~np.roll(ends_inside, 1)
    starts_cell[first_piece] = True
    cells = join_runs(pieces, np.flatnonzero(starts_cell), separator)
    width = np.add.reduceat(starts_cell, first_piece, dtype=np.int64)
    return Split(_without_quotes(cells), width, ends_inside[first_piece + count - 1])


def peek(line: str, separator: str) -> list[str]:
    """One `line` split at its `separator`, for looking at a heading or telling a format."""
    if '"' not in line:
        return line.split(None if separator == SPACES else separator)
    if separator == SPACES:
        line = line.replace("\t", " ").strip()
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _ends_inside_quotes(pieces: Strings, first_piece: Ints) -> Mask:
    """Whether a quote is open at the end of each piece.

    That depends on whether one was open at its start, so each piece is tried both ways:

        piece    if closed before    if open before    so the piece
        cod      closed              open              changes nothing
        "cod     open                closed            flips the state
        cod"     closed              closed            settles the state

    The state is then that of the last piece to settle it, flipped once for each flip since.
    """
    with_quote = np.flatnonzero(to_mask(pc.match_substring(pieces, '"')))
    tried = pieces.take(with_quote)
    if_closed = scatter(with_quote, matching(tried, _OPENS), len(pieces), fill=False)
    if_open = scatter(with_quote, matching(tried, _STAYS_OPEN), len(pieces), fill=True)
    if_open[first_piece] = if_closed[first_piece]  # no quote is open at the start of a line

    settler = latest(if_closed == if_open)
    has_odd_flips = np.logical_xor.accumulate(if_closed & ~if_open)
    return if_closed[settler] ^ has_odd_flips ^ has_odd_flips[settler]


def _without_quotes(cells: Strings) -> Strings:
    is_quoted = pc.starts_with(pc.ascii_ltrim(cells, " "), '"')
    codes, spellings = encode(cells.filter(is_quoted))
    parts = pc.extract_regex(spellings, _QUOTED_CELL)
    inside = pc.replace_substring(parts.field("inside"), '""', '"')
    plain = pc.binary_join_element_wise(inside, parts.field("after"), "")
    return pc.replace_with_mask(cells, is_quoted, plain.take(codes))


csv.field_size_limit(max(csv.field_size_limit(), limits.LINE_CHARACTERS + 1))
