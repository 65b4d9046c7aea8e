"""Find the sequences in a file or a folder."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..annotations import Annotations
from ..errors import InputError, listing, quoted
from ..formats import FORMATS
from ..formats.document import Document
from ..names import VIDEO_EXTENSIONS, fold, path_parts, without_extension

_KIND = re.compile(r"(.+)_(tracks|detections)", re.IGNORECASE)
_FORMAT_SUFFIXES = frozenset({"viame", "dive", "coco", "kwcoco", "mscoco"})


@dataclass(frozen=True)
class Source:
    """One side of one sequence. VIAME may write it twice, as detections and as tracks."""

    name: tuple[str, ...]  # folders, then the file's name without extension and kind
    detections: Path
    tracks: Path
    format_name: str | None = None
    content: Annotations | None = None  # if it had to be read to be found

    def __str__(self) -> str:
        is_part = self.content is not None and self.name[-1] != sequence_name(self.tracks)
        return f"{quoted('/'.join(self.name))} in {self.tracks}" if is_part else str(self.tracks)

    def read(
        self, file: Path, *, is_truth: bool = False, partner: Path | None = None
    ) -> Annotations:
        if self.content is not None:
            return self.content
        first, *others = Document(file, is_truth, partner).read(self.format_name)
        if others:
            raise InputError(f"{file} holds several videos. Give the file itself, not its folder.")
        return first


def is_folder_of_files(path: Path, format_name: str | None) -> bool:
    """A YOLO folder is not: it holds one sequence, a file for each image."""
    if not os.path.exists(path):
        raise InputError(f"{path}: no such file or folder.")
    return path.is_dir() and format_name != "yolo"


def sequence_name(path: Path) -> str:
    path = Path(os.path.abspath(path))
    return path.name if path.is_dir() else _split_name(path.stem)[0]


def video_name(name: str) -> tuple[str, ...]:
    """A video's name as a table or another file gives it, in the form that sources have."""
    *folders, last = path_parts(name.strip()) or (name,)
    return *folders, _split_name(without_extension(last, frozenset({"csv", "json", "kw18"})))[0]


def file_sources(document: Document, format_name: str | None) -> list[Source]:
    """A file is one sequence, named after it, unless it holds several videos."""
    path, videos = document.path, document.read(format_name)
    own = (sequence_name(path),)
    by_video = len(videos) > 1 or format_name == "counts"
    names = [video_name(v.video) if v.video and by_video else own for v in videos]
    for name, count in Counter(fold("/".join(name)) for name in names).most_common(1):
        if count > 1:
            raise InputError(f"{path}: two videos have the same name, {quoted(name)}.")
    return [Source(name, path, path, content=v) for name, v in zip(names, videos, strict=True)]


def folder_sources(
    folder: Path,
    format_name: str | None,
    extension: str | None,
    *,
    track_detections: bool = False,
    leave_out: Sequence[Path] = (),
) -> list[Source]:
    """A source for each sequence below a folder, not yet read."""
    extension = extension_for(format_name, extension)
    kinds: dict[tuple[str, ...], dict[str, Path]] = defaultdict(dict)
    names = {}
    for file in files_below(folder, extension, leave_out):
        stem, kind = _split_name(file.name[: -len(extension)].removesuffix(".") or file.stem)
        name = (*file.relative_to(folder).parent.parts, stem)
        if name[-2:] == ("gt", "gt"):  # MOTChallenge keeps truth in SEQUENCE/gt/gt.txt
            name = name[:-2] or (sequence_name(folder),)
        key = tuple(map(fold, name))
        if kind in kinds[key] or (kinds[key] and "" in (kind, *kinds[key])):
            other = kinds[key].get(kind) or next(iter(kinds[key].values()))
            raise InputError(f"{other} and {file} are both the sequence {stem}; keep one of them.")
        kinds[key][kind], names[key] = file, name
    sources = []
    for key, files in kinds.items():
        tracks = files.get("tracks") or next(iter(files.values()))
        detections = tracks if track_detections else files.get("detections", tracks)
        sources.append(Source(names[key], detections, tracks, format_name))
    return sources


def extension_for(format_name: str | None, given: str | None) -> str:
    return (given or "").lstrip("*") or FORMATS[format_name or "viame_csv"].extension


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


def _split_name(stem: str) -> tuple[str, str]:
    """A file's sequence name, and whether it says that it holds tracks or detections."""
    stem = without_extension(stem, _FORMAT_SUFFIXES)
    name, kind = found.groups() if (found := _KIND.fullmatch(stem)) else (stem, "")
    return without_extension(name, VIDEO_EXTENSIONS), kind.lower()
