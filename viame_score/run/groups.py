"""Results by year, site or any other column: each group is summarized as if it were alone."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import TypeVar

from viame_score.core import limits
from viame_score.core.names import natural_order
from viame_score.core.results import Method, Scores

_Tally = TypeVar("_Tally")


def with_groups(
    method: Method,
    members: Iterable[tuple[str, str, _Tally]],
    score: Callable[[Mapping[str, _Tally]], Mapping[str, Scores]],
) -> Method:
    """The `method` with the scores of each group.

    Each of the `members` is a group, a sequence, and that sequence's tally within the group.
    `score` turns tallies by sequence into scores by result key.
    """
    groups: dict[str, dict[str, _Tally]] = defaultdict(dict)
    for group, sequence, tally in members:
        groups[group][sequence] = tally
    limits.enforce(len(groups), limits.GROUPS, "groups", "--by")
    scored = {group: score(groups[group]) for group in sorted(groups, key=natural_order)}
    scores = {
        key: replace(whole, groups={group: by_key[key] for group, by_key in scored.items()})
        for key, whole in method.scores.items()
    }
    return replace(method, scores=scores)
