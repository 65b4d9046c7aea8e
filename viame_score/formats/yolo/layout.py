"""Find a YOLO set's label files, its images and its class names."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from viame_score.core.names import (
    IMAGE_EXTENSIONS,
    encodable,
    is_image_file,
    natural_order,
    without_extension,
)
from viame_score.formats.document import Document
from viame_score.formats.tables import frame_list

CLASS_FILES = ("labels.txt", "classes.txt", "classes.names", "obj.names")


class Item(NamedTuple):
    """One image. Without a label file, it has no boxes."""

    name: str
    labels: Path | None
    image: Path | None


def is_image_list(document: Document) -> bool:
    """Whether a `document` starts with names of image files, and has no rows of numbers."""
    lines = document.text[:2000].strip().split("\n")[:5]
    return any(is_image_file(line.strip(' \t",;')) for line in lines) and not document.sample


def items_of(path: Path) -> list[Item]:
    """The images of the list or the folder at `path`, in order."""
    if path.is_dir():
        return sorted(_items_below(path), key=lambda item: natural_order(item.name))
    return [_listed_item(path.parent, name) for name in frame_list.image_names(path)]


def labels_for(images: Path) -> Path:
    """The folder of labels that matches one of `images`, if there is one; else that itself."""
    labels = _swap(images, "images", "labels")
    return labels if os.path.isdir(labels) else images


def stem_of(name: str) -> str:
    """An image's `name` without folders, extension or capitals."""
    return without_extension(name.replace("\\", "/").rpartition("/")[2], IMAGE_EXTENSIONS).lower()


def class_file(path: Path, items: list[Item]) -> Path | None:
    """The file of class names for the set at `path`: beside its `items`, or just above them."""
    first = next((item for item in items if item.labels or item.image), None)
    if first is None:
        return None
    homes = [file.absolute().parent for file in (first.image, first.labels) if file]
    folders = [*homes, *(home.parent for home in homes), path if path.is_dir() else path.parent]
    files = (folder / name for folder in folders for name in CLASS_FILES)
    return next((file for file in files if file.is_file() and not file.samefile(path)), None)


def _items_below(folder: Path) -> Iterator[Item]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "."]
        home = Path(parent)
        labels = {
            name[:-4].lower(): home / name
            for name in names
            if name.lower().endswith(".txt") and name[0] != "." and name.lower() not in CLASS_FILES
        }
        images = _images_for(home) if labels or "labels" in home.parts else {}
        below = [part for part in home.relative_to(folder).parts if part != "labels"]
        for stem, file in list(labels.items()):
            if stem not in images and _may_list_images(file):
                del labels[stem]
        if labels or "labels" in home.parts:
            for stem, file in (labels | images).items():
                name = encodable("/".join([*below, file.name if stem in images else file.stem]))
                yield Item(name, labels.get(stem), images.get(stem))


def _may_list_images(file: Path) -> bool:
    """A label file starts with a class number, so it need not be decoded twice to tell."""
    with file.open("rb") as opened:
        if re.match(rb"\d+ ", opened.read(8)):
            return False
    return is_image_list(Document(file))


def _images_for(labels_folder: Path) -> dict[str, Path]:
    """By stem: those in the matching `images` folder, and those beside the labels."""
    images = {}
    for home in (_swap(labels_folder, "labels", "images"), labels_folder):
        for name in sorted(os.listdir(home)) if home.is_dir() else ():
            if is_image_file(name) and name[0] != ".":
                images[stem_of(name)] = home / name
    return images


def _listed_item(folder: Path, name: str) -> Item:
    """A list is often written on another machine, so its images are also sought beside it."""
    written = Path(name.replace("\\", "/"))
    places = [folder / written, written]
    if written.parts[:1] == ("data",):  # Darknet's word for the list's own folder
        places.append(folder.joinpath(*written.parts[1:]))
    places += [folder / written.name, folder / "images" / written.name]
    for image in places:
        home = image.parent
        label_homes = (
            home,
            _swap(home, "images", "labels"),
            home.parent / "labels" / home.name,
            home.parent / "labels",
        )
        file_name = without_extension(image.name, IMAGE_EXTENSIONS) + ".txt"
        labels = next((h / file_name for h in label_homes if os.path.isfile(h / file_name)), None)
        if labels or os.path.isfile(image):
            return Item(name, labels, image if os.path.isfile(image) else None)
    return Item(name, None, None)


def _swap(folder: Path, old: str, new: str) -> Path:
    """The folder with its last `old` part renamed, as `images/val` is to `labels/val`."""
    parts = list(folder.absolute().parts)
    if old in parts:
        parts[len(parts) - 1 - parts[::-1].index(old)] = new
    return Path(*parts)
