"""Areas that nobody read: a computed box inside one counts for nothing, unless it is a hit."""

from viame_score.core.arrays import Ints, Mask, marked
from viame_score.core.settings import Settings
from viame_score.scene.geometry.areas import share_of
from viame_score.scene.geometry.overlaps import Layer, Overlaps, touching_boxes

LEAST_SHARE = 0.5


def excused(regions: Layer, computed: Layer, candidates: Overlaps, settings: Settings) -> Mask:
    """The computed boxes that lie at least half inside a region and may match no scored truth."""
    inside = (_inside_outlines if settings.match == "polygon" else _inside_boxes)(regions, computed)
    size = len(computed.boxes)
    return marked(inside, size) & ~marked(candidates.computed, size)


def _inside_boxes(regions: Layer, computed: Layer) -> Ints:
    i, j = touching_boxes(regions, computed)
    return j[share_of(computed.boxes.corners, regions.boxes.corners, j, i) >= LEAST_SHARE]


def _inside_outlines(regions: Layer, computed: Layer) -> Ints:
    from viame_score.scene.geometry.outlines import Shapes

    shapes = Shapes.of(computed).or_boxes()
    _, j, shared = Shapes.of(regions).or_boxes().intersect(shapes)
    return j[shared >= LEAST_SHARE * shapes.area[j]]
