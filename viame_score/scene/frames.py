"""Line up the frames of two files, by image name or by number."""

import math
from dataclasses import dataclass, replace

import numpy as np

from ..annotations import Annotations
from ..columns import (
    Columns,
    Ints,
    Mask,
    Texts,
    count_of,
    dense,
    largest,
    lookup,
    run_starts,
    texts,
)
from ..errors import InputError, quoted
from ..settings import Align
from .images import ImageColumn, image_codes

BY_NAME, BY_NUMBER, BY_TIME = "image name", "frame number", "time"


@dataclass(frozen=True)
class Frames(Columns):
    """The frames that hold a row in either file, in the truth's order and as it calls them."""

    number: Ints
    image: Texts  # "" where neither file names it


@dataclass(frozen=True)
class Alignment:
    frames: Frames
    truth: Ints  # each row's frame, as an index into `frames`; -1 if it is not scored
    computed: Ints
    paired_by: str
    stride: float = 1  # one of the truth's frames in so many is scored
    has_truths_numbers: bool = True  # even on the images where it has no row


def align(truth: Annotations, computed: Annotations, how: Align) -> Alignment:
    columns = [ImageColumn.of(file, trusted=how == "name") for file in (truth, computed)]
    filled = [column for column in columns if len(column.file)]
    both_named = bool(filled) and all(column.names_images for column in filled)
    if how == "name" or (how == "auto" and both_named):
        return _by_name(columns[0], columns[1], by_hand=how == "name")
    if how == "time":
        return _by_time(*columns)
    if how == "auto":
        _check_same_rate(truth, computed)
        for column in columns:
            _check_one_image_a_number(column)
    return _by_number(*columns)


def _by_number(truth: ImageColumn, computed: ImageColumn) -> Alignment:
    numbers = np.concatenate([truth.file.rows.frame, computed.file.rows.frame])
    return Alignment(*_numbered(truth, computed, numbers, np.ones(len(numbers), bool)), BY_NUMBER)


def _by_time(truth: ImageColumn, computed: ImageColumn) -> Alignment:
    """Each frame of the slower file meets the faster file's frame that is nearest in time."""
    files = truth.file, computed.file
    for file in files:
        if len(file) and not file.fps:
            raise InputError(
                f"{file.source} states no frame rate, which --align time needs. In VIAME CSV, add "
                'a first line such as "# metadata,fps: 5".'
            )
    rates = [file.fps or other.fps or 1 for file, other in (files, files[::-1])]
    if math.isclose(*rates, rel_tol=1e-4):
        return replace(_by_number(truth, computed), paired_by=BY_TIME)
    strides = [rate / min(rates) for rate in rates]
    frame = np.concatenate([file.rows.frame for file in files])
    stride = np.repeat(strides, [len(file) for file in files])
    instant = np.floor(frame / stride + 0.5)
    is_shared = np.floor(instant * stride + 0.5) == frame
    numbers = np.floor(instant * strides[0] + 0.5).clip(-(2**62), 2**62).astype(np.int64)
    return Alignment(*_numbered(truth, computed, numbers, is_shared), BY_TIME, strides[0])


def _numbered(
    truth: ImageColumn, computed: ImageColumn, numbers: Ints, kept: Mask
) -> tuple[Frames, Ints, Ints]:
    """`numbers` and `kept` have an entry for each truth row, and then for each computed row."""
    frame = dense(numbers)
    own = np.split(np.where(kept, frame, -1), [len(truth.file)])
    image = np.full(count_of(frame), "", object)
    for column, rows in ((computed, own[1]), (truth, own[0])):
        named = column.is_name[column.code] & (rows >= 0)
        best = largest(rows[named], column.code[named], len(image), -1)  # whatever the row order
        image[best >= 0] = texts(column.values)[best[best >= 0]]
    return Frames(lookup(frame, numbers), image), own[0], own[1]


def _by_name(truth: ImageColumn, computed: ImageColumn, by_hand: bool) -> Alignment:
    for column in (truth, computed):
        if len(truth.file) and len(computed.file):
            _check_all_named(column)
    if not (truth.is_name.all() and computed.is_name.all()):  # the other file is empty
        return _by_number(truth, computed)
    codes = image_codes(*((column.file.source, column.values) for column in (truth, computed)))
    for column, own in zip((truth, computed), codes, strict=True):
        _check_distinct(column, own)
    if not by_hand and not np.isin(codes[0], codes[1]).any():
        _check_not_renamed(truth, computed)

    # Where both files have an image, the truth's number and spelling stand.
    code = np.concatenate(codes[::-1])
    shift = _shift(truth, computed, codes)
    number = lookup(code, np.concatenate([computed.number + (shift or 0), truth.number]))
    image = lookup(code, texts(computed.values + truth.values))
    order = np.argsort(number, kind="stable")
    frame = lookup(order, np.arange(len(order)))
    rows = frame[codes[0]][truth.code], frame[codes[1]][computed.code]
    return Alignment(
        Frames(number, image)[order], *rows, BY_NAME, has_truths_numbers=shift is not None
    )


def _shift(truth: ImageColumn, computed: ImageColumn, codes: list[Ints]) -> int | None:
    """What turns the computed file's other frame numbers into the truth's, if anything does."""
    _, in_truth, in_computed = np.intersect1d(codes[0], codes[1], return_indices=True)
    shifts = np.unique(truth.number[in_truth] - computed.number[in_computed]).tolist() or [0]
    if shifts == [0] or np.isin(codes[1], codes[0]).all():
        return 0
    # Some of VIAME's writers count from 1, and others from 0.
    return shifts[0] if shifts in ([1], [-1]) and computed.number.min() + shifts[0] >= 0 else None


def _check_all_named(column: ImageColumn) -> None:
    for value in np.flatnonzero(~column.is_name)[:1]:
        raise InputError(
            f"{column.file.where(column.first_row(value))}: this row names no image, so frames "
            "cannot be paired by name. Name it, or pair them by number with --align frame."
        )


def _check_distinct(column: ImageColumn, codes: Ints) -> None:
    """Two spellings of one name on different frames are two images that names cannot tell."""
    order = np.lexsort((column.number, codes))
    clash = ~run_starts(codes[order]) & run_starts(column.number[order])
    for index in np.flatnonzero(clash)[:1]:
        first, second = order[index - 1], order[index]
        raise InputError(
            f"{column.file.where(column.first_row(second))}: {quoted(column.values[first])} and "
            f"{quoted(column.values[second])} are on different frames, but names compare without "
            "case or extension. Rename one, or pair frames by number with --align frame."
        )


def _check_not_renamed(truth: ImageColumn, computed: ImageColumn) -> None:
    numbers, in_truth, in_computed = np.intersect1d(
        truth.file.rows.frame, computed.file.rows.frame, return_indices=True
    )
    if len(numbers):
        raise InputError(
            f"{computed.file.source} and {truth.file.source} share no image name: frame "
            f"{numbers[0]} is {quoted(computed.file.rows.image[in_computed[0]], 200)} in one and "
            f"{quoted(truth.file.rows.image[in_truth[0]], 200)} in the other. If the images were "
            "renamed, use --align frame; if they really are different images, --align name."
        )


def _check_same_rate(truth: Annotations, computed: Annotations) -> None:
    if truth.fps and computed.fps and not math.isclose(truth.fps, computed.fps, rel_tol=1e-4):
        raise InputError(
            f"{computed.source} is at {computed.fps:g} fps and {truth.source} at {truth.fps:g} "
            "fps, so their frame numbers are different moments. Use --align time to score "
            "the instants that they share, or --align frame if a header is wrong."
        )


def _check_one_image_a_number(column: ImageColumn) -> None:
    if not column.names_images:
        return
    file = column.file
    [codes] = image_codes((file.source, column.values))
    rows = np.flatnonzero(column.is_name[column.code])
    rows = rows[np.argsort(file.rows.frame[rows], kind="stable")]
    clash = ~run_starts(file.rows.frame[rows]) & run_starts(codes[column.code[rows]])
    for index in np.flatnonzero(clash)[:1]:
        first, second = (quoted(file.rows.image[row], 200) for row in rows[index - 1 : index + 1])
        raise InputError(
            f"{file.where(rows[index])}: frame {file.rows.frame[rows[index]]} is both {first} and "
            f"{second}, and the other file names no images. Renumber them, or use --align frame "
            "to score them as one frame."
        )
