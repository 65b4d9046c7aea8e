"""Areas that nobody read: a computed box inside one counts for nothing, unless it is a hit."""

from ..columns import Mask, marked
from .overlaps import Layer, Overlaps, share_inside

LEAST_SHARE = 0.5


def excused(regions: Layer, computed: Layer, candidates: Overlaps) -> Mask:
    """The computed boxes that lie at least half inside a region and may match no scored truth."""
    inside = share_inside(regions, computed)
    size = len(computed.boxes)
    return marked(inside.computed[inside.similarity >= LEAST_SHARE], size) & ~marked(
        candidates.computed, size
    )
