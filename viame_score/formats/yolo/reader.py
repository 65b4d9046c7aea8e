"""Read a YOLO set's label files. Sizes come from the images."""

import re
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import Ints, starts_of, texts
from viame_score.core.errors import InputError
from viame_score.core.facts import FrameNumbers, Images
from viame_score.formats.document import Document
from viame_score.formats.image_size import image_size
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.numbers import is_number, plain_number
from viame_score.formats.text.sheet import DELIMITERS_OR_SPACES, Sheet
from viame_score.formats.text.splitting import SPACES
from viame_score.formats.yolo.dataset import YAML, Dataset, dataset_of, is_dataset
from viame_score.formats.yolo.layout import Item, is_image_list, stem_of
from viame_score.formats.yolo.rows import read_rows

_PLAIN_ROWS = re.compile(r"(?:[0-9]+(?: [-+.0-9eE]+){4,} ?(?:\n+|\Z))*")
_FRAME_OF_VIDEO = re.compile(r"(.+)_([1-9][0-9]{0,8})")


class _LabelFile(NamedTuple):
    frame: int
    source: str
    text: str


def recognises(document: Document) -> bool:
    """A `document` that is YAML, or lists images."""
    return document.extension in YAML or is_image_list(document)


def recognises_folder(folder: Path) -> bool:
    """By a configuration in the `folder`, or by the first rows of its text files."""
    if (folder / "data.yaml").is_file():
        return True
    for file in islice(folder.rglob("*.txt"), 20):
        if (document := Document(file)).sample:
            return document.mostly(_is_row)
    return False


def read(document: Document) -> list[Annotations]:
    """The boxes of the set that the `document` describes, lists, or is the folder of."""
    path, partner = document.file, document.partner_file
    dataset = dataset_of(path)
    items = dataset.items
    if not any(item.labels or item.image for item in items):
        raise InputError(f"{path}: no YOLO label file, and no image, was found for it.")
    has_own_images = all(item.image for item in items)

    # A model's output seldom comes with the images or the class names, but its truth does.
    if partner and not (dataset.classes and has_own_images) and is_dataset(partner):
        lent = dataset_of(partner)
        spare = {stem_of(item.name): item.image for item in lent.items}
        items = [item._replace(image=item.image or spare.get(stem_of(item.name))) for item in items]
        dataset = replace(dataset if dataset.classes else lent, items=items)

    is_complete = has_own_images or not (path.is_dir() or document.extension in YAML)
    file = replace(
        _read_labels(dataset, is_truth=bool(document.is_truth)),
        source=str(path),
        frame_numbers=FrameNumbers.OF_ALL_IMAGES if is_complete else FrameNumbers.OF_SOME_IMAGES,
        classes=tuple(dataset.classes),
        sidecars=tuple(filter(None, [dataset.names_file, *(item.labels for item in items)])),
    )
    return [_with_frames_of_video(_in_pixels(file, items), items)]


def _is_row(row: list[str]) -> bool:
    is_numbers = len(row) >= 5 and all(map(is_number, row))
    return is_numbers and all(0 <= float(plain_number(cell)) <= 1 for cell in row[1:5])


def _with_frames_of_video(file: Annotations, items: list[Item]) -> Annotations:
    """Ultralytics names the labels of a video after it and the frame, counted from 1."""
    found = [_FRAME_OF_VIDEO.fullmatch(item.name) for item in items if not item.image]
    frame = np.array([int(match[2]) - 1 for match in found if match], np.int64)
    is_one_video = len(frame) == len(items) and len({match[1] for match in found if match}) == 1
    if not (is_one_video and (file.rows.track >= 0).any()):
        return file
    return replace(
        file,
        rows=replace(file.rows, frame=frame[file.rows.frame]),
        images=replace(file.images, frame=frame),
        frame_numbers=FrameNumbers.STATED,
    )


def _read_labels(dataset: Dataset, is_truth: bool) -> Annotations:
    labelled = [(n, item.labels) for n, item in enumerate(dataset.items) if item.labels]
    files = [_LabelFile(frame, str(path), read_text(path)) for frame, path in labelled]
    parts: list[tuple[Cells, Ints]] = []
    for is_plain, run in groupby(files, lambda file: bool(_PLAIN_ROWS.fullmatch(file.text))):
        alike = list(run)
        parts += [_split_together(alike)] if is_plain else map(_split_alone, alike)
    parts = [(cells, frame) for cells, frame in parts if len(cells)]
    if not parts:
        return Annotations("")
    cells, frame = Cells.join([c for c, _ in parts]), np.concatenate([f for _, f in parts])
    image = texts(item.name for item in dataset.items)[frame]
    return read_rows(cells, frame, image, dataset, is_truth)


def _split_alone(file: _LabelFile) -> tuple[Cells, Ints]:
    """The rows of a `file` that may have a title or another separator; and each one's frame."""
    sheet = Sheet.parse(file.text, file.source, DELIMITERS_OR_SPACES)
    cells = sheet.below_heading(slice(1, 5), "YOLO").cells()
    return cells, np.full(len(cells), file.frame)


def _split_together(files: list[_LabelFile]) -> tuple[Cells, Ints]:
    """Likewise for plain `files`, as one text, since a set may have thousands of a few rows."""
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
