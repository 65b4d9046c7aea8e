"""The one in-memory form of a file of boxes, whatever its format."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from viame_score.core import limits
from viame_score.core.arrays import (
    Array,
    Columns,
    Floats,
    Ints,
    Mask,
    Texts,
    first_true,
    marked,
    run_starts,
    starts_of,
    texts,
)
from viame_score.core.errors import InputError, quoted
from viame_score.core.tags import Attributes, Keypoints, Masks, Outlines, PerRow, UnreadTags


class Role(IntEnum):
    """What the truth says that a row is. A computed row is always an animal."""

    ANIMAL = 0
    CROWD = 1  # COCO's: many animals of one class, not drawn one by one
    DISTRACTOR = 2  # MOTChallenge's: a look-alike, which a model may find without blame
    IGNORED = 3  # MOTChallenge's other rows with a flag of 0


class FrameNumbers(Enum):
    """Where a file's frame numbers come from."""

    STATED = "the file gives them"
    STATED_FROM_ONE = "the file gives them, from 1; so its frame 0 is -1 here"
    OF_ALL_IMAGES = "we numbered its images, which are all the images there are"
    OF_SOME_IMAGES = "we numbered its images, and there may be others between them"

    @property
    def are_made_up(self) -> bool:
        return self in (FrameNumbers.OF_ALL_IMAGES, FrameNumbers.OF_SOME_IMAGES)


@dataclass(frozen=True)
class Images(Columns):
    """The images or frames that a file lists, whether or not they have boxes."""

    name: Texts  # "" for a frame of video
    frame: Ints
    size: Floats  # width and height; NaN if not stated

    @classmethod
    def of(cls, name: Any = (), frame: Any = None, size: Any = np.nan) -> Images:
        """Frames default to the images' order, and sizes to unknown."""
        names = texts(name)
        frames = np.arange(len(names)) if frame is None else np.asarray(frame, np.int64)
        sizes = np.empty((len(names), 2))
        if len(names):
            sizes[:] = size
        return cls(names, frames, np.where(sizes > 0, sizes, np.nan))

    def with_sizes(self) -> Images:
        """Those whose size is stated."""
        return self[~np.isnan(self.size[:, 0] + self.size[:, 1])]

    def frames_by_name(self) -> dict[str, int]:
        """The frame of each image that has a name."""
        return {name: f for name, f in zip(self.name, self.frame.tolist(), strict=True) if name}


@dataclass(frozen=True)
class Rows(Columns):
    """A row for each box, as its file gives it."""

    place: Ints  # the line or record, for messages
    track: Ints  # negative: the row is a track of its own
    frame: Ints
    image: Texts  # VIAME's column 2; "" if the file has none
    corners: Floats  # left, top, right, bottom
    confidence: Floats  # VIAME's column 8
    has_score: Mask  # if not, that is 1
    length: Floats  # NaN if not measured
    role: Ints  # a `Role`
    area: Floats  # COCO's, which is often the mask's; NaN if not stated
    sequence: Ints  # 0, until the files of a batch are laid end to end

    @classmethod
    def of(
        cls,
        place: Any,
        *,
        frame: Any,
        corners: Any,
        track: Any = -1,
        image: Any = "",
        confidence: Any = np.nan,
        length: Any = np.nan,
        role: Any = Role.ANIMAL,
        area: Any = np.nan,
    ) -> Rows:
        """Build rows from columns. Any field but `place` may be one value for them all.

        Swapped corners are put in order, and a length that is not above 0 is no length.
        """

        def column(values: Any, kind: type) -> Array:
            filled: Array = np.empty(len(place), kind)
            filled[:] = values
            return filled

        given = np.asarray(corners, float).reshape(-1, 4)
        first, second = given[:, :2], given[:, 2:]
        lengths, scores = column(length, float), column(confidence, float)
        return cls(
            place=column(place, np.int64),
            track=column(track, np.int64),
            frame=column(frame, np.int64),
            image=column(image, object),
            corners=np.hstack([np.minimum(first, second), np.maximum(first, second)]),
            confidence=_scores(scores),
            has_score=~np.isnan(scores),
            length=np.where(lengths > 0, lengths, np.nan),
            role=column(role, np.int8),
            area=column(area, np.float32),
            sequence=column(0, np.int32),
        )


@dataclass(frozen=True)
class ClassPairs(PerRow):
    """Each row's (class, score) pairs, in the file's spelling. Equal scores keep its order."""

    name: Texts
    score: Floats

    @classmethod
    def of(cls, row: Any = (), name: Any = (), score: Any = ()) -> ClassPairs:
        """Build the table from sequences of any kind."""
        names = name if isinstance(name, np.ndarray) else texts(name)
        return cls(np.asarray(row, np.int64), names, _scores(np.asarray(score, float)))

    def best_first(self) -> ClassPairs:
        """Sorted by row, and then by falling score. Equal scores keep their order."""
        pairs = self
        if (self.row[1:] < self.row[:-1]).any():
            pairs = self[np.argsort(self.row, kind="stable")]
        is_first = run_starts(pairs.row)
        if not ((pairs.score[1:] > pairs.score[:-1]) & ~is_first[1:]).any():
            return pairs
        # The rows with one number of pairs make a matrix, whose short lines sort quickly.
        first, order = np.flatnonzero(is_first), np.arange(len(pairs))
        count = np.diff(first, append=len(pairs))
        for width in np.unique(count[count > 1]).tolist():
            places = first[count == width, None] + np.arange(width)
            order[places] = places[:, :1] + np.argsort(-pairs.score[places], kind="stable")
        return pairs[order]


class Chapter(NamedTuple):
    """One of the files of a video. The kth starts at frame k * CHAPTER_FRAMES."""

    name: str
    ids: Ints  # its own, sorted. In the video, tracks are numbered on from one file to the next


@dataclass(frozen=True)
class Annotations:
    """The boxes of one video or image set."""

    source: str
    rows: Rows = field(default_factory=lambda: Rows.of([], frame=[], corners=[]))
    pairs: ClassPairs = field(default_factory=ClassPairs.of)
    outlines: Outlines = field(default_factory=Outlines.of)
    masks: Masks = field(default_factory=Masks.of)
    keypoints: Keypoints = field(default_factory=Keypoints.of)
    attributes: Attributes = field(default_factory=Attributes.of)
    unread_tags: UnreadTags = field(default_factory=UnreadTags.of)
    fps: float | None = None
    place_name: str = "line"
    notes: tuple[str, ...] = ()
    # What only some formats tell. The scene acts on these, in the same way for every format.
    video: str | None = None
    images: Images = field(default_factory=Images.of)
    only_listed_were_read: bool = False  # nobody looked at a frame that `images` lacks
    frame_numbers: FrameNumbers = FrameNumbers.STATED
    keyframes_only: bool = False  # it leaves out any boxes that were interpolated
    classes: tuple[str, ...] = ()  # even if unused
    unboxed: tuple[str, ...] = ()  # the classes of which it has animals, though no box
    missing_image: str | None = None  # if set, boxes are fractions of their images, not pixels
    # For the account.
    format: str = ""
    columns: tuple[tuple[str, str], ...] = ()  # in a table: each role, and its heading
    unused: tuple[str, ...] = ()  # the columns, sheets and fields that nothing here keeps
    spare: pa.Table | None = None  # a table's unused columns, as text, to try other readings
    left_out: Mapping[str, int] = field(default_factory=dict)  # by reason: rows that are not here
    sidecars: tuple[Path, ...] = ()  # other files that were read with it
    chapters: tuple[Chapter, ...] = ()  # if it joins files

    def __post_init__(self) -> None:
        is_sound: Mask = np.abs(self.rows.corners) <= limits.COORDINATE
        if not is_sound.all():
            place = self.where(first_true(~is_sound.ravel()) // 4)
            raise InputError(f"{place}: a coordinate is over the limit of {limits.COORDINATE:g}.")

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, row: int) -> str:
        """A row's file and line, for a message."""
        return f"{self.source}, {self.place_name} {self.rows.place[row]}"

    def keep(self, kept: Mask) -> Annotations:
        """Select rows by a mask, with all that they carry."""
        return self if kept.all() else self.take(np.flatnonzero(kept))

    def take(self, rows: Ints) -> Annotations:
        """Select rows by index, with all that they carry."""
        tables: dict[str, Any] = {name: getattr(self, name).of_rows(rows) for name in _PER_ROW}
        spare = self.spare and self.spare.take(rows)
        return replace(self, rows=self.rows[rows], spare=spare, **tables)

    def split(self, sizes: Ints) -> list[Annotations]:
        """The opposite of `join`: parts with so many rows each."""
        bounds = np.append(0, np.cumsum(sizes))
        parts: list[dict[str, Any]] = [
            {"rows": self.rows[a:b]} for a, b in pairwise(bounds.tolist())
        ]
        for name in _PER_ROW:
            if len(table := getattr(self, name)):
                table_bounds = np.searchsorted(table.row, bounds)
                table = replace(
                    table, row=table.row - np.repeat(bounds[:-1], np.diff(table_bounds))
                )
                for part, (a, b) in zip(parts, pairwise(table_bounds.tolist()), strict=True):
                    part[name] = table[a:b]
        return [replace(self, **part) for part in parts]

    @staticmethod
    def join(parts: Sequence[Annotations]) -> Annotations:
        """Concatenate the parts of one file. The first gives the file's own details."""
        if len(parts) == 1:
            return parts[0]
        offsets = starts_of(np.array([len(part) for part in parts]))
        tables: dict[str, Any] = {}
        for name in _PER_ROW:
            pieces = [getattr(part, name) for part in parts]
            if any(sizes := [len(table.row) for table in pieces]):
                tables[name] = pieces[0].join(pieces)
                tables[name].row[:] += np.repeat(offsets, sizes)
        spare = joined_spare([(part.spare, len(part)) for part in parts])
        return replace(parts[0], rows=Rows.join([p.rows for p in parts]), spare=spare, **tables)

    def scaled(self, size: Floats) -> Annotations:
        """Convert fractions to pixels, given the size of each row's image.

        If any is NaN, the boxes all stay as fractions, and `missing_image` says why.
        """
        is_unknown = np.isnan(size.sum(axis=1))
        if is_unknown.any():
            row = first_true(is_unknown)
            return replace(self, missing_image=self.rows.image[row] or f"{self.rows.frame[row]}")
        return replace(
            self,
            rows=replace(self.rows, corners=self.rows.corners * np.tile(size, 2)),
            outlines=replace(self.outlines, point=self.outlines.point * size[self.outlines.row]),
            keypoints=replace(
                self.keypoints, point=self.keypoints.point * size[self.keypoints.row]
            ),
            missing_image=None,
        )

    def check_outlines(self, rows: Ints | None = None) -> None:
        """Stop at a broken outline or an unread mask, among some rows or all.

        Call this before using `outlines`.
        """
        is_wanted = np.ones(len(self), bool) if rows is None else marked(rows, len(self))
        has_outline = marked(self.outlines.row, len(self))
        for row, kind, text in self._unread():
            if is_wanted[row] and kind in ("poly", "hole"):
                raise self._not_points(row, text.split())
            if is_wanted[row] and kind == "mask" and not has_outline[row] and rows is not None:
                cause = "this mask cannot be read, so shapes cannot be compared"
                raise InputError(f"{self.where(row)}: {cause}. Use --match iou.")
        outlines = self.outlines
        is_orphan = outlines.is_hole & run_starts(outlines.row) & is_wanted[outlines.row]
        if is_orphan.any():
            place = self.where(outlines.row[first_true(is_orphan)])
            raise InputError(f"{place}: a (hole) comes before any (poly).")

    def check_keypoints(self) -> None:
        """Stop at a broken keypoint. Call this before using `keypoints`."""
        for row, kind, text in self._unread():
            if kind != "kp":
                continue
            if len(text.split()) < 3:
                cause = f"the keypoint {quoted(text)} is not: name x y"
                raise InputError(f"{self.where(row)}: {cause}.")
            raise self._not_points(row, text.split()[-2:])

    @property
    def has_keypoints(self) -> bool:
        """Whether it has any, sound or broken."""
        return len(self.keypoints) > 0 or "kp" in self.unread_tags.kind

    @property
    def holds(self) -> frozenset[str]:
        """The kinds of content that only some runs use."""
        kinds = {
            "outlines": len(self.outlines) + len(self.masks),
            "keypoints": len(self.keypoints),
            "lengths": not np.isnan(self.rows.length).all(),
            "attributes": set(map(str.lower, set(self.attributes.name))) - _SCORED_ATTRIBUTES,
        }
        return frozenset(kind for kind, is_there in kinds.items() if is_there)

    def check_in_pixels(self) -> None:
        """Stop if the boxes are fractions of images whose sizes are not known."""
        if self.missing_image:
            raise InputError(
                f"{self.source}: its boxes are fractions of their image, and the image "
                f"{quoted(self.missing_image, 200)} was not found to give its size. Add --images "
                "or --image-size."
            )

    def _unread(self) -> Iterator[tuple[int, str, str]]:
        return zip(self.unread_tags.row, self.unread_tags.kind, self.unread_tags.text, strict=True)

    def _not_points(self, row: int, words: list[str]) -> InputError:
        shown = quoted(" ".join(words))
        return InputError(f"{self.where(row)}: {shown} is not a list of x y points.")


_SCORED_ATTRIBUTES = {"length", "rotation", "suppressed"}
# The fields of `Annotations` that follow their rows.
_PER_ROW = ("pairs", "outlines", "masks", "keypoints", "attributes", "unread_tags")


def joined_spare(parts: Sequence[tuple[pa.Table | None, int]]) -> pa.Table | None:
    """Some tables' unused columns end to end, given their rows; None unless they have the same."""
    tables = [table for table, rows in parts if rows]
    if not (tables and all(table and table.schema == tables[0].schema for table in tables)):  # type: ignore[union-attr]
        return None
    return pa.concat_tables(tables)


def _scores(values: Floats) -> Floats:
    """A score of exactly -1, or none, means 1. Adding 0 turns -0.0 into 0.0."""
    return np.where((values == -1) | np.isnan(values), 1.0, values + 0.0)


# Truth that is a reader's counts, and has no boxes.


@dataclass(frozen=True)
class Counts(Columns):
    """A row for each count that is not 0."""

    image: Ints  # an index into the table's `images`; unused in a table of MaxN
    name: Texts  # as the table spells it; "" if it names none; `ALL` if nothing there was counted
    count: Floats  # NaN: not counted
    way: Ints  # in a tally of passages, 1 for right and -1 for left; otherwise 0

    @classmethod
    def none(cls) -> Counts:
        return cls(np.zeros(0, np.int64), texts(()), np.zeros(0), np.zeros(0, np.int64))


@dataclass(frozen=True)
class CountTable:
    """One video's share of a table by video, or the whole of a table by image."""

    source: str
    video: str | None = None
    counts: Counts = field(default_factory=Counts.none)
    images: Texts = field(default_factory=lambda: texts(()))
    classes: tuple[str, ...] = ()  # of the whole table, even those that are always 0
    columns: tuple[tuple[str, str], ...] = ()  # as in `Annotations`
    unused: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    statistic: str = ""  # that its heading names
    ways: tuple[str, ...] = ()  # the directions of a tally
    is_wide: bool = False  # each class is a column
    other_columns: tuple[str, ...] = ()  # the headings of its other columns that could be classes
    spare: pa.Table | None = None  # the first rows of its unused columns

    @property
    def is_by_image(self) -> bool:
        return len(self.images) > 0
