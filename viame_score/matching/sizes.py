"""COCO's matching for one size of animal, in which the others count for nothing.

A box prefers an animal of the size. One that takes an animal of another size is ignored, and so is
one that takes none and is itself of another size.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from viame_score.core.arrays import Floats, Ints, marked, scatter
from viame_score.matching import coco
from viame_score.matching.graph import joined_to
from viame_score.scene.geometry.areas import area
from viame_score.scene.geometry.overlaps import Overlaps
from viame_score.scene.problem import Entries, MatchProblem
from viame_score.scene.scene import Scene

SIZES = {"small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, np.inf)}


def size_bits(scene: Scene, problem: MatchProblem) -> tuple[Ints, Ints]:
    """Which `SIZES` each true and computed entry of a `problem` of the `scene` is of, as bits.

    An area on a boundary is of both sizes. Boxes that are fractions of an image are of none.
    """

    def bits(areas: Floats, entries: Entries) -> Ints:
        found = np.zeros(len(areas), np.uint8)
        for bit, (low, high) in enumerate(SIZES.values()):
            found[(low <= areas) & (areas <= high)] |= 1 << bit
        return found * ~scene.sequences.in_fractions[problem.sequence][entries.group]

    areas = area(scene.computed.boxes.corners)[problem.computed.scene_box]
    return bits(scene.truth.stated_areas(), problem.truth), bits(areas, problem.computed)


def matches_by_size(
    problem: MatchProblem, matched: Overlaps, least: float, true_bits: Ints
) -> Iterator[Overlaps]:
    """The pairs of a `problem` for each size in turn, given those `matched` at `least` overlap.

    Only a clump in which some box has a choice between sizes, by `true_bits`, can end differently.
    """
    pairs = problem.overlaps[problem.overlaps.similarity >= least]
    bits = true_bits[pairs.truth]
    has_choice = bits != scatter(pairs.computed, bits)[pairs.computed]
    if not has_choice.any():
        yield from [matched] * len(SIZES)
        return
    pairs = pairs[joined_to(pairs.truth, pairs.computed, has_choice)]
    settled = matched[~marked(pairs.computed, len(problem.computed))[matched.computed]]
    for bit in range(len(SIZES)):
        is_of_size = true_bits[pairs.truth] & (1 << bit) > 0
        if is_of_size.all() or not is_of_size.any():
            yield matched
            continue
        first = coco.match(replace(problem, overlaps=pairs[is_of_size]), least)
        is_free = ~marked(first.computed, len(problem.computed))[pairs.computed]
        second = coco.match(replace(problem, overlaps=pairs[is_free & ~is_of_size]), least)
        yield Overlaps.join([settled, first, second])
