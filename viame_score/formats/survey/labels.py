"""The labels file: the classes to score, each with its synonyms."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from viame_score.core.errors import InputError, quoted
from viame_score.core.formats import Place
from viame_score.core.names import fold, tidy
from viame_score.formats.text import json_text
from viame_score.formats.text.decoding import read_text, suffix_of
from viame_score.formats.text.sheet import Sheet

_PARENT = ":parent="
# Quotes open only at the start of a word; inside them, doubling or a backslash escapes one.
_QUOTED = r"""(?P<quote>["'])(?P<quoted>(?:\\.|(?P=quote){2}|(?!(?P=quote)).)*)(?P=quote)"""
_WORD = re.compile(rf"(?P<parent>:parent=)?(?:{_QUOTED}|(?P<bare>[^\s#]+))|\#.*", re.IGNORECASE)
_NAME_BETWEEN_MARKS = re.compile(rf"\s*(?:{_QUOTED}|(?P<bare>[^:,#]*))\s*(?P<mark>[:,#]|$)")
_QUOTE_ADVICE = 'If it is part of a name with spaces, put that name in quotes: "Dead Pup".'


class Line(NamedTuple):
    place: str
    names: list[str]  # a class, and then its synonyms
    is_bare: bool = False  # its words have no quotes, so they could also be one name
    parents: Sequence[str] = ()

    @property
    def whole(self) -> str:
        return " ".join(self.names)


@dataclass(frozen=True)
class Labels:
    """`Atlantic cod` on a line is one name if the files have that class, and otherwise two.

    The files' classes are known only once they are all read. So a run starts with labels that
    allow both readings, and `settled` then says whether that changed anything.
    """

    source: str
    lines: list[Line]
    only_renames: bool = False  # a class that it leaves out is still scored
    lenient: bool = False
    notes: tuple[str, ...] = ()
    last_line_wins: bool = False  # for a name in two classes, as in `viame score`

    @cached_property
    def classes(self) -> dict[str, str]:
        """Each folded name or synonym, and the name of its class."""
        if self.last_line_wins:
            return {fold(name): tidy(line.names[0]) for line in self.lines for name in line.names}
        classes = {fold(line.whole): tidy(line.whole) for line in self.lines if line.is_bare}
        for line in sorted(self.lines, key=lambda line: line.is_bare):
            for name in line.names:
                classes.setdefault(fold(name), tidy(line.names[0]))
        return classes

    @cached_property
    def ancestors(self) -> dict[str, list[str]]:
        """Each folded class that has a parent, and the classes above it, the nearest first."""
        parents = defaultdict[str, list[str]](list)
        for line in self.lines:
            above = (fold(self.classes.get(fold(name), name)) for name in line.parents)
            parents[fold(self.classes[fold(line.names[0])])] += above
        found: dict[str, list[str]] = {}
        for name in parents:
            above_it = list(dict.fromkeys(parents[name]))
            for ancestor in above_it:  # which grows on the way
                above_it += [p for p in parents.get(ancestor, ()) if p not in above_it]
            if name in above_it:
                raise InputError(f"{self.source}: {quoted(name)} is among its own parents.")
            if above_it:
                found[name] = above_it
        return found

    def settled(self, spellings: Iterable[str]) -> Labels:
        """Choose the reading that fits the files' classes. A name in two classes is an error."""
        seen = set(map(fold, spellings))
        owners: dict[str, set[str]] = defaultdict(set)
        for line in self.lines:
            for name in line.names:
                owners[fold(name)].add(fold(line.names[0]))

        def is_one_name(line: Line) -> bool:
            # `Dead Pup` below `Pup` is one too, if reading it so takes no class from the files.
            unshared = [fold(name) for name in line.names if len(owners[fold(name)]) == 1]
            is_harmless = len(unshared) < len(line.names) and seen.isdisjoint(unshared)
            return line.is_bare and (fold(line.whole) in seen or is_harmless)

        lines = [
            line._replace(names=[line.whole] if is_one_name(line) else line.names, is_bare=False)
            for line in self.lines
        ]
        return replace(self, lines=lines).checked(lines)

    def checked(self, lines: list[Line]) -> Labels:
        """Stop if some lines put one name in two classes."""
        try:
            _check_one_class_a_name(self.source, lines)
        except InputError as error:
            if not self.lenient:
                raise
            note = f"{error} Going on as viame score does: the later line wins."
            return replace(self, last_line_wins=True, notes=(note,))
        return self


def read(path: Place, lenient: bool = False) -> Labels:
    """The extension tells the kind: `.csv`, `.json`, or text."""
    text, suffix = read_text(path), suffix_of(path)
    only_renames = suffix not in (".csv", ".json") and _has_colons(text)
    if only_renames:
        lines = _colon_lines(path, text)
    else:
        lines = {".csv": _csv_lines, ".json": _json_lines}.get(suffix, _word_lines)(path, text)
    filled = [line._replace(names=[name for name in line.names if name.strip()]) for line in lines]
    filled = [line._replace(parents=()) if lenient else line for line in filled if line.names]
    if not filled:
        cause = f"{path}: the labels file lists no class."
        if not lenient:
            raise InputError(cause)
        return Labels(str(path), [], only_renames=True, notes=(f"{cause} It is not used.",))
    # Lines of bare words can be checked only once the files' classes are known.
    labels = Labels(str(path), filled, only_renames, lenient)
    return labels.checked([line for line in filled if not line.is_bare])


def _check_one_class_a_name(source: str, lines: list[Line]) -> None:
    """A class may have several lines, as in a crosswalk."""
    first_line: dict[str, Line] = {}
    for line in lines:
        for name in line.names:
            other = first_line.setdefault(fold(name), line)
            if fold(other.names[0]) != fold(line.names[0]):
                raise InputError(
                    f"{source}, {line.place}: {quoted(name)} is already listed at {other.place}. "
                    f"{_QUOTE_ADVICE}"
                )


def _has_colons(text: str) -> bool:
    words = (word for line in text.split("\n") for word in _WORD.finditer(line))
    return any(":" in (word["bare"] or "") and not word["parent"] for word in words)


def _unquoted(path: Place, number: int, word: re.Match[str]) -> str:
    if quote := word["quote"]:
        return re.sub(rf"[\\{quote}]({quote})", r"\1", word["quoted"])
    if word["bare"].startswith(('"', "'")):
        raise InputError(f"{path}, line {number}: a quote is opened and not closed.")
    return word["bare"].strip()


def _word_lines(path: Place, text: str) -> Iterator[Line]:
    """`cod gadus "Atlantic cod" :parent=fish`"""
    for number, line in enumerate(text.split("\n"), 1):
        words = [word for word in _WORD.finditer(line) if not word[0].startswith("#")]
        names = [(_unquoted(path, number, word), word) for word in words]
        parents = [name for name, word in names if word["parent"]]
        names = [(name, word) for name, word in names if not word["parent"]]
        is_bare = len(names) > 1 and not any(word["quote"] for _, word in names)
        yield Line(f"line {number}", [name for name, _ in names], is_bare, parents)


def _colon_lines(path: Place, text: str) -> Iterator[Line]:
    """`sea lion: eumetopias, steller`"""
    for number, line in enumerate(text.split("\n"), 1):
        names = []
        for word in _NAME_BETWEEN_MARKS.finditer(re.sub(r"\s:parent=[^#]*", "", line)):
            names.append(_unquoted(path, number, word))
            if word["mark"] == "#":
                break
        parents = [_unquoted(path, number, w) for w in _WORD.finditer(line) if w["parent"]]
        yield Line(f"line {number}", names, parents=parents)


def _csv_lines(path: Place, text: str) -> Iterator[Line]:
    sheet = Sheet.parse(text, path, has_comments=False)
    sheet.cells()  # refuses an open quote
    cells = [list(filter(None, sheet.row(index))) for index in range(len(sheet))]
    rows = [[cell for cell in row if not cell.lower().startswith(_PARENT)] for row in cells]
    if all(len(row) <= 2 for row in rows):
        # In a crosswalk, the column whose names repeat has the classes, whichever comes first.
        pairs = {(fold(row[0]), fold(row[1])) for row in rows if len(row) == 2}
        if len({first for first, _ in pairs}) == len(pairs) > len({last for _, last in pairs}):
            rows = [row[::-1] for row in rows]
    for number, row, whole in zip(sheet.numbers, rows, cells, strict=True):
        parents = [cell[len(_PARENT) :] for cell in whole if cell not in row]
        yield Line(f"line {number}", row, parents=parents)


def _json_lines(path: Place, text: str) -> Iterator[Line]:
    content = json_text.parse(text, path)
    with json_text.reading(str(path)):
        if isinstance(content, dict) and "categories" not in content and "typeHierarchy" in content:
            tree = json_text.mapping(content["typeHierarchy"], "typeHierarchy")
            content = [{"name": name, "parent": parent} for name, parent in tree.items()]
            content += filter(None, tree.values())
        elif isinstance(content, dict):
            content = content["categories"]
        entries = json_text.array(content, "the labels")
    for number, entry in enumerate(entries, 1):
        with json_text.reading(f"{path}, entry {number}"):
            if not isinstance(entry, dict):
                entry = {"name": entry}
            listed = [entry["name"], *json_text.array(entry.get("synonyms"), "synonyms")]
            names = [json_text.name(name, "a class") for name in listed]
            parent = entry.get("parent") or entry.get("supercategory")
            above = [*filter(None, [parent]), *json_text.array(entry.get("parents"), "parents")]
            parents = [json_text.name(name, "a parent") for name in above]
            # COCO often gives a class itself as its supercategory.
            yield Line(f"entry {number}", names, parents=[p for p in parents if p != names[0]])
