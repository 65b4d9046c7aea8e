"""CSV that a spreadsheet shows as it was meant."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
import pyarrow as pa

from viame_score.core import threads
from viame_score.formats.text.strings import (
    Strings,
    all_bytes,
    as_lines,
    csv_cell,
    map_distinct,
    numerals,
    to_strings,
    with_point,
)

# Excel needs it to read UTF-8, and other programs are better off without.
BYTE_ORDER_MARK = "\ufeff".encode()
ROWS_AT_ONCE = 50_000
UNDEFINED = "NA"  # R and pandas both read it as missing
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def to_csv(table: pd.DataFrame) -> bytes:
    """A table without its index, with `NA` where a value is undefined.

    >>> to_csv(pd.DataFrame({"class": ["=cod", "ray, young"], "ap": [1.0, None]})).decode()
    'class,ap\\n\\'=cod,1.0\\n"ray, young",NA\\n'
    """
    return _marked(header_line(table.columns) + as_lines(_cells(table), ","))


def csv_of_each(table: pd.DataFrame, column: str, values: Iterable[str]) -> Iterator[bytes]:
    """For each value of a column, a file of the rows that have it."""
    cells, rows_of = _cells(table), table.groupby(column).indices
    for value in values:
        rows = pa.array(rows_of.get(value, []), pa.int64())
        yield _marked(header_line(table.columns) + as_lines([c.take(rows) for c in cells], ","))


def small_csv(rows: Iterable[Iterable[Any]]) -> bytes:
    """Rows of text and counts, the header among them."""
    return _marked(b"".join(header_line(map(str, row)) for row in rows))


def _cells(table: pd.DataFrame) -> list[Strings]:
    columns = [column for _, column in table.items()]
    cells = threads.each(_from_pandas, columns, is_worth_it=len(table) > 10_000)
    return [column.fill_null(UNDEFINED) for column in cells]


def _marked(content: bytes) -> bytes:
    return content if content.isascii() else BYTE_ORDER_MARK + content


def csv_pieces(table: pa.Table, null: str = UNDEFINED) -> Iterator[bytes]:
    """A table that may have millions of rows, in pieces."""
    if not all(map(_is_ascii, table.columns)):
        yield BYTE_ORDER_MARK
    yield header_line(table.column_names)

    def piece(start: int) -> bytes:
        rows = table.slice(start, ROWS_AT_ONCE)
        cells = [csv_cells(column.combine_chunks()).fill_null(null) for column in rows.columns]
        return as_lines(cells, ",")

    starts, at_once = range(0, len(table), ROWS_AT_ONCE), threads.count()
    for first in range(0, len(starts), at_once):
        yield from threads.each(piece, starts[first : first + at_once])


def header_line(names: Iterable[str]) -> bytes:
    return (",".join(map(text_cell, names)) + "\n").encode()


def csv_cells(column: pa.Array) -> Strings:
    """Numbers or text as cells. Nulls stay."""
    if pa.types.is_floating(column.type):
        return with_point(numerals(column))
    if pa.types.is_integer(column.type):
        return numerals(column)
    return map_distinct(text_cell, column)


def text_cell(text: str) -> str:
    """A leading apostrophe keeps a text such as `=1+1` from running as a formula."""
    text = text.replace("\r", "\n")
    if text.lstrip(" \n").startswith(_FORMULA_STARTS):
        text = "'" + text
    return csv_cell(text)


def _is_ascii(column: pa.ChunkedArray) -> bool:
    if pa.types.is_dictionary(column.type):
        return all(all_bytes(chunk.dictionary).isascii() for chunk in column.chunks)
    if pa.types.is_string(column.type):
        return all(all_bytes(chunk).isascii() for chunk in column.chunks)
    return True


def _from_pandas(column: pd.Series) -> Strings:
    if column.dtype.kind in "if":
        return csv_cells(pa.array(column, from_pandas=True))
    if isinstance(column.dtype, pd.StringDtype | pd.CategoricalDtype):
        codes, names = column.factorize()
        return to_strings([*map(_any_cell, names.tolist()), None]).take(codes % (len(names) + 1))
    values = column.to_numpy(object, na_value=None)
    if pd.api.types.infer_dtype(values) == "string":
        return csv_cells(to_strings(values))
    return to_strings([_any_cell(value) for value in values])


def _any_cell(value: Any) -> str | None:
    """For the columns of small tables that mix whole numbers, fractions and text."""
    if isinstance(value, str):
        return text_cell(value)
    return None if value is None else str(value)
