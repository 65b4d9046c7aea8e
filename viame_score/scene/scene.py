"""What a scorer sees of one batch of sequences.

A box is numbered three ways on its way here, and an index is named after what it indexes:

    file_row    a row of the file's `Annotations`, in the file's order
    scene_box   a row of the scene's `Boxes`: those that are scored, by frame and then track
    entry       a row of a `MatchProblem`'s `Entries`: a scene box in one group
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from viame_score.core.arrays import (
    Floats,
    Ints,
    Texts,
    count_of,
    group_codes,
    largest,
    positions,
    rank_in_run,
    scatter,
    texts,
)
from viame_score.core.limits import Limited
from viame_score.core.modes import Level
from viame_score.core.settings import Settings
from viame_score.core.tally import Sums, Tally
from viame_score.scene.batch import BatchFrames, Sequences
from viame_score.scene.classes import ClassScores
from viame_score.scene.geometry.overlaps import Layer, Overlaps
from viame_score.scene.problem import Entries, MatchProblem
from viame_score.scene.regions import Crowds, Distractors
from viame_score.scene.stated_counts import StatedCounts

# The bits of `ClassScores.in_crowd`.
OVERALL, BY_TOP_CLASS, BY_CLASS = 1, 2, 4


@dataclass(frozen=True)
class Scene:
    settings: Settings
    level: Level
    sequences: Sequences
    frames: BatchFrames
    classes: list[str]  # folded names; a *label* is an index into them
    truth: Layer
    truth_label: Ints  # for each true box
    computed: Layer
    class_scores: ClassScores  # of the computed boxes
    overlaps: Overlaps  # between scene boxes
    may_be_stills: bool  # unless another batch shows that the survey is of video
    stated: StatedCounts | None = None  # if the truth is a table of counts
    has_only_maxn: bool = False  # the truth says nothing of any one frame
    crowds: Crowds | None = None
    crowd_boxes: tuple[Layer, Ints] | None = None  # the regions behind `crowds`, and their labels
    distractors: Distractors | None = None
    spellings: Sums | None = (
        None  # for a sweep: each sequence's computed classes, as it spells them
    )

    @cached_property
    def overall(self) -> MatchProblem:
        """Classes ignored: each computed box once, at its top score."""
        return self._problem(self.class_scores.top, OVERALL)

    @cached_property
    def by_top_class(self) -> MatchProblem:
        """Each class alone, from the boxes whose top class it is."""
        return self._problem(self.class_scores.top, BY_TOP_CLASS)

    @cached_property
    def by_class(self) -> MatchProblem:
        """Each class alone, from the boxes that `--per-class` selects."""
        if self.settings.top_class or self.class_scores.is_top.all():
            return self.by_top_class
        return self._problem(self.class_scores, BY_CLASS)

    @property
    def all_label(self) -> int:
        """The label of a group that ignores classes."""
        return len(self.classes)

    @cached_property
    def frame_in_sequence(self) -> Ints:
        """Each frame's place in its own sequence, by which a tally's tables refer to it."""
        return rank_in_run(self.frames.sequence).astype(np.int32)

    @property
    def problems(self) -> list[MatchProblem]:
        """What a mode that matches across classes reports."""
        return [self.overall, self.by_class] if self.settings.per_class else [self.overall]

    @cached_property
    def top_label(self) -> Ints:
        """Each computed box's top class; -1 if that is not scored."""
        top = self.class_scores.top
        return scatter(top.scene_box, top.label, len(self.computed.boxes), fill=-1)

    def has_boxes_of(self, other: "Scene") -> bool:
        """Whether the scene of another level has the same boxes, with the same scores."""
        is_same = self.computed.file is other.computed.file and self.truth.file is other.truth.file
        return is_same and self.class_scores.equals(other.class_scores)

    def image_keys(self) -> Texts:
        """What each frame is called, alike for every model; "" if it is not scored."""
        frames = self.frames
        keys = np.where(frames.is_scored, frames.image, "")
        is_nameless = frames.is_scored & (keys == "")
        keys[is_nameless] = texts(map(str, frames.number[is_nameless].tolist()))
        return keys

    def tally(self, tables: Mapping[str, Sums]) -> Tally:
        return Tally(self.sequences.number, self.sequences.group, self.classes, tables)

    def _problem(self, scores: ClassScores, kind: int) -> MatchProblem:
        width = self.all_label + 1

        def label_of(label: Ints) -> Ints:
            return np.full_like(label, self.all_label) if kind == OVERALL else label

        def key(scene_box: Ints, label: Ints) -> Ints:
            """One sortable number for a computed box in a group."""
            return scene_box if kind == OVERALL else scene_box * width + label

        # Each class score that passes the threshold becomes a computed entry.
        scores = scores.reaching(self.settings.threshold)
        if kind == BY_CLASS:
            scores = scores[np.argsort(key(scores.scene_box, scores.label), kind="stable")]

        # The groups are the classes in use in each sequence, or else every sequence.
        frame = np.concatenate(
            [self.truth.boxes.frame, self.computed.boxes.frame[scores.scene_box]]
        )
        if kind == OVERALL:
            group = self.frames.sequence[frame].astype(np.int64)
            cells = np.arange(len(self.sequences)) * width + self.all_label
        else:
            cell = self.frames.sequence[frame] * np.int64(width) + np.append(
                self.truth_label, scores.label
            )
            group = group_codes(cell)
            cells = scatter(group, cell)
        truth_group, computed_group = np.split(group, [len(self.truth_label)])

        # An overlap stays if its computed box has an entry in its true box's class.
        pairs, entry_key = self.overlaps, key(scores.scene_box, scores.label)
        computed_entry = positions(entry_key, key(pairs.computed, self.truth_label[pairs.truth]))

        true_box, certain = np.arange(len(truth_group)), np.ones(len(truth_group))
        problem = MatchProblem(
            job=Limited(self.computed.file.source, self.settings.advice_on_crowding),
            sequence=(cells // width).astype(np.int32),
            label=(cells % width).astype(np.int32),
            truth=self._entries(
                self.truth, true_box, truth_group, label_of(self.truth_label), certain
            ),
            computed=self._entries(
                self.computed,
                scores.scene_box,
                computed_group,
                label_of(scores.label),
                scores.score,
            ),
            overlaps=replace(pairs, computed=computed_entry)[computed_entry >= 0],
            min_similarity=self.settings.min_similarity,
        )
        if self.crowds is None:
            return problem
        # Likewise, a box is only in the crowds of its entry's class.
        entry = positions(entry_key, key(self.crowds.scene_box, self.crowds.label))
        share = largest(entry[entry >= 0], self.crowds.share[entry >= 0], len(scores))
        return replace(problem, crowd_share=share).without(scores.in_crowd & kind > 0)

    def _entries(
        self, layer: Layer, scene_box: Ints, group: Ints, label: Ints, score: Floats
    ) -> Entries:
        if self.level == "tracks":
            track = group_codes(layer.boxes.track[scene_box] * count_of(label) + label)
        else:  # each box is a track of its own
            track = np.arange(len(scene_box))
        return Entries(scene_box, layer.boxes.frame[scene_box], track, group, score)
