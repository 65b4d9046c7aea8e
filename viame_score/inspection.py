"""`inspect`: what viame-score makes of one input, before anything is scored."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from viame_score.core import threads
from viame_score.core.account import Account
from viame_score.core.annotations import Annotations, CountTable
from viame_score.core.callers import public
from viame_score.core.errors import InputError, SeveralVideos, listing
from viame_score.core.formats import described
from viame_score.core.names import ALL, by_folded_name, tidy
from viame_score.core.results import records
from viame_score.core.settings import Settings
from viame_score.fit.check import with_plain_readings
from viame_score.inputs.count_tables import with_truth_format
from viame_score.inputs.folders import within_run
from viame_score.inputs.pairing import SequenceInput, account_of_files, find_sources, without_strays
from viame_score.inputs.rules import Rules
from viame_score.inputs.sources import Source, load_all, opened
from viame_score.inputs.values import as_input
from viame_score.report import terminal
from viame_score.report.wording import account_lines
from viame_score.run.batches import BatchInput, Task, deal, tally_batch
from viame_score.run.job import Job, first_pass, no_progress
from viame_score.run.summary import fit_of
from viame_score.run.workers import Workers
from viame_score.scene import accounting
from viame_score.scene.batch import end_to_end
from viame_score.scene.side import Naming
from viame_score.survey.readers import opened_tables

MOST_LISTED = 8


@dataclass(frozen=True)
class Inspection:
    name: str
    account: Account
    sequences: pd.DataFrame  # a row for each: boxes, frames, the first and last of them, tracks
    classes: dict[str, int]  # boxes by top class, the commonest first
    scores: tuple[float, float] | None  # the lowest and the highest
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            **{k: v for k, v in self.account.to_dict().items() if k != "scored"},
            "sequences": dict(zip(self.sequences.index, records(self.sequences), strict=True)),
            "classes": self.classes,
            "scores": self.scores,
            "notes": self.notes,
        }

    def to_text(self) -> str:
        table = self.sequences
        entries = {
            "Sequences": f"{len(table):,}: {listing(table.index, MOST_LISTED)}",
            "Classes": listing((f"{name} ({n:,})" for name, n in self.classes.items()), 30)
            or "none",
        }
        if "frames" in table and table["frames"].any():
            first, last = table["first_frame"].dropna().min(), table["last_frame"].dropna().max()
            span = f", numbered from {first:.0f} to {last:.0f}" if pd.notna(first) else ""
            entries["Frames"] = f"{table['frames'].sum():,} with boxes{span}"
            entries["Tracks"] = f"{table['tracks'].sum():,} of two or more boxes"
        if self.scores:
            low, high = self.scores
            entries["Scores"] = f"all {low:g}" if low == high else f"from {low:g} to {high:g}"
        lines = [terminal.paragraph(line) for line in account_lines(self.account, MOST_LISTED)]
        lines += [terminal.entry(label, text) for label, text in entries.items()]
        return "\n".join([terminal.printable(self.name), *lines]) + "\n"


@public
def inspect(given: Any, settings: Settings | None = None, truth: Any = None) -> Inspection:
    """Read a file, a folder or a Python value, as `score` would, and describe it.

    Args:
        given: One side, in any form that `score` takes.
        settings: The command line's options.
        truth: The other side, if `given` takes its images and classes from that.

    >>> inspect([{"boxes": [[0, 0, 9, 9]], "labels": ["cod"]}]).classes
    {'cod': 1}
    """
    place, settings = as_input(given, "input"), settings or Settings()
    partner = None if truth is None else as_input(truth, "truth")
    passed_over: dict[str, str] = {}
    place = place if isinstance(place, dict) else within_run(place)
    settings = with_truth_format(settings, place, [])
    settings = replace(settings, computed_format=settings.truth_format or settings.computed_format)
    sources = find_sources(place, partner, settings, passed_over, None)
    sources = without_strays(sources, [], passed_over)
    try:
        parts = _described(sources, settings)
    except SeveralVideos:
        sources = [video for source in sources for video in opened(source)]
        parts = _described(sources, settings)

    names = [tidy("/".join(source.name)) for source in sources]
    account, table = Account.total(p.account for p in parts), pd.concat(p.sequences for p in parts)
    classes = Counter[str]()
    for part in parts:
        classes.update(part.classes)
    ends = [end for part in parts for end in part.scores]
    files = account_of_files(list(sources), passed_over)
    return Inspection(
        name=described(given),
        account=replace(account, files=files.files, passed_over=passed_over),
        sequences=table.set_axis(names),
        classes={name: int(count) for name, count in by_folded_name(classes).most_common()},
        scores=(min(ends), max(ends)) if ends else None,
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def inspect_fit(computed: Any, truth: Any, settings: Settings | None = None) -> list[str]:
    """How well two sides fit as they are read, and what each rival reading gave, in sentences."""
    sides = as_input(computed, "computed"), as_input(truth, "truth")

    def described(settings: Settings) -> list[str]:
        modes = ("counts",) if settings.truth_is_counts else ("all", "prc", "counts")
        rules = replace(Rules.load(settings, sides[1]), modes=modes)
        job = Job.of("computed", *sides, rules, Workers(None), no_progress)
        work = partial(tally_batch, tasks=[Task("counts", "detections")])
        return fit_of(*first_pass(job, work)).described()

    try:
        lines, notes = with_plain_readings(
            described, with_truth_format(settings or Settings(), sides[1], sides[:1])
        )
    except InputError as error:
        return [f"They cannot be scored together yet. {error}"]
    return [*notes, *lines]


class _Facts(NamedTuple):
    """What is kept of one batch."""

    account: Account
    sequences: pd.DataFrame
    classes: Counter[str]
    scores: list[float]  # the lowest and the highest, if any
    notes: list[str]


def _described(sources: list[Source], settings: Settings) -> list[_Facts]:
    def describe(batch: BatchInput) -> _Facts:
        loaders = [source.tracks for sequence in batch.sequences for source in sequence.sources]
        contents: list[Any] = load_all(loaders, [None] * len(loaders))
        return _of_tables(contents) if settings.truth_is_counts else _of_boxes(contents, settings)

    batches = deal([SequenceInput("", source, None) for source in sources], threads.count())
    return list(threads.in_turn(describe, batches, most=threads.count()))


def _of_boxes(files: list[Annotations], settings: Settings) -> _Facts:
    whole = end_to_end(files)
    naming, rows = Naming.of(whole, settings.default_label), whole.rows
    is_in_track = np.bincount(naming.tracks.code)[naming.tracks.code] > 1
    is_numbered = np.array([not file.frame_numbers.are_made_up for file in files])[rows.sequence]
    boxes = pd.DataFrame(
        {
            "frame": rows.frame,
            "number": np.where(is_numbered, rows.frame, np.nan),
            "track": np.where(is_in_track, naming.tracks.code, np.nan),
        }
    )
    table = boxes.groupby(rows.sequence).agg(
        boxes=("frame", "size"),
        frames=("frame", "nunique"),
        first_frame=("number", "min"),
        last_frame=("number", "max"),
        tracks=("track", "nunique"),
    )
    table = (
        table.astype("Int64")
        .reindex(range(len(files)))
        .fillna({"boxes": 0, "frames": 0, "tracks": 0})
    )
    score = naming.pair_score[naming.top_pair]
    return _Facts(
        accounting.opened(files, whole),
        table.astype(object),
        naming.count_spellings(naming.top_spelling),
        [float(score.min()), float(score.max())] if len(score) else [],
        [note for file in files for note in file.notes],
    )


def _of_tables(tables: list[CountTable]) -> _Facts:
    classes = Counter(dict.fromkeys(tables[0].classes, 0))
    for table in tables:
        for name, count in zip(table.counts.name, np.nan_to_num(table.counts.count), strict=True):
            classes[name] += count
    classes.pop(ALL, None)
    rows = [(int(np.nansum(table.counts.count)), len(table.images)) for table in tables]
    sequences = pd.DataFrame(rows, columns=["animals", "images"])
    return _Facts(opened_tables(tables), sequences, classes, [], list(tables[0].notes))
