"""Any table of boxes or points whose columns are named: CSV, a workbook or a DataFrame."""

from dataclasses import replace

import numpy as np

from viame_score.core.account import EMPTY_MARK
from viame_score.core.annotations import Annotations, ClassPairs, FrameNumbers, Images, Role, Rows
from viame_score.core.arrays import (
    Floats,
    Ints,
    Mask,
    Texts,
    count_of,
    distinct,
    group_codes,
    scatter,
    split_by,
    texts,
)
from viame_score.core.errors import InputError, listing, quoted
from viame_score.core.formats import Value
from viame_score.core.names import (
    EMPTY_CLASSES,
    IMAGE_EXTENSIONS,
    VIDEO_EXTENSIONS,
    fold,
    natural_order,
)
from viame_score.core.settings import Settings
from viame_score.formats.coco.catalogue import Catalogue
from viame_score.formats.document import Document
from viame_score.formats.headings import (
    CLASS_WORDS,
    FILL_DOWN,
    FOLDER,
    IMAGE_WORDS,
    RANKS,
    VIDEO_WORDS,
    ColumnRole,
    Headed,
    Roles,
    Values,
    class_names,
    known_roles,
    plain,
    same_names,
    words_in,
)
from viame_score.formats.reading import by_video
from viame_score.formats.text.cells import FrameCells
from viame_score.formats.text.json_text import reading
from viame_score.formats.text.sheet import DELIMITERS_OR_SPACES, Sheet
from viame_score.formats.text.strings import NUMBER, is_number, matching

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
_OTHER_ROLES = {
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
    "length": ColumnRole("length fishlength lengthmm lengthcm"),
    "image_width": ColumnRole("imagewidth imgwidth imgw framewidth pixelwidth"),
    "image_height": ColumnRole("imageheight imgheight imgh frameheight pixelheight"),
    "fps": ColumnRole("fps"),
    "crowd": ColumnRole("iscrowd difficult"),
    "angle": ColumnRole("rotation angle theta"),
}
BOX_ROLES = _OTHER_ROLES | {
    role: ColumnRole(" ".join(map(_BOX.format, words.split())))
    for role, words in _BOX_HEADINGS.items()
}
# One frame or image under two values of such a column is two of them.
_PLACE_WORDS = {
    *VIDEO_WORDS.split(), "deployment", "opcode", "drop", "site", "station", "transect", "dive",
    "flight", "tow", "haul",
}  # fmt: skip
_DOUBTFUL_WORDS = {"sample", "plot", "survey"}  # these may as well be of one animal, or of a patch
# A table may be sorted by one of these, and is then no join of several.
_ANIMAL_WORDS = {
    "sex", "age", "stage", "size", "colour", "color", "behaviour", "behavior", "activity",
    "condition", "status", "group", "location", "substrate", "habitat", "quality",
}  # fmt: skip
_COUNT_WORDS = {"count", "counts", "maxn", "abundance", "number", "n", "quantity", "individuals"}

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
_MOST_READERS = 10
_SMALLEST_IMAGE = 400  # pixels each way
_TOTAL = r"^(grand )?(total|sum)s?:?$"


def read(document: Document) -> list[Annotations]:
    """A row without a shape lists an empty image."""
    table = _headed(document)
    if table is None:
        return [Annotations(str(document.path))]
    columns = _Columns(table, _roles_by_evidence(table, document))
    if not (columns.has("image") or columns.has("frame")):
        raise table.error(
            "no column is headed image or frame; --columns can name one. A time is no frame: make "
            "a column of seconds times the frame rate, rounded"
        )
    if len(shape_of(columns.roles) or ()) == 4 and columns.numbers("angle", 0).any():
        raise table.error(
            "a column turns the boxes, in an unknown unit. Give their upright hulls or, if it does "
            "not, add --columns angle="
        )

    image, name = _images_and_classes(columns, document)
    is_total = columns.matches("image", _TOTAL) | columns.matches("video", _TOTAL)
    is_total &= (name == "") | columns.matches("class", NUMBER)
    is_filled = (name != "") | columns.is_filled((shape_of(columns.roles) or CORNERS)[0])
    table.cells.refuse(is_total & is_filled, "a row of totals is not a box, so delete it")
    has_box, corners = _shapes(columns, name, document.settings)
    if not columns.has("frame"):
        table.cells.refuse(has_box & (image == ""), f"the image is not named. {FILL_DOWN}")
    score = columns.numbers("score", np.nan) if columns.has("score") else np.nan
    if document.is_truth is False and not np.isnan(score).all():
        # No score means 1, so a model's NaN, or its empty cell, would rank first.
        cause = "the score is missing, and other rows have one"
        table.cells.refuse(has_box & np.isnan(score), cause)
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
    if "video" not in dict(document.settings.column_names):
        _check_not_marked_twice(columns, rows[has_box], name[has_box], np.flatnonzero(has_box))
    named = np.flatnonzero(name != "")
    file = Annotations(
        table.cells.source,
        rows,
        ClassPairs.of(named, name[named], rows.confidence[named]),
        frame_numbers=FrameNumbers.STATED if columns.has("frame") else FrameNumbers.OF_SOME_IMAGES,
        columns=table.headings({role: found[0] for role, found in columns.roles.items()}),
        unused=tuple(table.header[column] for column in table.spare(columns.roles)),
    )
    size = np.column_stack(
        [columns.numbers(f"image_{side}", np.nan) for side in ("width", "height")]
    )
    fps = columns.numbers("fps", 0)
    if not columns.has("video"):
        whole = _finished(file, has_box, size, fps)
        return by_video(whole) if columns.has("frame") else [whole]
    video, names = same_names(columns.words("video"))
    table.cells.refuse((names == "")[video], f"the video is not named. {FILL_DOWN}")
    return [
        _finished(replace(file.take(part), video=name), has_box[part], size[part], fps[part])
        for name, part in zip(names, split_by(video, len(names)), strict=True)
    ] or [file]


def _roles_by_evidence(table: Headed, document: Document) -> Roles:
    """The roles that are used. Stop if a column that is not used could change the score."""
    named, is_computed = document.settings.column_names, document.is_truth is False
    vocabulary = dict(BOX_ROLES)
    if document.is_truth:  # whose `classificationProbability` is no reason to doubt a box
        vocabulary["score"] = ColumnRole(BOX_ROLES["score"].headings)
    roles = table.roles(vocabulary, named)
    shape = shape_of(roles) or ()
    roles = {role: found for role, found in roles.items() if role in _OTHER_ROLES or role in shape}
    if "image" not in roles:
        roles.pop("folder", None)

    # A reader's own "confidence" may be words, such as "high".
    scores = [c for c in roles.pop("score", ()) if matching(table.cells.column(c), r"\d").any()]
    roles |= {"score": scores} if scores else {}
    if is_computed:
        table.refuse_rivals("score", scores)
    for column in (
        table.spare(roles) if is_computed and not scores and ("score", "") not in named else ()
    ):
        if table.values(column).are_varied_fractions():
            heading = table.header[column]
            raise table.error(
                f"no column is headed score, and {quoted(heading)} may be one. Add --columns "
                f"score={heading} or, if there is no score, --columns score="
            )
    if "video" not in roles and ("video", "") not in named:
        videos = [column for column in table.spare(roles) if _is_video(table, column, roles)]
        roles |= {"video": videos} if videos else {}
        groupings = {table.names(column)[0].tobytes() for column in videos}
        table.refuse_rivals("video", videos if len(groupings) > 1 else [])
    if "video" not in dict(named):
        _check_not_stacked(table, roles)
    if len(shape) == 2 and "count" not in dict(named):
        _check_points_are_animals(table, roles, document)
    if shape == ("x", "y", "width", "height") and "width" not in dict(named):
        _check_size_is_of_boxes(_Columns(table, roles))
    return roles


def _codes(table: Headed, roles: Roles, *wanted: str) -> list[Ints]:
    return [table.names(roles[role][0])[0] for role in wanted if role in roles]


def _check_not_stacked(table: Headed, roles: Roles) -> None:
    """Stop at tables that were joined one below another, each going over the same frames.

    An unused column shows that, whatever its heading: its values are in blocks that share most of
    their frames. A column that only describes the animals is told by its heading, by following
    their classes or tracks, or by having one row on a frame.
    """
    for column in filter(table.is_in_blocks, table.spare(roles)):
        keys = _codes(table, roles, "video", "folder", "image", "frame")
        is_trait = not _ANIMAL_WORDS.isdisjoint(words_in(table.header[column]))
        if is_trait or not (keys and table.values(column).are_names()):
            continue
        block, frame = table.names(column)[0], group_codes(*keys)
        visit = group_codes(frame, block)
        shared = int((np.bincount(scatter(visit, frame)) > 1).sum())
        is_of_animals = count_of(visit) == len(visit) or any(
            count_of(group_codes(*owner, block)) == count_of(group_codes(*owner))
            for role in (*RANKS, "track")
            if (owner := _codes(table, roles, role))
        )
        if shared >= max(2, count_of(frame) / 2) and not is_of_animals:
            raise _joined_tables(table, roles, column, "frames")


def _check_not_marked_twice(columns: "_Columns", rows: Rows, name: Texts, kept: Ints) -> None:
    """Stop if most boxes have a near twin, and an unused column tells the twins apart."""
    table, spare = columns.table, columns.table.spare(columns.roles)
    if not spare:
        return
    video = [code[kept] for code in _codes(table, columns.roles, "video")]
    cell = group_codes(*video, rows.frame, distinct(name)[0])
    order = np.lexsort((rows.corners[:, 0], cell))
    first, second = order[:-1], order[1:]
    reach = (rows.corners[first, 2:] - rows.corners[first, :2]).min(axis=1) / 5
    apart = np.abs(rows.corners[first] - rows.corners[second]).max(axis=1)
    is_twin = (cell[first] == cell[second]) & (apart <= reach)
    for column in spare if is_twin.sum() >= max(2, len(rows) / 3) else ():
        code, values = table.names(column)
        differs = code[kept[first[is_twin]]] != code[kept[second[is_twin]]]
        if differs.mean() >= 0.9 and len(values) <= min(_MOST_READERS, len(rows) / 2):
            raise _joined_tables(table, columns.roles, column, "boxes")


def _joined_tables(table: Headed, roles: Roles, column: int, what: str) -> InputError:
    heading, has_video = table.header[column], "video" in roles
    return table.error(
        f"the same {what} come again under each value of {quoted(heading)}. If those are readers "
        "or models, give each its own file."
        + f" If they are videos, add --columns video={heading}." * (not has_video)
        + " To score them as one, add --columns video="
        + (table.header[roles["video"][0]] if has_video else "")
    )


def _check_points_are_animals(table: Headed, roles: Roles, document: Document) -> None:
    """A table of counts may have an x and a y too, which are its places on a map."""
    for column in table.spare(roles):
        heading = table.header[column]
        values = table.values(column)
        is_count = plain(heading) in {*_COUNT_WORDS, "groupsize", "numanimals"}
        is_row_number = len(values.strings) == len(table.cells) and plain(heading) in (
            "n",
            "number",
        )
        is_count &= not (is_row_number or values.are(r"^[01]([.,]0)?$"))
        is_class = roles.keys().isdisjoint(RANKS) and values.are_whole()
        if (is_count and values.are_whole()) or (
            is_class and fold(heading) in document.partner_classes
        ):
            side = "computed" if document.is_truth is False else "truth"
            raise table.error(
                f"x and y make each row one animal, but {quoted(heading)} holds counts. If this is "
                f"a table of counts, add --{side}-format counts; if each row is one animal, "
                "--columns count="
            )


def _check_size_is_of_boxes(columns: "_Columns") -> None:
    """Points may come with their image's size, which is large, repeats, and holds every point."""
    place, size = (
        np.column_stack([columns.numbers(role, np.nan) for role in roles])
        for roles in (("x", "y"), ("width", "height"))
    )
    place, size = (values[~np.isnan(place + size).any(axis=1)] for values in (place, size))
    holds_all = len(size) and size.min() >= _SMALLEST_IMAGE and (place <= size).all()
    if holds_all and 2 * len(np.unique(size, axis=0)) <= len(size):
        width, height = (columns.table.header[columns.roles[r][0]] for r in ("width", "height"))
        raise columns.table.error(
            f"{quoted(width)} and {quoted(height)} look like the image's size, beside points. If "
            f'so, add --columns "image_width={width},image_height={height}"; if they are the '
            f'boxes\' size, --columns "width={width}"'
        )


def _is_video(table: Headed, column: int, roles: Roles) -> bool:
    """Whether a column that speaks of a video, a camera or a site tells some frames apart."""
    heading = table.header[column]
    words = [plain(heading)] if plain(heading) in _PLACE_WORDS else words_in(heading)
    if (_PLACE_WORDS | _DOUBTFUL_WORDS).isdisjoint(words) or not table.values(column).are_names():
        return False
    place, places = table.names(column)
    if "image" not in roles and words in (["opcode"], ["deployment"]):
        return True
    if "image" not in roles and len(words) == 1 and words[0] in VIDEO_WORDS.split():
        return len(places) > 1
    keys = _codes(table, roles, "folder", "image", "frame")
    if not keys or count_of(group_codes(*keys, place)) == count_of(group_codes(*keys)):
        return False
    # A video's rows stand together. Those of a fish with an `adipose_clip` do not.
    if words[-1] not in _PLACE_WORDS or (words[1:] and not table.is_in_blocks(column)):
        raise table.error(
            f"one frame has two values of {quoted(heading)}. If those are different videos, add "
            f"--columns video={heading}; if not, --columns video="
        )
    return True


def _images_and_classes(columns: "_Columns", document: Document) -> tuple[Texts, Texts]:
    """Each row's image and class. Ids may refer to the other side, which is then read for them."""
    table, roles = columns.table, columns.roles
    image = columns.words("image")
    if columns.has("folder"):
        image = table.with_folders(roles["image"][0], roles["folder"][0])

    # A name wins over an id, unless the other side has only ids.
    ids = [column for column in roles.get("class", ()) if table.values(column).are(NUMBER)]
    names = [column for column in roles.get("class", ()) if column not in ids]
    if ids and names:
        others = document.partner_classes
        roles["class"] = ids if others and all(map(is_number, others)) else names
    name = class_names(table.cells, {rank: roles[rank][0] for rank in RANKS if rank in roles})
    if roles.keys().isdisjoint(RANKS) and ("class", "") not in document.settings.column_names:
        _check_no_column_of_classes(table, roles, document)

    if document.partner and columns.has("image") and (truth := Document(document.partner)).is_coco:
        with reading(str(truth.path)):
            catalogue = Catalogue.of(truth.json)
        is_of_ids = plain(table.header[roles["image"][0]]).endswith("id")
        if is_of_ids and set(image) <= catalogue.images.keys():
            image = texts(catalogue.images[key].name or key for key in image)
        if ids and not names and not any(map(is_number, catalogue.classes.values())):
            name = texts(catalogue.classes.get(key, key) for key in name)
    return image, name


def _check_no_column_of_classes(table: Headed, roles: Roles, document: Document) -> None:
    for column in table.spare(roles):
        values, heading = table.values(column), table.header[column]
        is_words = values.are_names() and not values.are_whole()
        if is_words and document.partner_classes & set(map(fold, values.strings.to_pylist())):
            raise table.error(
                f"no column is headed class, and {quoted(heading)} has the other side's classes. "
                f"Add --columns class={heading} or, to leave it unused, --columns class="
            )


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


def _missing(header: list[str], document: Document) -> str:
    roles = roles_of(header, document.settings)
    lacking = [role for role in CORNERS if role not in roles]
    return f"{', '.join(lacking)} (or x and y, with any width and height)"


def _shapes(columns: _Columns, name: Texts, settings: Settings) -> tuple[Mask, Floats]:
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
    code, names = distinct(name)
    is_animal = np.array([fold(word) not in ("", *EMPTY_CLASSES) for word in names], bool)[code]
    if settings.match == "frame":
        return ~is_blank[:, 0] | is_animal, np.hstack([first, second])
    columns.cells.refuse(
        is_blank[:, 0] & is_animal,
        "this row names an animal, and has no place. To score whole images, use --match frame",
    )
    is_zeros = (values == 0).all(axis=1) & (len(shape) == 4)  # DeepForest's empty image
    return ~is_blank[:, 0] & ~is_zeros, np.hstack([first, second])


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
    file = replace(file, left_out={EMPTY_MARK: int((~has_box).sum())})
    file = replace(file, rows=rows, images=images, fps=float(fps.max(initial=0)) or None).keep(
        has_box
    )

    corners = file.rows.corners
    centres = (corners[:, :2] + corners[:, 2:]) / 2  # as a box may hang over its image's edge
    if np.abs(centres).max(initial=0) <= _LARGEST_FRACTION and (corners % 1).any():
        return file.scaled(size[has_box])
    return file
