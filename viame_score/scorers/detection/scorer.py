"""Match boxes, and put together the counts, curves, names and measurements of the matches.

`overall` ignores classes ("found"), except for its `map` values ("found and named").
"""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core import threads
from viame_score.core.arrays import Array, Ints, Texts, texts
from viame_score.core.metrics import COUNT, HIGH, LOW, RATIO, Metrics
from viame_score.core.names import ALL, EVERYTHING
from viame_score.core.results import Scores, nested, records
from viame_score.core.sums import Sums, ratio
from viame_score.matching import coco
from viame_score.matching.errors import KINDS
from viame_score.matching.matches import Matches
from viame_score.matching.sizes import SIZES, size_bits
from viame_score.scene.geometry.overlaps import Overlaps
from viame_score.scene.problem import MatchProblem
from viame_score.scene.scene import Scene
from viame_score.scorers.base import (
    Context,
    Scorer,
    add_up,
    images_are_units,
    join_groups,
    split_groups,
)
from viame_score.scorers.detection import confusion, curves, diagnosis, measurements, places
from viame_score.scorers.detection.places import Places
from viame_score.scorers.detection.resampling import Animals, sample_of
from viame_score.scorers.steps import Steps

METRICS = Metrics().including(*(m.METRICS for m in (curves, confusion, diagnosis, measurements)))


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


@METRICS.formula("F1", RATIO, HIGH, "balance of precision and recall")
def f1(sums: Sums) -> Array:
    return ratio(2 * sums["matches"], sums["truth"] + sums["computed"])


@dataclass(frozen=True, kw_only=True)
class DetectionScores(Scores):
    curves: dict[str, pd.DataFrame]  # by class, and "(all)": threshold, precision, recall, f1
    confusion: pd.DataFrame
    # The rest go by each box's top class, even under `--per-class`.
    errors: dict[str, int]  # by kind
    error_costs: dict[str, float | None]  # the mAP that mending each kind would gain
    calibration: pd.DataFrame  # boxes, score and precision, in each tenth of score
    top_classes: pd.DataFrame  # ap, and the counts and ratios of `classes`
    steps: dict[str, Steps] = field(repr=False)  # by class and "(all)": of hits, and of boxes
    places: dict[str, Places] = field(repr=False)  # by sequence
    shown: Mapping[str, str] = field(repr=False)  # the folded names in those

    kept_top_n: dict[str, float | None] = field(repr=False)  # of guesses that reach the threshold
    has_lesser_guesses: bool

    @property
    def top_class_map(self) -> float:
        """The mAP that `error_costs` would add to. It is `map`, unless lesser guesses count."""
        return float(self.top_classes["ap"].mean())

    @property
    def lowest_score(self) -> float:
        return float(self.steps[EVERYTHING].score.min(initial=np.inf))

    @property
    def has_one_score(self) -> bool:
        """Then AP ranks nothing, and no threshold can be chosen."""
        return bool(self.steps[EVERYTHING].score.max(initial=-np.inf) == self.lowest_score)

    @property
    def has_several_classes(self) -> bool:
        return len(self.confusion) > 2

    def as_filtered(self) -> "DetectionScores":
        """As under DIVE's filter, which also takes a box's guesses that fail the threshold."""
        groups: Any = self.groups
        return replace(
            self,
            overall=self.overall | self.kept_top_n,
            groups={name: group.as_filtered() for name, group in groups.items()},
        )

    def class_confusion(self, name: str) -> pd.DataFrame:
        """The class with this `name` against `(none)`, from that class's own matching."""
        row = self.classes.reindex([name], fill_value=0)
        hits, misses, false_alarms = row[["tp", "fn", "fp"]].iloc[0]
        names = [name, self.confusion.index[-1]]
        cells = [[hits, misses], [false_alarms, 0]]
        return pd.DataFrame(cells, pd.Index(names, name="truth"), names)

    def to_dict(self) -> dict[str, Any]:
        """These scores as `results.json` holds them."""
        why = {"errors": self.errors, "error_costs": self.error_costs}
        return super().to_dict() | {"confusion": nested(self.confusion)} | why


@dataclass(frozen=True)
class _Tally:
    sums: Sums
    rankings: dict[str, curves.Ranking]  # by group
    animals: dict[str, Animals]  # likewise
    judged: dict[str, diagnosis.Judged]  # by class
    cells: confusion.CellCounts
    over_matches: dict[str, float]  # sums over the classless matches
    places: Places
    images: Texts | None  # of each frame, if the survey may be of stills; "" if it is not scored


def _tally(scene: Scene, matches: Matches) -> _Tally:
    settings, overall, classless = scene.settings, scene.overall, matches.detections
    by_class = scene.by_class if settings.per_class else scene.by_top_class
    whole = by_class.whole or by_class  # a crowd takes other boxes at each overlap
    least = settings.min_similarity
    matched = {least: matches.named if whole is scene.by_top_class else coco.match(whole, least)}
    matched |= coco.match_at_each(whole, curves.overlaps(settings)[1:])
    sizes = size_bits(scene, whole)
    animals = Animals(overall.truth.frame.astype(np.int32), sizes[0])
    return _Tally(
        sums=Sums.stack([count(overall, classless), count(by_class, matched[least])]),
        rankings=curves.rank(overall, {least: classless}, settings)
        | curves.rank(whole, matched, settings, sizes),
        animals={ALL: animals} | split_groups(animals, whole.truth.group, whole.groups),
        judged=diagnosis.judge(scene, matches.errors),
        cells=confusion.count_cells(scene, classless),
        over_matches=confusion.count_top_n(scene, classless) | measurements.sums(scene, classless),
        places=places.find(scene, matches),
        images=scene.image_keys() if scene.may_be_stills else None,
    )


def count(problem: MatchProblem, matched: Overlaps) -> Sums:
    """The boxes and the `matched` pairs in each group of a `problem`."""
    columns = {
        "truth": problem.total(problem.truth.group),
        "computed": problem.total(problem.computed.group),
        "matches": problem.total(problem.truth.group[matched.truth]),
    }
    return Sums(problem.groups, columns)


def _summarize(tallies: Mapping[str, _Tally], context: Context) -> DetectionScores:
    shown = context.shown
    cells, over_matches = confusion.CellCounts(), Counter[str]()
    for tally in tallies.values():
        cells.update(tally.cells)
        over_matches.update(tally.over_matches)
    matrix = confusion.matrix(cells, shown)
    counts = add_up({name: tally.sums for name, tally in tallies.items()}, METRICS, shown)

    by_image = images_are_units(context, len(tallies))
    units, groups = _joined(tallies, by_image, shown)
    everything, overlaps = shown[ALL], curves.overlaps(context.settings)

    def curve_for(name: str) -> curves.Curve:
        ranking, animals = groups[name]
        by_size = [int((animals.size_bits >> bit & 1).sum()) for bit in range(len(SIZES))]
        wanted = overlaps[:1] if name == everything else overlaps
        return curves.Curve.of(ranking, [len(animals), *by_size], wanted)

    curve_of = dict(zip(groups, threads.each(curve_for, groups), strict=True))
    peaks = pd.DataFrame([curve.peaks for curve in curve_of.values()], list(curve_of))
    peaks["ap50_95"] = [curve.coco["50_95"] for curve in curve_of.values()]

    judged = {shown[key]: rows for key, rows in join_groups(t.judged for t in tallies.values())}
    steps = {name: rows.steps() for name, rows in judged.items()}
    truth_counts = {name: curve_of[name].truth_count for name in judged}
    aps = threads.each(lambda name: diagnosis.mended_aps(judged[name], truth_counts[name]), judged)
    mended = pd.DataFrame(aps, list(judged), ["ap", *KINDS], float)
    bins, ece = diagnosis.calibration(judged.values())
    score, is_hit = groups[everything][0].at()
    return DetectionScores(
        overall={
            **curves.mean_aps([curve_of[name] for name in counts.classes.index]),
            **records(peaks.drop(columns="ap50_95").loc[[everything]])[0],
            **counts.overall,
            **confusion.top_n(over_matches, counts.overall["tp"]),
            "mcc": confusion.matthews(matrix),
            "ece": ece,
            **measurements.errors(over_matches),
        },
        classes=counts.classes.join(peaks)[["ap", *counts.classes, *peaks.columns[1:]]],
        sequences=counts.sequences,
        metrics=METRICS.including(curves.labelled_by_overlap(context.settings)),
        sums=counts.sums,
        sample=sample_of(groups, units, METRICS.formulas, by_image),
        curves={name: curve_of[name].points for name in (everything, *counts.classes.index)},
        confusion=matrix,
        errors=diagnosis.count_errors(judged.values()),
        error_costs=records(mended[list(KINDS)].sub(mended["ap"], axis=0).mean().to_frame().T)[0],
        calibration=bins,
        top_classes=_top_classes(steps, truth_counts).assign(ap=mended["ap"]),
        steps=steps | {everything: Steps.of_hits(score, is_hit)},
        places={name: tally.places for name, tally in tallies.items()},
        shown=shown,
        kept_top_n=confusion.top_n(over_matches, counts.overall["tp"], "kept "),
        has_lesser_guesses=over_matches["lesser guesses"] > 0,
    )


def _joined(
    tallies: Mapping[str, _Tally], by_image: bool, shown: Mapping[str, str]
) -> tuple[Texts, dict[str, tuple[curves.Ranking, Animals]]]:
    """The units' names; and each group's boxes and animals, whose frames now index the units."""
    units, rankings, animals = list[str](), [], []
    for name, tally in tallies.items():
        if by_image and tally.images is not None:
            unit_of: Callable[[Ints], Ints] = partial(
                np.take, len(units) + np.cumsum(tally.images != "") - 1
            )
            units += [f"{name}/{image}" for image in tally.images if image]
        else:
            unit_of = partial(np.full_like, fill_value=len(units))
            units.append(name)
        rankings.append({k: replace(r, frame=unit_of(r.frame)) for k, r in tally.rankings.items()})
        animals.append({k: replace(a, frame=unit_of(a.frame)) for k, a in tally.animals.items()})
    (everything, *classes), truth = join_groups(rankings), dict(join_groups(animals))
    keys, boxes = zip(*classes, everything, strict=True)
    ranked = zip(keys, threads.each(curves.Ranking.best_first, boxes), strict=True)
    return texts(units), {shown[key]: (ranking, truth[key]) for key, ranking in ranked}


def _top_classes(steps: Mapping[str, Steps], truth_counts: Mapping[str, int]) -> pd.DataFrame:
    hits, boxes = np.array([part.adds.sum(axis=0) for part in steps.values()], int).reshape(-1, 2).T
    truth = np.array(list(truth_counts.values()), int)
    sums = Sums([], {"matches": hits, "computed": boxes, "truth": truth})
    return pd.DataFrame(METRICS.evaluate(sums), pd.Index(list(steps), name="class"))


SCORER = Scorer("detections", _tally, _summarize, resampled=("precision", "recall", "f1", "map"))
