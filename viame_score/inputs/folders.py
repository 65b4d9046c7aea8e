"""Find the sequences below a folder, without reading them."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from viame_score.core.errors import InputError, listing
from viame_score.core.formats import FORMATS
from viame_score.core.output_folder import OutputFolder, holds_results
from viame_score.core.paths import Parts, folded
from viame_score.core.settings import Settings
from viame_score.inputs.sources import FromFile, Source, sequence_name, split_name


def is_folder_of_files(path: Path, format_name: str | None) -> bool:
    """Whether `path` is a folder of sequences. Under the `format_name` "yolo", one is a
    sequence.
    """
    if not os.path.exists(path):
        raise InputError(f"{path}: no such file or folder.")
    return path.is_dir() and format_name != "yolo"


def sources_in_folder(
    folder: Path, format_name: str | None, settings: Settings, *, is_truth: bool = False
) -> list[Source]:
    """A source for each sequence below a `folder`, whose files have the format `format_name`.

    The `settings` choose the extension, and between `_tracks` and `_detections` files.
    """
    extension = extension_for(format_name, settings.input_ext)
    names: dict[Parts, Parts] = {}
    files_by_kind: dict[Parts, dict[str, FromFile]] = defaultdict(dict)
    for file in files_below(folder, extension, settings.files):
        stem, kind = split_name(file.name[: -len(extension)].removesuffix(".") or file.stem)
        name = (*file.relative_to(folder).parent.parts, stem)
        if name[-2:] == ("gt", "gt"):  # MOTChallenge keeps truth in SEQUENCE/gt/gt.txt
            name = name[:-2] or (sequence_name(folder),)
        siblings = files_by_kind[folded(name)]
        for other_kind, other in siblings.items():
            if {kind, other_kind} != {"tracks", "detections"}:
                raise InputError(
                    f"{other.path} and {file} are both the sequence {stem}; keep one of them."
                )
        siblings[kind] = FromFile(file, format_name, is_truth, settings)
        names[folded(name)] = name

    sources = []
    for key, files in files_by_kind.items():
        tracks = files.get("tracks") or next(iter(files.values()))
        detections = tracks if settings.track_detections else files.get("detections", tracks)
        sources.append(Source(names[key], str(tracks.path), detections, tracks))
    return sources


def extension_for(format_name: str | None, given: str | None) -> str:
    """The extension to look for: the `given` one, or else that of the format `format_name`."""
    return (given or "").lstrip("*") or FORMATS[format_name or "viame_csv"].extension


def files_below(folder: Path, extension: str, leave_out: Sequence[Path] = ()) -> list[Path]:
    """The files with an `extension` anywhere below a `folder`, but for those to `leave_out`."""
    visible = _visible_files(folder)
    our_own = OutputFolder(folder).written_files()  # if results were written among the input
    unwanted = {os.path.realpath(path) for path in (*leave_out, *our_own)}
    found = [file for file in visible if file.name.lower().endswith(extension.lower())]
    if unwanted:
        found = [file for file in found if os.path.realpath(file) not in unwanted]
    if not found:
        others = listing(sorted({file.suffix for file in visible if file.suffix}))
        advice = f" It holds {others} files; choose with --input-ext." if others else ""
        raise InputError(f"{folder}: no {extension} file in this folder.{advice}")
    return found


def _visible_files(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}.")

    visited = set()  # links may lead in a circle
    visible: list[Path] = []
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "."
            and os.path.realpath(Path(parent, name)) not in visited
            and not holds_results(Path(parent, name))
        )
        # Excel leaves a hidden ~$ file beside each one that it has open.
        visible += [Path(parent, n) for n in sorted(files) if not n.startswith((".", "~$"))]
    return visible
