"""Act on what a file states about its own boxes, in the same way for every format."""

from dataclasses import replace

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import (
    Floats,
    Ints,
    Mask,
    count_of,
    group_codes,
    marked,
    run_ends,
    run_starts,
    scatter,
    smallest,
    split_by,
)
from viame_score.core.names import REGION_CLASS, fold
from viame_score.core.settings import Settings
from viame_score.core.tags import OF_BOX, OF_TRACK, Outlines
from viame_score.formats.text.strings import to_floats, to_strings, trimmed
from viame_score.scene.coverage import frame_rate
from viame_score.scene.geometry.boxes import shared_area
from viame_score.scene.images import ImageColumn

_TRUE_WORDS = ("true", "yes", "on")


def as_scored(file: Annotations, settings: Settings) -> Annotations:
    """Apply a file's attributes, and drop ids that are no tracks.

    If it has no frame rate, it takes any that the `settings` give.
    """
    if settings.fps and len(file) and not frame_rate([file]):
        file = replace(file, fps=settings.fps)
    file = upright(with_stated_lengths(file))
    return file if settings.survey == "video" or settings.line else _without_false_tracks(file)


def with_stated_lengths(file: Annotations) -> Annotations:
    """A `length` attribute above 0 wins over any other length in the file."""
    row, value = _numbers(file, "length")
    if not len(row):
        return file
    length = file.rows.length.copy()
    length[row[value > 0]] = value[value > 0]
    return replace(file, rows=replace(file.rows, length=length))


def upright(file: Annotations) -> Annotations:
    """Replace each rotated box by its upright hull, keeping it as an outline if it has none.

    The `rotation` attribute is in radians, about the box's centre.
    """
    row, angle = _numbers(file, "rotation")
    row, angle = row[angle != 0], angle[angle != 0]
    if not len(row):
        return file
    left, top, right, bottom = file.rows.corners[row].T
    # As complex numbers, points are turned by one multiplication.
    x, y = np.column_stack([left, right, right, left]), np.column_stack([top, top, bottom, bottom])
    centre = (x + 1j * y).mean(axis=1, keepdims=True)
    turned = centre + (x + 1j * y - centre) * np.exp(1j * angle)[:, None]
    points = np.stack([turned.real, turned.imag], axis=2).round(9)  # by box, corner and axis

    corners = file.rows.corners.copy()
    corners[row] = np.hstack([points.min(axis=1), points.max(axis=1)])
    is_bare = ~marked(file.outlines.row, len(file))[row]
    owner = np.repeat(row[is_bare], 4)
    outlines = Outlines.of(owner, np.zeros_like(owner), np.zeros(len(owner), bool), points[is_bare])
    rows = replace(file.rows, corners=corners)
    return replace(file, rows=rows, outlines=file.outlines.merged(outlines))


def flagged_suppressed(file: Annotations) -> Mask:
    """The rows of a file that have a true `Suppressed` attribute, or whose track has one."""

    def true_rows(kind: str) -> Ints:
        flags = file.attributes.named(fold(REGION_CLASS), kind)
        is_yes = np.array([value.strip().lower() in _TRUE_WORDS for value in flags.value], bool)
        is_not_zero = np.abs(to_floats(trimmed(to_strings(flags.value)))) > 0
        return flags.row[is_yes | is_not_zero]

    if not len(file.attributes):
        return np.zeros(len(file), bool)
    of_track, track = true_rows(OF_TRACK), file.rows.track
    is_flagged = marked(np.concatenate([true_rows(OF_BOX), of_track]), len(file))
    if not len(of_track):
        return is_flagged
    code = group_codes(file.rows.sequence, track)
    return is_flagged | (np.isin(code, code[of_track]) & (track >= 0))


def _numbers(file: Annotations, name: str) -> tuple[Ints, Floats]:
    """The rows whose attribute of this name is a number, and those numbers. The last one stands."""
    if not len(file.attributes):
        return np.zeros(0, np.int64), np.zeros(0)
    found = file.attributes.named(name)
    value = to_floats(trimmed(to_strings(found.value)))
    is_kept = np.isfinite(value) & run_ends(found.row)
    return found.row[is_kept], value[is_kept]


def _without_false_tracks(file: Annotations) -> Annotations:
    if not _ids_restart_on_each_image(file):
        return file
    note = f"{file.source}: its ids start again on each image, so they are not read as tracks."
    rows = replace(file.rows, track=np.full(len(file), -1))
    return replace(file, rows=rows, notes=(*file.notes, note))


def any_restarts_ids(file: Annotations) -> bool:
    """Whether the ids restart in any of the sequences that a file joins. Few need a close look."""
    rows, size = file.rows, count_of(file.rows.sequence)
    frame = group_codes(rows.sequence, rows.frame)
    boxes, lowest = np.bincount(frame)[frame], smallest(rows.sequence, rows.track, size, 2)
    goes_past_count = rows.track - lowest[rows.sequence] >= boxes
    counts_vary = boxes != scatter(rows.sequence, boxes)[rows.sequence]
    may = np.isin(lowest, (0, 1)) & marked(rows.sequence[counts_vary], size)
    may &= ~marked(rows.sequence[goes_past_count], size)
    suspects = split_by(rows.sequence, size) if may.any() else []
    return any(_ids_restart_on_each_image(file.take(suspects[n])) for n in np.flatnonzero(may))


def _ids_restart_on_each_image(file: Annotations) -> bool:
    """Some tools number each image's boxes 0, 1, 2 and so on.

    A tracker could do so by chance, but then most boxes would overlap the last one of their id.
    """
    rows = file.rows
    if not len(rows) or rows.track.min() not in (0, 1):
        return False
    if count_of(group_codes(rows.frame)) > 1 and not _counts_up(rows.frame, rows.track):
        return False  # a quick no for most files, before any name is looked at
    column = ImageColumn.of(file)
    image = column.code[: len(rows)]
    if not column.is_name[image].all() or not _counts_up(image, rows.track):
        return False
    if len(set(np.bincount(group_codes(image)).tolist())) == 1:
        return False

    by_id = np.lexsort((image, rows.frame, rows.track))
    later = np.flatnonzero(~run_starts(rows.track[by_id]))
    overlaps = shared_area(rows.corners, rows.corners, by_id[later - 1], by_id[later]) > 0
    return bool(len(later) and overlaps.mean() < 0.5)


def _counts_up(group: Ints, track: Ints) -> bool:
    """Whether the ids of every group are the lowest id, the next, and so on.

    >>> _counts_up(np.array([0, 0, 5]), np.array([2, 1, 1])), _counts_up(np.arange(2), np.arange(2))
    (True, False)
    """
    codes = group_codes(group)
    sizes = np.bincount(codes)
    if (track - track.min() >= sizes[codes]).any():
        return False
    return count_of(group_codes(codes, track)) == len(track)
