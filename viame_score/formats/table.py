"""Any table of boxes or points whose columns are named: CSV, a workbook or a DataFrame."""

from dataclasses import replace

import numpy as np

from viame_score.core.annotations import Annotations, ClassPairs, FrameNumbers, Images, Role, Rows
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
from viame_score.core.formats import Value
from viame_score.core.names import natural_order
from viame_score.core.settings import Settings
from viame_score.formats.document import Document
from viame_score.formats.headings import RANKS, Headed, class_names, plain, same_names
from viame_score.formats.reading import by_video
from viame_score.formats.text.cells import FrameCells
from viame_score.formats.text.sheet import DELIMITERS_OR_SPACES, Sheet
from viame_score.formats.text.strings import NUMBER, is_number, matching

_BOX = "bbox{0} box{0} bb{0} {0}"
# Each role's headings in plain form, best first. In those of a box, each may follow `bbox`.
_BOX_HEADINGS = {
    "left": "left xmin minx tlx xtl x0 x1",
    "top": "top ymin miny tly ytl y0 y1",
    "right": "right xmax maxx brx xbr x2 x1",
    "bottom": "bottom ymax maxy bry ybr y2 y1",
    "x": "x",
    "y": "y",
    "cx": "cx xc xcenter xcentre centerx centrex",
    "cy": "cy yc ycenter ycentre centery centrey",
    "width": "w width",
    "height": "h height",
}
_OTHER_HEADINGS = {
    "image": "imagepath imagefile imagename image images imgpath imgname img filepath filename "
    "file path photo picture imageid imgid",
    "video": "videopath videofile videoname video videoid sequence clip",
    "frame": "frame framenumber framenum frameno frameindex frameidx frameid",
    "class": "species scientificname taxon classname categoryname labelname class label labels "
    "category commonname labell1 name cls classid categoryid",
    "genus": "genus",
    "family": "family",
    "score": "score scores confidence conf probability prob",
    "track": "track trackid trackerid trackingid objectid instanceid id",
    "length": "length fishlength lengthmm lengthcm",
    "image_width": "imagewidth imgwidth imgw framewidth",
    "image_height": "imageheight imgheight imgh frameheight",
    "fps": "fps",
    "crowd": "iscrowd difficult",
    "angle": "rotation angle theta",
}
HEADINGS = {role: words.split() for role, words in _OTHER_HEADINGS.items()} | {
    role: " ".join(map(_BOX.format, words.split())).split() for role, words in _BOX_HEADINGS.items()
}
CORNERS = ("left", "top", "right", "bottom")
# The ways to place an animal, best first. Where there are corners, `w` and `h` may be the frame's.
SHAPES = [
    CORNERS,
    ("left", "top", "width", "height"),
    ("cx", "cy", "width", "height"),
    ("x", "y", "width", "height"),
    ("x", "y"),
    ("cx", "cy"),
]

Roles = dict[str, list[int]]  # the columns that may serve, best first


def roles_of(header: list[str], settings: Settings) -> Roles:
    """Find each role's columns. Those that `--columns` names come first."""
    free = {plain(heading): column for column, heading in reversed(list(enumerate(header)))}
    roles = {}
    for role, heading in settings.column_names:
        if plain(heading) in free:
            roles[role] = [free.pop(plain(heading))]
    for role, words in HEADINGS.items():
        found = [word for word in words if word in free]
        if found and role not in roles:
            roles[role] = [free[word] for word in found]
            del free[found[0]]  # so `x1` is the right edge only if another is the left
    return roles


def shape_of(roles: Roles) -> tuple[str, ...] | None:
    """The best of the `SHAPES` that the roles make up."""
    return next((shape for shape in SHAPES if roles.keys() >= set(shape)), None)


def header_row(rows: list[list[str]], settings: Settings) -> int | None:
    """The first row that names the columns of a shape."""
    for index, row in enumerate(rows):
        if shape_of(roles_of(row, settings)):
            return index
        if sum(map(is_number, row)) > 3:
            break
    return None


def recognises(document: Document) -> bool:
    """A header that names a shape, unless it heads a format of fixed order."""
    rows = document.first_rows
    top = header_row(rows, document.settings)
    if top is None or document.extension in (".kw18", ".kw19"):
        return False
    header, width = rows[top], max(map(len, rows))
    roles = roles_of(header, document.settings)
    role_at = {column: role for role, columns in roles.items() for column in columns}
    order = [role_at.get(column) for column in range(max(len(header), 11))]
    is_scallop_tk = any(plain(heading).startswith("major") for heading in header)
    return not (is_scallop_tk or _is_viame(order, len(header), width) or _is_mot(order, document))


def _is_viame(order: list[str | None], header_width: int, width: int) -> bool:
    fixed = ["track", order[1], "frame", *CORNERS, "score", "length", "class", "score"]
    fits = all(role in (None, usual) for role, usual in zip(order, fixed, strict=False))
    has_pairs = order[9] is None or header_width > 10 or width > header_width
    return fits and width >= 9 and tuple(order[3:7]) == CORNERS and has_pairs


def _is_mot(order: list[str | None], document: Document) -> bool:
    fits = order[:2] == ["frame", "track"] and order[4:6] == ["width", "height"]
    widths = (10,) if document.extension == ".csv" else range(6, 11)
    return fits and document.mostly(lambda row: len(row) in widths and all(map(is_number, row)))


# Read a table of boxes or points, once its columns are known.

_LARGEST_FRACTION = 1.05


def read(document: Document) -> list[Annotations]:
    """A row without a shape lists an empty image."""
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
    """Finish one video: list its images, drop the rows without a box, and scale any fractions."""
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
