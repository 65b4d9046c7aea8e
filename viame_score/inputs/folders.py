"""Find the sequences below a folder, without reading them."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from viame_score.core.account import MEDIA, NO_ANNOTATIONS, OTHER_KIND, UNKNOWN_FORMAT
from viame_score.core.errors import InputError, UnknownFormat, counted, listing
from viame_score.core.formats import FORMATS, Place, Value
from viame_score.core.names import IMAGE_EXTENSIONS, VIDEO_EXTENSIONS, Parts, folded
from viame_score.core.settings import Settings
from viame_score.formats import dive_project
from viame_score.formats.document import SAMPLE_FILES, Document, module_of
from viame_score.formats.text.workbook import WORKBOOK_SUFFIXES
from viame_score.formats.walk import kind_of, walk
from viame_score.formats.yolo.dataset import CLASS_FILES
from viame_score.inputs.sources import FromFile, Source, sequence_name, split_name

_NO_SEQUENCES = (*CLASS_FILES, "det.txt", "readme.txt")
_MEDIA = IMAGE_EXTENSIONS | VIDEO_EXTENSIONS

PassedOver = dict[str, str]  # each path, and the reason


_AS_VIAME_WRITES = re.compile(rb"# 1:|# metadata|\d+,[^,\n]*,\d+,([-\d.]+,){6}[A-Za-z]")


def settled_format(path: Place, format_name: str | None, extension: str | None) -> str | None:
    """The given format or, for a folder with a file for each image, the one that it shows."""
    if format_name or extension or not (isinstance(path, Path) and path.is_dir()):
        return format_name
    if _has_boxes(walk(path, {}, (".csv", *WORKBOOK_SUFFIXES))):
        return None
    by_image = (name for name, entry in FORMATS.items() if entry.is_by_image)
    return next((name for name in by_image if module_of(name).recognises_folder(path)), None)


def within_run(path: Place) -> Place:
    """The folder of an Ultralytics run stands for its `predictions.json`."""
    is_run = isinstance(path, Path) and os.path.isfile(path / "predictions.json")
    return (
        path / "predictions.json"
        if is_run and isinstance(path, Path) and not _has_boxes(path.glob("*.csv"))
        else path
    )


def is_known(file: Path, settings: Settings | None = None) -> bool:
    """Whether some reader recognises a file. One that it then stops at is for it to report."""
    with suppress(OSError), file.open("rb") as opened:
        if _AS_VIAME_WRITES.match(opened.read(1000)):  # which saves parsing a season's files twice
            return True
    try:
        Document(file, settings=settings or Settings()).format_name()
    except InputError as error:
        return not isinstance(error, UnknownFormat)
    return True


def _has_boxes(files: Iterable[Path], settings: Settings | None = None) -> bool:
    return any(is_known(file, settings) for file in islice(files, SAMPLE_FILES))


def is_folder_of_files(path: Place, format_name: str | None) -> bool:
    """Whether a path is a folder of sequences, and not itself one sequence."""
    if isinstance(path, Value):
        return False
    if not os.path.exists(path):
        raise InputError(f"{path}: no such file or folder.")
    return path.is_dir() and not (format_name in FORMATS and FORMATS[format_name].is_by_image)


def sources_in_folder(
    folder: Path,
    format_name: str | None,
    settings: Settings,
    passed_over: PassedOver,
    is_truth: bool | None = False,
) -> list[Source]:
    """A source for each sequence below a folder.

    The `settings` choose the extension, and between `_tracks` and `_detections` files.
    """
    extension = extension_for(format_name, settings.input_ext)
    names: dict[Parts, Parts] = {}
    files_by_kind: dict[Parts, dict[str, FromFile]] = defaultdict(dict)
    for file in files_below(folder, extension, passed_over, settings):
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
    has_it = extension and file.name.lower().endswith(extension.lower())
    stem = file.name[: -len(extension or "")].removesuffix(".") if has_it else ""
    stem, kind = split_name(stem or file.stem)
    if stem == "gt" and below:  # MOTChallenge keeps truth in SEQUENCE/gt/gt.txt, or SEQUENCE/gt.txt
        name = below[:-1] if below[-1] == "gt" else below
        return name or (sequence_name(folder),), kind
    return (*below, stem), kind


def _is_unread_by_trackeval(file: Path) -> bool:
    """It reads only `CLIP/gt/gt.txt`, and leaves its results beside a tracker's `data` folder."""
    if file.name.endswith(("_summary.txt", "_detailed.csv")):
        return (file.parent / "data").is_dir()
    is_beside_truth = file.name.startswith("gt") and file.name != "gt.txt"
    return is_beside_truth and (file.parent / "gt.txt").is_file()


def extension_for(format_name: str | None, given: str | None) -> str | None:
    return (given or "").lstrip("*") or (FORMATS[format_name].extension if format_name else None)


def files_below(
    folder: Path,
    extension: str | None,
    passed_over: PassedOver,
    settings: Settings,
    leave_out: Sequence[Path] = (),
) -> list[Path]:
    """The sequences' files below a folder. Every other file is entered in `passed_over`.

    Without an extension, they are of the one kind that holds boxes. CSV files come first.
    """
    named = {os.path.realpath(path) for path in (*settings.files, *leave_out)}
    by_kind: dict[str | None, list[Path]] = defaultdict(list)
    media = 0
    for file in walk(folder, passed_over):
        name = file.name.lower()
        if name.rpartition(".")[2] in _MEDIA:
            media += 1
        elif (
            (named and os.path.realpath(file) in named)
            or name in _NO_SEQUENCES
            or dive_project.is_no_sequence(file)
            or _is_unread_by_trackeval(file)
        ):
            passed_over[str(file)] = NO_ANNOTATIONS
        else:
            is_asked = extension and name.endswith(extension.lower())
            by_kind[extension if is_asked else kind_of(file)].append(file)
    if media:
        passed_over[f"{folder} ({counted(media, 'file')})"] = MEDIA

    kinds = [extension] if extension else [kind for kind in by_kind if kind]
    if len(kinds) > 1:
        kinds = [kind for kind in kinds if _has_boxes(by_kind[kind], settings)]
    if ".csv" in kinds:
        kinds = [".csv"]
    chosen = kinds[0] if len(kinds) == 1 else None
    if not (chosen and by_kind.get(chosen)):
        others = listing(sorted({f.suffix for files in by_kind.values() for f in files} - {""}))
        advice = f" It holds {others} files; choose with --input-ext." if others else ""
        raise InputError(f"{folder}: no {extension or '.csv'} file in this folder.{advice}")
    for kind, files in by_kind.items():
        reason = f"not {chosen}{OTHER_KIND}" if kind else UNKNOWN_FORMAT
        passed_over.update({} if kind == chosen else dict.fromkeys(map(str, files), reason))
    return by_kind[chosen]
