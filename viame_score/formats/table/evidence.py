"""Give a table's columns their roles, and stop if one that is left over could change the score."""

import numpy as np

from viame_score.core.annotations import Rows
from viame_score.core.arrays import Ints, Mask, Texts, count_of, distinct, group_codes, scatter
from viame_score.core.errors import InputError, quoted
from viame_score.core.names import fold
from viame_score.formats.document import Document
from viame_score.formats.headings import (
    RANKS,
    VIDEO_WORDS,
    ColumnRole,
    Headed,
    Roles,
    plain,
    words_in,
)
from viame_score.formats.table.columns import BOX_ROLES, OTHER_ROLES, RoleColumns, shape_of
from viame_score.formats.text.strings import matching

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
_COUNT_WORDS = {
    "count", "counts", "maxn", "abundance", "number", "n", "quantity", "individuals", "groupsize",
    "numanimals",
}  # fmt: skip
_MOST_READERS = 10
_ENOUGH_ROWS = 10_000  # of the first frames, to see whether boxes have twins
_SMALLEST_IMAGE = 400  # pixels each way


def roles_by_evidence(table: Headed, document: Document) -> Roles:
    """The roles that are used. Stop if a column that is not used could change the score."""
    named, is_computed = document.settings.column_names, document.is_truth is False
    vocabulary = dict(BOX_ROLES)
    if document.is_truth:  # whose `classificationProbability` is no reason to doubt a box
        vocabulary["score"] = ColumnRole(BOX_ROLES["score"].headings)
    roles = table.roles(vocabulary, named)
    shape = shape_of(roles) or ()
    roles = {role: found for role, found in roles.items() if role in OTHER_ROLES or role in shape}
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
        _check_size_is_of_boxes(RoleColumns(table, roles))
    return roles


def _codes(table: Headed, roles: Roles, *wanted: str) -> list[Ints]:
    return [table.codes(roles[role][0]) for role in wanted if role in roles]


def _check_not_stacked(table: Headed, roles: Roles) -> None:
    """Stop at tables that were joined one below another, each going over the same frames.

    An unused column shows that, whatever its heading: its values are in blocks that share most of
    their frames. Here `card` does, as both images come again under B:

        image  a a b b a a b b
        card   A A A A B B B B
    """
    candidates = [
        column
        for column in filter(table.is_in_blocks, table.spare(roles))
        if _ANIMAL_WORDS.isdisjoint(words_in(table.header[column]))
        and table.values(column).are_names()
    ]
    if not (candidates and (keys := _codes(table, roles, "video", "folder", "image", "frame"))):
        return
    frame = group_codes(*keys)
    for column in candidates:
        block = table.codes(column)
        visit = group_codes(frame, block)  # of one block to one frame
        shared_frames = int((np.bincount(scatter(visit, frame)) > 1).sum())
        if shared_frames < max(2, count_of(frame) / 2):
            continue
        # A column that only describes the animals has one row on a frame, as an id does, or
        # follows their classes or tracks.
        is_id = count_of(visit) == len(visit)
        owners = _codes(table, roles, *RANKS, "track")
        if not (is_id or any(_determines(owner, block) for owner in owners)):
            raise _joined_tables(table, roles, column, "frames")


def _determines(code: Ints, other: Ints) -> bool:
    """Whether the rows of each code all have one value of the other.

    >>> _determines(np.array([0, 0, 1]), np.array([5, 5, 5]))
    True
    """
    return count_of(group_codes(code, other)) == count_of(group_codes(code))


def check_not_marked_twice(columns: RoleColumns, rows: Rows, name: Texts, has_box: Mask) -> None:
    """Stop if most boxes have a near twin, and an unused column tells the twins apart."""
    table, spare = columns.table, columns.table.spare(columns.roles)
    if not (spare and has_box.any()):
        return

    # 1. Take the boxes of the first frames.
    last_frame = np.sort(rows.frame[has_box])[:_ENOUGH_ROWS][-1]
    kept = np.flatnonzero(has_box & (rows.frame <= last_frame))
    rows, video = rows[kept], [code[kept] for code in _codes(table, columns.roles, "video")]

    # 2. Twins are of one frame and class, are next to each other from left to right, and have
    # every edge within a fifth of the shorter side.
    cell = group_codes(*video, rows.frame, distinct(name[kept])[0])
    order = np.lexsort((rows.corners[:, 0], cell))
    first, second = order[:-1], order[1:]
    reach = (rows.corners[first, 2:] - rows.corners[first, :2]).min(axis=1) / 5
    apart = np.abs(rows.corners[first] - rows.corners[second]).max(axis=1)
    is_twin = (cell[first] == cell[second]) & (apart <= reach)
    if is_twin.sum() < max(2, len(rows) / 3):
        return

    # 3. Look for a column of a few values that differs between nearly all twins.
    for column in spare:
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
        heading, values = table.header[column], table.values(column)
        is_unique = len(values.strings) == len(table.cells)
        is_row_number = is_unique and plain(heading) in ("n", "number")
        says_several = not (is_row_number or values.are(r"^[01]([.,]0)?$"))
        is_count = plain(heading) in _COUNT_WORDS and says_several
        may_be_class = roles.keys().isdisjoint(RANKS)
        if values.are_whole() and (
            is_count or (may_be_class and fold(heading) in document.partner_classes)
        ):
            raise table.error(
                f"x and y make each row one animal, but {quoted(heading)} holds counts. If this is "
                f"a table of counts, add {document.format_option} counts; if each row is one "
                "animal, --columns count="
            )


def _check_size_is_of_boxes(columns: RoleColumns) -> None:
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
    if not keys or _determines(group_codes(*keys), place):
        return False
    # A video's rows stand together. Those of a fish with an `adipose_clip` do not.
    if words[-1] not in _PLACE_WORDS or (words[1:] and not table.is_in_blocks(column)):
        raise table.error(
            f"one frame has two values of {quoted(heading)}. If those are different videos, add "
            f"--columns video={heading}; if not, --columns video="
        )
    return True


def check_no_column_of_classes(table: Headed, roles: Roles, document: Document) -> None:
    for column in table.spare(roles):
        values, heading = table.values(column), table.header[column]
        is_words = values.are_names() and not values.are_whole()
        if is_words and document.partner_classes & set(map(fold, values.strings.to_pylist())):
            raise table.error(
                f"no column is headed class, and {quoted(heading)} has the other side's classes. "
                f"Add --columns class={heading} or, to leave it unused, --columns class="
            )
