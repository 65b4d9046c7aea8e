"""`sweep`: each class's best threshold, found exactly. Its values equal `mot --per-class`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...columns import Columns, Floats, Ints, dense, lookup, split_by
from ...errors import listing
from ...results import Scores
from ...scene.scene import Scene
from ...settings import Settings
from ..base import Context, Scorer, join_groups
from ..mot.links import Links
from . import clear_replay, identity_replay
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
    "none": lambda at: np.nan,
}


@dataclass(frozen=True, kw_only=True)
class SweepScores(Scores):
    curves: dict[str, pd.DataFrame]  # by class: threshold, score, idf1, mota at every cut
    grid: pd.DataFrame  # idf1 and mota by class and evenly spaced threshold
    filters: dict[str, float] | None  # DIVE's confidenceFilters

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"confidence_filters": self.filters}


@dataclass(frozen=True)
class Steps(Columns):
    score: Floats
    adds: Ints  # columns: boxes kept, matches, switches, IDTP


@dataclass(frozen=True)
class Tally:
    truth: dict[str, int]
    steps: dict[str, Steps]


def tally(scene: Scene) -> Tally:
    view = scene.by_class
    found, links = view.computed, Links.of(scene, view)
    cut = dense(np.unique(-found.score, return_inverse=True)[1], found.group)
    kept = np.bincount(cut)
    own_cut = cut[links.computed]
    changes = (
        *clear_replay.replay(links, own_cut, view.place),
        identity_replay.replay(links, own_cut),
    )
    adds = np.column_stack([kept, *(np.pad(own, (0, len(kept) - len(own))) for own in changes)])
    steps = Steps(lookup(cut, found.score), adds.astype(np.int32))
    members = split_by(lookup(cut, found.group), len(view.groups))
    return Tally(
        truth=dict(zip(view.groups, view.total(view.truth.group).tolist(), strict=True)),
        steps={group: steps[rows] for group, rows in zip(view.groups, members, strict=True)},
    )


def summarize(tallies: dict[str, Tally], context: Context) -> SweepScores:
    settings = context.settings
    grid = np.arange(settings.sweep_interval) / settings.sweep_interval
    rows, curves, sampled, filters, untuned = {}, {}, {}, {}, []
    for key, steps in join_groups(part.steps for part in tallies.values()):
        name = context.shown[key]
        truth = sum(part.truth.get(key, 0) for part in tallies.values())
        if not truth:
            rows[name] = dict.fromkeys(METRICS, np.nan)
            untuned.append(name)
            continue
        cuts = Cuts.of(steps.score, steps.adds)
        curve = _curve(cuts, truth, settings)
        rows[name] = _choose(curve, cuts, settings)
        curves[name] = curve.drop(columns="f1")
        sampled[name] = curve[["idf1", "mota"]].iloc[cuts.at(grid)].set_axis(grid)
        filters[key] = rows[name]["filter"]

    config = None if settings.filter_estimator == "none" else _confidence_filters(filters, context)
    nothing = pd.DataFrame(columns=["idf1", "mota"])
    notes = [
        f"Without truth, these classes are left to the default filter: {listing(untuned, 30)}."
    ]
    return SweepScores(
        overall={"default_filter": config["default"] if config else None},
        classes=pd.DataFrame(
            list(rows.values()), pd.Index(rows, name="class"), list(METRICS), float
        ),
        sequences=pd.DataFrame(index=pd.Index([], name="sequence")),
        curves=curves,
        grid=pd.concat(sampled or {"": nothing}, names=["class", "threshold"]),
        filters=config,
        notes=notes if untuned else [],
    )


def _curve(cuts: Cuts, truth: int, settings: Settings) -> pd.DataFrame:
    kept, matches, switches, idtp = cuts.totals.T
    thresholds = cuts.thresholds(settings.threshold)
    return pd.DataFrame(
        {
            "threshold": thresholds,
            "score": np.append(thresholds[0], cuts.scores),  # the lowest that is kept
            "idf1": 2 * idtp / (truth + kept),
            "mota": (2 * matches - kept - switches) / truth,
            "f1": 2 * matches / (truth + kept),
        }
    )


def _choose(curve: pd.DataFrame, cuts: Cuts, settings: Settings) -> dict[str, float]:
    peaks = {key: curve.iloc[best(curve[key].to_numpy())] for key in ("idf1", "mota", "f1")}
    at = {key: float(peak["threshold"]) for key, peak in peaks.items()}
    chosen = ESTIMATORS[settings.filter_estimator](at)
    if settings.threshold is not None and chosen < settings.threshold:
        chosen = settings.threshold
    there = curve.iloc[int(cuts.at(chosen))] * (np.nan if np.isnan(chosen) else 1)
    values = (peaks["idf1"]["idf1"], at["idf1"], peaks["mota"]["mota"], at["mota"], chosen)
    return dict(zip(METRICS, (*values, there["idf1"], there["mota"]), strict=True))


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
