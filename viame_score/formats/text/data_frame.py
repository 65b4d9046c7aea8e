"""A DataFrame as a table's cells. Its columns of numbers stay numbers."""

import io
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from viame_score.core.arrays import Array, Floats, Ints
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.strings import Strings, to_strings
from viame_score.formats.text.workbook import as_cell


@dataclass(frozen=True)
class FrameCells(Cells):
    """`flat` has only the columns of text, one after another. `table` has them all."""

    table: pa.Table = field(kw_only=True)

    @classmethod
    def of(cls, frame: pd.DataFrame, source: str) -> "FrameCells":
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


def as_typed(numbers: Array) -> Floats:
    """Numbers as they print. A 32-bit 0.7 is a little under 0.7, and would fail that threshold.

    >>> as_typed(np.float32([0.7])).tolist()
    [0.7]
    """
    if numbers.dtype == np.float32:
        return np.array(pa.array(numbers).cast(pa.string()).cast(pa.float64()))
    return numbers.astype(float)


def frame_text(frame: pd.DataFrame) -> str:
    """The CSV that it would be saved as, for the small tables that options name."""
    text = io.BytesIO()
    pyarrow.csv.write_csv(_as_arrow(frame), text)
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
