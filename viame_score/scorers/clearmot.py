"""`clearmot`: CLEAR MOT (Bernardin and Stiefelhagen, 2008) for timestamped points.

MOTP is the mean distance of the matches, 0 being perfect.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..formats.points import NUMBERS, ZONED
from ..results import Scores, records
from ..scene.points import Pairs, PointScene
from .base import ratio
from .mot import clear
from .mot.links import Links, tie_breaker


def tally(scene: PointScene, pairs: Pairs, *, adjacent_only: bool) -> dict[str, Any]:
    """Pairs that are already one to one have no rivals, so all of them match."""
    true, found = scene.truth.track[pairs.truth], scene.computed.track[pairs.computed]
    apart = pairs.distance[pairs.distance > 0]  # in any unit; the tie-breaker must stay tiny
    cost = pairs.distance / (np.quantile(apart, 0.1) if len(apart) else 1) + tie_breaker(
        true, found
    )
    links = Links(pairs.truth, pairs.computed, scene.truth.moment[pairs.truth], true, found, cost)
    matched = clear.match(links, scene.place)
    matches = links[matched]
    changes = clear.changes(matches)
    follows = matches.frame[changes.previous] == matches.frame - 1
    return {
        "truth": len(scene.truth),
        "computed": len(scene.computed),
        "matches": len(matches),
        "distance": pairs.distance[matched].sum(),
        "switches": int((changes.switch & follows if adjacent_only else changes.switch).sum()),
        "span": [*scene.times[:1].tolist(), *scene.times[-1:].tolist()],
        "clock": scene.clock,
    }


def summarize(tallies: Mapping[str, dict[str, Any]]) -> Scores:
    table = pd.DataFrame(list(tallies.values()), pd.Index(tallies, name="sequence"))
    spans, clocks = table.pop("span"), table.pop("clock")
    kinds = {clock for clock, span in zip(clocks, spans, strict=True) if span}
    if len(kinds) > 1:
        raise InputError(f"The sequences mix {' and '.join(sorted(kinds))} for their times.")
    clock = next(iter(kinds), NUMBERS)
    ranges = pd.DataFrame([_range(span, clock) for span in spans], table.index, dtype=object)
    overall = records(formula(table.groupby(np.zeros(len(table))).sum()))[0]
    return Scores(
        overall=overall | _range([time for span in spans for time in span], clock),
        classes=pd.DataFrame(index=pd.Index([], name="class")),
        sequences=formula(table).join(ranges),
    )


def formula(sums: pd.DataFrame) -> pd.DataFrame:
    misses, false = sums["truth"] - sums["matches"], sums["computed"] - sums["matches"]
    return pd.DataFrame(
        {
            "mota": 1 - ratio(misses + false + sums["switches"], sums["truth"]),
            "motp": ratio(sums["distance"], sums["matches"]),
            "num_misses": misses,
            "num_false_positives": false,
            "num_switches": sums["switches"],
        }
    )


def _range(times: list[Any], clock: str) -> dict[str, Any]:
    def shown(time: Any) -> Any:
        if clock == NUMBERS:
            return time
        return pd.Timestamp(time, tz="UTC" if clock == ZONED else None).isoformat()

    return (
        {"start": shown(min(times)), "end": shown(max(times))}
        if times
        else {"start": None, "end": None}
    )
