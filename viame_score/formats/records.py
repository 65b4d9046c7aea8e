"""Gather boxes into columns, for the formats that must be walked a record at a time."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from ..annotations import Annotations, ClassPairs, Rows, Tags

_COLUMNS = ("place", "frame", "box", "track", "image", "confidence", "length", "is_region")


class Records:
    def __init__(self) -> None:
        self._rows: list[tuple[Any, ...]] = []
        self._pairs: list[tuple[int, str, float]] = []
        self._tags: list[tuple[int, str]] = []

    def __len__(self) -> int:
        return len(self._rows)

    def add(
        self,
        place: int,
        frame: int,
        box: Sequence[float],
        pairs: Sequence[tuple[str, float]],
        *,
        track: int = -1,
        image: str = "",
        confidence: float | None = None,
        length: float = math.nan,
        is_region: bool = False,
        tags: Iterable[str] = (),
    ) -> None:
        """Without a `confidence`, the best class score stands for it."""
        row = len(self._rows)
        if confidence is None:
            confidence = max((1 if score == -1 else score for _, score in pairs), default=1.0)
        self._rows.append((place, frame, box, track, image.strip(), confidence, length, is_region))
        self._pairs += [(row, name, score) for name, score in pairs if name.strip()]
        self._tags += [(row, tag) for tag in tags]

    def finish(self, source: object, **details: Any) -> Annotations:
        columns = {name: [row[i] for row in self._rows] for i, name in enumerate(_COLUMNS)}
        pairs = ClassPairs.of(*zip(*self._pairs, strict=True))
        tags = Tags.of(*zip(*self._tags, strict=True))
        return Annotations(str(source), Rows.of(**columns), pairs, tags, **details)


def bounds(points: Sequence[float]) -> list[float]:
    """The box around x, y, x, y, ..."""
    if len(points) < 2 or len(points) % 2:
        raise ValueError("a shape needs an x and a y for each point")
    return [min(points[::2]), min(points[1::2]), max(points[::2]), max(points[1::2])]
