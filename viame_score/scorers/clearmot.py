"""`clearmot`: CLEAR MOT (Bernardin and Stiefelhagen, 2008) for timestamped points.

It has the formulas of `mot`, with MOTP the mean distance of the matches.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.arrays import texts
from viame_score.core.errors import InputError
from viame_score.core.metrics import FACT, TIME
from viame_score.core.results import Figures, Scores
from viame_score.core.settings import Settings
from viame_score.core.tally import Sums, Tally, stack
from viame_score.formats.survey.points import NUMBERS, ZONED
from viame_score.inputs.rules import Rules
from viame_score.matching import clear
from viame_score.matching.clear import Links, tie_breaker
from viame_score.scene.points import Pairs, PointScene
from viame_score.scorers import mot
from viame_score.scorers.base import Context, add_up

_KEYS = ("mota", "motp", "num_misses", "num_false_positives", "num_switches")
METRICS = mot.METRICS.only(_KEYS).including(mot.BY_DISTANCE)
METRICS.describe("start", "Start", TIME, FACT, "the first time in either file")
METRICS.describe("end", "End", TIME, FACT, "the last time in either file")


@dataclass(frozen=True)
class PointTally:
    sums: Sums  # with one row
    ends: list[Any]  # the first and last time; empty if there is none
    clock: str


def tally(scene: PointScene, pairs: Pairs, *, adjacent_only: bool) -> PointTally:
    """Match the candidate pairs. Pairs that are already one to one all match.

    With `adjacent_only`, a switch counts only between consecutive times.
    """
    truth_track, track = scene.truth.track[pairs.truth], scene.computed.track[pairs.computed]
    # Distances may be in any unit, and the tie-breaker must stay tiny beside them.
    apart = pairs.distance[pairs.distance > 0]
    unit = np.quantile(apart, 0.1) if len(apart) else 1
    cost = pairs.distance / unit + tie_breaker(truth_track, track)
    links = Links(
        pairs.truth, pairs.computed, scene.truth.moment[pairs.truth], truth_track, track, cost
    )

    is_matched = clear.match(links, scene.job)
    matched = links[is_matched]
    changes = clear.changes(matched)
    is_switch = changes.switch
    if adjacent_only:
        is_switch = is_switch & (matched.frame[changes.previous] == matched.frame - 1)
    totals = {
        "truth": len(scene.truth),
        "computed": len(scene.computed),
        "matches": len(matched),
        "fit": pairs.distance[is_matched].sum(),
        "switches": is_switch.sum(),
    }
    sums = {name: np.array([total]) for name, total in totals.items()}
    return PointTally(sums, [*scene.times[:1].tolist(), *scene.times[-1:].tolist()], scene.clock)


def summarize(tallies: Mapping[str, PointTally]) -> Scores:
    clocks = {tally.clock for tally in tallies.values() if tally.ends}
    if len(clocks) > 1:
        raise InputError(f"The sequences mix {' and '.join(sorted(clocks))} for their times.")
    clock = next(iter(clocks), NUMBERS)
    numbers, names = np.arange(len(tallies)), texts(tallies)
    sums = {"sequence": numbers, "label": 0 * numbers, **stack([t.sums for t in tallies.values()])}
    context = Context(Rules.load(Settings()), {}, "video", [], names)
    scores = add_up(Tally(numbers, 0 * numbers, [], {"sums": sums}), METRICS, context)
    spans = [_span(tally.ends, clock) for tally in tallies.values()]
    every_end = [time for tally in tallies.values() for time in tally.ends]
    return replace(
        scores,
        overall=scores.overall | _span(every_end, clock),
        sequence_figures=Figures.of(
            scores.sequences.join(pd.DataFrame(spans, scores.sequences.index, dtype=object))
        ),
    )


def _span(times: list[Any], clock: str) -> dict[str, Any]:
    if not times:
        return {"start": None, "end": None}
    span = {"start": min(times), "end": max(times)}
    if clock == NUMBERS:
        return span
    zone = "UTC" if clock == ZONED else None
    return {key: pd.Timestamp(time, tz=zone).isoformat() for key, time in span.items()}
