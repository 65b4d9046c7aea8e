"""How the names of classes, images and videos compare."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

# Keys of table rows that are not classes. No folded name has capitals, so none can collide.
ALL = "(ALL)"
NONE = "(NONE)"
EVERYTHING = "(all)"  # `ALL`, as results show it
SIDES = ("truth", "computed")
# DIVE's class for an area that is not to be scored.
DIRECTIONS = {"right": 1, "left": -1}  # of a passage
REGION_CLASS = "Suppressed"

# Words that say that a row is no animal: in any column, and only as its class.
REJECTIONS = ("rejected", "false positive", "no animal")
EMPTY_CLASSES = (*REJECTIONS, "empty", "blank", "background", "nothing", "none")

IMAGE_EXTENSIONS = frozenset({
    "arw", "avif", "bmp", "cr2", "cr3", "dng", "gif", "heic", "iiq", "jp2", "jpe", "jpeg", "jpg",
    "nef", "nitf", "ntf", "pgm", "png", "pnm", "ppm", "raw", "sgi", "tif", "tiff", "webp",
})  # fmt: skip
VIDEO_EXTENSIONS = frozenset({
    "3gp", "aris", "asf", "avi", "ddf", "flv", "h264", "m2ts", "m4v", "mkv", "mov", "mp2", "mp4",
    "mpeg", "mpg", "mts", "mxf", "ogg", "ogv", "qt", "ts", "vob", "webm", "wmv",
})  # fmt: skip
_STREAM_EXTENSIONS = VIDEO_EXTENSIONS | {"txt", "csv", "lst", "list"}
# A spreadsheet shortens 00:01:48.600 to 01:48.6, or adds AM.
_CLOCK = re.compile(r"([\d/.-]+[ T])?\d+(:\d+){1,3}([.,]\d+)?\s*([a-z]{1,4}|[+-][\d:]+)?", re.I)
_SPACE_AS_UNDERSCORE = re.compile(r"(?<=[^\s_])_(?=[^\s_])")


def tidy(name: str) -> str:
    """Trim and normalize a name for display."""
    return unicodedata.normalize("NFC", encodable(name.strip()))


def encodable(text: str) -> str:
    """Escape the undecodable bytes of a file's name, which tables cannot hold."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


@lru_cache(maxsize=65_536)
def fold(name: str) -> str:
    """Normalize a name for comparison: case, spacing and Unicode form are ignored.

    >>> fold(" Sea  LION "), fold("SEA_LION")
    ('sea lion', 'sea lion')
    """
    return " ".join(_SPACE_AS_UNDERSCORE.sub(" ", fold_case(name)).split())


def fold_case(text: str) -> str:
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", encodable(text)).casefold())


def without_extension(name: str, extensions: frozenset[str]) -> str:
    """Drop a name's extension, if it is one of some lower-case ones."""
    stem, _, extension = name.rpartition(".")
    return stem if stem and extension.lower() in extensions else name


def is_image_file(name: str) -> bool:
    return without_extension(name, IMAGE_EXTENSIONS) != name


def names_video(value: str) -> bool:
    """Whether a value in VIAME's column 2 is the name of a video, or of a list of images."""
    return without_extension(value, _STREAM_EXTENSIONS) != value


@lru_cache(maxsize=65_536)  # both sides, and many videos, have the same clock times
def may_name_image(value: str) -> bool:
    """False for what else VIAME's column 2 holds: nothing, a clock time, a video or a list."""
    return bool(value) and not is_clock(value) and not names_video(value)


def is_clock(value: str) -> bool:
    return ":" in value and _CLOCK.fullmatch(value) is not None


@lru_cache(maxsize=65_536)
def natural_order(name: str) -> list[object]:
    """A sort key for a name, in which numbers go by their value.

    >>> sorted(["img10", "img2"], key=natural_order)
    ['img2', 'img10']
    """
    key: list[object] = list(re.split(r"([0-9]+)", fold_case(name)))
    for index in range(1, len(key), 2):  # words and numbers alternate
        digits = str(key[index]).lstrip("0")
        key[index] = (len(digits), digits)
    return key


# Paths as tuples of parts, matched by their tails.
#
# One image or video is often written with more folders in one file than in another, so
# `cam1/a.png` may stand for `D:/survey/cam1/a.png`.

Parts = tuple[str, ...]


def path_parts(path: str) -> Parts:
    """Split a path written with either slash.

    >>> path_parts("./north\\\\cam1/a.png")
    ('north', 'cam1', 'a.png')
    """
    if "/" not in path and "\\" not in path and len(path) > 1:
        return (path,)
    return tuple(part for part in path.replace("\\", "/").split("/") if part not in ("", "."))


def image_path(name: str) -> Parts:
    """Normalize an image's name for comparison, as its folders and its stem.

    >>> image_path("Cam1/A.PNG")
    ('cam1', 'a')
    """
    return path_parts(without_extension(fold_case(name), IMAGE_EXTENSIONS)) or (name,)


def folded(path: Iterable[str]) -> Parts:
    return tuple(map(fold, path))


def depth_to_tell(paths: set[Parts]) -> int:
    """How many trailing parts it takes to tell the paths apart.

    >>> depth_to_tell({("x", "left", "1"), ("x", "right", "1")})
    2
    """
    depth = 1
    while len({path[-depth:] for path in paths}) < len(paths):
        depth += 1
    return depth


class PathIndex:
    """Finds known paths by their tails, without a search of them all.

    >>> index = PathIndex([("left", "1"), ("right", "1"), ("2",)])
    >>> index.tails_of(("survey", "left", "1"))
    [('left', '1')]
    >>> index.longer_than(("1",))
    [('left', '1'), ('right', '1')]
    """

    def __init__(self, paths: Iterable[Parts]) -> None:
        self._known = dict.fromkeys(paths)
        self._by_tail: dict[Parts, list[Parts]] = {}
        for path in self._known:
            for start in range(1, len(path)):
                self._by_tail.setdefault(path[start:], []).append(path)

    def tails_of(self, path: Parts) -> list[Parts]:
        """The known paths that this one is or ends in, longest first."""
        tails = (path[start:] for start in range(len(path)))
        return [tail for tail in tails if tail in self._known]

    def longer_than(self, tail: Parts) -> list[Parts]:
        """The known paths that end in this one, and have more folders."""
        return self._by_tail.get(tail, [])


def by_folded_name(spellings: Counter[str]) -> Counter[str]:
    """Add up the counts of each name's spellings.

    >>> by_folded_name(Counter({"cod ": 1, "Cod": 2}))
    Counter({'Cod': 3})
    """
    merged, names = Counter[str](), dict[str, str]()
    for spelling, count in sorted(spellings.items()):
        merged[names.setdefault(fold(spelling), tidy(spelling))] += count
    return merged
