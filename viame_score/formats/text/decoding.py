"""Turn a user's file into text."""

import csv
import io
import re
import zipfile
from contextlib import suppress
from pathlib import Path

from charset_normalizer import from_bytes

from viame_score.core import limits, machine
from viame_score.core.errors import InputError
from viame_score.core.formats import Place, Value
from viame_score.formats.text.cells import as_cell, frame_text

# In order of preference: any bytes at all look like Windows-1252.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def suffix_of(path: Place) -> str:
    """The extension in lower case, with a workbook's as `.csv`."""
    suffix = path.suffix.lower()
    return ".csv" if suffix in WORKBOOK_SUFFIXES else suffix


def read_text(path: Place) -> str:
    """Decode a file, with `\\n` line endings and no byte-order marks."""
    if isinstance(path, Value):
        return path.data if isinstance(path.data, str) else frame_text(path.data)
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


def workbook_text(path: Path) -> str:
    """The first sheet as CSV. Its rows keep their numbers."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with suppress(zipfile.BadZipFile):  # the oldest kind is no archive
            _check_workbook_size(path)
        with path.open("rb") as file:
            sheet = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0)
        rows = sheet.to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(f"{path}: this workbook cannot be read: {error}.") from None
    margin = min((next(i for i, c in enumerate([*row, 0]) if c != "") for row in rows), default=0)
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(as_cell, row[margin:]) for row in rows)
    return text.getvalue()


def _check_workbook_size(path: Path) -> None:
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
