"""Areas that nobody read: a computed box inside one counts for nothing, unless it is a hit."""

from ..columns import Ints, Mask, marked
from ..settings import Settings
from .overlaps import Layer, Overlaps, share_of, touching_boxes

LEAST_SHARE = 0.5


def excused(regions: Layer, computed: Layer, candidates: Overlaps, settings: Settings) -> Mask:
    """The computed boxes that lie at least half inside a region and may match no scored truth."""
    inside = (_inside_outlines if settings.match == "polygon" else _inside_boxes)(regions, computed)
    size = len(computed.boxes)
    return marked(inside, size) & ~marked(candidates.computed, size)


def _inside_boxes(regions: Layer, computed: Layer) -> Ints:
    i, j = touching_boxes(regions, computed)
    return j[share_of(computed.boxes.box, regions.boxes.box, j, i) >= LEAST_SHARE]


def _inside_outlines(regions: Layer, computed: Layer) -> Ints:
    from .outlines import Outlines

    found = Outlines.of(computed).or_boxes()
    _, j, shared = Outlines.of(regions).or_boxes().intersect(found)
    return j[shared >= LEAST_SHARE * found.area[j]]
