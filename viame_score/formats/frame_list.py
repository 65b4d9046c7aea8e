"""Lists with an entry on each line: images, frame numbers, and the index that `convert` keeps."""

import re
from pathlib import Path

from ..errors import InputError, quoted
from ..names import is_image_file
from .sheet import Sheet
from .text import read_text

_NUMBERED = re.compile(r"""(.*[^\s,;"])"?[\s,;]+"?([0-9]{1,18})(?:[.,]0+)?""")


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
