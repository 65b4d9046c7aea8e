"""Replay each sequence, join the steps into a curve for each class, and choose its filter."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.arrays import Ints, count_of, group_codes, scatter
from viame_score.core.errors import listing
from viame_score.core.results import Scores
from viame_score.matching.links import Links
from viame_score.matching.matches import Matches
from viame_score.scene.problem import MatchProblem
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, Scorer, join_groups, split_groups
from viame_score.scorers.counts import count_classes
from viame_score.scorers.steps import Steps
from viame_score.scorers.sweep import choice, clear_replay, count_replay, cuts, identity_replay

_COLUMNS = ("idf1", "idf1_thresh", "mota", "mota_thresh", "filter", "filter_idf1", "filter_mota")
_NO_STEPS = Steps.of(np.zeros(0), np.zeros(0))


@dataclass(frozen=True, kw_only=True)
class SweepScores(Scores):
    curves: dict[str, pd.DataFrame]  # by class: threshold, score, idf1, mota, f1 at every cut
    count_curves: dict[str, pd.DataFrame]  # likewise count_error, for the `count` estimator
    grid: pd.DataFrame  # the same values by class and evenly spaced threshold
    filters: dict[str, float] | None  # DIVE's confidenceFilters

    def to_dict(self) -> dict[str, Any]:
        """These scores as `results.json` holds them."""
        return super().to_dict() | {"confidence_filters": self.filters}


@dataclass(frozen=True)
class _Tally:
    """Each field is by class. The last two are filled only for the `count` estimator."""

    true_boxes: dict[str, int]
    steps: dict[str, Steps]  # of boxes kept, matches, switches and IDTP
    true_maxn: dict[str, int] = field(default_factory=dict)
    count_steps: dict[str, Steps] = field(default_factory=dict)  # of the error in MaxN


def _tally(scene: Scene, matches: Matches) -> _Tally:
    problem = scene.by_class
    links, cut = Links.of(scene, problem), _cut_of_entries(problem)
    link_cut = cut[links.computed]
    gained, switched = clear_replay.replay(links, link_cut, problem.place)
    changes = np.bincount(cut), gained, switched, identity_replay.replay(links, link_cut)
    true_boxes = dict(zip(problem.groups, problem.total(problem.truth.group).tolist(), strict=True))
    tally = _Tally(true_boxes, _steps(problem, cut, changes))
    if scene.settings.filter_estimator != "count":
        return tally

    counts, top = count_classes(scene), scene.by_top_class
    true_maxn = dict(zip(counts.names, counts["truth_maxn"].tolist(), strict=True))
    errors = count_replay.replay(top.computed, np.array([true_maxn.get(g, 0) for g in top.groups]))
    top_cut = _cut_of_entries(top)
    count_steps = _steps(top, top_cut, [np.bincount(top_cut, errors)])
    return replace(tally, true_maxn=true_maxn, count_steps=count_steps)


def _cut_of_entries(problem: MatchProblem) -> Ints:
    """Number each computed entry by its score, best first, and its class."""
    score_rank = np.unique(-problem.computed.score, return_inverse=True)[1]
    return group_codes(score_rank, problem.computed.group)


def _steps(problem: MatchProblem, cut: Ints, changes: Sequence[Ints]) -> dict[str, Steps]:
    """Each class's steps, from columns of changes by cut, which may stop short of the last."""
    padded = [np.pad(column, (0, count_of(cut) - len(column))) for column in changes]
    steps = Steps.of(scatter(cut, problem.computed.score), *padded)
    return split_groups(steps, scatter(cut, problem.computed.group), problem.groups)


def _summarize(tallies: Mapping[str, _Tally], context: Context) -> SweepScores:
    settings = context.settings
    true_boxes, true_maxn = Counter[str](), Counter[str]()
    for tally in tallies.values():
        true_boxes.update(tally.true_boxes)
        true_maxn.update(tally.true_maxn)
    steps = dict(join_groups(tally.steps for tally in tallies.values()))
    count_steps = dict(join_groups(tally.count_steps for tally in tallies.values()))
    grid = np.arange(settings.sweep_interval) / settings.sweep_interval

    rows: dict[str, dict[str, float]] = {}
    curves, count_curves, sampled, filters = {}, {}, {}, {}
    for key in sorted({*steps, *true_maxn}):
        name = context.shown[key]
        if true_boxes[key]:
            curves[name] = cuts.track_curve(steps[key], true_boxes[key], settings.threshold)
        if true_maxn[key]:
            top, every = count_steps.get(key, _NO_STEPS), steps.get(key, _NO_STEPS)
            count_curves[name] = cuts.count_curve(top, every, true_maxn[key], settings.threshold)
            # Over all sequences, so that no threshold can change the denominator.
            count_curves[name]["count_error"] /= len(tallies)
        rows[name] = {}
        if drawn := [kind[name] for kind in (curves, count_curves) if name in kind]:
            rows[name] = choice.choose(drawn, settings)
            filters[key] = rows[name]["filter"]
            sampled[name] = pd.concat([cuts.values_at(curve, grid) for curve in drawn], axis=1)

    config = choice.confidence_filters(filters, context)
    columns = (
        [*_COLUMNS, "filter_count_error"] if settings.filter_estimator == "count" else _COLUMNS
    )
    notes = []
    if untuned := listing([name for name, row in rows.items() if not row], 30):
        notes.append(f"Without truth, these classes are left to the default filter: {untuned}.")
    nothing = {"": pd.DataFrame(columns=["idf1", "mota"])}
    return SweepScores(
        overall={"default_filter": config["default"] if config else None},
        classes=pd.DataFrame(list(rows.values()), pd.Index(rows, name="class"), columns, float),
        sequences=pd.DataFrame(index=pd.Index([], name="sequence")),
        metrics=choice.METRICS,
        curves=curves,
        count_curves=count_curves,
        grid=pd.concat(sampled or nothing, names=["class", "threshold"]),
        filters=config,
        notes=notes,
    )


SCORER = Scorer("tracks", _tally, _summarize)
