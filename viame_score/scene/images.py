"""Decide whether a file names its images, and when two spellings are one image."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import Ints, Mask, distinct, first_true, marked, smallest, texts
from viame_score.core.errors import InputError, quoted
from viame_score.core.names import may_name_image
from viame_score.core.paths import Parts, PathIndex, depth_to_tell, image_path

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
    def of(cls, file: Annotations, *, trusted: bool = False) -> "ImageColumn":
        """The column of a `file`. If it is `trusted`, every value that is not empty is a name."""
        code, values = distinct(np.concatenate([file.rows.image, file.images.name]), sort=True)
        frame = np.concatenate([file.rows.frame, file.images.frame])
        if trusted:
            is_name = [bool(value) for value in values]
        elif len(values) == 1 and frame.min() != frame.max():  # it names the stream
            is_name = [False]
        else:
            is_name = [may_name_image(value) for value in values]
        number = smallest(code, frame, len(values), ceiling=np.iinfo(np.int64).max)
        return cls(file, frame, code, values, np.array(is_name, bool), number)

    def __len__(self) -> int:
        return len(self.code)

    @property
    def names_images(self) -> bool:
        return bool(self.is_name.any())

    def where(self, value: int) -> str:
        """The first line that has this `value`, for a message."""
        return self.place_of(first_true(self.code == value))

    def place_of(self, mention: int) -> str:
        """Where a `mention` is, for a message."""
        return self.file.where(mention) if mention < len(self.file) else self.file.source


def image_codes(*lists: tuple[str, Sequence[str]], advice: str = BY_NUMBER_INSTEAD) -> list[Ints]:
    """Give the same code to the spellings of one image, across several (source, names) `lists`.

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
