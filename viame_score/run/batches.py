"""A worker's job: read a batch of sequences, and reduce it to a tally for each task."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import pairwise, starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from viame_score.core import machine, threads
from viame_score.core.account import Account
from viame_score.core.annotations import Annotations, CountTable
from viame_score.core.arrays import Ints, run_starts, starts_of
from viame_score.core.errors import FramesInDoubt, InputError, listing
from viame_score.core.modes import SCORED_MODES, Level
from viame_score.core.settings import Settings
from viame_score.core.tally import Tally
from viame_score.fit.sample import Witnesses, witnesses_in, worst_fitting
from viame_score.inputs.pairing import SequenceInput
from viame_score.inputs.rules import Rules
from viame_score.inputs.sources import Content, Source, load_all
from viame_score.matching.matches import Matches, settled
from viame_score.scene import accounting
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.scene import Scene, split_by_group
from viame_score.scorers.base import scorer_of
from viame_score.scorers.review import LISTERS
from viame_score.scorers.stock import choice
from viame_score.scorers.stock.spot_check import part_for_stock
from viame_score.survey.readers import scenes_of

BATCH_BYTES = 6_000_000  # of both sides' files, which is some 60,000 rows
SEQUENCE_BYTES = 2_000  # what a sequence's fixed cost is worth
WITNESS_BYTES, LEAST_WITNESSES = 2_000_000, 3

Scenes = dict[Level, Scene]


class Task(NamedTuple):
    name: str  # of a mode, or of a listing
    level: Level

    @classmethod
    def of(cls, name: str, settings: Settings) -> Task:
        if name in LISTERS:
            return cls(name, LISTERS[name].level)
        return cls(name, scorer_of(SCORED_MODES[name]).level_under(settings))

    @property
    def at_point(self) -> Task:
        """At the operating point, every task is of the boxes that tracking has."""
        return Task(self.name, "tracks")


SLIDER = Task("slider", "tracks")


@dataclass(frozen=True)
class BatchInput:
    """One batch of sequences, with their scenes if an earlier pass kept those."""

    sequences: Sequence[SequenceInput]
    size: int  # in bytes
    share: float = 1  # of the job
    witnesses: frozenset[int] = frozenset()  # the sequences on which the fit is yet to be tried
    scenes: Scenes | None = None

    def __str__(self) -> str:
        return listing(self.sequences, 3)

    @property
    def files(self) -> list[Path]:
        return [file for sequence in self.sequences for file in sequence.files]


class Tallied(NamedTuple):
    by_task: dict[Task, Tally]
    by_group: dict[Task, Tally]  # only where the groups are of images
    diagnostics: InputDiagnostics
    scenes: Scenes | None  # if they were to be kept
    accounts: Mapping[Level, Mapping[str, Account]]  # by level and side
    witnesses: list[Witnesses]
    misfits: list[tuple[str, Witnesses]]  # by the sequence's name


def deal(sequences: Sequence[SequenceInput], workers: int) -> list[BatchInput]:
    """Even batches of neighbouring sequences; if the job is large, as many for each worker."""
    sizes = np.array([SEQUENCE_BYTES + sum(s.size for s in one.sources) for one in sequences])
    total = int(sizes.sum())
    count = -(-total // (BATCH_BYTES * workers)) * workers if total > BATCH_BYTES / 4 else 1
    firsts = np.flatnonzero(run_starts((starts_of(sizes) + sizes // 2) * count // total)).tolist()
    spans = starmap(slice, pairwise([*firsts, len(sequences)]))
    parts = [(sequences[span], int(sizes[span].sum())) for span in spans]
    witnesses = _witnesses(sequences, sizes)
    return [BatchInput(own, size, size / total, witnesses) for own, size in parts]


def _witnesses(sequences: Sequence[SequenceInput], sizes: Ints) -> frozenset[int]:
    """A seeded choice of whole sequences. Those with a side of hardly any rows come last."""
    order = np.random.default_rng(0).permutation(len(sequences))
    is_slight = np.array([min(s.size for s in one.sources) < 300 for one in sequences])
    order = order[np.argsort(is_slight[order], kind="stable")]
    count = max(np.searchsorted(np.cumsum(sizes[order]), WITNESS_BYTES), LEAST_WITNESSES)
    return frozenset(order[:count].tolist())


def or_in_halves[Result](
    work: Callable[[BatchInput], Result], batch: BatchInput
) -> list[tuple[BatchInput, Result]]:
    """The work on a batch or, if that stops, on each half of it in turn.

    So only a sequence by itself can stop a run. The message then names its own file and line, and
    every limit is a limit on one sequence.
    """
    try:
        return [(batch, work(batch))]
    except (InputError, MemoryError) as error:
        if (middle := len(batch.sequences) // 2) == 0:
            if isinstance(error, InputError):
                raise
            raise InputError(
                f"{batch}: out of memory: the job is over this machine's limit."
            ) from None
    halves = [
        BatchInput(half, batch.size // 2, batch.share / 2, batch.witnesses)
        for half in (batch.sequences[:middle], batch.sequences[middle:])
    ]
    return [done for half in halves for done in or_in_halves(work, half)]


def tally_batch(
    batch: BatchInput, tasks: Sequence[Task], rules: Rules, keep: bool = False
) -> Tallied:
    """Reduce a batch to a tally for each task. It may keep its scenes for another threshold."""
    levels, diagnostics = {task.level for task in tasks}, InputDiagnostics()
    with threads.meanwhile(lambda: _import_solvers(tasks)):
        built = dict(batch.scenes or build(batch.sequences, levels, rules, diagnostics))
    kept: Scenes | None = {"tracks": replace(built["tracks"])} if keep else None

    # Where tracks have one score each, both levels have the same boxes and share their tallies.
    are_alike = len(levels) > 1 and built["tracks"].has_boxes_of(built["detections"])
    are_alike &= not rules.settings.spot_check  # under which each level has a part of its own
    stand_in = {task: task.at_point if are_alike else task for task in tasks}
    by_task, by_group, accounts = dict[Task, Tally](), dict[Task, Tally](), {}
    witnesses: list[Witnesses] = []
    misfits: list[tuple[str, Witnesses]] = []
    for level in sorted(levels):  # one at a time, as a scene's problems may be large
        if batch.size > 2 * BATCH_BYTES:
            machine.release_memory()
        own = [task for task in dict.fromkeys(stand_in.values()) if task.level == level]
        scene = settled(replace(built.pop(level), settings=rules.settings))
        accounts[level] = accounting.closed(scene)
        if batch.witnesses and level == max(levels):
            witnesses, misfits = _for_the_fit(batch, scene, rules)
        if rules.settings.spot_check:
            scene = part_for_stock(scene, batch.share)
        by_task |= tally_scene(scene, own)
        modes = [task for task in own if task.name not in (*LISTERS, SLIDER.name)]
        if modes and rules.metadata and rules.metadata.is_by_image:
            listed = [sequence.reviewed.groups for sequence in batch.sequences]
            by_group |= tally_scene(split_by_group(scene, listed), modes)
        del scene

    def shared(done: dict[Task, Tally]) -> dict[Task, Tally]:
        return {task: done[stand_in[task]] for task in tasks if stand_in[task] in done}

    return Tallied(
        shared(by_task), shared(by_group), diagnostics, kept, accounts, witnesses, misfits
    )


def _for_the_fit(
    batch: BatchInput, scene: Scene, rules: Rules
) -> tuple[list[Witnesses], list[tuple[str, Witnesses]]]:
    """A batch's share of the job's witnesses, and any sequence that fits badly."""
    is_wanted = np.isin(scene.sequences.number, list(batch.witnesses))
    witnesses = [witnesses_in(scene, is_wanted)] if is_wanted.any() else []
    if len(batch.witnesses) == 1 or (worst := worst_fitting(scene)) is None:
        return witnesses, []
    sides = witnesses_in(scene, np.arange(len(is_wanted)) == worst)
    return witnesses, [(batch.sequences[worst].name, sides)]


def _import_solvers(tasks: Sequence[Task]) -> None:
    if any(scorer_of(SCORED_MODES[name]).assigns for name, _ in tasks if name not in LISTERS):
        import_module("viame_score.matching.solvers")


def build(
    sequences: Sequence[SequenceInput],
    levels: Collection[Level],
    rules: Rules,
    diagnostics: InputDiagnostics,
) -> Scenes:
    """Read some sequences, build their scene at each level, and add to the diagnostics."""
    is_written_twice = any(source.is_written_twice for s in sequences for source in s.sources)
    scenes: Scenes = {}
    readings = [sorted(levels)]  # the levels that one reading of the files serves
    if is_written_twice:
        readings = [[level] for level in sorted(levels)]
    for together in readings:
        sides = read(sequences, together[0], rules)
        try:
            built, more, _ = scenes_of(sequences, *sides, together, rules)
        except FramesInDoubt as doubt:
            if len(sequences) > 1:  # it will be halved
                raise
            raise InputError(f"{doubt}{_tried(doubt, sequences, sides, rules)}") from None
        diagnostics.add(more, same_sequence=True)
        scenes |= built
    return scenes


def _tried(
    doubt: FramesInDoubt,
    sequences: Sequence[SequenceInput],
    sides: tuple[list[Content], list[Any]],
    rules: Rules,
) -> str:
    """What each option that could say how frames pair gives, the best first."""
    found = []
    for name, value in doubt.settings:
        changes: dict[str, Any] = {name: value, "threshold": None}
        own = replace(rules, settings=replace(rules.settings, **changes))
        with suppress(InputError):
            scenes, *_ = scenes_of(sequences, *sides, ["detections"], own)
            scene = scenes["detections"]
            hits, true = len(Matches(scene).detections), len(scene.truth_label)
            words = f"with --{name.replace('_', '-')} {value}"
            if true:
                words += f", {hits:,} of {true:,} true boxes match"
            found.append((hits, words))
    found.sort(key=lambda one: -one[0])
    return f" Say how frames pair: {'; '.join(words for _, words in found)}." if found else ""


def read(
    sequences: Sequence[SequenceInput], level: Level, rules: Rules
) -> tuple[list[Content], list[Any]]:
    """The truth and the computed side of each sequence. A side without a source is empty."""

    def side(name: str, sources: list[Source | None], partners: list[Source | None]) -> list[Any]:
        pairs = [(own, other) for own, other in zip(sources, partners, strict=True) if own]
        paths = [other.loader(level).path if other else None for _, other in pairs]
        loaded = iter(load_all([own.loader(level) for own, _ in pairs], paths))

        def empty(video: str) -> Content:
            is_table = name in rules.settings.sides_of_counts
            return CountTable(video, video) if is_table else Annotations(video)

        return [
            next(loaded) if own else empty(s.name)
            for own, s in zip(sources, sequences, strict=True)
        ]

    truths, computed = [s.truth for s in sequences], [s.computed for s in sequences]
    return side("truth", truths, computed), side("computed", computed, truths)


def tally_scene(scene: Scene, tasks: Sequence[Task]) -> dict[Task, Tally]:
    matches = Matches(scene)

    def tally(task: Task) -> Tally:
        doer = LISTERS.get(task.name) or scorer_of(SCORED_MODES[task.name])
        return scene.tally({**doer.tally(scene, matches), **choice.tables_for(task.name, scene)})

    # The listings come last, to use the matches that the modes have made.
    modes = [task for task in tasks if task.name not in LISTERS]
    listers = [task for task in tasks if task.name in LISTERS]
    tallies = [*threads.each(tally, modes), *threads.each(tally, listers)]
    return dict(zip([*modes, *listers], tallies, strict=True))
