"""Read a YOLO set: a list of images, or a folder of label files. Sizes come from the images."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import texts
from viame_score.core.errors import InputError
from viame_score.core.facts import FrameNumbers, Images
from viame_score.formats.document import Document
from viame_score.formats.image_size import image_size
from viame_score.formats.tables import frame_list
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.sheet import DELIMITERS_OR_SPACES, Sheet
from viame_score.formats.yolo.layout import Item, class_file, is_image_list, items_of, stem_of
from viame_score.formats.yolo.rows import read_rows


def recognises(document: Document) -> bool:
    """A `document` that lists images."""
    return is_image_list(document)


def read(document: Document) -> list[Annotations]:
    """The boxes of the set that the `document` lists, or is the folder of."""
    path, items = document.path, items_of(document.path)
    if not any(item.labels or item.image for item in items):
        raise InputError(f"{path}: no YOLO label file, and no image, was found for it.")
    names_file = class_file(path, items)
    has_own_images = all(item.image for item in items)

    # A model's output seldom comes with the images or the class names, but its truth does.
    if document.partner and not (names_file and has_own_images):
        lent = _items_of_partner(document.partner)
        spare = {stem_of(item.name): item.image for item in lent}
        items = [item._replace(image=item.image or spare.get(stem_of(item.name))) for item in items]
        names_file = names_file or class_file(document.partner, lent)
    classes = list(frame_list.lines(names_file).values()) if names_file else []

    lists_every_image = has_own_images or not path.is_dir()
    file = replace(
        _read_labels(items, classes),
        source=str(path),
        frame_numbers=FrameNumbers.OF_ALL_IMAGES
        if lists_every_image
        else FrameNumbers.OF_SOME_IMAGES,
        classes=tuple(classes),
        sidecars=tuple(filter(None, [names_file, *(item.labels for item in items)])),
    )
    return [_in_pixels(file, items)]


def _items_of_partner(partner: Path) -> list[Item]:
    if partner.is_dir() or (partner.is_file() and recognises(Document(partner))):
        return items_of(partner)
    return []


def _read_labels(items: list[Item], classes: list[str]) -> Annotations:
    cells_by_frame = {}
    for number, item in enumerate(items):
        if item.labels:
            sheet = Sheet.parse(read_text(item.labels), item.labels, DELIMITERS_OR_SPACES)
            if len(cells := sheet.below_heading(slice(1, 5), "YOLO").cells()):
                cells_by_frame[number] = cells
    if not cells_by_frame:
        return Annotations("")
    frame = np.repeat(list(cells_by_frame), [len(cells) for cells in cells_by_frame.values()])
    image = texts(item.name for item in items)[frame]
    return read_rows(Cells.join(list(cells_by_frame.values())), frame, image, classes)


def _in_pixels(file: Annotations, items: list[Item]) -> Annotations:
    """If an image with boxes is missing, all the boxes stay as fractions."""
    size = np.full((len(items), 2), np.nan)
    for frame in np.unique(file.rows.frame).tolist():
        if image := items[frame].image:
            size[frame] = image_size(image)
    file = replace(file, images=Images.of([item.name for item in items], size=size))
    return file.scaled(size[file.rows.frame])
