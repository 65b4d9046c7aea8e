"""Read a table of boxes or points, once its columns are known."""

from dataclasses import replace
from datetime import timedelta

import numpy as np

from viame_score.core.account import EMPTY_MARK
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
    texts,
)
from viame_score.core.errors import InputError, listing, quoted
from viame_score.core.formats import Value
from viame_score.core.names import EMPTY_CLASSES, fold, is_clock, natural_order
from viame_score.core.settings import Settings
from viame_score.formats.coco.catalogue import Catalogue
from viame_score.formats.document import Document
from viame_score.formats.headings import (
    FILL_DOWN,
    RANKS,
    TOTAL,
    Headed,
    class_names,
    plain,
    same_names,
)
from viame_score.formats.reading import by_video
from viame_score.formats.table.columns import CORNERS, RoleColumns, header_row, roles_in, roles_of
from viame_score.formats.text.cells import FrameCells, as_cell
from viame_score.formats.text.json_text import reading
from viame_score.formats.text.sheet import DELIMITERS_OR_SPACES, Sheet
from viame_score.formats.text.strings import NUMBER, is_number, plain_number, to_floats, to_strings

_LARGEST_FRACTION = 1.05


def read(document: Document) -> list[Annotations]:
    """A row without a shape lists an empty image."""
    table = _headed(document)
    if table is None:
        return [Annotations(str(document.path))]
    columns = RoleColumns(table, roles_in(table, document))
    if not (columns.has("image") or columns.has("frame")):
        raise table.error(
            "no column is headed image or frame; --columns can name one. A time is no frame: make "
            "a column of seconds times the frame rate, rounded"
        )
    if len(columns.shape) == 4 and columns.numbers("angle", 0).any():
        raise table.error(
            "a column turns the boxes, in an unknown unit. Give their upright hulls or, if it does "
            "not, add --columns angle="
        )

    image, name = _images_and_classes(columns, document)
    is_total = columns.matches("image", TOTAL) | columns.matches("video", TOTAL)
    is_total &= (name == "") | columns.matches("class", NUMBER)
    is_filled = (name != "") | columns.is_filled(columns.shape[0])
    table.cells.refuse(is_total & is_filled, "a row of totals is not a box, so delete it")
    has_box, corners = _shapes(columns, name, document.settings)
    if not columns.has("frame"):
        table.cells.refuse(has_box & (image == ""), f"the image is not named. {FILL_DOWN}")
    score = columns.numbers("score", np.nan)
    if document.is_truth is False:
        table.cells.refuse_missing_scores(score[has_box], np.flatnonzero(has_box))
    rows = Rows.of(
        table.cells.line,
        frame=columns.frames() if columns.has("frame") else _in_name_order(image),
        image=image if columns.has("image") else _clock_times(columns),
        corners=corners,
        track=_tracks(columns),
        confidence=score,
        length=columns.numbers("length", np.nan),
        role=np.where(columns.matches("crowd", r"^(1(\.0)?|true|yes)$"), Role.CROWD, Role.ANIMAL),
    )
    named, spare = np.flatnonzero(name != ""), table.spare(columns.roles)
    file = Annotations(
        table.cells.source,
        rows,
        ClassPairs.of(named, name[named], rows.confidence[named]),
        frame_numbers=FrameNumbers.STATED if columns.has("frame") else FrameNumbers.OF_SOME_IMAGES,
        columns=table.headings({role: found[0] for role, found in columns.roles.items()}),
        unused=tuple(table.header[column] for column in spare),
        spare=table.as_text(spare),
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


def _images_and_classes(columns: RoleColumns, document: Document) -> tuple[Texts, Texts]:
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

    if not (document.partner and columns.has("image")):
        return image, name
    has_image_ids = plain(table.header[roles["image"][0]]).endswith("id")
    has_class_ids = bool(ids and not names)
    if (has_image_ids or has_class_ids) and (truth := Document(document.partner)).is_coco:
        with reading(str(truth.path)):
            catalogue = Catalogue.of(truth.json)
        if has_image_ids and set(image) <= catalogue.images.keys():
            image = texts(catalogue.images[key].name or key for key in image)
        if has_class_ids and not any(map(is_number, catalogue.classes.values())):
            name = texts(catalogue.classes.get(key, key) for key in name)
    return image, name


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
            f"{listing(map(quoted, header))}; --columns can say which is which."
        )
    return None


def _missing(header: list[str], document: Document) -> str:
    roles = roles_of(header, document.settings)
    lacking = [role for role in CORNERS if role not in roles]
    return f"{', '.join(lacking)} (or x and y, with any width and height)"


def _shapes(columns: RoleColumns, name: Texts, settings: Settings) -> tuple[Mask, Floats]:
    """Which rows have a shape, and their corners."""
    shape = columns.shape
    values = np.column_stack([columns.numbers(role, np.nan) for role in shape])
    is_blank = np.isnan(values)
    blanks = is_blank.sum(axis=1)
    columns.cells.refuse((blanks > 0) & (blanks < is_blank.shape[1]), "a coordinate is empty")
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


def _tracks(columns: RoleColumns) -> Ints:
    """Ids that are not whole numbers are numbered."""
    is_filled = columns.is_filled("track")
    if not is_filled.any():
        return np.full(len(is_filled), -1)
    if columns.matches("track", r"^-?\d{1,18}([.,]0)?$")[is_filled].all():
        return columns.cells.typed_integers(columns.roles["track"][0], "the track", empty="-1")
    return np.where(is_filled, _in_name_order(columns.words("track")), -1)


def _clock_times(columns: RoleColumns) -> Texts:
    """A column of times as VIAME's column 2 has them, so that frame rates are checked by it."""
    code, times = distinct(columns.words("time"))
    if all(map(is_number, times)) and times:
        seconds, frames = to_floats(to_strings(times))[code], columns.frames()
        if (
            np.ptp(seconds)
            and 0.5 <= np.ptp(frames) / np.ptp(seconds) <= 240
            and seconds.min() >= 0
        ):
            times = [as_cell(timedelta(seconds=float(plain_number(time)))) for time in times]
    return texts(times if all(map(is_clock, times)) else [""] * len(times))[code]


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
