"""Enter in each side's account what was read, and why each box or count is not scored."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from viame_score.core import account
from viame_score.core.account import Account, as_region
from viame_score.core.annotations import Annotations, Role
from viame_score.core.arrays import marked
from viame_score.scene.classes import ClassScores
from viame_score.scene.scene import OVERALL, Scene
from viame_score.scene.side import Side, by_label

_BY_ROLE = {
    Role.CROWD: as_region(account.CROWD),
    Role.DISTRACTOR: as_region(account.DISTRACTOR),
    Role.IGNORED: account.FLAGGED,
}


def opened(files: Sequence[Annotations], whole: Annotations | None = None) -> Account:
    """The account of some files as they were read. `whole` is all of them joined, if at hand."""
    left_out = Counter[str]()
    for file in files:
        if file.left_out:
            left_out.update(file.left_out)
    holders = files if whole is None else [whole]
    return Account(
        formats=frozenset(file.format for file in files) - {""},
        columns=frozenset(chain.from_iterable(file.columns for file in files)),
        unused=frozenset(chain.from_iterable(file.unused for file in files)),
        holds=frozenset().union(*(file.holds for file in holders)),
        read=sum(map(len, files)) + left_out.total(),
        left_out=+left_out,
    )


def not_animals(truth: Side) -> Counter[str]:
    """The true boxes that are not there to be found."""
    by_role = Counter(
        {reason: int((truth.role == role).sum()) for role, reason in _BY_ROLE.items()}
    )
    return by_role + Counter(by_label(truth.top_label[truth.role == Role.ANIMAL]))


def without_class(
    computed: Side, scores: ClassScores, whole_tracks: bool
) -> tuple[dict[str, Any], ClassScores | None]:
    """Why some computed boxes have no top class; and that class, where a filter removed it."""
    naming, boxes = computed.naming, computed.layer.boxes
    box = np.flatnonzero(~marked(scores.top.scene_box, len(boxes)))
    if not len(box):
        return {}, None
    top_pair = naming.first_pair[naming.deciding_rows(whole_tracks)[boxes.file_row[box]]]
    label = computed.labels[naming.pair_spelling[top_pair]]
    filtered = ClassScores.of(box, label, naming.pair_score[top_pair])[label >= 0]
    return by_label(label) | {account.FILTERED: len(filtered)}, filtered


def closed(scene: Scene) -> dict[str, Account]:
    """Both accounts of a settled scene, with what its threshold and its crowds remove."""
    top, problem = scene.class_scores.top, scene.overall
    passing = top.reaching(scene.settings.threshold)
    left_out = {
        account.BELOW_THRESHOLD: len(top) - len(passing),
        account.in_region(account.CROWD): (passing.in_crowd & OVERALL > 0).sum(),
    }
    scored: dict[str, float] = {"truth": len(problem.truth), "computed": len(problem.computed)}
    scored |= {side: np.nansum(counts.count) for side, counts in scene.stated.items()}
    computed = scene.accounts["computed"].leaving_out(left_out).closed(scored["computed"])
    return {
        "truth": scene.accounts["truth"].closed(scored["truth"]),
        "computed": replace(
            computed,
            taken_as_parent=computed.taken_as_parent + int(passing.is_parent.sum()),
        ),
    }
