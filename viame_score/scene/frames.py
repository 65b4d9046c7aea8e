"""Line up the frames of two files, by image name or by number."""

import math
from dataclasses import dataclass, replace

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import (
    Ints,
    Mask,
    Texts,
    count_of,
    first_true,
    group_codes,
    largest,
    run_starts,
    scatter,
    texts,
)
from viame_score.core.columns import Columns
from viame_score.core.errors import InputError, quoted
from viame_score.core.settings import Align
from viame_score.scene.images import ImageColumn, image_codes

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
    """Put the rows of the `truth` and the `computed` file on one list of frames, `how` it says."""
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
    # At 10 and 5 fps the strides are 2 and 1: the first file's frame 6 is instant 3, and its
    # frame 7 is no instant at all.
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
    frame = group_codes(numbers)
    truth_frame, computed_frame = np.split(np.where(kept, frame, -1), [len(truth.file)])
    image = np.full(count_of(frame), "", object)
    for column, row_frame in ((computed, computed_frame), (truth, truth_frame)):  # the truth's wins
        is_named = column.is_name[column.code] & (row_frame >= 0)
        # Of two names for one frame, take the later in the alphabet, whatever the order of rows.
        value = largest(row_frame[is_named], column.code[is_named], len(image), floor=-1)
        image[value >= 0] = texts(column.values)[value[value >= 0]]
    return Frames(scatter(frame, numbers), image), truth_frame, computed_frame


def _by_name(truth: ImageColumn, computed: ImageColumn, by_hand: bool) -> Alignment:
    if len(truth.file) and len(computed.file):
        _check_all_named(truth)
        _check_all_named(computed)
    if not (truth.is_name.all() and computed.is_name.all()):  # the other file is empty
        return _by_number(truth, computed)
    truth_image, computed_image = image_codes(
        (truth.file.source, truth.values), (computed.file.source, computed.values)
    )
    _check_distinct(truth, truth_image)
    _check_distinct(computed, computed_image)
    if not by_hand and not np.isin(truth_image, computed_image).any():
        _check_not_renamed(truth, computed)

    # Where both files have an image, the truth's number and spelling come last, and so stand.
    shift = _shift(truth.number, computed.number, truth_image, computed_image)
    image = np.concatenate([computed_image, truth_image])
    number = scatter(image, np.concatenate([computed.number + (shift or 0), truth.number]))
    spelling = scatter(image, texts(computed.values + truth.values))

    in_time_order = np.argsort(number, kind="stable")
    frame_of_image = scatter(in_time_order, np.arange(len(number)))
    return Alignment(
        frames=Frames(number, spelling)[in_time_order],
        truth=frame_of_image[truth_image][truth.code],
        computed=frame_of_image[computed_image][computed.code],
        paired_by=BY_NAME,
        has_truths_numbers=shift is not None,
    )


def _shift(
    truth_number: Ints, computed_number: Ints, truth_image: Ints, computed_image: Ints
) -> int | None:
    """What to add to a computed frame number, to place an image that the truth lacks.

    The images that both files have must agree on it. None means that nothing serves.
    """
    _, in_truth, in_computed = np.intersect1d(truth_image, computed_image, return_indices=True)
    shifts = set((truth_number[in_truth] - computed_number[in_computed]).tolist())
    if shifts <= {0} or np.isin(computed_image, truth_image).all():
        return 0
    if shifts in ({1}, {-1}):  # some of VIAME's writers count from 1, and others from 0
        shift = shifts.pop()
        if computed_number.min() + shift >= 0:
            return shift
    return None


def _check_all_named(column: ImageColumn) -> None:
    if not column.is_name.all():
        raise InputError(
            f"{column.where(first_true(~column.is_name))}: this row names no image, so frames "
            "cannot be paired by name. Name it, or pair them by number with --align frame."
        )


def _check_distinct(column: ImageColumn, codes: Ints) -> None:
    """Two spellings of one name on different frames are two images that names cannot tell."""
    order = np.lexsort((column.number, codes))
    clash = ~run_starts(codes[order]) & run_starts(column.number[order])
    if clash.any():
        index = first_true(clash)
        first, second = order[index - 1], order[index]
        raise InputError(
            f"{column.where(second)}: {quoted(column.values[first])} and "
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
    if clash.any():
        index = first_true(clash)
        first, second = (quoted(file.rows.image[row], 200) for row in rows[index - 1 : index + 1])
        raise InputError(
            f"{file.where(rows[index])}: frame {file.rows.frame[rows[index]]} is both {first} and "
            f"{second}, and the other file names no images. Renumber them, or use --align frame "
            "to score them as one frame."
        )
