"""Split a file by the videos that its column of images names."""

from dataclasses import replace

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import (
    Ints,
    count_of,
    distinct,
    first_true,
    group_codes,
    scatter,
    split_by,
    texts,
)
from viame_score.core.errors import InputError, listing, quoted
from viame_score.core.names import fold, is_clock, is_image_file, may_name_image, names_video


def by_video(file: Annotations) -> list[Annotations]:
    """A part of the `file` for each video that it names; the file itself if it names none."""
    rows = file.rows
    # Most files name images or times, and their ends tell that without a look at every row.
    ends = {*rows.image[:1], *rows.image[-1:]}
    if all(is_image_file(value) or is_clock(value) for value in ends):
        return [file]
    codes, values = distinct(rows.image)
    is_video = np.array([names_video(value) for value in values], bool)
    if not is_video.any() and _are_bare_video_names(values, codes, rows.frame):
        is_video[:] = True

    video_codes, videos = distinct(texts(map(fold, texts(values)[is_video])))
    spellings = scatter(video_codes, texts(values)[is_video])
    if len(videos) <= 1:
        return [replace(file, video=spellings[0]) if videos else file]
    if not is_video.all():
        raise InputError(
            f"{file.where(first_true(~is_video[codes]))}: this row names no video, though others "
            f"name {listing(map(quoted, spellings), 3)}. Name its video, or split the file."
        )
    parts = zip(spellings, split_by(video_codes[codes], len(videos)), strict=True)
    return [replace(file.take(video_rows), video=name) for name, video_rows in parts]


def may_name_video(value: str) -> bool:
    """Whether `by_video` could take a value of column 2 for a video."""
    return bool(value) and not (is_image_file(value) or is_clock(value))


def _are_bare_video_names(values: list[str], codes: Ints, frame: Ints) -> bool:
    """An image has one frame number. Names without an extension that have several are videos."""
    if len(values) < 2 or any(is_image_file(v) or not may_name_image(v) for v in values):
        return False
    return count_of(group_codes(codes, frame)) > len(values)
