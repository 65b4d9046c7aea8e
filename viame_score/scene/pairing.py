"""Pair each computed file with its truth."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, counted, listing
from ..formats.document import Document
from ..names import depth_to_tell, fold, natural_order, tidy
from ..settings import FilePath, Settings
from .extents import Extent, deal
from .rules import Rules
from .sources import Source, file_sources, folder_sources, is_folder_of_files, video_name


@dataclass(frozen=True)
class Pair:
    name: str
    computed: Source | None
    truth: Source | None
    extent: Extent = field(default_factory=Extent)

    def __str__(self) -> str:
        return " and ".join(str(source) for source in (self.computed, self.truth) if source)

    @property
    def files(self) -> list[Path]:
        sources = filter(None, (self.computed, self.truth))
        return [file for source in sources for file in (source.detections, source.tracks)]


class Pairing(NamedTuple):
    pairs: list[Pair]
    skipped: list[str]
    notes: list[str]


def name_methods(computed: FilePath | Sequence[FilePath]) -> dict[str, Path]:
    """Name each method after its file or folder, with as many parents as tell them apart."""
    paths = [Path(p) for p in ([computed] if isinstance(computed, str | os.PathLike) else computed)]
    if not paths:
        raise InputError("There is no computed file to score.")
    full = [Path(os.path.abspath(path)) for path in paths]
    parts = [(*p.parent.parts[1:], p.name if os.path.isdir(p) else p.stem) for p in full]
    names, seen = [], Counter[str]()
    for own in parts:
        rivals = [other for other in parts if fold(other[-1]) == fold(own[-1])]
        name = tidy("/".join(own[-depth_to_tell(_folded(rivals)) :]))
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return dict(zip(names, paths, strict=True))


def pair_inputs(computed: Path, truth: Path, rules: Rules) -> tuple[Pairing, Rules]:
    """The sequences to score, each with its share of `--list` and `--windows`; and the rest."""
    pairs, skipped, notes = _pair_files(computed, truth, rules.settings)
    extents, rest = deal([pair.name for pair in pairs], skipped, rules)
    return Pairing([replace(p, extent=extents[p.name]) for p in pairs], skipped, notes), rest


def _pair_files(computed: Path, truth: Path, settings: Settings) -> Pairing:
    """Two single files pair whatever their names."""
    found = find_sources(Document(computed, False, truth), settings.format_of("computed"), settings)
    true = find_sources(Document(truth, True, computed), settings.format_of("truth"), settings)
    if all(len(side) == 1 and side[0].content is not None for side in (found, true)):
        return Pairing([Pair(tidy(true[0].name[-1]), found[0], true[0])], [], [])
    return pair_sources(_by_video(found, true), _by_video(true, found), settings)


def find_sources(document: Document, format_name: str | None, settings: Settings) -> list[Source]:
    if not is_folder_of_files(document.path, format_name):
        return file_sources(document, format_name)
    if format_name == "counts":
        raise InputError(f"{document.path} is a folder; --truth-format counts takes one table.")
    return folder_sources(
        document.path,
        format_name,
        settings.input_ext,
        track_detections=settings.track_detections,
        leave_out=settings.files,
    )


def _by_video(sources: list[Source], others: list[Source]) -> list[Source]:
    """A file of one video goes by that video's name, if the other side knows it by that."""
    content = sources[0].content
    if len(sources) == 1 and content is not None and content.video:
        name = video_name(content.video)
        if any(fold(other.name[-1]) == fold(name[-1]) for other in others):
            return [replace(sources[0], name=name)]
    return sources


def pair_sources(
    computed: Sequence[Source], truth: Sequence[Source], settings: Settings
) -> Pairing:
    """Pair by name, using folders only where names repeat."""
    namesakes: dict[str, tuple[list[Source], list[Source]]] = defaultdict(lambda: ([], []))
    for side, sources in enumerate((computed, truth)):
        for source in sources:
            namesakes[fold(source.name[-1])][side].append(source)
    pairs = []
    for sides in namesakes.values():
        depth = max(depth_to_tell(_folded(s.name for s in side)) for side in sides)
        found, true = ({fold("/".join(s.name[-depth:])): s for s in side} for side in sides)
        for key, source in (found | true).items():
            pairs.append(Pair(tidy("/".join(source.name[-depth:])), found.get(key), true.get(key)))
    pairs.sort(key=lambda pair: (natural_order(pair.name), pair.name))
    return _settle_unpaired(pairs, settings)


def _settle_unpaired(pairs: list[Pair], settings: Settings) -> Pairing:
    alone = [pair.computed or pair.truth for pair in pairs if not (pair.computed and pair.truth)]
    if not alone:
        return Pairing(pairs, [], [])
    amount = counted(len(alone), "sequence has", "sequences have")
    if settings.unpaired == "error":
        raise InputError(
            f"{amount} no partner: {listing(alone, most=len(alone))}. Use --unpaired empty to "
            "score them against nothing, or --unpaired skip to leave them out."
        )
    if settings.unpaired == "empty":
        return Pairing(
            pairs, [], [f"{amount} no partner, scored against nothing: {listing(alone)}."]
        )
    if len(alone) == len(pairs):
        raise InputError(f"Nothing is left to score: no file has a partner: {listing(alone)}.")
    whole = [pair for pair in pairs if pair.computed and pair.truth]
    skipped = [pair.name for pair in pairs if not (pair.computed and pair.truth)]
    return Pairing(whole, skipped, [f"{amount} no partner, left out: {listing(alone)}."])


def _folded(paths: Iterable[tuple[str, ...]]) -> set[tuple[str, ...]]:
    return {tuple(map(fold, path)) for path in paths}
