"""Read a YOLO set's label files. Sizes come from the images."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from viame_score.core.annotations import Annotations, ClassPairs, FrameNumbers, Images, Rows
from viame_score.core.arrays import (
    Floats,
    Ints,
    Mask,
    Texts,
    count_of,
    distinct,
    first_true,
    group_codes,
    largest,
    ranges,
    run_starts,
    split_by,
    starts_of,
    texts,
)
from viame_score.core.errors import InputError, listing, quoted
from viame_score.core.names import fold
from viame_score.core.tags import Outlines
from viame_score.formats.document import SAMPLE_CHARACTERS, SAMPLE_FILES, Document
from viame_score.formats.media import image_size
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.sheet import DELIMITERS_OR_SPACES, SPACES, Sheet
from viame_score.formats.text.strings import is_empty, is_number, numerals, plain_number, to_texts
from viame_score.formats.walk import walk
from viame_score.formats.yolo.dataset import (
    YAML,
    Dataset,
    Item,
    dataset_of,
    is_dataset,
    is_image_list,
    stem_of,
)

_PLAIN_ROWS = re.compile(r"(?:[0-9]+(?: [-+.0-9eE]+){4,} ?(?:\n+|\Z))*")
_FRAME_OF_VIDEO = re.compile(r"(.+)_([1-9][0-9]{0,8})")


class _LabelFile(NamedTuple):
    frame: int
    source: str
    text: str
    is_plain: bool  # nothing but rows of numbers and single spaces


def recognises(document: Document) -> bool:
    """A YAML configuration, or a list of images."""
    return document.extension in YAML or is_image_list(document)


def recognises_folder(folder: Path) -> bool:
    """By a configuration in the folder, or by the first rows of its text files."""
    if (folder / "data.yaml").is_file():
        return True
    for file in islice((file for file in walk(folder, {}) if file.suffix == ".txt"), SAMPLE_FILES):
        if (document := Document(file)).sample:
            return document.mostly(_is_row)
    return False


def read(document: Document) -> list[Annotations]:
    path, partner = document.file, document.partner_file
    dataset = dataset_of(path, _an_image_of(partner))
    items, notes = dataset.items, []
    if dataset.is_configured and any(item.image for item in items):  # a set is its images
        if orphans := [str(item.labels) for item in items if item.labels and not item.image]:
            notes = [
                f"As Ultralytics does, skipped labels that have no image: {listing(orphans, 3)}."
            ]
        items = [item for item in items if item.image]
        dataset = replace(dataset, items=items)
    if not any(item.labels or item.image for item in items):
        sought = f" The first that it lists is {quoted(items[0].name, 200)}." if items else ""
        raise InputError(f"{path}: no YOLO label file, and no image, was found for it.{sought}")
    has_own_images = all(item.image for item in items)

    # A model's output seldom comes with the images or the class names, but its truth does.
    if partner and not (dataset.classes and has_own_images) and is_dataset(partner):
        lent = dataset_of(partner, items[0].name)
        spare = {stem_of(item.name): item.image for item in lent.items}
        items = [item._replace(image=item.image or spare.get(stem_of(item.name))) for item in items]
        dataset = replace(dataset if dataset.classes else lent, items=items)

    is_complete = has_own_images or not (path.is_dir() or document.extension in YAML)
    file = _read_labels(dataset, is_truth=bool(document.is_truth))
    file = replace(
        _without_repeats(file) if dataset.is_configured and document.is_truth else file,
        notes=tuple(notes),
        source=str(path),
        frame_numbers=FrameNumbers.OF_ALL_IMAGES if is_complete else FrameNumbers.OF_SOME_IMAGES,
        classes=tuple(dataset.classes),
        sidecars=tuple(filter(None, [dataset.names_file, *(item.labels for item in items)])),
    )
    return _as_videos(_in_pixels(file, items), items, document)


def _an_image_of(results: Path | None) -> str:
    """The name of one image that a model's results are of, or ""."""
    if results is None or results.is_dir():
        labels = (file for file in walk(results, {}) if file.suffix == ".txt") if results else ()
        return next((file.stem for file in labels), "")
    with results.open(errors="replace") as opened:
        found = re.search(r'"image_id"\s*:\s*"?([^",}]+)', opened.read(2000))
    return found[1] if found else ""


def _without_repeats(file: Annotations) -> Annotations:
    """Ultralytics removes a row that repeats another exactly."""
    rows = pd.DataFrame(file.rows.corners).assign(frame=file.rows.frame, name=file.pairs.name)
    rows["outline"] = b""
    if len(file.outlines):  # only rows with one box can have one outline
        rings = split_by(file.outlines.row, len(file))
        alike = np.flatnonzero(rows.duplicated(keep=False))
        rows.loc[alike, "outline"] = [file.outlines.point[rings[row]].tobytes() for row in alike]
    is_repeat = rows.duplicated().to_numpy()
    return replace(file.keep(~is_repeat), left_out={"repeating a row": int(is_repeat.sum())})


def _is_row(row: list[str]) -> bool:
    is_numbers = len(row) >= 5 and all(map(is_number, row))
    return is_numbers and all(0 <= float(plain_number(cell)) <= 1 for cell in row[1:5])


def _as_videos(file: Annotations, items: list[Item], document: Document) -> list[Annotations]:
    """Ultralytics names a video's labels after it and the frame, from 1. Videos share a folder.

    Still images may be named so too, so several videos need more evidence: track ids, the other
    side's names, or `--survey video`.
    """
    found = [m for item in items if not item.image and (m := _FRAME_OF_VIDEO.fullmatch(item.name))]
    video, names = distinct(texts(match[1] for match in found))
    if len(found) < len(items):
        return [file]
    is_video = (file.rows.track >= 0).any() or document.settings.survey == "video"
    if len(names) > 1 and not (is_video or _partner_names(document) & set(map(fold, names))):
        if document.partner is not None or document.settings.survey:
            return [file]
        doubt = (
            f"{file.source}: its files are taken for still images. If they are frames of the "
            f"videos {listing(names, 3)}, add --survey video."
        )
        return [replace(file, notes=(*file.notes, doubt))]
    frame = np.array([int(match[2]) - 1 for match in found], np.int64)
    rows, images = (
        replace(file.rows, frame=frame[file.rows.frame]),
        replace(file.images, frame=frame),
    )
    whole = replace(file, rows=rows, frame_numbers=FrameNumbers.STATED)
    return [
        replace(
            whole.keep(video[file.rows.frame] == code), images=images[video == code], video=name
        )
        for code, name in enumerate(names)
    ]


def _partner_names(document: Document) -> set[str]:
    """What the other side may call its videos: a folder's files, or a table's first cells."""
    partner = document.partner_file
    if partner and partner.is_dir():
        return {fold(file.stem).removesuffix(" tracks") for file in walk(partner, {})}
    rows = Document(partner).first_rows if partner and document.settings.truth_is_counts else []
    return {fold(cell).rsplit(".", 1)[0] for row in rows for cell in row}


def _read_labels(dataset: Dataset, is_truth: bool) -> Annotations:
    labelled = [(n, item.labels) for n, item in enumerate(dataset.items) if item.labels]
    files = [_label_file(frame, path) for frame, path in labelled]
    parts: list[tuple[Cells, Ints]] = []
    for is_plain, run in groupby(files, lambda file: file.is_plain):
        alike = list(run)
        parts += [_split_together(alike)] if is_plain else map(_split_alone, alike)
    parts = [(cells, frame) for cells, frame in parts if len(cells)]
    if not parts:
        return Annotations("")
    cells, frame = Cells.join([c for c, _ in parts]), np.concatenate([f for _, f in parts])
    image = texts(item.name for item in dataset.items)[frame]
    return read_rows(cells, frame, image, dataset, is_truth)


def _label_file(frame: int, path: Path) -> _LabelFile:
    """Plain rows need no search for their encoding, which would take most of the time."""
    with suppress(OSError), open(path, "rb", buffering=0) as file:
        text = file.read(SAMPLE_CHARACTERS).decode("latin-1")
        if len(text) < SAMPLE_CHARACTERS and _PLAIN_ROWS.fullmatch(text):
            return _LabelFile(frame, str(path), text, True)
    text = read_text(path)
    return _LabelFile(frame, str(path), text, bool(_PLAIN_ROWS.fullmatch(text)))


def _split_alone(file: _LabelFile) -> tuple[Cells, Ints]:
    """Split a file that may have a title or another separator. Also returns each row's frame."""
    sheet = Sheet.parse(file.text, file.source, DELIMITERS_OR_SPACES)
    cells = sheet.below_heading(slice(1, 5), "YOLO").cells()
    return cells, np.full(len(cells), file.frame)


def _split_together(files: list[_LabelFile]) -> tuple[Cells, Ints]:
    """Likewise for many plain files at once, since a set may have thousands of a few rows."""
    cells = Sheet.parse("\n".join(file.text for file in files), files[0].source, [SPACES]).cells()
    lines_before = starts_of(np.array([file.text.count("\n") + 1 for file in files]))
    owner = np.searchsorted(lines_before, cells.line) - 1
    sources, frames = texts(file.source for file in files), np.array([file.frame for file in files])
    cells = replace(cells, line=cells.line - lines_before[owner], row_sources=sources[owner])
    return cells, frames[owner]


def _in_pixels(file: Annotations, items: list[Item]) -> Annotations:
    """If an image with boxes is missing, all the boxes stay as fractions."""
    size = np.full((len(items), 2), np.nan)
    for frame in np.unique(file.rows.frame).tolist():
        if image := items[frame].image:
            size[frame] = image_size(image)
    file = replace(file, images=Images.of([item.name for item in items], size=size))
    return file.scaled(size[file.rows.frame])


# Read YOLO's rows. One file may mix them, and any may end in a score, a track id, or both.
#
# box        class, centre x, centre y, width, height
# outline    class, x, y, x, y, ...   (an oriented box is an outline of four points)
# pose       a box, and then points, which no score uses

# A box may stick out of its image, but few do by this much of it, and none is twice its size.
_WELL_OUTSIDE, _LARGEST_FRACTION = 0.1, 2


def read_rows(
    cells: Cells, frame: Ints, image: Texts, dataset: Dataset, is_truth: bool
) -> Annotations:
    """Read the boxes, as fractions of their images.

    A file that `is_truth` has no scores.
    """
    cells.require(5, "YOLO")
    values = _Values.of(cells)
    pose_values = dataset.pose_values or _guess_pose(values)
    is_pose = (values.count - 4 - pose_values >= 0) & (pose_values > 0)

    # Take any id off the end of each row. Coordinates come in pairs, so an odd value is a score.
    spare = values.count - np.where(is_pose, 4 + pose_values, 4)
    has_id = _ends_in_id(values.from_end(0), spare, frame, is_truth)
    has_score = (spare - has_id) % 2 == 1
    score = np.where(has_score, np.where(has_id, values.from_end(1), values.from_end(0)), np.nan)
    if not is_truth:
        cells.refuse_missing_scores(score)
    coordinates = values.count - has_id - has_score
    cells.refuse(is_pose & (spare > 2), "this row has more values than a pose of this set")
    is_outline = ~is_pose & (coordinates > 4)

    box = values.at(np.arange(4))
    corners = np.hstack([box[:, :2] - box[:, 2:] / 2, box[:, :2] + box[:, 2:] / 2])
    outlined = np.flatnonzero(is_outline)
    ring, place = ranges(values.start[outlined], coordinates[outlined])
    point, ring = values.flat[place].reshape(-1, 2), ring[::2]
    if len(ring):
        firsts = np.flatnonzero(run_starts(ring))
        hull = np.minimum.reduceat(point, firsts), np.maximum.reduceat(point, firsts)
        corners[outlined] = box[outlined] = np.hstack(hull)
    is_huge = np.abs(box).max(axis=1) > _LARGEST_FRACTION
    cells.refuse(is_huge, "YOLO boxes are fractions of the image, not pixels")
    _check_column_order(cells, corners)

    track = np.where(has_id, values.from_end(0), -1).clip(-1, 2**53)
    rows = Rows.of(
        cells.line, frame=frame, image=image, corners=corners, track=track, confidence=score
    )
    pairs = ClassPairs.of(np.arange(len(rows)), _class_names(cells, dataset.classes), score)
    outlines = Outlines.of(outlined[ring], ring, np.zeros(len(ring), bool), point)
    return Annotations(cells.source, rows, pairs, outlines)


@dataclass(frozen=True)
class _Values:
    """The numbers after each row's class, end to end."""

    flat: Floats
    start: Ints  # for each row
    count: Ints

    @classmethod
    def of(cls, cells: Cells) -> _Values:
        row, place = ranges(cells.start + 1, cells.width - 1)
        words = cells.at(place, np.ones(len(place), bool))
        position = place - cells.start[row]
        count = largest(row, position * ~is_empty(words), len(cells), floor=4)
        is_used = position <= count[row]  # a spreadsheet pads with empty cells
        flat = cells.parse(words.filter(is_used), row[is_used], "a value")
        return cls(flat, starts_of(count), count)

    def at(self, places: Ints) -> Floats:
        return self.flat[self.start[:, None] + places]

    def from_end(self, place: int) -> Floats:
        return self.flat[self.start + self.count - 1 - place]


def _ends_in_id(last: Floats, spare: Ints, frame: Ints, is_truth: bool) -> Mask:
    """Which rows end in a track id, given how many values each has after its box.

    A whole number above 1 can be nothing else. A 0 or a 1 is an id on a row that is like those;
    or if every sixth value is one, and none repeats on a frame as scores of 1 would.
    """
    is_whole = (last % 1 == 0) & (spare > 0)
    is_plain = is_whole & (last > 1)
    if ((last > 1) & (spare > 0) & ~is_whole).any() and spare.max() == 1:
        return np.zeros(len(last), bool)  # scores, in percent
    if is_plain.any():
        return is_whole & np.isin(spare % 2, spare[is_plain] % 2)
    if spare.max() == 1 and is_whole[spare == 1].all():
        ids = group_codes(frame[is_whole], last[is_whole].astype(np.int64))
        return is_whole & (count_of(ids) == len(ids))
    is_one_track = not is_truth and spare.max() == 2 and is_whole[spare == 2].all()
    return (spare == 2) & is_one_track


def _guess_pose(values: _Values) -> int:
    """How many values of points follow the box, if no configuration says and the rows show it.

    Rows of poses are of one length. Either every third value is a visibility of 0, 1 or 2, or the
    points lie in the box and reach across much of it.
    """
    extra = int(values.count.min()) - 4
    if extra < 3 or np.ptp(values.count) > 1:
        return 0
    if extra % 3 == 0:
        visibility = values.at(np.arange(6, 4 + extra, 3))
        if np.isin(visibility, (0, 1, 2)).all() and (visibility == 2).any():
            return extra
    box = values.at(np.arange(4))[:, None, :]
    for axes in (3, 2):
        if (count := extra // axes) > 1:
            x = 4 + axes * np.arange(count)
            points = np.stack([values.at(x), values.at(x + 1)], axis=2)
            is_inside = (np.abs(points - box[..., :2]) <= 0.55 * box[..., 2:]).all(axis=(1, 2))
            is_spread = np.ptp(points, axis=1).max(axis=1) >= 0.6 * box[:, 0, 2:].max(axis=1)
            if (is_inside & is_spread).mean() > 0.8:
                return count * axes
    return 0


def _check_column_order(cells: Cells, corners: Floats) -> None:
    is_outside = np.abs(corners - 0.5).max(axis=1) > 0.5 + _WELL_OUTSIDE
    if is_outside.mean() > 0.25:
        cells.refuse(
            is_outside,
            f"this box reaches well outside its image, as {is_outside.mean():.0%} of them do. "
            "YOLO's columns are class, centre x, centre y, width and height, and then any score",
        )


def _class_names(cells: Cells, classes: list[str]) -> Texts:
    number = cells.integers(0, "the class number")
    is_unknown = (number < 0) | (number >= (len(classes) or np.inf))
    if is_unknown.any():
        row = first_true(is_unknown)
        raise cells.error(row, f"there is no class number {number[row]} among {len(classes)} names")
    return texts(classes)[number] if classes else to_texts(numerals(number))
