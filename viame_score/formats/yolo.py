"""YOLO: a text file per image, of class number, centre and size as fractions, and a score.

The input is a list of images or a folder of label files. Sizes in pixels come from the images.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from viame_score.core.annotations import Annotations, ClassPairs, Rows
from viame_score.core.arrays import Ints, Texts, first_true, texts
from viame_score.core.errors import InputError
from viame_score.core.names import (
    IMAGE_EXTENSIONS,
    encodable,
    is_image_file,
    natural_order,
    without_extension,
)
from viame_score.formats.document import Document
from viame_score.formats.image_size import image_size
from viame_score.formats.tables import frame_list
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.lines import numerals
from viame_score.formats.text.sheet import DELIMITERS_OR_SPACES, Sheet
from viame_score.formats.text.strings import to_texts

CLASS_FILES = ("labels.txt", "classes.txt", "classes.names", "obj.names")

# Boxes may stick out of their image, but not this far.
_LARGEST_FRACTION = 2


class _Entry(NamedTuple):
    name: str
    labels: Path | None
    image: Path | None


def recognises(document: Document) -> bool:
    lines = document.text[:2000].strip().split("\n")[:5]
    return any(is_image_file(line.strip(' \t",;')) for line in lines) and not document.sample


def read(document: Document) -> list[Annotations]:
    path = document.path
    entries = _entries(path)
    if not any(entry.labels or entry.image for entry in entries):
        raise InputError(f"{path}: no YOLO label file, and no image, was found for it.")
    # A model's output seldom comes with the images or the class names, but its truth does.
    lent = _partner_entries(document.partner)
    spare = {_stem(entry.name): entry.image for entry in lent if entry.image}
    class_file = _class_file(path, entries) or (
        document.partner and _class_file(document.partner, lent)
    )
    classes = frame_list.lines(class_file) if class_file else {}

    labelled = {frame: _cells(entry.labels) for frame, entry in enumerate(entries) if entry.labels}
    labelled = {frame: cells for frame, cells in labelled.items() if len(cells)}
    file = Annotations(str(path))
    if labelled:
        frame = np.repeat(list(labelled), [len(cells) for cells in labelled.values()])
        names = texts(entry.name for entry in entries)[frame]
        cells = Cells.join(list(labelled.values()))
        file = replace(_read_labels(cells, frame, names, list(classes.values())), source=str(path))

    size, missing = np.ones((len(entries), 2)), []
    for number in labelled:
        if image := entries[number].image or spare.get(_stem(entries[number].name)):
            size[number] = image_size(image)
        else:
            missing.append(entries[number].name)
    box = file.rows.corners if missing else file.rows.corners * np.tile(size, 2)[file.rows.frame]
    return [
        replace(
            file,
            rows=replace(file.rows, corners=box),
            images={entry.name: frame for frame, entry in enumerate(entries)},
            missing_image=missing[0] if missing else None,
            sidecars=tuple(filter(None, [class_file, *(entry.labels for entry in entries)])),
        )
    ]


def _entries(path: Path) -> list[_Entry]:
    if path.is_dir():
        return sorted(_folder_entries(path), key=lambda entry: natural_order(entry.name))
    return [_listed_entry(path.parent, name) for name in frame_list.image_names(path)]


def _partner_entries(partner: Path | None) -> list[_Entry]:
    is_yolo = partner and (
        partner.is_dir() or (partner.is_file() and recognises(Document(partner)))
    )
    return _entries(partner) if partner and is_yolo else []


def _folder_entries(folder: Path) -> Iterator[_Entry]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "."]
        homes = [
            home
            for home in (_swap(Path(parent), "labels", "images"), Path(parent))
            if home.is_dir()
        ]
        images = {
            _stem(f.name): f for home in homes for f in home.iterdir() if is_image_file(f.name)
        }
        for file in (Path(parent, name) for name in names if name[0] != "."):
            if file.suffix.lower() == ".txt" and file.name.lower() not in CLASS_FILES:
                image = images.get(file.stem.lower())
                if image or not recognises(Document(file)):  # a list of images may lie here too
                    below = [p for p in file.relative_to(folder).parent.parts if p != "labels"]
                    yield _Entry(
                        encodable("/".join([*below, image.name if image else file.stem])),
                        file,
                        image,
                    )


def _listed_entry(folder: Path, name: str) -> _Entry:
    """A list is often written on another machine, so its images are also sought beside it."""
    written = Path(name.replace("\\", "/"))
    places = [folder / written, written, folder / written.name, folder / "images" / written.name]
    for image in places:
        home = image.parent
        homes = (
            home,
            _swap(home, "images", "labels"),
            home.parent / "labels" / home.name,
            home.parent / "labels",
        )
        file_name = without_extension(image.name, IMAGE_EXTENSIONS) + ".txt"
        labels = next((h / file_name for h in homes if os.path.isfile(h / file_name)), None)
        if labels or os.path.isfile(image):
            return _Entry(name, labels, image if os.path.isfile(image) else None)
    return _Entry(name, None, None)


def _swap(folder: Path, old: str, new: str) -> Path:
    """The folder with its last `old` part renamed, as `images/val` is to `labels/val`."""
    parts = list(folder.absolute().parts)
    if old in parts:
        parts[len(parts) - 1 - parts[::-1].index(old)] = new
    return Path(*parts)


def _stem(name: str) -> str:
    return without_extension(name.replace("\\", "/").rpartition("/")[2], IMAGE_EXTENSIONS).lower()


def _class_file(path: Path, entries: list[_Entry]) -> Path | None:
    first = next((entry for entry in entries if entry.labels or entry.image), None)
    homes = (
        [file.absolute().parent for file in (first.image, first.labels) if file] if first else []
    )
    folders = [*homes, *(home.parent for home in homes), path if path.is_dir() else path.parent]
    files = (folder / name for folder in folders for name in CLASS_FILES)
    return next(
        (file for file in files if first and file.is_file() and not file.samefile(path)), None
    )


def _cells(path: Path) -> Cells:
    sheet = Sheet.parse(read_text(path), path, DELIMITERS_OR_SPACES)
    return sheet.below_heading(slice(1, 5), "YOLO").cells()


def _read_labels(cells: Cells, frame: Ints, image: Texts, classes: list[str]) -> Annotations:
    cells.require(5, "YOLO")
    cells.refuse(cells.is_filled(6), "more than 6 columns; YOLO outlines and poses are not read")
    values = cells.number_columns(1, "x", "y", "the width", "the height")
    is_huge = np.abs(values).max(axis=1) > _LARGEST_FRACTION
    cells.refuse(is_huge, "YOLO boxes are fractions of the image, not pixels")
    number = cells.integers(0, "the class number")
    score = cells.numbers(5, "the score", optional=True)
    is_unknown = (number < 0) | (number >= (len(classes) or np.inf))
    if is_unknown.any():
        row = first_true(is_unknown)
        raise cells.error(row, f"there is no class number {number[row]} among {len(classes)} names")
    centre, half = values[:, :2], values[:, 2:] / 2
    corners = np.hstack([centre - half, centre + half])
    rows = Rows.of(cells.line, frame=frame, image=image, corners=corners, confidence=score)
    names = texts(classes)[number] if classes else to_texts(numerals(number))
    return Annotations(cells.source, rows, ClassPairs.of(np.arange(len(rows)), names, score))
