"""`roc`: the curve of KWANT's `score_events`, which is Pd against the count of false alarms."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np
import pandas as pd

from viame_score.core.annotations import Rows
from viame_score.core.arrays import Array, best_rows, marked
from viame_score.core.metrics import COUNT, HIGH, LOW, RATIO, Metrics
from viame_score.core.results import records
from viame_score.core.tally import Sums, Tally, stack
from viame_score.matching.matches import Matches
from viame_score.scene.scene import Scene
from viame_score.scorers import kwant_programs
from viame_score.scorers.base import Context, Scorer, Tables, add_up
from viame_score.scorers.kwant import or_zero
from viame_score.scorers.kwant_programs import KwantScores, Program
from viame_score.scorers.steps import Steps, StepsByClass

METRICS = Metrics()
_OPTIONS = ["--gt-prefiltered", "--ct-prefiltered", "--kw19-hack", "--detection-mode"]
# The words on each line of the program's dump. The last looks like false alarms, but is per frame.
_FIELD_COUNT, _PD_FIELD, _FA_FIELD, _TRUTH_FIELD = 48, 7, 11, 43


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
    sums, steps = [], []
    for problem in scene.problems:
        pairs, computed = problem.candidates, problem.computed
        # A true box is found as soon as the best-scoring box that matches it is kept.
        best_pair = best_rows(pairs.truth, computed.score[pairs.computed], len(problem.truth))
        finder = pairs.computed[best_pair[best_pair >= 0]]
        is_false = ~marked(pairs.computed, len(computed))
        every_step = Steps.of(
            computed.score, np.bincount(finder, minlength=len(computed)), is_false
        )
        steps.append(problem.keys(computed.cell) | every_step.columns)
        columns = {
            "truth": problem.total(problem.truth.cell),
            "computed": problem.total(computed.cell),
            "found": problem.total(computed.cell[finder]),
            "false": problem.total(computed.cell[is_false]),
        }
        sums.append(problem.keys() | columns)
    return {
        "sums": stack(sums),
        "steps": stack(steps),
        **kwant_programs.boxes_for("score_events", scene),
    }


def _summarize(tally: Tally, context: Context) -> RocScores:
    ends = add_up(tally, METRICS, context)
    scores = RocScores(
        overall=ends.overall,
        class_figures=ends.class_figures,
        sequence_figures=ends.sequence_figures,
        metrics=METRICS,
        totals=ends.totals,
        steps=StepsByClass(tally["steps"], context.names(tally), np.roll(ends.totals["label"], 1)),
    )
    suits_auto = kwant_programs.is_small(tally, ends)
    suits_auto &= np.abs(tally["steps"]["score"]).max(initial=0) <= kwant_programs.HIGHEST_SCORE
    check = partial(_checked, ours=scores, tally=tally, context=context)
    return kwant_programs.confirmed(scores, "score_events", context, bool(suits_auto), check)


def answer(program: Program, truth: Rows, computed: Rows) -> pd.DataFrame:
    """Run `score_events`, for pd and fa at each distinct score, rising."""
    dump = program.run([*_OPTIONS, "--roc-dump", kwant_programs.DUMP], truth, computed).dump
    lines = [line.split() for line in dump.splitlines() if line.strip()]
    if not lines:
        raise program.failure("it wrote no curve")
    due = len(np.unique(computed.confidence)) + 1  # the last line keeps nothing
    if len(lines) != due or any(len(line) != _FIELD_COUNT for line in lines):
        raise program.failure(f"its curve has {len(lines)} lines, where {due} whole ones were due")
    try:
        points = [(float(line[_PD_FIELD]), int(line[_FA_FIELD])) for line in lines[:-1]]
        seen = int(lines[-1][_TRUTH_FIELD])
    except ValueError:
        raise program.failure("its curve holds something that is not a number") from None
    if seen != len(truth):
        cause = f"it read {seen} of {len(truth)} true boxes"
        raise program.failure(f"its answer is implausible: {cause}")
    return pd.DataFrame(points, columns=["pd", "fa"])


def _curve(steps: Steps, truth_count: int) -> pd.DataFrame:
    scores, totals = steps.running_totals()
    found, false = totals[::-1].T
    return pd.DataFrame({"threshold": scores[::-1], "pd": found / max(truth_count, 1), "fa": false})


def _checked(program: Program, ours: RocScores, tally: Tally, context: Context) -> RocScores:
    for name, truth, computed in kwant_programs.jobs(tally, context):
        theirs, exact = answer(program, truth, computed), ours.curves[name]
        if len(theirs) != len(exact):
            raise program.failure("it cannot tell all the scores apart")
        for point, expected in zip(records(theirs), records(exact), strict=True):
            if point["fa"] != expected["fa"] or not kwant_programs.agree(
                point["pd"], expected["pd"]
            ):
                cause = f"its answer is implausible: {point}, where {expected} was due"
                raise program.failure(cause)
    return ours


SCORER = Scorer("detections", _tally, _summarize)
