"""Score each method both ways, and set the values side by side."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.errors import InputError, counted
from viame_score.core.files import FileContent, file_names
from viame_score.core.modes import Level
from viame_score.core.names import ALL
from viame_score.core.results import Scores, nested
from viame_score.core.settings import Settings
from viame_score.inputs.methods import method_inputs
from viame_score.inputs.rules import Rules
from viame_score.inputs.values import as_input
from viame_score.run.job import Job, Progress, no_progress
from viame_score.run.notes import input_notes
from viame_score.run.sequence import (
    SequenceTally,
    Task,
    level_of,
    read_scenes,
    tally_scenes,
    tally_sequence,
)
from viame_score.run.summary import shown_names, summarize
from viame_score.run.workers.choice import Workers
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.scene import Scene
from viame_score.scorers.detection.curves import overlaps
from viame_score.scorers.kwant import binaries
from viame_score.scorers.roc import RocScores
from viame_score.verification.checks import CHECKS, curve_summary
from viame_score.verification.portion import portion_of

COLUMNS = ["method", "scorer", "class", "metric", "ours", "stock", "agrees"]
TOLERANCE = 1e-8  # above the cost that settles ties
PRINTED_TOLERANCE = 1e-5  # KWANT prints six digits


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
        job = Job(name, inputs[name], truth_input, Workers(jobs, scheduler), progress)
        for part in _checks(job, replace(rules, metadata=None)):
            rows += part.table.to_numpy().tolist()
            notes += [f"{name}: " * (len(inputs) > 1) + note for note in part.notes]
            files += [(Path(folder * (len(inputs) > 1), path), data) for path, data in part.files]
            read += part.inputs
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"ours": float, "stock": float})
    return Verification(table, list(dict.fromkeys(notes)), rules.signature, files, read)


def _checks(job: Job, rules: Rules) -> Iterator[Verification]:
    """One for each stock scorer. Each may take its own part of a large job."""
    first = job.first_pass(
        partial(tally_sequence, tasks=[Task("roc", "detections"), Task("counts", "tracks")]), rules
    )
    rules, sequences = first.rules, {s.name: s for s in first.pairing.sequences}
    found = InputDiagnostics.total(part.diagnostics for part in first.done)
    shown = shown_names(found, rules)
    about_input = first.pairing.notes + input_notes(found, rules, shown)
    levels = {mode: level_of(mode, rules.settings) for mode in CHECKS}
    built_in = replace(rules, settings=replace(rules.settings, engine="builtin"))

    @cache
    def scenes_of(name: str) -> dict[Level, Scene]:
        return read_scenes(sequences[name], set(levels.values()), rules)[0]

    def scene_of(name: str, level: Level) -> Scene:
        return scenes_of(name)[level]

    def ours(scenes: Mapping[str, Scene], mode: str) -> dict[str, dict[str, Any]]:
        """By the usual route. One tally carries all that was `found`, so names show alike."""
        tallies, diagnostics, task = {}, found, Task(mode, levels[mode])
        for name, scene in scenes.items():
            by_task = tally_scenes({scene.level: scene}, [task])
            tallies[name] = SequenceTally(sequences[name], by_task, diagnostics, {})
            diagnostics = InputDiagnostics()
        return _by_class(summarize(job.name, tallies, [task], built_in)[0][mode], shown)

    for mode, (scorer, check) in CHECKS.items():
        scenes, is_whole = portion_of(list(sequences), partial(scene_of, level=levels[mode]))
        theirs, our_values = check(scenes, shown), ours(scenes, mode)
        rows = [
            (job.name, scorer, shown[group], key, our_values[shown[group]][key], value)
            for group in sorted(theirs.values, key=lambda group: (group != ALL, group))
            for key, value in theirs.values[group].items()
        ]
        table = _compared(pd.DataFrame(rows, columns=COLUMNS[:-1]), mode)
        notes = about_input + theirs.notes
        if len(table) and not is_whole:
            notes.append(_about_part(scorer, scenes))
        if not table["agrees"].all():
            notes += _about_rounding(scenes)
        yield Verification(table, notes, rules.signature, theirs.files, first.files)


def _by_class(scores: Scores, shown: Mapping[str, str]) -> dict[str, dict[str, Any]]:
    if isinstance(scores, RocScores):
        return {name: curve_summary(curve) for name, curve in scores.curves.items()}
    return {shown[ALL]: scores.overall, **nested(scores.classes)}


def _compared(table: pd.DataFrame, mode: str) -> pd.DataFrame:
    """Where there is nothing to divide by, we say undefined and motmetrics may say infinite."""
    values = table[["ours", "stock"]].astype(float).replace([np.inf, -np.inf], np.nan)
    tolerance = PRINTED_TOLERANCE if mode in ("kwant", "roc") else TOLERANCE
    agrees = np.isclose(values["ours"], values["stock"], tolerance, TOLERANCE, equal_nan=True)
    return table.assign(**values, agrees=agrees)


def _about_part(scorer: str, scenes: Mapping[str, Scene]) -> str:
    frames = counted(sum(len(scene.frames) for scene in scenes.values()), "frame")
    boxes = sum(len(scene.truth.boxes) for scene in scenes.values())
    return (
        f"The job is too large for {scorer}, so it is checked on a seeded part: {boxes:,} true "
        f"boxes on {frames} of {counted(len(scenes), 'sequence')}. Both values are of that part."
    )


def _about_rounding(scenes: Mapping[str, Scene]) -> Iterator[str]:
    close = 0
    for scene in scenes.values():
        gap = np.abs(scene.overlaps.similarity[:, None] - overlaps(scene.settings))
        close += int((gap < 1e-12).any(axis=1).sum())
    if close:
        yield (
            f"{counted(close, 'pair of boxes overlaps', 'pairs of boxes overlap')} by exactly a "
            "threshold. The libraries work from widths, and may round such a pair the other way."
        )
