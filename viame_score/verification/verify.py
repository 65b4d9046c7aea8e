"""Score each method by both engines, and set the values side by side."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core import threads
from viame_score.core.errors import InputError, counted
from viame_score.core.files import FileContent, file_names
from viame_score.core.modes import Level
from viame_score.core.names import EVERYTHING, SIDES
from viame_score.core.results import Scores
from viame_score.core.settings import Engine, Settings
from viame_score.core.tally import Tally
from viame_score.formats import kw18
from viame_score.inputs.methods import method_inputs
from viame_score.inputs.rules import Rules
from viame_score.inputs.values import as_input
from viame_score.matching.regions import settled
from viame_score.run.batches import Load, Tallied, Task, build, tally_load, tally_scenes
from viame_score.run.job import Job, Progress, first_pass, no_progress
from viame_score.run.notes import input_notes
from viame_score.run.summary import Summary
from viame_score.run.workers import Workers
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context
from viame_score.scorers.detection.curves import overlaps
from viame_score.scorers.kwant import binaries
from viame_score.scorers.roc import RocScores
from viame_score.scorers.stock import adapters
from viame_score.scorers.stock.engine import STOCK, agree, obstacle
from viame_score.verification.portion import portion_of

COLUMNS = ["method", "scorer", "class", "metric", "ours", "stock", "agrees"]
_FIRST_LOOK = [Task("roc", "detections"), Task("counts", "tracks")]  # to check all the input


@dataclass(frozen=True)
class Verification:
    table: pd.DataFrame  # with the `COLUMNS`
    notes: list[str]
    signature: str
    files: list[tuple[Path, FileContent]]  # what the stock scorers were given
    inputs: list[Path]

    @property
    def agrees(self) -> bool:
        return bool(self.table["agrees"].all())


def verify(
    computed: Any,
    truth: Any,
    settings: Settings | None = None,
    *,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Verification:
    """Compare our values with those of pycocotools, motmetrics and, if installed, KWANT.

    `computed`, `truth`, `settings`, `jobs`, `scheduler` and `progress` are as for `score`.
    """
    inputs, truth_input = method_inputs(computed), as_input(truth, "truth")
    rules = Rules.load(settings or Settings(), truth_input)
    if rules.settings.truth_is_counts:
        raise InputError("verify needs truth with boxes: no stock scorer takes a table of counts.")
    if rules.settings.engine == "kwant" and not binaries.find("score_tracks", rules.settings):
        raise InputError("KWANT's score_tracks is not installed. Give its folder with --kwant-dir.")

    rows, notes, files, read = [], [], [], list(rules.settings.files)
    for name, folder in file_names(inputs).items():
        plan = partial(
            Job.of,
            name,
            inputs[name],
            truth_input,
            replace(rules, metadata=None),
            Workers(jobs, scheduler),
            progress,
        )
        with threads.allowed(jobs):
            job, done = first_pass(plan, lambda job: partial(tally_load, tasks=_FIRST_LOOK))
        for part in _checks(job, InputDiagnostics.total(part.diagnostics for _, part in done)):
            rows += part.table.to_numpy().tolist()
            notes += [f"{name}: " * (len(inputs) > 1) + note for note in part.notes]
            files += [(Path(folder * (len(inputs) > 1), path), data) for path, data in part.files]
            read += part.inputs
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"ours": float, "stock": float})
    return Verification(table, list(dict.fromkeys(notes)), rules.signature, files, read)


def _checks(job: Job, found: InputDiagnostics) -> Iterator[Verification]:
    """One for each stock scorer. Each may take its own part of a large job."""
    rules, sequences = job.rules, job.sequences
    tasks = [Task.of(mode, rules.settings) for mode in STOCK]

    @cache
    def scenes_of(number: int) -> dict[Level, Scene]:
        scenes = build(
            [sequences[number]], {task.level for task in tasks}, rules, InputDiagnostics()
        )
        return {level: settled(scene, InputDiagnostics()) for level, scene in scenes.items()}

    def scene_of(level: Level, number: int) -> Scene:
        return scenes_of(number)[level]

    def summary_by(engine: Engine, task: Task, scenes: Iterable[Scene]) -> Summary:
        settings = replace(rules.settings, engine=engine)
        tallies = (
            tally_scenes({task.level: replace(s, settings=settings)}, [task]) for s in scenes
        )
        done = [(Load([], 0), Tallied(by_task, by_task, found, None)) for by_task in tallies]
        return Summary.of(replace(job, rules=replace(rules, settings=settings)), found, done)

    for task in tasks:
        stock = STOCK[task.name]
        scenes, is_whole = portion_of(range(len(sequences)), partial(scene_of, task.level))
        theirs = summary_by("stock", task, scenes.values())
        tally, context = theirs.by_task[task], theirs.context
        notes, rows = [*job.notes, *input_notes(found, rules, context.shown)], []
        files = _files(task.name, tally, context, notes)
        if stock.is_program and (
            rules.settings.engine == "builtin" or obstacle(task.name, tally, context)
        ):
            notes.append(
                "KWANT's values are not checked, as that takes its programs and --match iou."
            )
        else:
            [stock_scores] = theirs.scores([task]).values()
            [our_scores] = summary_by("builtin", task, scenes.values()).scores([task]).values()
            ours = _values(our_scores, stock_scores.stock_keys)
            rows = [
                (
                    job.name,
                    stock.name,
                    name,
                    key,
                    ours[name][key],
                    value,
                    agree(value, ours[name][key], stock.tolerance),
                )
                for name, row in _values(stock_scores, stock_scores.stock_keys).items()
                for key, value in row.items()
            ]
        table = pd.DataFrame(rows, columns=COLUMNS)
        if len(table) and not is_whole:
            notes.append(_about_part(stock.name, scenes))
        if not table["agrees"].all():
            notes += _about_rounding(scenes)
        yield Verification(table, notes, rules.signature, files, job.files)


def _values(scores: Scores, keys: Mapping[str, list[str]]) -> dict[str, dict[str, Any]]:
    """By class, the values of these keys. A ROC curve adds the means that any point would move."""
    every = {EVERYTHING: scores.overall, **scores.class_figures.nested()}
    values = {name: {key: every[name][key] for key in own} for name, own in keys.items()}
    for name in values if isinstance(scores, RocScores) else ():
        values[name] |= scores.curves[name][["pd", "fa"]].mean().add_prefix("mean_").to_dict()  # type: ignore[attr-defined]
    return values


def _files(
    mode: str, tally: Tally, context: Context, notes: list[str]
) -> list[tuple[Path, FileContent]]:
    """What a stock scorer is given, as files. `notes` gains what a reader of those should know."""
    if mode == "kwant":
        _, *sides = next(binaries.jobs(tally, context))
        return [
            (Path("kw18", f"{name}.kw18"), kw18.table(rows))
            for name, rows in zip(SIDES, sides, strict=True)
        ]
    if mode != "prc":
        return []
    job, rule = adapters.as_coco(tally, context, classless=False), context.settings.match
    if rule != "iou":
        notes.append(
            f"The libraries do not know --match {rule}. They were given our overlaps, and did the "
            "matching and the metrics; the files in coco/ hold only the boxes."
        )
    if tied := sum(entry["score"] != entry[adapters.STATED_SCORE] for entry in job.found):
        notes.append(
            f"{tied:,} computed scores equal another. pycocotools takes those in the order of the "
            "file, so its AP on a plain convert can differ a little. Here false alarms go first."
        )
    contents = zip(SIDES, (job.truth, job.found), strict=True)
    return [
        (Path("coco", f"{side}.json"), json.dumps(content) + "\n") for side, content in contents
    ]


def _about_part(scorer: str, scenes: Mapping[int, Scene]) -> str:
    frames = counted(sum(len(scene.frames) for scene in scenes.values()), "frame")
    boxes = sum(len(scene.truth.boxes) for scene in scenes.values())
    return (
        f"The job is too large for {scorer}, so it is checked on a seeded part: {boxes:,} true "
        f"boxes on {frames} of {counted(len(scenes), 'sequence')}. Both values are of that part."
    )


def _about_rounding(scenes: Mapping[int, Scene]) -> Iterator[str]:
    close = 0
    for scene in scenes.values():
        gap = np.abs(scene.overlaps.similarity[:, None] - overlaps(scene.settings))
        close += int((gap < 1e-12).any(axis=1).sum())
    if close:
        yield (
            f"{counted(close, 'pair of boxes overlaps', 'pairs of boxes overlap')} by exactly a "
            "threshold. The libraries work from widths, and may round such a pair the other way."
        )
