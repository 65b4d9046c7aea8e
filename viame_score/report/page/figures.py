"""Shrink the plots until they fit inside the page."""

import base64
import io
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from PIL import Image

from viame_score.report.presenter import Picture

SCREEN_SCALE = 0.37
PICTURE_BYTES = 1_300_000  # for them all


class Figure(NamedTuple):
    base64: str  # of a PNG
    width: int  # to show it at
    caption: str


def embedded(pictures: Mapping[str, list[Picture]]) -> dict[str, list[Figure]]:
    """Each section's `pictures`, in few colours and as wide as the page's budget allows."""
    flat = [(key, picture) for key, section in pictures.items() for picture in section]
    images = [Image.open(io.BytesIO(picture.png)).convert("RGB") for _, picture in flat]
    for width in (2200, 1600, 1200, 800, 500):
        shrunk = [_shrunk(image, width) for image in images]
        if sum(map(len, shrunk)) <= PICTURE_BYTES:
            break
    figures = defaultdict(list)
    for (key, picture), image, png in zip(flat, images, shrunk, strict=True):
        text = base64.b64encode(png).decode()
        figures[key].append(Figure(text, int(image.width * SCREEN_SCALE), picture.caption))
    return figures


def _shrunk(image: Image.Image, width: int) -> bytes:
    copy, file = image.copy(), io.BytesIO()
    copy.thumbnail((width, 4 * width), Image.Resampling.LANCZOS)
    copy.quantize(128, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(file, "png")
    return file.getvalue()
