"""A YOLO set as a whole: from Ultralytics' `data.yaml`, a list of images, or a folder."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from viame_score.core.errors import InputError, quoted
from viame_score.formats.document import Document
from viame_score.formats.tables import frame_list
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.json_text import array, integer, mapping, name, reading
from viame_score.formats.yolo.layout import Item, class_file, is_image_list, items_of, labels_for

YAML = (".yaml", ".yml")
_CONFIGURATIONS = ("data.yaml", "dataset.yaml", "data.yml")


@dataclass(frozen=True)
class Dataset:
    items: list[Item]
    classes: list[str]
    pose_values: int | None = None  # how many follow a row's box, if the set is of poses
    names_file: Path | None = None


def is_dataset(path: Path) -> bool:
    """Whether `path` could be a set: a folder, a configuration or a list of images."""
    if path.is_dir() or path.suffix.lower() in YAML:
        return True
    return path.suffix.lower() != ".json" and is_image_list(Document(path))


def dataset_of(path: Path) -> Dataset:
    """The set at `path`. A configuration, or a folder that has one, stands for its `val` set."""
    own = path if path.suffix.lower() in YAML else _configuration_in(path)
    if own:
        content = _load(own)
        with reading(str(own)):
            given = content.get("val") or content["valid" if "valid" in content else "val"]
            splits = [
                _resolved(own, content, part)
                for part in (given if isinstance(given, list) else [given])
            ]
            items = [item for split in splits for item in items_of(labels_for(split))]
            return _described(items, content, own)

    items = items_of(path)
    if names_file := class_file(path, items):
        return Dataset(items, list(frame_list.lines(names_file).values()), None, names_file)
    above = next(filter(None, map(_configuration_in, list(path.absolute().parents)[:3])), None)
    if above:
        with reading(str(above)):
            return _described(items, _load(above), above)
    return Dataset(items, [])


def _configuration_in(folder: Path) -> Path | None:
    return next(filter(os.path.isfile, (folder / name for name in _CONFIGURATIONS)), None)


def _load(path: Path) -> dict[str, Any]:
    import yaml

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
    """Roboflow writes `../valid` for a folder beside the file, and paths may be another
    machine's.
    """
    home = configuration.parent
    written = Path(name(split, "val").replace("\\", "/"))
    root = Path(name(content.get("path") or ".", "path").replace("\\", "/"))
    parts = [part for part in written.parts if part not in ("..", written.anchor)]
    tails = [home.joinpath(*parts[start:]) for start in range(max(len(parts) - 1, 1))]
    as_written = [home / root / written, home / written]
    for place in [*tails[:1], *as_written] if ".." in written.parts else [*as_written, *tails]:
        if os.path.exists(place) or os.path.exists(labels_for(place)):
            return place
    raise ValueError(f"its val set, {quoted(split, 200)}, was not found")
