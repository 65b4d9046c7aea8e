"""Lists with an entry on each line: images, frame numbers, and the index that `convert` keeps."""

import re
from dataclasses import dataclass
from functools import cached_property

from viame_score.core.errors import InputError, quoted
from viame_score.core.names import fold, is_image_file
from viame_score.core.paths import Parts, PathIndex, depth_to_tell, image_path
from viame_score.core.places import Place
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.sheet import Sheet

_NUMBERED = re.compile(r"""(.*[^\s,;"])"?[\s,;]+"?([0-9]{1,18})(?:[.,]0+)?""")
_HEADING = re.compile(r"x|(image|photo|picture|file|frame|path)s?[ _]?(names?|numbers?|id)?|name")
_FRAME = re.compile(r"(-?[0-9]{1,18})(?:[.,]0+)?")


@dataclass(frozen=True)
class FrameList:
    """The images, or the frame numbers, that are to be scored."""

    source: str
    entries: list[str]
    numbers: list[int]  # sorted; empty unless every entry is a whole number

    @cached_property
    def is_padded(self) -> bool:
        return any(re.match("0[0-9]", entry) for entry in self.entries)

    def like(self, image: str) -> list[str]:
        """The entries that could be this `image`: either may have folders that the other lacks."""
        path = image_path(image)
        keys = [*self._index.tails_of(path), *self._index.longer_than(path)]
        return [self._by_key[key] for key in keys]

    @cached_property
    def _by_key(self) -> dict[Parts, str]:
        """The entries, by as many of their trailing parts as tell them apart."""
        paths = {image_path(entry): entry for entry in self.entries}
        depth = depth_to_tell(set(paths))
        return {path[-depth:]: entry for path, entry in paths.items()}

    @cached_property
    def _index(self) -> PathIndex:
        return PathIndex(self._by_key)


def read(path: Place) -> FrameList:
    """The list of images or of frame numbers at `path`."""
    entries = image_names(path)
    if entries and _HEADING.fullmatch(fold(entries[0])):
        entries = entries[1:]
    if not entries:
        raise InputError(f"{path}: the list is empty.")
    found = [_FRAME.fullmatch(entry) for entry in entries]
    first = next((i for i, number in enumerate(found[:4]) if number), 0)
    if all(found[first:]) and not any(map(is_image_file, entries[:first])):
        numbers = sorted({int(number[1]) for number in found if number})
        return FrameList(str(path), entries[first:], numbers)
    return FrameList(str(path), entries, [])


def lines(path: Place) -> dict[int, str]:
    """Each entry by its line number, without the quotes and separators that a spreadsheet adds."""
    sheet = Sheet.parse(read_text(path), path)
    entries = (line.strip().strip(",;").strip().strip('"').strip() for line in sheet.lines())
    return dict(zip(sheet.numbers.tolist(), entries, strict=True))


def image_names(path: Place) -> list[str]:
    """The distinct entries of the list at `path`, without any title."""
    entries = list(map(_image_cell, lines(path).values()))
    return list(dict.fromkeys(entries[_heading_length(entries) :]))


def read_index(path: Place) -> dict[str, int]:
    """Each image's number, from 1. An image without one takes its line's."""
    entries = lines(path)
    split = []
    for line, entry in entries.items():
        found = _NUMBERED.fullmatch(entry)
        split.append((found[1], int(found[2])) if found else (entry, line))
    start = _heading_length([name for name, _ in split])
    index: dict[str, int] = {}
    owners: dict[int, str] = {}
    for line, (name, number) in zip(list(entries)[start:], split[start:], strict=True):
        if number < 1:
            raise InputError(f"{path}, line {line}: the index counts from 1.")
        if index.setdefault(name, number) != number or owners.setdefault(number, name) != name:
            raise InputError(f"{path}, line {line}: {quoted(name)} or {number} is already listed.")

    return index


def write_index(index: dict[str, int]) -> str:
    """The `index` as VIAME's converters write it."""
    return "".join(
        f"{name}   {number}\n" for name, number in sorted(index.items(), key=lambda i: i[1])
    )


def _heading_length(entries: list[str]) -> int:
    """In a list of image files, leading lines that are not one are a title or a header."""
    first = next((i for i, entry in enumerate(entries[:4]) if is_image_file(entry)), 0)
    return first if all(map(is_image_file, entries[first:])) else 0


def _image_cell(entry: str) -> str:
    """The image, where a spreadsheet or R has written other columns beside it."""
    if is_image_file(entry) and not re.search(r'[";\t]', entry):
        return entry
    images = [cell.strip() for cell in re.split(r'[",;\t]', entry) if is_image_file(cell.strip())]
    return images[0] if len(images) == 1 else entry
