"""`hota`: Higher Order Tracking Accuracy (Luiten and others, 2021), as TrackEval computes it.

Boxes are matched once. Each value is then a mean over overlaps alpha from 0.05 to 0.95, at each of
which only the matches that reach alpha count. So `--iou-thresh` plays no part, and each of the sums
"matches", "association" and "similarity" has a column for each alpha.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from viame_score.core.arrays import Array, Floats, Ints, Mask, group_codes, scatter, total_of
from viame_score.core.metrics import HIGH, RATIO, Metrics
from viame_score.core.results import Scores
from viame_score.core.tally import Sums, Tally
from viame_score.matching.assignment import max_weight_matching
from viame_score.matching.clear import tie_costs
from viame_score.matching.matches import Matches
from viame_score.scene.geometry.boxes import Overlaps
from viame_score.scene.scene import MatchProblem, Scene
from viame_score.scorers.base import Context, Scorer, Tables, add_up, sums_by_cell

METRICS = Metrics()
ALPHAS = np.arange(0.05, 0.99, 0.05)
EPSILON = np.finfo(float).eps


@METRICS.formula("HOTA", RATIO, HIGH, "finding and following, in equal parts")
def hota(sums: Sums) -> Array:
    return _mean(np.sqrt(_detection(sums) * _association(sums)), defined=sums["boxes"] > 0)


@METRICS.formula("DetA", RATIO, HIGH, "how well animals are found")
def deta(sums: Sums) -> Array:
    return _mean(_detection(sums), defined=sums["boxes"] > 0)


@METRICS.formula("AssA", RATIO, HIGH, "how well they keep one id")
def assa(sums: Sums) -> Array:
    return _mean(_association(sums), defined=sums["boxes"] > 0)


@METRICS.formula("LocA", RATIO, HIGH, "how tightly the boxes fit")
def loca(sums: Sums) -> Array:
    """At an alpha that no match reaches, TrackEval takes 1."""
    matches = sums["matches"]
    fit = np.where(matches > 0, sums["similarity"] / np.maximum(matches, 1), 1)
    return _mean(fit, defined=matches[:, 0] > 0)


def _detection(sums: Sums) -> Floats:
    return sums["matches"] / np.maximum(sums["boxes"][:, None] - sums["matches"], 1)


def _association(sums: Sums) -> Floats:
    return sums["association"] / np.maximum(sums["matches"], 1)


def _mean(by_alpha: Floats, defined: Mask) -> Floats:
    in_columns = np.asfortranarray(by_alpha)  # NumPy then adds the alphas in order
    return np.where(defined, in_columns.mean(axis=1), np.nan)


def _tally(scene: Scene, matches: Matches) -> Tables:
    by_overlap = scene.settings.matches_by_overlap
    return sums_by_cell(scene, partial(_count, scene) if by_overlap else _count_nothing)


def _count(scene: Scene, problem: MatchProblem) -> dict[str, Array]:
    pairs, truth, computed = problem.overlaps, problem.truth, problem.computed
    truth_track, track = truth.track[pairs.truth], computed.track[pairs.computed]
    track_pair = group_codes(truth_track, track)
    both_lengths = truth.track_lengths[truth_track] + computed.track_lengths[track]

    # 1. Match each frame's boxes, favouring tracks that align well over the whole sequence.
    alignment = _alignment(pairs, track_pair, both_lengths)
    weight = alignment * problem.merit(pairs) * (1 - tie_costs(scene, problem, pairs))
    is_matched = max_weight_matching(pairs.truth, pairs.computed, weight)
    similarity, cell = pairs.similarity[is_matched], truth.cell[pairs.truth[is_matched]]

    # 2. From here on, only the pairs of tracks with a match matter.
    track_pair = group_codes(track_pair[is_matched])
    pair_lengths = scatter(track_pair, both_lengths[is_matched])
    pair_cell = scatter(track_pair, cell)

    # 3. Each match scores the share of its two tracks' boxes that they have matched together.
    sums = _count_nothing(problem)
    sums["boxes"] = problem.total(truth.cell) + problem.total(computed.cell)
    for column, alpha in enumerate(ALPHAS):
        reaches_alpha = similarity >= alpha - EPSILON
        shared = total_of(track_pair, reaches_alpha)
        association = shared * shared / (pair_lengths - shared)
        sums["matches"][:, column] = problem.total(pair_cell, shared)
        sums["association"][:, column] = problem.total(pair_cell, association)
        sums["similarity"][:, column] = problem.total(cell, similarity * reaches_alpha)
    return sums


def _alignment(pairs: Overlaps, track_pair: Ints, both_lengths: Ints) -> Floats:
    """For each pair of boxes, how well its two tracks align: a soft IoU over time, from 0 to 1.

    A pair of boxes is worth its share of all the overlap that either box has. So two tracks of two
    boxes each, which meet once and without rivals, share 1 of their 4 - 1 moments:

    >>> once = Overlaps(np.array([0]), np.array([0]), np.array([0.8]))
    >>> _alignment(once, track_pair=np.array([0]), both_lengths=np.array([4])).round(3)
    array([0.333])
    """
    of_truth = np.bincount(pairs.truth, pairs.similarity)[pairs.truth]
    of_computed = np.bincount(pairs.computed, pairs.similarity)[pairs.computed]
    worth = pairs.similarity / np.maximum(of_truth + of_computed - pairs.similarity, EPSILON)
    shared = np.bincount(track_pair, worth)[track_pair]
    return shared / (both_lengths - shared)


def _count_nothing(problem: MatchProblem) -> dict[str, Array]:
    """With no boxes counted, every value is undefined."""
    shape = len(problem.label), len(ALPHAS)
    sums = {name: np.zeros(shape) for name in ("matches", "association", "similarity")}
    return {"boxes": np.zeros(len(problem.label), np.int64), **sums}


def _summarize(tally: Tally, context: Context) -> Scores:
    scores = add_up(tally, METRICS, context)
    if context.settings.matches_by_overlap:
        return scores
    note = f"HOTA is defined by overlap, so it has no value under --match {context.settings.match}."
    return replace(scores, notes=[note])


SCORER = Scorer("tracks", _tally, _summarize, resampled=("hota",), assigns=True)
