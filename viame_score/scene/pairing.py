"""Pair each computed file with its truth."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..columns import Ints
from ..errors import InputError, counted, listing, quoted
from ..formats.document import Document
from ..formats.windows import Span
from ..names import depth_to_tell, fold, natural_order, tidy
from ..settings import Settings
from .coverage import Extent, merged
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


def method_names(paths: Sequence[Path]) -> list[str]:
    """Name each method after its file or folder, with as many parents as tell them apart."""
    full = [Path(os.path.abspath(path)) for path in paths]
    parts = [(*p.parent.parts[1:], p.name if os.path.isdir(p) else p.stem) for p in full]
    names, seen = [], Counter[str]()
    for own in parts:
        rivals = [other for other in parts if fold(other[-1]) == fold(own[-1])]
        name = tidy("/".join(own[-depth_to_tell(_folded(rivals)) :]))
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def pair_inputs(computed: Path, truth: Path, rules: Rules) -> tuple[list[Pair], list[str]]:
    """The sequences to score, and any notes."""
    pairs, notes = _pair_files(computed, truth, rules.settings)
    windows = _windows(pairs, rules)
    return [
        replace(pair, extent=Extent(pair.name, windows.get(pair.name), len(pairs) == 1))
        for pair in pairs
    ], notes


def _pair_files(computed: Path, truth: Path, settings: Settings) -> tuple[list[Pair], list[str]]:
    """Two single files pair whatever their names."""
    found = find_sources(Document(computed, False, truth), settings.format_of("computed"), settings)
    true = find_sources(Document(truth, True, computed), settings.format_of("truth"), settings)
    if all(len(side) == 1 and side[0].content is not None for side in (found, true)):
        return [Pair(tidy(true[0].name[-1]), found[0], true[0])], []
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
) -> tuple[list[Pair], list[str]]:
    """Pair by name, using folders only where names repeat. Returns the pairs and any notes."""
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


def _settle_unpaired(pairs: list[Pair], settings: Settings) -> tuple[list[Pair], list[str]]:
    alone = [pair.computed or pair.truth for pair in pairs if not (pair.computed and pair.truth)]
    if not alone:
        return pairs, []
    amount = counted(len(alone), "sequence has", "sequences have")
    if settings.unpaired == "error":
        raise InputError(
            f"{amount} no partner: {listing(alone, most=len(alone))}. Use --unpaired empty to "
            "score them against nothing, or --unpaired skip to leave them out."
        )
    if settings.unpaired == "empty":
        return pairs, [f"{amount} no partner, scored against nothing: {listing(alone)}."]
    if len(alone) == len(pairs):
        raise InputError(f"Nothing is left to score: no file has a partner: {listing(alone)}.")
    whole = [pair for pair in pairs if pair.computed and pair.truth]
    return whole, [f"{amount} no partner, left out: {listing(alone)}."]


def _windows(pairs: Sequence[Pair], rules: Rules) -> dict[str, Ints]:
    """Each sequence's windows. The file may give a video more or fewer folders than it has here."""
    if rules.windows is None:
        return {}
    namesakes = defaultdict(list)
    for pair in pairs:
        namesakes[fold(pair.name.rpartition("/")[2])].append(pair.name)
    place, spans, unknown = rules.settings.windows, defaultdict[str, list[Span]](list), []
    for video, own in rules.windows.items():
        path = "/" + fold("/".join(video_name(video)))
        fitting = [n for n in namesakes[path.rpartition("/")[2]] if path.endswith(f"/{fold(n)}")]
        if fitting:
            spans[max(fitting, key=len)] += own
        else:
            unknown.append(video)
    if missing := [pair.name for pair in pairs if pair.name not in spans]:
        others = f" It names {listing(map(quoted, unknown))}." if unknown else ""
        raise InputError(f"{place} has no window for {listing(map(quoted, missing))}.{others}")
    if unknown and rules.settings.unpaired != "skip":
        raise InputError(
            f"{place} names videos that are not among the files: {listing(map(quoted, unknown))}. "
            "Use --unpaired skip to leave them out."
        )
    return {name: merged(own) for name, own in spans.items()}


def _folded(paths: Iterable[tuple[str, ...]]) -> set[tuple[str, ...]]:
    return {tuple(map(fold, path)) for path in paths}
