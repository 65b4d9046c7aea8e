"""What a scorer sees of one sequence."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from ..columns import Columns, Floats, Ints, dense, lookup, positions
from ..names import ALL
from ..settings import Settings
from .classes import Claims
from .frames import Frames
from .overlaps import Boxes, Layer, Overlaps

# Whether a mode scores boxes one by one, or as parts of tracks.
Level = Literal["detections", "tracks"]


@dataclass(frozen=True)
class Side(Columns):
    """A view's boxes, by frame and then track."""

    box: Ints  # in the scene
    frame: Ints
    track: Ints  # from 0, in id order; no track crosses groups
    group: Ints
    score: Floats

    @property
    def track_lengths(self) -> Ints:
        return np.bincount(self.track)

    @property
    def track_groups(self) -> Ints:
        return lookup(self.track, self.group)


@dataclass(frozen=True)
class View:
    """The kept boxes, in groups that are scored apart: one for each class, or one for all.

    A box appears once in each group that it belongs to, and pairs never cross groups. So a scorer
    matches all classes in one pass, and adds its counts up by group.
    """

    place: str
    groups: list[str]
    truth: Side
    computed: Side
    overlaps: Overlaps
    gate: float

    @cached_property
    def candidates(self) -> Overlaps:
        """The pairs that may match."""
        return self.overlaps[self.overlaps.similarity >= self.gate]

    def total(self, group: Ints, weights: Floats | None = None) -> Floats:
        """Count entries, or add their weights, in each group."""
        return np.bincount(group, weights, len(self.groups))


@dataclass(frozen=True)
class Scene:
    settings: Settings
    level: Level
    frames: Frames
    has_truths_numbers: bool
    classes: list[str]  # folded names, which labels index
    truth: Layer
    truth_label: Ints
    computed: Layer
    claims: Claims
    overlaps: Overlaps
    frames_read: int | None  # empty ones included, if a list or a window tells
    stated_maxn: dict[str, int]  # by class, if the truth is a table of counts

    @cached_property
    def overall(self) -> View:
        """Classes ignored: each computed box once, at its top score."""
        claims = self.claims[self.claims.is_top]
        return self._view([ALL], np.zeros_like(self.truth_label), claims, np.zeros_like(claims.box))

    @cached_property
    def by_top_class(self) -> View:
        claims = self.claims[self.claims.is_top]
        return self._view(self.classes, self.truth_label, claims, claims.label)

    @cached_property
    def by_class(self) -> View:
        """Each class alone, from the boxes that `--per-class` selects."""
        if self.settings.top_class:
            return self.by_top_class
        return self._view(self.classes, self.truth_label, self.claims, self.claims.label)

    @cached_property
    def top_label(self) -> Ints:
        """Each computed box's top class; -1 if that is not scored."""
        top = self.claims[self.claims.is_top]
        return lookup(top.box, top.label, len(self.computed.boxes), fill=-1)

    @property
    def views(self) -> list[View]:
        """What a mode that matches across classes reports."""
        return [self.overall, self.by_class] if self.settings.per_class else [self.overall]

    def _view(self, names: list[str], truth_label: Ints, claims: Claims, label: Ints) -> View:
        threshold = self.settings.threshold
        kept = np.flatnonzero(claims.score >= (-np.inf if threshold is None else threshold))
        key = claims.box * len(names) + label
        kept = kept[np.argsort(key[kept], kind="stable")]

        labels = np.concatenate([truth_label, label[kept]])
        group = dense(labels)
        true_group, found_group = np.split(group, [len(truth_label)])
        every = np.arange(len(truth_label))

        pairs = self.overlaps
        partner = positions(key[kept], pairs.computed * len(names) + truth_label[pairs.truth])
        return View(
            place=self.computed.file.source,
            groups=names if names == [ALL] else [names[i] for i in lookup(group, labels)],
            truth=self._side(self.truth.boxes, every, true_group, np.ones(len(every))),
            computed=self._side(
                self.computed.boxes, claims.box[kept], found_group, claims.score[kept]
            ),
            overlaps=Overlaps(pairs.truth, partner, pairs.similarity)[partner >= 0],
            gate=self.settings.gate,
        )

    def _side(self, boxes: Boxes, box: Ints, group: Ints, score: Floats) -> Side:
        track = dense(boxes.track[box], group) if self.level == "tracks" else np.arange(len(box))
        return Side(box, boxes.frame[box], track, group, score)
