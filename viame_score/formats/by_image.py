"""A list with arrays for each image: torchvision's dictionaries, or supervision's detections.

An image's place in the list is its frame number.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.annotations import Annotations, ClassPairs, Images, Role, Rows
from viame_score.core.arrays import Array, Floats, Mask, first_true, texts
from viame_score.core.errors import InputError, counted
from viame_score.core.formats import Value
from viame_score.formats.document import Document
from viame_score.formats.text.cells import as_cell, as_typed

# What each library calls the corners, the class, the score, the track, the crowd flag and the area.
_KEYS = ("boxes", "labels", "scores", "", "iscrowd", "area")
_ATTRIBUTES = ("xyxy", "class_id", "confidence", "tracker_id", "", "")


def is_image(given: Any) -> bool:
    return "boxes" in given if isinstance(given, Mapping) else hasattr(given, "xyxy")


def as_annotations(images: Sequence[Any], source: str) -> Annotations:
    """Check the arrays of every image, and join them into columns."""
    names = _KEYS if isinstance(images[0], Mapping) else _ATTRIBUTES
    by_image = []
    for number, image in enumerate(images):
        try:
            by_image.append(_arrays(image, names))
        except (TypeError, ValueError) as error:
            raise InputError(f"{source}, image {number}: {error}.") from None
    frame = np.repeat(np.arange(len(images)), [len(arrays[0]) for arrays in by_image])
    filled = [(number, arrays) for number, arrays in enumerate(by_image) if len(arrays[0])]

    def refuse(is_bad: Mask | np.bool_, cause: str) -> None:
        if is_bad.any():
            raise InputError(f"{source}, image {frame[first_true(np.asarray(is_bad))]}: {cause}.")

    def column(index: int, default: Any) -> Array:
        """One field of every box. Either all the images with boxes have it, or none does."""
        lacking = [number for number, arrays in filled if arrays[index] is None]
        if len(lacking) == len(filled):
            return np.full(len(frame), default)
        refuse(np.isin(frame, lacking), f"it has no {names[index]}, and other images have")
        values = np.concatenate([arrays[index] for _, arrays in filled])
        is_bad = ~np.isfinite(values) if values.dtype.kind == "f" else pd.isna(values)
        refuse(is_bad.reshape(len(frame), -1).any(axis=1), f"{names[index]} holds NaN or infinity")
        return values

    corners: Floats = column(0, 0.0).reshape(-1, 4)
    refuse(
        (corners[:, 2:] < corners[:, :2]).any(axis=1),
        f"a box ends before it starts. {names[0]} should be left, top, right and bottom",
    )
    code, labels = pd.factorize(column(1, ""))
    name, score = texts(map(as_cell, labels.tolist()))[code], as_typed(column(2, 1.0))
    track, area = column(3, -1), column(5, 0)
    refuse(track % 1 != 0, f"{names[3]} should be whole numbers")
    rows = Rows.of(
        frame,
        frame=frame,
        corners=corners,
        track=track,
        confidence=score,
        role=np.where(column(4, 0), Role.CROWD, Role.ANIMAL),
        area=np.where(area > 0, area, np.nan),
    )
    named = np.flatnonzero(name != "")
    pairs = ClassPairs.of(named, name[named], score[named])
    listed = Images.of([""] * len(images))
    return Annotations(source, rows, pairs, place_name="image", images=listed)


def _arrays(image: Any, names: Sequence[str]) -> list[Any]:
    """One image's fields as arrays, with None for any that it lacks."""
    given: list[Any] = [
        image.get(n) if isinstance(image, Mapping) else getattr(image, n, None) for n in names
    ]
    if given[0] is None:
        raise ValueError(f"it has no {names[0]}")
    # A tensor may be on another device, or of a type that NumPy lacks.
    plain = (v.tolist() if hasattr(v, "detach") else v for v in given)
    arrays: list[Any] = [None if values is None else np.asarray(values) for values in plain]
    count = len(np.atleast_1d(arrays[0]))
    for name, values in zip(names, arrays, strict=True):
        shape = (count, 4) if name == names[0] else (count,)
        if values is None or not (count or values.size):
            continue
        if values.shape != shape:
            raise ValueError(f"{name} has the shape {values.shape}, and should have {shape}")
        if values.dtype.kind not in "biuf" and name != names[1]:
            raise ValueError(f"{name} should be numbers")
    return arrays


def read(document: Document) -> list[Annotations]:
    """The list, once it is sure that places in it mean the same on the other side."""
    assert isinstance(document.path, Value)
    file, partner = document.path.data, document.partner
    other = partner.data if isinstance(partner, Value) else None
    if isinstance(other, Annotations):
        if (count := len(other.images)) != len(file.images):
            raise InputError(
                f"{file.source} has {counted(len(file.images), 'image')}, and {partner} has "
                f"{count:,}. They pair by position, so each needs an entry, even without boxes."
            )
    elif partner and Document(partner).is_coco:
        raise InputError(
            f"{file.source} is a list by image, which does not say which image of {partner} each "
            "is. Give both as such lists, or give COCO's list of results."
        )
    return [file]
