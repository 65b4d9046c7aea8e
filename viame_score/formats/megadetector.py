"""MegaDetector's output, whose boxes are left, top, width and height as fractions of the image."""

import os
from pathlib import Path
from typing import Any

from viame_score.core.annotations import Annotations, FrameNumbers, Images
from viame_score.core.errors import counted, quoted
from viame_score.core.names import names_video, natural_order
from viame_score.formats.coco.catalogue import look_up
from viame_score.formats.document import Document
from viame_score.formats.media import image_size
from viame_score.formats.reading import Records
from viame_score.formats.text.json_text import array, mapping, name, number, numbers, reading

Entry = dict[str, Any]


def recognises(document: Document) -> bool:
    """By the table of categories in a JSON `document`."""
    is_object = document.is_json and isinstance(document.json, dict)
    return is_object and "detection_categories" in document.json


def read(document: Document) -> list[Annotations]:
    """The detections of the `document`. An image on which it failed was not read."""
    path = document.path
    with reading(str(path)):
        content = mapping(document.json, "MegaDetector's output")
        entries = [mapping(entry, "an image") for entry in array(content["images"], "images")]
        by_name = {name(entry["file"], "file"): entry for entry in entries}
        if len(by_name) < len(entries):
            raise ValueError("two images have one name")
    names = sorted(
        (n for n, entry in by_name.items() if not entry.get("failure")), key=natural_order
    )

    records, sizes = Records(), []
    for frame, image in enumerate(names):
        with reading(f"{path}, image {quoted(image, 200)}"):
            if names_video(image):
                raise ValueError("results on video are not read")
            detections = array(by_name[image].get("detections"), "detections")
            for detection in detections:
                _add(records, mapping(detection, "a detection"), frame, image, content)
            sizes.append(_size(by_name[image], document, is_needed=bool(detections)))

    failures = len(by_name) - len(names)
    note = f"{path}: {counted(failures, 'image')} could not be read by the model, and left out."
    file = records.finish(
        path,
        place_name="detection",
        images=Images.of(names, size=sizes),
        frame_numbers=FrameNumbers.OF_SOME_IMAGES if failures else FrameNumbers.OF_ALL_IMAGES,
        only_listed_were_read=failures > 0,
        notes=(note,) if failures else (),
    )
    return [file.scaled(file.images.size[file.rows.frame])]


def _add(records: Records, detection: Entry, frame: int, image: str, content: Entry) -> None:
    """A species' score is conditional on there being an animal, so the two are multiplied."""
    x, y, width, height = numbers(detection["bbox"], "bbox", 4)
    confidence = number(detection["conf"], "conf")
    pairs = []
    for pair in array(detection.get("classifications"), "classifications"):
        species, score = array(pair, "a classification", 2)
        label = _category(content, "classification_categories", species)
        pairs.append((label, confidence * number(score, "a score")))
    pairs = pairs or [
        (_category(content, "detection_categories", detection["category"]), confidence)
    ]
    corners = [x, y, x + width, y + height]
    records.add(len(records) + 1, frame, corners, pairs, image=image, confidence=confidence)


def _category(content: Entry, table: str, given_id: Any) -> str:
    return name(look_up(mapping(content[table], table), given_id, "category"), "a category")


def _size(entry: Entry, document: Document, is_needed: bool) -> list[float]:
    """As stated, or that of the image if it lies beside the file; otherwise 0."""
    size = [number(entry.get(side) or 0, side) for side in ("width", "height")]
    if is_needed and not min(size) and isinstance(document.path, Path):
        image = document.path.parent / str(entry["file"]).replace("\\", "/")
        if os.path.isfile(image):
            return list(image_size(image))
    return size
