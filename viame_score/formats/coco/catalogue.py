"""The tables that COCO's annotations refer to: images, categories and videos."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from viame_score.core.errors import quoted
from viame_score.core.facts import FrameNumbers
from viame_score.core.names import natural_order
from viame_score.core.paths import Parts, PathIndex, image_path
from viame_score.formats.text.json_text import array, integer, mapping, name, number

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
    def of(cls, content: Entry) -> "Catalogue":
        """The tables in the `content` of a COCO file. Use it within `reading`."""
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
        """The image of an `annotation`. If it gives a name too, that wins over the id."""
        if not annotation.get("file_name"):
            return look_up(self.aliases or self.images, annotation["image_id"], "image")
        return self.image_named(name(annotation["file_name"], "file_name"))

    def image_named(self, file_name: str) -> CocoImage:
        """The one image that a `file_name` stands for."""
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


def key_of(value: Any) -> str:
    """An id as text. Its `value` may be a number or text, and 1.0 is 1."""
    if type(value) is int:
        return str(value)
    return str(integer(value, "an id")) if isinstance(value, float) else name(value, "an id")


def look_up(table: dict[str, Any], given_id: Any, what: str) -> Any:
    """The entry of a `table` of `what` that has the `given_id`."""
    key = key_of(given_id)
    if key not in table:
        raise ValueError(f"no {what} has the id {quoted(given_id)}")
    return table[key]


def _by_id(content: Entry, table: str) -> dict[str, Entry]:
    entries = [mapping(entry, f"an entry of {table}") for entry in array(content.get(table), table)]
    keys = [key_of(entry["id"]) for entry in entries]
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
