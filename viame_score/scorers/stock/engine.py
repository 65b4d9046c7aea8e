"""Which stock scorer takes each mode, what it is handed, and what it gives back under our keys.

The libraries give the overall values and each class's. What they do not compute, such as the rows
by sequence, the intervals and the kinds of error, stays as the built-in engine has it.
"""

import hashlib
import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from viame_score.core import limits
from viame_score.core.arrays import group_codes, scatter, split_by
from viame_score.core.errors import counted, listing
from viame_score.core.names import EVERYTHING
from viame_score.core.results import Scores, records
from viame_score.core.tally import Tally, take
from viame_score.matching.coco import SIZES
from viame_score.scene.scene import MatchProblem, Scene
from viame_score.scorers import kwant_programs, roc
from viame_score.scorers.base import Context
from viame_score.scorers.detection import scorer as detection
from viame_score.scorers.detection.curves import (
    COCO_OVERLAPS,
    mean_of_defined,
    thresholds_of,
)
from viame_score.scorers.kwant import as_asked
from viame_score.scorers.stock import adapters, handover, libraries

TOLERANCE = 1e-8  # above the cost that settles ties
PRINTED_TOLERANCE = 1e-5  # KWANT prints six digits

Values = dict[str, dict[str, Any]]  # by class or "(all)", and then by key
# Shows the items' progress, given a title and their number.
Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]


class Stock(NamedTuple):
    name: str
    problems: Callable[[Scene], list[MatchProblem]]
    is_program: bool = False

    @property
    def tolerance(self) -> float:
        return PRINTED_TOLERANCE if self.is_program else TOLERANCE


STOCK = {
    "prc": Stock(
        "pycocotools", lambda s: [p.whole or p for p in (s.overall, detection.class_problem(s))]
    ),
    "mot": Stock("motmetrics", lambda scene: scene.problems),
    "kwant": Stock("score_tracks", lambda scene: as_asked(scene).problems, is_program=True),
    "roc": Stock("score_events", lambda scene: scene.problems, is_program=True),
}


def obstacle(mode: str, tally: Tally, context: Context) -> str | None:
    """Why a mode's stock scorer cannot take a job, if it cannot."""
    stock, settings = STOCK[mode], context.settings
    if stock.is_program and settings.match != "iou":
        return f"KWANT's programs cannot use --match {settings.match}"
    if stock.is_program and not kwant_programs.find(stock.name, settings):
        return kwant_programs.absence(stock.name, settings)

    sides = [tally[side] for side in handover.SIDES]
    amounts = {
        "boxes": (sum(len(side["label"]) for side in sides), limits.STOCK_BOXES),
        "pairs of boxes on one frame": (handover.pairs_on_frames(tally), limits.STOCK_PAIRS),
    }
    if mode == "prc":
        cells = len(tally["all frames"]["name"]) * len(tally.classes)
        amounts["images times classes"] = cells, limits.STOCK_CELLS
    if mode == "mot":
        tracks = sum(
            np.bincount(
                scatter(group_codes(s["sequence"], s["track"]), s["sequence"]),
                None,
                len(tally.sequences),
            )
            for s in (take(side, side["label"] == tally.all_label) for side in sides)
        )
        amounts["tracks in a sequence"] = int(np.max(tracks)), limits.STOCK_TRACKS
    for what, (amount, limit) in amounts.items():
        if amount > limit:
            return f"{amount:,} {what} are over the limit of {limit:,} for {stock.name}"
    return None


def with_stock_values(
    mode: str, ours: Scores, tally: Tally, context: Context, progress: Progress
) -> Scores:
    """The built-in scores, with every value that the stock scorer computes replaced by its own."""
    stock = STOCK[mode]
    if stock.is_program:
        program = kwant_programs.find(stock.name, context.settings)
        assert program
        # The programs state no version, so a digest of the file stands for it.
        release = "sha256-" + hashlib.sha256(program.path.read_bytes()).hexdigest()[:12]
        jobs = list(kwant_programs.jobs(tally, context))
        scores, values = _by_kwant(ours, program, progress(jobs, stock.name, len(jobs)))
    else:
        by_library = _by_pycocotools if mode == "prc" else _by_motmetrics
        scores, values, release = ours, by_library(tally, context, progress), version(stock.name)

    built_in = {EVERYTHING: ours.overall, **ours.class_figures.nested()}
    values = {
        name: {key: _like(value, built_in[name][key]) for key, value in row.items()}
        for name, row in values.items()
        if name in built_in
    }
    differing = [
        key if name == EVERYTHING else f"{key} of {name}"
        for name, row in values.items()
        for key, value in row.items()
        if not agree(value, built_in[name][key], stock.tolerance)
    ]
    notes = list(ours.notes)
    if differing:
        notes.append(
            f"{stock.name} and the built-in engine differ in {counted(len(differing), 'value')}: "
            f"{listing(differing, 5)}. viame-score verify shows both."
        )
    return replace(
        scores.with_values(values),
        notes=notes,
        stock_scorer=f"{stock.name}:{release}",
        stock_keys={name: list(row) for name, row in values.items()},
    )


def agree(theirs: float | None, ours: float | None, tolerance: float) -> bool:
    if theirs is None or ours is None:
        return theirs is ours
    return math.isclose(theirs, ours, rel_tol=tolerance, abs_tol=TOLERANCE)


def _like(value: float | None, ours: float | None) -> float | None:
    """A count stays a whole number. With nothing to divide by, motmetrics may say infinite."""
    if value is None or not math.isfinite(value):
        return None
    return int(value) if isinstance(ours, int) else float(value)


def _by_pycocotools(tally: Tally, context: Context, progress: Progress) -> Values:
    settings, values = context.settings, dict[str, dict[str, Any]]()
    wanted = thresholds_of(settings)
    for classless in progress([True, False], "pycocotools", 2):
        job = adapters.as_coco(tally, context, classless)
        run = libraries.coco_matching(
            job.truth, job.results, wanted[:1] if classless else wanted, job.evaluator
        )
        # These are by overlap, class and size.
        ap, recall = libraries.coco_curves(run, adapters.STATED_SCORE)
        tp, fp, fn = (
            np.array([list(c.values()) for c in libraries.coco_counts(run).values()], int)
            .reshape(-1, 3)
            .T
        )
        counts = detection.METRICS.only(("tp", "fp", "fn", "precision", "recall", "f1")).evaluate(
            {"matches": tp, "computed": tp + fp, "truth": tp + fn}
        )
        values |= dict(zip(job.names, records({"ap": ap[0, :, 0], **counts}), strict=True))

    means = {"map": ap[0, :, 0]}
    if settings.matches_by_overlap:
        ten = [wanted.index(overlap) for overlap in COCO_OVERLAPS]
        means |= {"map75": ap[ten[5], :, 0], "map50_95": ap[ten, :, 0], "mar": recall[ten, :, 0]}
        if not tally["all frames"]["in_fractions"].any():
            means |= {f"map_{size}": ap[ten, :, n] for n, size in enumerate(SIZES, 1)}
        for name, value in zip(job.names, ap[ten, :, 0].mean(axis=0), strict=True):
            values[name]["ap50_95"] = value
    values[EVERYTHING] = {key: mean_of_defined(each) for key, each in means.items()} | values[
        EVERYTHING
    ]
    return values


def _by_motmetrics(tally: Tally, context: Context, progress: Progress) -> Values:
    settings, values = context.settings, {}
    ours = None if settings.match == "iou" else adapters.similarities(tally)
    for label, *sides in handover.by_class(tally):
        name = context.names(tally)[label]
        rows = zip(
            *(split_by(side["sequence"], len(tally.sequences)) for side in sides), strict=True
        )
        sequences = [
            adapters.as_frames(
                take(sides[0], true), take(sides[1], computed), ours, settings.min_similarity
            )
            for true, computed in rows
            if len(true) + len(computed)
        ]
        if sequences:
            values[name] = libraries.clear_mot(
                progress(sequences, f"motmetrics, {name}", len(sequences))
            )
            values[name]["motp"] = settings.reported(1 - values[name]["motp"])
    return values


def _by_kwant(
    ours: Any, program: kwant_programs.Program, jobs: Iterable[Any]
) -> tuple[Scores, Values]:
    if not isinstance(ours, roc.RocScores):
        printed = {name: kwant_programs.score_tracks(program, *sides) for name, *sides in jobs}
        values = {n: {k: v for k, v in row.items() if v is not None} for n, row in printed.items()}
        return replace(ours, engine="kwant"), values
    curves = {}
    for name, *sides in jobs:
        points = roc.answer(program, *sides)
        curves[name] = ours.curves[name].assign(pd=points["pd"], fa=points["fa"])
    values = {
        name: row for name, curve in curves.items() for row in records(curve[["pd", "fa"]][:1])
    }
    return replace(ours, engine="kwant", stock_curves=curves), values
