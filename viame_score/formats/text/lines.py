"""Write delimited text, a column at a time."""

import re
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from viame_score.core.arrays import Array
from viame_score.formats.text.strings import Strings, all_bytes

_NEEDS_QUOTES = re.compile(r'[",\r\n]')


def numerals(values: Array | pa.Array) -> Strings:
    """The shortest text that reads back as exactly the same `values`; null for NaN.

    >>> numerals(pa.array([10.0, 0.1 + 0.2, None])).to_pylist()
    ['10', '0.30000000000000004', None]
    """
    numbers = values if isinstance(values, pa.Array) else pa.array(values, from_pandas=True)
    return numbers.cast(pa.string())


def with_point(cells: Strings) -> Strings:
    """Give the whole numbers among `cells` a decimal point, so that they read back as floats.

    >>> with_point(pa.array(["10", "0.5", "1e-7"])).to_pylist()
    ['10.0', '0.5', '1e-7']
    """
    is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(cells, "-"))
    return concatenated(cells, pc.if_else(is_whole, ".0", ""))


def csv_cell(text: str) -> str:
    """The `text`, in quotes if CSV needs them."""
    if _NEEDS_QUOTES.search(text):
        return '"' + text.replace('"', '""') + '"'
    return text


def concatenated(*parts: Strings | str, separator: str = "") -> Strings:
    """For each row, its `parts` with a `separator` between. Plain text is the same on every row."""
    return pc.binary_join_element_wise(*parts, separator)


def as_lines(columns: Sequence[Strings | str], separator: str) -> bytes:
    """A line for each row of the `columns`, with a `separator` between its cells.

    >>> as_lines([pa.array(["1", "2"]), "cod"], ",")
    b'1,cod\\n2,cod\\n'
    """
    *others, last = columns
    ending = last + "\n" if isinstance(last, str) else concatenated(last, "\n")
    return all_bytes(concatenated(*others, ending, separator=separator))
