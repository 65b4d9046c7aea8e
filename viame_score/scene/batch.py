"""Lay a batch of sequences end to end, so that all later steps take them as one table.

Frames are numbered on from one sequence to the next, and no track spans two.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from viame_score.core import limits
from viame_score.core.annotations import Annotations, FrameNumbers
from viame_score.core.arrays import (
    Array,
    Columns,
    Floats,
    Ints,
    Mask,
    Texts,
    distinct,
    starts_of,
    texts,
)
from viame_score.core.errors import InputError, quoted
from viame_score.core.settings import Settings
from viame_score.formats.survey.metadata import Metadata
from viame_score.inputs.pairing import SequenceInput
from viame_score.inputs.rules import Rules
from viame_score.scene.alignment import Alignment, Frames, align, align_if_plain
from viame_score.scene.coverage import frame_rate, restrict
from viame_score.scene.pixels import in_same_units
from viame_score.scene.stated import any_restarts_ids, as_scored, upright, with_stated_lengths


@dataclass(frozen=True)
class Sequences(Columns):
    """A row for each sequence of a batch."""

    number: Ints  # in the job
    group: Ints
    fps: Floats  # NaN if it is not known
    frames_read: Floats  # empty ones included; NaN unless a list, a window or the truth tells
    stride: Floats  # one of the truth's frames in so many is scored
    in_fractions: Mask  # its boxes are fractions of their images
    has_truths_numbers: Mask  # even on the images where the truth has no row
    truth_names_images: Mask
    paired_by: Texts
    chapters: Array  # the computed files, if it joins several


@dataclass(frozen=True)
class BatchFrames(Frames):
    sequence: Ints
    group: Ints  # its own, if `--by` goes by image, or else its sequence's
    is_scored: Mask
    is_read: Mask  # the truth or a list has it, so this never depends on the model


@dataclass(frozen=True)
class Batch:
    sequences: Sequences
    frames: BatchFrames
    truth: Annotations
    computed: Annotations
    # For each row of those, an index into `frames`; -1 if it is not scored.
    truth_frame: Ints
    computed_frame: Ints
    files: list[tuple[Annotations, Annotations]]  # each sequence's own, for what they state
    notes: list[str]
    # For each sequence that was aligned by itself: that, before and after unread frames were set
    # aside, with its own frames numbered from 0.
    alignments: list[tuple[Alignment, Alignment]]


def lay_out(
    sequences: Sequence[SequenceInput],
    truths: Sequence[Annotations],
    computed: Sequence[Annotations],
    rules: Rules,
) -> Batch:
    """Put each sequence's two files on the same frames and pixels, and keep the frames read."""
    batch = _all_at_once(sequences, truths, computed, rules) if len(sequences) > 1 else None
    if batch is None:
        batch = _joined(
            [_one(*sides, rules) for sides in zip(sequences, truths, computed, strict=True)]
        )
    if rules.metadata and rules.metadata.is_by_image:
        group = _groups_of_images(batch.frames, sequences, rules.metadata)
        batch = replace(batch, frames=replace(batch.frames, group=group))
    return batch


def _one(sequence: SequenceInput, true: Annotations, found: Annotations, rules: Rules) -> Batch:
    truth, computed = (as_scored(file, rules.settings) for file in (true, found))
    whole = align(truth, computed, rules.settings)
    truth, computed = in_same_units(truth, computed, whole, rules, sequence.name)
    aligned, coverage = restrict(whole, (truth, computed), sequence.reviewed, rules)

    frames, no_index = aligned.frames, np.zeros(len(aligned.frames), np.int32)
    return Batch(
        sequences=Sequences(
            number=np.array([sequence.number]),
            group=np.array([sequence.group]),
            fps=np.array(
                [truth.fps or computed.fps if rules.has_truth else frame_rate([computed])], float
            ),
            frames_read=np.array([coverage.frames_read], float),
            stride=np.array([aligned.stride], float),
            in_fractions=np.array([bool(truth.missing_image or computed.missing_image)]),
            has_truths_numbers=np.array([aligned.has_truths_numbers]),
            truth_names_images=np.array([aligned.truth_names_images]),
            paired_by=texts([aligned.paired_by]),
            chapters=np.fromiter([computed.chapters], object),
        ),
        frames=BatchFrames(
            frames.number,
            frames.image,
            frames.is_made_up,
            sequence=no_index,
            group=no_index + sequence.group,
            is_scored=coverage.is_scored,
            is_read=coverage.is_read,
        ),
        truth=truth,
        computed=computed,
        truth_frame=aligned.truth.rows,
        computed_frame=aligned.computed.rows,
        files=[(truth, computed)],
        alignments=[(whole, aligned)],
        notes=[*truth.notes, *computed.notes, *aligned.notes],
    )


def _joined(parts: list[Batch]) -> Batch:
    if len(parts) == 1:
        return parts[0]
    frame_counts = np.array([len(part.frames) for part in parts])
    firsts = starts_of(frame_counts)

    def moved(frames: list[Ints]) -> Ints:
        every = np.concatenate(frames)
        return np.where(every < 0, -1, every + np.repeat(firsts, list(map(len, frames))))

    frames = BatchFrames.join([part.frames for part in parts])
    return Batch(
        sequences=Sequences.join([part.sequences for part in parts]),
        frames=replace(frames, sequence=_numbered(frame_counts)),
        truth=end_to_end([part.truth for part in parts]),
        computed=end_to_end([part.computed for part in parts]),
        truth_frame=moved([part.truth_frame for part in parts]),
        computed_frame=moved([part.computed_frame for part in parts]),
        files=[part.files[0] for part in parts],
        alignments=[part.alignments[0] for part in parts],
        notes=[note for part in parts for note in part.notes],
    )


def end_to_end(files: Sequence[Annotations]) -> Annotations:
    joined = Annotations.join(files)
    sequence = _numbered(np.array([len(file) for file in files]))
    return replace(joined, rows=replace(joined.rows, sequence=sequence))


def _numbered(sizes: Ints) -> Ints:
    return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)


def _all_at_once(
    sequences: Sequence[SequenceInput],
    truths: Sequence[Annotations],
    computed: Sequence[Annotations],
    rules: Rules,
) -> Batch | None:
    """What `_one` and `_joined` would give, where no sequence needs a ruling of its own.

    That is the usual case for short clips, and aligning each alone takes longer than scoring it.
    """
    settings = rules.settings
    sides = zip(truths, computed, strict=True)
    pairs = [(t, c) for t, c in sides if _is_bare(t) and _is_bare(c)]
    if len(pairs) < len(sequences) or rules.frame_list or rules.windows or _has_rulings(settings):
        return None
    truth, found = (
        upright(with_stated_lengths(end_to_end(side))) for side in zip(*pairs, strict=True)
    )
    every_frame = np.concatenate([truth.rows.frame, found.rows.frame])
    if not ((every_frame >= 0) & (every_frame < limits.CHAPTER_FRAMES)).all():
        return None
    if any_restarts_ids(truth) or any_restarts_ids(found):
        return None
    fps = np.array([[file.fps for file in pair] for pair in pairs], float)
    aligned = align_if_plain(truth, found, fps)
    if aligned is None:
        return None

    sequence, number = np.divmod(aligned.frames.number, limits.CHAPTER_FRAMES)
    count, group = len(sequences), np.array([one.group for one in sequences])
    has_truth = np.bincount(truth.rows.sequence, minlength=count) > 0
    return Batch(
        sequences=Sequences(
            number=np.array([one.number for one in sequences]),
            group=group,
            fps=np.where(np.isnan(fps[:, 0]), fps[:, 1], fps[:, 0]),
            frames_read=np.full(count, np.nan),
            stride=np.ones(count),
            in_fractions=np.zeros(count, bool),
            has_truths_numbers=np.ones(count, bool),
            truth_names_images=has_truth & aligned.truth_names_images,
            paired_by=texts([aligned.paired_by] * count),
            chapters=np.fromiter([()] * count, object),
        ),
        frames=BatchFrames(
            number,
            aligned.frames.image,
            aligned.frames.is_made_up,
            sequence=sequence.astype(np.int32),
            group=group[sequence],
            is_scored=np.ones(len(number), bool),
            is_read=np.bincount(aligned.truth.rows, minlength=len(number)) > 0,
        ),
        truth=truth,
        computed=found,
        truth_frame=aligned.truth.rows,
        computed_frame=aligned.computed.rows,
        files=pairs,
        alignments=[],
        notes=[note for pair in pairs for file in pair for note in file.notes],
    )


def _is_bare(file: Annotations) -> bool:
    """Whether it has boxes on numbered frames, and states nothing else that bears on them."""
    return (
        file.frame_numbers in (FrameNumbers.STATED, FrameNumbers.STATED_FROM_ONE)
        and not (len(file.images.name) or file.only_listed_were_read)
        and not (file.missing_image or file.chapters)
    )


def _has_rulings(settings: Settings) -> bool:
    is_shifted = settings.frame_offset is not None
    return (
        settings.align != "auto" or is_shifted or settings.truth_frames_only or bool(settings.fps)
    )


def _groups_of_images(
    frames: BatchFrames, sequences: Sequence[SequenceInput], metadata: Metadata
) -> Ints:
    scored, group = np.flatnonzero(frames.is_scored), frames.group.copy()
    names = []
    for index, image in zip(frames.sequence[scored].tolist(), frames.image[scored], strict=True):
        sequence = sequences[index].name
        entries = metadata.images.like(f"{sequence}/{image}") or metadata.images.like(image)
        found = {metadata.groups[entry] for entry in entries}
        if len(found) != 1:
            amount = "rows in several groups" if found else "no row"
            what = f"its image {quoted(image, 200)}" if image else "any image of it"
            raise InputError(f"{metadata.source} has {amount} for {quoted(sequence)} or {what}.")
        names.append(found.pop())
    code, used = distinct(texts(names))
    limits.enforce(len(used), limits.GROUPS, "groups", "--by")
    group[scored] = np.array([metadata.code_of[name] for name in used], int)[code]
    return group
