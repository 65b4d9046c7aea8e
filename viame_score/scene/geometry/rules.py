"""The matching rules. Each takes the two sides and the settings, and fills the overlap table."""

from collections.abc import Callable

import numpy as np

from viame_score.core.limits import Limited
from viame_score.core.settings import Settings
from viame_score.scene.geometry.boxes import (
    Layer,
    Overlaps,
    centres,
    iou_of,
    share_of,
    touching_boxes,
)
from viame_score.scene.geometry.neighbours import on_one_frame, touching
lazy from viame_score.scene.geometry.outlines import by_segment


def iou(truth: Layer, computed: Layer, settings: Settings) -> Overlaps:
    """Intersection over union."""
    i, j = touching_boxes(truth, computed)
    overlap = iou_of(truth.boxes.corners, computed.boxes.corners, i, j)
    return Overlaps(i, j, overlap)[overlap > 0]


def polygon(truth: Layer, computed: Layer, settings: Settings) -> Overlaps:
    """Intersection over union of masks or outlines where both have one, and of boxes elsewhere."""
    return by_segment(truth, computed, iou(truth, computed, settings), of_computed=False)


def share_inside(truth: Layer, computed: Layer) -> Overlaps:
    """Not a rule of its own: the share of each computed box that lies in a true one."""
    i, j = touching_boxes(truth, computed)
    share = share_of(computed.boxes.corners, truth.boxes.corners, j, i)
    return Overlaps(i, j, share)[share > 0]


def cover(truth: Layer, computed: Layer, settings: Settings) -> Overlaps:
    """Intersection over the smaller area; a point inside a box counts as 1."""
    i, j = touching_boxes(truth, computed)
    a, b = truth.boxes.corners, computed.boxes.corners
    share = np.maximum(share_of(a, b, i, j), share_of(b, a, j, i))
    return Overlaps(i, j, share)[share > 0]


def distance(truth: Layer, computed: Layer, settings: Settings) -> Overlaps:
    """1 where the centres coincide, falling to 0 at `max_distance`."""
    assert settings.max_distance
    most = settings.max_distance
    a, b = centres(truth.boxes.corners), centres(computed.boxes.corners)
    # Squares of this size about two centres touch whenever the centres are near enough.
    square = 0.5001 * most * np.array([-1, -1, 1, 1])
    near_a, near_b = np.tile(a, 2) + square, np.tile(b, 2) + square
    job = Limited(computed.file.source, settings.advice_on_crowding)
    i, j = touching(truth.boxes.frame, near_a, computed.boxes.frame, near_b, job)
    apart = np.hypot(*(a[i] - b[j]).T)
    return Overlaps(i, j, 1 - apart / most)[apart <= most]


def frame(truth: Layer, computed: Layer, settings: Settings) -> Overlaps:
    """Every pair on one frame, wherever its boxes are."""
    i, j = on_one_frame(truth.boxes.frame, computed.boxes.frame, computed.job)
    return Overlaps(i, j, np.ones(len(i)))


RULES: dict[str, Callable[[Layer, Layer, Settings], Overlaps]] = {
    rule.__name__: rule for rule in (iou, polygon, cover, distance, frame)
}
