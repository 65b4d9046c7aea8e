"""How the names of classes, images and videos compare."""

import re
import unicodedata
from functools import lru_cache

# Keys of table rows that are not classes. No folded name has capitals, so none can collide.
ALL = "(ALL)"
NONE = "(NONE)"
SIDES = ("truth", "computed")
# DIVE's class for an area that is not to be scored.
REGION_CLASS = "Suppressed"

IMAGE_EXTENSIONS = frozenset({
    "arw", "avif", "bmp", "cr2", "cr3", "dng", "gif", "heic", "iiq", "jp2", "jpe", "jpeg", "jpg",
    "nef", "nitf", "ntf", "pgm", "png", "pnm", "ppm", "raw", "sgi", "tif", "tiff", "webp",
})  # fmt: skip
VIDEO_EXTENSIONS = frozenset({
    "3gp", "asf", "avi", "flv", "h264", "m2ts", "m4v", "mkv", "mov", "mp2", "mp4", "mpeg", "mpg",
    "mts", "mxf", "ogg", "ogv", "qt", "ts", "vob", "webm", "wmv",
})  # fmt: skip
_STREAM_EXTENSIONS = VIDEO_EXTENSIONS | {"txt", "csv", "lst", "list"}
# A spreadsheet shortens 00:01:48.600 to 01:48.6, or adds AM.
_CLOCK = re.compile(r"([\d/.-]+[ T])?\d+(:\d+){1,3}([.,]\d+)?\s*([a-z]{1,4}|[+-][\d:]+)?", re.I)


def tidy(name: str) -> str:
    """A name as it is shown."""
    return unicodedata.normalize("NFC", name.strip())


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    """A name as it is compared: without regard to case, spacing or Unicode form."""
    return " ".join(fold_case(name).split())


def fold_case(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())


def without_extension(name: str, extensions: frozenset[str]) -> str:
    stem, _, extension = name.rpartition(".")
    return stem if stem and extension.lower() in extensions else name


def is_image_file(name: str) -> bool:
    return without_extension(name, IMAGE_EXTENSIONS) != name


def may_name_image(value: str) -> bool:
    """False for what else VIAME's column 2 holds: nothing, a clock time, a video or a list."""
    if ":" in value and _CLOCK.fullmatch(value):
        return False
    return bool(value) and without_extension(value, _STREAM_EXTENSIONS) == value


def path_parts(path: str) -> tuple[str, ...]:
    """Split a path written with either slash."""
    if "/" not in path and "\\" not in path and len(path) > 1:
        return (path,)
    return tuple(part for part in path.replace("\\", "/").split("/") if part not in ("", "."))


def image_path(name: str) -> tuple[str, ...]:
    """An image's name as it is compared: folders and stem, without regard to case."""
    return path_parts(without_extension(fold_case(name), IMAGE_EXTENSIONS)) or (name,)


def depth_to_tell(paths: set[tuple[str, ...]]) -> int:
    """How many trailing parts it takes to tell these paths apart."""
    depth = 1
    while len({path[-depth:] for path in paths}) < len(paths):
        depth += 1
    return depth


def natural_order(name: str) -> list[object]:
    """A sort key that puts `img2` before `img10`."""
    pieces = re.split(r"([0-9]+)", fold_case(name))
    return [(len(p.lstrip("0")), p.lstrip("0")) if i % 2 else p for i, p in enumerate(pieces)]
