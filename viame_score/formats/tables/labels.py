"""The labels file: the classes to score, each with its synonyms."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from viame_score.core.errors import InputError, quoted
from viame_score.core.names import fold, tidy
from viame_score.formats.text import json_text
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.sheet import Sheet

_PARENT = ":parent="
# Quotes open only at the start of a word; inside them, doubling or a backslash escapes one.
_WORD = re.compile(
    r"""(?P<parent>:parent=)?(?:(?P<quote>["'])(?P<quoted>(?:\\.|(?P=quote){2}|(?!(?P=quote)).)*)"""
    r"""(?P=quote)|(?P<bare>[^\s#]+))|\#.*""",
    re.IGNORECASE,
)

# A place in the file, and a class followed by its synonyms.
Entry = tuple[str, list[str]]


@dataclass(frozen=True)
class Labels:
    classes: dict[str, str]  # each folded name or synonym, and the name of its class


def read(path: Path) -> Labels:
    """The extension tells the kind: `.csv`, `.json`, or words separated by spaces."""
    entries = {".csv": _csv_entries, ".json": _json_entries}.get(path.suffix.lower(), _text_entries)
    return _collect(path, entries(path, read_text(path)))


def _collect(path: Path, entries: Iterable[Entry]) -> Labels:
    classes: dict[str, str] = {}
    places: dict[str, str] = {}
    for place, listed in entries:
        names = [name for name in listed if name.strip()]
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


def _text_entries(path: Path, text: str) -> Iterator[Entry]:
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
        yield f"line {number}", names


def _csv_entries(path: Path, text: str) -> Iterator[Entry]:
    sheet = Sheet.parse(text, path, has_comments=False)
    sheet.cells()  # refuses an open quote
    for index, number in enumerate(sheet.numbers):
        yield f"line {number}", [c for c in sheet.row(index) if not c.lower().startswith(_PARENT)]


def _json_entries(path: Path, text: str) -> Iterator[Entry]:
    content = json_text.parse(text, path)
    with json_text.reading(str(path)):
        if isinstance(content, dict) and "categories" not in content and "typeHierarchy" in content:
            tree = json_text.mapping(content["typeHierarchy"], "typeHierarchy")
            names = (
                json_text.name(name, "a class") for name in (*tree, *filter(None, tree.values()))
            )
            content = list({fold(name): name for name in names}.values())
        entries = json_text.array(
            content["categories"] if isinstance(content, dict) else content, "the labels"
        )
    for number, entry in enumerate(entries, 1):
        with json_text.reading(f"{path}, entry {number}"):
            entry = entry if isinstance(entry, dict) else {"name": entry}
            listed = [entry["name"], *json_text.array(entry.get("synonyms"), "synonyms")]
            yield f"entry {number}", [json_text.name(name, "a class") for name in listed]
