"""A bare list of results takes its images and classes from the truth that it is scored with.

Ultralytics' `predictions.json` is such a list, but its `image_id` is the stem of the image's name,
and its `category_id` is a place among the names: from 0 in some versions, and from 1 in others.
"""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from viame_score.core.arrays import Floats
from viame_score.core.errors import InputError
from viame_score.core.names import IMAGE_EXTENSIONS, natural_order, without_extension
from viame_score.core.paths import path_parts
from viame_score.formats.coco.catalogue import Catalogue, Entry, key_of
from viame_score.formats.document import Document
from viame_score.formats.text.json_text import integer, mapping, reading
from viame_score.formats.yolo.dataset import dataset_of, is_dataset

_Id = Annotated[int, msgspec.Meta(gt=-(2**53), lt=2**53)]  # exact as a float


class _Box(msgspec.Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    x: float
    y: float
    width: float
    height: float


class _PlainResult(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    image_id: _Id
    category_id: _Id
    bbox: _Box
    score: float


def as_array(results: str | Sequence[Any]) -> Floats | None:
    """Results, or their JSON, as pycocotools' N x 7 array; None if any has more, or is unsound."""
    try:
        if not isinstance(results, str):
            plain = msgspec.convert(results, list[_PlainResult])
        elif 4 * len(
            plain := msgspec.json.decode(results, type=list[_PlainResult])
        ) != results.count(":"):
            return None  # a key is repeated
    except (msgspec.MsgspecError, RecursionError):
        return None
    boxes = list(map(attrgetter("bbox"), plain))
    columns: list[tuple[Any, str]] = [
        (plain, "image_id"),
        *((boxes, key) for key in _Box.__struct_fields__),
    ]
    columns += [(plain, "score"), (plain, "category_id")]
    array = np.array(
        [np.fromiter(map(attrgetter(k), rows), float, len(rows)) for rows, k in columns]
    ).T
    return array if np.isfinite(array).all() else None


def catalogue_for(results: Document, entries: list[Entry]) -> Catalogue:
    """The tables that the `entries` of some `results` refer to."""
    partner = results.partner
    if isinstance(partner, Path) and is_dataset(partner):
        return _from_yolo(results, entries, partner)
    if not (partner and (truth := Document(partner)).is_coco):
        raise InputError(
            f"{results.path}: a bare list of COCO results takes its images and classes from the "
            "COCO file or YOLO set that it is scored against (for convert, --like FILE), and "
            "there is none."
        )
    with reading(str(truth.path)):
        catalogue = Catalogue.of(mapping(truth.json, "COCO"))
    with reading(str(results.path)):
        ids = _ids_of_images(entries)
        by_stem = {_stem(picture.name): picture for picture in catalogue.images.values()}
        is_by_stem = bool(ids - catalogue.images.keys()) and set(map(_plain, ids)) <= by_stem.keys()
        if not is_by_stem and results.settings.first_class is None:
            return catalogue
        if is_by_stem:
            if len(by_stem) < len(catalogue.images):
                raise ValueError("it names images by their stems, which repeat in the truth")
            catalogue = replace(catalogue, aliases={key: by_stem[_plain(key)] for key in ids})
        return replace(catalogue, classes=_numbered(_names(catalogue), entries, results))


def _from_yolo(results: Document, entries: list[Entry], partner: Path) -> Catalogue:
    dataset = dataset_of(partner)
    with reading(str(results.path)):
        ids = _ids_of_images(entries)
        names = [item.name for item in dataset.items]
        if not all(item.image for item in dataset.items):  # then it lacks the background images
            given = ids | {str(entry["file_name"]) for entry in entries if entry.get("file_name")}
            stems = set(map(_stem, names))
            names += sorted(name for name in given if _stem(name) not in stems)
        images = [{"id": f"image {i}", "file_name": name} for i, name in enumerate(names)]
        catalogue = Catalogue.of({"images": images})
        by_stem = {_stem(picture.name): picture for picture in catalogue.images.values()}
        if ids and len(by_stem) < len(names):
            raise ValueError("it names images by their stems, which repeat in the truth")
        aliases = {key: by_stem[_plain(key)] for key in ids if _plain(key) in by_stem}
        classes = _numbered(dataset.classes, entries, results)
    return replace(catalogue, aliases=aliases, classes=classes)


def _ids_of_images(entries: list[Entry]) -> set[str]:
    """Of the `entries` that do not name their image."""
    ids = [entry["image_id"] for entry in entries if not entry.get("file_name")]
    return set(map(key_of, set(ids) if set(map(type, ids)) <= {int, str} else ids))


def _names(catalogue: Catalogue) -> list[str]:
    """In the order of their ids. Roboflow's first category is only the parent of the others."""
    parents = {
        str(entry.get("supercategory")) for key, entry in catalogue.categories.items() if key != "0"
    }
    keys = sorted(catalogue.classes, key=natural_order)
    return [catalogue.classes[k] for k in keys if k != "0" or catalogue.classes[k] not in parents]


def _numbered(names: list[str], entries: list[Entry], results: Document) -> dict[str, str]:
    """The `names` by the id that the `entries` use. Without any, a class's name is its number."""
    ids = {integer(entry["category_id"], "category_id") for entry in entries}
    first = results.settings.first_class
    if first is None and (0 in ids or not ids):
        first = 0
    elif first is None and (len(names) in ids or any(entry.get("file_name") for entry in entries)):
        first = 1
    elif first is None:
        raise ValueError(
            "its classes may count from 0 or from 1, as that depends on Ultralytics' version. Say "
            "which with --first-class"
        )
    if not names:
        return {str(i): str(i - first) for i in ids}
    return {str(first + place): name for place, name in enumerate(names)}


def _stem(name: str) -> str:
    return _plain(without_extension((path_parts(name) or ("",))[-1], IMAGE_EXTENSIONS))


def _plain(stem: str) -> str:
    """A stem of digits is written as a number, without its leading zeros."""
    return stem.lstrip("0") or "0" if stem.isdigit() else stem.lower()
