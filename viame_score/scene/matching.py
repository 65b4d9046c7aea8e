"""The matching rules. Each is one function that fills the overlap table."""

from collections.abc import Callable

import numpy as np

from ..columns import Floats
from ..settings import Settings
from .neighbours import on_one_frame, touching
from .overlaps import Layer, Overlaps, area, share_of, shared_area, touching_boxes


def iou(truth: Layer, computed: Layer, settings: Settings) -> Overlaps:
    """Intersection over union."""
    i, j = touching_boxes(truth, computed)
    a, b = truth.boxes.box, computed.boxes.box
    shared = shared_area(a, b, i, j)
    real = shared > 0
    i, j, shared = i[real], j[real], shared[real]
    return Overlaps(i, j, shared / (area(a)[i] + area(b)[j] - shared))


def polygon(truth: Layer, computed: Layer, settings: Settings) -> Overlaps:
    """Intersection over union of the outlines where both have one, and of the boxes elsewhere."""
    from .outlines import Outlines

    true, found = Outlines.of(truth), Outlines.of(computed)
    boxes = iou(truth, computed, settings)
    boxes = boxes[~(true.present[boxes.truth] & found.present[boxes.computed])]
    i, j, shared = true.intersect(found)
    pairs = Overlaps.join([boxes, Overlaps(i, j, shared / (true.area[i] + found.area[j] - shared))])
    return pairs[np.lexsort((pairs.computed, pairs.truth))]


def cover(truth: Layer, computed: Layer, settings: Settings) -> Overlaps:
    """Intersection over the smaller area; a point inside a box counts as 1."""
    i, j = touching_boxes(truth, computed)
    a, b = truth.boxes.box, computed.boxes.box
    share = np.maximum(share_of(a, b, i, j), share_of(b, a, j, i))
    return Overlaps(i, j, share)[share > 0]


def distance(truth: Layer, computed: Layer, settings: Settings) -> Overlaps:
    """1 where the centres coincide, falling to 0 at `max_distance`."""
    assert settings.max_distance
    most = settings.max_distance
    a, b = _centres(truth.boxes.box), _centres(computed.boxes.box)
    reach = 0.5001 * most * np.array([-1, -1, 1, 1])
    near_a, near_b = np.tile(a, 2) + reach, np.tile(b, 2) + reach
    i, j = touching(truth.boxes.frame, near_a, computed.boxes.frame, near_b, computed.file.source)
    apart = np.hypot(*(a[i] - b[j]).T)
    return Overlaps(i, j, 1 - apart / most)[apart <= most]


def frame(truth: Layer, computed: Layer, settings: Settings) -> Overlaps:
    """Every pair on one frame, wherever its boxes are."""
    i, j = on_one_frame(truth.boxes.frame, computed.boxes.frame, computed.file.source)
    return Overlaps(i, j, np.ones(len(i)))


def _centres(box: Floats) -> Floats:
    return (box[:, :2] + box[:, 2:]) / 2


RULES: dict[str, Callable[[Layer, Layer, Settings], Overlaps]] = {
    rule.__name__: rule for rule in (iou, polygon, cover, distance, frame)
}
