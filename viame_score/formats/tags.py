"""Outlines, keypoints and attributes, to and from the tagged cells that hold them in memory."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .. import limits
from ..annotations import Annotations
from ..columns import Floats
from ..errors import InputError, quoted
from .cells import is_number, plain_number

Ring = list[float]  # x, y, x, y, ...
Outline = list[Ring]  # the outer ring, then its holes

_KINDS = {"+poly": "poly", "-poly": "hole"}


def outline_tags(outline: Sequence[Sequence[float]]) -> list[str]:
    return [f"({'hole' if i else 'poly'}) {_spaced(ring)}" for i, ring in enumerate(outline)]


def keypoint_tag(name: str, point: Sequence[float]) -> str:
    return f"(kp) {name} {_spaced(point)}"


def attribute_tags(kind: str, attributes: dict[str, Any]) -> list[str]:
    values = (v if isinstance(v, str) else json.dumps(v) for v in attributes.values())
    return [f"({kind}) {key} {value}" for key, value in zip(attributes, values, strict=True)]


def kind_of(tag: str) -> str:
    kind = tag[1 : tag.index(")")].lower()
    return _KINDS.get(kind, kind)


def bodies(file: Annotations, *kinds: str) -> Iterator[tuple[int, str, str]]:
    """The row, kind and text of each tag of these kinds."""
    for row, tag in zip(file.tags.row.tolist(), file.tags.text, strict=True):
        if (kind := kind_of(tag)) in kinds:
            yield row, kind, tag.partition(")")[2].strip()


def outlines(file: Annotations) -> dict[int, list[Outline]]:
    """Each row's outlines. A hole belongs to the outline before it."""
    found: dict[int, list[Outline]] = defaultdict(list)
    for row, kind, body in bodies(file, "poly", "hole"):
        ring = _points(file, row, body.split())
        if kind == "poly":
            found[row].append([ring])
        elif row in found:
            found[row][-1].append(ring)
        else:
            raise InputError(f"{file.where(row)}: a (hole) comes before any (poly).")
    return dict(found)


def keypoints(file: Annotations) -> dict[int, dict[str, Ring]]:
    found: dict[int, dict[str, Ring]] = defaultdict(dict)
    for row, _, body in bodies(file, "kp"):
        words = body.split()
        if len(words) < 3:
            raise InputError(f"{file.where(row)}: the keypoint {quoted(body)} is not: name x y.")
        found[row][" ".join(words[:-2]).lower()] = _points(file, row, words[-2:])
    return dict(found)


def heads_and_tails(file: Annotations) -> Floats:
    """By row, then head or tail, then x or y; NaN where a row lacks the point."""
    points = np.full((len(file), 2, 2), np.nan)
    for row, named in keypoints(file).items():
        points[row] = [named.get(end, (np.nan, np.nan)) for end in ("head", "tail")]
    return points


def _points(file: Annotations, row: int, words: list[str]) -> Ring:
    values = [float(plain_number(word)) if is_number(word) else math.nan for word in words]
    if len(values) % 2 or not all(abs(value) <= limits.COORDINATE for value in values):
        raise InputError(
            f"{file.where(row)}: {quoted(' '.join(words))} is not a list of x y points."
        )
    return values


def _spaced(values: Sequence[float]) -> str:
    return " ".join(repr(float(value)).removesuffix(".0") for value in values)
