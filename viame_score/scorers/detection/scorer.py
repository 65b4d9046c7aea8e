"""Match boxes, and put together the counts, curves, names and measurements of the matches.

`overall` ignores classes ("found"), except for its `map` values ("found and named").
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core import threads
from viame_score.core.arrays import Array, Floats, Ints, Texts
from viame_score.core.metrics import COUNT, HIGH, LOW, RATIO, Metrics
from viame_score.core.names import EVERYTHING, NONE, SIDES
from viame_score.core.results import Figures, Scores, records
from viame_score.core.steps import Steps, StepsByClass
from viame_score.core.tally import Sums, Tally, added_by, ratio, stack, stack_each, take
from viame_score.matching import coco
from viame_score.matching.coco import SIZES, size_bits
from viame_score.matching.errors import KINDS, NO_ERROR
from viame_score.matching.matches import Matches
from viame_score.scene.geometry.boxes import Overlaps
from viame_score.scene.scene import MatchProblem, Scene
from viame_score.scorers.base import Context, Scorer, Tables, add_up
from viame_score.scorers.detection import confusion, curves, diagnosis, measurements
from viame_score.scorers.detection.curves import Curves
from viame_score.scorers.detection.resampling import sample_of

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


METRICS.describe("mean_f1", "Mean F1", RATIO, HIGH, "mean of the classes' F1: found and named")


@dataclass(frozen=True, kw_only=True)
class DetectionScores(Scores):
    """The larger tables are made when they are first asked for, as most groups' never are."""

    confusion_figures: Figures = field(repr=False)
    # These go by each box's top class, even under `--per-class`.
    errors: dict[str, int]  # by kind
    error_costs: dict[str, float | None]  # the mAP that mending each kind would gain
    calibration_figures: Figures = field(repr=False)
    top_class_figures: Figures = field(repr=False)
    kept_top_n: dict[str, float | None] = field(repr=False)  # of guesses that reach the threshold
    has_lesser_guesses: bool
    classless_curve: Curves = field(repr=False)
    class_curves: Curves = field(repr=False)
    top_steps: Mapping[str, Steps] = field(repr=False)  # by top class
    # By side: each box's class and length.
    lengths: dict[str, tuple[Texts, Floats]] = field(repr=False)
    recall_by_length: Sums = field(repr=False)

    @cached_property
    def curves(self) -> dict[str, pd.DataFrame]:
        """For "(all)" and each class: threshold, precision, recall and f1."""
        *truths, every_truth = self.totals["truth"]
        tables = {EVERYTHING: curves.points(self.classless_curve.steps(0), every_truth)}
        for code, name in enumerate(self.classes.index):
            tables[name] = curves.points(self.class_curves.steps(code), truths[code])
        return tables

    @cached_property
    def steps(self) -> dict[str, Steps]:
        """By top class and "(all)": of hits, and of boxes."""
        return {**self.top_steps, EVERYTHING: self.classless_curve.steps(0)}

    @cached_property
    def confusion(self) -> pd.DataFrame:
        return self.confusion_figures.frame.rename_axis(columns="computed")

    @property
    def calibration(self) -> pd.DataFrame:
        """The boxes, score and precision in each tenth of score."""
        return self.calibration_figures.frame

    @property
    def top_classes(self) -> pd.DataFrame:
        """AP, and the counts and ratios of `classes`."""
        return self.top_class_figures.frame

    @property
    def top_class_map(self) -> float:
        """The mAP that `error_costs` would add to. It is `map`, unless lesser guesses count."""
        return float(self.top_classes["ap"].mean())

    @property
    def lowest_score(self) -> float:
        return float(self.classless_curve.of_class(0)["score"].min(initial=np.inf))

    @property
    def has_one_score(self) -> bool:
        """Then AP ranks nothing, and no threshold can be chosen."""
        highest = self.classless_curve.of_class(0)["score"].max(initial=-np.inf)
        return bool(highest == self.lowest_score)

    @property
    def has_several_classes(self) -> bool:
        return len(self.confusion_figures.columns) > 2

    def as_filtered(self) -> DetectionScores:
        """As under DIVE's filter, which also takes a box's guesses that fail the threshold."""
        groups: Any = self.groups
        return replace(
            self,
            overall=self.overall | self.kept_top_n,
            groups={name: cell.as_filtered() for name, cell in groups.items()},
        )

    def class_confusion(self, name: str) -> pd.DataFrame:
        """One class against `(none)`, from that class's own matching."""
        columns, is_own = self.class_figures.columns, self.classes.index == name
        hits, misses, false_alarms = (columns[key][is_own].sum() for key in ("tp", "fn", "fp"))
        names = [name, self.confusion.index[-1]]
        cells = [[hits, misses], [false_alarms, 0]]
        return pd.DataFrame(cells, pd.Index(names, name="truth"), names)

    def to_dict(self, by_sequence: bool = True) -> dict[str, Any]:
        why = {"errors": self.errors, "error_costs": self.error_costs}
        return super().to_dict(by_sequence) | {"confusion": self.confusion_figures.nested()} | why


def _tally(scene: Scene, matches: Matches) -> Tables:
    overall, classless = scene.overall, matches.detections
    boxes, flags = curves.rank(scene, overall, {scene.settings.min_similarity: classless})
    tables = stack_each(_of_classes(scene, matches, problem) for problem in scene.bands())
    tables |= {
        "sums": stack([count(overall, classless), tables["sums"]]),
        "top sums": count(scene.by_top_class, matches.named),
        "classless boxes": boxes,
        "classless flags": flags,
        "judged": diagnosis.judge(scene, matches.errors),
        "confusion": confusion.count_cells(scene, classless),
        "matches": {
            **confusion.count_top_n(scene, classless),
            **measurements.sums(scene, classless),
        },
        **measurements.length_tables(scene, classless),
    }
    if scene.may_be_stills:
        tables["frames"] = {"sequence": scene.frames.sequence, "key": scene.image_keys()}
    return tables


def _of_classes(scene: Scene, matches: Matches, problem: MatchProblem) -> Tables:
    least, *coco_overlaps = curves.thresholds_of(scene.settings)
    whole = problem.whole or problem  # a crowd takes other boxes at each overlap
    matched = {least: matches.named if whole is scene.by_top_class else coco.match(whole, least)}
    matched |= coco.match_at_each(whole, coco_overlaps)
    sizes = size_bits(scene, whole)
    boxes, flags = curves.rank(scene, whole, matched, sizes)
    animals = {"frame": scene.frame_in_sequence[whole.truth.frame], "size_bits": sizes[0]}
    return {
        "sums": count(problem, matched[least]),
        "boxes": boxes,
        "flags": flags,
        "animals": whole.keys(whole.truth.cell) | animals,
    }


def count(problem: MatchProblem, matched: Overlaps) -> Sums:
    """Count each cell's true boxes, computed boxes and matches."""
    return problem.keys() | {
        "truth": problem.total(problem.truth.cell),
        "computed": problem.total(problem.computed.cell),
        "matches": problem.total(problem.truth.cell[matched.truth]),
    }


def _class_curves(
    tally: Tally, labels: Ints, truth: Ints, context: Context
) -> tuple[Curves, dict[str, Floats], dict[str, Floats]]:
    """The curves, their peaks, and each class's share of the overall figures."""
    settings, animals = context.settings, tally["animals"]
    found = Curves(
        tally["boxes"], tally["flags"], labels, truth, len(curves.thresholds_of(settings))
    )
    by_size = []
    for bit in range(len(SIZES)):
        of_size = animals["label"][animals["size_bits"] >> bit & 1 > 0]
        by_size.append(np.bincount(of_size, minlength=len(tally.keys))[labels])
    peaks = found.peaks(by_pycocotools=not context.is_group)
    return found, peaks, {"map": peaks["ap"]} | curves.coco_figures(found, by_size, settings)


def _classless_curve(
    tally: Tally, labels: Ints, truth: Ints, context: Context
) -> tuple[Curves, dict[str, Floats]]:
    found = Curves(tally["classless boxes"], tally["classless flags"], labels, truth)
    return found, found.peaks(by_pycocotools=not context.is_group)


def _summarize(tally: Tally, context: Context) -> DetectionScores:
    names, counts = context.names(tally), add_up(tally, METRICS, context)
    matrix = confusion.matrix(tally["confusion"], names, context.shown[NONE])
    over_matches = {name: float(column.sum()) for name, column in tally["matches"].items()}
    assert counts.sample

    labels, truth = counts.totals["label"], counts.totals["truth"]
    top_labels, top_totals = added_by(tally["top sums"]["label"], tally["top sums"])

    # The curves: of each class, whatever the class, and by top class with each error mended.
    (by_class, peaks, of_classes), (classless, overall_peaks), (plain, *oracle) = threads.together(
        lambda: _class_curves(tally, labels[:-1], truth[:-1], context),
        lambda: _classless_curve(tally, labels[-1:], truth[-1:], context),
        lambda: diagnosis.oracle_aps(tally["judged"], top_labels, top_totals["truth"]),
        is_worth_it=not context.is_group,
    )
    boxes = take(tally["judged"], ~tally["judged"]["is_gain"])
    is_hit = boxes["kind"] == NO_ERROR
    bins, ece = diagnosis.calibration(boxes["score"], is_hit)
    top_steps = {"label": boxes["label"], **Steps.of_hits(boxes["score"], is_hit).columns}

    columns = {"ap": peaks["ap"], **counts.class_figures.columns, **peaks}
    means = measurements.mean_lengths(tally, labels[:-1])
    return DetectionScores(
        overall={
            **{key: curves.mean_of_defined(values) for key, values in of_classes.items()},
            **records(overall_peaks)[0],
            **counts.overall,
            "mean_f1": curves.mean_of_defined(counts.class_figures.columns["f1"][truth[:-1] > 0]),
            **confusion.top_n(over_matches, counts.overall["tp"]),
            "mcc": confusion.matthews(matrix),
            "ece": ece,
            **measurements.errors(over_matches),
            **records(means)[-1],
        },
        class_figures=counts.class_figures.with_columns(
            columns
            | {"ap50_95": of_classes["map50_95"]}
            | measurements.by_class(tally["length pairs"], labels[:-1])
            | take(means, slice(-1))
        ),
        sequence_figures=counts.sequence_figures,
        metrics=METRICS.including(measurements.MEANS, curves.labelled_by_overlap(context.settings)),
        totals=counts.totals,
        sample=sample_of(tally, by_class, classless, counts.sample, context),
        confusion_figures=matrix,
        errors=diagnosis.count_errors(tally["judged"]),
        error_costs={
            k: curves.mean_of_defined(ap - plain) for k, ap in zip(KINDS, oracle, strict=True)
        },
        calibration_figures=bins,
        top_class_figures=Figures(
            {"class": names[top_labels]}, METRICS.evaluate(top_totals) | {"ap": plain}
        ),
        kept_top_n=confusion.top_n(over_matches, counts.overall["tp"], "kept "),
        has_lesser_guesses=over_matches["lesser_guesses"] > 0,
        classless_curve=classless,
        class_curves=by_class,
        top_steps=StepsByClass(top_steps, names, top_labels),
        lengths={
            s: (names[tally[f"{s} lengths"]["label"]], tally[f"{s} lengths"]["length"])
            for s in SIDES
        },
        recall_by_length=measurements.recall_by_length(tally["truth lengths"]),
    )


SCORER = Scorer(
    "detections",
    _tally,
    _summarize,
    resampled=("precision", "recall", "f1", "map", "mean_f1", "map50_95"),
)
