"""Each row's class, in a table that may spread it over family, genus and species."""

import re
from collections import defaultdict

import numpy as np

from viame_score.core.arrays import Texts, count_of, distinct, group_codes, scatter, texts
from viame_score.core.names import fold
from viame_score.formats.text.cells import Cells

RANKS = ("family", "genus", "class")
_BINOMIAL = re.compile(r"[A-Z][a-z]+[ _][a-z]")
_UNNAMED = re.compile(r"spp?\b", re.IGNORECASE)


def class_names(cells: Cells, columns: dict[str, int]) -> Texts:
    """The name on each row of `cells`, given the `columns` of any of the `RANKS`; "" if none.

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
