"""Count one sequence's two sides. This is all that `sample` and `estimate` run in a worker.

Each side is counted alone. The model's count must mean the same in a unit that was read as in one
that was not, so nothing about the truth may change it.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import Floats, Ints, Texts, count_of, largest, texts
from viame_score.core.count_table import CountTable
from viame_score.core.errors import InputError
from viame_score.core.facts import FrameNumbers
from viame_score.inputs.pairing import SequenceInput
from viame_score.inputs.rules import Rules
from viame_score.inputs.sources import Content
from viame_score.run.sequence import read_files
from viame_score.scene.build import build_scenes
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.scene import Scene
from viame_score.scene.windows import frame_rate
from viame_score.scorers.counts.tally import count_frames
from viame_score.scorers.estimate.scorer import UnitCounts


@dataclass(frozen=True)
class SideCounts:
    classes: list[str]  # folded
    maxn: Floats  # for each of those
    images: Texts  # those that it mentions; none unless it names every one
    by_image: UnitCounts  # whose units index those
    looks_like_stills: bool
    lists_every_image: bool  # of the survey, or in the truth every image that was read


class Counted(NamedTuple):
    truth: SideCounts
    computed: SideCounts
    diagnostics: InputDiagnostics


def count_sequence(sequence: SequenceInput, rules: Rules) -> Counted:
    """The animals on each side of a `sequence`, by the `rules`."""
    [(truth, computed, _)] = read_files(sequence, ["tracks"], rules)
    nothing = Annotations(sequence.name, fps=_rate_for_windows(truth, computed, rules))
    found = InputDiagnostics()

    def scene_of(true_side: Content, computed_side: Annotations) -> Scene:
        scenes, more = build_scenes(true_side, computed_side, ["tracks"], sequence.reviewed, rules)
        found.add(more)
        return scenes["tracks"]

    def unless_it_has_rate(side: Content) -> Annotations:
        has_rate = isinstance(side, Annotations) and nothing.fps and frame_rate([side])
        return Annotations(sequence.name) if has_rate else nothing

    true_counts = _counts(scene_of(truth, unless_it_has_rate(truth)), is_truth=True)
    model_counts = _counts(scene_of(unless_it_has_rate(computed), computed), is_truth=False)
    if isinstance(truth, CountTable):
        true_counts = replace(true_counts, lists_every_image=truth.is_by_image)
    return Counted(true_counts, model_counts, found)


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


def _counts(scene: Scene, is_truth: bool) -> SideCounts:
    rows, _ = count_frames(scene)
    count = rows.truth if is_truth else rows.computed
    with np.errstate(invalid="ignore"):  # a class that was not counted stays so
        maxn = largest(rows.label, count, len(scene.classes))
    layer = scene.truth if is_truth else scene.computed
    images = scene.frames.image if (scene.frames.image != "").all() else texts(())
    by_image = UnitCounts(rows.frame, rows.label, count)[: len(rows) if len(images) else 0]
    return SideCounts(
        classes=scene.classes,
        maxn=maxn,
        images=images,
        by_image=by_image,
        looks_like_stills=len(images) > 0 and not _has_tracks(layer.boxes.track),
        lists_every_image=layer.file.only_listed_were_read
        if is_truth
        else _lists_every_image(layer.file),
    )


def _has_tracks(track: Ints) -> bool:
    return count_of(np.bincount(track)) > 2


def _lists_every_image(file: Annotations) -> bool:
    """Some writers list only the images with boxes, so one without is the proof."""
    if file.frame_numbers.are_made_up:
        return file.frame_numbers == FrameNumbers.OF_ALL_IMAGES
    return not np.isin(file.images.frame, file.rows.frame).all()
