"""Lists of a survey's units, which are its images or its videos: all of them, or those drawn."""

import hashlib
import re
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from viame_score.core.arrays import Floats, Ints, Texts, first_true
from viame_score.core.errors import InputError, quoted
from viame_score.core.names import IMAGE_EXTENSIONS, VIDEO_EXTENSIONS
from viame_score.core.places import Place
from viame_score.formats.tables.headings import Headed, named_columns, plain
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.numbers import is_number
from viame_score.formats.text.sheet import Sheet
from viame_score.formats.text.strings import is_empty, matching

_UNIT = re.compile(r"units?|names?|paths?|x")
_PROBABILITY = re.compile(r"pi?|.*prob(ability|abilities|s)?")
_MEDIA = rf"\.({'|'.join(sorted(IMAGE_EXTENSIONS | VIDEO_EXTENSIONS))})$"


@dataclass(frozen=True)
class UnitList:
    source: str
    names: Texts
    line: Ints
    probability: Floats | None = None  # of being drawn, if the list states it

    def error(self, row: int, cause: str) -> InputError:
        """An error that names a `row`'s line and unit, and then the `cause`."""
        name = quoted(self.names[row], 200)
        return InputError(f"{self.source}, line {self.line[row]}: {name} {cause}.")

    @property
    def digest(self) -> str:
        """Stands for its content in the signature."""
        content = hashlib.sha256("\n".join(self.names).encode())
        content.update(b"" if self.probability is None else self.probability.tobytes())
        return content.hexdigest()[:8]


def read_population(path: Place) -> UnitList:
    """The units in the list at `path`, which may be a column of a table."""
    table, column = _table(path)
    units = _units(table.cells, column)
    is_file = matching(table.cells.column(column), _MEDIA)
    if is_file.mean() > 0.5 and not is_file.all():  # a stray line would count as an empty image
        raise units.error(first_true(~is_file), "is not an image or a video, as the others are")
    return units


def read_sample(path: Place) -> UnitList:
    """The units at `path`: a plain list, or a table with each one's probability of being drawn."""
    table, column = _table(path)
    cells, header = table.cells, list(map(plain, table.header))
    chances = [index for index, word in enumerate(header) if _PROBABILITY.fullmatch(word)]
    if not chances and any(cells.is_filled(i).any() for i in range(column + 1, cells.width.max())):
        raise InputError(
            f"{path}: no column is headed probability. If every unit had the same chance of being "
            "drawn, give only their names."
        )
    if not chances:
        return _units(cells, column)

    units = _units(cells, column, cells.numbers(chances[0], "the probability"))
    assert units.probability is not None
    is_impossible = (units.probability < 1e-12) | (units.probability > 1 + 1e-9)
    if is_impossible.any():
        row = first_true(is_impossible)
        value = units.probability[row]
        raise units.error(row, f"has a probability of {value:g}; it must be above 0, and at most 1")
    return units


def _table(path: Place) -> tuple[Headed, int]:
    """The rows below any title and header, and the column that names their units."""
    text = read_text(path)
    sheet = Sheet.parse(text, path)
    for top, row in enumerate(sheet.first_rows()[:4]):
        if _column_of_units(row) is not None:
            table = Headed.at(sheet, top)
            break
    else:
        table = _without_header(sheet)
        is_table = len(table.header) > 1 or matching(table.cells.column(0), _MEDIA).any()
        if not is_table and sheet.separator == "," and table.cells.is_filled(1).any():
            table = _without_header(Sheet.parse(text, path, ["\t"]))  # the commas are in the names
    if not len(table.cells):
        raise InputError(f"{path}: the list is empty.")
    return table, _column_of_units(table.header) or 0


def _column_of_units(header: list[str]) -> int | None:
    words = list(map(plain, header))
    named = list(named_columns(header, "image", "sequence").values())
    named += [index for index, word in enumerate(words) if _UNIT.fullmatch(word)]
    return words.index("unit") if "unit" in words else next(iter(named), None)


def _without_header(sheet: Sheet) -> Headed:
    """In a list of files, leading lines that name none are a title."""
    is_file = matching(sheet.cells().column(0), _MEDIA)
    if is_file[:4].any() and is_file[first_true(is_file) :].all():
        sheet = sheet[first_true(is_file) :]
    rows = sheet.first_rows()
    has_chances = bool(rows) and all(len(row) == 2 and is_number(row[1]) for row in rows)
    return Headed(["unit", "probability"][: 1 + has_chances], sheet.cells(), sheet.source)


def _units(cells: Cells, column: int, probability: Floats | None = None) -> UnitList:
    # Our tables put an apostrophe before a name that a spreadsheet would take for a formula.
    names = pc.replace_substring_regex(cells.column(column), r"^'([-=+@])", r"\1")
    cells.refuse(is_empty(names), "the unit is not named")
    return UnitList(cells.source, np.asarray(names.to_numpy(False)), cells.line, probability)
