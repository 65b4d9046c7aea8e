"""Replay a scene at every threshold."""

import numpy as np

from viame_score.core.arrays import Ints, best_rows, count_of, group_codes, scatter
from viame_score.core.limits import Limited
from viame_score.matching.links import Links
from viame_score.matching.matches import Matches
from viame_score.scene.problem import Entries
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Tables
from viame_score.scorers.counts import tally as counting
from viame_score.scorers.steps import Steps
from viame_score.scorers.sweep import clear_replay, fleeting, identity_replay


def tally(scene: Scene, matches: Matches) -> Tables:
    """The steps of each class. The `matches` are at one threshold, and so no help."""
    problem, scores, boxes = scene.by_class, scene.class_scores, scene.by_class.computed
    links, cut = Links.of(scene, problem), _cuts(boxes)
    # What each cut adds to the boxes kept, the matches, the switches and IDTP.
    changes = np.bincount(cut), *_changes(links, cut[links.computed], count_of(cut), problem.job)
    steps = Steps.of(scatter(cut, boxes.score), *changes)

    sequence = scene.frames.sequence[scene.computed.boxes.frame][scores.scene_box]
    cell = group_codes(sequence, scores.label)
    best = best_rows(cell, scores.score, count_of(cell))  # of any rank, whatever the threshold
    assert scene.spellings is not None
    tables = {
        "truth": problem.keys() | {"boxes": problem.total(problem.truth.group)},
        "highest": {
            "sequence": sequence[best],
            "label": scores.label[best],
            "score": scores.score[best],
        },
        "cuts": problem.keys(scatter(cut, boxes.group)) | steps.columns,
        "spellings": scene.spellings,
    }
    return tables | counting.tally(scene) if scene.settings.filter_estimator == "count" else tables


def _changes(links: Links, cut: Ints, cut_count: int, job: Limited) -> tuple[Ints, Ints, Ints]:
    """The matches, switches and IDTP that each cut adds, when `links[i]` is added at `cut[i]`."""

    def in_full(column: Ints) -> Ints:
        return np.pad(column, (0, cut_count - len(column)))

    is_fleeting = fleeting.without_history(links)
    lasting, lasting_cut = links[~is_fleeting], cut[~is_fleeting]
    matches, switches = map(in_full, clear_replay.replay(lasting, lasting_cut, job))
    idtp = in_full(identity_replay.replay(lasting, lasting_cut))
    found = in_full(fleeting.replay(links[is_fleeting], cut[is_fleeting]))
    return matches + found, switches, idtp + found


def _cuts(computed: Entries) -> Ints:
    """Number each computed entry by its score, best first, and its class."""
    score_rank = np.unique(-computed.score, return_inverse=True)[1]
    return group_codes(score_rank, computed.group)
