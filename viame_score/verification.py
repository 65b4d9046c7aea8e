"""`verify`: score with both engines, and set the values side by side."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core import settings_file
from viame_score.core.callers import public
from viame_score.core.choices import Engine
from viame_score.core.errors import InputError, counted
from viame_score.core.metrics import EXACT, FACT, Metrics
from viame_score.core.modes import MODES
from viame_score.core.names import EVERYTHING, SIDES
from viame_score.core.outputs import FileContent, Files, file_names, writing
from viame_score.core.results import Method, Results, Scores, records
from viame_score.core.settings import Settings
from viame_score.formats import kw18
from viame_score.inputs.count_tables import with_truth_format
from viame_score.inputs.rules import Rules
from viame_score.inputs.values import as_input, method_inputs
from viame_score.report import terminal
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table
from viame_score.run.evaluate import score
from viame_score.run.job import Progress, no_progress
from viame_score.scorers.detection.curves import thresholds_of
from viame_score.scorers.roc import RocScores
from viame_score.scorers.stock import adapters, programs
from viame_score.scorers.stock.choice import STOCK, program_obstacle, trackeval_obstacle

TOLERANCE = 1e-8  # above the cost that settles ties
PRINTED_TOLERANCE = 1e-5  # KWANT prints six digits
COLUMNS = ["method", "scorer", "class", "metric", "ours", "stock", "agrees"]


@dataclass(frozen=True)
class Verification:
    table: pd.DataFrame  # with the `COLUMNS`
    notes: list[str]
    signature: str
    files: list[tuple[Path, FileContent]]  # what the stock scorers were given
    paths_read: list[Path]

    @property
    def agrees(self) -> bool:
        return bool(self.table["agrees"].all())


@public
def verify(
    computed: Any,
    truth: Any,
    settings: Settings | None = None,
    *,
    jobs: int | None = 1,
    scheduler: str | None = None,
    progress: Progress = no_progress,
) -> Verification:
    """Compare our values with pycocotools and motmetrics, and any installed TrackEval and KWANT.

    Args:
        computed: As for `score`.
        truth: As for `score`.
        settings: As for `score`.
        jobs: As for `score`.
        scheduler: As for `score`.
        progress: As for `score`.

    Returns:
        Whether all `agrees`, and the `table` of every value compared.
    """
    truth_input = as_input(truth, "truth")
    given = with_truth_format(settings or Settings(), truth_input, method_inputs(computed).values())
    if given.truth_is_counts:
        raise InputError("verify needs truth with boxes: no stock scorer takes a table of counts.")
    rules = Rules.load(given, truth_input)
    modes, notes = ["prc", "mot"], []
    if cause := trackeval_obstacle(rules.settings):
        notes.append(f"The values of hota are not checked: {cause}.")
    else:
        modes.append("hota")
    for mode in ("kwant", "roc"):
        cause = (
            "--engine is builtin"
            if given.engine == "builtin"
            else program_obstacle(mode, rules.settings)
        )
        if not cause or given.engine == "kwant":
            modes.append(mode)
        else:
            notes.append(f"The values of {mode} are not checked: {cause}.")

    def scored(engine: Engine) -> Results:
        own = replace(given, engine=engine, spot_check=True, metadata=None, by=())
        return score(
            computed,
            truth,
            modes,
            own,
            review=False,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )

    ours, theirs = scored("builtin"), scored("stock")
    rows: list[tuple[Any, ...]] = []
    files: list[tuple[Path, FileContent]] = []
    folders = file_names(method.name for method in ours.methods)
    for our, their in zip(ours.methods, theirs.methods, strict=True):
        compared = [row for mode in modes for row in _compared(mode, our, their)]
        own_notes = [*_about_parts(their), *their.detection.notes]
        if not all(agrees for *_, agrees in compared):
            own_notes += _about_rounding(their)
        folder = Path(folders[our.name] if len(folders) > 1 else "")
        files += [(folder / path, data) for path, data in _files(their, own_notes)]
        notes += [f"{our.name}: {note}" if len(folders) > 1 else note for note in own_notes]
        rows += compared
    table = pd.DataFrame(rows, columns=COLUMNS).astype({"ours": float, "stock": float})
    return Verification(table, [*ours.notes, *notes], rules.signature, files, ours.paths_read)


def _compared(mode: str, ours: Method, theirs: Method) -> Iterator[tuple[Any, ...]]:
    """A row of the `COLUMNS` for each value that a mode's stock scorer computes."""
    stock, keys = STOCK[mode], theirs[mode].stock_keys
    tolerance = PRINTED_TOLERANCE if stock.is_program else TOLERANCE
    their_values = _values(theirs[mode], keys)
    for name, row in _values(ours[mode], keys).items():  # TrackEval has MOTA too, by its own rule
        for key, own in row.items():
            value = their_values[name][key]
            if value is None or own is None:
                agrees = value is own
            else:
                agrees = math.isclose(value, own, rel_tol=tolerance, abs_tol=TOLERANCE)
            yield ours.name, stock.name, name, key, own, value, agrees


def _values(scores: Scores, keys: Mapping[str, list[str]]) -> dict[str, dict[str, Any]]:
    """By class, the values of these keys. A ROC curve adds the means that any point would move."""
    every = {EVERYTHING: scores.overall, **scores.class_figures.nested()}
    values = {
        name: {key: every[name][key] for key in own if key in every[name]}
        for name, own in keys.items()
    }
    if isinstance(scores, RocScores):
        for name in values:
            means = scores.curves[name][["pd", "fa"]].mean().dropna()
            values[name] |= means.add_prefix("mean_").to_dict()
    return values


def _files(theirs: Method, notes: list[str]) -> Files:
    """What the stock scorers were given, as files; and notes on them, added to the list."""
    _, *sides = next(programs.jobs(*theirs.mot.stock_input))
    for name, rows in zip(SIDES, sides, strict=True):
        yield Path("kw18", f"{name}.kw18"), kw18.table(rows)

    tally, context = theirs["prc"].stock_input
    job, rule = adapters.as_coco(tally, context, classless=False), context.settings.match
    if rule != "iou":
        notes.append(
            f"The libraries do not know --match {rule}. They were given our overlaps, and did the "
            "matching and the metrics; the files in coco/ hold only the boxes."
        )
    for side, content in zip(SIDES, (job.truth, job.results), strict=True):
        yield Path("coco", f"{side}.json"), json.dumps(content) + "\n"


def _about_parts(theirs: Method) -> Iterator[str]:
    """HOTA does not count its true boxes. Its part is that of the other modes of tracks."""
    whole = theirs.inputs["truth"].scored
    for mode, stock in STOCK.items():
        scores = theirs.scores.get(MODES[mode].key)
        if scores and "truth" in scores.totals and (part := scores.totals["truth"][-1]) < whole:
            yield (
                f"The job is too large for {stock.name}, so it is checked on a seeded part: "
                f"{part:,} of {whole:,} true boxes. Both values are of that part."
            )


def _about_rounding(theirs: Method) -> Iterator[str]:
    tally, context = theirs["prc"].stock_input
    pairs = tally["pairs"]
    similarity = pairs["similarity"][pairs["label"] == tally.all_label]
    gap = np.abs(similarity[:, None] - thresholds_of(context.settings))
    if close := int((gap < 1e-12).any(axis=1).sum()):
        yield (
            f"{counted(close, 'pair of boxes overlaps', 'pairs of boxes overlap')} by exactly a "
            "threshold. The libraries work from widths, and may round such a pair the other way."
        )


# What `verify` prints and writes.

_GLOSSARY = Metrics()
_GLOSSARY.describe("ours", "Ours", EXACT, FACT, "")
_GLOSSARY.describe("stock", "Stock", EXACT, FACT, "")
_GLOSSARY.describe("agrees", "", "", FACT, "")


def to_text(done: Verification) -> str:
    """A table for each scorer: the overall values, and any that differ."""
    blocks = []
    for scorer, rows in done.table.groupby("scorer", sort=False):
        is_library = scorer in ("pycocotools", "motmetrics", "trackeval")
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


def write_files(
    done: Verification, folder: Path, force: bool, options: Mapping[str, Any]
) -> list[Path]:
    with writing(done.paths_read, force) as outputs:
        outputs.add(folder, "verify", [(Path("verify.csv"), to_csv(done.table)), *done.files])
        repeating = settings_file.to_toml(options, folder)
        outputs.add(folder, "verify", [(Path(settings_file.NAME), repeating)])
    return outputs.written
