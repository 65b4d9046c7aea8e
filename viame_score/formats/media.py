"""Images and videos: their sizes, and the picture of a frame."""

import math
import threading
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
lazy from PIL import Image, ImageOps

from viame_score.core.errors import InputError
from viame_score.core.names import (
    VIDEO_EXTENSIONS,
    Parts,
    PathIndex,
    folded,
    image_path,
    is_image_file,
    natural_order,
    without_extension,
)
from viame_score.formats.walk import walk

_ORIENTATION_TAG = 0x0112
_ON_ITS_SIDE = (5, 6, 7, 8)
_guard_lock = threading.Lock()


def image_size(path: Path) -> tuple[int, int]:
    """An image's width and height as it is shown: a camera may store it on its side."""
    try:
        with without_size_guard(), Image.open(path) as image:
            # A PNG's own `getexif` would decode it. Pillow turns a TIFF's size by itself.
            if (
                image.format != "TIFF"
                and Image.Image.getexif(image).get(_ORIENTATION_TAG) in _ON_ITS_SIDE
            ):
                return image.height, image.width
            return image.size
    except OSError, ValueError:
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


# Find the picture of a frame in a folder of images or videos.

MOST_PIXELS = 250_000_000


class Media:
    """Only files that are listed below the `root` are opened, whatever a name in the input says."""

    def __init__(self, root: Path) -> None:
        self._images: dict[Parts, Path] = {}
        self._videos: dict[Parts, Path] = {}
        self._folders: dict[Parts, list[Path]] = defaultdict(list)
        root = root.absolute()
        files = walk(root, {}) if root.is_dir() else [root]
        for file in files:
            parts = folded(file.relative_to(root.parent).parts)
            if is_image_file(file.name) and file.name[0] != ".":
                self._images[image_path("/".join(parts))] = file
                self._folders[parts[:-1]].append(file)
            elif (stem := without_extension(parts[-1], VIDEO_EXTENSIONS)) != parts[-1]:
                self._videos[(*parts[:-1], stem)] = file
        self._image_index = PathIndex(self._images)

    def picture(
        self, sequence: str, image: str, frame: int, fps: float | None, is_only: bool
    ) -> Image.Image | None:
        """Find a frame's picture: by its image's name, or else in its sequence's video or folder.

        If that `is_only` sequence, a lone video or folder serves whatever its name. None if it is
        missing or cannot be read.
        """
        try:
            if image:
                return _opened(self._named(folded(sequence.split("/")), image_path(image)))
            if video := _of_sequence(self._videos, sequence, is_only):
                return _frame_of(self._videos[video], frame, fps)
            if folder := _of_sequence(self._folders, sequence, is_only):
                files = sorted(self._folders[folder], key=lambda file: natural_order(file.name))
                return _opened(files[frame] if 0 <= frame < len(files) else None)
        except OSError, ValueError, EOFError, SyntaxError:
            return None
        return None

    def size(self, sequence: str, image: str) -> tuple[float, float]:
        """The width and height of a named image; NaN if it is not found."""
        file = self._named(folded(sequence.split("/")), image_path(image))
        return image_size(file) if file else (np.nan, np.nan)

    def _named(self, sequence: Parts, image: Parts) -> Path | None:
        """Find an image by as many of its folders as any file has; None if that is ambiguous."""
        for start in range(len(image)):
            if found := self._image_index.longer_than(image[start:]):
                found = [path for path in found if len(found) == 1 or sequence[-1] in path]
                return self._images[found[0]] if len(found) == 1 else None
        return None


def _of_sequence(known: Collection[Parts], sequence: str, is_only: bool) -> Parts | None:
    name = folded(sequence.split("/"))
    found = [path for path in known if path[-len(name) :] == name]
    found = found or (list(known) if is_only else [])
    return found[0] if len(found) == 1 else None


def _opened(file: Path | None) -> Image.Image | None:
    if file is None:
        return None
    with without_size_guard(), Image.open(file) as image:
        if image.width * image.height > MOST_PIXELS:
            return None
        upright = ImageOps.exif_transpose(image) or image
        if upright.mode.startswith(("I", "F")):  # as thermal cameras save, with over 8 bits
            values = np.asarray(upright, float)
            upright = Image.fromarray(
                (255 * (values - values.min()) / (np.ptp(values) or 1)).astype(np.uint8)
            )
        return upright.convert("RGB")


def _frame_of(video: Path, frame: int, fps: float | None) -> Image.Image | None:
    """The picture that DIVE shows for a frame; None if the video lacks it."""
    try:
        import av
    except ImportError:
        raise InputError(f'Reading {video} needs PyAV: pip install ".[video]".') from None
    try:
        with (
            video.open("rb") as file,
            av.open(file, "r", options={"protocol_whitelist": "none"}) as container,
        ):
            stream = container.streams.video[0]
            rate = float(stream.average_rate or stream.guessed_rate or 25)
            found = _decoded(container, stream, _own_frame(frame, fps or rate, rate), rate)
            return found and _as_shown(found, float(stream.sample_aspect_ratio or 1))
    except av.FFmpegError, IndexError:
        return None


def _own_frame(frame: int, fps: float, rate: float) -> int:
    """Which of a video's own frames DIVE shows, for one that is numbered at so many fps.

    >>> _own_frame(1, 10, 25), _own_frame(2, 10, 25), _own_frame(9, 29.97, 30000 / 1001)
    (3, 5, 9)
    """
    exact = frame if math.isclose(fps, rate, rel_tol=1e-4) else round(frame / fps * rate, 6)
    return math.ceil(exact) if fps < rate else math.floor(exact)


def _decoded(container: Any, stream: Any, number: int, rate: float) -> Any:
    """In `.MTS` and `.mpg`, a seek can land too late, and must be tried from further back."""
    unit, half = float(stream.time_base or 1), 0.5 / rate
    time = number / rate + (stream.start_time or 0) * unit
    for seconds_back in (0, 1, 4, 16, 64):
        container.seek(int((time - seconds_back) / unit), stream=stream)
        pictures = (p for p in container.decode(stream) if p.time is not None)
        found = next((picture for picture in pictures if picture.time >= time - half), None)
        if found and found.time <= time + half:
            return found
    return None


def _as_shown(frame: Any, pixel_shape: float) -> Image.Image | None:
    """With square pixels, and turned as the camera was."""
    if frame.rotation % 180 and pixel_shape != 1:  # which side DIVE stretches then is not known
        return None
    picture = frame.to_image()
    picture = picture.resize((round(picture.width * pixel_shape), picture.height))
    return picture.rotate(frame.rotation, expand=True)
