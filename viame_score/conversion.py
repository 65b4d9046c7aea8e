"""`convert`: rewrite annotations in another format, and say what that format cannot hold."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from viame_score.core.account import EMPTY_MARK, FLAGGED
from viame_score.core.annotations import Annotations, ClassPairs, Images, Role
from viame_score.core.arrays import distinct, first_true, marked, run_starts, texts
from viame_score.core.callers import public
from viame_score.core.errors import InputError, counted, listing, quoted
from viame_score.core.formats import FORMATS, WRITABLE
from viame_score.core.names import REGION_CLASS, fold
from viame_score.core.outputs import CONVERTED, file_names, writing
from viame_score.core.settings import FilePath, Settings
from viame_score.core.tags import NOTE
from viame_score.formats.document import Document, module_of
from viame_score.formats.survey import lists
from viame_score.formats.writing import Feature, best_pairs, best_scores
from viame_score.inputs.folders import (
    extension_for,
    files_below,
    is_folder_of_files,
    settled_format,
)
from viame_score.inputs.sources import video_name
from viame_score.scene.geometry.boxes import area
from viame_score.scene.images import ImageColumn, image_codes
from viame_score.scene.notes import passed_over_notes
from viame_score.scene.side import Naming
from viame_score.scene.stated import upright, with_stated_lengths


@dataclass(frozen=True)
class Conversion:
    written: list[Path]
    notes: list[str]


@public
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
        raise InputError(f"--from is {quoted(from_format)}; choose from {', '.join(FORMATS)}.")
    if cache_only and not read_file:
        raise InputError("--cache-only needs the index that --read-file gives.")
    from_format = settled_format(source, from_format, input_ext)
    is_folder = is_folder_of_files(source, from_format)
    chosen = _target_format(target, to_format)
    extras = [Path(path) for path in (read_file, like) if path]
    paths, passed_over = [source], dict[str, str]()
    if is_folder:
        paths = files_below(
            source, extension_for(from_format, input_ext), passed_over, Settings(), extras
        )
    index = lists.read_index(Path(read_file)) if read_file else None
    numbering = Numbering(index, cache_only, is_kept=bool(write_file))
    companions = Document(like_path).read() if like_path else []
    inputs, notes = [source, *paths, *extras], list(passed_over_notes(passed_over))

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
                    folder = target.parent if place == target else target
                    outputs.add(folder, CONVERTED, [(output.relative_to(folder), content)])
        if write_file:
            saved, content = Path(write_file), lists.write_index(numbering.index)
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


# Number frames by an index of image names, so that files without names can still be paired.


class Numbering:
    """Grows its `index` as files pass through it.

    Args:
        index: Each image's number, from 1, if the user gave any.
        cache_only: Whether to skip images that the index lacks, rather than add them.
        is_kept: Whether the index will be saved, and so must be built even if none was given.
    """

    def __init__(self, index: dict[str, int] | None, cache_only: bool, *, is_kept: bool) -> None:
        self.index = dict(index or {})  # counts from 1, where frames count from 0
        self._is_given = index is not None
        self._is_in_use = self._is_given or is_kept
        self._cache_only = cache_only

    def apply(self, file: Annotations) -> Annotations:
        """Renumber a file's frames by the index."""
        column = ImageColumn.of(file)
        frames = dict(zip(column.values, column.number.tolist(), strict=True))
        is_named = bool(column.is_name.all())
        is_one_to_one = len(set(frames.values())) == len(frames)
        if not self._is_in_use:
            if is_one_to_one or not is_named:
                return file
            note = f"{file.source}: frames were numbered anew, as one number named two images."
            renumbered = Numbering({}, False, is_kept=False).apply(file)
            return replace(renumbered, notes=(*file.notes, note))
        if not is_named:
            place = column.where(first_true(~column.is_name))
            raise InputError(f"{place}: this row names no image, so it has no place in an index.")

        starts_the_index = not self._is_given and not self.index
        if starts_the_index and is_one_to_one and min(frames.values(), default=0) >= 0:
            self.index = {name: frame + 1 for name, frame in frames.items()}
        return self._renumber(file, column, sorted(frames, key=frames.__getitem__))

    def _renumber(self, file: Annotations, column: ImageColumn, names: list[str]) -> Annotations:
        listed, wanted = image_codes(("the index", list(self.index)), (file.source, names))
        number_of = dict(zip(listed.tolist(), self.index.values(), strict=True))
        last, frames = max(self.index.values(), default=0), {}
        for name, code in zip(names, wanted.tolist(), strict=True):
            if code not in number_of and not self._cache_only:
                last += 1
                number_of[code] = self.index[name] = last
            if code in number_of:
                frames[name] = number_of[code] - 1
        mentioned = np.array([frames.get(name, -1) for name in column.values], np.int64)[
            column.code
        ]
        frame, listed_frame = np.split(mentioned, [len(file)])
        images = replace(file.images, frame=listed_frame)[listed_frame >= 0]
        notes = file.notes
        if skipped := int((frame < 0).sum()):
            boxes = counted(skipped, "box", "boxes")
            notes += (f"{file.source}: left out {boxes} on images that the index lacks.",)
        rows = replace(file.rows, frame=frame)
        return replace(file, rows=rows, images=images, notes=notes).keep(frame >= 0)


# Prepare annotations for a format, and work out what it will lose.


def fit(file: Annotations, format_name: str) -> Annotations:
    """Prepare a file for a format's writer, with notes on what will not survive."""
    holds, title = module_of(format_name).HOLDS, FORMATS[format_name].title
    notes = list(file.notes)
    left_out = {**file.left_out, FLAGGED: int((file.rows.role == Role.IGNORED).sum())}
    notes += [
        f"{file.source}: left out {counted(n, 'row')} {why}."
        for why, n in left_out.items()
        if n and why != EMPTY_MARK
    ]
    file = with_stated_lengths(file.keep(file.rows.role != Role.IGNORED))
    if Feature.ATTRIBUTES not in holds:  # and so no rotation
        file = upright(file)

    naming = Naming.of(file, Settings().default_label)
    if Feature.ROW_SCORES not in holds:  # such a format is made of tracks
        naming.tracks.check_one_box_a_frame(file, file.rows.frame - file.rows.frame.min(initial=0))
    # DIVE lets a last row without pairs make its whole track `unknown`, so every row gets them.
    fitted = _with_classes_on_every_row(naming)
    present = _features(file, fitted, naming)
    if Feature.CONFIDENCE in holds:  # it can leave a track without a class, as it was
        has_class = marked(naming.tracks.code[file.pairs.row], len(file))[naming.tracks.code]
        fitted = replace(fitted, pairs=fitted.pairs[has_class[fitted.pairs.row]])

    if Feature.REGIONS in present - holds and Feature.CLASSES in holds:
        fitted = _regions_as_a_class(fitted)
        present.remove(Feature.REGIONS)
        notes.append(
            f"Regions to ignore are written with the class {REGION_CLASS}, which also hides any "
            "box that lies under one."
        )
    lost = [feature.value for feature in Feature if feature in present - holds]
    if lost:
        notes.append(f"{title} cannot hold, and so leaves out: {listing(lost)}.")
    if file.unused:
        notes.append(f"Not converted: {listing(file.unused)}.")
    if format_name == "coco" and len(file.outlines) and np.isnan(file.images.size).all():
        notes.append(
            "pycocotools needs image sizes to use the outlines; --like FILE can give them."
        )
    return replace(fitted, notes=tuple(notes))


def _with_classes_on_every_row(naming: Naming) -> Annotations:
    row, pair = naming.pairs_of(naming.deciding_rows(whole_tracks=False))
    names = texts(naming.spellings)[naming.pair_spelling[pair]]
    return replace(naming.file, pairs=ClassPairs(row, names, naming.pair_score[pair]))


def _regions_as_a_class(file: Annotations) -> Annotations:
    is_region = file.rows.role != Role.ANIMAL
    count = int(is_region.sum())
    marks = ClassPairs.of(np.flatnonzero(is_region), [REGION_CLASS] * count, np.ones(count))
    return replace(file, pairs=file.pairs[~is_region[file.pairs.row]].merged(marks))


def _features(file: Annotations, explicit: Annotations, naming: Naming) -> set[Feature]:
    order = naming.tracks.order
    continues_track = ~run_starts(naming.tracks.code[order])
    codes, names = distinct(best_pairs(explicit).name)
    top = distinct(texts(map(fold, names)))[0][codes]
    score = best_scores(explicit)
    every_score = np.bincount(explicit.pairs.row, explicit.pairs.score, len(file))
    file.check_keypoints()
    points = {name.lower() for name in set(file.keypoints.name)}
    column, stated_area = ImageColumn.of(file), np.nan_to_num(file.rows.area)
    found = {
        Feature.IMAGE_NAMES: column.names_images,
        Feature.CLOCK_TIMES: any(texts(column.values)[~column.is_name]),
        Feature.EMPTY_IMAGES: not np.isin(file.images.frame, file.rows.frame).all(),
        Feature.IMAGE_SIZES: len(file.images.with_sizes()),
        Feature.AREAS: (stated_area * ~np.isclose(stated_area, area(file.rows.corners))).any(),
        Feature.UNUSED_CLASSES: set(map(fold, file.classes)) - set(map(fold, naming.spellings)),
        Feature.CLASSES: len(file.pairs),
        Feature.LESSER_CLASSES: len(explicit.pairs) > len(file),
        Feature.ROW_CLASSES: (continues_track & run_starts(top[order])).any(),
        Feature.ROW_SCORES: (continues_track & run_starts(score[order], every_score[order])).any(),
        Feature.CONFIDENCE: (file.rows.confidence != score).any(),
        Feature.LENGTHS: not np.isnan(file.rows.length).all(),
        Feature.HEADS_AND_TAILS: points & {"head", "tail"},
        Feature.OTHER_KEYPOINTS: points - {"head", "tail"},
        Feature.FRAME_RATE: file.fps,
        Feature.REGIONS: (file.rows.role != Role.ANIMAL).any(),
        Feature.OUTLINES: len(file.outlines),
        Feature.HOLES: file.outlines.is_hole.any(),
        Feature.MASKS: len(file.masks),
        Feature.ATTRIBUTES: (file.attributes.kind != NOTE).any(),
        Feature.NOTES: (file.attributes.kind == NOTE).any(),
        Feature.OTHER_TAGS: len(file.unread_tags),
    }
    return {feature for feature, is_there in found.items() if is_there}
