"""One file on its way into a scene."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import Floats, Ints, Mask, numbered_within
from viame_score.core.facts import Role
from viame_score.inputs.rules import Rules
from viame_score.scene.geometry.overlaps import Boxes, Layer
from viame_score.scene.labelling import labels_of
from viame_score.scene.naming import Naming


@dataclass(frozen=True)
class Side:
    naming: Naming
    labels: Ints  # for each of the file's spellings
    layer: Layer  # its boxes on the frames that are scored, of whatever class

    @classmethod
    def of(cls, naming: Naming, frame: Ints, classes: list[str], rules: Rules) -> "Side":
        """Place a `naming`'s rows on their aligned `frame`, and label them among the `classes`."""
        rows = naming.tracks.by_frame(frame)
        rows = rows[frame[rows] >= 0]
        track, given = naming.tracks.code, naming.file.rows
        serial = numbered_within(given.sequence, track)[rows].astype(np.int32)
        boxes = Boxes(rows, frame[rows], track[rows], serial, given.corners[rows])
        return cls(naming, labels_of(naming.spellings, classes, rules), Layer(naming.file, boxes))

    def only(self, kept: Mask) -> "Side":
        """The side with just the `kept` boxes."""
        return self if kept.all() else replace(self, layer=self.layer.only(kept))

    @property
    def file(self) -> Annotations:
        return self.naming.file

    @cached_property
    def top_spelling(self) -> Ints:
        """Each box's own top class, as an index into the file's spellings."""
        return self.naming.top_spelling[self.layer.boxes.file_row]

    @cached_property
    def top_label(self) -> Ints:
        """Each box's own top class, as a label or as `Unscored`."""
        return self.labels[self.top_spelling]

    @property
    def top_score(self) -> Floats:
        return self.naming.pair_score[self.naming.top_pair[self.layer.boxes.file_row]]

    @property
    def role(self) -> Ints:
        return self.file.rows.role[self.layer.boxes.file_row]

    @cached_property
    def is_animal(self) -> Mask:
        """For the truth: which boxes are there to be found."""
        return (self.top_label >= 0) & (self.role == Role.ANIMAL)
