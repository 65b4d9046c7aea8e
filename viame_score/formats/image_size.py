"""An image's size, from its header."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image

from viame_score.core.errors import InputError

_ORIENTATION_TAG = 0x0112
_ON_ITS_SIDE = (5, 6, 7, 8)
_guard_lock = threading.Lock()


def image_size(path: Path) -> tuple[int, int]:
    """The width and height of the image at `path`, as shown: a camera may store it on its side."""
    try:
        with without_size_guard(), Image.open(path) as image:
            is_photo = image.format in ("JPEG", "MPO")
            if is_photo and image.getexif().get(_ORIENTATION_TAG) in _ON_ITS_SIDE:
                return image.height, image.width
            return image.size
    except (OSError, ValueError):
        raise InputError(f"{path}: the size of this image cannot be read.") from None


@contextmanager
def without_size_guard() -> Iterator[None]:
    """Pillow refuses to open a huge aerial mosaic, though no pixel of it is decoded here."""
    with _guard_lock:
        guard, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            yield
        finally:
            Image.MAX_IMAGE_PIXELS = guard
