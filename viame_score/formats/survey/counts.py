"""A reader's table of counts: by video, or by image."""

from dataclasses import dataclass, replace

import numpy as np

from viame_score.core.annotations import Counts, CountTable
from viame_score.core.arrays import (
    Columns,
    Floats,
    Ints,
    Mask,
    Texts,
    count_of,
    first_true,
    group_codes,
    largest,
    marked,
    scatter,
    smallest,
    split_by,
    texts,
)
from viame_score.core.errors import InputError, columns_option, counted, listing, quoted
from viame_score.core.formats import Place
from viame_score.core.names import ALL, DIRECTIONS, fold
from viame_score.core.settings import Settings
from viame_score.formats.headings import FILL_DOWN, class_names, named_columns, plain, same_names
from viame_score.formats.survey.count_layout import SUM, Layout, layout_of
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.strings import matching
from viame_score.formats.text.workbook import other_sheets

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
    layout = layout_of(path, settings)
    cells = layout.table.cells
    if layout.ways and is_scored and not settings.line:
        raise layout.table.error("this is a tally of passages. Say where they cross, with --line")
    if layout.ways and layout.is_by_image:
        raise layout.table.error("a tally of passages needs a row for each video, not each image")
    if settings.survey == "stills" and not layout.is_by_image:
        raise InputError(f"{path} has a row for each video, so it cannot serve --survey stills.")
    if layout.statistic == "mean" and not settings.line:
        settings = replace(settings, statistic="mean")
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
    for heading in classes:
        if layout.classes and SUM.search(fold(heading)):
            raise layout.table.error(
                f"the column {quoted(heading)} is a sum, not a class. Remove it"
            )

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
    if layout.is_of_points:
        used |= {layout.column("filename"), layout.column("frame")}
    table = layout.table
    unused = [c for c, name in enumerate(table.header) if name and c not in used]
    others = set(range(len(table.header))) - {layout.key, *layout.classes, *layout.ways.values()}
    if not layout.classes:  # a wide table's may be a species that was marked in words
        others = {column for column in others if table.values(column).are_whole()}
    spare = table.as_text(unused)
    whole = CountTable(
        cells.source,
        classes=tuple(classes),
        columns=layout.table.headings(roles),
        unused=(*(table.header[c] for c in unused), *other_sheets(path)),
        statistic=layout.statistic,
        ways=tuple(layout.ways),
        is_wide=bool(layout.classes),
        other_columns=tuple(filter(None, (table.header[c] for c in others))),
        spare=spare and spare.take(np.arange(min(len(spare), 300))),
        notes=tuple(notes),
    )
    if layout.is_by_image:
        return [replace(whole, counts=counts, images=units)]
    parts = zip(units, split_by(counts.image, len(units)), strict=True)
    return [replace(whole, video=video, counts=counts[rows]) for video, rows in parts]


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
    if settings.statistic == "mean":
        values = np.nan_to_num(cells.typed_numbers(column, what))
    else:
        is_fraction = matching(
            cells.column(column), r"^(0?[.,]0*[1-9]\d*|\d+[.,]([1-9]\d?|0[1-9]))$"
        )
        cause = f"{what} is not a whole number. If the table is of MeanCount, add --statistic mean"
        cells.refuse(is_fraction, cause)
        values = cells.typed_integers(column, what, empty=empty).astype(float)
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
        row, earlier = entries.row[entry], entries.row[first[entry]]
        raise cells.error(
            row,
            f"{quoted(classes[entries.name[entry]])} in {quoted(units[unit[row]])} is already "
            f"counted on line {cells.line[earlier]}. {_told_apart(layout, row, earlier)}"
            "If both stand, as for two life stages or two hours, join them with --merge-counts "
            "sum or max",
        )


def _told_apart(layout: Layout, row: int, other: int) -> str:
    """The columns in which two rows that count one thing differ."""
    table = layout.table
    columns = set(range(len(table.header))) - {layout.count, *layout.classes, *layout.ways.values()}
    differing = [c for c in sorted(columns) if np.ptp(table.codes(c)[[row, other]])]
    if not differing:
        return ""
    advice = "If that is the reader, keep one reader's rows"
    if len(layout.classes) == 1:
        named = {"class": table.header[differing[0]], "count": table.header[layout.classes[0]]}
        advice += f"; if the species, add {columns_option(**named)}"
    return f"The rows differ in {listing(quoted(table.header[c]) for c in differing)}. {advice}. "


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
