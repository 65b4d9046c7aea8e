"""A file's column 2: whether it names images or tells the time, and which names are one image."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow.compute as pc

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import (
    Floats,
    Ints,
    Mask,
    distinct,
    first_true,
    marked,
    smallest,
    texts,
)
from viame_score.core.errors import InputError, quoted
from viame_score.core.names import Parts, PathIndex, depth_to_tell, image_path, may_name_image
from viame_score.core.tally import ratio
from viame_score.formats.text.strings import to_floats, to_strings

BY_NUMBER_INSTEAD = ", or pair frames by number with --align frame"


@dataclass(frozen=True)
class ImageColumn:
    """A file's column 2: its distinct values, and which of them name images.

    Its *mentions* are the file's rows, and then the images that the file lists.
    """

    file: Annotations
    frame: Ints  # for each mention
    code: Ints  # for each mention, an index into `values`
    values: list[str]  # sorted
    is_name: Mask  # for each value
    number: Ints  # for each value, its lowest frame number

    @classmethod
    def of(cls, file: Annotations, *, trusted: bool = False) -> ImageColumn:
        """If the column is trusted, every value that is not empty is a name."""
        code, values = distinct(np.concatenate([file.rows.image, file.images.name]), sort=True)
        frame = np.concatenate([file.rows.frame, file.images.frame])
        if trusted:
            is_name = [bool(value) for value in values]
        elif len(values) == 1 and frame.min() != frame.max():  # it names the stream
            is_name = [False]
        else:
            is_name = list(map(may_name_image, values))
        number = smallest(code, frame, len(values), ceiling=np.iinfo(np.int64).max)
        return cls(file, frame, code, values, np.array(is_name, bool), number)

    def __len__(self) -> int:
        return len(self.code)

    @property
    def names_images(self) -> bool:
        return bool(self.is_name.any())

    def where(self, value: int) -> str:
        """The first line that has this value, for a message."""
        return self.place_of(first_true(self.code == value))

    def place_of(self, mention: int) -> str:
        return self.file.where(mention) if mention < len(self.file) else self.file.source


def image_codes(*lists: tuple[str, Sequence[str]], advice: str = BY_NUMBER_INSTEAD) -> list[Ints]:
    """Give one code to all the spellings of an image, across lists of (source, names).

    Names compare without case, image extension or folders, except for as many folders as it takes
    to tell two images in one list apart. Codes follow the names' sorted order. `advice` ends the
    message about a name that could be two images.

    >>> image_codes(("t", ["left/1.png", "right/1.png"]), ("c", ["D:/Right/1.JPG"]))
    [array([0, 1]), array([1])]
    """
    spelling, spellings = distinct(texts(chain.from_iterable(names for _, names in lists)))
    list_ends = np.cumsum([len(names) for _, names in lists])[:-1]
    paths = list(map(image_path, spellings))

    # As a rule, the last part is enough to tell the spellings in each list apart.
    stem, _ = distinct(texts(path[-1] for path in paths), sort=True)
    members = [np.flatnonzero(marked(rows, len(paths))) for rows in np.split(spelling, list_ends)]
    if all(np.bincount(stem[rows]).max(initial=0) <= 1 for rows in members):
        return np.split(stem[spelling], list_ends)

    path_lists = [[paths[row] for row in rows.tolist()] for rows in np.split(spelling, list_ends)]
    depth = max(depth_to_tell(set(listed)) for listed in path_lists)
    key_lists = [[path[-depth:] for path in listed] for listed in path_lists]
    if depth > 1:
        key_lists = _lengthen(key_lists, [source for source, _ in lists], advice)
    codes = {key: code for code, key in enumerate(sorted(set(chain(*key_lists))))}
    return [np.array([codes[key] for key in keys], np.int64) for keys in key_lists]


def _lengthen(key_lists: list[list[Parts]], sources: list[str], advice: str) -> list[list[Parts]]:
    """A path with too few folders stands for the one longer path, in another list, that it ends."""
    lists_holding = Counter(key for keys in key_lists for key in set(keys))
    index = PathIndex(lists_holding)

    def full_key(key: Parts, in_same_list: set[Parts], source: str) -> Parts:
        if lists_holding[key] > 1:  # another list has it just as it is
            return key
        longer = sorted(set(index.longer_than(key)) - in_same_list)
        if len(longer) > 1:
            short, first, second = (quoted("/".join(path)) for path in (key, *longer[:2]))
            raise InputError(
                f"{source}: the image {short} could be {first} or {second}. "
                f"Give it its folder{advice}."
            )
        return longer[0] if longer else key

    lengthened = []
    for keys, source in zip(key_lists, sources, strict=True):
        in_same_list = set(keys)
        lengthened.append([full_key(key, in_same_list, source) for key in keys])
    return lengthened


# The clock times in VIAME's column 2, and the frame rate that they imply.
#
# Some versions of VIAME garble the fraction of a second, so only whole seconds are trusted. Times
# that do not advance evenly with the frames are no clock at all.

# A spreadsheet shortens 00:01:48.600 to 01:48.6.
_TIME = r"^(?:[\d/.-]+[ T])?(?:(?P<h>\d{1,3}):)?(?P<m>\d\d):(?P<s>\d\d(?:[.,]\d+)?)\s*(?:UTC|Z)?$"
_FASTEST_RATE = 1000
_NTSC_RATES = (24000 / 1001, 30000 / 1001, 60000 / 1001)
_MILLISECONDS_LOST = 0.002  # DIVE's desktop version can write a time just too low


@dataclass(frozen=True)
class Clock:
    frame: Ints  # sorted
    seconds: Floats
    slowest: float  # the frame rates that the whole seconds allow
    fastest: float

    @classmethod
    def of(cls, column: ImageColumn) -> Clock | None:
        """The clock in a file's column 2, if it has one."""
        if not column.values or not all(":" in value for value in column.values):
            return None
        parts = pc.extract_regex(to_strings(column.values), _TIME)
        if parts.null_count:
            return None
        hours, minutes, seconds = (np.nan_to_num(to_floats(parts.field(unit))) for unit in "hms")
        frame, first = np.unique(column.frame, return_index=True)
        time = (3600 * hours + 60 * minutes + seconds)[column.code[first]]

        # Between two frames, the time is their whole seconds' difference, give or take one.
        frames_on, whole = (frame - frame[0])[1:].astype(float), _whole(time)
        seconds_on = (whole - whole[0])[1:]
        if (seconds_on < 0).any():
            return None
        slowest = (frames_on / (seconds_on + 1)).max(initial=0)
        fastest = np.nanmin(ratio(frames_on, (seconds_on - 1).clip(0)), initial=np.inf)
        if slowest > fastest or slowest > _FASTEST_RATE:
            return None
        return cls(frame, time, slowest, fastest)

    def allows(self, slowest: float, fastest: float) -> bool:
        """Whether its rate could lie within a range."""
        return self.slowest <= fastest and slowest <= self.fastest

    def rate(self) -> float | None:
        """The frame rate, if the times settle it."""
        if len(self.frame) > 1 and self.seconds[-1] > self.seconds[0]:
            frames_on, seconds_on = self.frame - self.frame[0], self.seconds - self.seconds[0]
            estimate = frames_on[-1] / seconds_on[-1]
            for rate in (round(estimate), *_NTSC_RATES, estimate):
                if rate and (np.abs(frames_on / rate - seconds_on) < _MILLISECONDS_LOST).all():
                    return float(rate)  # the fractions agree with each other, so they are sound
        if self.fastest > _FASTEST_RATE:
            return None
        usual = [*range(math.ceil(self.slowest), math.floor(self.fastest) + 1), *_NTSC_RATES]
        possible = [rate for rate in usual if self.allows(rate, rate)]
        return float(possible[0]) if len(possible) == 1 else None

    def start(self, rate: float) -> float:
        """The time of frame 0 at a given rate. Each whole second bounds it from below."""
        starts = self.seconds - self.frame / rate
        if np.ptp(starts) < 2 * _MILLISECONDS_LOST:
            return float(starts[0])
        return float((_whole(self.seconds) - self.frame / rate).max())

    def first_conflict(self, other: Clock) -> tuple[int, float, float] | None:
        """A frame number that the other clock puts over a second away, and both its times."""
        frames, here, there = np.intersect1d(self.frame, other.frame, return_indices=True)
        is_apart = np.abs(_whole(self.seconds[here]) - _whole(other.seconds[there])) > 1
        if not is_apart.any():
            return None
        first = first_true(is_apart)
        return frames[first], self.seconds[here[first]], other.seconds[there[first]]


def _whole(seconds: Floats) -> Floats:
    return np.floor(seconds + _MILLISECONDS_LOST)
