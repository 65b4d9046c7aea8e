"""A workbook's first sheet, as the CSV that it would be saved as."""

import csv
import io
import re
import zipfile
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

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
    csv.writer(text, lineterminator="\n").writerows(map(as_cell, row[margin:]) for row in rows)
    return text.getvalue()


def as_cell(value: Any) -> str:
    """
    >>> as_cell(2030.0), as_cell(timedelta(hours=25, seconds=5)), as_cell("two\\nlines")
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
