"""Keep to the frames that a person read: `--list`, `--windows` and `--truth-frames-only`."""

from dataclasses import replace

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import Ints, Mask, first_true, marked
from viame_score.core.errors import InputError, quoted
from viame_score.core.paths import image_path
from viame_score.formats.tables.frame_list import FrameList
from viame_score.inputs.reviewed import ReviewedFrames
from viame_score.inputs.rules import Rules
from viame_score.scene.frames import Alignment, Frames
from viame_score.scene.images import image_codes

_Files = tuple[Annotations, Annotations]  # truth, computed


def restrict(
    aligned: Alignment, files: _Files, reviewed: ReviewedFrames, rules: Rules
) -> tuple[Alignment, int | None]:
    """Set aside the `aligned` rows of the two `files` that are on frames which nobody read.

    `reviewed` is this sequence's share of the `rules`. Also returns how many frames were read, if
    that is known.
    """
    listed, windows, frames = rules.frame_list, reviewed.windows, aligned.frames
    kept, read = np.ones(len(frames), bool), None
    by_name = listed is not None and _is_of_images(listed, frames)
    if listed and not by_name:
        numbers = np.array(listed.numbers, np.int64)
        if windows is not None:
            numbers = numbers[_within(numbers, windows)]
        windows = np.column_stack([numbers, numbers])  # a listed frame is a window of one
    if windows is not None:
        if not aligned.has_truths_numbers:
            raise InputError(
                f"{files[1].source} and {files[0].source} number their images differently, so "
                "frame numbers cannot say which were read. List the images by name with --list."
            )
        kept &= _within(frames.number, windows)
        read = _instants(windows, aligned.stride)
    if listed and by_name:
        kept &= _listed_images(aligned, files, listed, reviewed)
        read = reviewed.image_count if windows is None else None
    if rules.settings.truth_frames_only:
        kept &= marked(aligned.truth[aligned.truth >= 0], len(frames))
        read = int(kept.sum()) if listed or windows is not None else None
    if kept.all():
        return aligned, read
    truth = np.where(kept[aligned.truth], aligned.truth, -1)
    computed = np.where(kept[aligned.computed], aligned.computed, -1)
    return replace(aligned, truth=truth, computed=computed), read


def _is_of_images(listed: FrameList, frames: Frames) -> bool:
    """Whole numbers are frame numbers, unless they look like the images' names: `0012`."""
    if not listed.numbers or (listed.is_padded and any(frames.image)):
        return True
    pairs = zip(frames.image.tolist(), frames.number.tolist(), strict=True)
    stems = ((image_path(image)[-1], number) for image, number in pairs if listed.like(image))
    elsewhere = [stem for stem, number in stems if stem != str(number)]
    if elsewhere and np.isin(frames.number, listed.numbers).any():
        raise InputError(
            f"{listed.source}: {quoted(elsewhere[0])} could be an image or a frame number. Give "
            "images their extension, or give frame numbers with --windows."
        )
    return bool(elsewhere)


def _within(numbers: Ints, windows: Ints) -> Mask:
    """Inside a window, one more has begun than has ended.

    >>> _within(np.array([3, 4, 10]), np.array([[0, 3], [10, 15]]))
    array([ True, False,  True])
    """
    begun = np.searchsorted(windows[:, 0], numbers, "right")
    return begun > np.searchsorted(windows[:, 1], numbers, "left")


def _instants(windows: Ints, stride: float) -> int:
    """How many of the windows' frames are scored, when only one in every `stride` is."""
    if stride == 1:
        return sum(last - first + 1 for first, last in windows.tolist())
    first, stop = np.ceil((windows + np.array([-0.5, 0.5])) / stride).T
    return int((stop - first).sum())


def _listed_images(
    aligned: Alignment, files: _Files, listed: FrameList, reviewed: ReviewedFrames
) -> Mask:
    images = aligned.frames.image.tolist()
    for file, frame in zip(files, (aligned.truth, aligned.computed), strict=True):
        is_nameless = (aligned.frames.image == "")[frame] & (frame >= 0)
        if is_nameless.any():
            row = first_true(is_nameless)
            raise InputError(
                f"{file.where(row)}: this row names no image, and {listed.source} lists images. "
                "List frame numbers instead, or use --windows."
            )
    entries = [*reviewed.own_images, *(entry for image in images for entry in listed.like(image))]
    codes, wanted = image_codes((files[0].source, images), (listed.source, entries), advice="")
    return np.isin(codes, wanted)
