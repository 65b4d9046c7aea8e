"""Tell what each column of a table of boxes holds, from its heading."""

from viame_score.core.settings import Settings
from viame_score.formats.document import Document
from viame_score.formats.tables.headings import plain
from viame_score.formats.text.numbers import is_number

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
    """The columns of a `header` by role. Those that the `settings` name come first."""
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
    """The best of the `SHAPES` that these `roles` give."""
    return next((shape for shape in SHAPES if roles.keys() >= set(shape)), None)


def header_row(rows: list[list[str]], settings: Settings) -> int | None:
    """Which of a table's first `rows` names the columns of a shape."""
    for index, row in enumerate(rows):
        if shape_of(roles_of(row, settings)):
            return index
        if sum(map(is_number, row)) > 3:
            break
    return None


def recognises(document: Document) -> bool:
    """By a header in the `document` that names a shape, unless it heads a format of fixed order."""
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
