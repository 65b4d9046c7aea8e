"""`prc`: precision, recall, AP and the confusion matrix, by COCO's matching.

`overall` ignores classes ("found"), except for its `map` values ("found and named").
"""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...names import ALL
from ...results import Scores, nested, records
from ...scene.overlaps import Overlaps
from ...scene.scene import Scene, View
from ...settings import Settings
from ..base import Context, Scorer, add_up, as_sums, join_groups, ratio
from . import coco, confusion, curves, measurements


@dataclass(frozen=True, kw_only=True)
class DetectionScores(Scores):
    curves: dict[str, pd.DataFrame]  # by class, and "(all)": threshold, precision, recall, f1
    confusion: pd.DataFrame

    def class_confusion(self, name: str) -> pd.DataFrame:
        """One class against `(none)`, from that class's own matching."""
        tp, fn, fp = self.classes[["tp", "fn", "fp"]].reindex([name], fill_value=0).iloc[0]
        names = [name, self.confusion.index[-1]]
        return pd.DataFrame([[tp, fn], [fp, 0]], pd.Index(names, name="truth"), names)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"confusion": nested(self.confusion)}


@dataclass(frozen=True)
class Tally:
    sums: pd.DataFrame
    rankings: dict[str, curves.Ranking]
    cells: confusion.Cells
    over_pairs: dict[str, Any]  # sums over the classless matches


def tally(scene: Scene) -> Tally:
    overall = scene.overall
    by_class = scene.by_class if scene.settings.per_class else scene.by_top_class
    matches = match(overall, overall.gate)
    class_matches = [match(by_class, gate) for gate in _gates(scene.settings)]
    return Tally(
        sums=as_sums([_count(overall, matches), _count(by_class, class_matches[0])]),
        rankings=curves.rank(overall, [matches.computed])
        | curves.rank(by_class, [pairs.computed for pairs in class_matches]),
        cells=confusion.count_cells(scene, matches),
        over_pairs=confusion.count_top_n(scene, matches) | measurements.sums(scene, matches),
    )


def match(view: View, gate: float) -> Overlaps:
    pairs = view.overlaps[view.overlaps.similarity >= gate]
    return pairs[coco.match(view, pairs)]


def summarize(tallies: dict[str, Tally], context: Context) -> DetectionScores:
    cells, over_pairs = confusion.Cells(), Counter[str]()
    for part in tallies.values():
        cells.update(part.cells)
        over_pairs.update(part.over_pairs)
    matrix = confusion.matrix(cells, context.shown)
    counts = add_up({name: part.sums for name, part in tallies.items()}, formula, context)

    gates = _gates(context.settings)
    truth = (counts.classes["tp"] + counts.classes["fn"]).to_dict()
    truth[context.shown[ALL]] = counts.overall["tp"] + counts.overall["fn"]
    points, best, aps = {}, {}, {}
    for key, joined in join_groups(part.rankings for part in tallies.values()):
        name, ranking = context.shown[key], joined.best_first()
        points[name] = curves.curve(ranking, truth[name])
        aps[name] = curves.average_precisions(ranking, truth[name], 1 if key == ALL else len(gates))
        best[name] = (aps[name][0], *curves.best_f1(points[name], truth[name]))
    ranked = pd.DataFrame.from_dict(best, "index", columns=["ap", "max_f1", "max_f1_threshold"])

    classes = counts.classes.join(ranked)
    matched = counts.overall["tp"]
    overall = {
        **_means([aps[name] for name in classes.index if truth[name]], gates),
        **records(ranked.iloc[:1])[0],
        **counts.overall,
        **{
            f"top{n}": over_pairs[f"top{n}"] / matched if matched else None for n in confusion.TOP_N
        },
        "mcc": confusion.matthews(matrix),
        **measurements.errors(over_pairs),
    }
    return DetectionScores(
        overall=overall,
        classes=classes[["ap", *counts.classes, "max_f1", "max_f1_threshold"]],
        sequences=counts.sequences,
        sums=counts.sums,
        curves=points,
        confusion=matrix,
    )


def formula(sums: pd.DataFrame) -> pd.DataFrame:
    tp = sums["tp"]
    return pd.DataFrame(
        {
            "tp": tp,
            "fp": sums["computed"] - tp,
            "fn": sums["truth"] - tp,
            "precision": ratio(tp, sums["computed"]),
            "recall": ratio(tp, sums["truth"]),
        }
    )


def _gates(settings: Settings) -> list[float]:
    """The user's gate, then those of COCO's that differ from it."""
    others = curves.COCO_GATES if settings.matches_by_overlap else []
    return list(dict.fromkeys([settings.gate, *others]))


def _count(view: View, matches: Overlaps) -> tuple[View, dict[str, Any]]:
    return view, {
        "truth": view.total(view.truth.group),
        "computed": view.total(view.computed.group),
        "tp": view.total(view.truth.group[matches.truth]),
    }


def _means(class_aps: list[list[float]], gates: list[float]) -> dict[str, float | None]:
    mean = dict(zip(gates, np.mean(class_aps, axis=0).tolist(), strict=True)) if class_aps else {}
    over_gates = [mean[gate] for gate in curves.COCO_GATES if gate in mean]
    return {
        "map": mean.get(gates[0]),
        "map75": mean.get(0.75),
        "map50_95": float(np.mean(over_gates)) if over_gates else None,
    }


SCORER = Scorer(
    "detection", "detections", tally, summarize, formula=formula, resampled=("precision", "recall")
)
