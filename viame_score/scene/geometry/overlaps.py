"""Each side's boxes, and the sparse table of which may match, and how well."""

from dataclasses import dataclass

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import Floats, Ints, Mask
from viame_score.core.columns import Columns
from viame_score.core.limits import Limited
from viame_score.scene.geometry.areas import area
from viame_score.scene.geometry.neighbours import touching


@dataclass(frozen=True)
class Boxes(Columns):
    """One side's boxes, by frame and then track."""

    file_row: Ints
    frame: Ints  # an index into the scene's `frames`
    track: Ints  # from 0, by sequence and then id
    serial: Ints  # likewise, but from 0 in each sequence; ties go by it, so batches change nothing
    corners: Floats


@dataclass(frozen=True)
class Overlaps(Columns):
    """Pairs that overlap, not yet held to a threshold. Sorted by `truth`.

    In a scene, `truth` and `computed` index its boxes. In a problem, they index its entries.
    """

    truth: Ints
    computed: Ints
    similarity: Floats  # from 0 to 1, the best


@dataclass(frozen=True)
class Layer:
    """Boxes together with the file that holds the rest of what is known about them."""

    file: Annotations
    boxes: Boxes

    @property
    def job(self) -> Limited:
        """For when too many boxes touch these. No threshold of overlap changes that."""
        return Limited(self.file.source, "Drop low scores with --threshold, or split the files.")

    def only(self, kept: Ints | Mask) -> "Layer":
        """The layer of the `kept` boxes."""
        return Layer(self.file, self.boxes[kept])

    def ids(self, scene_box: Ints) -> Ints:
        """The track id that the file gives each `scene_box`."""
        return self.file.rows.track[self.boxes.file_row[scene_box]]

    def lengths(self, scene_box: Ints) -> Floats:
        """The length of each `scene_box`; NaN if it was not measured."""
        return self.file.rows.length[self.boxes.file_row[scene_box]]

    def stated_areas(self) -> Floats:
        """Each box's area as its file states it, which is often a mask's; or else the box's."""
        stated = self.file.rows.area[self.boxes.file_row]
        return np.where(np.isnan(stated), area(self.boxes.corners), stated)

    def keypoints(self, name: str, scene_box: Ints) -> Floats:
        """The x and y of the point with this `name` on each `scene_box`; NaN if it has none."""
        return self.file.keypoints.named(name, len(self.file))[self.boxes.file_row[scene_box]]


def touching_boxes(first: Layer, second: Layer) -> tuple[Ints, Ints]:
    """The pairs of boxes that touch: an index into `first`, and one into `second`."""
    a, b = first.boxes, second.boxes
    return touching(a.frame, a.corners, b.frame, b.corners, second.job)
