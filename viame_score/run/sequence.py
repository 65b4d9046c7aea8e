"""The work on one sequence: read its two files, and reduce them to a small tally for each mode."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

from viame_score.core import threads
from viame_score.core.annotations import Annotations
from viame_score.core.count_table import CountTable
from viame_score.core.errors import InputError
from viame_score.core.modes import SCORED_MODES, Level
from viame_score.core.settings import Settings
from viame_score.formats.tables.dive_config import Filter
from viame_score.formats.tables.metadata import Metadata
from viame_score.inputs.pairing import SequenceInput
from viame_score.inputs.rules import Rules
from viame_score.inputs.sources import Content, Loader
from viame_score.matching.matches import Matches
from viame_score.matching.regions import settled
from viame_score.scene.build import build_scenes
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.parts import frames_by_group, on_frames
from viame_score.scene.scene import Scene
from viame_score.scorers.base import scorer_of
from viame_score.scorers.review import LISTERS


class Task(NamedTuple):
    name: str  # of a mode, or of a listing
    level: Level

    @classmethod
    def of(cls, name: str, settings: Settings) -> "Task":
        return cls(name, level_of(name, settings))

    @property
    def at_point(self) -> "Task":
        """At the operating point, every task is of the boxes that tracking has."""
        return Task(self.name, "tracks")


@dataclass(frozen=True)
class SequenceTally:
    sequence: SequenceInput
    by_task: dict[Task, Any]
    diagnostics: InputDiagnostics
    by_group: dict[str, dict[Task, Any]]  # likewise, for each group of its images


class Tallied(NamedTuple):
    """What comes back from a worker: a `SequenceTally`, without sending its input back."""

    by_task: dict[Task, Any]
    diagnostics: InputDiagnostics
    by_group: dict[str, dict[Task, Any]]


MOST_KEPT_SCORES = 2_000_000
# Scenes before their regions are settled, in sets that come from the same two files.
Built = list[tuple[dict[Level, Scene], InputDiagnostics]]


class SceneStore:
    """Keeps the scenes of a pass with no threshold, so that a pass with one need not read again.

    It keeps one sequence of any size, or several small ones, and only in the process that made it.
    """

    def __init__(self) -> None:
        self._kept: dict[str, Built] = {}
        self._size, self._process = 0, os.getpid()

    def build(self, sequence: SequenceInput, levels: Collection[Level], rules: Rules) -> Built:
        """As `build_from_files`, of the `sequence` at these `levels` by the `rules`."""
        if self._size > MOST_KEPT_SCORES or os.getpid() != self._process:
            self._kept.clear()
            return build_from_files(sequence, levels, rules)
        built = build_from_files(sequence, levels, rules)
        self._kept[sequence.name] = _under(rules, built)
        self._size += sum(len(s.class_scores) for scenes, _ in built for s in scenes.values())
        return built

    def again(self, sequence: SequenceInput, levels: Collection[Level], rules: Rules) -> Built:
        """The `sequence` at these `levels`, under `rules` that differ only in their threshold."""
        if sequence.name not in self._kept:
            return build_from_files(sequence, levels, rules)
        return _under(rules, self._kept[sequence.name])


def _under(rules: Rules, built: Built) -> Built:
    """Copies of the scenes, which remember none of the problems that were made of them."""
    return [
        ({level: replace(s, settings=rules.settings) for level, s in scenes.items()}, found)
        for scenes, found in built
    ]


def named_tallies(
    sequences: Sequence[SequenceInput], done: Iterable[Tallied]
) -> dict[str, SequenceTally]:
    """What was `done` on each of the `sequences`, by its name."""
    return {s.name: SequenceTally(s, *part) for s, part in zip(sequences, done, strict=True)}


def tally_sequence(
    sequence: SequenceInput,
    tasks: Sequence[Task],
    rules: Rules,
    build: Callable[[SequenceInput, Collection[Level], Rules], Built] | None = None,
) -> Tallied:
    """A tally of the `sequence` for each of the `tasks`. This is all that runs in a worker.

    It goes by the `rules`, and any `build` stands in for `build_from_files`.
    """
    levels = {task.level for task in tasks}
    try:
        with threads.meanwhile(partial(import_solvers, [task.name for task in tasks])):
            built = (build or build_from_files)(sequence, levels, rules)
            scenes, diagnostics = _ready(built, sequence, rules)
        by_group = {}
        if rules.metadata and rules.metadata.is_by_image and sequence.group is None:
            of_modes = [task for task in tasks if task.name not in LISTERS]
            for group, parts in _by_group(scenes, sequence.name, rules.metadata):
                by_group[group] = tally_scenes(parts, of_modes)
        return Tallied(tally_scenes(scenes, tasks), diagnostics, by_group)
    except MemoryError:
        cause = "out of memory: the job is over this machine's limit"
        raise InputError(f"{sequence}: {cause}.") from None


def import_solvers(tasks: Sequence[str]) -> None:
    """Import the slow libraries, if any of the `tasks` needs them."""
    if any(scorer_of(SCORED_MODES[task]).assigns for task in tasks if task not in LISTERS):
        import_module("viame_score.matching.solvers")


def tally_filtered(
    sequence: SequenceInput, tasks: Sequence[str], rules: Rules, filters: Mapping[str, Filter]
) -> Tallied:
    """As `tally_sequence`, by class and under this `sequence`'s one of the `filters`."""
    settings = replace(rules.settings, per_class=True)
    metadata = None if sequence.group is None else rules.metadata
    rules = replace(rules, settings=settings, filter=filters[sequence.name], metadata=metadata)
    return tally_sequence(sequence, [Task.of(name, settings) for name in tasks], rules)


def tally_scenes(scenes: Mapping[Level, Scene], tasks: Sequence[Task]) -> dict[Task, Any]:
    """A tally for each task. Where tracks have one score each, both levels share theirs."""
    matches = {level: Matches(scene) for level, scene in scenes.items()}
    are_alike = len(scenes) > 1 and scenes["tracks"].has_boxes_of(scenes["detections"])
    stand_in = {task: task.at_point if are_alike else task for task in tasks}

    def tally(task: Task) -> Any:
        doer = LISTERS.get(task.name) or scorer_of(SCORED_MODES[task.name])
        return doer.tally(scenes[task.level], matches[task.level])

    # The listings come last, to use the matches that the modes have made.
    distinct = list(dict.fromkeys(stand_in.values()))
    modes = [task for task in distinct if task.name not in LISTERS]
    listers = [task for task in distinct if task.name in LISTERS]
    tallies = [*threads.each(tally, modes), *threads.each(tally, listers)]
    done = dict(zip([*modes, *listers], tallies, strict=True))
    return {task: done[stand_in[task]] for task in tasks}


def _by_group(
    scenes: Mapping[Level, Scene], name: str, metadata: Metadata, only: str | None = None
) -> Iterator[tuple[str, dict[Level, Scene]]]:
    """The part of each scene that is in each group of images, or in `only` one."""
    frames = {level: frames_by_group(scene, name, metadata) for level, scene in scenes.items()}
    no_frames = np.zeros(0, np.int64)
    for group in [only] if only else sorted(set().union(*frames.values())):
        yield (
            group,
            {
                level: on_frames(scene, frames[level].get(group, no_frames))
                for level, scene in scenes.items()
            },
        )


def level_of(task: str, settings: Settings) -> Level:
    """Whether a `task` works on boxes or on tracks, under these `settings`."""
    if task in LISTERS:
        return LISTERS[task].level
    return scorer_of(SCORED_MODES[task]).level_under(settings)


def read_scenes(
    sequence: SequenceInput, levels: Collection[Level], rules: Rules
) -> tuple[dict[Level, Scene], InputDiagnostics]:
    """A scene of the `sequence` for each of the `levels`, built by the `rules`.

    Levels that have the same files share the reading and the overlaps.
    """
    return _ready(build_from_files(sequence, levels, rules), sequence, rules)


def build_from_files(sequence: SequenceInput, levels: Collection[Level], rules: Rules) -> Built:
    """Read a `sequence`, and build its scenes at these `levels` by the `rules`."""
    return [
        build_scenes(truth, computed, shared_levels, sequence.reviewed, rules)
        for truth, computed, shared_levels in read_files(sequence, levels, rules)
    ]


def _ready(
    built: Built, sequence: SequenceInput, rules: Rules
) -> tuple[dict[Level, Scene], InputDiagnostics]:
    scenes, diagnostics = {}, InputDiagnostics()
    for shared, found in built:
        scenes.update({level: settled(scene, found) for level, scene in shared.items()})
        diagnostics.add(found, same_sequence=True)
    if rules.metadata and rules.metadata.is_by_image and sequence.group is not None:
        [(_, scenes)] = _by_group(scenes, sequence.name, rules.metadata, only=sequence.group)
    return scenes, diagnostics


def read_files(
    sequence: SequenceInput, levels: Collection[Level], rules: Rules
) -> Iterator[tuple[Content, Annotations, list[Level]]]:
    """The truth and the computed side of a `sequence`, and which of the `levels` they serve.

    The `rules` say whether a truth that is missing is an empty table of counts.
    """
    levels_by_loaders: dict[tuple[Loader | None, Loader | None], list[Level]] = defaultdict(list)
    for level in sorted(levels):
        truth = sequence.truth.loader(level) if sequence.truth else None
        computed = sequence.computed.loader(level) if sequence.computed else None
        levels_by_loaders[truth, computed].append(level)

    for (truth, computed), shared_levels in levels_by_loaders.items():
        truth_content = _load(truth, computed, sequence.name)
        computed_file = _load(computed, truth, sequence.name)
        assert isinstance(computed_file, Annotations)
        if truth is None and rules.settings.truth_is_counts:
            truth_content = CountTable(sequence.name, sequence.name)
        yield truth_content, computed_file, shared_levels


def _load(loader: Loader | None, partner: Loader | None, name: str) -> Content:
    """A side without a source is empty."""
    if loader is None:
        return Annotations(name)
    return loader.load(partner.path if partner else None)
