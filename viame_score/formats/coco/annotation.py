"""Read COCO's annotations: their usual fields a column at a time, and the rest one by one."""

import math
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from viame_score.core import limits
from viame_score.core.annotations import Annotations, ClassPairs, Role, Rows
from viame_score.core.arrays import (
    Floats,
    Ints,
    Mask,
    Texts,
    distinct,
    first_of,
    group_codes,
    largest,
    marked,
    scatter,
    texts,
)
from viame_score.core.names import EMPTY_CLASSES, fold
from viame_score.core.settings import Settings
from viame_score.core.tags import OF_BOX, OF_TRACK
from viame_score.formats.coco.catalogue import Catalogue, CocoImage, Entry, key_of, look_up
from viame_score.formats.coco.masks import checked_rles, mask_corners
from viame_score.formats.reading import (
    Attribute,
    Outline,
    Records,
    Ring,
    as_attributes,
    bounds,
    turned_by_degrees,
)
from viame_score.formats.text import json_text
from viame_score.formats.text.json_text import (
    array,
    confidence_pairs,
    integer,
    mapping,
    name,
    number,
    number_column,
    numbers,
    reading,
)
from viame_score.formats.text.strings import is_number


@dataclass(frozen=True)
class Entries:
    """The annotations of a file. An error in one is reported with its place."""

    source: str
    every: list[Entry]
    file_rows: Sequence[int] | Ints  # where each stands in the file, from 0
    place_name: str = "annotation"

    def only(self, rows: Ints) -> Entries:
        if len(rows) == len(self.every):
            return self
        return Entries(self.source, [self.every[row] for row in rows.tolist()], rows)

    @cached_property
    def keys(self) -> set[str]:
        return set().union(*self.every)

    def having(self, keys: Set[str]) -> list[int]:
        """The rows that have any of these fields."""
        if self.keys.isdisjoint(keys):
            return []
        return [row for row, entry in enumerate(self.every) if not keys.isdisjoint(entry)]

    def values(self, key: str) -> list[Any]:
        return [entry.get(key) for entry in self.every]

    def place(self, row: int) -> str:
        return f"{self.source}, {self.place_name} {self.file_rows[row] + 1}"

    def each[Read](self, function: Callable[[Entry], Read], rows: Sequence[int]) -> list[Read]:
        entries = map(self.every.__getitem__, rows)
        return json_text.each(function, entries, lambda index: self.place(rows[index]))

    def numbers(self, key: str) -> Floats:
        """A field as a column of numbers; NaN where it is absent or null."""
        values = self.values(key)
        if None not in values:
            return number_column(values, key, self.place)
        rows = [row for row, value in enumerate(values) if value is not None]
        given = [values[row] for row in rows]
        found = number_column(given, key, lambda index: self.place(rows[index]))
        return scatter(np.array(rows, int), found, len(values), fill=np.nan)

    def by_value[Read](
        self, function: Callable[[Entry], Read], *keys: str
    ) -> tuple[Ints, list[Read]]:
        """Factorize some fields, and apply a function once for each distinct value."""
        code: Ints = np.zeros(len(self.every), np.int64)
        for values in map(self.values, self.keys.intersection(keys)):
            is_plain = set(map(type, values)) <= {int, str}  # else 1, 1.0 and true would be one
            code = group_codes(code, distinct(texts(values if is_plain else map(repr, values)))[0])
        first_rows = first_of(code, np.arange(len(code))).tolist()
        return code, self.each(function, first_rows)


def distinct_entries(results: Floats, source: str, key: str) -> tuple[Ints, Entries]:
    """For an array of results: each row's code, and an entry for each distinct image or class."""
    column = results[:, 0 if key == "image_id" else 6]
    code, values = pd.factorize(column)
    first_rows = first_of(code, np.arange(len(code)))
    return code, Entries(source, [{key: value} for value in values.tolist()], first_rows, "result")


_SCORE_KEYS = ("score", "confidence", "conf")
_OTHER_SCORES = frozenset({"confidence", "conf", "attributes"})
_DIVE_ATTRIBUTES = {"dive_detection_attributes": OF_BOX, "dive_track_attributes": OF_TRACK}
_XYWH = 1  # Detectron2's `bbox_mode` for COCO's own layout
# Stands in for a missing bbox, until the masks' own boxes are found all together.
_FROM_MASK = [-limits.COORDINATE] * 4


_OF_SHAPES = frozenset({"segmentation", "keypoints", "attributes", *_DIVE_ATTRIBUTES})
_OF_PAIRS = frozenset({"confidence_pairs", "dive_confidence_pairs", "prob"})


class Boxes(NamedTuple):
    """A row for each annotation."""

    file: Annotations
    video: Texts  # its video's id, or ""
    has_box: Mask  # else it marks an empty image


def read_annotations(
    entries: Entries, tracks: list[int], catalogue: Catalogue, settings: Settings
) -> Boxes:
    records = Records()
    image, pictures = entries.by_value(catalogue.image_of, "image_id", "file_name")

    corners = _stated_corners(entries)
    for row in entries.having(_OF_SHAPES):
        with reading(entries.place(row)):
            _add_shapes(records, row, entries.every[row], pictures[image[row]], catalogue, corners)
    has_box = ~np.isnan(corners[:, 0])
    boxless = np.flatnonzero(~has_box).tolist()
    has_box[boxless] = entries.each(partial(_labels_whole_image, catalogue, settings), boxless)

    score = entries.numbers("score")
    unscored = np.flatnonzero(np.isnan(score)).tolist() if entries.keys & _OTHER_SCORES else []
    score[unscored] = entries.each(_other_score, unscored)
    pairs = _class_pairs(entries, catalogue, score)
    best_of_pairs = largest(pairs.row, pairs.score, len(score), floor=-np.inf)
    length, measured = np.zeros(len(score)), entries.having({"length"})
    length[measured] = entries.each(lambda entry: number(entry["length"] or 0, "length"), measured)
    flagged = entries.having({"iscrowd", "ignore"})
    rows = Rows.of(
        np.arange(1, len(score) + 1),
        frame=np.array([picture.frame for picture in pictures], np.int64)[image],
        corners=np.nan_to_num(corners, posinf=np.inf, neginf=-np.inf),
        track=tracks,
        image=texts(picture.name for picture in pictures)[image],
        confidence=np.where(
            np.isnan(score), np.where(np.isinf(best_of_pairs), np.nan, best_of_pairs), score
        ),
        length=length,
        role=scatter(np.array(flagged, int), np.array(entries.each(_role, flagged)), len(score)),
        area=list(map(_area, entries.values("area"))) if "area" in entries.keys else np.nan,
    )
    spelling, spellings = distinct(pairs.name)
    pairs = pairs[np.array([bool(text.strip()) for text in spellings], bool)[spelling]]
    file = records.with_rows(entries.source, rows, pairs, place_name="annotation")
    return Boxes(file, texts(picture.video or "" for picture in pictures)[image], has_box)


def read_array(results: Floats, source: str, catalogue: Catalogue) -> Boxes:
    """pycocotools' array of results: rows of image id, x, y, width, height, score and class."""
    (image, images), (label, labels) = (
        distinct_entries(results, source, key) for key in ("image_id", "category_id")
    )
    pictures = images.each(catalogue.image_of, range(len(images.every)))
    names = np.array(labels.each(partial(_category, catalogue), range(len(labels.every))), object)
    corner, size, score = results[:, 1:3], results[:, 3:5], results[:, 5]
    rows = Rows.of(
        np.arange(1, len(results) + 1),
        frame=np.array([picture.frame for picture in pictures], np.int64)[image],
        corners=np.hstack([corner, corner + size]),
        image=texts(picture.name for picture in pictures)[image],
        confidence=score,
    )
    pairs = ClassPairs.of(np.arange(len(rows)), names[label], score)
    video = texts(picture.video or "" for picture in pictures)[image]
    return Boxes(
        Annotations(source, rows, pairs, place_name="result"), video, np.ones(len(rows), bool)
    )


def _stated_corners(entries: Entries) -> Floats:
    """NaN for an annotation without a bbox."""
    boxes = entries.values("bbox")
    rows = list(compress(range(len(boxes)), boxes))
    given = list(filter(None, boxes))
    is_plain = set(map(type, given)) <= {list, tuple} and set(map(len, given)) <= {4}
    if "bbox_mode" in entries.keys or not is_plain:
        entries.each(_check_bbox, rows)
    values = list(chain.from_iterable(given))
    box = number_column(values, "bbox", lambda index: entries.place(rows[index // 4])).reshape(
        -1, 4
    )
    corners = np.full((len(boxes), 4), np.nan)
    with np.errstate(over="ignore"):  # the limit on coordinates then stops it
        corners[rows] = np.hstack([box[:, :2], box[:, :2] + box[:, 2:]])
    return corners


def _check_bbox(entry: Entry) -> None:
    if entry.get("bbox_mode", _XYWH) != _XYWH:
        raise ValueError("its bbox_mode says that bbox is not x, y, width and height")
    array(entry["bbox"], "bbox", 4)


def _add_shapes(
    records: Records,
    row: int,
    entry: Entry,
    picture: CocoImage,
    catalogue: Catalogue,
    corners: Floats,
) -> None:
    """Record an annotation's outlines, mask, keypoints and attributes; they may give its box."""
    outlines, mask = _segmentation(entry.get("segmentation"), picture)
    if outlines and not entry.get("bbox"):
        corners[row] = bounds([value for outline in outlines for value in outline[0]])
    elif mask and not entry.get("bbox"):
        corners[row] = _FROM_MASK
    keypoints = _keypoints(entry, catalogue) if entry.get("keypoints") else ()
    records.tag(row, outlines, mask, keypoints, _attributes(entry))


def _role(entry: Entry) -> Role:
    is_crowd = entry.get("iscrowd") in (1, "1") or entry.get("ignore") in (1, "1")
    return Role.CROWD if is_crowd else Role.ANIMAL


def _area(given: Any) -> float:
    is_stated = type(given) in (int, float) and given > 0
    return min(given, limits.COORDINATE**2) if is_stated else math.nan


def with_boxes_of_masks(file: Annotations) -> Annotations:
    """Give each annotation without a bbox the box of its mask."""
    masks = file.masks[file.rows.corners[file.masks.row, 2] == _FROM_MASK[2]]
    if not len(masks):
        return file
    corners = file.rows.corners.copy()
    corners[masks.row] = mask_corners(checked_rles(file, masks))
    return replace(file, rows=replace(file.rows, corners=corners))


def _labels_whole_image(catalogue: Catalogue, settings: Settings, entry: Entry) -> bool:
    """In COCO Camera Traps, a boxless annotation marks an empty image, or names its animal."""
    if fold(_category(catalogue, entry) or "") in EMPTY_CLASSES:
        return False
    if settings.match != "frame":
        raise ValueError("'bbox' is missing. To score whole images, use --match frame")
    return True


def _category(catalogue: Catalogue, entry: Entry) -> str | None:
    """A stated name wins over an id, unless the classes have only ids for names."""
    if entry.get("category_name") and not all(map(is_number, catalogue.classes.values())):
        return name(entry["category_name"], "category_name")
    given = entry.get("category_id")
    return None if given is None else look_up(catalogue.classes, given, "category")


def _other_score(entry: Entry) -> float:
    for holder in (entry, entry.get("attributes")):
        for key in _SCORE_KEYS:
            if isinstance(holder, dict) and type(holder.get(key)) in (int, float):
                return number(holder[key], key)
    return math.nan


def _class_pairs(entries: Entries, catalogue: Catalogue, score: Floats) -> ClassPairs:
    """An annotation's list of class scores or, without one, its category and score."""
    rows = entries.having(_OF_PAIRS)
    lists = entries.each(partial(_listed_pairs, catalogue.classes), rows)
    cells = [(row, *pair) for row, pairs in zip(rows, lists, strict=True) for pair in pairs]
    listed = ClassPairs.of(*zip(*cells, strict=True))

    others = np.flatnonzero(~marked(listed.row, len(score)))
    code, names = entries.only(others).by_value(
        partial(_category, catalogue), "category_id", "category_name"
    )
    has_category = np.array([name is not None for name in names], bool)[code]
    single = ClassPairs.of(others, np.array(names, object)[code], score[others])
    return listed.merged(single[has_category])


def _listed_pairs(classes: dict[str, str], entry: Entry) -> list[tuple[str, float]]:
    if named := entry.get("confidence_pairs") or entry.get("dive_confidence_pairs"):
        return confidence_pairs(named, "confidence_pairs")
    if not entry.get("prob"):
        return []
    scores = zip(classes.values(), numbers(entry["prob"], "prob", len(classes)), strict=True)
    return [(label, value) for label, value in scores if value]


def _attributes(entry: Entry) -> list[Attribute]:
    attributes = []
    if isinstance(entry.get("attributes"), dict):  # CVAT's, whose rotation is in degrees
        values = {k: v for k, v in entry["attributes"].items() if k not in ("rotation", "track_id")}
        attributes += as_attributes(OF_BOX, values)
        attributes += turned_by_degrees(
            number(entry["attributes"].get("rotation") or 0, "rotation")
        )
    for key, kind in _DIVE_ATTRIBUTES.items():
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
    if not isinstance(parts[0], dict | list | tuple):  # one flat list, not in another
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
    if isinstance(rle["counts"], bytes):  # as pycocotools leaves them
        return [height, width], name(rle["counts"].decode(errors="replace"), "a mask's counts")
    if isinstance(rle["counts"], str):
        return [height, width], name(rle["counts"], "a mask's counts")
    return [height, width], [integer(run, "a run") for run in array(rle["counts"], "counts")]


def _ring(points: Any) -> Ring:
    """Its points may be flat, or each in a list."""
    values = []
    for item in array(points, "an outline"):
        values += numbers(item if isinstance(item, list | tuple) else [item], "a point")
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
