"""The curve of KWANT's `score_events`: Pd against the count of false alarms, box by box."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...columns import Columns, Floats, Ints, largest, marked, run_ends
from ...names import ALL
from ...results import records
from ...scene.scene import Scene, View
from ..base import Context, Scorer, add_up, by_group, join_groups, sums_by_group
from . import binaries
from .binaries import KwantScores, or_zero

_OPTIONS = ["--gt-prefiltered", "--ct-prefiltered", "--kw19-hack", "--detection-mode"]
_FIELDS = 48


@dataclass(frozen=True, kw_only=True)
class RocScores(KwantScores):
    curves: dict[str, pd.DataFrame]  # "(all)" and each class: threshold, pd, fa, by rising score


@dataclass(frozen=True)
class Steps(Columns):
    """What keeping each computed box adds."""

    score: Floats
    found: Ints  # true boxes that no better box matches
    false: Ints


@dataclass(frozen=True)
class Tally:
    sums: pd.DataFrame
    steps: dict[str, Steps]


def tally(scene: Scene) -> Tally:
    steps = {key: own for view in scene.views for key, own in _steps(view).items()}

    def count(view: View) -> dict[str, Any]:
        return {
            "truth": view.total(view.truth.group),
            "computed": view.total(view.computed.group),
            "found": np.array([steps[key].found.sum() for key in view.groups], np.int64),
            "false": np.array([steps[key].false.sum() for key in view.groups], np.int64),
        }

    return Tally(sums_by_group(scene.views, count), steps)


def summarize(tallies: dict[str, Tally], context: Context) -> RocScores:
    sums = {name: part.sums for name, part in tallies.items()}
    ends, totals = add_up(sums, formula, context), add_up(sums, lambda table: table, context)
    truth = totals.classes["truth"].to_dict() | {context.shown[ALL]: totals.overall["truth"]}
    curves = {
        context.shown[key]: _curve(steps, truth[context.shown[key]])
        for key, steps in join_groups(part.steps for part in tallies.values())
    }
    boxes = totals.overall["truth"] + totals.overall["computed"]
    program, notes = binaries.choose("score_events", boxes, context.settings)
    if program:
        for key, true, found in binaries.problems(context.scenes()):
            dump = program.run([*_OPTIONS, "--roc-dump", binaries.DUMP], true, found).dump
            name = context.shown[key]
            curves[name] = _parse(program, dump, curves[name], len(true))
    return RocScores(
        overall=ends.overall,
        classes=ends.classes,
        sequences=ends.sequences,
        curves=curves,
        engine="kwant" if program else "builtin",
        notes=notes,
    )


def formula(sums: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"pd": or_zero(sums["found"], sums["truth"]), "fa": sums["false"]})


def _steps(view: View) -> dict[str, Steps]:
    pairs, score = view.candidates, view.computed.score
    best = largest(pairs.truth, score[pairs.computed], len(view.truth), -np.inf)
    leading = pairs[score[pairs.computed] == best[pairs.truth]]
    finders = leading.computed[run_ends(leading.truth)]
    found = np.bincount(finders, minlength=len(score)).astype(np.int32)
    return by_group(view, Steps(score, found, ~marked(pairs.computed, len(score))))


def _curve(steps: Steps, truth_count: int) -> pd.DataFrame:
    steps = steps[np.argsort(-steps.score)]
    ends = np.flatnonzero(run_ends(steps.score))[::-1]
    return pd.DataFrame(
        {
            "threshold": steps.score[ends],
            "pd": np.cumsum(steps.found)[ends] / max(truth_count, 1),
            "fa": np.cumsum(steps.false)[ends],
        }
    )


def _parse(program: binaries.Program, dump: str, ours: pd.DataFrame, truth: int) -> pd.DataFrame:
    """The dump has a line for each distinct score, rising, and a last that keeps nothing."""
    lines = [line.split() for line in dump.splitlines() if line.strip()]
    if len(lines) != len(ours) + 1 or any(len(line) != _FIELDS for line in lines):
        cause = f"its curve has {len(lines)} lines, where {len(ours) + 1} whole ones were due"
        raise program.failure(cause if lines else "it wrote no curve")
    try:
        # Field 11 counts false alarms. Field 47 looks alike, but is per frame.
        theirs = pd.DataFrame([(float(f[7]), int(f[11])) for f in lines[:-1]], columns=["pd", "fa"])
        seen = int(lines[-1][43])
    except ValueError:
        raise program.failure("its curve holds something that is not a number") from None
    if seen != truth:
        raise program.failure(f"its answer is implausible: it read {seen} of {truth} true boxes")
    for point, expected in zip(records(theirs), records(ours), strict=True):
        if point["fa"] != expected["fa"] or not binaries.agree(point["pd"], expected["pd"]):
            raise program.failure(f"its answer is implausible: {point}, where {expected} was due")
    return ours.assign(pd=theirs["pd"], fa=theirs["fa"])


SCORER = Scorer("roc", "detections", tally, summarize)
