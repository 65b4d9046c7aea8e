"""Each of CVAT's shapes as a box, and as an outline or a mask where it has one."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from viame_score.core import limits
from viame_score.formats.records import Outline, bounds
from viame_score.formats.text.json_text import integer, number
from viame_score.formats.text.xml_text import Element

Size = tuple[float, float]  # width and height; NaN or 0 if not stated
_ELLIPSE_POINTS = 64


class Geometry(NamedTuple):
    corners: list[float]
    outlines: Sequence[Outline] = ()
    mask: tuple[list[int], list[int]] | None = None
    degrees: float = 0  # by which the box is turned about its centre


def geometry_of(shape: Element, image_size: Size) -> Geometry:
    """What a `shape` covers. A mask needs the `image_size`, to be placed in its image."""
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
