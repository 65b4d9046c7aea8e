"""What a scorer sees of one sequence.

A box is numbered three ways on its way here, and an index is named after what it indexes:

    file_row    a row of the file's `Annotations`, in the file's order
    scene_box   a row of the scene's `Boxes`: those that are scored, by frame and then track
    entry       a row of a `MatchProblem`'s `Entries`: a scene box in one group
"""

from collections.abc import Callable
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
    scatter,
    texts,
)
from viame_score.core.limits import Limited
from viame_score.core.modes import Level
from viame_score.core.names import ALL
from viame_score.core.settings import Settings
from viame_score.scene.classes import ClassScores
from viame_score.scene.coverage import Coverage
from viame_score.scene.frames import Frames
from viame_score.scene.geometry.overlaps import Layer, Overlaps
from viame_score.scene.problem import Entries, MatchProblem
from viame_score.scene.regions import Crowds, Distractors
from viame_score.scene.stated_counts import StatedCounts


@dataclass(frozen=True)
class Scene:
    settings: Settings
    level: Level
    frames: Frames
    has_truths_numbers: bool
    classes: list[str]  # folded names; a *label* is an index into them
    truth: Layer
    truth_label: Ints  # for each true box
    computed: Layer
    class_scores: ClassScores  # of the computed boxes
    overlaps: Overlaps  # between scene boxes
    coverage: Coverage
    may_be_stills: bool  # unless another sequence shows that the survey is of video
    stated: StatedCounts | None  # if the truth is a table of counts
    crowds: Crowds | None = None
    crowd_boxes: tuple[Layer, Ints] | None = None  # the regions behind `crowds`, and their labels
    distractors: Distractors | None = None
    # Applied to each problem. `matching/regions.py` sets it, since crowds take matching to settle.
    refine: Callable[[MatchProblem], MatchProblem] | None = None

    @cached_property
    def overall(self) -> MatchProblem:
        """Classes ignored: each computed box once, at its top score."""
        top = self.class_scores.top
        classless = replace(top, label=np.zeros_like(top.label))
        return self._problem([ALL], np.zeros_like(self.truth_label), classless)

    @cached_property
    def by_top_class(self) -> MatchProblem:
        """Each class alone, from the boxes whose top class it is."""
        return self._problem(self.classes, self.truth_label, self.class_scores.top)

    @cached_property
    def by_class(self) -> MatchProblem:
        """Each class alone, from the boxes that `--per-class` selects."""
        if self.settings.top_class:
            return self.by_top_class
        return self._problem(self.classes, self.truth_label, self.class_scores)

    @property
    def has_only_maxn(self) -> bool:
        """Whether the truth says nothing of any one frame."""
        return self.stated is not None and not len(self.truth.file.images)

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
        keys = np.where(self.coverage.is_scored, frames.image, "")
        is_nameless = self.coverage.is_scored & (keys == "")
        keys[is_nameless] = texts(map(str, frames.number[is_nameless].tolist()))
        return keys

    def _problem(self, names: list[str], truth_label: Ints, scores: ClassScores) -> MatchProblem:
        """The problem with a group for each of the `names` that either side's labels use."""

        def key(scene_box: Ints, label: Ints) -> Ints:
            """One sortable number for a computed box in a class."""
            return scene_box * len(names) + label

        # Each class score that passes the threshold becomes a computed entry.
        scores = scores.reaching(self.settings.threshold)
        scores = scores[np.argsort(key(scores.scene_box, scores.label), kind="stable")]

        # The groups are the classes in use.
        labels = np.concatenate([truth_label, scores.label])
        group = group_codes(labels)
        truth_group, computed_group = np.split(group, [len(truth_label)])

        # An overlap stays if its computed box has an entry in its true box's class.
        pairs = self.overlaps
        wanted = key(pairs.computed, truth_label[pairs.truth])
        entry_key = key(scores.scene_box, scores.label)
        computed_entry = positions(entry_key, wanted)

        every_true_box = np.arange(len(truth_label))
        problem = MatchProblem(
            job=Limited(self.computed.file.source, self.settings.advice_on_crowding),
            groups=names if names == [ALL] else [names[label] for label in scatter(group, labels)],
            truth=self._entries(self.truth, every_true_box, truth_group, np.ones(len(truth_label))),
            computed=self._entries(self.computed, scores.scene_box, computed_group, scores.score),
            overlaps=replace(pairs, computed=computed_entry)[computed_entry >= 0],
            min_similarity=self.settings.min_similarity,
        )
        if self.crowds is not None:  # likewise, a box is only in the crowds of its entry's class
            crowd_label = 0 * self.crowds.label if names == [ALL] else self.crowds.label
            entry = positions(entry_key, key(self.crowds.scene_box, crowd_label))
            share = largest(entry[entry >= 0], self.crowds.share[entry >= 0], len(scores))
            problem = replace(problem, crowd_share=share)
        return self.refine(problem) if self.refine else problem

    def _entries(self, layer: Layer, scene_box: Ints, group: Ints, score: Floats) -> Entries:
        if self.level == "tracks":
            track = group_codes(layer.boxes.track[scene_box] * count_of(group) + group)
        else:  # each box is a track of its own
            track = np.arange(len(scene_box))
        return Entries(scene_box, layer.boxes.frame[scene_box], track, group, score)
