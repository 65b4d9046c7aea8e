"""`mot`: the CLEAR and identity statistics, under motmetrics' names."""

import numpy as np

from viame_score.core.arrays import Array, Ints, group_codes, marked, run_starts, scatter
from viame_score.core.metrics import COUNT, FACT, HIGH, LOW, RATIO, Metrics
from viame_score.core.results import Scores
from viame_score.core.tally import Sums, Tally, ratio
from viame_score.matching.assignment import max_weight_matching
from viame_score.matching.clear import Links
from viame_score.matching.matches import Matches
from viame_score.scene.scene import MatchProblem, Scene
from viame_score.scorers.base import Context, Scorer, Tables, add_up, sums_by_cell

METRICS = Metrics()


@METRICS.formula("IDF1", RATIO, HIGH, "share of boxes under their animal's one id")
def idf1(sums: Sums) -> Array:
    return ratio(2 * sums["idtp"], sums["truth"] + sums["computed"])


@METRICS.formula("MOTA", RATIO, HIGH, "1 is perfect; each error lowers it, even below 0")
def mota(sums: Sums) -> Array:
    errors = num_misses(sums) + num_false_positives(sums) + num_switches(sums)
    return ratio(sums["truth"] - errors, sums["truth"])


@METRICS.formula("MOTP", RATIO, HIGH, "mean overlap of the matches; 1 is perfect")
def motp(sums: Sums) -> Array:
    """motmetrics itself reports 1 minus this."""
    return ratio(sums["fit"], sums["matches"])


# Where matching is by distance, so is "fit", and MOTP changes its meaning and its direction.
BY_DISTANCE = Metrics()
BY_DISTANCE.describe("motp", "MOTP", ".4g", LOW, "mean distance of the matches; 0 is perfect")


@METRICS.formula("ID precision", RATIO, HIGH, "share of computed boxes with the right id")
def idp(sums: Sums) -> Array:
    return ratio(sums["idtp"], sums["computed"])


@METRICS.formula("ID recall", RATIO, HIGH, "share of true boxes with the right id")
def idr(sums: Sums) -> Array:
    return ratio(sums["idtp"], sums["truth"])


@METRICS.formula("Recall", RATIO, HIGH, "share of true boxes that were found")
def recall(sums: Sums) -> Array:
    return ratio(sums["matches"], sums["truth"])


@METRICS.formula("Precision", RATIO, HIGH, "share of computed boxes that are real")
def precision(sums: Sums) -> Array:
    return ratio(sums["matches"], sums["computed"])


@METRICS.formula("Animals", COUNT, FACT, "tracks in the truth")
def num_unique_objects(sums: Sums) -> Array:
    return sums["animals"]


@METRICS.formula("Mostly tracked", COUNT, HIGH, "animals followed 80% of the time or more")
def mostly_tracked(sums: Sums) -> Array:
    return sums["followed_80"]


@METRICS.formula("Partly tracked", COUNT, FACT, "animals followed 20% to 80% of the time")
def partially_tracked(sums: Sums) -> Array:
    return sums["followed_20"] - sums["followed_80"]


@METRICS.formula("Mostly lost", COUNT, LOW, "animals followed under 20% of the time")
def mostly_lost(sums: Sums) -> Array:
    return sums["animals"] - sums["followed_20"]


@METRICS.formula("False positives", COUNT, LOW, "computed boxes or points that follow no animal")
def num_false_positives(sums: Sums) -> Array:
    return sums["computed"] - sums["matches"]


@METRICS.formula("Misses", COUNT, LOW, "true boxes or points that no track follows")
def num_misses(sums: Sums) -> Array:
    return sums["truth"] - sums["matches"]


@METRICS.formula("Switches", COUNT, LOW, "times an animal changed id")
def num_switches(sums: Sums) -> Array:
    return sums["switches"]


@METRICS.formula("Fragmentations", COUNT, LOW, "times an animal was lost and found again")
def num_fragmentations(sums: Sums) -> Array:
    return sums["followed_stretches"] - sums["followed_at_all"]


@METRICS.formula("Transfers", COUNT, LOW, "times an id changed animal")
def num_transfer(sums: Sums) -> Array:
    return sums["transfers"]


@METRICS.formula("Ascends", COUNT, LOW, "switches to an id not matched before")
def num_ascend(sums: Sums) -> Array:
    return sums["ascends"]


@METRICS.formula("Migrates", COUNT, LOW, "transfers to an animal not matched before")
def num_migrate(sums: Sums) -> Array:
    return sums["migrates"]


@METRICS.formula("True boxes", COUNT, FACT, "boxes in the truth")
def num_objects(sums: Sums) -> Array:
    return sums["truth"]


@METRICS.formula("Miss rate", RATIO, LOW, "misses per true box")
def miss_rate(sums: Sums) -> Array:
    return ratio(num_misses(sums), sums["truth"])


@METRICS.formula("False positive rate", RATIO, LOW, "false positives per true box")
def false_positive_rate(sums: Sums) -> Array:
    return ratio(num_false_positives(sums), sums["truth"])


@METRICS.formula("Switch rate", RATIO, LOW, "switches per true box")
def switch_rate(sums: Sums) -> Array:
    return ratio(num_switches(sums), sums["truth"])


# Count what the tracking formulas need, from CLEAR's matches.


def _tally(scene: Scene, matches: Matches) -> Tables:
    def count(problem: MatchProblem) -> dict[str, Array]:
        links, is_matched, matched, changes = matches.tracks(problem)
        cell = problem.truth.cell[matched.truth]
        fit = scene.settings.reported(problem.candidates.similarity[is_matched])
        return {
            "truth": problem.total(problem.truth.cell),
            "computed": problem.total(problem.computed.cell),
            "matches": problem.total(cell),
            "fit": problem.total(cell, fit),
            "switches": problem.total(cell[changes.switch]),
            "transfers": problem.total(cell[changes.transfer]),
            "ascends": problem.total(cell[changes.ascend]),
            "migrates": problem.total(cell[changes.migrate]),
            "idtp": _identity_matches(problem, links),
            **_coverage(problem, matched),
        }

    return sums_by_cell(scene, count)


def _identity_matches(problem: MatchProblem, links: Links) -> Ints:
    """IDTP: the boxes that match when each animal may have only one id, and each id one animal."""
    track_pair = group_codes(links.truth_track, links.computed_track)
    is_chosen = max_weight_matching(
        left=scatter(track_pair, links.truth_track),
        right=scatter(track_pair, links.computed_track),
        weight=np.bincount(track_pair),
    )
    return problem.total(problem.truth.cell[links.truth[is_chosen[track_pair]]])


def _coverage(problem: MatchProblem, matched: Links) -> dict[str, Ints]:
    """How much of each animal's track was followed, and in how many stretches."""
    truth = problem.truth
    lengths, animal_cell = truth.track_lengths, truth.track_cells
    share = np.bincount(matched.truth_track, minlength=len(lengths)) / lengths
    by_animal = np.argsort(truth.track, kind="stable")
    is_followed = marked(matched.truth, len(truth))[by_animal]
    stretch_starts = by_animal[is_followed & run_starts(truth.track[by_animal], is_followed)]
    return {
        "animals": problem.total(animal_cell),
        "followed_at_all": problem.total(animal_cell[share > 0]),
        "followed_20": problem.total(animal_cell[share >= 0.2]),
        "followed_80": problem.total(animal_cell[share >= 0.8]),
        "followed_stretches": problem.total(truth.cell[stretch_starts]),
    }


def _summarize(tally: Tally, context: Context) -> Scores:
    metrics = METRICS.including(BY_DISTANCE) if context.settings.match == "distance" else METRICS
    return add_up(tally, metrics, context)


SCORER = Scorer("tracks", _tally, _summarize, resampled=("mota", "idf1"), assigns=True)
