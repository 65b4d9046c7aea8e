"""A workbook's first sheet, and a DataFrame, as the CSV that they would be saved as."""

import csv
import io
import re
import zipfile
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from viame_score.core import limits
from viame_score.core.errors import InputError
from viame_score.core.names import encodable

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')


def workbook_text(path: Path) -> str:
    """The first sheet of the workbook at `path`. Its rows keep their numbers."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with suppress(zipfile.BadZipFile):  # the oldest kind is no archive
            _check_size(path)
        with path.open("rb") as file:
            sheet = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0)
        rows = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(f"{path}: this workbook cannot be read: {error}.") from None
    margin = min((next(i for i, c in enumerate([*row, 0]) if c != "") for row in rows), default=0)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row[margin:]) for row in rows)
    return text.getvalue()


def frame_text(table: pd.DataFrame) -> str:
    """A `table`, with its index if that has a name."""
    if any(name is not None and name not in table for name in table.index.names):
        table = table.reset_index()
    columns = []
    for _, column in table.items():
        if column.dtype.kind not in "iuf":
            codes, values = pd.factorize(column.astype(str).where(column.notna(), ""))
            column = pa.array([_cell(value) for value in values], pa.string()).take(codes)
        columns.append(pa.array(column, from_pandas=True))
    text = io.BytesIO()
    pyarrow.csv.write_csv(pa.table(columns, [_cell(name) for name in table.columns]), text)
    return text.getvalue().decode()


def _cell(value: Any) -> str:
    """
    >>> _cell(2030.0), _cell(timedelta(hours=25, seconds=5)), _cell("two\\nlines")
    ('2030', '25:00:05.000', 'two lines')
    """
    if isinstance(value, timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return re.sub(r"[\r\n\0]", " ", encodable(str(value)))


def _check_size(path: Path) -> None:
    """calamine unpacks a sheet whole, and makes room for every cell up to its last."""
    with zipfile.ZipFile(path) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
        limits.enforce(size, limits.SMALL_FILE_BYTES, "bytes, once unpacked", path)
        for name in {"xl/worksheets/sheet1.xml"} & set(archive.namelist()):
            with archive.open(name) as sheet:
                found = _LAST_CELL.search(sheet.read(5000))
            if found:
                columns = sum((letter - 64) * 26**i for i, letter in enumerate(found[1][::-1]))
                advice = f"Its last cell is {(found[1] + found[2]).decode()}; clear any stray ones."
                limits.enforce(
                    columns * int(found[2]), limits.WORKBOOK_CELLS, "cells", path, advice
                )
