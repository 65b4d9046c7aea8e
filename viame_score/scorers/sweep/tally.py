"""Replay one sequence at every threshold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viame_score.core.arrays import Ints, count_of, group_codes, largest, scatter
from viame_score.core.limits import Limited
from viame_score.matching.links import Links
from viame_score.matching.matches import Matches
from viame_score.scene.problem import Entries
from viame_score.scene.scene import Scene
from viame_score.scorers.base import split_groups
from viame_score.scorers.counts import tally as counting
from viame_score.scorers.steps import Steps
from viame_score.scorers.sweep import clear_replay, fleeting, identity_replay


@dataclass(frozen=True)
class Tally:
    """Its dictionaries are by class."""

    true_boxes: dict[str, int]
    highest: dict[str, float]  # score, of any rank
    steps: dict[str, Steps]  # of boxes kept, matches, switches and IDTP
    counts: counting.Tally | None  # for the `count` estimator


def tally(scene: Scene, matches: Matches) -> Tally:
    """The steps of each class of a `scene`. Its `matches` are at one threshold, and so no help."""
    problem, scores = scene.by_class, scene.class_scores
    links, cut = Links.of(scene, problem), _cuts(problem.computed)
    link_cut = cut[links.computed]
    changes = np.bincount(cut), *_changes(links, link_cut, count_of(cut), problem.job)
    true_boxes = problem.total(problem.truth.group).tolist()
    highest = largest(scores.label, scores.score, len(scene.classes), floor=-np.inf).tolist()
    return Tally(
        dict(zip(problem.groups, true_boxes, strict=True)),
        {name: top for name, top in zip(scene.classes, highest, strict=True) if top > -np.inf},
        _steps(problem.computed, problem.groups, cut, changes),
        counting.tally(scene) if scene.settings.filter_estimator == "count" else None,
    )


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


def _steps(
    computed: Entries, groups: list[str], cut: Ints, changes: Sequence[Ints]
) -> dict[str, Steps]:
    """Each class's steps, from columns of changes by cut."""
    steps = Steps.of(scatter(cut, computed.score), *changes)
    return split_groups(steps, scatter(cut, computed.group), groups)
