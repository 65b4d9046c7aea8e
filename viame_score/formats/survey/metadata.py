"""Tables that say something of each sequence or image: its group, or the truth's name for it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import starmap
from typing import NamedTuple

import numpy as np

from viame_score.core.arrays import Texts, first_of, first_true
from viame_score.core.errors import InputError, listing, quoted
from viame_score.core.formats import Place
from viame_score.core.names import is_image_file, natural_order
from viame_score.core.settings import Settings
from viame_score.formats.headings import (
    Headed,
    named_columns,
    plain,
    same_names,
    without_point_zero,
)
from viame_score.formats.survey.count_layout import layout_of
from viame_score.formats.survey.lists import FrameList
from viame_score.formats.survey.windows import is_of_time, moments
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.sheet import Sheet

NO_VALUE = "(blank)"


@dataclass(frozen=True)
class Metadata:
    source: str
    groups: dict[str, str]  # by sequence or image, as the table spells it
    is_by_image: bool
    other_keys: Sequence[Texts] = ()  # the other columns that have a different name for each row

    @cached_property
    def code_of(self) -> dict[str, int]:
        """A number for each group, in the order in which they are shown."""
        names = sorted(dict.fromkeys(self.groups.values()), key=natural_order)
        return {name: code for code, name in enumerate(names)}

    @cached_property
    def images(self) -> FrameList:
        return FrameList(self.source, list(self.groups), [])


def read(path: Place, *columns: str) -> dict[str, Metadata]:
    """Read some columns of a table, each as a value for every sequence or image."""
    column = columns[0]
    sheet = Sheet.parse(read_text(path), path, has_comments=False)
    rows = sheet.first_rows()
    if not rows:
        raise InputError(f"{path}: the table is empty.")
    has_column = (i for i, row in enumerate(rows) if plain(column) in map(plain, row) and row[1:])
    table = Headed.at(sheet, next(has_column, 0))
    named, key = table.survey_roles("image", "video", "folder"), table.first_column
    folder = named.pop("folder", None)
    is_campaign = len(table.names(key)[1]) < len(table.cells)  # or the like, which repeats
    if key not in named.values() and (
        ("image" in named and "video" not in named) or (named and is_campaign)
    ):
        key = named.get("image", named.get("video", key))
    if not table.cells.is_filled(key).any():
        raise table.error("the first column is empty; it must name the sequences or the images")
    is_by_image = key == named.get("image") or any(map(is_image_file, table.names(key)[1]))
    return {
        c: _groups(table, key, c, is_by_image, folder if is_by_image else None) for c in columns
    }


def of_counts(path: Place, column: str) -> Metadata:
    """Like `read`, from a table of counts."""
    layout = layout_of(path, Settings())
    return _groups(layout.table, layout.key, column, layout.is_by_image, layout.folder)


def crossed(columns: Sequence[Metadata]) -> Metadata:
    """A group for each combination of values in some columns of one table, as `2031 / east`."""
    groups = {name: " / ".join(c.groups[name] for c in columns) for name in columns[0].groups}
    return replace(columns[0], groups=groups)


class ListedFile(NamedTuple):
    name: str
    sequence: str = ""
    camera: str = ""
    seconds: float = math.nan  # its length
    rate: float = 0  # the camera's, if it is known


def read_sequences(path: Place, named: Sequence[tuple[str, str]] = ()) -> list[ListedFile]:
    """Read the sequence that each file belongs to, and any lengths, in the table's order."""
    sheet = Sheet.parse(read_text(path), path)
    rows = [[plain(cell) for cell in row] for row in sheet.first_rows()]
    top = next((index for index, row in enumerate(rows) if sum(map(bool, row)) > 1), None)
    if top is None:
        raise InputError(f"{path}: not a table of file,sequence rows.")
    if not named_columns(rows[top], "video"):
        return _files(Headed(["file", "sequence"], sheet[top:].cells(), str(path)), 0, 1)

    table = Headed.at(sheet, top)
    header = list(map(plain, table.header))
    file = next((i for i, word in enumerate(header) if "file" in word), table.first_column)
    header[file] = ""
    given = plain(dict(named).get("video", ""))
    sequence = (
        header.index(given)
        if given and given in header
        else named_columns(header, "video").get("video")
    )
    spare = [column for column, word in enumerate(header) if word]
    if sequence is None and len(spare) != 1:
        raise table.error("no column is headed sequence. Name it with --columns video=HEADING")
    return _files(table, file, spare[0] if sequence is None else sequence)


def _files(table: Headed, file: int, sequence: int) -> list[ListedFile]:
    cells, words = table.cells, list(map(plain, table.header))
    lengths = [n for n, word in enumerate(words) if word.startswith(("duration", "length"))]
    if "frames" in words and (rates := [n for n, w in enumerate(words) if w in ("rate", "fps")]):
        rate = cells.numbers(rates[0], "the frame rate")
        cells.refuse(rate <= 0, "the frame rate is not above 0")
        seconds = cells.typed_integers(words.index("frames"), "the number of frames") / rate
    elif lengths and cells.is_stated(lengths[0]).all() and is_of_time(table, lengths[0]):
        rate, seconds = np.zeros(len(cells)), moments(table, lengths[0], "the length")[0]
    else:
        return list(starmap(ListedFile, _pairs(table, file, sequence).items()))

    names, sequences = cells.words(file), without_point_zero(cells.words(sequence))
    if len(set(names)) < len(set(zip(names, sequences, strict=True))):  # as a GoPro's repeat
        names = sequences + "/" + names
    cameras = cells.words(words.index("camera")) if "camera" in words else [""] * len(cells)
    rows = zip(names, sequences, cameras, seconds.tolist(), rate.tolist(), strict=True)
    return list(dict.fromkeys(starmap(ListedFile, rows)))


def _groups(
    table: Headed, key: int, column: str, is_by_image: bool, folder: int | None
) -> Metadata:
    header = list(map(plain, table.header))
    if plain(column) not in header:
        raise table.error(f"no column is headed {quoted(column)}; it has {listing(table.header)}")
    groups = _pairs(table, key, header.index(plain(column)), NO_VALUE, folder)
    others = (
        table.names(other)[1] for other in range(len(header)) if other != key and not is_by_image
    )
    keys = [names for names in others if len(names) == len(groups) == len(table.cells)]
    return Metadata(table.cells.source, groups, is_by_image, keys)


def _pairs(
    table: Headed, key: int, column: int, blank: str = "", folder: int | None = None
) -> dict[str, str]:
    """Map one column's names to another's values. A name with two values is an error."""
    name, names = same_names(table.with_folders(key, folder))
    value, values = same_names(without_point_zero(table.cells.words(column)))
    first_row = first_of(name, np.arange(len(name)))
    differs = value != value[first_row][name]
    if differs.any():
        row = first_true(differs)
        other = first_row[name[row]]
        raise table.cells.error(
            row,
            f"{quoted(names[name[row]])} has {quoted(values[value[row]])} here, and "
            f"{quoted(values[value[other]])} on line {table.cells.line[other]}",
        )
    return dict(zip(names, np.where(values == "", blank, values)[value[first_row]], strict=True))
