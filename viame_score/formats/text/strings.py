"""Arrow's arrays of strings, on which text and numbers are read and written a column at a time."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viame_score.core.arrays import Array, Floats, Ints, Mask, Texts

type Strings = pa.StringArray

_IS_LETTER_OR_DIGIT = np.array([bytes([byte]).isalnum() for byte in range(256)])


def to_strings(values: Iterable[str | None]) -> Strings:
    """Python's strings as Arrow's."""
    return pa.array(values, pa.string())


def to_texts(strings: Strings) -> Texts:
    """Convert to Python's strings, with one copy of each distinct one."""
    codes, values = encode(strings)
    return values.to_numpy(zero_copy_only=False)[codes]


def encode(strings: Strings) -> tuple[Ints, Strings]:
    """Factorize into codes and distinct strings."""
    encoded = strings.dictionary_encode()
    return encoded.indices.to_numpy(), encoded.dictionary


def map_distinct(function: Callable[[str], str], strings: Strings) -> Strings:
    """Apply a Python function once for each distinct string. Nulls stay."""
    encoded = strings.dictionary_encode()
    return to_strings([function(v) for v in encoded.dictionary.to_pylist()]).take(encoded.indices)


def to_mask(booleans: pa.BooleanArray) -> Mask:
    return booleans.to_numpy(zero_copy_only=False)


def matching(strings: Strings, pattern: str) -> Mask:
    """Search for an RE2 pattern, ignoring case."""
    return to_mask(pc.match_substring_regex(strings, pattern, ignore_case=True))


def is_empty(strings: Strings) -> Mask:
    return lengths_in_bytes(strings) == 0


def trimmed(strings: Strings) -> Strings:
    return pc.utf8_trim_whitespace(strings)


def all_bytes(strings: Strings) -> bytes:
    """The strings end to end, as UTF-8.

    >>> all_bytes(to_strings(["a", "bc", "d"])[1:])
    b'bcd'
    """
    data, bounds = _layout(strings)
    return data[bounds[0] : bounds[-1]].tobytes()


def lengths_in_bytes(strings: Strings) -> Ints:
    _, bounds = _layout(strings)
    return bounds[1:] - bounds[:-1]


def starts_plainly(strings: Strings) -> Mask:
    """Which strings start with an ASCII letter or digit.

    >>> starts_plainly(to_strings(["7,", " 7", "", "#"]))
    array([ True, False, False, False])
    """
    data, bounds = _layout(strings)
    is_plain = bounds[1:] > bounds[:-1]
    is_plain[is_plain] = _IS_LETTER_OR_DIGIT[data[bounds[:-1][is_plain]]]
    return is_plain


def _layout(strings: Strings) -> tuple[Array, Ints]:
    """Arrow keeps strings as one run of bytes, and the bounds between them. This copies neither."""
    if not len(strings):
        return np.zeros(0, np.uint8), np.zeros(1, np.int32)
    _, offsets, data = strings.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(strings) + 1, 4 * strings.offset)
    return np.frombuffer(data or b"", np.uint8), bounds


def flattened(lists: pa.ListArray) -> tuple[Strings, Ints]:
    """Concatenate lists of strings, and give each list's length."""
    return lists.flatten(), np.diff(lists.offsets.to_numpy()).astype(np.int64)


def join_runs(strings: Strings, starts: Ints, separator: str) -> Strings:
    """Join each run of strings into one, given where the runs start.

    >>> join_runs(to_strings(["a", "b", "c"]), np.array([0, 2]), "-").to_pylist()
    ['a-b', 'c']
    """
    offsets = np.append(starts, len(strings)).astype(np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, strings), separator)


# Write delimited text, a column at a time.

_NEEDS_QUOTES = re.compile(r'[",\r\n]')


def numerals(values: Array | pa.Array) -> Strings:
    """The shortest text that reads back as exactly the same number; null for NaN.

    >>> numerals(pa.array([10.0, 0.1 + 0.2, None])).to_pylist()
    ['10', '0.30000000000000004', None]
    """
    numbers = values if isinstance(values, pa.Array) else pa.array(values, from_pandas=True)
    return numbers.cast(pa.string())


def with_point(cells: Strings) -> Strings:
    """Give whole numbers a decimal point, so that they read back as floats.

    >>> with_point(pa.array(["10", "0.5", "1e-7"])).to_pylist()
    ['10.0', '0.5', '1e-7']
    """
    is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(cells, "-"))
    return concatenated(cells, pc.if_else(is_whole, ".0", ""))


def csv_cell(text: str) -> str:
    """Quote text if CSV needs that."""
    if _NEEDS_QUOTES.search(text):
        return '"' + text.replace('"', '""') + '"'
    return text


def concatenated(*parts: Strings | str, separator: str = "") -> Strings:
    """Join columns row by row. Plain text is the same on every row."""
    return pc.binary_join_element_wise(*parts, separator)


def as_lines(columns: Sequence[Strings | str], separator: str) -> bytes:
    """Join columns into lines of text.

    >>> as_lines([pa.array(["1", "2"]), "cod"], ",")
    b'1,cod\\n2,cod\\n'
    """
    *others, last = columns
    ending = last + "\n" if isinstance(last, str) else concatenated(last, "\n")
    return all_bytes(concatenated(*others, ending, separator=separator))


# Numbers as people write them: with a decimal point or a decimal comma.

# These two are valid both in Python and in RE2.
NUMBER = "^\\s*[-+\u2212]?(\\d+([.,]\\d+|\\.)?|[.,]\\d+)([eE][-+]?\\d{1,4})?\\s*$"
MAY_BE_THOUSANDS = "^\\s*[-+\u2212]?[1-9]\\d{0,2}[.,]\\d{3}\\s*$"
_NUMBER = re.compile(NUMBER)


def is_number(cell: str) -> bool:
    """Whether a cell is a number.

    >>> [is_number(cell) for cell in ("0,5", " -3e2 ", "nan", "1_0")]
    [True, True, False, False]
    """
    return _NUMBER.match(cell) is not None


def plain_number(cell: str) -> str:
    """Respell a number with ASCII's digits, minus and point."""
    return _in_ascii(cell).replace(",", ".").strip()


def to_floats(cells: Strings) -> Floats:
    """Parse trimmed cells; NaN where one holds no number.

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
