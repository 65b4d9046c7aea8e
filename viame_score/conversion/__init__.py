"""`convert`: rewrite annotations in another format, and say what that format cannot hold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from .. import formats
from ..annotations import Annotations
from ..errors import InputError, listing, quoted
from ..formats import FORMATS, frame_list
from ..formats.document import Document, missing_size
from ..report.files import file_names, write_all
from ..scene import sources
from ..settings import FilePath
from .fitting import fit
from .numbering import Numbering

WRITABLE = [name for name, entry in FORMATS.items() if entry.writable]


@dataclass(frozen=True)
class Conversion:
    written: list[Path]
    notes: list[str]


def convert(
    source: FilePath,
    target: FilePath,
    *,
    from_format: str | None = None,
    to_format: str | None = None,
    input_ext: str | None = None,
    read_file: FilePath | None = None,
    write_file: FilePath | None = None,
    cache_only: bool = False,
    like: FilePath | None = None,
) -> Conversion:
    """Convert a file, or every file below a folder. The options are the command line's."""
    source, target = Path(source), Path(target)
    like_path = Path(like) if like else None
    if from_format not in (None, *FORMATS):
        raise InputError(f"--from is {quoted(from_format)}; choose from {listing(FORMATS)}.")
    if cache_only and not read_file:
        raise InputError("--cache-only needs the index that --read-file gives.")
    is_folder = sources.is_folder_of_files(source, from_format)
    chosen = _target_format(target, to_format)
    extras = [Path(path) for path in (read_file, like) if path]
    extension = sources.extension_for(from_format, input_ext)
    paths = sources.files_below(source, extension, extras) if is_folder else [source]
    index = frame_list.read_index(Path(read_file)) if read_file else None
    numbering = Numbering(index, cache_only, is_kept=bool(write_file))
    companions = Document(like_path).read() if like_path else []
    inputs, notes = [*paths, *extras], list[str]()

    def files() -> Iterator[tuple[Path, str]]:
        for path in paths:
            videos = Document(path, partner=like_path).read(from_format)
            inputs.extend(videos[0].sidecars)
            below = path.relative_to(source) if is_folder else Path(path.name)
            places = _places(videos, target, below, chosen, is_folder or target.is_dir())
            for file, place in zip(videos, places, strict=True):
                if file.missing_image:
                    raise missing_size(file)
                fitted = fit(numbering.apply(_with_lists_of(companions, file)), chosen)
                notes.extend(fitted.notes)
                for suffix, text in formats.module(chosen).write(fitted).items():
                    yield Path(f"{place}{suffix}"), text
        if write_file:
            yield Path(write_file), frame_list.write_index(numbering.index)

    return Conversion(write_all(files(), inputs), list(dict.fromkeys(notes)))


def _target_format(target: Path, given: str | None) -> str:
    name = target.name.lower()
    fitting = [key for key in WRITABLE if name.endswith(FORMATS[key].extension)]
    hinted = [key for key in fitting if name.endswith(key + FORMATS[key].extension)]
    choices = [given] if given else hinted or fitting
    if len(choices) != 1 or choices[0] not in WRITABLE:
        options = listing(WRITABLE if given else choices or WRITABLE)
        raise InputError(f"{target}: say which format to write with --to, one of {options}.")
    return choices[0]


def _places(
    videos: list[Annotations], target: Path, below: Path, format_name: str, into_folder: bool
) -> list[Path]:
    """Where each video goes. Several from one file need a folder."""
    extension = FORMATS[format_name].extension
    if len(videos) == 1:
        return [target / below.with_suffix(extension) if into_folder else target]
    if not into_folder and target.suffix.lower() == extension:
        raise InputError(
            f"{videos[0].source} holds {len(videos)} videos, so TARGET must be a folder."
        )
    names = ["/".join(sources.video_name(video.video or below.stem)) for video in videos]
    safe = file_names(names)
    return [target / below.parent / (safe[name] + extension) for name in names]


def _with_lists_of(companions: list[Annotations], file: Annotations) -> Annotations:
    """Add the images and classes of the file that this one is to be compared with."""
    for other in companions if len(companions) == 1 else []:
        frames = dict(zip(other.rows.image, other.rows.frame.tolist(), strict=True))
        file = replace(
            file,
            images=other.images | frames | file.images,
            classes=(*file.classes, *other.classes, *set(other.pairs.name)),
        )
    return file
