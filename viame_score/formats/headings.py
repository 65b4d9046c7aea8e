"""Find a table's columns by the words at their head."""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from viame_score.core.arrays import (
    Ints,
    Texts,
    count_of,
    distinct,
    first_of,
    group_codes,
    scatter,
    texts,
)
from viame_score.core.errors import InputError
from viame_score.core.names import fold, tidy
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.sheet import Sheet
from viame_score.formats.text.strings import matching

# For each role, the best word first.
WORDS = {
    "sequence": (
        "sequence", "video", "clip", "sample", "opcode", "reference", "deployment", "file",
    ),
    "image": ("image", "photo", "picture", "img", "imagefile", "imagepath"),
    "class": ("species", "scientific", "taxon", "class", "label", "category", "common"),
    "genus": ("genus",),
    "family": ("family",),
    "count": ("maxn", "nmax", "maxcount", "mincount", "count", "abundance", "number", "n"),
}  # fmt: skip


@dataclass(frozen=True)
class Headed:
    """A table's header, and the rows below it."""

    header: list[str]
    cells: Cells
    place: str  # of the header
    _names: dict[int, tuple[Ints, Texts]] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def at(cls, sheet: Sheet, top: int) -> "Headed":
        """The table below one line of a sheet, which is its header."""
        header, cells = sheet.row(top), sheet.below(top).cells()
        # R's write.table names the rows, and gives that column no place in the header.
        is_shifted = (cells.width == len(header) + 1).all() and cells.is_filled(len(header)).any()
        if is_shifted and (_are_whole(cells, 0) or not named_columns(header, *WORDS)):
            header = ["", *header]
        return cls(header, cells, f"{sheet.source}, line {sheet.numbers[top]}")

    @property
    def first_column(self) -> int:
        """The first after any row numbers, which R and pandas write under no real heading."""
        is_nameless = plain(self.header[0]) in ("", "x", "1", "unnamed0")
        if not (is_nameless and len(self.header) > 2 and _are_whole(self.cells, 0)):
            return 0
        return int(
            bool(named_columns(self.header, "sequence", "image")) or not _are_whole(self.cells, 1)
        )

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}.")

    def names(self, column: int) -> tuple[Ints, Texts]:
        """Factorize a column of names, as `same_names` does."""
        if column not in self._names:
            self._names[column] = same_names(self.cells.words(column))
        return self._names[column]


def plain(heading: str) -> str:
    """Normalize a heading for comparison.

    >>> plain("Max. count")
    'maxcount'
    """
    return re.sub(r"[\W_]", "", fold(heading))


def named_columns(header: list[str], *roles: str) -> dict[str, int]:
    """Find the column of each role that a header has.

    >>> named_columns(["Filename", "Sample ID", "Counts"], "sequence", "count", "image")
    {'sequence': 1, 'count': 2}
    """
    words = [re.sub(r"(?<=.)(name|id)s?$", "", plain(cell)) for cell in header]
    found = {}
    for role in roles:
        spellings = (word + plural for word in WORDS[role] for plural in ("", "s"))
        if word := next((word for word in spellings if word in words), None):
            found[role] = words.index(word)
    return found


def same_names(words: Texts) -> tuple[Ints, Texts]:
    """Factorize names, ignoring case and spacing. Each keeps its first spelling.

    >>> same_names(texts(["North", "south", "north "]))
    (array([0, 1, 0]), array(['North', 'south'], dtype=object))
    """
    spelling, spellings = distinct(words)
    joined = "".join(spellings)
    if joined.isascii() and len(joined.split()) == 1 and joined == joined.strip():
        # Only case can differ, which is quick to fold in a table of a million images.
        code, _ = distinct(texts(map(str.lower, spellings)))
        return code[spelling], first_of(code, texts(spellings))
    code, _ = distinct(texts(map(fold, spellings)))
    return code[spelling], first_of(code, texts(map(tidy, spellings)))


def _are_whole(cells: Cells, column: int) -> bool:
    return bool(matching(cells.column(column), r"^\d+$").all())


# Each row's class, in a table that may spread it over family, genus and species.

RANKS = ("family", "genus", "class")
_BINOMIAL = re.compile(r"[A-Z][a-z]+[ _][a-z]")
_UNNAMED = re.compile(r"spp?\b", re.IGNORECASE)


def class_names(cells: Cells, columns: dict[str, int]) -> Texts:
    """Each row's class, from any columns of family, genus and species; "" if it has none.

    Genus and species join as one name. The family leads it where the genus is blank, as in
    `Labridae spp`, or where that name is in several families.
    """
    ranks = [_words(cells, columns.get(rank)) for rank in RANKS]
    taxon = group_codes(*(distinct(words)[0] for words in ranks))
    taxa = list(zip(*(scatter(taxon, words, count_of(taxon)) for words in ranks), strict=True))

    families = defaultdict(set)
    for family, genus, species in taxa:
        if family:
            families[fold(_joined(genus, species))].add(fold(family))
    names = []
    for family, genus, species in taxa:
        name = _joined(genus, species)
        has_blank_genus = "genus" in columns and not genus and not _BINOMIAL.match(species)
        is_shared = len(families[fold(name)]) > 1
        needs_family = not name or has_blank_genus or is_shared or _UNNAMED.match(name)
        names.append(f"{family} {name}".strip() if needs_family else name)
    return texts(names)[taxon]


def _joined(genus: str, species: str) -> str:
    """
    >>> _joined("Gadus", "morhua"), _joined("Gadus", "Gadus morhua")
    ('Gadus morhua', 'Gadus morhua')
    """
    has_genus = fold(genus) in fold(species).replace("_", " ").split()[:-1]
    return species if has_genus else f"{genus} {species}".strip()


def _words(cells: Cells, column: int | None) -> Texts:
    if column is None:
        return np.full(len(cells), "", object)
    return np.where(cells.is_na(column), "", cells.words(column))
