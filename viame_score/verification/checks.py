"""What each stock scorer makes of some scenes, under our keys."""

import json
import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from viame_score.core.arrays import Floats
from viame_score.core.files import FileContent
from viame_score.core.names import ALL
from viame_score.formats import kw18
from viame_score.matching.sizes import SIZES
from viame_score.scene.problem import MatchProblem
from viame_score.scene.scene import Scene
from viame_score.scorers import roc
from viame_score.scorers.detection.curves import COCO_OVERLAPS, overlaps
from viame_score.scorers.kwant import binaries, score_tracks
from viame_score.verification import handover, stock

_Scenes = Mapping[str, Scene]


@dataclass(frozen=True)
class Answer:
    values: dict[str, dict[str, Any]]  # by group, and then by key
    files: list[tuple[Path, FileContent]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def by_pycocotools(scenes: _Scenes, shown: Mapping[str, str]) -> Answer:
    """Detection in the `scenes`: by class, and whatever the class. Files name them as `shown`."""
    first = next(iter(scenes.values()))
    wanted = overlaps(first.settings)
    job = handover.as_coco(scenes, _by_class, shown)
    run = stock.coco_matching(job.truth, job.found, wanted, job.evaluator)
    (ap, recall), counts = stock.coco_curves(run, handover.STATED_SCORE), stock.coco_counts(run)
    values = {g: {"ap": ap[0, n - 1, 0], **counts[n]} for g, n in job.category_of.items()}

    classless = handover.as_coco(scenes, lambda scene: scene.overall, shown)
    run = stock.coco_matching(classless.truth, classless.found, wanted[:1], classless.evaluator)
    found_ap = stock.coco_curves(run, handover.STATED_SCORE)[0][0, 0, 0]
    values[ALL] = {"map": _mean(ap[0, :, 0]), "ap": found_ap, **stock.coco_counts(run)[1]}

    if first.settings.matches_by_overlap:
        ten = [wanted.index(overlap) for overlap in COCO_OVERLAPS]
        values[ALL] |= {"map75": _mean(ap[ten[5], :, 0]), "map50_95": _mean(ap[ten, :, 0])}
        values[ALL]["mar"] = _mean(recall[ten, :, 0])
        if not any(scene.truth.file.missing_image for scene in scenes.values()):
            values[ALL] |= {f"map_{s}": _mean(ap[ten, :, n]) for n, s in enumerate(SIZES, 1)}
        for group, number in job.category_of.items():
            values[group]["ap50_95"] = _mean(ap[ten, number - 1, 0])
    contents = {"truth": job.truth, "computed": job.found}
    files = [(Path("coco", f"{side}.json"), json.dumps(c) + "\n") for side, c in contents.items()]
    return Answer(values, list(files), list(_coco_notes(job, first.settings.match)))


def _by_class(scene: Scene) -> MatchProblem:
    return scene.by_class if scene.settings.per_class else scene.by_top_class


def _mean(values: Floats) -> float:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Mean of empty")
        return float(np.nanmean(values))


def _coco_notes(job: handover.CocoJob, rule: str) -> Iterator[str]:
    if rule != "iou":
        yield (
            f"The libraries do not know --match {rule}. They were given our overlaps, and did the "
            "matching and the metrics; the files in coco/ hold only the boxes."
        )
    if tied := sum(entry["score"] != entry[handover.STATED_SCORE] for entry in job.found):
        yield (
            f"{tied:,} computed scores equal another. pycocotools takes those in the order of the "
            "file, so its AP on a plain convert can differ a little. Here false alarms go first."
        )


def by_motmetrics(scenes: _Scenes, shown: Mapping[str, str]) -> Answer:
    """Tracking in the `scenes`, with an accumulator for each sequence and group."""
    sequences = defaultdict(list)
    for scene in scenes.values():
        for problem in scene.problems:
            for number, group in enumerate(problem.groups):
                if len(problem.truth) + len(problem.computed):
                    sequences[group].append(handover.as_frames(scene, problem, number))
    values = {group: stock.clear_mot(parts) for group, parts in sequences.items()}
    for row in values.values():
        row["motp"] = scene.settings.reported(1 - row["motp"])
    return Answer(values)


def by_score_tracks(scenes: _Scenes, shown: Mapping[str, str]) -> Answer:
    """KWANT's track statistics for the `scenes`, if its program is installed."""
    jobs, program = list(binaries.jobs(scenes.values())), _program("score_tracks", scenes)
    _, truth, computed = jobs[0]
    sides = {"truth": truth, "computed": computed}
    files = [(Path("kw18", f"{side}.kw18"), kw18.table(rows)) for side, rows in sides.items()]
    if not program:
        note = "KWANT's values are not checked, as that takes its programs and --match iou."
        return Answer({}, list(files), [note])
    values = {group: score_tracks.answer(program, *rows) for group, *rows in jobs}
    printed = {g: {k: v for k, v in row.items() if v is not None} for g, row in values.items()}
    return Answer(printed, list(files))


def by_score_events(scenes: _Scenes, shown: Mapping[str, str]) -> Answer:
    """The end of KWANT's ROC curve for the `scenes`, and its mean, if its program is installed."""
    program, values = _program("score_events", scenes), {}
    for group, truth, computed in binaries.jobs(scenes.values()) if program else ():
        assert program
        values[group] = curve_summary(roc.answer(program, truth, computed))
    return Answer(values)


def curve_summary(curve: Any) -> dict[str, float]:
    """A ROC `curve` in a few numbers: its end, and the means that any other point would move."""
    if not len(curve):
        return {}
    end = curve.iloc[0]
    return {"pd": end.pd, "fa": end.fa, "mean_pd": curve.pd.mean(), "mean_fa": curve.fa.mean()}


def _program(name: str, scenes: _Scenes) -> binaries.Program | None:
    settings = next(iter(scenes.values())).settings
    is_wanted = settings.match == "iou" and settings.engine != "builtin"
    return binaries.find(name, settings) if is_wanted else None


# For each mode, the stock scorer's name and its check.
CHECKS = {
    "prc": ("pycocotools", by_pycocotools),
    "mot": ("motmetrics", by_motmetrics),
    "kwant": ("score_tracks", by_score_tracks),
    "roc": ("score_events", by_score_events),
}
