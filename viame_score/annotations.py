"""The one in-memory form of an annotation file, whatever its format."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from . import limits
from .columns import Columns, Floats, Ints, Mask, Texts, lookup, texts
from .errors import InputError


@dataclass(frozen=True)
class Rows(Columns):
    place: Ints  # the line or record, for messages
    track: Ints  # negative: the row is a track of its own
    frame: Ints
    image: Texts  # VIAME's column 2; "" if the file has none
    box: Floats  # left, top, right, bottom
    confidence: Floats  # VIAME's column 8
    length: Floats  # NaN if not measured
    is_region: Mask  # the format says that this is an area to ignore

    @classmethod
    def of(
        cls,
        place: Any,
        *,
        frame: Any,
        box: Any,
        track: Any = -1,
        image: Any = "",
        confidence: Any = 1.0,
        length: Any = np.nan,
        is_region: Any = False,
    ) -> "Rows":
        """Build rows from columns or single values, with corners put in order."""

        def column(values: Any, kind: type) -> Any:
            return np.broadcast_to(np.asarray(values, kind), len(place)).copy()

        corners = np.asarray(box, float).reshape(-1, 4)
        first, second = corners[:, :2], corners[:, 2:]
        measured = column(length, float)
        return cls(
            place=column(place, np.int64),
            track=column(track, np.int64),
            frame=column(frame, np.int64),
            image=column(image, object),
            box=np.hstack([np.minimum(first, second), np.maximum(first, second)]),
            confidence=_scores(column(confidence, float)),
            length=np.where(measured > 0, measured, np.nan),
            is_region=column(is_region, bool),
        )


@dataclass(frozen=True)
class ClassPairs(Columns):
    """Each row's (class, score) pairs, in the file's order and spelling."""

    row: Ints
    name: Texts
    score: Floats

    @classmethod
    def of(cls, row: Any = (), name: Any = (), score: Any = ()) -> "ClassPairs":
        return cls(np.asarray(row, np.int64), texts(name), _scores(np.asarray(score, float)))


@dataclass(frozen=True)
class Tags(Columns):
    """Outlines, keypoints, attributes and notes, as VIAME's tagged cells: `(kp) head 3 4`."""

    row: Ints
    text: Texts

    @classmethod
    def of(cls, row: Any = (), text: Any = ()) -> "Tags":
        return cls(np.asarray(row, np.int64), texts(text))


@dataclass(frozen=True)
class Annotations:
    """The boxes of one video or image set. `pairs` and `tags` are sorted by row."""

    source: str
    rows: Rows = field(default_factory=lambda: Rows.of([], frame=[], box=[]))
    pairs: ClassPairs = field(default_factory=ClassPairs.of)
    tags: Tags = field(default_factory=Tags.of)
    fps: float | None = None
    place_name: str = "line"
    notes: tuple[str, ...] = ()
    # What only some formats tell.
    video: str | None = None
    images: dict[str, int] = field(default_factory=dict)  # and their frames, even if empty
    classes: tuple[str, ...] = ()  # even if unused
    missing_image: str | None = None  # if set, boxes are fractions of their images, not pixels
    maxn: dict[str, int] = field(default_factory=dict)  # by class, in a table of counts
    sidecars: tuple[Path, ...] = ()  # other files that were read with it

    def __post_init__(self) -> None:
        sound = np.abs(self.rows.box) <= limits.COORDINATE
        if not sound.all():
            raise InputError(
                f"{self.where(int(sound.all(axis=1).argmin()))}: "
                f"a coordinate is over the limit of {limits.COORDINATE:g}."
            )

    def __len__(self) -> int:
        return len(self.rows)

    def where(self, row: int) -> str:
        return f"{self.source}, {self.place_name} {self.rows.place[row]}"

    def keep(self, kept: Mask) -> "Annotations":
        new_row = lookup(np.flatnonzero(kept), np.arange(kept.sum()), len(self))
        pairs, tags = self.pairs[kept[self.pairs.row]], self.tags[kept[self.tags.row]]
        return replace(
            self,
            rows=self.rows[kept],
            pairs=replace(pairs, row=new_row[pairs.row]),
            tags=replace(tags, row=new_row[tags.row]),
        )

    @staticmethod
    def join(parts: Sequence["Annotations"]) -> "Annotations":
        """Put pieces of one file end to end; the first gives the file's own details."""
        offsets = np.cumsum([0, *map(len, parts)])
        shifted = list(zip(parts, offsets, strict=False))
        return replace(
            parts[0],
            rows=Rows.join([part.rows for part in parts]),
            pairs=ClassPairs.join([replace(p.pairs, row=p.pairs.row + by) for p, by in shifted]),
            tags=Tags.join([replace(p.tags, row=p.tags.row + by) for p, by in shifted]),
        )


def _scores(values: Floats) -> Floats:
    """A score of exactly -1, or none, means 1."""
    return np.where((values == -1) | np.isnan(values), 1.0, values + 0.0)
