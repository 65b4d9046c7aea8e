"""What the readers of annotation files share."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from viame_score.core import limits
from viame_score.core.annotations import Annotations, ClassPairs, FrameNumbers, Images, Role, Rows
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
from viame_score.core.names import (
    encodable,
    fold,
    is_clock,
    is_image_file,
    may_name_image,
    names_video,
)
from viame_score.core.tags import OF_BOX, Attributes, Keypoints, Masks, Outlines, UnreadTags

Ring = Sequence[float]  # x, y, x, y, ...
Outline = Sequence[Ring]  # the outer ring, then its holes
Attribute = tuple[str, str, str]  # kind, name and value

_COLUMNS = ("place", "frame", "corners", "track", "image", "confidence", "length", "role", "area")


class Records:
    """Call `add` for each box, and then `finish`."""

    def __init__(self) -> None:
        self._rows: list[tuple[Any, ...]] = []
        self._pairs: list[tuple[int, str, float]] = []
        self._rings: list[tuple[int, bool, Ring]] = []
        self._masks: list[tuple[int, Sequence[int], Any]] = []
        self._keypoints: list[tuple[int, str, Ring]] = []
        self._attributes: list[tuple[int, str, str, str]] = []
        self._unread: list[tuple[int, str, str]] = []

    def __len__(self) -> int:
        return len(self._rows)

    def add(
        self,
        place: int,
        frame: int,
        corners: Sequence[float],
        pairs: Sequence[tuple[str, float]],
        *,
        track: int = -1,
        image: str = "",
        confidence: float | None = None,
        length: float = math.nan,
        role: Role = Role.ANIMAL,
        area: float = math.nan,
        outlines: Iterable[Outline] = (),
        mask: tuple[Sequence[int], Any] | None = None,
        keypoints: Iterable[tuple[str, Ring]] = (),
        attributes: Iterable[Attribute] = (),
    ) -> None:
        """Add a box. The arguments are the fields of `Rows`, and the tables that follow a row.

        Without a `confidence`, the best score among its `pairs` stands for it.
        """
        row = len(self._rows)
        if confidence is None:
            confidence = max((1 if score == -1 else score for _, score in pairs), default=1.0)
        self._rows.append(
            (place, frame, corners, track, image.strip(), confidence, length, role, area)
        )
        self._pairs += [(row, name, score) for name, score in pairs if name.strip()]
        self.tag(row, outlines, mask, keypoints, attributes)

    def tag(
        self,
        row: int,
        outlines: Iterable[Outline],
        mask: tuple[Sequence[int], Any] | None,
        keypoints: Iterable[tuple[str, Ring]],
        attributes: Iterable[Attribute],
    ) -> None:
        """Record what a box carries besides its classes. Rows must come in order."""
        for outline in outlines:
            for index, ring in enumerate(outline):
                if _are_points(ring):
                    self._rings.append((row, index > 0, ring))
                else:
                    self._unread.append((row, "hole" if index else "poly", _spaced(ring)))
        if mask:
            self._masks.append((row, *mask))
        for name, point in keypoints:
            if _are_points(point):
                self._keypoints.append((row, name, point))
            else:
                self._unread.append((row, "kp", f"{name} {_spaced(point)}"))
        for attribute in attributes:
            self._attributes.append((row, *attribute))

    def add_unread(self, kind: str, text: str, row: int) -> None:
        """Give a box a tag that could not be read."""
        self._unread.append((row, kind, text))

    def finish(self, source: object, **details: Any) -> Annotations:
        """Build the columns. `details` are other fields of `Annotations`."""
        columns = {name: [row[i] for row in self._rows] for i, name in enumerate(_COLUMNS)}
        pairs = ClassPairs.of(*zip(*self._pairs, strict=True))
        return self.with_rows(source, Rows.of(**columns), pairs, **details)

    def with_rows(
        self, source: object, rows: Rows, pairs: ClassPairs, **details: Any
    ) -> Annotations:
        """Like `finish`, for a reader that builds its own rows and only calls `tag`."""
        return Annotations(
            str(source),
            rows,
            pairs,
            self._outlines(),
            Masks.of(*zip(*self._masks, strict=True)),
            Keypoints.of(*zip(*self._keypoints, strict=True)),
            Attributes.of(*zip(*self._attributes, strict=True)),
            UnreadTags.of(*zip(*self._unread, strict=True)),
            **details,
        )

    def _outlines(self) -> Outlines:
        if not self._rings:
            return Outlines.of()
        row, is_hole, rings = zip(*self._rings, strict=True)
        ring = np.repeat(np.arange(len(rings)), [len(values) // 2 for values in rings])
        points = list(chain.from_iterable(rings))
        return Outlines.of(np.array(row)[ring], ring, np.array(is_hole)[ring], points)


def as_attributes(kind: str, values: Mapping[str, Any]) -> list[Attribute]:
    """Turn JSON values into attributes, whose values are text."""
    attributes = []
    for name, value in values.items():
        text = value if isinstance(value, str) else json.dumps(value)
        attributes.append((kind, encodable(name), encodable(text)))
    return attributes


def turned_by_degrees(degrees: float) -> list[Attribute]:
    """CVAT's rotation in degrees, as DIVE's attribute in radians."""
    return [(OF_BOX, "rotation", repr(math.radians(degrees)))] if degrees % 360 else []


def bounds(points: Ring) -> list[float]:
    """The corners of the box around x, y, x, y, ..."""
    if len(points) < 2 or len(points) % 2:
        raise ValueError("a shape needs an x and a y for each point")
    return [min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])]


def _are_points(values: Ring) -> bool:
    return len(values) % 2 == 0 and max(map(abs, values), default=0) <= limits.COORDINATE


def _spaced(values: Ring) -> str:
    return " ".join(repr(float(value)).removesuffix(".0") for value in values)


# Frame numbers for the formats that only name their images.


def numbered_by_name(file: Annotations) -> Annotations:
    """List a file's images, and number them as they first appear."""
    frame, names = distinct(file.rows.image)
    return replace(
        file,
        rows=replace(file.rows, frame=frame),
        images=Images.of(names),
        frame_numbers=FrameNumbers.OF_SOME_IMAGES,
    )


# Split a file by the videos that its column of images names.


def by_video(file: Annotations) -> list[Annotations]:
    """Split a file by the videos that its column of images names, if it names any."""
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
    return [
        replace(file.take(video_rows), video=name, left_out={} if number else file.left_out)
        for number, (name, video_rows) in enumerate(parts)
    ]


def may_name_video(value: str) -> bool:
    """Whether `by_video` could take a value of column 2 for a video."""
    return bool(value) and not (is_image_file(value) or is_clock(value))


def _are_bare_video_names(values: list[str], codes: Ints, frame: Ints) -> bool:
    """An image has one frame number. Names without an extension that have several are videos."""
    if len(values) < 2 or any(is_image_file(v) or not may_name_image(v) for v in values):
        return False
    return count_of(group_codes(codes, frame)) > len(values)
