"""Lists with an entry on each line: images, frame numbers, and the index that `convert` keeps."""

import hashlib
import re
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from viame_score.core.arrays import Floats, Ints, Texts, first_true
from viame_score.core.errors import InputError, quoted
from viame_score.core.formats import Place
from viame_score.core.names import (
    IMAGE_EXTENSIONS,
    VIDEO_EXTENSIONS,
    Parts,
    PathIndex,
    depth_to_tell,
    fold,
    image_path,
    is_image_file,
)
from viame_score.formats.headings import Headed, named_columns, plain
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.sheet import Sheet
from viame_score.formats.text.strings import is_empty, is_number, matching

_NUMBERED = re.compile(r"""(.*[^\s,;"])"?[\s,;]+"?([0-9]{1,18})(?:[.,]0+)?""")
_HEADING = re.compile(r"x|(image|photo|picture|file|frame|path)s?[ _]?(names?|numbers?|id)?|name")
_FRAME = re.compile(r"(-?[0-9]{1,18})(?:[.,]0+)?")


@dataclass(frozen=True)
class FrameList:
    """The images, or the frame numbers, that are to be scored."""

    source: str
    entries: list[str]
    numbers: list[int]  # sorted; empty unless every entry is a whole number
    total: int | None = None  # of the scored images, where the list does not say whose each is

    @cached_property
    def is_padded(self) -> bool:
        return any(re.match("0[0-9]", entry) for entry in self.entries)

    def like(self, image: str) -> list[str]:
        """The entries that could be an image: either name may have folders that the other lacks."""
        path = image_path(image)
        keys = [*self._index.tails_of(path), *self._index.longer_than(path)]
        return [self._by_key[key] for key in keys]

    @cached_property
    def _by_key(self) -> dict[Parts, str]:
        """The entries, by as many of their trailing parts as tell them apart."""
        paths = {image_path(entry): entry for entry in self.entries}
        depth = depth_to_tell(set(paths))
        return {path[-depth:]: entry for path, entry in paths.items()}

    @cached_property
    def _index(self) -> PathIndex:
        return PathIndex(self._by_key)


def read_frame_list(path: Place) -> FrameList:
    entries = image_names(path)
    if entries and _HEADING.fullmatch(fold(entries[0])):
        entries = entries[1:]
    if not entries:
        raise InputError(f"{path}: the list is empty.")
    found = [_FRAME.fullmatch(entry) for entry in entries]
    first = next((i for i, number in enumerate(found[:4]) if number), 0)
    if all(found[first:]) and not any(map(is_image_file, entries[:first])):
        numbers = sorted({int(number[1]) for number in found if number})
        return FrameList(str(path), entries[first:], numbers)
    return FrameList(str(path), entries, [])


def lines(path: Place) -> dict[int, str]:
    """Each entry by its line number, without the quotes and separators that a spreadsheet adds."""
    sheet = Sheet.parse(read_text(path), path)
    entries = (line.strip().strip(",;").strip().strip('"').strip() for line in sheet.lines())
    return dict(zip(sheet.numbers.tolist(), entries, strict=True))


def image_names(path: Place) -> list[str]:
    """A list's distinct entries, without any title."""
    entries = list(map(_image_cell, lines(path).values()))
    return list(dict.fromkeys(entries[_heading_length(entries) :]))


def read_index(path: Place) -> dict[str, int]:
    """Each image's number, from 1. An image without one takes its line's."""
    entries = lines(path)
    split = []
    for line, entry in entries.items():
        found = _NUMBERED.fullmatch(entry)
        split.append((found[1], int(found[2])) if found else (entry, line))
    start = _heading_length([name for name, _ in split])
    index: dict[str, int] = {}
    owners: dict[int, str] = {}
    for line, (name, number) in zip(list(entries)[start:], split[start:], strict=True):
        if number < 1:
            raise InputError(f"{path}, line {line}: the index counts from 1.")
        if index.setdefault(name, number) != number or owners.setdefault(number, name) != name:
            raise InputError(f"{path}, line {line}: {quoted(name)} or {number} is already listed.")

    return index


def write_index(index: dict[str, int]) -> str:
    """Write it as VIAME's converters do."""
    return "".join(
        f"{name}   {number}\n" for name, number in sorted(index.items(), key=lambda i: i[1])
    )


def _heading_length(entries: list[str]) -> int:
    """In a list of image files, leading lines that are not one are a title or a header."""
    first = next((i for i, entry in enumerate(entries[:4]) if is_image_file(entry)), 0)
    return first if all(map(is_image_file, entries[first:])) else 0


def _image_cell(entry: str) -> str:
    """The image, where a spreadsheet or R has written other columns beside it."""
    if is_image_file(entry) and not re.search(r'[";\t]', entry):
        return entry
    images = [cell.strip() for cell in re.split(r'[",;\t]', entry) if is_image_file(cell.strip())]
    return images[0] if len(images) == 1 else entry


# Lists of a survey's units, which are its images or its videos: all of them, or those drawn.

_UNIT = re.compile(r"units?|names?|paths?|x")
_PROBABILITY = re.compile(r"pi?|.*prob(ability|abilities|s)?")
_MEDIA = rf"\.({'|'.join(sorted(IMAGE_EXTENSIONS | VIDEO_EXTENSIONS))})$"


class Clusters(NamedTuple):
    """What a sample of whole clusters says of its design."""

    names: Texts  # for each unit
    sizes: Ints  # likewise: how many units its cluster has
    column: str  # of the metadata that they came from
    in_survey: int  # how many clusters there are


@dataclass(frozen=True)
class UnitList:
    source: str
    names: Texts
    line: Ints
    probability: Floats | None = None  # of being drawn, if the list states it
    clusters: Clusters | None = None
    strata: Texts | None = None  # for each unit, if the draw was stratified

    def error(self, row: int, cause: str) -> InputError:
        name = quoted(self.names[row], 200)
        return InputError(f"{self.source}, line {self.line[row]}: {name} {cause}.")

    @property
    def digest(self) -> str:
        """Stands for its content in the signature."""
        content = hashlib.sha256("\n".join(self.names).encode())
        content.update(b"" if self.probability is None else self.probability.tobytes())
        content.update(b"" if self.clusters is None else "\n".join(self.clusters.names).encode())
        return content.hexdigest()[:8]


def read_population(path: Place) -> UnitList:
    """Read a list of units, which may be a column of a table."""
    table, column = _table(path)
    units = _units(table.cells, column)
    is_file = matching(table.cells.column(column), _MEDIA)
    if is_file.mean() > 0.5 and not is_file.all():  # a stray line would count as an empty image
        raise units.error(first_true(~is_file), "is not an image or a video, as the others are")
    return units


def read_sample(path: Place) -> UnitList:
    """Read a plain list, or a table with each unit's probability of being drawn."""
    table, column = _table(path)
    cells, header = table.cells, list(map(plain, table.header))
    columns = [index for index, word in enumerate(header) if _PROBABILITY.fullmatch(word)]
    if not columns and any(cells.is_filled(i).any() for i in range(column + 1, cells.width.max())):
        raise InputError(
            f"{path}: no column is headed probability. If every unit had the same chance of being "
            "drawn, give only their names."
        )
    if not columns:
        return _units(cells, column)

    units = _units(cells, column, cells.numbers(columns[0], "the probability"))
    assert units.probability is not None
    is_impossible = (units.probability < 1e-12) | (units.probability > 1 + 1e-9)
    if is_impossible.any():
        row = first_true(is_impossible)
        value = units.probability[row]
        raise units.error(row, f"has a probability of {value:g}; it must be above 0, and at most 1")
    if "stratum" in header:
        units = replace(units, strata=cells.words(header.index("stratum")))
    return replace(units, clusters=_clusters(table)) if "cluster" in header else units


def _clusters(table: Headed) -> Clusters:
    cells, column = table.cells, {plain(heading): n for n, heading in enumerate(table.header)}
    if not column.keys() >= {"clustersize", "clusterby", "clusters"}:
        raise table.error(
            "a sample of clusters needs the columns cluster_size, cluster_by and clusters too. Or "
            "remove its column cluster, and use --cluster"
        )
    names, count = (
        cells.words(column["cluster"]),
        cells.integers(column["clusters"], "the number of clusters"),
    )
    cells.refuse(
        (count != count[0]) | (count < len(set(names))),
        "the number of clusters does not fit the other rows",
    )
    sizes = cells.integers(column["clustersize"], "the cluster's size")
    return Clusters(names, sizes, cells.words(column["clusterby"])[0], int(count[0]))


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
    named = list(named_columns(header, "image", "video").values())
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
