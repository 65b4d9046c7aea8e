"""Decide whether a file names its images, and when two spellings are one image."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..annotations import Annotations
from ..columns import Ints, Mask, distinct, largest
from ..errors import InputError, quoted
from ..names import depth_to_tell, image_path, may_name_image

BY_NUMBER_INSTEAD = ", or pair frames by number with --align frame"


@dataclass(frozen=True)
class ImageColumn:
    """A file's column 2: its distinct values, and which of them name images."""

    file: Annotations
    code: Ints  # per row
    values: list[str]
    is_name: Mask  # per value
    number: Ints  # per value, its lowest frame number

    @classmethod
    def of(cls, file: Annotations, *, trusted: bool = False) -> "ImageColumn":
        """With `trusted`, every value that is not empty is a name."""
        code, values = distinct(file.rows.image, sort=True)
        frame = file.rows.frame
        is_name = np.array([bool(v) if trusted else may_name_image(v) for v in values], bool)
        if not trusted and len(values) == 1 and frame.min() != frame.max():
            is_name[:] = False
        lowest = ~largest(code, ~frame, len(values), np.iinfo(np.int64).min)
        return cls(file, code, values, is_name, lowest)

    @property
    def names_images(self) -> bool:
        return bool(self.is_name.any())

    @property
    def names(self) -> list[str]:
        return [value for value, named in zip(self.values, self.is_name, strict=True) if named]

    def first_row(self, value: int) -> int:
        return int((self.code == value).argmax())


def image_codes(*lists: tuple[str, Sequence[str]], advice: str = BY_NUMBER_INSTEAD) -> list[Ints]:
    """Give the same code to the spellings of one image, across several (source, names) lists.

    Names compare without case, image extension or folders, except for as many folders as it takes
    to tell two images in one list apart. Codes follow the names' sorted order.
    """
    spellings = dict.fromkeys(name for _, names in lists for name in names)
    paths = {name: image_path(name) for name in spellings}
    depth = max(depth_to_tell({paths[name] for name in names}) for _, names in lists)
    keys = [[paths[name][-depth:] for name in names] for _, names in lists]
    if depth > 1:
        keys = _lengthen(keys, [source for source, _ in lists], advice)
    codes = {key: code for code, key in enumerate(sorted({key for own in keys for key in own}))}
    return [np.array([codes[key] for key in own], np.int64) for own in keys]


def _lengthen(
    keys: list[list[tuple[str, ...]]], sources: list[str], advice: str
) -> list[list[tuple[str, ...]]]:
    """A path with too few folders stands for the one longer path, in another list, that it ends."""
    holders = Counter(key for own in keys for key in set(own))
    longer = defaultdict(set)
    for key in holders:
        for length in range(1, len(key)):
            longer[key[-length:]].add(key)
    lengthened = []
    for own, source in zip(keys, sources, strict=True):
        taken, result = set(own), []
        for key in own:
            is_shared = holders[key] > 1
            free = [] if is_shared else sorted(longer.get(key, set()) - taken)
            if len(free) > 1:
                short, first, second = (quoted("/".join(path)) for path in (key, *free[:2]))
                raise InputError(
                    f"{source}: the image {short} could be {first} or {second}. "
                    f"Give it its folder{advice}."
                )
            result.append(free[0] if free else key)
        lengthened.append(result)
    return lengthened
