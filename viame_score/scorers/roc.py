"""`roc`: the curve of KWANT's `score_events`, which is Pd against the count of false alarms."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from viame_score.core.arrays import Array, best_rows, marked
from viame_score.core.metrics import COUNT, HIGH, LOW, RATIO, Metrics
from viame_score.core.steps import Steps, StepsByClass
from viame_score.core.tally import Sums, Tally, stack_each
from viame_score.matching.matches import Matches
from viame_score.scene.scene import MatchProblem, Scene
from viame_score.scorers.base import Context, Scorer, Tables, add_up
from viame_score.scorers.kwant import KwantScores, or_zero

METRICS = Metrics()


@METRICS.formula("Pd", RATIO, HIGH, "share of true boxes that any box matches", key="pd")
def probability_of_detection(sums: Sums) -> Array:
    return or_zero(sums["found"], sums["truth"])


@METRICS.formula("Boxes on nothing", COUNT, LOW, "boxes that match nothing; a duplicate is not one")
def fa(sums: Sums) -> Array:
    return sums["false"]


@dataclass(frozen=True, kw_only=True)
class RocScores(KwantScores):
    steps: Mapping[str, Steps] = field(repr=False)  # of true boxes found, and of false alarms
    stock_curves: dict[str, pd.DataFrame] | None = field(default=None, repr=False)

    @cached_property
    def curves(self) -> dict[str, pd.DataFrame]:
        """For "(all)" and each class: threshold, pd and fa, by rising score."""
        truth = dict(zip(self.steps, np.roll(self.totals["truth"], 1), strict=True))
        return self.stock_curves or {n: _curve(steps, truth[n]) for n, steps in self.steps.items()}


def _tally(scene: Scene, matches: Matches) -> Tables:
    return stack_each(map(_count, scene.problems()))


def _count(problem: MatchProblem) -> Tables:
    pairs, computed = problem.candidates, problem.computed
    # A true box is found as soon as the best-scoring box that matches it is kept.
    best_pair = best_rows(pairs.truth, computed.score[pairs.computed], len(problem.truth))
    finder = pairs.computed[best_pair[best_pair >= 0]]
    found = np.bincount(finder, minlength=len(computed))
    is_false = ~marked(pairs.computed, len(computed))
    rows, boxes = computed.merged(np.arange(len(computed)), kind=2 * found + is_false)
    steps = Steps.of(computed.score[rows], found[rows] * boxes, is_false[rows] * boxes)
    sums = {
        "truth": problem.total(problem.truth.cell),
        "computed": problem.total(computed.cell),
        "found": problem.total(computed.cell[finder]),
        "false": problem.total(computed.cell[is_false]),
    }
    return {
        "sums": problem.keys() | sums,
        "steps": problem.keys(computed.cell[rows]) | steps.columns,
    }


def _summarize(tally: Tally, context: Context) -> RocScores:
    ends = add_up(tally, METRICS, context)
    return RocScores(
        overall=ends.overall,
        class_figures=ends.class_figures,
        sequence_figures=ends.sequence_figures,
        metrics=METRICS,
        totals=ends.totals,
        steps=StepsByClass(tally["steps"], context.names(tally), np.roll(ends.totals["label"], 1)),
    )


def _curve(steps: Steps, truth_count: int) -> pd.DataFrame:
    scores, totals = steps.running_totals()
    found, false = totals[::-1].T
    return pd.DataFrame({"threshold": scores[::-1], "pd": found / max(truth_count, 1), "fa": false})


SCORER = Scorer("detections", _tally, _summarize)
