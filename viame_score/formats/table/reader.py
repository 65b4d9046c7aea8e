"""Read a table of boxes or points, once its columns are known."""

from dataclasses import replace

import numpy as np

from viame_score.core.annotations import Annotations, ClassPairs, Rows
from viame_score.core.arrays import (
    Floats,
    Ints,
    Mask,
    Texts,
    distinct,
    group_codes,
    scatter,
    split_by,
)
from viame_score.core.errors import InputError, listing, quoted
from viame_score.core.facts import FrameNumbers, Images, Role
from viame_score.core.names import natural_order
from viame_score.core.places import Value
from viame_score.formats.document import Document
from viame_score.formats.table.columns import CORNERS, Roles, header_row, roles_of, shape_of
from viame_score.formats.tables.headings import Headed, plain, same_names
from viame_score.formats.tables.taxa import RANKS, class_names
from viame_score.formats.text.data_frame import FrameCells
from viame_score.formats.text.numbers import NUMBER
from viame_score.formats.text.sheet import DELIMITERS_OR_SPACES, Sheet
from viame_score.formats.text.strings import matching
from viame_score.formats.videos import by_video

_LARGEST_FRACTION = 1.05


def read(document: Document) -> list[Annotations]:
    """The boxes of each video in the `document`. A row without a shape lists an empty image."""
    table = _headed(document)
    if table is None:
        return [Annotations(str(document.path))]
    columns = _Columns(table, roles_of(table.header, document.settings))
    if not (columns.has("image") or columns.has("frame")):
        raise table.error("no column is headed image or frame; --columns can name one")
    if columns.numbers("angle", 0).any():
        raise table.error("a column turns the boxes, in an unknown unit. Give their upright hulls")

    has_box, corners = _shapes(columns)
    image = columns.words("image")
    score = columns.numbers("score", np.nan) if columns.has_numbers("score") else np.nan
    if document.is_truth is False and not np.isnan(score).all():
        # No score means 1, so a model's NaN, or its empty cell, would rank first.
        table.cells.refuse(
            has_box & np.isnan(score), "the score is missing, and other rows have one"
        )
    rows = Rows.of(
        table.cells.line,
        frame=columns.frames() if columns.has("frame") else _in_name_order(image),
        image=image,
        corners=corners,
        track=_tracks(columns),
        confidence=score,
        length=columns.numbers("length", np.nan),
        role=np.where(columns.matches("crowd", r"^(1(\.0)?|true|yes)$"), Role.CROWD, Role.ANIMAL),
    )
    name = class_names(table.cells, columns.of_taxon())
    is_total = columns.matches("image", r"^(grand )?(total|sum)s?:?$") & (name == "")
    table.cells.refuse(has_box & is_total, "a row of totals is not a box, so delete it")
    named = np.flatnonzero(name != "")
    file = Annotations(
        table.cells.source,
        rows,
        ClassPairs.of(named, name[named], rows.confidence[named]),
        frame_numbers=FrameNumbers.STATED if columns.has("frame") else FrameNumbers.OF_SOME_IMAGES,
        notes=_notes(columns, document),
        unused=tuple(f"the column {quoted(heading)}" for heading in columns.unused()),
    )
    size = np.column_stack(
        [columns.numbers(f"image_{side}", np.nan) for side in ("width", "height")]
    )
    fps = columns.numbers("fps", 0)
    if not columns.has("video"):
        whole = _finished(file, has_box, size, fps)
        return by_video(whole) if columns.has("frame") else [whole]
    video, names = same_names(columns.words("video"))
    table.cells.refuse((names == "")[video], "the video is not named")
    return [
        _finished(replace(file.take(part), video=name), has_box[part], size[part], fps[part])
        for name, part in zip(names, split_by(video, len(names)), strict=True)
    ] or [file]


def _headed(document: Document) -> Headed | None:
    """Its header and the rows below that; None if it has no row at all."""
    source = str(document.path)
    if isinstance(document.path, Value):
        cells = FrameCells.of(document.path.data, source)
        header = cells.table.column_names
        if header_row([header], document.settings) is not None:
            return Headed(header, cells, f"{source}, line 1")
    else:
        sheet = Sheet.parse(document.text, document.path, DELIMITERS_OR_SPACES, has_comments=False)
        first_rows = sheet.first_rows()
        if (top := header_row(first_rows, document.settings)) is not None:
            return Headed.at(sheet, top)
        header = first_rows[0] if first_rows else []
    if header:
        raise InputError(
            f"{source} lacks the columns {_missing(header, document)}. It has "
            f"{listing(map(quoted, header), 20)}; --columns can say which is which."
        )
    return None


class _Columns:
    """A table's columns by role. One that it lacks is empty, and so is a cell with `NA`."""

    def __init__(self, table: Headed, roles: Roles) -> None:
        self.table, self.cells, self.roles = table, table.cells, roles

    def has(self, role: str) -> bool:
        return role in self.roles

    def has_numbers(self, role: str) -> bool:
        """A reader's own "confidence" may be words, such as "high"."""
        return bool(self.matches(role, r"\d").any())

    def is_filled(self, role: str) -> Mask:
        return self.matches(role, ".") & ~self.cells.is_na(self.roles.get(role, [0])[0])

    def matches(self, role: str, pattern: str) -> Mask:
        if not self.has(role):
            return np.zeros(len(self.cells), bool)
        return matching(self.cells.column(self.roles[role][0]), pattern)

    def words(self, role: str) -> Texts:
        if not self.has(role):
            return np.full(len(self.cells), "", object)
        return self.cells.words(self.roles[role][0])

    def numbers(self, role: str, blank: float) -> Floats:
        """With this value where a cell is `blank`."""
        if not self.has(role):
            return np.full(len(self.cells), float(blank))
        column = self.roles[role][0]
        values = self.cells.stated_numbers(column, f"the {quoted(self.table.header[column])} value")
        return np.where(np.isnan(values), blank, values)

    def frames(self) -> Ints:
        return self.cells.integers(self.roles["frame"][0], "the frame number")

    def unused(self) -> list[str]:
        """The headings of the columns that play no part."""
        used = {columns[0] for role, columns in self.roles.items() if role not in RANKS}
        used |= set(self.of_taxon().values())
        return [name for index, name in enumerate(self.table.header) if name and index not in used]

    def of_taxon(self) -> dict[str, int]:
        """Where a class has both a number and a name, the name is taken."""
        columns = {rank: self.roles[rank][0] for rank in RANKS if self.has(rank)}
        for column in self.roles.get("class", ()):
            if not matching(self.cells.column(column), f"^$|{NUMBER}").all():
                return columns | {"class": column}
        return columns


def _missing(header: list[str], document: Document) -> str:
    roles = roles_of(header, document.settings)
    lacking = [role for role in CORNERS if role not in roles]
    return f"{', '.join(lacking)} (or x and y, with any width and height)"


def _shapes(columns: _Columns) -> tuple[Mask, Floats]:
    """Which rows have a shape, and their corners."""
    shape = shape_of(columns.roles)
    assert shape
    values = np.column_stack([columns.numbers(role, np.nan) for role in shape])
    is_blank = np.isnan(values)
    columns.cells.refuse(is_blank.any(axis=1) & ~is_blank.all(axis=1), "a coordinate is empty")
    first, second = np.nan_to_num(values[:, :2]), np.nan_to_num(values[:, -2:])
    if "width" in shape:
        first = first - second / 2 if "cx" in shape else first
        second = first + second
    return ~is_blank[:, 0], np.hstack([first, second])


def _tracks(columns: _Columns) -> Ints:
    """Ids that are not whole numbers are numbered."""
    is_filled = columns.is_filled("track")
    if not is_filled.any():
        return np.full(len(is_filled), -1)
    if columns.matches("track", r"^-?\d{1,18}([.,]0)?$")[is_filled].all():
        return columns.cells.typed_integers(columns.roles["track"][0], "the track", empty="-1")
    return np.where(is_filled, _in_name_order(columns.words("track")), -1)


def _in_name_order(words: Texts) -> Ints:
    code, names = distinct(words)
    order = sorted(range(len(names)), key=lambda index: (natural_order(names[index]), names[index]))
    return np.argsort(order)[code] if names else code


def _finished(file: Annotations, has_box: Mask, size: Floats, fps: Floats) -> Annotations:
    """One video, without the rows that only list an image. The arrays have an entry for each
    row.
    """
    rows = file.rows
    is_made_up = file.frame_numbers.are_made_up
    if is_made_up:
        rows = replace(rows, frame=group_codes(rows.frame))
    listed = np.flatnonzero(is_made_up | ~has_box | ~np.isnan(size[:, 0]))
    listed = scatter(group_codes(rows.frame[listed], distinct(rows.image[listed])[0]), listed)
    images = Images.of(rows.image[listed], rows.frame[listed], size[listed])
    file = replace(file, rows=rows, images=images, fps=float(fps.max(initial=0)) or None).keep(
        has_box
    )

    corners = file.rows.corners
    if np.abs(corners).max(initial=0) <= _LARGEST_FRACTION and (corners % 1).any():
        return file.scaled(size[has_box])
    return file


def _notes(columns: _Columns, document: Document) -> tuple[str, ...]:
    return tuple(
        f"{document.path} has no column {quoted(heading)}, which --columns names."
        for role, heading in document.settings.column_names
        if not columns.has(role) and plain(heading) not in map(plain, columns.table.header)
    )
