"""Windows as frame numbers."""

import math
from collections.abc import Sequence

import numpy as np

from viame_score.core import limits
from viame_score.core.annotations import Annotations
from viame_score.core.arrays import Ints, Mask
from viame_score.core.errors import InputError
from viame_score.inputs.reviewed import Window
from viame_score.inputs.rules import Rules
from viame_score.scene.clocks import Clock
from viame_score.scene.images import ImageColumn

_ROUNDING = 1e-6  # of a frame


def in_frames(windows: Sequence[Window], files: Sequence[Annotations], rules: Rules) -> Ints | None:
    """The first and last frame number of the `windows`, sorted and apart.

    Times go by the frame rate of the first of the `files` that has one, or else of the `rules`.
    """
    if not (windows and rules.windows):
        return None
    rate = None
    if rules.windows.in_seconds:
        rate = frame_rate(files) or rules.settings.fps
        if not rate and rules.settings.truth_is_counts and not any(map(len, files)):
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
        start = chapter * limits.CHAPTER_FRAMES
        spans.append((start + int(first), start + int(last)))
    return _merged(spans)


def frame_rate(files: Sequence[Annotations]) -> float | None:
    """That of the first of the `files` whose header or clock times give one."""
    for file in files:
        clock = None if file.fps else Clock.of(ImageColumn.of(file))
        if rate := file.fps or (clock and clock.rate()):
            return rate
    return None


def within(numbers: Ints, windows: Ints) -> Mask:
    """Which frame `numbers` lie in the `windows`: there, one more has begun than has ended.

    >>> within(np.array([3, 4, 10]), np.array([[0, 3], [10, 15]]))
    array([ True, False,  True])
    """
    begun = np.searchsorted(windows[:, 0], numbers, "right")
    return begun > np.searchsorted(windows[:, 1], numbers, "left")


def instants(windows: Ints, stride: float) -> int:
    """How many frames of the `windows` are scored, when only one in every `stride` is."""
    if stride == 1:
        return sum(last - first + 1 for first, last in windows.tolist())
    first, stop = np.ceil((windows + np.array([-0.5, 0.5])) / stride).T
    return int((stop - first).sum())


def _merged(spans: list[tuple[int, int]]) -> Ints:
    """The `spans` in order, with those that overlap made one.

    >>> _merged([(10, 15), (0, 2), (2, 3)]).tolist()
    [[0, 3], [10, 15]]
    """
    first, last = np.array(sorted(spans), np.int64).T
    reach = np.maximum.accumulate(last)
    starts = np.append(True, first[1:] > reach[:-1])
    ends = np.roll(starts, -1)
    return np.column_stack([first[starts], reach[ends]])
