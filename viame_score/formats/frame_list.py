"""Lists with an entry on each line: images, frame numbers, and the index that `convert` keeps."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..errors import InputError, quoted
from ..names import fold, image_path, is_image_file
from .sheet import Sheet
from .text import read_text

_NUMBERED = re.compile(r"""(.*[^\s,;"])"?[\s,;]+"?([0-9]{1,18})(?:[.,]0+)?""")
_FRAME = re.compile(r"(-?[0-9]{1,18})(?:[.,]0+)?")


@dataclass(frozen=True)
class FrameList:
    """The images, or the frame numbers, that are to be scored."""

    source: str
    entries: list[str]
    numbers: list[int]  # sorted; empty unless every entry is a whole number

    def is_of_images(self, files_name_images: bool) -> bool:
        """`0012` is an image's name if the files have such names, and otherwise frame 12."""
        return not self.numbers or (files_name_images and self._is_padded)

    @cached_property
    def _is_padded(self) -> bool:
        return any(re.match("0[0-9]", entry) for entry in self.entries)

    @cached_property
    def by_stem(self) -> dict[str, list[str]]:
        return self._by_part(-1)

    @cached_property
    def by_folder(self) -> dict[str, list[str]]:
        return {fold(name): own for name, own in self._by_part(-2).items()}

    @cached_property
    def image_count(self) -> int:
        return len(set(map(image_path, self.entries)))

    @property
    def repeats_names(self) -> bool:
        return len(self.by_stem) < self.image_count

    def _by_part(self, part: int) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for entry in self.entries:
            groups[("", *image_path(entry))[part]].append(entry)
        return dict(groups)


def read(path: Path) -> FrameList:
    entries = image_names(path)
    if not entries:
        raise InputError(f"{path}: the list is empty.")
    found = [_FRAME.fullmatch(entry) for entry in entries]
    first = next((i for i, number in enumerate(found[:4]) if number), 0)
    if all(found[first:]) and not any(map(is_image_file, entries[:first])):
        numbers = sorted({int(number[1]) for number in found if number})
        return FrameList(str(path), entries[first:], numbers)
    return FrameList(str(path), entries, [])


def lines(path: Path) -> dict[int, str]:
    """Each entry by its line number, without the quotes and separators that a spreadsheet adds."""
    sheet = Sheet.parse(read_text(path), path)
    entries = (line.strip().strip(",;").strip().strip('"').strip() for line in sheet.lines)
    return dict(zip(sheet.numbers.tolist(), entries, strict=True))


def image_names(path: Path) -> list[str]:
    entries = list(lines(path).values())
    return list(dict.fromkeys(entries[_heading_length(entries) :]))


def read_index(path: Path) -> dict[str, int]:
    """Each image's number, from 1. An image without one takes its line's."""
    entries = lines(path)
    split = [
        found.groups() if (found := _NUMBERED.fullmatch(e)) else (e, n) for n, e in entries.items()
    ]
    start = _heading_length([name for name, _ in split])
    index: dict[str, int] = {}
    owners: dict[int, str] = {}
    for line, (name, text) in zip(list(entries)[start:], split[start:], strict=True):
        number = int(text)
        if number < 1:
            raise InputError(f"{path}, line {line}: the index counts from 1.")
        if index.setdefault(name, number) != number or owners.setdefault(number, name) != name:
            raise InputError(f"{path}, line {line}: {quoted(name)} or {number} is already listed.")

    return index


def write_index(index: dict[str, int]) -> str:
    return "".join(
        f"{name}   {number}\n" for name, number in sorted(index.items(), key=lambda i: i[1])
    )


def _heading_length(entries: list[str]) -> int:
    """In a list of image files, leading lines that are not one are a title or a header."""
    first = next((i for i, entry in enumerate(entries[:4]) if is_image_file(entry)), 0)
    return first if all(map(is_image_file, entries[first:])) else 0
