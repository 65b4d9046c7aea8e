"""Work out from its headings what each column of a table of counts holds.

A *long* table has a row for each count. A *wide* one has a column for each class. A *tally* of
passages is long, with a column for each direction.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from statistics import median

from viame_score.core.arrays import count_of, distinct, group_codes
from viame_score.core.errors import InputError, listing, quoted
from viame_score.core.formats import Place
from viame_score.core.names import DIRECTIONS, fold, is_image_file
from viame_score.core.settings import Settings
from viame_score.formats.headings import (
    METADATA,
    RANKS,
    STATISTICS,
    SURVEY_ROLES,
    VAGUE_COUNTS,
    Headed,
    class_names,
    known_roles,
    named_columns,
    plain,
    words_in,
)
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.sheet import Sheet
from viame_score.formats.text.strings import is_number, matching

SUM = re.compile(r"\b(total|sum)s?\b|^all$")  # pandas heads its margins "All"
_R_SPACE = re.compile(r"(?<=[^\W\d_]{2})\.(?=[^\W\d_])")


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
    def statistic(self) -> str:
        """That of a table by video, if its heading names one."""
        if self.count is None or self.is_by_image:
            return ""
        return (
            "maxn"
            if self.is_of_points
            else STATISTICS.get(plain(self.table.header[self.count]), "")
        )

    @property
    def is_of_points(self) -> bool:
        """EventMeasure's table, with a row for each mark on a frame."""
        is_marks = self.column("pointindex") is not None or self.column("imagecol") is not None
        return is_marks and self.count is not None and self.column("frame") is not None


def layout_of(path: Place, settings: Settings) -> Layout:
    columns = settings.column_names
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
    ways = {way: named[way] for way in DIRECTIONS if way in named}
    unknown = [
        c
        for c in others
        if c not in named.values() and not (_is_metadata(table, c) or is_text(table, c))
    ]
    # One direction will do, unless another column of numbers may be the other.
    is_settled = not unknown or DIRECTIONS.keys() <= dict(columns).keys()
    if len(ways) == 2 or (ways and settings.line and is_settled):
        return replace(layout, count=None, ways=ways)
    if settings.line:
        raise table.error(
            "--line counts passages each way, so a table needs the columns right and left. If "
            "they have other names, add --columns right=upstream,left=downstream or the reverse. "
            "For one direction alone, leave the other empty, as in right=upstream,left="
        )
    if known := [c for c in others if table.header[c] in settings.table_classes]:
        others = [c for c in others if c in known or c not in (layout.count, *taxon.values())]
        return _wide(replace(layout, count=None, taxon={}), others, known)
    if taxon or "count" in named:
        used = {layout.count, *taxon.values()}
        spare = [c for c in others if c not in used and not _is_metadata(table, c)]
        return _long(layout, spare, "count" in dict(columns))
    return _wide(layout, others, [])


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
    if (
        layout.count is not None
        and not is_named
        and plain(table.header[layout.count]) in VAGUE_COUNTS
    ):
        # R's `n` may be a number of rows, beside a column that is headed like a count.
        rivals = [
            c
            for c in spare
            if {"max", *SURVEY_ROLES["count"].headings.split()} & set(words_in(table.header[c]))
        ]
        whole = [column for column in rivals if table.values(column).are_whole()]
        table.refuse_rivals("count", [layout.count, *whole])
    if layout.count is None:
        spare = [column for column in spare if not is_text(table, column)]
        if len(spare) != 1:
            raise table.error("a column has the classes, but none is headed count or MaxN")
        return replace(layout, count=spare[0])
    if layout.taxon or not spare:
        return layout
    if len(spare) > 1:
        headings = listing(quoted(table.header[column]) for column in spare)
        raise table.error(f"one column has counts, but none of {headings} is headed class")
    return replace(layout, taxon={"class": spare[0]})


def _wide(layout: Layout, columns: list[int], known: list[int]) -> Layout:
    """The `known` columns are classes, whatever their headings."""
    table, cells = layout.table, layout.table.cells
    for column in range(layout.key + 1, cells.width.max()):
        if column >= len(table.header) or not table.header[column]:
            cause = f"column {column + 1} has a value, but no class at its head"
            cells.refuse(cells.is_filled(column), cause)
    numeric = [column for column in columns if column in known or not is_text(table, column)]
    classes = tuple([c for c in numeric if c in known or not _is_metadata(table, c)] or numeric)
    if not classes:
        worded = listing(quoted(table.header[c]) for c in columns if is_text(table, c))
        cause = "no column holds counts"
        raise table.error(f"{cause}; {worded} has text" if worded else cause)
    return replace(layout, classes=classes)


def _is_metadata(table: Headed, column: int) -> bool:
    without_unit = re.sub(r"[(\[].*", "", table.header[column][:60])
    return METADATA.fullmatch(plain(without_unit)) is not None


def is_text(table: Headed, column: int) -> bool:
    """Most of its cells are not counts. `>10` and `#REF!` are taken for some, to be errors."""
    cells = table.cells
    filled = cells.is_stated(column)
    like_counts = matching(cells.column(column), r"^[<>~=+\s-]*[\d.,]+(e[-+]?\d+)?\s*[+?]?$")
    like_counts |= matching(cells.column(column), r"^#[A-Z/0]+[!?]$")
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
