"""A reader's table of counts: of MaxN by video, or of animals by image."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from statistics import median

import numpy as np

from viame_score.core.annotations import Counts, CountTable
from viame_score.core.arrays import (
    Columns,
    Floats,
    Ints,
    Mask,
    Texts,
    count_of,
    distinct,
    first_true,
    group_codes,
    largest,
    marked,
    scatter,
    smallest,
    split_by,
    texts,
)
from viame_score.core.errors import InputError, counted, listing, quoted
from viame_score.core.formats import Place
from viame_score.core.names import ALL, DIRECTIONS, fold, is_image_file
from viame_score.core.settings import Settings
from viame_score.formats.headings import (
    FILL_DOWN,
    RANKS,
    SURVEY_ROLES,
    Headed,
    class_names,
    known_roles,
    named_columns,
    plain,
    same_names,
    words_in,
)
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.decoding import other_sheets, read_text
from viame_score.formats.text.sheet import Sheet
from viame_score.formats.text.strings import is_number, matching

# Work out from its headings what each column of a table of counts holds.
#
# A *long* table has a row for each count. A *wide* one has a column for each class. A *tally*
# of passages is long, with a column for each direction.

SUM = re.compile(r"\b(total|sum)s?\b|^all$")  # pandas heads its margins "All"
# R's `n` may be a number of rows, beside a column that is headed like a count.
_VAGUE, _OF_COUNTS = ("n", "number"), {"max", "maxn", "count", "abundance"}
_R_SPACE = re.compile(r"(?<=[^\W\d_]{2})\.(?=[^\W\d_])")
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
_METADATA = re.compile(f"({_BEFORE}){{0,2}}({_ABOUT}){{1,3}}({_AFTER}|{_BEFORE}){{0,3}}")


@dataclass(frozen=True)
class Layout:
    table: Headed
    key: int  # the column that names the video or the image
    is_by_image: bool
    count: int | None = None  # in a long table
    taxon: dict[str, int] = field(default_factory=dict)  # likewise, by rank
    classes: tuple[int, ...] = ()  # in a wide table
    folder: int | None = None  # of the images
    ways: dict[str, int] = field(default_factory=dict)  # in a tally, in place of `count`

    def column(self, word: str) -> int | None:
        """Find a column by its normalized heading."""
        words = list(map(plain, self.table.header))
        return words.index(word) if word in words else None

    @property
    def is_of_points(self) -> bool:
        """EventMeasure's table, with a row for each mark on a frame."""
        is_marks = self.column("pointindex") is not None or self.column("imagecol") is not None
        return is_marks and self.count is not None and self.column("frame") is not None


def layout_of(
    path: Place, columns: Sequence[tuple[str, str]] = (), needs_ways: bool = False
) -> Layout:
    sheet = Sheet.parse(read_text(path, missing_number="NA"), path, has_comments=False)
    top = _first_row(sheet)
    table = Headed.at(sheet, top)
    if not named_columns(table.header, *SURVEY_ROLES) and _is_long_row(
        table.header
    ):  # it has no header
        table = Headed(["sequence", "class", "count"], sheet[top:].cells(), table.place)
    if sheet.line(top).startswith('"') and not any(" " in heading for heading in table.header):
        # R quotes its headings, and has turned any spaces in them into dots.
        table = replace(table, header=[_R_SPACE.sub(" ", heading) for heading in table.header])
    if not len(table.cells):
        raise table.error("the table of counts has no row below its header")

    if {"frameleft", "length"} <= set(map(plain, table.header)):
        raise table.error(
            "EventMeasure's lengths are only of the fish that could be measured, so they do not "
            "give MaxN. Use its _Points.txt"
        )

    named = table.survey_roles(*SURVEY_ROLES, named=columns)
    taxon = {rank: named[rank] for rank in RANKS if rank in named}
    key = _key_column(table, named, taxon)
    is_by_image = key == named.get("image") or all(map(is_image_file, table.names(key)[1]))
    others = [
        column
        for column, heading in enumerate(table.header)
        if heading and column >= table.first_column and column != key
    ]
    layout = Layout(
        table,
        key,
        is_by_image,
        named.get("count"),
        taxon,
        folder=named.get("folder") if is_by_image else None,
    )
    if named.keys() >= DIRECTIONS.keys():
        return replace(layout, count=None, ways={way: named[way] for way in DIRECTIONS})
    if needs_ways:
        raise table.error(
            "--line counts passages each way, so a table needs the columns right and left. If "
            "they have other names, add --columns right=upstream,left=downstream or the reverse"
        )
    if taxon or "count" in named:
        used = {layout.count, *taxon.values()}
        spare = [c for c in others if c not in used and not _is_metadata(table, c)]
        return _long(layout, spare, "count" in dict(columns))
    return _wide(layout, others)


def _key_column(table: Headed, named: dict[str, int], taxon: dict[str, int]) -> int:
    """With both a sequence and an image, the first; or the image, if only that tells rows apart."""
    if "video" not in named or "image" not in named:
        return named.get("video", named.get("image", table.first_column))
    sequence, image = named["video"], named["image"]
    rows = group_codes(table.names(sequence)[0], distinct(class_names(table.cells, taxon))[0])
    return image if image < sequence or count_of(rows) < len(rows) else sequence


def _long(layout: Layout, spare: list[int], is_named: bool) -> Layout:
    """Where the counts or the classes have a heading that is new to us, one column may be left."""
    table = layout.table
    if layout.count is not None and not is_named and plain(table.header[layout.count]) in _VAGUE:
        rivals = [c for c in spare if _OF_COUNTS & set(words_in(table.header[c]))]
        whole = [column for column in rivals if table.values(column).are_whole()]
        table.refuse_rivals("count", [layout.count, *whole])
    if layout.count is None:
        spare = [column for column in spare if not _is_text(table, column)]
        if len(spare) != 1:
            raise table.error("a column has the classes, but none is headed count or MaxN")
        return replace(layout, count=spare[0])
    if layout.taxon or not spare:
        return layout
    if len(spare) > 1:
        headings = listing(quoted(table.header[column]) for column in spare)
        raise table.error(f"one column has counts, but none of {headings} is headed class")
    return replace(layout, taxon={"class": spare[0]})


def _wide(layout: Layout, columns: list[int]) -> Layout:
    table, cells = layout.table, layout.table.cells
    for column in range(layout.key + 1, cells.width.max()):
        if column >= len(table.header) or not table.header[column]:
            cause = f"column {column + 1} has a value, but no class at its head"
            cells.refuse(cells.is_filled(column), cause)
    metadata = {c for c in columns if _is_metadata(table, c) or _is_text(table, c)}
    classes = tuple(column for column in columns if column not in metadata)
    for heading in (table.header[column] for column in classes):
        if SUM.search(fold(heading).replace("_", " ")):
            raise table.error(f"the column {quoted(heading)} is a sum, not a class. Remove it")
    if not classes:
        worded = listing(quoted(table.header[c]) for c in columns if _is_text(table, c))
        raise table.error("no column holds counts" + f"; {worded} has text" * bool(worded))
    return replace(layout, classes=classes)


def _is_metadata(table: Headed, column: int) -> bool:
    without_unit = re.sub(r"[(\[].*", "", table.header[column][:60])
    return _METADATA.fullmatch(plain(without_unit)) is not None


def _is_text(table: Headed, column: int) -> bool:
    """Most of its cells are not counts. `>10` is taken for one, so that it is an error."""
    cells = table.cells
    filled = cells.is_stated(column)
    like_counts = matching(cells.column(column), r"^[<>~=+\s-]*[\d.,]+(e[-+]?\d+)?\s*[+?]?$")
    return bool(2 * like_counts.sum() < filled.sum())


def _first_row(sheet: Sheet) -> int:
    """The header, or the first row if there is none. Narrower lines above it are titles."""
    rows = [_trimmed(row) for row in sheet.first_rows()]
    usual = max(median(map(len, rows)), 2) if rows else 2
    for index, row in enumerate(rows):
        if len(row) > 1 and named_columns(row, "video", "image"):
            return index
    for index, row in enumerate(rows):
        if len(row) >= usual:
            return index
    raise InputError(
        f"{sheet.source}: not a table of counts, which has sequence,class,maxn rows, or a row "
        "for each video and a column for each class."
    )


def _trimmed(row: list[str]) -> list[str]:
    return row[: max((i + 1 for i, cell in enumerate(row) if cell), default=0)]


def _is_long_row(row: list[str]) -> bool:
    return len(_trimmed(row)) == 3 and bool(row[1]) and not is_number(row[1]) and is_number(row[2])


# Read the counts of a table whose layout is known.

MOST_ANIMALS = 10**9
_LIKELY_CODES = (999, 9999)


@dataclass(frozen=True)
class _Entries(Columns):
    """A row for each cell that holds a count."""

    row: Ints
    name: Ints  # an index into the table's classes
    count: Floats  # NaN for a code that means "not counted"
    is_na: Mask
    is_zero: Mask  # or empty
    way: Ints


def read(path: Place, settings: Settings, is_scored: bool = True) -> list[CountTable]:
    """Read a part for each video or, if the table is by image, all of it as one."""
    layout = layout_of(path, settings.column_names, needs_ways=bool(settings.line))
    cells = layout.table.cells
    if layout.ways and is_scored and not settings.line:
        raise layout.table.error("this is a tally of passages. Say where they cross, with --line")
    if layout.ways and layout.is_by_image:
        raise layout.table.error("a tally of passages needs a row for each video, not each image")
    if settings.survey == "stills" and not layout.is_by_image:
        raise InputError(f"{path} has a row for each video, so it cannot serve --survey stills.")
    unit, units = _units(layout)
    entries, classes = (
        _wide_entries(layout, settings) if layout.classes else _long_entries(layout, settings)
    )
    notes = _notes(layout, entries)

    # A table without zeros leaves out what was not seen, and R fills those cells with NA.
    if entries.is_zero.any():
        entries.count[entries.is_na] = np.nan
    elif entries.is_na.any():
        notes.append(f"{path}: NA is read as 0, since the table has no zeros.")
    if layout.is_of_points:
        if settings.windows is not None and (is_outside := _outside_periods(layout, unit)).any():
            entries.count[is_outside[entries.row]] = 0
            amount = counted(int(is_outside.sum()), "point")
            notes.append(f"{path}: under --windows, left out {amount} outside every Period.")
        entries = _fullest_frames(layout, entries, unit)
    elif not settings.merge_counts:
        _check_counted_once(layout, entries, unit, units, classes)

    counts = Counts(unit[entries.row], classes[entries.name], entries.count, entries.way)
    counts = counts[counts.count != 0]
    is_missing = np.isnan(counts.count)
    blank = np.flatnonzero(
        np.bincount(counts.image[is_missing]) >= len(classes) * (len(layout.ways) or 1)
    )
    nothing = Counts(
        blank, np.full(len(blank), ALL, object), np.full(len(blank), np.nan), 0 * blank
    )
    counts = Counts.join([counts, nothing])
    if is_missing.any():
        amount = counted(int(is_missing.sum()), "count is", "counts are")
        notes.append(f"{path}: {amount} marked as not counted, and left out on both sides.")

    roles = {"image" if layout.is_by_image else "video": layout.key, **layout.taxon, **layout.ways}
    roles |= {
        r: c for r, c in (("count", layout.count), ("folder", layout.folder)) if c is not None
    }
    used = {
        *roles.values(),
        *layout.classes,
        *map(layout.column, map(plain, settings.group_columns)),
    }
    used |= {layout.column("filename"), layout.column("frame")} if layout.is_of_points else set()
    unused = [name for c, name in enumerate(layout.table.header) if name and c not in used]
    whole = CountTable(
        cells.source,
        classes=tuple(classes),
        columns=layout.table.headings(roles),
        unused=(*unused, *other_sheets(path)),
        notes=tuple(notes),
    )
    if layout.is_by_image:
        return [replace(whole, counts=counts, images=units)]
    parts = zip(units, split_by(counts.image, len(units)), strict=True)
    return [replace(whole, video=video, counts=counts[rows]) for video, rows in parts]


def is_table_of_counts(
    first_rows: list[list[str]], other_classes: Callable[[], set[str]], settings: Settings
) -> bool:
    """Whether a table without boxes has a count's heading, or one that is a class elsewhere."""
    headers = (
        row
        for row in first_rows
        if named_columns(row[:1], "video", "image") or not any(map(is_number, row))
    )
    header = next((row for row in headers if len(row) > 1), [])
    named = known_roles(header, SURVEY_ROLES, settings.column_names).keys()
    if "count" in named or named >= DIRECTIONS.keys():
        return True
    is_keyed = bool(named_columns(header[:1], "video"))
    return bool(
        (settings.line and is_keyed) or (header and other_classes() & set(map(fold, header)))
    )


def _units(layout: Layout) -> tuple[Ints, Texts]:
    """Each row's video or image, as an index into their names."""
    cells, what = layout.table.cells, "image" if layout.is_by_image else "video"
    unit, names = same_names(layout.table.with_folders(layout.key, layout.folder))
    cells.refuse((names == "")[unit], f"the {what} is not named. {FILL_DOWN}")
    video = named_columns(layout.table.header, "video").get("video", layout.key)
    if layout.is_by_image and count_of(group_codes(unit, layout.table.names(video)[0])) > len(
        names
    ):
        unit, names = same_names(cells.words(video) + "/" + cells.words(layout.key))
    for code, name in enumerate(names):
        if SUM.fullmatch(fold(name).removeprefix("grand ")):
            cells.refuse(unit == code, f"{quoted(name)} is a sum, not a {what}. Remove this row")
    if (column := layout.column("campaignid")) is not None:
        campaign, _ = layout.table.names(column)
        cause = f"this {what}'s name is in two campaigns. Give each its own name, or its own table"
        cells.refuse(campaign != scatter(unit, campaign)[unit], cause)
    return unit, names


def _long_entries(layout: Layout, settings: Settings) -> tuple[_Entries, Texts]:
    cells = layout.table.cells
    name, classes = same_names(class_names(cells, layout.taxon))
    empty = "1" if layout.is_of_points else "0"  # a mark stands for at least one fish
    columns = {DIRECTIONS[way]: column for way, column in layout.ways.items()} or {
        0: layout.count or 0
    }
    entries = _Entries.join(
        [
            _column(cells, column, "the count", empty, settings, way)
            for way, column in columns.items()
        ]
    )
    if not layout.taxon:
        return entries, classes
    is_named = (classes != "")[name[entries.row]]
    if not layout.is_of_points:  # whose unnamed marks are no fish
        is_nameless = marked(entries.row[~is_named & (entries.count > 0)], len(cells))
        cells.refuse(is_nameless, "this count has no class")
    name, classes = same_names(classes[name[entries.row[is_named]]])
    return replace(entries[is_named], name=name), classes


def _wide_entries(layout: Layout, settings: Settings) -> tuple[_Entries, Texts]:
    cells, headings = layout.table.cells, texts(layout.table.header)[list(layout.classes)]
    name, classes = same_names(headings)
    parts = []
    for column, heading, code in zip(layout.classes, headings, name, strict=True):
        entries = _column(cells, column, f"the count of {heading}", "0", settings)
        parts.append(replace(entries, name=entries.name + code))
    return _Entries.join(parts), classes


def _column(
    cells: Cells, column: int, what: str, empty: str, settings: Settings, way: int = 0
) -> _Entries:
    values = cells.typed_integers(column, what, empty=empty)
    is_code = np.isin(values, settings.missing_count)
    is_impossible = ((values < 0) | (values > MOST_ANIMALS)) & ~is_code
    if is_impossible.any():
        row = first_true(is_impossible)
        raise cells.error(
            row,
            f"{what}, {values[row]}, is not from 0 to {MOST_ANIMALS:,}. If it means that nobody "
            f"counted, add --missing-count {values[row]}",
        )
    is_na = cells.is_na(column) & (values == 0)
    return _Entries(
        row=np.arange(len(cells)),
        name=np.zeros(len(cells), np.int64),
        count=np.where(is_code, np.nan, values),
        is_na=is_na,
        is_zero=(values == 0) & ~is_na,
        way=np.full(len(cells), way),
    )


def _outside_periods(layout: Layout, unit: Ints) -> Mask:
    """The rows without a Period, in the videos that have any."""
    cells, column = layout.table.cells, layout.column("period")
    if column is None:
        return np.zeros(len(cells), bool)
    has_period = cells.is_stated(column)
    return ~has_period & marked(unit[has_period], count_of(unit))[unit]


def _fullest_frames(layout: Layout, marks: _Entries, unit: Ints) -> _Entries:
    """MaxN is the largest sum on one frame. Frame numbers start again in each file."""
    columns = (layout.column("filename"), layout.column("frame"))
    place = [layout.table.names(column)[0][marks.row] for column in columns if column is not None]
    pair = group_codes(unit[marks.row], marks.name)
    frame = group_codes(pair, *place)
    with np.errstate(invalid="ignore"):  # one mark that is not counted leaves MaxN unknown
        sums = np.bincount(frame, marks.count).astype(float)
        maxn = largest(scatter(frame, pair), sums, count_of(pair))
    return replace(marks[scatter(pair, np.arange(len(marks)))], count=maxn)


def _check_counted_once(
    layout: Layout, entries: _Entries, unit: Ints, units: Texts, classes: Texts
) -> None:
    cells = layout.table.cells
    pair = group_codes(unit[entries.row], entries.name, entries.way + 1)
    order = np.arange(len(entries))
    first = smallest(pair, order, count_of(pair), len(entries))[pair]
    if (first != order).any():
        entry = first_true(first != order)
        row = entries.row[entry]
        raise cells.error(
            row,
            f"{quoted(classes[entries.name[entry]])} in {quoted(units[unit[row]])} is already "
            f"counted on line {cells.line[entries.row[first[entry]]]}. {_as_long(layout, unit)}"
            "If both stand, as for two life stages or two hours, join them with --merge-counts "
            "sum or max",
        )


def _as_long(layout: Layout, unit: Ints) -> str:
    """Advice for a table that was read as wide, where a column of text tells its rows apart."""
    table = layout.table
    for column, heading in enumerate(table.header if len(layout.classes) == 1 else ()):
        rows = group_codes(unit, table.names(column)[0])
        if _is_text(table, column) and count_of(rows) == len(rows):
            named = f"class={heading},count={table.header[layout.classes[0]]}"
            return f'If {quoted(heading)} holds the species, add --columns "{named}". '
    return ""


def _notes(layout: Layout, entries: _Entries) -> list[str]:
    table, notes = layout.table, []
    if layout.is_of_points:
        assert layout.count is not None
        if unnamed := len(table.cells) - len(entries):
            notes.append(f"left out {counted(unnamed, 'point')} without a name")
        if blank := int((~table.cells.is_filled(layout.count))[entries.row].sum()):
            notes.append(f"a point without a Number is one animal ({blank:,} of them)")
    for code in _LIKELY_CODES:
        if (entries.count == code).any():
            notes.append(f"if {code} is a code and not a count, add --missing-count {code}")
    return [f"{table.cells.source}: {note}." for note in notes]
