"""Replay a scene at every threshold."""

import numpy as np

from viame_score.core.arrays import (
    Ints,
    Mask,
    count_of,
    group_codes,
    largest,
    marked,
    scatter,
)
from viame_score.core.limits import Limited
from viame_score.core.steps import Steps
from viame_score.core.tally import Sums, stack_each
from viame_score.matching.assignment import max_weight_matching
from viame_score.matching.clear import Links
from viame_score.matching.matches import Matches
from viame_score.scene.scene import Entries, MatchProblem, Scene
from viame_score.scorers.base import Tables
from viame_score.scorers.sweep import clear_replay, identity_replay
from viame_score.survey import tally as counting


def tally(scene: Scene, matches: Matches) -> Tables:
    """The steps of each class. Matches at one threshold are no help here."""
    assert scene.spellings is not None
    tables = stack_each(_steps(scene, problem) for problem in scene.bands())
    tables |= {"highest": _highest_scores(scene), "spellings": scene.spellings}
    if scene.settings.tunes_counts:
        tables |= counting.tally(scene)
    return tables


def _steps(scene: Scene, problem: MatchProblem) -> Tables:
    """What each cut adds to the boxes kept, the matches, the switches and IDTP."""
    boxes = problem.computed
    links, cut = Links.of(scene, problem), _cuts(boxes)
    changes = np.bincount(cut), *_changes(links, cut[links.computed], count_of(cut), problem.job)
    steps = Steps.of(scatter(cut, boxes.score), *changes)
    return {
        "truth": problem.keys() | {"boxes": problem.total(problem.truth.cell)},
        "cuts": problem.keys(scatter(cut, boxes.cell)) | steps.columns,
    }


def _highest_scores(scene: Scene) -> Sums:
    """Of each class in each sequence: at any rank, and whatever the threshold."""
    scores, width = scene.class_scores, max(scene.all_label, 1)
    cell = scene.frames.sequence[scene.computed.boxes.frame][scores.scene_box] * np.int64(width)
    cell += scores.label
    highest = largest(cell, scores.score, len(scene.sequences) * width, floor=-np.inf)
    cells = np.flatnonzero(highest > -np.inf)
    return {"sequence": cells // width, "label": cells % width, "score": highest[cells]}


def _changes(links: Links, cut: Ints, cut_count: int, job: Limited) -> tuple[Ints, Ints, Ints]:
    """The matches, switches and IDTP that each cut adds, when `links[i]` is added at `cut[i]`."""

    def in_full(column: Ints) -> Ints:
        return np.pad(column, (0, cut_count - len(column)))

    is_fleeting = without_history(links)
    lasting, lasting_cut = links[~is_fleeting], cut[~is_fleeting]
    matches, switches = map(in_full, clear_replay.replay(lasting, lasting_cut, job))
    idtp = in_full(identity_replay.replay(lasting, lasting_cut))
    found = in_full(replay_fleeting(links[is_fleeting], cut[is_fleeting]))
    return matches + found, switches, idtp + found


def _cuts(computed: Entries) -> Ints:
    """Number each computed entry by its score, best first, and its class."""
    score_rank = np.unique(-computed.score, return_inverse=True)[1]
    return group_codes(score_rank, computed.cell)


# The sweep where no track has a past or a future, as on still images.
#
# There, CLEAR and IDF1 both just match as many boxes as they can, and nothing can switch. One
# assignment then answers for every threshold, however many truth tracks crowd an image.


def without_history(links: Links) -> Mask:
    """The links in components whose tracks have links on no other frame.

    >>> without_history(Links.between((0, 0, 7), (0, 1, 8), (1, 1, 9)))
    array([ True, False, False])
    """
    component, _ = links.frame_components()
    lasts = np.zeros(len(links), bool)
    for track in (links.truth_track, links.computed_track):
        lasts |= links.frame != scatter(track, links.frame)[track]
        lasts |= marked(track[lasts], count_of(track))[track]
    return ~marked(component[lasts], count_of(component))[component]


def replay_fleeting(links: Links, cut: Ints) -> Ints:
    """The matches that each cut adds, when `links[i]` is added at `cut[i]`.

    Adding a box may move earlier boxes to other truth tracks, but never leaves one unmatched. So
    the boxes that gain a match are those of the matching that most favours the early cuts. Here box
    8 takes truth track 0 by moving box 7 on to truth track 1, and box 9 gains nothing:

    >>> links = Links.between((0, 0, 7), (0, 1, 7), (0, 0, 8), (0, 0, 9))
    >>> replay_fleeting(links, np.array([0, 0, 1, 2]))
    array([1, 1])
    """
    earliness = count_of(cut) - cut
    return np.bincount(cut[max_weight_matching(links.truth, links.computed, earliness)])
