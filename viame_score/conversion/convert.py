"""Read each file, number its frames, fit it to the target format, and write them all together."""

from dataclasses import dataclass, replace
from pathlib import Path

from viame_score.conversion.fitting import fit
from viame_score.conversion.numbering import Numbering
from viame_score.core.annotations import Annotations
from viame_score.core.errors import InputError, listing, quoted
from viame_score.core.facts import Images
from viame_score.core.files import file_names
from viame_score.core.formats import FORMATS, WRITABLE
from viame_score.core.outputs import CONVERTED, writing
from viame_score.core.settings import FilePath
from viame_score.formats.document import Document, module_of
from viame_score.formats.tables import frame_list
from viame_score.inputs.folders import (
    extension_for,
    files_below,
    is_folder_of_files,
    settled_format,
)
from viame_score.inputs.sources import video_name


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
    force: bool = False,
) -> Conversion:
    """Convert a file, or every file below a folder.

    Args:
        source: The file or folder to read.
        target: The file or folder to write.
        from_format: The source's format, if its content does not tell.
        to_format: The format to write, if the target's extension does not tell.
        input_ext: The extension of the files to read in a folder.
        read_file: An index of image names, by which to number frames.
        write_file: Where to save that index.
        cache_only: Whether to skip images that the index lacks.
        like: A file whose images and classes are listed too, so that COCO ids agree.
        force: Whether to replace files that viame-score did not write, or that were edited since.
    """
    source, target = Path(source), Path(target)
    like_path = Path(like) if like else None
    if from_format not in (None, *FORMATS):
        raise InputError(f"--from is {quoted(from_format)}; choose from {listing(FORMATS)}.")
    if cache_only and not read_file:
        raise InputError("--cache-only needs the index that --read-file gives.")
    from_format = settled_format(source, from_format, input_ext)
    is_folder = is_folder_of_files(source, from_format)
    chosen = _target_format(target, to_format)
    extras = [Path(path) for path in (read_file, like) if path]
    paths = [source]
    if is_folder:
        paths = files_below(source, extension_for(from_format, input_ext), extras)
    index = frame_list.read_index(Path(read_file)) if read_file else None
    numbering = Numbering(index, cache_only, is_kept=bool(write_file))
    companions = Document(like_path).read() if like_path else []
    inputs, notes = [*paths, *extras], list[str]()

    with writing(inputs, force) as outputs:
        for path in paths:
            videos = Document(path, partner=like_path).read(from_format)
            inputs.extend(videos[0].sidecars)
            below = path.relative_to(source) if is_folder else Path(path.name)
            places = _places(videos, target, below, chosen, is_folder or target.is_dir())
            for file, place in zip(videos, places, strict=True):
                file.check_in_pixels()
                if len(companions) == 1:
                    file = _with_lists_of(companions[0], file)
                fitted = fit(numbering.apply(file), chosen)
                notes.extend(fitted.notes)
                for suffix, content in module_of(chosen).write(fitted).items():
                    output = Path(f"{place}{suffix}")
                    if output == target:
                        outputs.add_target(output, content)
                    else:
                        folder = target.parent if place == target else target
                        outputs.add(folder, CONVERTED, [(output.relative_to(folder), content)])
        if write_file:
            saved, content = Path(write_file), frame_list.write_index(numbering.index)
            outputs.add(saved.parent, CONVERTED, [(Path(saved.name), content)])

    return Conversion(outputs.written, list(dict.fromkeys(notes)))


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
    names = ["/".join(video_name(video.video or below.stem)) for video in videos]
    safe = file_names(names)
    return [target / below.parent / (safe[name] + extension) for name in names]


def _with_lists_of(other: Annotations, file: Annotations) -> Annotations:
    """Add the images and classes of the other file, that this one is to be compared with."""
    frames = other.images.frames_by_name()
    frames |= dict(zip(other.rows.image, other.rows.frame.tolist(), strict=True))
    frames |= file.images.frames_by_name()
    sized = Images.join([other.images, file.images]).with_sizes()
    sizes = dict(zip(sized.name, sized.size.tolist(), strict=True))
    named = Images.of(frames, list(frames.values()), [sizes.get(name, [0, 0]) for name in frames])
    return replace(
        file,
        images=Images.join([named, file.images[file.images.name == ""]]),
        classes=(*file.classes, *other.classes, *set(other.pairs.name)),
    )
