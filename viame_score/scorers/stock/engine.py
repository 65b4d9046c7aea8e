"""Run a mode's stock scorer, and put what it gives back under our keys.

The libraries give the overall values and each class's. What they do not compute, such as the rows
by sequence, the intervals and the kinds of error, stays as the built-in engine has it.
"""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from importlib.metadata import version
from typing import Any

import numpy as np

from viame_score.core.arrays import split_by
from viame_score.core.metrics import COUNT, Metrics
from viame_score.core.names import EVERYTHING
from viame_score.core.results import Scores, records
from viame_score.core.tally import Sums, Tally, take
from viame_score.matching.coco import SIZES
from viame_score.scorers import mot
from viame_score.scorers.base import Context
from viame_score.scorers.detection import scorer as detection
from viame_score.scorers.detection.curves import (
    COCO_OVERLAPS,
    mean_of_defined,
    thresholds_of,
)
from viame_score.scorers.stock import adapters, handover, libraries, programs
from viame_score.scorers.stock.choice import STOCK

Values = dict[str, dict[str, Any]]  # by class or "(all)", and then by key
# Shows the items' progress, given a title and their number.
Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]


def with_stock_values(
    mode: str, ours: Scores, tally: Tally, context: Context, progress: Progress
) -> Scores:
    """The built-in scores, with every value that the stock scorer computes replaced by its own."""
    stock = STOCK[mode]
    if stock.is_program:
        program = programs.find(stock.name, context.settings)
        assert program
        # The programs state no version, so a digest of the file stands for it.
        release = "sha256-" + hashlib.sha256(program.path.read_bytes()).hexdigest()[:12]
        jobs = list(programs.jobs(tally, context))
        by_program = _by_score_events if mode == "roc" else _by_score_tracks
        scores, values = by_program(ours, program, progress(jobs, stock.name, len(jobs)))
    else:
        by_library = {"prc": _by_pycocotools, "mot": _by_motmetrics, "hota": _by_trackeval}[mode]
        if mode == "hota":
            ours = _with_room_for_clear(ours)
        elif mode == "prc":
            ours = replace(ours, notes=[*ours.notes, *_notes_on_ties(tally)])
        scores, values, release = ours, by_library(tally, context, progress), version(stock.name)

    built_in = {EVERYTHING: ours.overall, **ours.class_figures.nested()}
    values = {
        name: {key: _like(value, built_in[name][key]) for key, value in row.items()}
        for name, row in values.items()
        if name in built_in
    }
    return replace(
        scores.with_values(values),
        stock_scorer=f"{stock.name}:{release}",
        stock_keys={name: list(row) for name, row in values.items()},
        stock_input=(tally, context) if context.settings.spot_check else None,
    )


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


def _sequences_by_class(
    tally: Tally, context: Context
) -> Iterator[tuple[str, list[tuple[Sums, Sums]]]]:
    """Each class that has boxes, with its true and computed ones in each sequence."""
    for label, *sides in handover.by_class(tally):
        rows = zip(
            *(split_by(side["sequence"], len(tally.sequences)) for side in sides), strict=True
        )
        sequences: list[tuple[Sums, Sums]] = [
            (take(sides[0], true), take(sides[1], computed))
            for true, computed in rows
            if len(true) + len(computed)
        ]
        if sequences:
            yield context.names(tally)[label], sequences


def _by_motmetrics(tally: Tally, context: Context, progress: Progress) -> Values:
    settings, values = context.settings, {}
    ours = None if settings.match == "iou" else adapters.similarities(tally)
    for name, sides in _sequences_by_class(tally, context):
        sequences = [adapters.as_frames(*pair, ours, settings) for pair in sides]
        values[name] = libraries.clear_mot(progress(sequences, f"motmetrics, {name}", len(sides)))
        values[name]["motp"] = settings.reported(1 - values[name]["motp"])
    return values


def _by_trackeval(tally: Tally, context: Context, progress: Progress) -> Values:
    settings, values = context.settings, {}
    ours = None if settings.match == "iou" else adapters.similarities(tally)
    for name, sides in _sequences_by_class(tally, context):
        sequences = [adapters.as_timesteps(*pair, ours) for pair in sides]
        shown = progress(sequences, f"TrackEval, {name}", len(sides))
        values[name] = libraries.track_eval(shown, settings.iou_thresh)
        if not any(len(true["track"]) for true, _ in sides):  # it divides by 1 instead
            values[name]["mota"] = math.nan
        if not values[name]["deta"]:  # with no match at all, it calls the fit perfect
            values[name]["loca"] = math.nan
    return values


def _with_room_for_clear(ours: Scores) -> Scores:
    """HOTA's scores, with the keys that TrackEval computes besides."""
    more = mot.METRICS.only(
        [key for key in libraries.TRACK_EVAL_METRICS if key not in ours.overall]
    )
    columns = {key: np.full(len(ours.classes), np.nan) for key in more.described}
    return replace(
        ours,
        overall=ours.overall | {key: 0 if more[key].style == COUNT else None for key in columns},
        class_figures=ours.class_figures.with_columns({**ours.class_figures.columns, **columns}),
        metrics=ours.metrics.including(Metrics(more.described)),
    )


def _notes_on_ties(tally: Tally) -> list[str]:
    boxes = take(tally[handover.COMPUTED], tally[handover.COMPUTED]["label"] != tally.all_label)
    if len(np.unique(boxes["score"])) == len(boxes["score"]):
        return []
    return [
        "Some computed scores are equal. pycocotools alone takes those in the order of the file, "
        "so its AP can differ a little. Here false alarms go first."
    ]


def _by_score_tracks(
    ours: Any, program: programs.Program, jobs: Iterable[Any]
) -> tuple[Scores, Values]:
    values = {}
    for name, truth, computed in jobs:
        printed = programs.score_tracks(program, truth, computed)
        # A group has no rates, since --duration is of all the sequences.
        values[name] = {
            key: value
            for key, value in printed.items()
            if value is not None and ours.overall[key] is not None
        }
    if ours.overall["detection_pd"] and not values[EVERYTHING]["detection_pd"]:
        # It takes a file that it cannot read for an empty one, and exits with 0.
        raise program.failure("it matched no box, though some overlap")
    return replace(ours, engine="kwant"), values


def _by_score_events(
    ours: Any, program: programs.Program, jobs: Iterable[Any]
) -> tuple[Scores, Values]:
    curves = {}
    for name, truth, computed in jobs:
        points = programs.score_events(program, truth, computed)
        curves[name] = ours.curves[name].assign(pd=points["pd"], fa=points["fa"])
    values = {
        name: row for name, curve in curves.items() for row in records(curve[["pd", "fa"]][:1])
    }
    return replace(ours, engine="kwant", stock_curves=curves), values
