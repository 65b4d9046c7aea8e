"""Run scorers over sequences, and merge their tallies into results."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from .annotations import Annotations
from .errors import InputError, listing, quoted
from .results import Method, Results
from .scene.build import build_scenes
from .scene.census import Census
from .scene.pairing import Pair, method_names, pair_inputs
from .scene.rules import Rules
from .scene.scene import Level, Scene
from .scene.sources import Source
from .scorers import SCORERS
from .scorers.base import Context
from .settings import FilePath, Settings


@dataclass(frozen=True)
class SequenceTally:
    by_mode: dict[str, Any]
    census: Census


def score(
    computed: FilePath | Sequence[FilePath],
    truth: FilePath,
    modes: str | Sequence[str],
    settings: Settings | None = None,
) -> Results:
    """Score one or more methods against the truth.

    Each path is a file or a folder. `modes` are the command line's: "prc", "mot" and so on.
    Raises `InputError`, naming the place and the cause, for input that cannot be scored.
    """
    paths = [Path(p) for p in ([computed] if isinstance(computed, str | os.PathLike) else computed)]
    modes = _known([modes] if isinstance(modes, str) else modes)
    settings = settings or Settings()
    rules = Rules.load(replace(settings, per_class=True) if modes == ["sweep"] else settings)
    _check_truth_serves(modes, settings)
    if not paths:
        raise InputError("There is no computed file to score.")

    methods, notes, inputs = [], [], list(rules.settings.files)
    for name, path in zip(method_names(paths), paths, strict=True):
        pairs, own_notes = pair_inputs(path, Path(truth), rules)
        tallies = {pair.name: tally_sequence(pair, modes, rules) for pair in pairs}
        census = Census.total([tally.census for tally in tallies.values()])
        shown, spellings = census.shown_names(rules), census.computed_spellings(rules)
        own_notes += census.notes(rules, shown)
        scores = {}
        for mode in modes:
            context = Context(rules, spellings, shown, partial(_scenes_again, pairs, mode, rules))
            own = {sequence: tally.by_mode[mode] for sequence, tally in tallies.items()}
            scores[SCORERS[mode].key] = result = SCORERS[mode].summarize(own, context)
            own_notes += result.notes
        methods.append(Method(name, scores, " or ".join(sorted(census.paired_by))))
        notes += [f"{name}: {note}" if len(paths) > 1 else note for note in own_notes]
        sources = [source for pair in pairs for source in (pair.computed, pair.truth) if source]
        inputs += [file for source in sources for file in (source.detections, source.tracks)]
    return Results(methods, notes, rules.signature, rules.settings, inputs)


def tally_sequence(pair: Pair, modes: Sequence[str], rules: Rules) -> SequenceTally:
    """Read one pair of files, and reduce it to a small tally for each mode."""
    scenes, census = _scenes(pair, modes, rules)
    return SequenceTally({mode: SCORERS[mode].tally(scenes[mode]) for mode in modes}, census)


def _scenes(pair: Pair, modes: Sequence[str], rules: Rules) -> tuple[dict[str, Scene], Census]:
    """Each mode's scene. Modes that read the same files share the reading and the overlaps."""
    levels_by_files: dict[tuple[Path | None, Path | None], dict[str, Level]] = defaultdict(dict)
    for mode in modes:
        scorer = SCORERS[mode]
        files = _file(pair.truth, scorer.level), _file(pair.computed, scorer.level)
        levels_by_files[files][mode] = scorer.level_under(rules.settings)
    scenes, censuses = {}, []
    for files, levels in levels_by_files.items():
        truth = computed = Annotations(pair.name)
        if pair.truth and files[0]:
            truth = pair.truth.read(files[0], is_truth=True, partner=files[1])
        if pair.computed and files[1]:
            computed = pair.computed.read(files[1], partner=files[0])
        built, census = build_scenes(
            truth, computed, sorted(set(levels.values())), pair.extent, rules
        )
        scenes.update({mode: built[level] for mode, level in levels.items()})
        censuses.append(census)
    return scenes, Census.total(censuses, same_sequence=True)


def _scenes_again(pairs: Sequence[Pair], mode: str, rules: Rules) -> Iterator[Scene]:
    return (_scenes(pair, [mode], rules)[0][mode] for pair in pairs)


def _file(source: Source | None, level: Level) -> Path | None:
    return getattr(source, level) if source else None


def _check_truth_serves(modes: Sequence[str], settings: Settings) -> None:
    served = {"counts", "sweep"} if settings.filter_estimator == "count" else {"counts"}
    if settings.truth_is_counts and not served.issuperset(modes):
        raise InputError(
            "--truth-format counts gives no boxes, so it serves only the modes counts and "
            "sweep --filter-estimator count."
        )


def _known(modes: Sequence[str]) -> list[str]:
    for mode in modes:
        if mode not in SCORERS:
            raise InputError(f"There is no mode {quoted(mode)}; choose from {listing(SCORERS)}.")
    return list(modes)
