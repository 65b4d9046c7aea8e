"""`sweep`: each class's best threshold, found exactly. Its values equal `mot --per-class`."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...columns import Columns, Floats, Ints, count_of, dense, lookup, split_by
from ...errors import listing
from ...results import Scores
from ...scene.scene import Scene, View
from ...settings import Settings
from ..base import Context, Scorer, join_groups
from ..counts import true_maxn
from ..mot.links import Links
from . import clear_replay, count_replay, identity_replay
from .cuts import Cuts, best

METRICS = ("idf1", "idf1_thresh", "mota", "mota_thresh", "filter", "filter_idf1", "filter_mota")
# Each estimator's filter, from the threshold that is best for each measure.
ESTIMATORS: dict[str, Callable[[dict[str, float]], float]] = {
    "min": lambda at: min(at["idf1"], at["mota"]),
    "avg": lambda at: _mean(at),
    "avg_minus_1p": lambda at: max(_mean(at, less=0.01), 0.0),
    "idf1": lambda at: at["idf1"],
    "mota": lambda at: at["mota"],
    "f1": lambda at: at["f1"],
    "count": lambda at: at["count"],
    "none": lambda at: np.nan,
}


@dataclass(frozen=True, kw_only=True)
class SweepScores(Scores):
    curves: dict[str, pd.DataFrame]  # by class: threshold, score, idf1, mota, f1 at every cut
    count_curves: dict[str, pd.DataFrame]  # likewise count_error, for the `count` estimator
    grid: pd.DataFrame  # the same values by class and evenly spaced threshold
    filters: dict[str, float] | None  # DIVE's confidenceFilters

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"confidence_filters": self.filters}


@dataclass(frozen=True)
class Steps(Columns):
    score: Floats
    adds: Ints  # a column for each total


_NO_STEPS = Steps(np.zeros(0), np.zeros((0, 1), np.int32))


@dataclass(frozen=True)
class Tally:
    truth: dict[str, int]  # boxes
    steps: dict[str, Steps]  # of boxes kept, matches, switches and IDTP
    maxn: dict[str, int]  # the truth's; this and the next only for the `count` estimator
    count_steps: dict[str, Steps]  # of the error in MaxN


def tally(scene: Scene) -> Tally:
    view = scene.by_class
    links, cut = Links.of(scene, view), _cuts(view)
    own_cut = cut[links.computed]
    changes = (
        np.bincount(cut),
        *clear_replay.replay(links, own_cut, view.place),
        identity_replay.replay(links, own_cut),
    )
    truth = dict(zip(view.groups, view.total(view.truth.group).tolist(), strict=True))
    if scene.settings.filter_estimator != "count":
        return Tally(truth, _steps(view, cut, changes), {}, {})
    top, maxn = scene.by_top_class, true_maxn(scene)
    top_cut = _cuts(top)
    errors = count_replay.replay(top, np.array([maxn.get(key, 0) for key in top.groups], np.int64))
    count_steps = _steps(top, top_cut, [np.bincount(top_cut, errors)])
    return Tally(truth, _steps(view, cut, changes), maxn, count_steps)


def summarize(tallies: dict[str, Tally], context: Context) -> SweepScores:
    settings, parts = context.settings, tallies.values()
    grid = np.arange(settings.sweep_interval) / settings.sweep_interval
    truth, maxn = Counter[str](), Counter[str]()
    for part in parts:
        truth.update(part.truth)
        maxn.update(part.maxn)
    steps = dict(join_groups(part.steps for part in parts))
    count_steps = dict(join_groups(part.count_steps for part in parts))

    rows, curves, count_curves, sampled, filters = {}, {}, {}, {}, {}
    for key in sorted({*steps, *maxn}):
        name, own = context.shown[key], {}
        if truth[key]:
            own["tracks"] = curves[name] = _curve(steps[key], truth[key], settings)
        if maxn[key]:
            top, every = (found.get(key, _NO_STEPS) for found in (count_steps, steps))
            own["counts"] = count_curves[name] = _count_curve(top, every, maxn[key], settings)
            # Over all sequences, so that no threshold can change the denominator.
            own["counts"]["count_error"] /= len(parts)
        rows[name] = _choose(own, settings) if own else {}
        if own:
            sampled[name] = pd.concat([_values_at(c, grid) for c in own.values()], axis=1)
            filters[key] = rows[name]["filter"]

    config = None if settings.filter_estimator == "none" else _confidence_filters(filters, context)
    columns = [*METRICS, "filter_count_error"] if settings.filter_estimator == "count" else METRICS
    untuned = listing([name for name, row in rows.items() if not row], 30)
    nothing = pd.DataFrame(columns=["idf1", "mota"])
    return SweepScores(
        overall={"default_filter": config["default"] if config else None},
        classes=pd.DataFrame(list(rows.values()), pd.Index(rows, name="class"), columns, float),
        sequences=pd.DataFrame(index=pd.Index([], name="sequence")),
        curves=curves,
        count_curves=count_curves,
        grid=pd.concat(sampled or {"": nothing}, names=["class", "threshold"]),
        filters=config,
        notes=[f"Without truth, these classes are left to the default filter: {untuned}."]
        * bool(untuned),
    )


def _cuts(view: View) -> Ints:
    """Number each computed box by its class and score, best first."""
    return dense(np.unique(-view.computed.score, return_inverse=True)[1], view.computed.group)


def _steps(view: View, cut: Ints, changes: Sequence[Ints]) -> dict[str, Steps]:
    adds = np.column_stack([np.pad(own, (0, count_of(cut) - len(own))) for own in changes])
    steps = Steps(lookup(cut, view.computed.score), adds.astype(np.int32))
    members = split_by(lookup(cut, view.computed.group), len(view.groups))
    return {group: steps[rows] for group, rows in zip(view.groups, members, strict=True)}


def _curve(steps: Steps, truth: int, settings: Settings) -> pd.DataFrame:
    cuts = Cuts.of(steps.score, steps.adds)
    kept, matches, switches, idtp = cuts.totals.T
    return cuts.table(settings.threshold).assign(
        idf1=2 * idtp / (truth + kept),
        mota=(2 * matches - kept - switches) / truth,
        f1=2 * matches / (truth + kept),
    )


def _count_curve(top: Steps, every: Steps, maxn: int, settings: Settings) -> pd.DataFrame:
    """The total error at each cut through the `top` class scores.

    DIVE renames a failing track after any lesser pair that passes, so a threshold reaches only
    halfway to the next of `every` score of the class.
    """
    cuts, finer = Cuts.of(top.score, top.adds), Cuts.of(every.score, every.adds)
    same = np.append(0, np.searchsorted(-finer.scores, -cuts.scores, side="right"))
    table = finer.table(settings.threshold).iloc[same].reset_index(drop=True)
    return table.assign(count_error=maxn + cuts.totals[:, 0])


def _choose(curves: dict[str, pd.DataFrame], settings: Settings) -> dict[str, float]:
    row, at = dict[str, float](), dict[str, float]()
    if (curve := curves.get("tracks")) is not None:
        for key in ("idf1", "mota", "f1"):
            peak = curve.iloc[best(curve[key].to_numpy())]
            at[key] = float(peak["threshold"])
            row |= {key: peak[key], f"{key}_thresh": at[key]}
    if (curve := curves.get("counts")) is not None:
        at["count"] = float(curve["threshold"].iloc[best(-curve["count_error"].to_numpy())])
    chosen = ESTIMATORS[settings.filter_estimator](at)
    if settings.threshold is not None and chosen < settings.threshold:
        chosen = settings.threshold
    for curve in () if np.isnan(chosen) else curves.values():
        row |= _values_at(curve, np.array([chosen])).iloc[0].add_prefix("filter_").to_dict()
    return row | {"filter": chosen}


def _values_at(curve: pd.DataFrame, thresholds: Floats) -> pd.DataFrame:
    cut = np.searchsorted(-curve["score"].to_numpy()[1:], -thresholds, side="right")
    return curve.filter(["idf1", "mota", "count_error"]).iloc[cut].set_axis(thresholds)


def _mean(at: dict[str, float], less: float = 0.0) -> float:
    mean = at["idf1"] / 2 + at["mota"] / 2
    return mean if at["idf1"] == at["mota"] and not less else round(mean - less, 12)


def _confidence_filters(filters: dict[str, float], context: Context) -> dict[str, float]:
    """DIVE compares names exactly, so each spelling in the computed files needs its own entry.

    Older versions of DIVE never go below `default`, so that must be the lowest value.
    """
    earlier = context.rules.filter
    config = {
        spelling: max(value, earlier.threshold(spelling)) if earlier else value
        for key, value in filters.items()
        for spelling in context.spellings.get(key, ())
    }
    return config | {"default": min(config.values(), default=0.0)}


SCORER = Scorer("sweep", "tracks", tally, summarize)
