"""Read COCO, with kwcoco's videos, tracks and class scores, or a bare list of results."""

from dataclasses import replace
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.account import EMPTY_MARK
from viame_score.core.annotations import Annotations, FrameNumbers, Images
from viame_score.core.arrays import split_by
from viame_score.core.errors import InputError
from viame_score.core.names import natural_order
from viame_score.formats.coco.annotation import (
    Boxes,
    Entries,
    distinct_entries,
    read_annotations,
    read_array,
    with_boxes_of_masks,
)
from viame_score.formats.coco.catalogue import Catalogue, CocoImage, Entry, catalogue_for, key_of
from viame_score.formats.document import Document
from viame_score.formats.text.json_text import (
    array,
    integer,
    mapping,
    name,
    number,
    reading,
    unused_fields,
)
from viame_score.formats.text.strings import is_number

_IDS = ("image_id", "category_id")
_USED_FIELDS = {
    "the file": "images annotations categories videos keypoint_categories",
    "each image": "id file_name width height video_id frame_index frame_id",
    "each category": "id name keypoints",
    "each annotation": "id image_id file_name category_id bbox bbox_mode area iscrowd ignore score "
    "confidence conf prob confidence_pairs dive_confidence_pairs track_id instance_id length "
    "segmentation keypoints num_keypoints attributes dive_detection_attributes "
    "dive_track_attributes category_name poly rbox",
}


def recognises(document: Document) -> bool:
    """A JSON document that has images and annotations, or is a list of results."""
    if not document.is_json:
        return False
    content = document.json
    if isinstance(content, np.ndarray):
        return True
    if isinstance(content, list):
        return all(isinstance(e, dict) and e.keys() & {"image_id", "bbox"} for e in content[:1])
    return isinstance(content, dict) and content.keys() >= {"images", "annotations"}


def read(document: Document) -> list[Annotations]:
    path, content = document.path, document.json
    is_bare = not isinstance(content, dict)
    reader = _read_array if isinstance(content, np.ndarray) else _read_entries
    boxes, catalogue, annotations = reader(document)
    pictures = catalogue.images_by_video()
    video_code = np.zeros(len(boxes.video), np.int64)
    if len(pictures) > 1:
        video_code = pd.Index([video or "" for video in pictures], object).get_indexer(boxes.video)
    is_from_dive = not is_bare and _is_dive_export(document.json)
    unused = _unused(content, annotations)
    files = []
    for video, rows in zip(pictures, split_by(video_code, len(pictures)), strict=True):
        with reading(str(document.partner if is_bare else path)):
            details = _details(catalogue, video, pictures[video])
        boxless = int((~boxes.has_box[rows]).sum())
        rows = rows[boxes.has_box[rows]]
        file = boxes.file if len(rows) == len(boxes.file) else boxes.file.take(rows)
        file = replace(
            file,
            keyframes_only=is_from_dive,
            left_out={EMPTY_MARK: boxless},
            unused=unused,
            **details,
        )
        files.append(with_boxes_of_masks(file))
    return files


def _read_entries(document: Document) -> tuple[Boxes, Catalogue, list[Entry]]:
    path, content = document.path, document.json
    is_bare = isinstance(content, list)
    with reading(str(path)):
        listed = content if is_bare else mapping(content, "COCO")["annotations"]
        annotations = array(listed, "annotations")
        if set(map(type, annotations)) - {dict}:
            annotations = [mapping(entry, "an annotation") for entry in annotations]
        if annotations and "poly" in annotations[0]:  # Ultralytics' oriented boxes
            annotations = [{"segmentation": [entry.get("poly")], **entry} for entry in annotations]
        entries = Entries(str(path), annotations, range(len(annotations)))
        track_ids = _track_ids(entries)
        catalogue = catalogue_for(document, annotations) if is_bare else Catalogue.of(content)
    if is_bare:
        _check_no_score_is_null(entries)
    return (
        read_annotations(entries, track_ids, catalogue, document.settings),
        catalogue,
        annotations,
    )


def _read_array(document: Document) -> tuple[Boxes, Catalogue, list[Entry]]:
    results, source = document.json, str(document.path)
    images, labels = (distinct_entries(results, source, k)[1].every for k in _IDS)
    every_id = zip(cycle(images), cycle(labels), range(max(len(images), len(labels))))
    catalogue = catalogue_for(document, [image | label for image, label, _ in every_id])
    return read_array(results, source, catalogue), catalogue, []


def _unused(content: Any, annotations: list[Entry]) -> tuple[str, ...]:
    whole = content if isinstance(content, dict) else {}
    owners = {
        "the file": [whole],
        "each image": whole.get("images") or [],
        "each category": whole.get("categories") or [],
        "each annotation": annotations,
    }
    return tuple(
        words
        for owner, entries in owners.items()
        for words in unused_fields(entries, set(_USED_FIELDS[owner].split()), owner)
    )


def _check_no_score_is_null(entries: Entries) -> None:
    """No score means 1, so a model's NaN, saved as null among its scores, would rank first."""
    scores = entries.values("score")
    if 0 < scores.count(None) < len(scores):
        for row in entries.having({"score"}):
            if scores[row] is None:
                raise InputError(f"{entries.place(row)}: score should be a number, not null.")


def _details(catalogue: Catalogue, video: str | None, pictures: list[CocoImage]) -> dict[str, Any]:
    """The fields of `Annotations` that describe one video."""
    entry = catalogue.videos.get(video or "", {})
    fps = number(entry.get("annotation_fps") or 0, "fps")
    names = [picture.name for picture in pictures]
    return {
        "video": video and name(entry.get("name") or video, "a video's name"),
        "fps": fps if fps > 0 else None,
        "images": Images.of(names, [p.frame for p in pictures], [p.size for p in pictures]),
        "frame_numbers": catalogue.frame_numbers.get(video, FrameNumbers.STATED),
        "classes": tuple(catalogue.classes.values()),
    }


def _is_dive_export(content: Entry) -> bool:
    info = content.get("info")
    if not isinstance(info, dict):
        return False
    return "dive_extensions" in info or str(info.get("description")).startswith("DIVE export for")


def _track_ids(entries: Entries) -> list[int]:
    """Tracks named by text are numbered. Without any tracks, an annotation's id stands in."""
    if entries.keys.isdisjoint({"track_id", "instance_id", "attributes", "id"}):
        return [-1] * len(entries.every)
    ids = list(map(_stated_track, entries.every))
    if all(value is None for value in ids):
        entry_ids = entries.values("id")
        if all(type(value) is int for value in entry_ids) and len(set(entry_ids)) == len(ids):
            ids = entry_ids
    if any(isinstance(value, str) and not is_number(value) for value in ids):
        keys = sorted(
            {key_of(value) for value in ids if value not in (None, -1)}, key=natural_order
        )
        codes = {key: code for code, key in enumerate(keys)}
        return [-1 if value in (None, -1) else codes[key_of(value)] for value in ids]
    return [-1 if value is None else integer(value, "track_id") for value in ids]


def _stated_track(entry: Entry) -> Any:
    for key in ("track_id", "instance_id"):
        if entry.get(key) is not None:
            return entry[key]
    attributes = entry.get("attributes")  # CVAT's
    return attributes.get("track_id") if isinstance(attributes, dict) else None
