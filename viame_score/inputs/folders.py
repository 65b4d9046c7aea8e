"""Find the sequences below a folder, without reading them."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from viame_score.core.errors import InputError, listing
from viame_score.core.formats import FORMATS, Place, Value
from viame_score.core.names import Parts, folded
from viame_score.core.outputs import RECORD, holds_results, result_files
from viame_score.core.settings import Settings
from viame_score.formats import dive_project
from viame_score.formats.document import module_of
from viame_score.formats.yolo.dataset import CLASS_FILES
from viame_score.inputs.sources import FromFile, Source, sequence_name, split_name

_NO_SEQUENCES = (*CLASS_FILES, "det.txt", "readme.txt")


def settled_format(path: Place, format_name: str | None, extension: str | None) -> str | None:
    """The given format or, for a folder with a file for each image, the one that it shows.

    A folder is not looked into if it has CSV files, or an `extension` is given.
    """
    if format_name or extension or not (isinstance(path, Path) and path.is_dir()):
        return format_name
    if any(file.suffix.lower() == ".csv" for file in _visible_files(path)):  # stops at the first
        return None
    by_image = (name for name, entry in FORMATS.items() if entry.is_by_image)
    return next((name for name in by_image if module_of(name).recognises_folder(path)), None)


def is_folder_of_files(path: Place, format_name: str | None) -> bool:
    """Whether a path is a folder of sequences, and not itself one sequence."""
    if isinstance(path, Value):
        return False
    if not os.path.exists(path):
        raise InputError(f"{path}: no such file or folder.")
    return path.is_dir() and not (format_name in FORMATS and FORMATS[format_name].is_by_image)


def sources_in_folder(
    folder: Path, format_name: str | None, settings: Settings, *, is_truth: bool = False
) -> list[Source]:
    """A source for each sequence below a folder.

    The `settings` choose the extension, and between `_tracks` and `_detections` files.
    """
    extension = extension_for(format_name, settings.input_ext)
    names: dict[Parts, Parts] = {}
    files_by_kind: dict[Parts, dict[str, FromFile]] = defaultdict(dict)
    for file in files_below(folder, extension, settings.files):
        name, kind = _name_of(file, folder, extension)
        siblings = files_by_kind[folded(name)]
        for other_kind, other in siblings.items():
            if {kind, other_kind} != {"tracks", "detections"}:
                raise InputError(
                    f"{other.path} and {file} are both the sequence {name[-1]}; keep one of them."
                )
        siblings[kind] = FromFile(file, format_name, is_truth, settings)
        names[folded(name)] = name

    sources = []
    for key, files in files_by_kind.items():
        tracks = files.get("tracks") or next(iter(files.values()))
        detections = tracks if settings.track_detections else files.get("detections", tracks)
        sources.append(Source(names[key], str(tracks.path), detections, tracks))
    return sources


def _name_of(file: Path, folder: Path, extension: str | None) -> tuple[Parts, str]:
    """A file's sequence, and whether its name says "tracks" or "detections"."""
    below = file.parts[len(folder.parts) : -1]
    if dive_project.holds_annotations(file):
        homes = [folder.joinpath(*below[: depth + 1]) for depth in range(len(below))]
        return tuple(map(dive_project.dataset_name, homes or [folder.resolve()])), ""
    stem = file.name[: -len(extension)].removesuffix(".") if extension else ""
    stem, kind = split_name(stem or file.stem)
    if stem == "gt" and below:  # MOTChallenge keeps truth in SEQUENCE/gt/gt.txt, or SEQUENCE/gt.txt
        return below[: -1 if below[-1] == "gt" else None] or (sequence_name(folder),), kind
    return (*below, stem), kind


def extension_for(format_name: str | None, given: str | None) -> str | None:
    return (given or "").lstrip("*") or (FORMATS[format_name].extension if format_name else None)


def files_below(folder: Path, extension: str | None, leave_out: Sequence[Path] = ()) -> list[Path]:
    """Find the sequences' files anywhere below a folder.

    Without an `extension`, they are the CSV files, or else the one other kind that it holds.
    """
    unwanted = {os.path.realpath(path) for path in leave_out}
    visible = list(_visible_files(folder))
    if unwanted:
        visible = [file for file in visible if os.path.realpath(file) not in unwanted]

    def with_extension(ending: str) -> list[Path]:
        found = (file for file in visible if file.name.lower().endswith(ending.lower()))
        return [
            f
            for f in found
            if f.name.lower() not in _NO_SEQUENCES and not dive_project.is_no_sequence(f)
        ]

    found = with_extension(extension or ".csv")
    if not found and extension in (None, ".csv"):
        known = (
            {".xlsx"} if extension else {".xlsx", *(entry.extension for entry in FORMATS.values())}
        )
        kinds = list(filter(None, map(with_extension, known)))
        found = kinds[0] if len(kinds) == 1 else []
    if not found:
        others = listing(sorted({file.suffix for file in visible if file.suffix}))
        advice = f" It holds {others} files; choose with --input-ext." if others else ""
        raise InputError(f"{folder}: no {extension or '.csv'} file in this folder.{advice}")
    return found


def _visible_files(folder: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}.")

    visited = set()  # links may lead in a circle
    our_own: set[Path] = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        visited.add(os.path.realpath(parent))
        folders[:] = sorted(
            name
            for name in folders
            if name[0] != "."
            and os.path.realpath(Path(parent, name)) not in visited
            and not holds_results(Path(parent, name))
        )
        if RECORD in files:  # we wrote files among the input
            our_own.update(result_files(Path(parent)))
        # Excel leaves a hidden ~$ file beside each one that it has open.
        home = Path(parent)
        visible = (home / name for name in sorted(files) if not name.startswith((".", "~$")))
        yield from (file for file in visible if not (our_own and file in our_own))
