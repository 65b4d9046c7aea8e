"""A reader's table of counts, laid on the model's frames and classes.

To the scene, a table is a file without boxes that lists its images and names its classes. Its
counts are put beside the scene afterwards.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from viame_score.core.account import MERGED, UNREAD, Account, amount
from viame_score.core.annotations import Annotations, Counts, CountTable, FrameNumbers, Images
from viame_score.core.arrays import (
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
from viame_score.core.modes import Level
from viame_score.core.names import ALL, SIDES
from viame_score.core.settings import Settings
from viame_score.inputs.pairing import SequenceInput
from viame_score.inputs.rules import Rules
from viame_score.inputs.sources import Content
from viame_score.scene.alignment import Placed
from viame_score.scene.batch import Batch, lay_out
from viame_score.scene.build import build_scenes
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.scene import Scene, StatedCounts
from viame_score.scene.side import Unscored, by_label, class_of, labels_of
from viame_score.survey.statistics import MAXN, chosen

WHOLE_VIDEO = -1  # the frame of a count by video
EVERY_CLASS = -1  # the label that marks a video or an image in which nothing was counted


def scenes_of(
    sequences: Sequence[SequenceInput],
    truths: Sequence[Content],
    computed: Sequence[Content],
    levels: Collection[Level],
    rules: Rules,
) -> tuple[dict[Level, Scene], InputDiagnostics, Batch]:
    """Some sequences' scenes, whether their sides are boxes or tables."""
    sides = dict(zip(SIDES, (truths, computed), strict=True))
    tables = {s: [t for t in parts if isinstance(t, CountTable)] for s, parts in sides.items()}
    tables = {side: parts for side, parts in tables.items() if parts}
    kinds = {table.is_by_image for parts in tables.values() for table in parts}
    if len(kinds) > 1:
        raise InputError(f"Of {truths[0].source} and {computed[0].source}, only one is by image.")
    if False in kinds and rules.metadata and rules.metadata.is_by_image:
        raise InputError("A table by video cannot be split by image. Give metadata by video.")
    if True in kinds and rules.settings.statistic == "individuals":
        raise InputError("A table by image cannot tell how many individuals a video has.")

    true_files, files = ([as_file(part, rules.settings) for part in own] for own in sides.values())
    to_align = (
        replace(rules, settings=replace(rules.settings, align="name")) if True in kinds else rules
    )
    batch = lay_out(sequences, true_files, files, to_align)
    scenes, found = build_scenes(batch, levels, rules)
    for side, parts in tables.items():
        _describe(found, side, parts, batch, rules)
        any_scene = next(iter(scenes.values()))
        taken = any_scene.taken_as if side == "computed" else None
        frames = _frames_of_images(side, parts, batch, rules)
        counts, account = _stated_counts(parts, frames, any_scene.classes, rules, taken)
        for level, scene in scenes.items():
            scenes[level] = replace(
                scene,
                stated={**scene.stated, side: counts},
                accounts={**scene.accounts, side: account},
                has_whole_videos=False in kinds,
                may_be_stills=scene.may_be_stills and True in kinds,
            )
    return scenes, found, batch


def _frames_of_images(
    side: str, tables: Sequence[CountTable], batch: Batch, rules: Rules
) -> list[Ints]:
    """For each table, the batch's frame for each of its images; -1 if that is not scored."""
    if not tables[0].is_by_image:
        return [np.zeros(0, np.int64)] * len(tables)
    frames, first, other = [], 0, 1 - SIDES.index(side)
    for table, files, (whole, read) in zip(tables, batch.files, batch.alignments, strict=True):
        placed = getattr(whole, SIDES[other])
        _check_images(table, getattr(whole, side), files[other], placed, rules)
        listed = getattr(read, side).listed
        frames.append(np.where(listed < 0, -1, listed + first))
        first += len(read.frames)
    return frames


def _describe(
    found: InputDiagnostics, side: str, tables: Sequence[CountTable], batch: Batch, rules: Rules
) -> None:
    """Add what the check of the fit, and the notes, need to know of one side's table."""
    whole = max(tables, key=lambda table: len(table.classes))  # a video that it lacks has none
    found.spellings.update(filter(None, whole.classes))
    found.declared = {name for _, file in batch.files for name in file.classes}
    found.describe_spare(side, whole.spare)
    if whole.statistic:
        found.statistics.add(whole.statistic)
    if whole.ways:
        found.ways.add(whole.ways)
    if side == "truth":
        found.columns.update(filter(None, whole.classes))
        found.wide_columns.update(whole.classes if whole.is_wide else ())
        found.other_columns.update(whole.other_columns)
        found.surveys.add("stills" if whole.is_by_image else "video")

    every = replace(whole, counts=Counts.join([table.counts for table in tables]))
    code, spellings = _spellings_in(every, rules.settings)
    totals = np.bincount(code[code >= 0], np.nan_to_num(every.counts.count[code >= 0], nan=1))
    for spelling, total in zip(spellings, totals.tolist(), strict=True):
        name, count = class_of(spelling, rules), math.ceil(total)
        if isinstance(name, str):
            getattr(found, side)[spelling] += count
            found.mentioned.update({spelling: count} if side == "computed" else {})
        elif name == Unscored.UNLISTED:
            getattr(found, f"unlisted_{side}")[spelling] += count


def as_file(table: Content, settings: Settings) -> Annotations:
    if isinstance(table, Annotations):
        return table
    return Annotations(
        table.source,
        images=Images.of(table.images),
        frame_numbers=FrameNumbers.OF_SOME_IMAGES if table.is_by_image else FrameNumbers.STATED,
        only_listed_were_read=table.is_by_image
        and settings.unpaired != "empty"
        and settings.frame_list is None,
        unboxed=tuple(name or settings.default_label for name in set(table.counts.name) - {ALL}),
        notes=table.notes,
    )


def _spellings_in(table: CountTable, settings: Settings) -> tuple[Ints, list[str]]:
    """Each count's class as an index into the distinct spellings, but -1 for `ALL`."""
    is_of_class = table.counts.name != ALL
    codes, names = distinct(table.counts.name[is_of_class])
    spelling = scatter(np.flatnonzero(is_of_class), codes, len(table.counts), fill=-1)
    return spelling, [name or settings.default_label for name in names]


def _check_images(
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
        images = counted(len(np.unique(frame[is_absent])), "image")
        raise InputError(
            f"{other.source if is_table else other.where(row)}: {table.source} has no row for "
            f"{quoted(names[row], 200)}, and lacks {images} in all. Use --unpaired "
            "empty if they were read and have no animals, or --unpaired skip if they were not read."
        )


def _stated_counts(
    tables: Sequence[CountTable],
    frames: Sequence[Ints],
    classes: list[str],
    rules: Rules,
    taken: Ints | None,
) -> tuple[StatedCounts, Account]:
    """One side's counts, on the batch's frames and scored classes; and their account."""
    parts, account = [], opened_tables(tables)
    for sequence, (table, frame_of_image) in enumerate(zip(tables, frames, strict=True)):
        spelling, spellings = _spellings_in(table, rules.settings)
        label = named = np.append(labels_of(spellings, classes, rules), EVERY_CLASS)[spelling]
        if taken is not None:
            label = np.where(named < 0, named, taken[sequence, named.clip(0)])
            moved = amount(np.nansum(table.counts.count[label != named]))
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

    # Labels may join classes. Their counts add up, unless those are MaxN.
    pair = group_codes(frame, label, counts.way)
    is_maxn = not table.is_by_image and chosen(rules.settings, "video") is MAXN
    how = rules.settings.merge_counts or (None if is_maxn else "sum")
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
        read=amount(sum(np.nansum(table.counts.count) for table in tables)),
    )
