"""A YOLO set as a whole: from Ultralytics' `data.yaml`, a list of images, or a folder."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

lazy import yaml

from viame_score.core.errors import InputError, quoted
from viame_score.core.names import (
    IMAGE_EXTENSIONS,
    encodable,
    is_image_file,
    natural_order,
    without_extension,
)
from viame_score.formats.document import Document
from viame_score.formats.survey import lists
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.json_text import array, integer, mapping, name, reading
from viame_score.formats.walk import folders_below, walk

CLASS_FILES = ("labels.txt", "classes.txt", "classes.names", "obj.names")


class Item(NamedTuple):
    """One image. Without a label file, it has no boxes."""

    name: str
    labels: Path | None
    image: Path | None


def is_image_list(document: Document) -> bool:
    """Whether a document starts with names of image files, and has no rows of numbers."""
    lines = document.text[:2000].strip().split("\n")[:5]
    return any(is_image_file(line.strip(' \t",;')) for line in lines) and not document.sample


def items_of(path: Path) -> list[Item]:
    if path.is_dir():
        return sorted(_items_below(path), key=lambda item: natural_order(item.name))
    return [_listed_item(path.parent, name) for name in lists.image_names(path)]


def labels_for(images: Path) -> Path:
    """The labels folder that matches an images folder, or else that folder itself."""
    labels = _swap(images, "images", "labels")
    return labels if os.path.isdir(labels) else images


def stem_of(name: str) -> str:
    """An image's name without folders, extension or capitals."""
    return without_extension(name.replace("\\", "/").rpartition("/")[2], IMAGE_EXTENSIONS).lower()


def class_file(path: Path, items: list[Item]) -> Path | None:
    """Find a set's file of class names: beside its files, or just above them."""
    first = next((item for item in items if item.labels or item.image), None)
    if first is None:
        return None
    homes = [file.absolute().parent for file in (first.image, first.labels) if file]
    folders = [*homes, *(home.parent for home in homes), path if path.is_dir() else path.parent]
    files = (folder / name for folder in folders for name in CLASS_FILES)
    return next((file for file in files if file.is_file() and not file.samefile(path)), None)


def _items_below(folder: Path) -> Iterator[Item]:
    for home, names in folders_below(folder, {}):
        labels = {
            name[:-4].lower(): home / name
            for name in names
            if name.lower().endswith(".txt") and name.lower() not in CLASS_FILES
        }
        images = _images_for(home) if labels or "labels" in home.parts else {}
        below = [part for part in home.relative_to(folder).parts if part != "labels"]
        for stem, file in list(labels.items()):
            if stem not in images and _may_list_images(file):
                del labels[stem]
        if labels or "labels" in home.parts:
            for stem, file in (labels | images).items():
                name = encodable(
                    "/".join([*below, file.name if stem in images else file.name[:-4]])
                )
                yield Item(name, labels.get(stem), images.get(stem))


def _may_list_images(file: Path) -> bool:
    """A label file starts with a class number, so it need not be decoded twice to tell."""
    with open(file, "rb", buffering=0) as opened:
        if re.match(rb"\d+ ", opened.read(8)):
            return False
    return is_image_list(Document(file))


def _images_for(labels_folder: Path) -> dict[str, Path]:
    """By stem: those in the matching `images` folder, and those beside the labels."""
    images = {}
    for home in filter(Path.is_dir, [_swap(labels_folder, "labels", "images"), labels_folder]):
        for file in sorted(os.listdir(home)):
            if is_image_file(file) and file[0] != ".":
                images[stem_of(file)] = home / file
    return images


def _listed_item(folder: Path, name: str) -> Item:
    """A list is often written on another machine, so its images are also sought beside it."""
    written = Path(name.replace("\\", "/"))
    places = [folder / written, written]
    if written.parts[:1] == ("data",):  # Darknet's word for the list's own folder
        places.append(folder.joinpath(*written.parts[1:]))
    places += [above / written for above in folder.absolute().parents[:2]]  # a project's root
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
    """Rename a folder's last part of some name, as from `images/val` to `labels/val`."""
    parts = list(folder.absolute().parts)
    if old in parts:
        parts[len(parts) - 1 - parts[::-1].index(old)] = new
    return Path(*parts)


YAML = (".yaml", ".yml")
_CONFIGURATIONS = ("data.yaml", "dataset.yaml", "data.yml")


@dataclass(frozen=True)
class Dataset:
    items: list[Item]
    classes: list[str]
    pose_values: int | None = None  # how many follow a row's box, if the set is of poses
    names_file: Path | None = None
    is_configured: bool = False  # by a configuration, so that Ultralytics' rules hold


def is_dataset(path: Path) -> bool:
    """Whether path could be a set: a folder, a configuration or a list of images."""
    if path.is_dir() or path.suffix.lower() in YAML:
        return True
    return path.suffix.lower() != ".json" and is_image_list(Document(path))


def dataset_of(path: Path, scored_image: str = "") -> Dataset:
    """A configuration stands for its `val` set, or for `test` if only that has a scored image."""
    own = path if path.suffix.lower() in YAML else _configuration_in(path)
    if own:
        content = _load(own)
        with reading(str(own)):
            # CVAT's export of a task has only `train`.
            splits = ("val", "valid", "validation", "test", "train")
            key = next((key for key in splits if content.get(key)), "val")
            items = _split(own, content, key)
            if scored_image and content.get("test") and not _has(items, scored_image):
                with suppress(ValueError):  # it may not have been downloaded
                    test = _split(own, content, "test")
                    items = test if _has(test, scored_image) else items
            return replace(_described(items, content, own), is_configured=True)

    items = items_of(path)
    if names_file := class_file(path, items):
        return Dataset(items, list(lists.lines(names_file).values()), None, names_file)
    above = next(filter(None, map(_configuration_in, list(path.absolute().parents)[:3])), None)
    if above:
        with reading(str(above)):
            return _described(items, _load(above), above)
    return Dataset(items, [])


def _split(configuration: Path, content: dict[str, Any], key: str) -> list[Item]:
    """The images of one split, in any sub-folder, even if that has no labels."""
    items = []
    parts = content[key] if isinstance(content[key], list) else [content[key]]
    for part in parts:
        images = _resolved(configuration, content, part)
        own = items_of(labels_for(images))
        known = {item.image.absolute() for item in own if item.image}
        items += own
        if not images.is_dir():
            continue
        for file in walk(images, {}):
            if is_image_file(file.name) and file.absolute() not in known:
                items.append(Item(encodable(file.relative_to(images).as_posix()), None, file))
    return items


def _has(items: list[Item], image: str) -> bool:
    return any(stem_of(item.name).lstrip("0") == stem_of(image).lstrip("0") for item in items)


def _configuration_in(folder: Path) -> Path | None:
    return next(filter(os.path.isfile, (folder / name for name in _CONFIGURATIONS)), None)


def _load(path: Path) -> dict[str, Any]:
    try:
        # The plainest of the safe loaders keeps every value as text: a class `no` is not false.
        content = yaml.load(read_text(path), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path}: not valid YAML: {' '.join(str(error).split())}.") from None
    with reading(str(path)):
        return mapping(content, "a YOLO configuration")


def _described(items: list[Item], content: dict[str, Any], path: Path) -> Dataset:
    names = content.get("names") or []
    if isinstance(names, dict):
        by_number = {integer(key, "a class number"): entry for key, entry in names.items()}
        names = [by_number[number] for number in range(len(by_number))]
    classes = [name(entry, "a class") for entry in array(names, "names")]
    pose_values = None
    if content.get("kpt_shape"):
        points, axes = (
            integer(n, "kpt_shape") for n in array(content["kpt_shape"], "kpt_shape", 2)
        )
        pose_values = points * axes
    return Dataset(items, classes, pose_values, path)


def _resolved(configuration: Path, content: dict[str, Any], split: Any) -> Path:
    """Find a split, whose path may be another machine's, or Roboflow's `../valid` for `valid`."""
    home = configuration.parent
    written = Path(name(split, "val").replace("\\", "/"))
    root = Path(name(content.get("path") or ".", "path").replace("\\", "/"))
    parts = [part for part in written.parts if part not in ("..", written.anchor)]
    tails = [home.joinpath(*parts[start:]) for start in range(max(len(parts) - 1, 1))]
    as_written = [home / root / written, home / written]
    tails += [root / written, "datasets" / root / written]  # from the working folder
    places = [*tails[:1], *as_written] if ".." in written.parts else [*as_written, *tails]
    for place in places:
        if os.path.exists(place) or os.path.exists(labels_for(place)):
            return place
    raise ValueError(f"its val set, {quoted(split, 200)}, was not found")
