"""A table of counts as one side of a scene."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from viame_score.core.account import MERGED, UNREAD, Account
from viame_score.core.annotations import Annotations, CountTable, FrameNumbers, Images
from viame_score.core.arrays import (
    Columns,
    Floats,
    Ints,
    count_of,
    distinct,
    first_true,
    group_codes,
    largest,
    scatter,
)
from viame_score.core.errors import InputError, counted, quoted
from viame_score.core.formats import COUNT_TABLE
from viame_score.core.names import ALL
from viame_score.core.settings import Settings
from viame_score.inputs.rules import Rules
from viame_score.scene.alignment import Placed
from viame_score.scene.side import by_label, labels_of

WHOLE_VIDEO, EVERY_CLASS = -1, -1


@dataclass(frozen=True)
class StatedCounts(Columns):
    """A row for each count that is not 0, by frame and then label."""

    sequence: Ints
    frame: Ints  # `WHOLE_VIDEO` for MaxN
    label: Ints  # `EVERY_CLASS` marks a video or an image in which nothing was counted
    count: Floats  # NaN: not counted
    way: Ints  # as in a table's `Counts`


def as_file(table: CountTable, settings: Settings) -> Annotations:
    """A file without boxes that lists a table's images, to be aligned as any truth is."""
    return Annotations(
        table.source,
        images=Images.of(table.images),
        frame_numbers=FrameNumbers.OF_SOME_IMAGES if table.is_by_image else FrameNumbers.STATED,
        only_listed_were_read=table.is_by_image
        and settings.unpaired != "empty"
        and settings.frame_list is None,
        notes=table.notes,
    )


def spellings_in(table: CountTable, settings: Settings) -> tuple[Ints, list[str]]:
    """Each count's class as an index into the distinct spellings, but -1 for `ALL`."""
    is_of_class = table.counts.name != ALL
    codes, names = distinct(table.counts.name[is_of_class])
    spelling = scatter(np.flatnonzero(is_of_class), codes, len(table.counts), fill=-1)
    return spelling, [name or settings.default_label for name in names]


def check_images(
    table: CountTable, own: Placed, other: Annotations, placed: Placed, rules: Rules
) -> None:
    """Stop if the other side has images that a table lacks, since they may be empty or unread.

    A table that has an image without animals is taken to list all that were read.
    """
    settings, is_table = rules.settings, len(rules.settings.sides_of_counts) > 1
    frame, names = (
        (placed.listed, other.images.name) if is_table else (placed.rows, other.rows.image)
    )
    is_absent = ~np.isin(frame, own.listed)
    if not is_absent.any() or settings.unpaired != "error" or settings.all_frames:
        return
    has_empty_image = count_of(group_codes(table.counts.image)) < len(table.images)
    if is_absent.all() or not (has_empty_image or rules.frame_list):
        row = first_true(is_absent)
        amount = counted(len(np.unique(frame[is_absent])), "image")
        raise InputError(
            f"{other.source if is_table else other.where(row)}: {table.source} has no row for "
            f"{quoted(names[row], 200)}, and lacks {amount} in all. Use --unpaired "
            "empty if they were read and have no animals, or --unpaired skip if they were not read."
        )


def stated_counts(
    tables: Sequence[tuple[CountTable, Ints]],
    classes: list[str],
    rules: Rules,
    taken: Ints | None = None,
) -> tuple[StatedCounts, Account]:
    """One side's counts, on the batch's frames and scored classes; and their account."""
    parts, account = [], opened_tables([table for table, _ in tables])
    for sequence, (table, frame_of_image) in enumerate(tables):
        spelling, spellings = spellings_in(table, rules.settings)
        label = named = np.append(labels_of(spellings, classes, rules), EVERY_CLASS)[spelling]
        if taken is not None:
            label = np.where(named < 0, named, taken[sequence, named.clip(0)])
            moved = int(np.nansum(table.counts.count[label != named]))
            account = replace(account, taken_as_parent=account.taken_as_parent + moved)
        counts, left_out = _of_sequence(sequence, table, frame_of_image, label, rules)
        parts.append(counts)
        account = account.leaving_out(left_out)
    return StatedCounts.join(parts), account


def _of_sequence(
    sequence: int, table: CountTable, frame_of_image: Ints, label: Ints, rules: Rules
) -> tuple[StatedCounts, dict[str, Any]]:
    is_named = table.counts.name != ALL
    is_kept = (label >= 0) | ~is_named
    frame = np.full(len(label), WHOLE_VIDEO)
    if table.is_by_image:
        frame = frame_of_image[table.counts.image]
        is_kept &= frame >= 0
    animals = np.nan_to_num(table.counts.count)
    left_out = by_label(label[is_named], animals[is_named])
    left_out[UNREAD] = animals[(label >= 0) & ~is_kept].sum()
    counts, frame, label = table.counts[is_kept], frame[is_kept], label[is_kept]

    # Labels may join classes. Animals in an image add up, as do passages, but two MaxN may not.
    pair = group_codes(frame, label, counts.way)
    how = rules.settings.merge_counts or (
        "sum" if table.is_by_image or rules.settings.line else None
    )
    is_joined = (np.bincount(pair) > 1)[pair] & ~np.isnan(np.bincount(pair, counts.count))[pair]
    if how is None and is_joined.any():
        first, second = counts.name[pair == pair[first_true(is_joined)]][:2]
        raise InputError(
            f"{table.source}: {quoted(first)} and {quoted(second)} are scored as one class, but "
            f"their MaxN in {quoted(table.video)} cannot be added: the two may come from different "
            "frames. Choose --merge-counts sum, the most that it can be, or max, the least."
        )
    count = np.bincount(pair, counts.count).astype(float)
    if how == "max":
        most = largest(pair, np.nan_to_num(counts.count), len(count))
        count = np.where(np.isnan(count), np.nan, most)
    left_out[MERGED] = animals[is_kept].sum() - np.nansum(count)
    keys = np.full(len(count), sequence), scatter(pair, frame), scatter(pair, label)
    return StatedCounts(*keys, count, scatter(pair, counts.way)), left_out


def opened_tables(tables: Sequence[CountTable]) -> Account:
    """A table's account is of the animals that it counts."""
    return Account(
        formats=frozenset([COUNT_TABLE]),
        columns=frozenset(chain.from_iterable(table.columns for table in tables)),
        unused=frozenset(chain.from_iterable(table.unused for table in tables)),
        read=int(sum(np.nansum(table.counts.count) for table in tables)),
    )
