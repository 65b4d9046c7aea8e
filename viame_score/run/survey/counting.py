"""Count the two sides of a batch. This is all that `sample` and `estimate` run in a worker.

Each side is counted alone. The model's count must mean the same in a unit that was read as in one
that was not, so nothing about the truth may change it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import Floats, Texts, largest, split_by, texts
from viame_score.core.count_table import CountTable
from viame_score.core.errors import InputError
from viame_score.core.facts import FrameNumbers
from viame_score.core.tally import take
from viame_score.inputs.rules import Rules
from viame_score.inputs.sources import Content
from viame_score.run.batches import Load, read
from viame_score.scene.batch import lay_out
from viame_score.scene.build import build_scenes
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.scene import Scene
from viame_score.scene.windows import frame_rate
from viame_score.scorers.counts.tally import Counts
from viame_score.scorers.estimate.scorer import UnitCounts


@dataclass(frozen=True)
class SideCounts:
    classes: list[str]  # folded
    maxn: Floats  # for each of those
    images: Texts  # those that it mentions; none unless it names every one
    by_image: UnitCounts  # whose units index those
    looks_like_stills: bool
    is_blank: bool
    lists_every_image: bool  # of the survey, or in the truth every image that was read


class Counted(NamedTuple):
    truth: list[SideCounts]  # for each sequence
    computed: list[SideCounts]
    diagnostics: InputDiagnostics


def count_load(load: Load, rules: Rules) -> Counted:
    sequences, found = load.sequences, InputDiagnostics()
    truths, computed = read(sequences, "tracks", rules)
    rates = [_rate_for_windows(*sides, rules) for sides in zip(truths, computed, strict=True)]

    def nothing_beside(sides: Sequence[Content]) -> list[Annotations]:
        """Empty partners, which lend a side the frame rate that it lacks."""
        return [
            Annotations(
                s.name,
                fps=None if isinstance(side, Annotations) and rate and frame_rate([side]) else rate,
            )
            for s, side, rate in zip(sequences, sides, rates, strict=True)
        ]

    def counts_of(
        true_sides: Sequence[Content], computed_sides: Sequence[Annotations], is_truth: bool
    ) -> list[SideCounts]:
        batch = lay_out(sequences, true_sides, computed_sides, rules)
        scenes, more = build_scenes(batch, ["tracks"], rules)
        found.add(more)
        return _counts(
            scenes["tracks"], [pair[0 if is_truth else 1] for pair in batch.files], is_truth
        )

    true_counts = [
        replace(counts, lists_every_image=truth.is_by_image)
        if isinstance(truth, CountTable)
        else counts
        for counts, truth in zip(
            counts_of(truths, nothing_beside(truths), True), truths, strict=True
        )
    ]
    return Counted(true_counts, counts_of(nothing_beside(computed), computed, False), found)


def _rate_for_windows(truth: Content, computed: Annotations, rules: Rules) -> float | None:
    """The frame rate that a side borrows if it states none. Any will do for a side without rows."""
    if not rules.windows:
        return None
    files = [side for side in (truth, computed) if isinstance(side, Annotations) and len(side)]
    rates = {round(rate, 2) for file in files if (rate := frame_rate([file]))}
    if len(rates) > 1 and not rules.windows.in_seconds:
        raise InputError(
            f"{computed.source} and {truth.source} have different frame rates, so give --windows "
            "as times, and not as frames."
        )
    return frame_rate(files) if files else 1


def _counts(scene: Scene, files: list[Annotations], is_truth: bool) -> list[SideCounts]:
    found, frames, size = Counts(scene), scene.frames, len(files)
    rows, cells = found.rows, take(found.keys, found.rows.cell)
    count = rows.truth if is_truth else rows.computed
    boxes = (scene.truth if is_truth else scene.computed).boxes
    longest_track = largest(
        frames.sequence[boxes.frame], np.bincount(boxes.track)[boxes.track], size
    )
    sides = []
    for file, own, images, length in zip(
        files,
        split_by(cells["sequence"], size),
        split_by(frames.sequence, size),
        longest_track,
        strict=True,
    ):
        with np.errstate(invalid="ignore"):  # a class that was not counted stays so
            maxn = largest(cells["label"][own], count[own], len(scene.classes))
        names = frames.image[images] if all(frames.image[images]) else texts(())
        own = own[: len(own) if len(names) else 0]
        sides.append(
            SideCounts(
                classes=scene.classes,
                maxn=maxn,
                images=names,
                by_image=UnitCounts(
                    scene.frame_in_sequence[rows.frame[own]], cells["label"][own], count[own]
                ),
                looks_like_stills=len(names) > 0 and length < 2,
                is_blank=not (len(names) or len(file)),
                lists_every_image=file.only_listed_were_read
                if is_truth
                else _lists_every_image(file),
            )
        )
    return sides


def _lists_every_image(file: Annotations) -> bool:
    """Some writers list only the images with boxes, so one without is the proof."""
    if file.frame_numbers.are_made_up:
        return file.frame_numbers == FrameNumbers.OF_ALL_IMAGES
    return not np.isin(file.images.frame, file.rows.frame).all()
