"""Turn a user's file into text."""

import csv
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from charset_normalizer import from_bytes

from viame_score.core import limits, machine
from viame_score.core.errors import InputError, quoted
from viame_score.core.formats import Place, Value
from viame_score.core.names import fold
from viame_score.formats.text.cells import as_cell, frame_text

# In order of preference: any bytes at all look like Windows-1252.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def suffix_of(path: Place) -> str:
    """The extension in lower case, with a workbook's as `.csv`."""
    suffix = path.suffix.lower()
    return ".csv" if suffix in WORKBOOK_SUFFIXES else suffix


def read_text(path: Place, missing_number: str = "") -> str:
    """Decode a file, with `\\n` line endings and no byte-order marks; or write out a DataFrame."""
    if isinstance(path, Value):
        return path.data if isinstance(path.data, str) else frame_text(path.data, missing_number)
    try:
        _check_size(path)
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            return workbook_text(path)
        text = _decoded(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if "\0" in text:
        raise InputError(
            f"{path}: not text in UTF-8, UTF-16 or Windows-1252. "
            "If it is a workbook, give it its extension; if it is compressed, unpack it."
        )
    return normalised(text)


def normalised(text: str) -> str:
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\ufeff", "").rstrip("\x1a")


def _decoded(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(-1 if (is_file := path.is_file()) else limits.SMALL_FILE_BYTES + 1)
    if not is_file:
        limits.enforce(len(data), limits.SMALL_FILE_BYTES, "bytes from a pipe", path)
    # The threshold is off because tables of numbers do not look like prose.
    readings = from_bytes(data, cp_isolation=ENCODINGS, threshold=100, preemptive_behaviour=False)
    return str(min(readings, key=lambda r: ENCODINGS.index(r.encoding), default="\0"))


def _check_size(path: Path) -> None:
    """Refuse a large file at once, if scoring it would take more memory than there is."""
    size = path.stat().st_size
    limits.enforce(size, limits.FILE_BYTES, "bytes in a file", path, "Split it.")
    if size <= limits.SMALL_FILE_BYTES:
        return
    needed, free = machine.memory_for(path), machine.free_memory()
    if needed > free:
        raise InputError(
            f"{path}: over this machine's limit. It needs about {needed / 1e9:.0f} GB of memory, "
            f"and {free / 1e9:.1f} GB are free. Split it."
        )


# A workbook's first sheet, as the CSV that it would be saved as.

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,7})"')
_CELL = re.compile(
    rb'<c r="([A-Z]{1,3})(\d+)"([^>/]*)>(<f[^>]*/>|<f[^>]*>[^<]*</f>)?(?:<v>([^<]*)</v>)?'
)


def workbook_text(path: Path) -> str:
    """The first visible sheet, as the CSV that Excel would save. Its rows keep their numbers."""
    with _opened(path) as workbook:
        first, *others = _visible_sheets(workbook)
        rows = workbook.get_sheet_by_name(first).to_python(skip_empty_area=False)
        header = _header_in(rows)
        for other in others if header else ():
            start = workbook.get_sheet_by_name(other).to_python(nrows=30)
            theirs = _header_in(start) if len(start) > 1 else set()  # a blank template has no rows
            # One day's sheet may have gained a column of notes, or lost one.
            if theirs >= header or len(theirs & header) >= 0.8 * len(theirs | header):
                raise InputError(
                    f"{path}: the sheets {quoted(first)} and {quoted(other)} have the same header, "
                    "and only one is read. Put their rows on one sheet, or hide the other."
                )
        with suppress(zipfile.BadZipFile, KeyError):  # only .xlsx and .xlsm keep their cells so
            _add_error_values(path, first, rows)
    margin = min((next(i for i, c in enumerate([*row, 0]) if c != "") for row in rows), default=0)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(as_cell, row[margin:]) for row in rows)
    return text.getvalue()


def other_sheets(path: Place) -> list[str]:
    """For the account: the sheets that are not read, if it is a workbook."""
    if not (isinstance(path, Path) and path.suffix.lower() in WORKBOOK_SUFFIXES):
        return []
    with _opened(path) as workbook:
        read = _visible_sheets(workbook)[0]
        return [f"the sheet {quoted(name)}" for name in workbook.sheet_names if name != read]


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with suppress(zipfile.BadZipFile):  # the oldest kind is no archive
            _check_workbook_size(path)
        with path.open("rb") as file:
            yield CalamineWorkbook.from_filelike(file)
    except (CalamineError, ElementTree.ParseError, zlib.error, IndexError) as error:
        raise InputError(f"{path}: this workbook cannot be read: {error}.") from None


def _visible_sheets(workbook: Any) -> list[str]:
    sheets = [sheet for sheet in workbook.sheets_metadata if "WorkSheet" in str(sheet.typ)]
    return [s.name for s in sheets if str(s.visible).endswith(".Visible")] or [sheets[0].name]


def _header_in(rows: list[list[Any]]) -> set[str]:
    """The first row of several cells, if they are all words."""
    filled = ([cell for cell in row if cell != ""] for row in rows[:30])
    row = next((cells for cells in filled if len(cells) > 1), [])
    return set(map(fold, row)) if all(isinstance(cell, str) for cell in row) else set()


def _add_error_values(path: Path, sheet: str, rows: list[list[Any]]) -> None:
    """calamine gives an error, or a formula that was never worked out, as an empty cell."""
    with zipfile.ZipFile(path) as archive:
        listed = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        key = next(
            v for s in listed if s.get("name") == sheet for k, v in s.items() if k.endswith("}id")
        )
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
        content = archive.read(target[1:] if target[0] == "/" else f"xl/{target}")
    for cell in _CELL.finditer(content) if b't="e"' in content or b"<f" in content else ():
        letters, line, attributes, formula, value = cell.groups(b"")
        if formula and not value and b't="str"' not in attributes:
            raise InputError(
                f"{path}, line {int(line)}: the formula in {(letters + line).decode()} has no "
                "saved value. Open the workbook in Excel, and save it."
            )
        if b't="e"' in attributes:
            rows += [[] for _ in range(int(line) - len(rows))]
            row, column = rows[int(line) - 1], _column_number(letters)
            row += [""] * (column - len(row))
            row[column - 1] = value.decode()


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))


def _check_workbook_size(path: Path) -> None:
    """calamine unpacks a sheet whole, and makes room for every cell up to its last."""
    with zipfile.ZipFile(path) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
        limits.enforce(size, limits.SMALL_FILE_BYTES, "bytes, once unpacked", path)
        for name in {"xl/worksheets/sheet1.xml"} & set(archive.namelist()):
            with archive.open(name) as sheet:
                found = _LAST_CELL.search(sheet.read(5000))
            if found:
                columns = _column_number(found[1])
                advice = f"Its last cell is {(found[1] + found[2]).decode()}; clear any stray ones."
                limits.enforce(
                    columns * int(found[2]), limits.WORKBOOK_CELLS, "cells", path, advice
                )
