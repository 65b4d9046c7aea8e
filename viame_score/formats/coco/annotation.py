"""Read one COCO annotation."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from viame_score.core import limits
from viame_score.core.annotations import Annotations
from viame_score.core.facts import Role
from viame_score.core.names import fold
from viame_score.core.tags import OF_BOX, OF_TRACK
from viame_score.formats.coco.catalogue import Catalogue, CocoImage, Entry, key_of, look_up
from viame_score.formats.coco.masks import checked_rles, mask_corners
from viame_score.formats.records import (
    Attribute,
    Outline,
    Records,
    Ring,
    as_attributes,
    bounds,
    turned_by_degrees,
)
from viame_score.formats.text.json_text import (
    array,
    confidence_pairs,
    integer,
    mapping,
    name,
    number,
    numbers,
)

_SCORE_KEYS = ("score", "confidence", "conf")
_XYWH = 1  # Detectron2's `bbox_mode` for COCO's own layout
# Stands in for a missing bbox, until the masks' own boxes are found all together.
_FROM_MASK = [-limits.COORDINATE] * 4


def add_annotation(
    records: Records, place: int, entry: Entry, picture: CocoImage, track: int, catalogue: Catalogue
) -> bool:
    """Add the `entry` at a `place` in the file to the `records`, and say whether it has a box.

    Its `picture` and `track` are already known, and its classes are in the `catalogue`.
    """
    outlines, mask = _segmentation(entry.get("segmentation"), picture)
    if entry.get("bbox"):
        if entry.get("bbox_mode", _XYWH) != _XYWH:
            raise ValueError("its bbox_mode says that bbox is not x, y, width and height")
        x, y, width, height = numbers(entry["bbox"], "bbox", 4)
        corners = [x, y, x + width, y + height]
    elif outlines:
        corners = bounds([value for outline in outlines for value in outline[0]])
    elif mask:
        corners = _FROM_MASK
    elif _marks_an_empty_image(entry, catalogue):
        return False
    else:
        raise KeyError("bbox")

    score, area = _score(entry), entry.get("area", 0)
    is_crowd = entry.get("iscrowd") in (1, "1") or entry.get("ignore") in (1, "1")
    records.add(
        place,
        picture.frame,
        corners,
        _pairs(entry, catalogue.classes, score),
        track=track,
        image=picture.name,
        confidence=score,
        length=number(entry.get("length") or 0, "length"),
        role=Role.CROWD if is_crowd else Role.ANIMAL,
        area=min(area, limits.COORDINATE**2)
        if type(area) in (int, float) and area > 0
        else math.nan,
        outlines=outlines,
        mask=mask,
        keypoints=_keypoints(entry, catalogue) if entry.get("keypoints") else (),
        attributes=_attributes(entry),
    )
    return True


def with_boxes_of_masks(file: Annotations) -> Annotations:
    """The `file` with its mask's box for each annotation that gave no other."""
    masks = file.masks[file.rows.corners[file.masks.row, 2] == _FROM_MASK[2]]
    if not len(masks):
        return file
    corners = file.rows.corners.copy()
    corners[masks.row] = mask_corners(checked_rles(file, masks))
    return replace(file, rows=replace(file.rows, corners=corners))


def _marks_an_empty_image(entry: Entry, catalogue: Catalogue) -> bool:
    """COCO Camera Traps says so with a boxless annotation. One of an animal cannot be scored."""
    if entry.get("category_id") is None:
        return False
    label = look_up(catalogue.classes, entry["category_id"], "category")
    return fold(label) in ("empty", "blank", "background", "nothing", "none", "no animal")


def _score(entry: Entry) -> float | None:
    if entry.get("score") is not None:
        return number(entry["score"], "score")
    attributes = entry.get("attributes")
    for holder in (entry, attributes) if isinstance(attributes, dict) else (entry,):
        for key in _SCORE_KEYS:
            if type(holder.get(key)) in (int, float):
                return number(holder[key], key)
    return None


def _pairs(entry: Entry, classes: dict[str, str], score: float | None) -> list[tuple[str, float]]:
    if named := entry.get("confidence_pairs") or entry.get("dive_confidence_pairs"):
        return confidence_pairs(named, "confidence_pairs")
    if entry.get("prob"):
        scores = zip(classes.values(), numbers(entry["prob"], "prob", len(classes)), strict=True)
        if pairs := [(label, value) for label, value in scores if value]:
            return pairs
    if entry.get("category_id") is None:
        return []
    return [(look_up(classes, entry["category_id"], "category"), 1.0 if score is None else score)]


def _attributes(entry: Entry) -> list[Attribute]:
    attributes = []
    if isinstance(entry.get("attributes"), dict):  # CVAT's, whose rotation is in degrees
        values = {k: v for k, v in entry["attributes"].items() if k not in ("rotation", "track_id")}
        attributes += as_attributes(OF_BOX, values)
        attributes += turned_by_degrees(
            number(entry["attributes"].get("rotation") or 0, "rotation")
        )
    for key, kind in (("dive_detection_attributes", OF_BOX), ("dive_track_attributes", OF_TRACK)):
        if entry.get(key):
            attributes += as_attributes(kind, mapping(entry[key], key))
    return attributes


def _segmentation(
    given: Any, picture: CocoImage
) -> tuple[list[Outline], tuple[list[int], Any] | None]:
    """The outlines, from COCO's flat lists or kwcoco's rings; and any run-length mask."""
    if not given:
        return [], None
    parts = [given] if isinstance(given, dict) else array(given, "segmentation")
    if not isinstance(parts[0], dict | list):  # one flat list, not in another
        parts = [parts]
    outlines: list[Outline] = []
    mask = None
    for part in filter(None, parts):
        if not isinstance(part, dict):
            outlines.append([_ring(part)])
        elif "exterior" in part:
            rings = [part["exterior"], *array(part.get("interiors"), "holes")]
            outlines.append([_ring(ring) for ring in rings])
        elif part.get("counts"):
            if mask:
                raise ValueError("it has more than one run-length mask")
            mask = _mask(part, picture)
    return outlines, mask


def _mask(rle: Entry, picture: CocoImage) -> tuple[list[int], Any]:
    height, width = (integer(side, "a mask's size") for side in array(rle["size"], "size", 2))
    if min(picture.size) > 0 and (width, height) != picture.size:
        stated = "{:g} x {:g}".format(*picture.size)
        raise ValueError(f"its mask is {width} x {height}, and its image is {stated}")
    if isinstance(rle["counts"], str):
        return [height, width], name(rle["counts"], "a mask's counts")
    return [height, width], [integer(run, "a run") for run in array(rle["counts"], "counts")]


def _ring(points: Any) -> Ring:
    """Its points may be flat, or each in a list."""
    values = []
    for item in array(points, "an outline"):
        values += numbers(item, "a point") if isinstance(item, list) else [number(item, "a point")]
    return values


def _keypoints(entry: Entry, catalogue: Catalogue) -> Iterator[tuple[str, list[float]]]:
    """kwcoco's named points, or COCO's x, y and visibility for each name of the category."""
    listed = array(entry["keypoints"], "keypoints")
    if isinstance(listed[0], dict):
        for point in (mapping(point, "a keypoint") for point in listed):
            known = catalogue.point_names.get(str(point.get("keypoint_category_id")))
            if (label := point.get("keypoint_category") or known) and point.get("visible") != 0:
                yield name(label, "a keypoint's name"), numbers(point["xy"], "xy", 2)
    elif entry.get("category_id") is not None:
        category = catalogue.categories.get(key_of(entry["category_id"]), {})
        labels, values = array(category.get("keypoints"), "keypoints"), numbers(listed, "keypoints")
        for label, x, y, seen in zip(labels, values[::3], values[1::3], values[2::3], strict=False):
            if seen:
                yield name(label, "a keypoint's name"), [x, y]
