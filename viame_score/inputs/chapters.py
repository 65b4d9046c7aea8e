"""Share a deployment's windows out among its files, which a camera cuts every few minutes."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from viame_score.core.errors import InputError, quoted
from viame_score.core.names import image_path
from viame_score.formats.survey.metadata import ListedFile
from viame_score.formats.survey.windows import End, Span

CAMERA_RATES = (23.976, 24, 25, 29.97, 30, 47.952, 48, 50, 59.94, 60, 100, 119.88, 120)
_INSTANT = 1e-4  # seconds; a file's last frame is before its end

# Gives the place of a file among the model's chapters, or None if the model has no such file.
ChapterOf = Callable[[str], int | None]


class Window(NamedTuple):
    first: float  # a frame number or a time, as the rules' windows are
    last: float  # infinite if it runs to the end
    chapter: int = 0


def by_lengths(
    span: Span, files: Sequence[ListedFile], chapter_of: ChapterOf, may_lack: bool
) -> Iterator[Window]:
    """A window's part in each file, where each camera's files follow one another.

    >>> files = [ListedFile("a", seconds=120), ListedFile("b", seconds=120)]
    >>> parts = by_lengths(Span(60, 150), files, chapter_of="ab".index, may_lack=False)
    >>> [(round(part.first), round(part.last), part.chapter) for part in parts]
    [(60, 120, 0), (0, 30, 1)]
    """
    starts, elapsed = {}, defaultdict[str, float](float)
    for file in files:
        starts[file] = elapsed[file.camera]
        elapsed[file.camera] += file.seconds

    def moment(time: float, end: End | None) -> float:
        """A file and a frame are exact, and a stated time may have been given an offset."""
        for file in files:
            if end and file.rate and image_path(file.name)[-1] == image_path(end.file)[-1]:
                return starts[file] + end.frame / file.rate
        return time

    first, last = moment(span.first, span.start), moment(span.last, span.end)
    cameras = {file.camera for file in files if chapter_of(file.name) is not None}
    for file in (file for file in files if file.camera in cameras):
        start = max(first - starts[file], 0)
        stop = min(last - starts[file], file.seconds - _INSTANT)
        if start > stop:
            continue
        if (chapter := chapter_of(file.name)) is not None:
            yield Window(start, stop, chapter)
        elif not may_lack:
            raise InputError(
                f"{quoted(file.name)} was read, but the model has no file for it. If it ran there "
                "and found nothing, add --unpaired empty."
            )


def by_named_ends(span: Span, count: int, chapter_of: ChapterOf) -> list[Window] | None:
    """A window that names the file and the camera's frame at each end; None if that is too little.

    Where a window starts in the first file, its frame and its time give the camera's rate.
    """
    if not (span.start and chapter_of(span.start.file) == 0 and span.first > 0):
        return None
    frame = span.start.frame
    rate = min(CAMERA_RATES, key=lambda rate: abs(rate * span.first - frame))
    last_chapter = chapter_of(span.end.file) if span.end else count - 1
    if last_chapter is None or abs(rate * span.first - frame) > 1:
        return None
    last = span.end.frame / rate if span.end else math.inf
    return [
        Window(span.first if n == 0 else 0, last if n == last_chapter else math.inf, n)
        for n in range(last_chapter + 1)
    ]
