"""Read COCO, with kwcoco's videos, tracks and class scores, or a bare list of results."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from viame_score.core.annotations import Annotations
from viame_score.core.errors import InputError, quoted
from viame_score.core.names import natural_order
from viame_score.formats.document import Document
from viame_score.formats.records import Outline, Records, Ring, bounds
from viame_score.formats.text.json_text import (
    array,
    confidence_pairs,
    integer,
    mapping,
    name,
    number,
    numbers,
    reading,
)
from viame_score.formats.text.numbers import is_number

# VIAME and DIVE make such names up for the frames of a video.
_MADE_UP = re.compile(r"frame_(-?[0-9]{1,19})\.(png|jpg)")

Entry = dict[str, Any]


class _Image(NamedTuple):
    video: str | None
    frame: int
    name: str


def recognises(document: Document) -> bool:
    if not document.is_json:
        return False
    content = document.json
    return isinstance(content, list) or (isinstance(content, dict) and "images" in content)


def read(document: Document) -> list[Annotations]:
    path, is_bare = document.path, isinstance(document.json, list)
    catalogue = _partner_of(document) if is_bare else document
    with reading(str(catalogue.path)):
        content = mapping(catalogue.json, "COCO")
        array(content["images"], "images")
        categories, videos = _by_id(content, "categories"), _by_id(content, "videos")
        classes = {
            key: name(entry["name"], "a category's name") for key, entry in categories.items()
        }
        point_names = {k: e["name"] for k, e in _by_id(content, "keypoint_categories").items()}
        images = _images(_by_id(content, "images"))
        annotations = array(document.json if is_bare else content["annotations"], "annotations")
        track_ids = _track_ids([mapping(entry, "an annotation") for entry in annotations])

    records = {video: Records() for video in (*videos, *(image.video for image in images.values()))}
    for place, (entry, track) in enumerate(zip(annotations, track_ids, strict=True), 1):
        with reading(f"{path}, annotation {place}"):
            image = _look_up(images, entry["image_id"], "image")
            outlines = list(_outlines(entry.get("segmentation")))
            points = dict(_keypoints(entry, categories, point_names))
            score = None if entry.get("score") is None else number(entry["score"], "score")
            records[image.video].add(
                place,
                image.frame,
                _box(entry, outlines),
                _pairs(entry, classes, score),
                track=track,
                image=image.name,
                confidence=score,
                length=number(entry.get("length") or 0, "length"),
                is_region=entry.get("iscrowd") in (1, "1"),
                outlines=outlines,
                keypoints=points.items(),
            )

    listed: dict[str | None, dict[str, int]] = defaultdict(dict)
    for image in images.values():
        listed[image.video] |= {image.name: image.frame} if image.name else {}
    with reading(str(catalogue.path)):
        return [
            own.finish(
                path,
                place_name="annotation",
                video=key and name(videos.get(key, {}).get("name") or key, "a video's name"),
                fps=max(number(videos.get(key or "", {}).get("annotation_fps") or 0, "fps"), 0)
                or None,
                images=listed[key],
                classes=tuple(classes.values()),
            )
            for key, own in (records or {None: Records()}).items()
        ]


def _partner_of(results: Document) -> Document:
    """A bare list of results has no images or categories of its own."""
    partner = Document(results.partner) if results.partner and results.partner.is_file() else None
    if not (partner and recognises(partner) and isinstance(partner.json, dict)):
        raise InputError(
            f"{results.path}: a bare list of COCO results takes its images and classes from the "
            "COCO file that it is scored against (for convert, --like FILE), and there is none."
        )
    return partner


def _key(value: Any) -> str:
    """Ids may be numbers or text, and 1.0 is 1."""
    return str(integer(value, "an id")) if isinstance(value, float) else name(value, "an id")


def _by_id(content: Entry, table: str) -> dict[str, Entry]:
    entries = [mapping(entry, f"an entry of {table}") for entry in array(content.get(table), table)]
    keys = [_key(entry["id"]) for entry in entries]
    _check_unique(keys, f"two {table} have the id")
    return dict(zip(keys, entries, strict=True))


def _check_unique(values: list[str], problem: str) -> None:
    for value, count in Counter(values).most_common(1):
        if count > 1:
            raise ValueError(f"{problem} {quoted(value)}")


def _look_up(table: dict[str, Any], key: Any, what: str) -> Any:
    if _key(key) not in table:
        raise ValueError(f"no {what} has the id {quoted(key)}")
    return table[_key(key)]


def _images(entries: dict[str, Entry]) -> dict[str, _Image]:
    """Frames follow `frame_index` where that is usable, and the names' natural order otherwise."""
    by_video = defaultdict(list)
    for key, entry in entries.items():
        by_video[None if entry.get("video_id") is None else _key(entry["video_id"])].append(key)
    images = {}
    for video, keys in by_video.items():
        own = [entries[key] for key in keys]
        names = [name(e.get("file_name") or e.get("name") or "", "file_name").strip() for e in own]
        if len(set(names)) > 1:
            _check_unique(list(filter(None, names)), "two images have the name")
        frames = [
            -1 if e.get("frame_index") is None else integer(e["frame_index"], "frame_index")
            for e in own
        ]
        if min(frames) < 0 or len(set(frames)) < len(frames):
            order = sorted(
                range(len(own)), key=lambda i: (natural_order(names[i]), natural_order(keys[i]))
            )
            frames = sorted(range(len(own)), key=order.__getitem__)
        for key, frame, image in zip(keys, frames, names, strict=True):
            made_up = (
                video is not None
                and (found := _MADE_UP.fullmatch(image))
                and int(found[1]) == frame
            )
            images[key] = _Image(video, frame, "" if made_up else image)
    return images


def _track_ids(annotations: list[Entry]) -> list[int]:
    """Tracks named by text are numbered. Without any tracks, an annotation's id stands in."""
    ids = [entry.get("track_id") for entry in annotations]
    if all(value is None for value in ids):
        own = [entry.get("id") for entry in annotations]
        usable = all(type(value) is int for value in own) and len(set(own)) == len(own)
        ids = own if usable else ids
    if any(isinstance(value, str) and not is_number(value) for value in ids):
        keys = sorted({_key(value) for value in ids if value not in (None, -1)}, key=natural_order)
        codes = {key: code for code, key in enumerate(keys)}
        return [-1 if value in (None, -1) else codes[_key(value)] for value in ids]
    return [-1 if value is None else integer(value, "track_id") for value in ids]


def _box(entry: Entry, outlines: list[Outline]) -> list[float]:
    if not entry.get("bbox") and outlines:
        return bounds([value for outline in outlines for value in outline[0]])
    x, y, width, height = numbers(entry["bbox"], "bbox", 4)
    return [x, y, x + width, y + height]


def _pairs(entry: Entry, classes: dict[str, str], score: float | None) -> list[tuple[str, float]]:
    if named := entry.get("confidence_pairs") or entry.get("dive_confidence_pairs"):
        return confidence_pairs(named, "confidence_pairs")
    if entry.get("prob") and any(prob := numbers(entry["prob"], "prob", len(classes))):
        return [
            (label, value) for label, value in zip(classes.values(), prob, strict=True) if value
        ]
    if entry.get("category_id") is None:
        return []
    return [(_look_up(classes, entry["category_id"], "category"), 1.0 if score is None else score)]


def _outlines(segmentation: Any) -> Iterator[Outline]:
    """COCO's flat lists and kwcoco's rings. A run-length mask has no outline."""
    parts = (
        [segmentation] if isinstance(segmentation, dict) else array(segmentation, "segmentation")
    )
    for part in [parts] if parts and not isinstance(parts[0], dict | list) else parts:
        if not isinstance(part, dict):
            yield from [[_ring(part)]] if part else []
        elif "exterior" in part:
            yield [
                _ring(ring) for ring in (part["exterior"], *array(part.get("interiors"), "holes"))
            ]


def _ring(points: Any) -> Ring:
    nested = (p if isinstance(p, list) else [p] for p in array(points, "an outline"))
    return [value for point in nested for value in numbers(point, "a point")]


def _keypoints(
    entry: Entry, categories: dict[str, Entry], point_names: dict[str, Any]
) -> Iterator[tuple[str, list[float]]]:
    listed = array(entry.get("keypoints"), "keypoints")
    if listed and isinstance(listed[0], dict):
        for point in (mapping(point, "a keypoint") for point in listed):
            known = point_names.get(str(point.get("keypoint_category_id")))
            if (label := point.get("keypoint_category") or known) and point.get("visible") != 0:
                yield name(label, "a keypoint's name"), numbers(point["xy"], "xy", 2)
    elif listed and entry.get("category_id") is not None:
        labels = array(
            _look_up(categories, entry["category_id"], "category").get("keypoints"), "keypoints"
        )
        values = numbers(listed, "keypoints")
        for label, x, y, seen in zip(labels, values[::3], values[1::3], values[2::3], strict=False):
            if seen:
                yield name(label, "a keypoint's name"), [x, y]
