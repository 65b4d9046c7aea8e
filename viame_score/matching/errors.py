"""What kind of error each box is, by the rules of TIDE (Bolya and others, 2020).

Boxes are first matched within their top class. One that is left over is the first of these:

    loose_box               its best overlap with its own class is from 0.1 to the least for a match
    wrong_class             it would match an animal of another class
    duplicate               it would match an animal that a better box took
    background              it overlaps no animal by more than 0.1
    wrong_class_and_loose   anything else

An animal is `missed` if it is not matched, and no loose or wrongly named box points at it.
"""

from dataclasses import dataclass

import numpy as np

from viame_score.core.arrays import Floats, Ints, Mask, best_rows, marked, positions, scatter
from viame_score.scene.geometry.boxes import Overlaps
from viame_score.scene.scene import Scene

KINDS = ("wrong_class", "loose_box", "wrong_class_and_loose", "duplicate", "background", "missed")
WRONG_CLASS, LOOSE_BOX, WRONG_AND_LOOSE, DUPLICATE, BACKGROUND, MISSED = range(6)
NO_ERROR = -1
LEAST_OVERLAP = 0.1


@dataclass(frozen=True)
class Errors:
    """The first three have an entry for each computed entry of the scene's `by_top_class`."""

    kind: Ints
    true_box: Ints  # the true box that it is about; -1 for none
    is_claim: Mask  # if fixed, it would be the one to find that animal
    is_missed: Mask  # for each true box


def classify(scene: Scene, matched: Overlaps) -> Errors:
    """Classify a scene's errors, given its matches within each top class."""
    problem, least = scene.by_top_class, scene.settings.min_similarity
    size, pairs = len(problem.computed), scene.overlaps
    entry = positions(problem.computed.scene_box, pairs.computed)
    is_own_class = scene.truth_label[pairs.truth] == scene.top_label[pairs.computed]
    is_left_over = (entry >= 0) & ~marked(matched.computed, size + 1)[entry]

    def nearest(among: Mask) -> tuple[Ints, Floats]:
        rows = np.flatnonzero(among & is_left_over)[::-1]  # of equals, the first animal
        best = best_rows(entry[rows], pairs.similarity[rows], size)
        rows = rows[best[best >= 0]]
        true_box = scatter(entry[rows], pairs.truth[rows], size, fill=-1)
        return true_box, scatter(entry[rows], pairs.similarity[rows], size, fill=-1)

    (own, own_fit), (other, other_fit) = nearest(is_own_class), nearest(~is_own_class)
    tests = {
        NO_ERROR: marked(matched.computed, size),
        LOOSE_BOX: (own_fit >= LEAST_OVERLAP) & (own_fit <= least),
        WRONG_CLASS: other_fit >= least,
        DUPLICATE: own_fit >= least,
        BACKGROUND: other_fit <= LEAST_OVERLAP,
    }
    kind = np.select(list(tests.values()), list(tests), WRONG_AND_LOOSE).astype(np.int8)
    true_box = np.where((kind == LOOSE_BOX) | (kind == DUPLICATE), own, other)
    true_box[kind == BACKGROUND] = -1

    is_free = ~marked(matched.truth, len(problem.truth))
    claims = np.flatnonzero((kind == LOOSE_BOX) | (kind == WRONG_CLASS))
    claims = claims[is_free[true_box[claims]]]
    best = best_rows(true_box[claims], problem.computed.score[claims], len(is_free))
    return Errors(kind, true_box, marked(claims[best[best >= 0]], size), is_free & (best < 0))
