"""Count what the tracking formulas need, from CLEAR's matches."""

import numpy as np

from viame_score.core.arrays import Array, Ints, group_codes, marked, run_starts, scatter
from viame_score.core.results import Scores
from viame_score.core.tally import Tally
from viame_score.matching.assignment import heaviest_matching
from viame_score.matching.links import Links
from viame_score.matching.matches import Matches
from viame_score.scene.problem import MatchProblem
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, Scorer, Tables, add_up, sums_by_group
from viame_score.scorers.mot.formulas import BY_DISTANCE, METRICS


def _tally(scene: Scene, matches: Matches) -> Tables:
    def count(problem: MatchProblem) -> dict[str, Array]:
        links, is_matched, matched, changes = matches.tracks(problem)
        group = problem.truth.group[matched.truth]
        fit = scene.settings.reported(problem.candidates.similarity[is_matched])
        return {
            "truth": problem.total(problem.truth.group),
            "computed": problem.total(problem.computed.group),
            "matches": problem.total(group),
            "fit": problem.total(group, fit),
            "switches": problem.total(group[changes.switch]),
            "transfers": problem.total(group[changes.transfer]),
            "ascends": problem.total(group[changes.ascend]),
            "migrates": problem.total(group[changes.migrate]),
            "idtp": _identity_matches(problem, links),
            **_coverage(problem, matched),
        }

    return sums_by_group(scene, count)


def _identity_matches(problem: MatchProblem, links: Links) -> Ints:
    """IDTP: the boxes that match when each animal may have only one id, and each id one animal."""
    track_pair = group_codes(links.truth_track, links.computed_track)
    is_chosen = heaviest_matching(
        left=scatter(track_pair, links.truth_track),
        right=scatter(track_pair, links.computed_track),
        weight=np.bincount(track_pair),
    )
    return problem.total(problem.truth.group[links.truth[is_chosen[track_pair]]])


def _coverage(problem: MatchProblem, matched: Links) -> dict[str, Ints]:
    """How much of each animal's track was followed, and in how many stretches."""
    truth = problem.truth
    lengths, animal_group = truth.track_lengths, truth.track_groups
    share = np.bincount(matched.truth_track, minlength=len(lengths)) / lengths
    by_animal = np.argsort(truth.track, kind="stable")
    is_followed = marked(matched.truth, len(truth))[by_animal]
    stretch_starts = by_animal[is_followed & run_starts(truth.track[by_animal], is_followed)]
    return {
        "animals": problem.total(animal_group),
        "followed_at_all": problem.total(animal_group[share > 0]),
        "followed_20": problem.total(animal_group[share >= 0.2]),
        "followed_80": problem.total(animal_group[share >= 0.8]),
        "followed_stretches": problem.total(truth.group[stretch_starts]),
    }


def _summarize(tally: Tally, context: Context) -> Scores:
    metrics = METRICS.including(BY_DISTANCE) if context.settings.match == "distance" else METRICS
    return add_up(tally, metrics, context)


SCORER = Scorer("tracks", _tally, _summarize, resampled=("mota", "idf1"), assigns=True)
