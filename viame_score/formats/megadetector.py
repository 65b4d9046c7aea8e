"""MegaDetector's output, whose boxes are left, top, width and height as fractions of the image."""

import os
from pathlib import Path
from typing import Any

from msgspec import Struct, field

from viame_score.core.annotations import Annotations, FrameNumbers, Images
from viame_score.core.errors import counted, quoted
from viame_score.core.names import names_video, natural_order
from viame_score.formats.coco.catalogue import look_up
from viame_score.formats.document import Document
from viame_score.formats.media import image_size
from viame_score.formats.reading import Records
from viame_score.formats.text.json_text import Finite, mapping, name, reading, typed


class _Detection(Struct, gc=False):
    category: Any
    conf: Finite
    bbox: tuple[Finite, Finite, Finite, Finite]
    classifications: list[tuple[Any, Finite]] | None = None


class _Image(Struct):
    file: str
    detections: list[_Detection] | None = None
    failure: Any = None
    width: Finite | None = None
    height: Finite | None = None


class _Output(Struct):
    images: list[_Image]
    detection_categories: dict[str, str]
    classification_categories: dict[str, str] = field(default_factory=dict)


def recognises(document: Document) -> bool:
    is_object = document.is_json and isinstance(document.json, dict)
    return is_object and "detection_categories" in document.json


def read(document: Document) -> list[Annotations]:
    """An image on which the model failed counts as not read."""
    path = document.path
    with reading(str(path)):
        content: _Output = typed(mapping(document.json, "the file"), _Output)
        by_name = {name(entry.file, "file"): entry for entry in content.images}
        for categories in (content.detection_categories, content.classification_categories):
            categories |= {key: name(word, "a category") for key, word in categories.items()}
        if len(by_name) < len(content.images):
            raise ValueError("two images have one name")
    names = sorted((n for n, entry in by_name.items() if not entry.failure), key=natural_order)

    records, sizes, repeats = Records(), [], 0
    for frame, image in enumerate(names):
        with reading(f"{path}, image {quoted(image, 200)}"):
            if names_video(image):
                raise ValueError("results on video are not read")
            for detection in by_name[image].detections or ():
                if detection.conf < 0:
                    repeats += 1
                else:
                    _add(records, detection, frame, image, content)
            sizes.append(_size(by_name[image], document))

    failures = len(by_name) - len(names)
    note = f"{path}: {counted(failures, 'image')} could not be read by the model, and left out."
    file = records.finish(
        path,
        place_name="detection",
        left_out={"rejected as repeats": repeats},
        images=Images.of(names, size=sizes),
        frame_numbers=FrameNumbers.OF_SOME_IMAGES if failures else FrameNumbers.OF_ALL_IMAGES,
        only_listed_were_read=failures > 0,
        notes=(note,) if failures else (),
    )
    return [file.scaled(file.images.size[file.rows.frame])]


def _add(records: Records, found: _Detection, frame: int, image: str, content: _Output) -> None:
    """A species' score is conditional on there being an animal, so the two are multiplied."""
    pairs = [
        (look_up(content.classification_categories, species, "category"), found.conf * score)
        for species, score in found.classifications or ()
    ] or [(look_up(content.detection_categories, found.category, "category"), found.conf)]
    x, y, width, height = found.bbox
    corners = [x, y, x + width, y + height]
    records.add(len(records) + 1, frame, corners, pairs, image=image, confidence=found.conf)


def _size(entry: _Image, document: Document) -> list[float]:
    """As stated, or that of the image if it lies beside the file; otherwise 0."""
    size = [entry.width or 0, entry.height or 0]
    if entry.detections and not min(size) and isinstance(document.path, Path):
        image = document.path.parent / entry.file.replace("\\", "/")
        if os.path.isfile(image):
            return list(image_size(image))
    return size
