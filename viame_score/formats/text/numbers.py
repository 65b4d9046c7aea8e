"""Numbers as people write them: with a decimal point or a decimal comma."""

import re
import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from viame_score.core.arrays import Floats, Mask
from viame_score.formats.text.strings import Strings, all_bytes, is_empty, map_distinct, matching

# These two are valid both in Python and in RE2.
NUMBER = "^\\s*[-+\u2212]?(\\d+([.,]\\d+|\\.)?|[.,]\\d+)([eE][-+]?\\d{1,4})?\\s*$"
MAY_BE_THOUSANDS = "^\\s*[-+\u2212]?[1-9]\\d{0,2}[.,]\\d{3}\\s*$"
_NUMBER = re.compile(NUMBER)


def is_number(cell: str) -> bool:
    """Whether a `cell` is a number.

    >>> [is_number(cell) for cell in ("0,5", " -3e2 ", "nan", "1_0")]
    [True, True, False, False]
    """
    return _NUMBER.match(cell) is not None


def plain_number(cell: str) -> str:
    """Respell the number in a `cell` with ASCII's digits, minus and point."""
    return _in_ascii(cell).replace(",", ".").strip()


def to_floats(cells: Strings) -> Floats:
    """The numbers in trimmed `cells`; NaN where one holds none.

    >>> to_floats(pa.array(["1.5", "0,25", "", "ten"]))
    array([1.5 , 0.25,  nan,  nan])
    """
    content = all_bytes(cells)
    if not content.isascii():
        cells = map_distinct(_in_ascii, cells)
    if b"," in content:
        has_no_decimals = pc.ends_with(cells, ",")  # that is a stray separator
        cells = pc.if_else(has_no_decimals, cells, pc.replace_substring(cells, ",", "."))
    cells = _null_where(is_empty(cells), cells)
    try:
        numbers = cells.cast(pa.float64())
    except pa.ArrowInvalid:  # Arrow does not say which cells it could not read
        numbers = _null_where(~matching(cells.fill_null(""), NUMBER), cells).cast(pa.float64())
    return numbers.to_numpy(zero_copy_only=False)


def _in_ascii(cell: str) -> str:
    if cell.isascii():
        return cell
    digits = (str(unicodedata.decimal(character, character)) for character in cell)
    return "".join(digits).replace("\u2212", "-")


def _null_where(mask: Mask, cells: Strings) -> Strings:
    return pc.if_else(mask, None, cells) if mask.any() else cells
