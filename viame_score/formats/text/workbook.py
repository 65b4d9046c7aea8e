"""A workbook's table, as the CSV that Excel would save.

calamine reads the cells. It gives an error such as `#REF!` as an empty cell, so a sheet that has
any empty cell is also looked at by a slower library that reports errors.
"""

import csv
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

lazy import openpyxl
lazy import xlrd
lazy from openpyxl.cell.read_only import EMPTY_CELL
lazy from python_calamine import CalamineError, CalamineWorkbook

from viame_score.core import limits
from viame_score.core.errors import InputError, UnknownFormat, quoted
from viame_score.core.formats import Place
from viame_score.core.names import fold
from viame_score.formats.text.cells import as_cell

_REFUSED = (".xlsb", ".ods")  # no library that is kept up reports their errors
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", *_REFUSED)
_SAMPLE_ROWS = 30

_Rows = list[list[Any]]


class _Read(NamedTuple):
    text: str
    other_sheets: list[str]


def workbook_text(path: Path) -> str:
    """The first visible sheet that is not one of notes. Its rows keep their numbers."""
    return _read(path, _version(path)).text


def other_sheets(path: Place) -> list[str]:
    """For the account: the sheets that are not read, if it is a workbook."""
    if not (isinstance(path, Path) and path.suffix.lower() in WORKBOOK_SUFFIXES):
        return []
    return [f"the sheet {quoted(name)}" for name in _read(path, _version(path)).other_sheets]


def _version(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


@lru_cache(maxsize=2)  # each side is asked for its format, its classes and its rows
def _read(path: Path, version: tuple[int, ...]) -> _Read:
    if path.suffix.lower() in _REFUSED:
        raise UnknownFormat(
            f"{path}: an error cell in this kind of workbook would be read as empty. Save it as "
            ".xlsx or as CSV."
        )
    with _opened(path) as workbook:
        sheets = {
            name: workbook.get_sheet_by_name(name, load_merged_cells=False)
            for name in _visible_sheets(workbook)
        }
        starts = {name: sheet.to_python(nrows=_SAMPLE_ROWS) for name, sheet in sheets.items()}
        chosen = _sheet_to_read(starts)
        _check_no_twin(path, chosen, starts)
        rows = sheets[chosen].to_python(skip_empty_area=False)
        others = [name for name in workbook.sheet_names if name != chosen]

    margin = min((next(i for i, c in enumerate([*row, 0]) if c != "") for row in rows), default=0)
    rows = [row[margin:] for row in rows]
    if margin or any("" in row for row in rows):
        find_errors = _errors_in_xls if path.suffix.lower() == ".xls" else _errors_in_xlsx
        for line, cause in find_errors(path, chosen):
            raise InputError(f"{path}, line {line}: {cause}.")
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(as_cell, row) for row in rows)
    return _Read(text.getvalue(), others)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with suppress(zipfile.BadZipFile):  # the oldest kind is no archive
            _check_size(path)
        with path.open("rb") as file:
            yield CalamineWorkbook.from_filelike(file)
    except (CalamineError, ElementTree.ParseError, zlib.error, IndexError) as error:
        raise InputError(f"{path}: this workbook cannot be read: {error}.") from None


def _visible_sheets(workbook: Any) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if "WorkSheet" in str(sheet.typ)]
    return [s.name for s in sheets if str(s.visible).endswith(".Visible")] or [sheets[0].name]


def _sheet_to_read(starts: dict[str, _Rows]) -> str:
    """The first sheet, unless that is of notes and a later one is not."""
    return next((name for name, rows in starts.items() if not _is_notes(rows)), next(iter(starts)))


def _is_notes(rows: _Rows) -> bool:
    """Notes are at most two cells wide, and have a sentence or are no table of names or numbers.

    >>> _is_notes([["Reef survey, counts by two readers"]]), _is_notes([["a.jpg"], ["b.jpg"]])
    (True, False)
    """
    filled = [cells for row in rows if (cells := [cell for cell in row if cell != ""])]
    if max(map(len, filled), default=0) > 2:
        return False
    has_sentence = any(len(str(cell).split()) > 4 for cells in filled for cell in cells)
    with_number = sum(not isinstance(cells[-1], str) for cells in filled)
    return len(filled) < 2 or (has_sentence and 2 * with_number < len(filled))


def _check_no_twin(path: Path, chosen: str, starts: dict[str, _Rows]) -> None:
    header = _header_in(starts[chosen])
    for name, rows in starts.items():
        if not header or name == chosen or len(rows) < 2:  # a blank template has no rows
            continue
        theirs = _header_in(rows)
        # One day's sheet may have gained a column of notes, or lost one.
        if theirs >= header or len(theirs & header) >= 0.8 * len(theirs | header):
            raise InputError(
                f"{path}: the sheets {quoted(chosen)} and {quoted(name)} have the same header, "
                "and only one is read. Put their rows on one sheet, or hide the other."
            )


def _header_in(rows: _Rows) -> set[str]:
    """The first row of several cells, if they are all words."""
    filled = ([cell for cell in row if cell != ""] for row in rows)
    row = next((cells for cells in filled if len(cells) > 1), [])
    return set(map(fold, row)) if all(isinstance(cell, str) for cell in row) else set()


def _errors_in_xlsx(path: Path, sheet: str) -> Iterator[tuple[int, str]]:
    """The line and the cause of each error, and of each formula that was never worked out."""
    formulas = set()
    for cell in _xlsx_cells(path, sheet, saved_values=False):
        if cell.data_type == "e":
            yield cell.row, f"{cell.coordinate} is the error {cell.value}"
        if cell.data_type == "f":
            formulas.add(cell.coordinate)
    if not formulas:
        return
    for cell in _xlsx_cells(path, sheet, saved_values=True):
        if cell.data_type == "e":
            yield cell.row, f"{cell.coordinate} is the error {cell.value}"
        if cell.coordinate in formulas and cell.value is None and cell.data_type == "n":
            advice = "Open the workbook in Excel, and save it"
            yield cell.row, f"the formula in {cell.coordinate} has no saved value. {advice}"


def _xlsx_cells(path: Path, sheet: str, saved_values: bool) -> list[Any]:
    """A sheet's cells that hold an error, a formula or no value."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of styles and rules that it does not keep
        try:
            workbook = openpyxl.load_workbook(path, read_only=True, data_only=saved_values)
            with closing(workbook):
                workbook[sheet].reset_dimensions()  # some programs state them wrongly
                return [
                    cell
                    for row in workbook[sheet].iter_rows()
                    for cell in row
                    if cell is not EMPTY_CELL
                    and (cell.value is None or cell.data_type in ("e", "f"))
                ]
        except (ValueError, TypeError, LookupError, zipfile.BadZipFile) as error:
            raise InputError(f"{path}: this workbook cannot be read: {error}.") from None


def _errors_in_xls(path: Path, sheet: str) -> Iterator[tuple[int, str]]:
    try:
        cells = xlrd.open_workbook(path, logfile=io.StringIO()).sheet_by_name(sheet)
    except xlrd.XLRDError as error:
        raise InputError(f"{path}: this workbook cannot be read: {error}.") from None
    for row in range(cells.nrows):
        for column, cell in enumerate(cells.row(row)):
            if cell.ctype == xlrd.XL_CELL_ERROR:
                text = xlrd.error_text_from_code[cell.value]
                yield row + 1, f"{xlrd.cellname(row, column)} is the error {text}"


def _check_size(path: Path) -> None:
    """calamine unpacks a sheet whole, and makes room for every cell up to its last."""
    with zipfile.ZipFile(path) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
        limits.enforce(size, limits.SMALL_FILE_BYTES, "bytes, once unpacked", path)
        for name in archive.namelist():
            if not (name.startswith("xl/worksheets/") and name.endswith(".xml")):
                continue
            with archive.open(name) as sheet:
                elements = (element for _, element in ElementTree.iterparse(sheet, ["start"]))
                first = next(
                    (e for e in elements if e.tag.endswith(("dimension", "sheetData"))), None
                )
            last = "" if first is None else first.get("ref", "").rpartition(":")[2]
            if found := re.fullmatch(r"([A-Z]{1,3})(\d{1,7})", last):
                columns = sum((ord(c) - 64) * 26**place for place, c in enumerate(found[1][::-1]))
                advice = f"Its last cell is {last}; clear any stray ones."
                limits.enforce(
                    columns * int(found[2]), limits.WORKBOOK_CELLS, "cells", path, advice
                )
