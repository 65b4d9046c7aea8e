"""The roles that a table of boxes may have, and how its header is recognised."""

import numpy as np

from viame_score.core.arrays import Floats, Ints, Mask, Texts, count_of, group_codes
from viame_score.core.errors import quoted
from viame_score.core.names import IMAGE_EXTENSIONS, VIDEO_EXTENSIONS, fold
from viame_score.core.settings import Settings
from viame_score.formats.document import Document
from viame_score.formats.headings import (
    CLASS_WORDS,
    FOLDER,
    IMAGE_WORDS,
    PLACE_WORDS,
    RANKS,
    VAGUE_COUNTS,
    VIDEO_WORDS,
    ColumnRole,
    Headed,
    Roles,
    Values,
    known_roles,
    named_columns,
    plain,
    words_in,
)
from viame_score.formats.text.sheet import DELIMITERS_OR_SPACES, Sheet
from viame_score.formats.text.strings import is_number, matching

_BOX = "bbox{0} box{0} bb{0} {0}px {0}"
# Each role's headings in plain form, best first. In those of a box, each may follow `bbox`,
# or end in `px`.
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
OTHER_ROLES = {
    "image": ColumnRole(
        "imagepath imagefile imagename image images imgpath imgname img filepath filename file "
        "path photo picture imageid imgid",
        IMAGE_WORDS,
        extensions=IMAGE_EXTENSIONS,
    ),
    "folder": FOLDER,
    "video": ColumnRole(
        "videopath videofile videoname video videoid sequence clip", extensions=VIDEO_EXTENSIONS
    ),
    "frame": ColumnRole(
        "frame framenumber framenum frameno frameindex frameidx frameid", "frame", Values.are_whole
    ),
    "score": ColumnRole(
        "score scores confidence conf probability prob",
        "score conf confidence prob probability likelihood certainty",
        lambda values: values.are_within(0, 100),
    ),
    "class": ColumnRole(
        "species scientificname taxon classname categoryname labelname class label labels "
        "category commonname labell1 name cls classid categoryid",
        CLASS_WORDS,
    ),
    "genus": ColumnRole("genus"),
    "family": ColumnRole("family"),
    "track": ColumnRole(
        "track trackid trackerid trackingid objectid instanceid id", "track tracker tracklet"
    ),
    "time": ColumnRole("time timestamp times seconds timesec"),
    "length": ColumnRole("length fishlength lengthmm lengthcm"),
    "image_width": ColumnRole("imagewidth imgwidth imgw framewidth pixelwidth"),
    "image_height": ColumnRole("imageheight imgheight imgh frameheight pixelheight"),
    "fps": ColumnRole("fps"),
    "crowd": ColumnRole("iscrowd difficult"),
    "angle": ColumnRole("rotation angle theta"),
}
BOX_ROLES = OTHER_ROLES | {
    role: ColumnRole(" ".join(map(_BOX.format, words.split())))
    for role, words in _BOX_HEADINGS.items()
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


def roles_of(header: list[str], settings: Settings) -> Roles:
    return known_roles(header, BOX_ROLES, settings.column_names)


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


def roles_in(table: Headed, document: Document) -> Roles:
    """The columns that are used, by role."""
    named, vocabulary = document.settings.column_names, dict(BOX_ROLES)
    if document.is_truth:  # whose `classificationProbability` is no reason to doubt a box
        vocabulary["score"] = ColumnRole(BOX_ROLES["score"].headings)
    roles = table.roles(vocabulary, named)
    shape = shape_of(roles) or ()
    roles = {role: found for role, found in roles.items() if role in OTHER_ROLES or role in shape}
    roles.pop("time" if "image" in roles else "folder", None)

    # A reader's own "confidence" may be words, such as "high".
    if scores := [
        c for c in roles.pop("score", ()) if matching(table.cells.column(c), r"\d").any()
    ]:
        roles["score"] = scores
    if document.is_truth is False:
        table.refuse_rivals("score", scores)
    if "video" not in roles and ("video", "") not in named:
        videos = [column for column in table.spare(roles) if _is_video(table, column, roles)]
        if len({table.names(column)[0].tobytes() for column in videos}) > 1:
            table.refuse_rivals("video", videos)
        if videos:
            roles["video"] = videos
    if len(shape) == 2 and "count" not in dict(named):
        _check_points_are_animals(table, roles, document)
    return roles


def _is_video(table: Headed, column: int, roles: Roles) -> bool:
    """Whether a column that is headed like a video, a camera or a site tells frames apart."""
    word = "".join(words_in(table.header[column]))
    if word not in PLACE_WORDS or not table.values(column).are_names():
        return False
    keys = [table.codes(roles[role][0]) for role in ("folder", "image", "frame") if role in roles]
    place, places = table.names(column)
    if "image" not in roles and word in VIDEO_WORDS:
        return len(places) > 1 or word in ("op", "opcode", "deployment")
    return bool(keys) and count_of(group_codes(*keys, place)) > count_of(group_codes(*keys))


def _check_points_are_animals(table: Headed, roles: Roles, document: Document) -> None:
    """A table of counts may have an x and a y too, which are its places on a map."""
    for column in table.spare(roles):
        heading, values = table.header[column], table.values(column)
        is_row_number = plain(heading) in VAGUE_COUNTS and len(values.strings) == len(table.cells)
        says_several = not (is_row_number or values.are(r"^[01]([.,]0)?$"))
        is_count = says_several and named_columns([heading], "count")
        if values.are_whole() and (
            is_count
            or (roles.keys().isdisjoint(RANKS) and fold(heading) in document.partner_classes)
        ):
            raise table.error(
                f"x and y make each row one animal, but {quoted(heading)} holds counts. If this is "
                f"a table of counts, add {document.format_option} counts; if each row is one "
                "animal, --columns count="
            )


def recognises(document: Document) -> bool:
    """A header that names a shape, unless it heads a format of fixed order."""
    rows = document.first_rows
    if rows and document.first_lines.startswith("#"):  # as NumPy writes a header
        first = Sheet.parse(
            document.first_lines, document.path, DELIMITERS_OR_SPACES, has_comments=False
        ).row(0)
        rows = [first, *rows] if len(first) == len(rows[0]) else rows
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


class RoleColumns:
    """A table's columns by role. One that it lacks is empty, and so is a cell with `NA`."""

    def __init__(self, table: Headed, roles: Roles) -> None:
        self.table, self.cells, self.roles = table, table.cells, roles
        self.shape = shape_of(roles) or ()

    def has(self, role: str) -> bool:
        return role in self.roles

    def is_filled(self, role: str) -> Mask:
        if not self.has(role):
            return np.zeros(len(self.cells), bool)
        return self.cells.is_stated(self.roles[role][0])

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
