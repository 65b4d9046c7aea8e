"""Pair each computed file with its truth."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, counted, listing
from ..names import VIDEO_EXTENSIONS, depth_to_tell, fold, natural_order, tidy, without_extension
from ..settings import Settings

_KIND = re.compile(r"(.+)_(tracks|detections)", re.IGNORECASE)
_FORMAT_SUFFIXES = frozenset({"viame", "dive", "coco", "kwcoco", "mscoco"})


@dataclass(frozen=True)
class Source:
    """One side of one sequence. VIAME may write it twice, as detections and as tracks."""

    name: tuple[str, ...]  # folders, then the file's name without extension and kind
    detections: Path
    tracks: Path

    def __str__(self) -> str:
        return str(self.tracks)


@dataclass(frozen=True)
class Pair:
    name: str
    computed: Source | None
    truth: Source | None


def method_names(paths: Sequence[Path]) -> list[str]:
    """Name each method after its file or folder, with as many parents as tell them apart."""
    full = [Path(os.path.abspath(path)) for path in paths]
    parts = [(*p.parent.parts[1:], p.name if p.is_dir() else p.stem) for p in full]
    names, seen = [], Counter[str]()
    for own in parts:
        rivals = [other for other in parts if fold(other[-1]) == fold(own[-1])]
        name = tidy("/".join(own[-depth_to_tell(_folded(rivals)) :]))
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def find_sources(path: Path, extension: str, settings: Settings) -> list[Source]:
    """A file, or every file with this extension below a folder."""
    if not path.exists():
        raise InputError(f"{path}: no such file or folder.")
    if not path.is_dir():
        return [Source((split_name(path.stem)[0],), path, path)]
    kinds: dict[tuple[str, ...], dict[str, Path]] = defaultdict(dict)
    names = {}
    for file in files_below(path, extension, settings.files):
        stem, kind = split_name(file.name[: -len(extension)].removesuffix("."))
        name = (*file.relative_to(path).parent.parts, stem)
        key = tuple(map(fold, name))
        if kind in kinds[key] or (kinds[key] and "" in (kind, *kinds[key])):
            other = kinds[key].get(kind) or next(iter(kinds[key].values()))
            raise InputError(f"{other} and {file} are both the sequence {stem}; keep one of them.")
        kinds[key][kind], names[key] = file, name
    sources = []
    for key, files in kinds.items():
        tracks = files.get("tracks") or next(iter(files.values()))
        detections = tracks if settings.track_detections else files.get("detections", tracks)
        sources.append(Source(names[key], detections, tracks))
    return sources


def files_below(folder: Path, extension: str, leave_out: Sequence[Path] = ()) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}.")

    seen = {os.path.realpath(path) for path in leave_out}
    visible: list[Path] = []
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        seen.add(os.path.realpath(parent))
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "." and os.path.realpath(Path(parent, name)) not in seen
        )
        # Excel leaves a hidden ~$ file beside each one that it has open.
        visible += [Path(parent, n) for n in sorted(files) if not n.startswith((".", "~$"))]
    found = [
        file
        for file in visible
        if file.name.lower().endswith(extension.lower()) and os.path.realpath(file) not in seen
    ]
    if not found:
        others = listing(sorted({file.suffix for file in visible if file.suffix}))
        advice = f" It holds {others} files; choose with --input-ext." if others else ""
        raise InputError(f"{folder}: no {extension} file in this folder.{advice}")
    return found


def split_name(stem: str) -> tuple[str, str]:
    """A file's sequence name, and whether it says that it holds tracks or detections."""
    stem = without_extension(stem, _FORMAT_SUFFIXES)
    name, kind = found.groups() if (found := _KIND.fullmatch(stem)) else (stem, "")
    return without_extension(name, VIDEO_EXTENSIONS), kind.lower()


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
    amount = counted(len(alone), "file has", "files have")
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


def _folded(paths: Iterable[tuple[str, ...]]) -> set[tuple[str, ...]]:
    return {tuple(map(fold, path)) for path in paths}
