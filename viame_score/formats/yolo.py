"""YOLO: a text file per image, of class number, centre and size as fractions, and a score.

The input is a list of images or a folder of label files. Sizes in pixels come from the images.
"""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..annotations import Annotations, ClassPairs, Rows
from ..errors import InputError
from ..names import IMAGE_EXTENSIONS, is_image_file, natural_order, without_extension
from . import frame_list
from .document import Document
from .sheet import DELIMITERS, SPACES, Sheet
from .text import read_text

CLASS_FILES = ("labels.txt", "classes.txt", "classes.names", "obj.names")
_ORIENTATION, _TURNED = 0x0112, (5, 6, 7, 8)
# Boxes may stick out of their image, but not this far.
_LARGEST_FRACTION = 2

Image.MAX_IMAGE_PIXELS = None  # only headers are read, and aerial mosaics are huge


class _Entry(NamedTuple):
    name: str
    labels: Path | None
    image: Path | None


def recognises(document: Document) -> bool:
    lines = document.text[:2000].strip().split("\n")[:5]
    return not document.sample and any(is_image_file(line.strip(' \t",;')) for line in lines)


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

    parts, sizes, missing = [Annotations(str(path))], [], []
    for frame, entry in enumerate(entries):
        if entry.labels and len(part := _read_labels(entry, frame, list(classes.values()))):
            parts.append(part)
            image = entry.image or spare.get(_stem(entry.name))
            sizes.append(np.tile(_size(image) if image else (1, 1), (len(part), 2)))
            missing += [] if image else [entry.name]
    file = Annotations.join(parts)
    box = file.rows.box * np.concatenate(sizes) if sizes and not missing else file.rows.box
    return [
        replace(
            file,
            rows=replace(file.rows, box=box),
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
                        "/".join([*below, image.name if image else file.stem]), file, image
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


def _read_labels(entry: _Entry, frame: int, classes: list[str]) -> Annotations:
    assert entry.labels
    sheet = Sheet.parse(read_text(entry.labels), entry.labels, (*DELIMITERS, SPACES))
    cells = sheet.below_heading(slice(1, 5), "YOLO").cells()
    cells.require(5, "YOLO")
    for row in np.flatnonzero(cells.column(6) != "")[:1]:
        raise cells.error(row, "more than 6 columns; YOLO outlines and poses are not read")
    values = cells.number_columns(1, "x", "y", "the width", "the height")
    for row in np.flatnonzero((np.abs(values) > _LARGEST_FRACTION).any(axis=1))[:1]:
        raise cells.error(row, "YOLO boxes are fractions of the image, not pixels")
    number, score = (
        cells.integers(0, "the class number"),
        cells.numbers(5, "the score", optional=True),
    )
    for row in np.flatnonzero((number < 0) | (number >= (len(classes) or np.inf)))[:1]:
        raise cells.error(row, f"there is no class number {number[row]} among {len(classes)} names")
    centre, half = values[:, :2], values[:, 2:] / 2
    box = np.hstack([centre - half, centre + half])
    rows = Rows.of(cells.line, frame=frame, image=entry.name, box=box, confidence=score)
    names = (classes[n] if classes else str(n) for n in number.tolist())
    return Annotations(cells.source, rows, ClassPairs.of(np.arange(len(rows)), names, score))


def _size(path: Path) -> tuple[int, int]:
    """As the image is shown: a camera may store it on its side."""
    try:
        with Image.open(path) as image:
            turned = (
                image.format in ("JPEG", "MPO") and image.getexif().get(_ORIENTATION) in _TURNED
            )
            return (image.height, image.width) if turned else image.size
    except (OSError, ValueError):
        raise InputError(f"{path}: the size of this image cannot be read.") from None
