"""Read the counts of a table whose layout is known."""

from dataclasses import dataclass, replace

import numpy as np

from viame_score.core.arrays import (
    Floats,
    Ints,
    Mask,
    Texts,
    count_of,
    first_true,
    group_codes,
    largest,
    scatter,
    smallest,
    split_by,
    texts,
)
from viame_score.core.columns import Columns
from viame_score.core.count_table import Counts, CountTable
from viame_score.core.errors import InputError, counted, listing, quoted
from viame_score.core.names import ALL, fold
from viame_score.core.places import Place
from viame_score.core.settings import Settings
from viame_score.formats.tables.counts.layout import SUM, Layout, layout_of
from viame_score.formats.tables.headings import named_columns, same_names
from viame_score.formats.tables.taxa import class_names
from viame_score.formats.text.cells import Cells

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


def read(path: Place, settings: Settings) -> list[CountTable]:
    """The table at `path`: a part for each video, or all of it if it is by image."""
    layout = layout_of(path)
    cells = layout.table.cells
    if settings.survey == "stills" and not layout.is_by_image:
        raise InputError(f"{path} has a row for each video, so it cannot serve --survey stills.")
    unit, units = _units(layout)
    entries, classes = _wide(layout, settings) if layout.classes else _long(layout, settings)
    notes = _notes(layout, entries)

    # A table without zeros leaves out what was not seen, and R fills those cells with NA.
    if entries.is_zero.any():
        entries.count[entries.is_na] = np.nan
    elif entries.is_na.any():
        notes.append(f"{path}: NA is read as 0, since the table has no zeros.")
    if layout.is_of_points:
        entries = _fullest_frames(layout, entries, unit)
    elif not settings.merge_counts:
        _check_counted_once(cells, entries, unit, units, classes)

    counts = Counts(unit[entries.row], classes[entries.name], entries.count)[entries.count != 0]
    is_missing = np.isnan(counts.count)
    blank = np.flatnonzero(np.bincount(counts.image[is_missing]) >= len(classes))
    nothing = Counts(blank, np.full(len(blank), ALL, object), np.full(len(blank), np.nan))
    counts = Counts.join([counts, nothing])
    if is_missing.any():
        amount = counted(int(is_missing.sum()), "count is", "counts are")
        notes.append(f"{path}: {amount} marked as not counted, and left out on both sides.")

    whole = CountTable(cells.source, classes=tuple(classes), notes=tuple(notes))
    if layout.is_by_image:
        return [replace(whole, counts=counts, images=units)]
    parts = zip(units, split_by(counts.image, len(units)), strict=True)
    return [replace(whole, video=video, counts=counts[rows]) for video, rows in parts]


def _units(layout: Layout) -> tuple[Ints, Texts]:
    """Each row's video or image, as an index into their names."""
    cells, what = layout.table.cells, "image" if layout.is_by_image else "video"
    unit, names = layout.table.names(layout.key)
    cells.refuse((names == "")[unit], f"the {what} is not named")
    video = named_columns(layout.table.header, "sequence").get("sequence", layout.key)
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


def _long(layout: Layout, settings: Settings) -> tuple[_Entries, Texts]:
    assert layout.count is not None
    cells = layout.table.cells
    name, classes = same_names(class_names(cells, layout.taxon))
    empty = "1" if layout.is_of_points else "0"  # a mark stands for at least one fish
    entries = _column(cells, layout.count, "the count", empty, settings)
    if not layout.taxon:
        return entries, classes
    is_named = (classes != "")[name]
    if not layout.is_of_points:  # whose unnamed marks are no fish
        cells.refuse(~is_named & (entries.count > 0), "this count has no class")
    name, classes = same_names(classes[name[is_named]])
    return replace(entries[is_named], name=name), classes


def _wide(layout: Layout, settings: Settings) -> tuple[_Entries, Texts]:
    cells, headings = layout.table.cells, texts(layout.table.header)[list(layout.classes)]
    name, classes = same_names(headings)
    parts = []
    for column, heading, code in zip(layout.classes, headings, name, strict=True):
        entries = _column(cells, column, f"the count of {heading}", "0", settings)
        parts.append(replace(entries, name=entries.name + code))
    return _Entries.join(parts), classes


def _column(cells: Cells, column: int, what: str, empty: str, settings: Settings) -> _Entries:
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
    )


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
    cells: Cells, entries: _Entries, unit: Ints, units: Texts, classes: Texts
) -> None:
    pair, order = group_codes(unit[entries.row], entries.name), np.arange(len(entries))
    first = smallest(pair, order, count_of(pair), len(entries))[pair]
    if (first != order).any():
        entry = first_true(first != order)
        row = entries.row[entry]
        raise cells.error(
            row,
            f"{quoted(classes[entries.name[entry]])} in {quoted(units[unit[row]])} is already "
            f"counted on line {cells.line[entries.row[first[entry]]]}. If both stand, as for two "
            "life stages, join them with --merge-counts sum or max",
        )


def _notes(layout: Layout, entries: _Entries) -> list[str]:
    table, notes = layout.table, []
    if layout.metadata:
        headings = listing((table.header[column] for column in layout.metadata), 50)
        notes.append(f"these columns are read as metadata, not as classes: {headings}")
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
