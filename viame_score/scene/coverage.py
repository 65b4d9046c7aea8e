"""Keep to the frames that a person read, as the files or the options say."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from viame_score.core import limits
from viame_score.core.annotations import Annotations
from viame_score.core.arrays import Ints, Mask, first_true, marked
from viame_score.core.errors import InputError, quoted
from viame_score.core.names import image_path
from viame_score.formats.survey.lists import FrameList
from viame_score.inputs.chapters import Window
from viame_score.inputs.reviewed import ReviewedFrames
from viame_score.inputs.rules import Rules
from viame_score.scene.alignment import Alignment, Frames, Placed
from viame_score.scene.images import Clock, ImageColumn, image_codes

_Files = tuple[Annotations, Annotations]  # truth, computed


@dataclass(frozen=True)
class Coverage:
    is_scored: Mask  # for each frame of the scene
    is_read: Mask  # likewise: the truth or a list has it, so this never depends on the model
    frames_read: int | None  # empty ones included, if a list, a window or the truth tells


def restrict(
    aligned: Alignment, files: _Files, reviewed: ReviewedFrames, rules: Rules
) -> tuple[Alignment, Coverage]:
    """Set aside the rows on frames that nobody read.

    `reviewed` is this sequence's share of the `rules`.
    """
    listed, windows = rules.frame_list, in_frames(reviewed.windows, files, rules)
    kept, read = np.ones(len(aligned.frames), bool), None
    is_read: Mask | bool = False
    by_name = listed is not None and _is_of_images(listed, aligned.frames)
    if listed and by_name:
        kept, empty_images = _listed_images(aligned, files, listed, reviewed)
        if windows is None and reviewed.image_count is not None:
            aligned = replace(aligned, frames=aligned.frames.with_images(empty_images))
            is_read = kept = np.append(kept, np.ones(len(empty_images), bool))
            read = int(kept.sum())
    elif listed:
        numbers = np.array(listed.numbers, np.int64)
        if windows is not None:
            numbers = numbers[within(numbers, windows)]
        windows = np.column_stack([numbers, numbers])  # a listed frame is a window of one
    frames = aligned.frames

    if windows is not None:
        if not aligned.has_truths_numbers and len(files[0]):
            raise InputError(
                f"{files[1].source} and {files[0].source} number their images differently, so "
                "frame numbers cannot say which were read. List the images by name with --list."
            )
        is_open = not listed and any(window.last == math.inf for window in reviewed.windows)
        read = None if by_name or is_open else instants(windows, aligned.stride)
        kept = kept & within(frames.number, windows)
    is_told = bool(listed) or windows is not None
    for file, placed in zip(files, (aligned.truth, aligned.computed), strict=True):
        if file.only_listed_were_read and not rules.settings.all_frames:
            is_read = kept = kept & _stated_as_read(file, placed, len(frames))
            read, is_told = int(kept.sum()), True
    if rules.settings.truth_frames_only:
        kept = kept & marked(aligned.truth.rows[aligned.truth.rows >= 0], len(frames))
        read = int(kept.sum()) if is_told else None

    mentioned = np.concatenate([aligned.truth.rows, aligned.truth.listed])
    in_truth = marked(mentioned[mentioned >= 0], len(frames))
    coverage = Coverage(kept, kept & (in_truth | is_read), read)
    if kept.all():
        return aligned, coverage

    def restricted(placed: Placed) -> Placed:
        return Placed(*(np.where(kept[f], f, -1) for f in (placed.rows, placed.listed)))

    truth, computed = restricted(aligned.truth), restricted(aligned.computed)
    return replace(aligned, truth=truth, computed=computed), coverage


def _stated_as_read(file: Annotations, placed: Placed, frame_count: int) -> Mask:
    was_read = marked(placed.listed[placed.listed >= 0], frame_count)
    is_stray = (placed.rows >= 0) & ~was_read[placed.rows]
    if is_stray.any():
        row = first_true(is_stray)
        raise InputError(
            f"{file.where(row)}: frame {file.rows.frame[row]} is not among the frames that the "
            "file says were read. Use --all-frames to score every frame."
        )
    return was_read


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


def _listed_images(
    aligned: Alignment, files: _Files, listed: FrameList, reviewed: ReviewedFrames
) -> tuple[Mask, list[str]]:
    """Which frames are listed; and the listed images of this sequence that neither file has."""
    images = aligned.frames.image.tolist()
    for file, frame in zip(files, (aligned.truth.rows, aligned.computed.rows), strict=True):
        is_nameless = (aligned.frames.image == "")[frame] & (frame >= 0)
        if is_nameless.any():
            row = first_true(is_nameless)
            raise InputError(
                f"{file.where(row)}: this row names no image, and {listed.source} lists images. "
                "List frame numbers instead, or use --windows."
            )
    entries = [*reviewed.own_images, *(entry for image in images for entry in listed.like(image))]
    codes, wanted = image_codes((files[0].source, images), (listed.source, entries), advice="")
    is_seen = np.isin(wanted, codes)
    seen = set(compress(entries, is_seen))
    own = reviewed.own_images or (listed.entries if reviewed.image_count else ())
    return np.isin(codes, wanted), [entry for entry in own if entry not in seen]


# Windows as frame numbers.

_ROUNDING = 1e-6  # of a frame


def in_frames(windows: Sequence[Window], files: Sequence[Annotations], rules: Rules) -> Ints | None:
    """Convert windows to first and last frame numbers, sorted and merged.

    Times go by the frame rate of the first of the `files` that has one, or else of the `rules`.
    """
    if not (windows and rules.windows):
        return None
    rate = None
    if rules.windows.in_seconds:
        rate = frame_rate(files) or rules.settings.fps
        if not rate and not files[0].format and not any(map(len, files)):
            return None  # there is nothing to leave out
        if not rate:
            raise InputError(
                f"{rules.settings.windows} gives times, and {files[-1].source} states no frame "
                "rate. Add --fps with the rate that the model ran at, often 5."
            )
    spans = []
    for first, last, chapter in windows:
        if rate:
            first = math.ceil(min(first * rate, limits.CHAPTER_FRAMES) - _ROUNDING)
            last = math.floor(min(last * rate, limits.CHAPTER_FRAMES - 1) + _ROUNDING)
        elif last == math.inf:
            last = limits.CHAPTER_FRAMES - 1
        start = chapter * limits.CHAPTER_FRAMES
        spans.append((start + int(first), start + int(last)))
    return _merged(spans)


def frame_rate(files: Sequence[Annotations]) -> float | None:
    """The first frame rate that a header or a clock gives."""
    for file in files:
        clock = None if file.fps else Clock.of(ImageColumn.of(file))
        if rate := file.fps or (clock and clock.rate()):
            return rate
    return None


def within(numbers: Ints, windows: Ints) -> Mask:
    """Which frames lie in sorted, disjoint windows.

    >>> within(np.array([3, 4, 10]), np.array([[0, 3], [10, 15]]))
    array([ True, False,  True])
    """
    begun = np.searchsorted(windows[:, 0], numbers, "right")
    return begun > np.searchsorted(windows[:, 1], numbers, "left")


def instants(windows: Ints, stride: float) -> int:
    """How many frames of the windows are scored, at a stride."""
    if stride == 1:
        return sum(last - first + 1 for first, last in windows.tolist())
    first, stop = np.ceil((windows + np.array([-0.5, 0.5])) / stride).T
    return int((stop - first).sum())


def _merged(spans: list[tuple[int, int]]) -> Ints:
    """Sort spans, and merge those that overlap.

    >>> _merged([(10, 15), (0, 2), (2, 3)]).tolist()
    [[0, 3], [10, 15]]
    """
    first, last = np.array(sorted(spans), np.int64).T
    reach = np.maximum.accumulate(last)
    starts = np.append(True, first[1:] > reach[:-1])
    ends = np.roll(starts, -1)
    return np.column_stack([first[starts], reach[ends]])
