"""Tell what each column of a table holds, for tables of boxes, counts, metadata, windows and units.

A column takes a role by the first of these that applies:

1. `--columns` names it.
2. Its heading is a known one.
3. Its heading ends in one of the role's words, as `det_conf` or `species_id` does, or its values
   are files of the role's kind; and its values fit the role.

Two columns that fit one role equally stop the run.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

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
from viame_score.core.errors import InputError, quoted
from viame_score.core.names import IMAGE_EXTENSIONS, VIDEO_EXTENSIONS, fold, tidy
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.sheet import Sheet
from viame_score.formats.text.strings import NUMBER, matching, to_floats

# These may follow a role's word without changing it.
_GENERIC = re.compile("ids?|names?|no|num|number|idx|index|key|code|path|file")

TOTAL = r"^(grand )?(total|sum)s?:?$"
FILL_DOWN = "If its cell is merged, or means the same as above, fill it in"

Roles = dict[str, list[int]]  # the columns that may serve, best first


class Values:
    """What the filled cells of a column look like."""

    def __init__(self, cells: Cells, column: int) -> None:
        self.strings = cells.column(column).filter(cells.is_stated(column)).unique()

    def are(self, pattern: str) -> bool:
        return len(self.strings) > 0 and bool(matching(self.strings, pattern).all())

    def are_files(self, extensions: frozenset[str]) -> bool:
        return self.are(rf".\.({'|'.join(extensions)})$")

    def are_within(self, low: float, high: float) -> bool:
        if not self.are(NUMBER):
            return False
        numbers = to_floats(self.strings)
        return bool(low <= numbers.min() and numbers.max() <= high)

    def are_whole(self) -> bool:
        return self.are(r"^-?\d+([.,]0+)?$")

    def are_names(self) -> bool:
        """Words or ids, and not measurements."""
        return self.are_whole() or (len(self.strings) > 0 and not self.are(NUMBER))


class ColumnRole(NamedTuple):
    headings: str  # normalized, with spaces between, best first
    words: str = ""
    fits: Callable[[Values], bool] = Values.are_names
    extensions: frozenset[str] = frozenset()


def _spelled(words: str) -> str:
    """Each word alone, and as a plural, a name or an id."""
    return " ".join(
        w + end for w in words.split() for end in ("", "s", "name", "names", "id", "ids")
    )


# Such a column is the video if its values tell frames apart. "op" is of `OpCode`.
_VIDEOS = "video clip movie media chapter recording sequence camera cam deployment op opcode"
_PLACES = "drop site station transect dive flight tow haul"
VIDEO_WORDS, PLACE_WORDS = _VIDEOS.split(), f"{_VIDEOS} {_PLACES}".split()
VAGUE_COUNTS = ("n", "number")  # which may as well be a row's number
IMAGE_WORDS, CLASS_WORDS = "image img photo picture", "species class label taxon category"
FOLDER = ColumnRole("folder relativepath subfolder directory dir foldername folderpath")
# The headings of counts that say what was counted.
STATISTICS = dict.fromkeys(["maxn", "nmax", "maxcount", "mincount"], "maxn")
STATISTICS |= {"meancount": "mean", "individuals": "individuals"}
# The roles in tables without boxes.
SURVEY_ROLES = {
    "video": ColumnRole(
        _spelled("sequence video clip sample opcode reference deployment file"),
        "video clip sequence deployment opcode",
        extensions=VIDEO_EXTENSIONS,
    ),
    "image": ColumnRole(
        _spelled("image photo picture img imagefile imagepath"), extensions=IMAGE_EXTENSIONS
    ),
    "folder": FOLDER,
    "class": ColumnRole(_spelled("species scientific taxon class label category common")),
    "genus": ColumnRole(_spelled("genus")),
    "family": ColumnRole(_spelled("family")),
    "count": ColumnRole(
        _spelled(
            " ".join(STATISTICS) + " count detectioncount abundance quantity groupsize number n"
        )
    ),
    "right": ColumnRole("right rightcount countright"),
    "left": ColumnRole("left leftcount countleft"),
}
# What a wide table of counts usually says of its rows.
_ABOUT = "|".join([
    "year|yr|month|day|date|time|hour|season|period|duration|frame|fps|depth|altitude|alt",
    "lat|latitude|lon|long|longitude|easting|northing|x|y|site|station|location|region|area|zone",
    "stratum|strata|block|grid|transect|habitat|relief|status|temp|temperature|salinity|oxygen",
    "sal|do|ph|chl|richness|visibility|vis|turbidity|heading|pitch|roll|fieldofview|fov|observer|reader|camera|cam|vessel",
    "campaign|cruise|survey|trip|tow|haul|drop|dive|replicate|rep|id|index|comment|note|effort",
    "sequence|video|clip|sample|opcode|reference|deployment|file|image|photo|picture|img|path",
])  # fmt: skip
_BEFORE = "start|end|mean|avg|min|max|bottom|surface|water|sea|soak|read|decimal"
_AFTER = "s|name|no|num|number|code|key|m|m2|km|ft|fm|c|dd|deg|utc|min|sec|ppt|psu|sq|meter|metre"
# A whole heading must be made of these, so that `longnose gar` and `day octopus` stay classes.
METADATA = re.compile(f"({_BEFORE}){{0,2}}({_ABOUT}){{1,3}}({_AFTER}|{_BEFORE}){{0,3}}")


def known_roles(
    header: list[str], vocabulary: Mapping[str, ColumnRole], named: Sequence[tuple[str, str]] = ()
) -> Roles:
    """Steps 1 and 2, which need only the header. A role that is named as "" has no column."""
    free = {plain(heading): column for column, heading in reversed(list(enumerate(header)))}
    roles = {}
    for role, heading in named:
        if heading and role in vocabulary and plain(heading) in free:
            roles[role] = [free.pop(plain(heading))]
    for role, kind in vocabulary.items():
        found = [word for word in kind.headings.split() if word in free]
        if found and role not in roles and (role, "") not in named:
            roles[role] = [free[word] for word in found]
            del free[found[0]]  # so `x1` is the right edge only if another is the left
    return roles


def named_columns(header: list[str], *roles: str) -> dict[str, int]:
    """The column of each of some `SURVEY_ROLES`, by its known headings.

    >>> named_columns(["Filename", "Sample ID", "Counts"], "video", "count", "image")
    {'video': 1, 'count': 2}
    """
    known = known_roles(header, {role: SURVEY_ROLES[role] for role in roles})
    return {role: columns[0] for role, columns in known.items()}


def words_in(heading: str) -> list[str]:
    """
    >>> words_in("classificationProbability"), words_in("point.media.key")
    (['classification', 'probability'], ['point', 'media'])
    """
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:200]).lower())
    while words and _GENERIC.fullmatch(words[-1]):
        words.pop()
    return words


def plain(heading: str) -> str:
    """Normalize a heading for comparison.

    >>> plain("Max. count")
    'maxcount'
    """
    return re.sub(r"[\W_]", "", fold(heading))


@dataclass(frozen=True)
class Headed:
    """A table's header, and the rows below it."""

    header: list[str]
    cells: Cells
    place: str  # of the header
    _names: dict[int, tuple[Ints, Texts]] = field(default_factory=dict, init=False, repr=False)
    _values: dict[int, Values] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def at(cls, sheet: Sheet, top: int) -> Headed:
        """The table below one line of a sheet, which is its header."""
        header, cells = sheet.row(top), sheet.below(top).cells()
        # R's write.table names the rows, and gives that column no place in the header.
        is_shifted = (cells.width == len(header) + 1).all() and cells.is_filled(len(header)).any()
        if is_shifted and (_are_whole(cells, 0) or not named_columns(header, *SURVEY_ROLES)):
            header = ["", *header]
        table = cls(header, cells, f"{sheet.source}, line {sheet.numbers[top]}")
        if "frameleft" in map(plain, header):
            raise table.error(
                "EventMeasure's lengths and 3D points are of only some of the fish, so they do "
                "not give MaxN. Use its _Points.txt"
            )
        return table

    @property
    def first_column(self) -> int:
        """The first after any row numbers, which R and pandas write under no real heading."""
        is_nameless = plain(self.header[0]) in ("", "x", "1", "unnamed0")
        if not (is_nameless and len(self.header) > 2 and _are_whole(self.cells, 0)):
            return 0
        return int(
            bool(named_columns(self.header, "video", "image")) or not _are_whole(self.cells, 1)
        )

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}.")

    def names(self, column: int) -> tuple[Ints, Texts]:
        """Factorize a column of names, as `same_names` does."""
        if column not in self._names:
            self._names[column] = same_names(self.cells.words(column))
        return self._names[column]

    def codes(self, column: int) -> Ints:
        """Number a column's spellings in their order, which is quicker than `names`."""
        return self.cells.column(column).dictionary_encode().indices.to_numpy().astype(np.int64)

    def as_text(self, columns: Sequence[int]) -> pa.Table | None:
        """Some columns by their headings, for the readings that the fit tries."""
        return (
            pa.table({self.header[c]: self.cells.column(c) for c in columns}) if columns else None
        )

    def values(self, column: int) -> Values:
        if column not in self._values:
            self._values[column] = Values(self.cells, column)
        return self._values[column]

    def spare(self, roles: Roles) -> list[int]:
        """The headed columns that take no role."""
        used = {columns[0] for columns in roles.values()}
        return [c for c, heading in enumerate(self.header) if heading and c not in used]

    def roles(
        self, vocabulary: Mapping[str, ColumnRole], named: Sequence[tuple[str, str]] = ()
    ) -> Roles:
        """Give the columns their roles, by all three steps."""
        roles, plain_header = (
            known_roles(self.header, vocabulary, named),
            list(map(plain, self.header)),
        )
        for role, (column, *_) in roles.items():
            self.refuse_rivals(
                role, [c for c, h in enumerate(plain_header) if h == plain_header[column]]
            )
        for role, kind in vocabulary.items():
            if role in roles or (role, "") in named or not (kind.words or kind.extensions):
                continue
            spare = self.spare(roles)
            fitting = [
                c for c in spare if kind.extensions and self.values(c).are_files(kind.extensions)
            ]
            fitting = fitting or [
                c
                for c in spare
                if set(words_in(self.header[c])[-1:]) & set(kind.words.split())
                and kind.fits(self.values(c))
            ]
            names = [c for c in fitting if not self.values(c).are(NUMBER)]  # a name wins over an id
            self.refuse_rivals(role, names or fitting)
            if fitting:
                roles[role] = list(dict.fromkeys(names + fitting))
        return roles

    def refuse_rivals(self, role: str, columns: Sequence[int]) -> None:
        """Stop if columns that fit one role differ."""
        for other in columns[1:]:
            if not self.cells.column(other).equals(self.cells.column(columns[0])):
                first, second = (quoted(self.header[c]) for c in (columns[0], other))
                remedy = (
                    f"Say which with --columns {role}=HEADING" if first != second else "Remove one"
                )
                raise self.error(f"{first} and {second} could each be the {role}. {remedy}")

    def survey_roles(self, *roles: str, named: Sequence[tuple[str, str]] = ()) -> dict[str, int]:
        """The best column for each of some `SURVEY_ROLES`."""
        found = self.roles({role: SURVEY_ROLES[role] for role in roles}, named)
        return {role: columns[0] for role, columns in found.items()}

    def with_folders(self, image: int, folder: int | None) -> Texts:
        """A column of images' names, each after the folder that another column may give it."""
        names = self.cells.words(image)
        if folder is None:
            return names
        folders = self.cells.words(folder)
        return np.where((folders == "") | (names == ""), names, folders + "/" + names)

    def headings(self, columns: Mapping[str, int]) -> tuple[tuple[str, str], ...]:
        """For the account: each role, and the heading that took it."""
        return tuple((role, self.header[column]) for role, column in columns.items())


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


def without_point_zero(words: Texts) -> Texts:
    """pandas writes 1 as `1.0`."""
    code, names = distinct(words)
    return texts(re.sub(r"^(\d+)\.0+$", r"\1", name) for name in names)[code]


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
    has_genus = fold(genus) in fold(species).split()[:-1]
    return species if has_genus else f"{genus} {species}".strip()


def _words(cells: Cells, column: int | None) -> Texts:
    if column is None:
        return np.full(len(cells), "", object)
    return without_point_zero(np.where(cells.is_na(column), "", cells.words(column)))
