"""`verify`: score with both engines, and set the values side by side."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from viame_score.core import threads
from viame_score.core.arrays import Floats, count_of, smallest
from viame_score.core.errors import InputError, counted
from viame_score.core.metrics import EXACT, FACT, Metrics
from viame_score.core.modes import Level
from viame_score.core.names import EVERYTHING, SIDES
from viame_score.core.outputs import FileContent, file_names, writing
from viame_score.core.results import Scores, records
from viame_score.core.settings import Engine, Settings
from viame_score.core.tally import Tally
from viame_score.formats import kw18
from viame_score.inputs.rules import Rules
from viame_score.inputs.values import as_input, method_inputs
from viame_score.matching.matches import settled
from viame_score.report import terminal
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table
from viame_score.run.batches import BatchInput, Tallied, Task, build, tally_batch, tally_scene
from viame_score.run.job import Job, Progress, first_pass, no_progress
from viame_score.run.summary import Summary
from viame_score.run.workers import Workers
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.notes import input_notes
from viame_score.scene.scene import Scene, on_frames
from viame_score.scorers import kwant_programs
from viame_score.scorers.base import Context
from viame_score.scorers.detection.curves import thresholds_of
from viame_score.scorers.roc import RocScores
from viame_score.scorers.stock import adapters
from viame_score.scorers.stock.engine import STOCK, agree, obstacle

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
    if rules.settings.engine == "kwant" and not kwant_programs.find("score_tracks", rules.settings):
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
            job, done = first_pass(plan, lambda job: partial(tally_batch, tasks=_FIRST_LOOK))
        for part in _checks(job, InputDiagnostics.total(part.diagnostics for _, part in done)):
            rows += part.table.to_numpy().tolist()
            notes += [f"{name}: " * (len(inputs) > 1) + note for note in part.notes]
            files += [(Path(folder * (len(inputs) > 1), path), data) for path, data in part.files]
            read += part.inputs
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"ours": float, "stock": float})
    return Verification(table, list(dict.fromkeys(notes)), rules.signature, files, read)


def _checks(job: Job, diagnostics: InputDiagnostics) -> Iterator[Verification]:
    """One for each stock scorer. Each may take its own part of a large job."""
    rules, sequences = job.rules, job.sequences
    tasks = [Task.of(mode, rules.settings) for mode in STOCK]

    @cache
    def scenes_of(number: int) -> dict[Level, Scene]:
        scenes = build(
            [sequences[number]], {task.level for task in tasks}, rules, InputDiagnostics()
        )
        return {level: settled(scene) for level, scene in scenes.items()}

    def scene_of(level: Level, number: int) -> Scene:
        return scenes_of(number)[level]

    def summary_by(engine: Engine, task: Task, scenes: Iterable[Scene]) -> Summary:
        settings = replace(rules.settings, engine=engine)
        tallies = (tally_scene(replace(s, settings=settings), [task]) for s in scenes)
        done = [
            (BatchInput([], 0), Tallied(by_task, by_task, diagnostics, None)) for by_task in tallies
        ]
        return Summary.of(replace(job, rules=replace(rules, settings=settings)), diagnostics, done)

    for task in tasks:
        stock = STOCK[task.name]
        scenes, is_whole = portion_of(range(len(sequences)), partial(scene_of, task.level))
        theirs = summary_by("stock", task, scenes.values())
        tally, context = theirs.by_task[task], theirs.context
        notes, rows = [*job.notes, *input_notes(diagnostics, rules, context.shown)], []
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
    """What a stock scorer is given, as files; and notes on them, added to the list."""
    if mode == "kwant":
        _, *sides = next(kwant_programs.jobs(tally, context))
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
    if tied := sum(entry["score"] != entry[adapters.STATED_SCORE] for entry in job.results):
        notes.append(
            f"{tied:,} computed scores equal another. pycocotools takes those in the order of the "
            "file, so its AP on a plain convert can differ a little. Here false alarms go first."
        )
    contents = zip(SIDES, (job.truth, job.results), strict=True)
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
        gap = np.abs(scene.overlaps.similarity[:, None] - thresholds_of(scene.settings))
        close += int((gap < 1e-12).any(axis=1).sum())
    if close:
        yield (
            f"{counted(close, 'pair of boxes overlaps', 'pairs of boxes overlap')} by exactly a "
            "threshold. The libraries work from widths, and may round such a pair the other way."
        )


# Choose as much of a job as a stock scorer can take in some seconds. The choice is seeded.

SEED = 0
MOST_BOXES = 30_000
MOST_PAIRS = 500_000  # of a true and a computed box on one frame, which the libraries all try
MOST_CELLS = 500_000  # images times classes, each of which pycocotools visits
MOST_TRACKS = 4_000  # motmetrics' IDF1 and KWANT compare every pair of them
MOST_SEQUENCES = 50
LEAST_FRAMES = 10  # with fewer, there is little tracking to check


class Portion(NamedTuple):
    scenes: dict[int, Scene]  # by the sequence's number
    is_whole: bool


def portion_of(numbers: Sequence[int], scene_of: Callable[[int], Scene]) -> Portion:
    """Take the sequences with these numbers in random order, until the allowance is spent.

    The one that does not fit gives a stretch of its frames. `scene_of` reads a sequence.
    """
    rng, chosen, allowance = np.random.default_rng(SEED), dict[int, Scene](), 1.0
    is_whole = len(numbers) <= MOST_SEQUENCES
    for number in (numbers[index] for index in rng.permutation(len(numbers))[:MOST_SEQUENCES]):
        scene = scene_of(number)
        cost = _cost_of_frames(scene)
        if cost.sum() > allowance:
            if allowance > 0.2:
                chosen[number] = _stretch(scene, cost, allowance, rng)
            is_whole = False
            break
        chosen[number] = scene
        allowance -= cost.sum()
    return Portion({number: chosen[number] for number in numbers if number in chosen}, is_whole)


def _cost_of_frames(scene: Scene) -> Floats:
    """Each frame's share of the allowance. A track is charged to its first frame."""
    size = len(scene.frames)
    problem = scene.by_class if scene.settings.per_class else scene.overall
    sides = problem.truth, problem.computed
    true, computed = (np.bincount(side.frame, minlength=size) for side in sides)
    boxes = np.bincount(scene.overall.computed.frame, minlength=size)
    costs = [(true + computed) / MOST_BOXES, true * boxes / MOST_PAIRS]
    costs.append(np.full(size, len(scene.classes) / MOST_CELLS))
    if scene.level == "tracks" or scene.settings.detection_mode:
        sides = scene.overall.truth, scene.overall.computed
        first = [smallest(side.track, side.frame, count_of(side.track), size) for side in sides]
        costs.append(np.bincount(np.concatenate(first), minlength=size) / MOST_TRACKS)
    return np.max(costs, axis=0)


def _stretch(scene: Scene, cost: Floats, allowance: float, rng: np.random.Generator) -> Scene:
    """A run of frames that costs the allowance or, if those are too few, a strip of more."""
    spent = np.cumsum(cost)
    start = int(np.searchsorted(spent, rng.uniform(0, spent[-1] - allowance)))
    stop = int(np.searchsorted(spent, spent[start] - cost[start] + allowance, side="right"))
    if stop - start >= LEAST_FRAMES:
        return on_frames(scene, np.arange(start, stop))
    frames = np.arange(start, min(start + LEAST_FRAMES, len(cost)))
    sides = scene.truth.boxes, scene.computed.boxes
    lefts = np.concatenate([side.corners[np.isin(side.frame, frames), 0] for side in sides])
    # Pairs fall as the square of the strip's width.
    width = min(np.sqrt(allowance / cost[frames].sum()), MOST_TRACKS / max(len(lefts), 1))
    return on_frames(scene, frames, np.quantile(lefts, width) if width < 1 else np.inf)


# What `verify` prints and writes.

_GLOSSARY = Metrics()
_GLOSSARY.describe("ours", "Ours", EXACT, FACT, "")
_GLOSSARY.describe("stock", "Stock", EXACT, FACT, "")
_GLOSSARY.describe("agrees", "", "", FACT, "")


def to_text(done: Verification) -> str:
    """A table for each scorer: the overall values, and any that differ."""
    blocks = []
    for scorer, rows in done.table.groupby("scorer", sort=False):
        is_library = scorer in ("pycocotools", "motmetrics")
        title = f"{scorer} {version(scorer)}" if is_library else f"KWANT's {scorer}"
        shown = rows[(rows["class"] == EVERYTHING) | ~rows["agrees"] | (rows["metric"] == "ap")]
        values = shown.assign(agrees=shown["agrees"].map({True: "same", False: "DIFFERS"}))
        values = values.set_index(["class", "metric", "method"]).drop(columns="scorer")
        blocks.append(terminal.table_text(Table(title, values, _GLOSSARY)))
    count, wrong = len(done.table), int((~done.table["agrees"]).sum())
    if wrong:
        verdict = f"{counted(wrong, 'value differs', 'values differ')}, of {count:,} compared."
    else:
        verdict = f"All {count:,} values agree, overall and by class. -o writes them to verify.csv."
    signature = terminal.wrap_signature(terminal.printable(done.signature), terminal.WIDTH)
    return "\n\n".join([*blocks, verdict, "\n".join(signature)]) + "\n"


def to_json(done: Verification) -> str:
    content = {"agrees": done.agrees, "signature": done.signature, "notes": done.notes}
    return json.dumps(content | {"values": records(done.table)}, indent=2) + "\n"


def write_files(done: Verification, folder: Path, force: bool) -> list[Path]:
    with writing(done.inputs, force) as outputs:
        outputs.add(folder, "verify", [(Path("verify.csv"), to_csv(done.table)), *done.files])
    return outputs.written
