"""The work on one sequence: read its two files, and reduce them to a small tally for each mode."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .annotations import Annotations
from .errors import InputError
from .scene.build import build_scenes
from .scene.census import Census
from .scene.pairing import Pair
from .scene.rules import Rules
from .scene.scene import Level, Scene
from .scene.sources import Source
from .scorers import SCORERS
from .scorers.review import LISTINGS


@dataclass(frozen=True)
class SequenceTally:
    by_mode: dict[str, Any]
    census: Census


def tally_sequence(pair: Pair, modes: Sequence[str], rules: Rules) -> SequenceTally:
    """`modes` name scorers and listings. This is all that runs in a worker."""
    work = {mode: SCORERS.get(mode) or LISTINGS[mode] for mode in modes}
    levels = {mode: level_of(mode, rules) for mode in modes}
    try:
        scenes, census = read_scenes(pair, levels, rules)
        return SequenceTally({mode: work[mode].tally(scenes[mode]) for mode in modes}, census)
    except MemoryError:
        raise InputError(f"{pair}: out of memory: the job is over this machine's limit.") from None


def level_of(mode: str, rules: Rules) -> Level:
    return SCORERS[mode].level_under(rules.settings) if mode in SCORERS else LISTINGS[mode].level


def read_scenes(
    pair: Pair, levels: Mapping[str, Level], rules: Rules
) -> tuple[dict[str, Scene], Census]:
    """Each mode's scene. Modes that read the same files share the reading and the overlaps."""
    by_files: dict[tuple[Path | None, Path | None], dict[str, Level]] = defaultdict(dict)
    for mode, level in levels.items():
        by_files[_file(pair.truth, level), _file(pair.computed, level)][mode] = level
    scenes, censuses = {}, []
    for files, own in by_files.items():
        truth = computed = Annotations(pair.name)
        if pair.truth and files[0]:
            truth = pair.truth.read(files[0], is_truth=True, partner=files[1])
        if pair.computed and files[1]:
            computed = pair.computed.read(files[1], partner=files[0])
        built, census = build_scenes(truth, computed, sorted(set(own.values())), pair.extent, rules)
        scenes.update({mode: built[level] for mode, level in own.items()})
        censuses.append(census)
    return scenes, Census.total(censuses, same_sequence=True)


def _file(source: Source | None, level: Level) -> Path | None:
    return getattr(source, level) if source else None
