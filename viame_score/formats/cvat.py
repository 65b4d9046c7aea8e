"""CVAT XML: shapes within each `<image>`, or within each `<track>` of a video."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from viame_score.core import limits
from viame_score.core.annotations import Annotations, ClassPairs, Images, Rows
from viame_score.core.arrays import Array, Floats, Ints, Texts, distinct, first_of, texts
from viame_score.core.errors import InputError, counted, quoted
from viame_score.core.tags import OF_BOX
from viame_score.formats.document import Document
from viame_score.formats.reading import Outline, Records, bounds, turned_by_degrees
from viame_score.formats.text.json_text import integer, number, reading
from viame_score.formats.text.strings import is_number, plain_number
from viame_score.formats.text.xml_text import Element

Size = tuple[float, float]  # width and height; NaN or 0 if not stated
_ELLIPSE_POINTS = 64


class Geometry(NamedTuple):
    corners: list[float]
    outlines: Sequence[Outline] = ()
    mask: tuple[list[int], list[int]] | None = None
    degrees: float = 0  # by which the box is turned about its centre


def geometry_of(shape: Element, image_size: Size) -> Geometry:
    """A shape's box, and any outline or mask. A mask needs its image's size."""
    degrees = number(shape.attributes.get("rotation") or 0, "rotation")
    if shape.tag == "box":
        return Geometry(shape.numbers("xtl", "ytl", "xbr", "ybr"), degrees=degrees)
    if shape.tag in ("polygon", "polyline", "points"):
        points = [number(word, "a point") for word in re.split("[;,]", shape.attributes["points"])]
        return Geometry(bounds(points), [[points]] if shape.tag == "polygon" else [])
    if shape.tag == "ellipse":
        return _ellipse(shape, math.radians(degrees))
    if shape.tag == "mask":
        return _mask(shape, image_size)
    raise ValueError(f"a <{shape.tag}> cannot be read as a box")


def _ellipse(shape: Element, angle: float) -> Geometry:
    x, y, long, short = shape.numbers("cx", "cy", "rx", "ry")
    across = math.hypot(long * math.cos(angle), short * math.sin(angle))
    down = math.hypot(long * math.sin(angle), short * math.cos(angle))
    # As complex numbers, points are turned by one multiplication.
    around = np.linspace(0, 2 * np.pi, _ELLIPSE_POINTS, endpoint=False)
    points = complex(x, y) + (long * np.cos(around) + 1j * short * np.sin(around)) * np.exp(
        1j * angle
    )
    ring = np.column_stack([points.real, points.imag]).ravel().tolist()
    return Geometry([x - across, y - down, x + across, y + down], [[ring]])


def _mask(shape: Element, image_size: Size) -> Geometry:
    """CVAT's runs go along the rows of the mask's box. COCO's go down the columns of the image."""
    left, top, width, height = (
        integer(shape.attributes[name], name) for name in ("left", "top", "width", "height")
    )
    corners = [float(edge) for edge in (left, top, left + width, top + height)]
    if not (image_size[0] > 0 and image_size[1] > 0 and shape.attributes.get("rle")):
        return Geometry(corners)
    image_width, image_height = map(int, image_size)
    runs = [integer(run, "a run") for run in shape.attributes["rle"].split(",")]
    fits_image = left + width <= image_width and top + height <= image_height
    if min(left, top, width, height, *runs) < 0 or sum(runs) != width * height or not fits_image:
        raise ValueError("this mask's runs do not fill its box, or its box leaves its image")
    if image_width * image_height > limits.MASK_PIXELS:
        raise ValueError(f"this mask's image is over the limit of {limits.MASK_PIXELS:,} pixels")

    pixels = np.repeat(np.arange(len(runs)) % 2 == 1, runs).reshape(height, width)
    column, row = np.nonzero(np.diff(pixels.T, axis=1, prepend=False, append=False))
    changes = (left + column) * image_height + top + row
    counts = np.diff(changes, prepend=0, append=image_width * image_height)
    return Geometry(corners, mask=([image_height, image_width], counts.tolist()))


# Read CVAT XML: its images and tracks, and what its `<meta>` says of the frames that were read.

_EDGES = itemgetter("xtl", "ytl", "xbr", "ybr")
_SCORE_NAMES = ("score", "confidence")


def recognises(document: Document) -> bool:
    return document.is_xml and document.xml.tag == "annotations"


def read(document: Document) -> list[Annotations]:
    path, root = document.path, document.xml
    if root.tag != "annotations":
        raise InputError(
            f"{path}, line {root.line}: CVAT XML starts with <annotations>, not <{root.tag}>."
        )
    if len({track.attributes.get("task_id") for track in root.every("track")}) > 1:
        raise InputError(f"{path}: this holds the tracks of several tasks; export each one alone.")
    work = [*root.find("meta", "job"), *root.find("meta", "task")]
    work += root.find("meta", "project", "tasks", "task")
    if any(part.text_at("flipped").lower() == "true" for part in work):
        raise InputError(
            f"{path}: this task's images were flipped, so its boxes are of other pixels."
        )
    with reading(f"{path}, <meta>"):
        video_size = _video_size(root, work)
        frames_read = _frames_read(work[0]) if len(work) == 1 else None

    holders = [child for child in root.children if child.tag in ("image", "track")]
    listed: dict[str, tuple[int, Size]] = {}
    held = []
    for index, holder in enumerate(holders):
        with reading(f"{path}, line {holder.line}"):
            holder_id = integer(holder.attributes.get("id", index), "id")
            image, size = "", video_size
            if holder.tag == "image":
                image, size = holder.attributes.get("name", "").strip(), _image_size(holder)
                if image in listed:
                    raise ValueError(f"two images have the name {quoted(image)}")
                if image:
                    listed[image] = holder_id, size
        held.append(_Holder(holder, holder_id, image, size))

    shapes = _Shapes(path, held)
    unused = [
        key for key in ("occluded", "group_id", "z_order") if set(shapes.stated(key)) - {"", "0"}
    ]
    file = replace(
        shapes.annotations(),
        left_out={"being whole-image tags": len(root.find("image", "tag"))},
        unused=tuple(f"each shape's {quoted(key)}" for key in unused),
    )
    if grouped := sum(";" in p.attributes.get("points", "") for p in root.find("image", "points")):
        note = (
            f"{path}: each point is one animal, also in the {counted(grouped, 'shape')} of several."
        )
        file = replace(file, notes=(note,))
    if listed:  # an export of images lists just those that the reader was shown
        frames, sizes = zip(*listed.values(), strict=True)
        images = Images.of(listed, frames, sizes)
        return [replace(file, images=images, only_listed_were_read=frames_read is not None)]
    numbers = np.unique(file.rows.frame) if frames_read is None else frames_read
    images = Images.of([""] * len(numbers), numbers, video_size)
    return [replace(file, images=images, only_listed_were_read=frames_read is not None)]


def _frames_read(work: Element) -> Ints | None:
    """The frames of a task or job, if it says which they are."""
    if not work.text_at("stop_frame"):
        return None
    first = integer(work.text_at("start_frame") or 0, "start_frame")
    last = integer(work.text_at("stop_frame"), "stop_frame")
    step = integer(work.text_at("frame_filter").rpartition("=")[2] or 1, "the step")
    if step < 1 or last < first:
        raise ValueError(f"frames {first} to {last}, in steps of {step}, are no range")
    if (last - first) // step >= limits.LISTED_FRAMES:
        raise ValueError(f"its range is over the limit of {limits.LISTED_FRAMES:,} frames")
    return first + step * np.arange((last - first) // step + 1)


def _video_size(root: Element, work: list[Element]) -> Size:
    stated = root.find("meta", "original_size")
    stated += [size for part in work[:1] for size in part.every("original_size")]
    if not stated:
        return math.nan, math.nan
    width, height = (number(stated[0].text_at(side) or 0, side) for side in ("width", "height"))
    return width, height


def _image_size(image: Element) -> Size:
    width, height = (number(image.attributes.get(side) or 0, side) for side in ("width", "height"))
    return width, height


class _Holder(NamedTuple):
    """An `<image>` or a `<track>`."""

    element: Element
    id: int
    image: str
    size: Size


def _animals_in(shape: Element, holder: _Holder) -> list[Element]:
    """On an image, all points clicked before Done join one shape. A track is one animal."""
    if shape.tag != "points" or holder.element.tag == "track":
        return [shape]
    points = shape.attributes.get("points", "").split(";")
    if len(points) == 1:
        return [shape]
    return [replace(shape, attributes=shape.attributes | {"points": point}) for point in points]


class _Shapes:
    """A file's shapes, as columns. Only those that are no upright box are read one by one."""

    def __init__(self, path: object, holders: list[_Holder]) -> None:
        pairs = [
            (holder, animal)
            for holder in holders
            for shape in holder.element.children
            if shape.tag not in ("tag", "attribute") and shape.attributes.get("outside") != "1"
            for animal in _animals_in(shape, holder)
        ]
        self.path = path
        self.holders, self.shapes = [h for h, _ in pairs], [s for _, s in pairs]
        # By the row of each shape that has any: its `<attribute>` elements.
        self.described = {
            row: {c.attributes.get("name", ""): c.text.strip() for c in shape.every("attribute")}
            for row, shape in enumerate(self.shapes)
            if shape.children
        }
        own = (element.attributes for element in (*self.shapes, *(h.element for h in holders)))
        self.keys = set(chain.from_iterable(own))

    def stated(self, name: str) -> Texts:
        """What each shape, or else its holder, gives for a name in any case; "" if neither does."""
        values = np.full(len(self.shapes), "", object)
        for key in sorted(key for key in self.keys if key.lower() == name):
            values = texts(
                [
                    shape.attributes.get(key) or holder.element.attributes.get(key) or value
                    for holder, shape, value in zip(self.holders, self.shapes, values, strict=True)
                ]
            )
        return values

    def stated_or_described(self, name: str) -> Texts:
        values = self.stated(name)
        for row, described in self.described.items():
            for key in described:
                if key.lower() == name:
                    values[row] = described[key]
        return values

    def parsed(self, values: Texts, parse: Callable[[str], Any]) -> Array:
        """Parse each distinct value once. An error names the first shape that has it."""
        code, words = distinct(values)
        numbers = []
        for word, first in zip(words, first_of(code, np.arange(len(code))).tolist(), strict=True):
            try:
                numbers.append(parse(word))
            except ValueError as error:
                raise InputError(f"{self.path}, line {self.shapes[first].line}: {error}.") from None
        return np.array(numbers)[code] if numbers else np.zeros(0, np.int64)

    def annotations(self) -> Annotations:
        is_track = np.array([holder.element.tag == "track" for holder in self.holders], bool)
        ids = np.array([holder.id for holder in self.holders], np.int64)
        frame = self.parsed(
            np.where(is_track, self.stated("frame"), "0"), partial(integer, what="frame")
        )
        track_id = np.where(is_track, "", self.stated_or_described("track_id"))
        track = self.parsed(track_id, lambda word: integer(word or -1, "track_id"))
        score = np.full(len(ids), np.nan)
        for name in _SCORE_NAMES:
            score = np.where(
                np.isnan(score), self.parsed(self.stated_or_described(name), _score), score
            )

        records = Records()
        rows = Rows.of(
            np.array([shape.line for shape in self.shapes], np.int64),
            frame=np.where(is_track, frame, ids),
            track=np.where(is_track, ids, track),
            image=texts([holder.image for holder in self.holders]),
            corners=self._corners(records),
            confidence=score,
        )
        label = self.stated("label")
        named = np.flatnonzero(self.parsed(label, lambda name: bool(name.strip())))
        return records.with_rows(self.path, rows, ClassPairs.of(named, label[named], score[named]))

    def _corners(self, records: Records) -> Floats:
        """Each shape's box. What else it has goes into the records."""
        corners = np.full((len(self.shapes), 4), np.nan)
        is_box = np.array([shape.tag == "box" for shape in self.shapes], bool)
        upright = np.flatnonzero(
            is_box & np.isin(self.stated("rotation"), ("", "0", "0.0", "0.00"))
        )
        with suppress(ValueError, KeyError):  # the loop below then names the shape
            edges = [_EDGES(self.shapes[row].attributes) for row in upright.tolist()]
            corners[upright] = np.fromiter(map(float, chain.from_iterable(edges)), float).reshape(
                -1, 4
            )

        is_unread = ~np.isfinite(corners).all(axis=1)
        for row in sorted({*np.flatnonzero(is_unread).tolist(), *self.described}):
            shape, drawn = self.shapes[row], Geometry([])
            if is_unread[row]:
                with reading(f"{self.path}, line {shape.line}"):
                    drawn = geometry_of(shape, self.holders[row].size)
                corners[row] = drawn.corners
            # A reader's own attribute "rotation" does not turn the box.
            own = [
                (OF_BOX, *pair)
                for pair in self.described.get(row, {}).items()
                if pair[0] != "rotation"
            ]
            records.tag(
                row, drawn.outlines, drawn.mask, (), [*own, *turned_by_degrees(drawn.degrees)]
            )
            if shape.tag == "mask" and not drawn.mask:
                records.add_unread("mask", "of an image whose size is not given", row)
        return corners


def _score(word: str) -> float:
    """A reader's own "confidence" may be a word, such as "high"."""
    return number(plain_number(word), "the score") if is_number(word) else math.nan
