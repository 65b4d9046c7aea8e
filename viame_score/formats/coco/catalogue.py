"""The tables that COCO's annotations refer to: images, categories and videos."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from operator import attrgetter
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np

from viame_score.core.annotations import FrameNumbers
from viame_score.core.arrays import Floats
from viame_score.core.errors import InputError, quoted
from viame_score.core.names import (
    IMAGE_EXTENSIONS,
    Parts,
    PathIndex,
    image_path,
    natural_order,
    path_parts,
    without_extension,
)
from viame_score.formats.document import Document
from viame_score.formats.text.json_text import array, integer, mapping, name, number, reading
from viame_score.formats.yolo.dataset import dataset_of, is_dataset

Entry = dict[str, Any]
# VIAME, DIVE and CVAT make such names up for the frames of a video.
_MADE_UP_NAME = re.compile(r"frame_(-?[0-9]{1,19})(\.(png|jpg))?", re.IGNORECASE)
_FRAME_KEYS = ("frame_index", "frame_id")
_LVIS_KEYS = ("neg_category_ids", "not_exhaustive_category_ids")


class CocoImage(NamedTuple):
    video: str | None  # its video's id
    frame: int
    name: str
    size: tuple[float, float]  # 0 if not stated


@dataclass(frozen=True)
class Catalogue:
    """Every table is by id, as `key_of` spells it."""

    images: dict[str, CocoImage]
    classes: dict[str, str]
    frame_numbers: dict[str | None, FrameNumbers]  # by video
    categories: dict[str, Entry] = field(default_factory=dict)
    videos: dict[str, Entry] = field(default_factory=dict)
    point_names: dict[str, Any] = field(default_factory=dict)
    aliases: dict[str, CocoImage] = field(default_factory=dict)  # if results have ids of their own

    @classmethod
    def of(cls, content: Entry) -> Catalogue:
        """Read the tables of a COCO file. Use it within `reading`."""
        array(content["images"], "images")
        categories = _by_id(content, "categories")
        classes = {key: name(c["name"], "a category's name") for key, c in categories.items()}
        by_video: dict[str | None, dict[str, Entry]] = defaultdict(dict)
        for key, entry in _by_id(content, "images").items():
            if any(lvis_key in entry for lvis_key in _LVIS_KEYS):
                raise ValueError("its images were each read for only some classes, as in LVIS")
            video = entry.get("video_id")
            by_video[None if video is None else key_of(video)][key] = entry
        images, frame_numbers = {}, {}
        for video, entries in by_video.items():
            pictures, frame_numbers[video] = _pictures(video, entries)
            images.update(pictures)
        point_names = {key: c["name"] for key, c in _by_id(content, "keypoint_categories").items()}
        return cls(
            images, classes, frame_numbers, categories, _by_id(content, "videos"), point_names
        )

    def image_of(self, annotation: Entry) -> CocoImage:
        """An annotation's image. A file name wins over an id."""
        if not annotation.get("file_name"):
            return look_up(self.aliases or self.images, annotation["image_id"], "image")
        return self.image_named(name(annotation["file_name"], "file_name"))

    def image_named(self, file_name: str) -> CocoImage:
        path = image_path(file_name)
        found = self._index.tails_of(path)[:1] or self._index.longer_than(path)
        if len(found) != 1 or len(self._by_path[found[0]]) > 1:
            count = "more than one" if found else "no"
            raise ValueError(f"{count} image has the name {quoted(file_name)}")
        return self._by_path[found[0]][0]

    def images_by_video(self) -> dict[str | None, list[CocoImage]]:
        """Every video, even one without images. The images in none are under None."""
        by_video: dict[str | None, list[CocoImage]] = {video: [] for video in self.videos}
        for picture in self.images.values():
            by_video.setdefault(picture.video, []).append(picture)
        return by_video or {None: []}

    @cached_property
    def _by_path(self) -> dict[Parts, list[CocoImage]]:
        by_path = defaultdict(list)
        for picture in self.images.values():
            by_path[image_path(picture.name or f"frame_{picture.frame:06d}")].append(picture)
        return by_path

    @cached_property
    def _index(self) -> PathIndex:
        return PathIndex(self._by_path)


def key_of(value: Any, what: str = "an id") -> str:
    """An id as text. It may be a number or text, and 1.0 is 1."""
    if type(value) is int:
        return str(value)
    return str(integer(value, what)) if isinstance(value, float) else name(value, what)


def look_up(table: dict[str, Any], given_id: Any, what: str) -> Any:
    key = key_of(given_id)
    if key not in table:
        raise ValueError(f"no {what} has the id {quoted(given_id)}")
    return table[key]


def _by_id(content: Entry, table: str) -> dict[str, Entry]:
    entries = [mapping(entry, f"an entry of {table}") for entry in array(content.get(table), table)]
    keys = [key_of(entry["id"], f"each id among its {table}") for entry in entries]
    _check_unique(keys, f"two {table} have the id")
    return dict(zip(keys, entries, strict=True))


def _check_unique(values: list[str], problem: str) -> None:
    repeated = [value for value, count in Counter(values).items() if count > 1]
    if repeated:
        raise ValueError(f"{problem} {quoted(repeated[0])}")


def _pictures(
    video: str | None, entries: dict[str, Entry]
) -> tuple[dict[str, CocoImage], FrameNumbers]:
    """One video's images, and where their frame numbers come from."""
    names = [
        name(entry.get("file_name") or entry.get("name") or "", "file_name").strip()
        for entry in entries.values()
    ]
    frames, source = _stated_frames(list(entries.values())), FrameNumbers.STATED
    if frames is None or len(set(names)) > 1:  # else the one name is the video's
        _check_unique(list(filter(None, names)), "two images have the name")
    if frames is None:
        keys = [
            (natural_order(n), natural_order(key)) for n, key in zip(names, entries, strict=True)
        ]
        order = sorted(range(len(keys)), key=keys.__getitem__)
        frames = np.argsort(order).tolist()
        skips = _skip_frames(names)
        source = FrameNumbers.OF_SOME_IMAGES if skips else FrameNumbers.OF_ALL_IMAGES

    pictures = {}
    for (key, entry), frame, image in zip(entries.items(), frames, names, strict=True):
        made_up = _MADE_UP_NAME.fullmatch(image)
        if video is not None and made_up and int(made_up[1]) == frame:
            image = ""
        width, height = (number(entry.get(side) or 0, side) for side in ("width", "height"))
        pictures[key] = CocoImage(video, frame, image, (width, height))
    return pictures, source


def _stated_frames(entries: list[Entry]) -> list[int] | None:
    """Real files also have -1 there, or one number for every image."""
    for key in _FRAME_KEYS:
        frames = [-1 if e.get(key) is None else integer(e[key], key) for e in entries]
        if min(frames) >= 0 and len(set(frames)) == len(frames):
            return frames
    return None


def _skip_frames(names: list[str]) -> bool:
    """Whether these are named as frames of a video, and some between them are missing."""
    found = [_MADE_UP_NAME.fullmatch(image) for image in names]
    numbers = [int(match[1]) for match in found if match]
    return len(numbers) == len(names) and max(numbers) - min(numbers) >= len(numbers)


# A bare list of results takes its images and classes from the truth that it is scored with.
#
# Ultralytics' `predictions.json` is such a list, but its `image_id` is the stem of the image's
# name, and its `category_id` is a place among the names: from 0 or from 1, by its version.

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
    except msgspec.MsgspecError, RecursionError:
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
    """Borrow the images and classes of the truth for a bare list of results."""
    partner = results.partner
    if isinstance(partner, Path) and is_dataset(partner):
        return _from_yolo(results, entries, partner)
    if not (partner and (truth := Document(partner)).is_coco):
        if results.is_inspected:
            return _from_own_ids(results, entries)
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
        # Ultralytics' ids are stems, whether or not it gives file names too.
        named = (entry for entry in entries if entry.get("file_name") and "image_id" in entry)
        given = ids | {key_of(entry["image_id"]) for entry in named}
        is_by_stem = (
            bool(given - catalogue.images.keys()) and set(map(_plain, given)) <= by_stem.keys()
        )
        if not is_by_stem and results.settings.first_class is None:
            return catalogue
        if is_by_stem and ids:
            if len(by_stem) < len(catalogue.images):
                raise ValueError("it names images by their stems, which repeat in the truth")
            catalogue = replace(catalogue, aliases={key: by_stem[_plain(key)] for key in ids})
        return replace(catalogue, classes=_numbered(_names(catalogue), entries, results))


def _from_own_ids(results: Document, entries: list[Entry]) -> Catalogue:
    """With no truth to name them, images and classes go by their ids."""
    with reading(str(results.path)):
        files = {str(entry["file_name"]) for entry in entries if entry.get("file_name")}
        classes = {key_of(entry["category_id"]) for entry in entries}
        images = [{"id": key, "file_name": key} for key in _ids_of_images(entries) | files]
        return Catalogue.of(
            {"images": images, "categories": [{"id": k, "name": k} for k in classes]}
        )


def _from_yolo(results: Document, entries: list[Entry], partner: Path) -> Catalogue:
    first = [str(entry.get("file_name") or entry.get("image_id")) for entry in entries[:1]]
    dataset = dataset_of(partner, *first)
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
    """The image ids of the results that give no file name."""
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
    """Map the results' category ids to names. Without names, a class is its number."""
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
