"""Match boxes, and put together the counts, curves, names and measurements of the matches.

`overall` ignores classes ("found"), except for its `map` values ("found and named").
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from viame_score.core.arrays import Array
from viame_score.core.metrics import COUNT, HIGH, LOW, RATIO, Metrics
from viame_score.core.names import ALL
from viame_score.core.results import Scores, nested, records
from viame_score.core.sums import Sums, ratio
from viame_score.matching import coco
from viame_score.matching.matches import Matches
from viame_score.scene.geometry.overlaps import Overlaps
from viame_score.scene.problem import MatchProblem
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, Scorer, add_up, join_groups
from viame_score.scorers.detection import confusion, curves, measurements

METRICS = Metrics().including(curves.METRICS, confusion.METRICS, measurements.METRICS)


@METRICS.formula("Found", COUNT, HIGH, "true boxes that were matched")
def tp(sums: Sums) -> Array:
    return sums["matches"]


@METRICS.formula("False alarms", COUNT, LOW, "computed boxes that were not matched")
def fp(sums: Sums) -> Array:
    return sums["computed"] - sums["matches"]


@METRICS.formula("Missed", COUNT, LOW, "true boxes that were not matched")
def fn(sums: Sums) -> Array:
    return sums["truth"] - sums["matches"]


@METRICS.formula("Precision", RATIO, HIGH, "share of computed boxes that are real")
def precision(sums: Sums) -> Array:
    return ratio(sums["matches"], sums["computed"])


@METRICS.formula("Recall", RATIO, HIGH, "share of true boxes that were found")
def recall(sums: Sums) -> Array:
    return ratio(sums["matches"], sums["truth"])


@dataclass(frozen=True, kw_only=True)
class DetectionScores(Scores):
    curves: dict[str, pd.DataFrame]  # by class, and "(all)": threshold, precision, recall, f1
    confusion: pd.DataFrame

    def class_confusion(self, name: str) -> pd.DataFrame:
        """The class with this `name` against `(none)`, from that class's own matching."""
        row = self.classes.reindex([name], fill_value=0)
        hits, misses, false_alarms = row[["tp", "fn", "fp"]].iloc[0]
        names = [name, self.confusion.index[-1]]
        cells = [[hits, misses], [false_alarms, 0]]
        return pd.DataFrame(cells, pd.Index(names, name="truth"), names)

    def to_dict(self) -> dict[str, Any]:
        """These scores as `results.json` holds them."""
        return super().to_dict() | {"confusion": nested(self.confusion)}


@dataclass(frozen=True)
class _Tally:
    sums: Sums
    rankings: dict[str, curves.Ranking]  # by group
    cells: confusion.CellCounts
    over_matches: dict[str, float]  # sums over the classless matches


def _tally(scene: Scene, matches: Matches) -> _Tally:
    settings, overall, classless = scene.settings, scene.overall, matches.detections
    by_class = scene.by_class if settings.per_class else scene.by_top_class
    whole = by_class.whole or by_class  # a crowd takes other boxes at each overlap
    matched = {least: coco.match(whole, least) for least in curves.overlaps(settings)}
    least = settings.min_similarity
    return _Tally(
        sums=Sums.stack([_count(overall, classless), _count(by_class, matched[least])]),
        rankings=curves.rank(overall, {least: classless}, settings)
        | curves.rank(whole, matched, settings),
        cells=confusion.count_cells(scene, classless),
        over_matches=confusion.count_top_n(scene, classless) | measurements.sums(scene, classless),
    )


def _count(problem: MatchProblem, matched: Overlaps) -> Sums:
    columns = {
        "truth": problem.total(problem.truth.group),
        "computed": problem.total(problem.computed.group),
        "matches": problem.total(problem.truth.group[matched.truth]),
    }
    return Sums(problem.groups, columns)


def _summarize(tallies: Mapping[str, _Tally], context: Context) -> DetectionScores:
    cells, over_matches = confusion.CellCounts(), Counter[str]()
    for tally in tallies.values():
        cells.update(tally.cells)
        over_matches.update(tally.over_matches)
    matrix = confusion.matrix(cells, context.shown)
    counts = add_up({name: tally.sums for name, tally in tallies.items()}, METRICS, context.shown)

    truth_counts = (counts.classes["tp"] + counts.classes["fn"]).to_dict()
    truth_counts[context.shown[ALL]] = counts.overall["tp"] + counts.overall["fn"]
    overlaps = curves.overlaps(context.settings)
    curve_of = {}
    for key, ranking in join_groups(tally.rankings for tally in tallies.values()):
        name = context.shown[key]
        overlap_count = 1 if key == ALL else len(overlaps)
        curve_of[name] = curves.Curve.of(ranking, truth_counts[name], overlap_count)

    peaks = pd.DataFrame([curve.peaks for curve in curve_of.values()], list(curve_of))
    with_truth = [curve_of[name] for name in counts.classes.index if truth_counts[name]]
    return DetectionScores(
        overall={
            **curves.mean_aps(with_truth, overlaps),
            **records(peaks.loc[[context.shown[ALL]]])[0],
            **counts.overall,
            **confusion.top_n(over_matches, counts.overall["tp"]),
            "mcc": confusion.matthews(matrix),
            **measurements.errors(over_matches),
        },
        classes=counts.classes.join(peaks)[["ap", *counts.classes, "max_f1", "max_f1_threshold"]],
        sequences=counts.sequences,
        metrics=METRICS,
        sums=counts.sums,
        curves={name: curve.points for name, curve in curve_of.items()},
        confusion=matrix,
    )


SCORER = Scorer("detections", _tally, _summarize, resampled=("precision", "recall"))
