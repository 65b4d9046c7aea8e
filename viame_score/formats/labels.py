"""The labels file: the classes to score, each with its synonyms."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, quoted
from ..names import fold, tidy
from .text import read_text

_PARENT = ":parent="
# Quotes open only at the start of a word; inside them, doubling or a backslash escapes one.
_WORD = re.compile(
    r"""(?P<parent>:parent=)?(?:(?P<quote>["'])(?P<quoted>(?:\\.|(?P=quote){2}|(?!(?P=quote)).)*)"""
    r"""(?P=quote)|(?P<bare>[^\s#]+))|\#.*""",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Labels:
    classes: dict[str, str]  # each folded name or synonym, and the name of its class


def read(path: Path) -> Labels:
    return _collect(path, _text_entries(path, read_text(path)))


def _collect(path: Path, entries: Iterable[tuple[str, list[str]]]) -> Labels:
    """Each entry is its place in the file, and a class followed by its synonyms."""
    classes: dict[str, str] = {}
    places: dict[str, str] = {}
    for place, names in entries:
        for name in names:
            if places.setdefault(fold(name), place) != place:
                raise InputError(
                    f"{path}, {place}: {quoted(name)} is already listed at {places[fold(name)]}. "
                    'If it is part of a name with spaces, put that name in quotes: "Dead Pup".'
                )
            classes[fold(name)] = tidy(names[0])
    if not classes:
        raise InputError(f"{path}: the labels file lists no class.")
    return Labels(classes)


def _text_entries(path: Path, text: str) -> Iterator[tuple[str, list[str]]]:
    for number, line in enumerate(text.split("\n"), 1):
        names = []
        for word in _WORD.finditer(line):
            if word["bare"] and word["bare"][0] in "\"'":
                raise InputError(f"{path}, line {number}: a quote is opened and not closed.")
            if word["parent"]:
                continue
            if quote := word["quote"]:
                names.append(re.sub(rf"[\\{quote}]({quote})", r"\1", word["quoted"]))
            elif word["bare"]:
                names.append(word["bare"])
        yield f"line {number}", [name for name in names if name.strip()]
