"""A list with arrays for each image, as torchvision, supervision and Ultralytics keep them.

An image's place in the list is its frame number. None of those packages is imported.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.annotations import Annotations, ClassPairs, Images, Role, Rows
from viame_score.core.arrays import Array, Floats, Mask, first_true, texts
from viame_score.core.errors import InputError, counted, quoted
from viame_score.core.formats import Value
from viame_score.core.tags import Masks, Outlines
from viame_score.formats.document import Document
from viame_score.formats.text.cells import as_cell, as_typed

# Each field, and what else the libraries call it.
_SPELLINGS = {
    "boxes": ("xyxy",),
    "labels": ("class_id", "cls"),
    "scores": ("confidence", "conf"),
    "tracker_id": ("track_id", "track_ids"),
    "iscrowd": (),
    "area": (),
    "class_name": (),
    "masks": ("mask",),
    "xyxyxyxy": (),  # the corners of a turned box
}
_FIELD_OF = {name: field for field, others in _SPELLINGS.items() for name in (field, *others)}
_IN_FRACTIONS = "The boxes are taken as fractions of their images; AP by size needs image_size."


@dataclass(frozen=True)
class Image:
    """One image's fields, checked and copied. Its masks are run lengths, which take little room."""

    arrays: dict[str, Array]  # by field
    masks: list[tuple[tuple[int, ...], list[int]]]  # each one's height and width, and its runs
    outlines: list[Floats]
    unused: list[str]


@dataclass(frozen=True)
class ArraysByImage(Annotations):
    named: ClassPairs | None = None  # in place of `pairs`, if it has names as well as ids
    has_only_ids: bool = False


def is_image(given: Any) -> bool:
    if isinstance(given, Mapping):
        return "boxes" in given
    is_result = hasattr(given, "boxes") and hasattr(given, "names")  # Ultralytics' `Results`
    return isinstance(given, Image) or (
        not isinstance(given, pd.DataFrame) and (hasattr(given, "xyxy") or is_result)
    )


def checked(images: Sequence[Any], source: str, first: int = 0) -> list[Image]:
    done = []
    for number, image in enumerate(images, first):
        try:
            done.append(image if isinstance(image, Image) else _image(image))
        except (TypeError, ValueError) as error:
            raise InputError(f"{source}, image {number}: {error}.") from None
    return done


def _fields(image: Any) -> dict[str, Any]:
    """All that an image holds, under its library's names."""
    if isinstance(image, Mapping):
        return dict(image)
    if hasattr(image, "xyxy") or not hasattr(image, "names"):
        given = {name: getattr(image, name, None) for name in _FIELD_OF}
        if hasattr(image, "cls"):
            given["tracker_id"] = getattr(image, "id", None)
        data = getattr(image, "data", None)
        return given | dict(data) if isinstance(data, Mapping) else given

    given = _fields(image.boxes if image.boxes is not None else getattr(image, "obb", None))
    if given["cls"] is not None:
        given["class_name"] = [image.names[int(n)] for n in _as_array(given["cls"])]
    # Its masks' pixels are of the resized image, and only their outlines are of the original.
    given["outlines"] = getattr(getattr(image, "masks", None), "xy", None)
    return given | {"keypoints": getattr(image, "keypoints", None)}


def _image(image: Any) -> Image:
    stated = {name: value for name, value in _fields(image).items() if value is not None}
    outlines = stated.pop("outlines", ())
    spelled = {_FIELD_OF[name]: name for name in reversed(stated) if name in _FIELD_OF}
    unused = [str(name) for name in stated if name not in spelled.values()]
    for name in unused:
        if near := get_close_matches(name, _SPELLINGS.keys() - spelled.keys(), n=1, cutoff=0.85):
            raise ValueError(f"it has {quoted(name)}, which is not read. Call it {near[0]}")
    if "boxes" not in spelled:
        raise ValueError("it has no boxes")

    masks = stated[spelled.pop("masks")] if "masks" in spelled else None
    arrays = {field: _as_array(stated[spelled[field]]) for field in _SPELLINGS if field in spelled}
    count = len(np.atleast_1d(arrays["boxes"]))
    for field, values in arrays.items():
        shape = {"boxes": (count, 4), "xyxyxyxy": (count, 4, 2)}.get(field, (count,))
        if values.shape != shape and (count or values.size):
            raise ValueError(
                f"{spelled[field]} has the shape {values.shape}, and should have {shape}"
            )
        if (
            values.size
            and values.dtype.kind not in "biuf"
            and field not in ("labels", "class_name")
        ):
            raise ValueError(f"{spelled[field]} should be numbers")
    if not count:
        return Image({"boxes": np.zeros((0, 4))}, [], [], unused)

    arrays["boxes"] = _corners(arrays["boxes"], getattr(stated[spelled["boxes"]], "format", "XYXY"))
    outlines = [np.array(ring, float) for ring in arrays.pop("xyxyxyxy", outlines)]
    runs = [] if masks is None else [_runs(mask) for mask in masks]
    if (masks is not None and len(runs) != count) or len(outlines) not in (0, count):
        raise ValueError(f"it has {counted(count, 'box', 'boxes')}, and not as many masks")
    return Image(arrays, runs, outlines, unused)


def _as_array(values: Any) -> Array:
    """A copy. A tensor may be on another device, or of a type that NumPy lacks."""
    if not hasattr(values, "detach"):
        return np.array(values)
    is_single = str(getattr(values, "dtype", "")).endswith("float32")
    return np.array(values.tolist(), np.float32 if is_single else None)


def _corners(boxes: Array, stated: Any) -> Array:
    layout = str(getattr(stated, "name", stated)).upper()
    place, size = boxes[:, :2], boxes[:, 2:]
    if layout == "XYXY":
        return boxes
    if layout == "XYWH":
        return np.hstack([place, place + size])
    if layout == "CXCYWH":
        return np.hstack([place - size / 2, place + size / 2])
    raise ValueError(f"its boxes are in the format {layout}; give XYXY, XYWH or CXCYWH")


def _runs(mask: Any) -> tuple[tuple[int, ...], list[int]]:
    """A mask's size, and its runs of 0s and 1s down each column. A probability counts above a half.

    >>> _runs(np.array([[0, 1, 0], [0, 1, 1]]))
    ((2, 3), [2, 2, 1, 1])
    """
    if hasattr(mask, "cpu"):
        mask = mask.detach().cpu()
    pixels = np.asarray(mask)
    pixels = pixels[0] if pixels.ndim == 3 and len(pixels) == 1 else pixels
    if pixels.ndim != 2 or not pixels.size:
        raise ValueError(f"a mask has the shape {pixels.shape}, and should be height by width")
    if pixels.dtype != bool:
        if not pixels.min() >= 0:
            raise ValueError("a mask holds NaN or negative values; give it as true and false")
        pixels = pixels > 0.5
    # Reading down the columns is slow, so only those that it touches are read.
    columns = np.flatnonzero(pixels.any(axis=0))
    first, last = (columns[0], columns[-1]) if len(columns) else (0, -1)
    inside = np.concatenate([[False], pixels[:, first : last + 1].T.ravel(), [False]])
    edges = np.flatnonzero(inside[1:] != inside[:-1]) + first * len(pixels)
    runs = np.diff(edges, prepend=0, append=pixels.size).tolist()
    return pixels.shape, runs if runs[-1] else runs[:-1]


def as_annotations(given: Sequence[Any], source: str) -> ArraysByImage:
    """Check the arrays of every image, and join them into columns."""
    images = checked(given, source)
    frame = np.repeat(np.arange(len(images)), [len(image.arrays["boxes"]) for image in images])
    filled = {n: image for n, image in enumerate(images) if len(image.arrays["boxes"])}

    def refuse(is_bad: Mask | np.bool_, cause: str) -> None:
        if is_bad.any():
            raise InputError(f"{source}, image {frame[first_true(np.asarray(is_bad))]}: {cause}.")

    def is_given(field: str, lacking: list[int]) -> bool:
        """Either all the images with boxes have a field, or none does."""
        if len(lacking) < len(filled):
            refuse(np.isin(frame, lacking), f"it has no {field}, and other images have")
        return len(lacking) < len(filled)

    def column(field: str, default: Any) -> Array:
        if not is_given(field, [n for n, image in filled.items() if field not in image.arrays]):
            return np.full(len(frame), default)
        values = np.concatenate([image.arrays[field] for image in filled.values()])
        is_bad = ~np.isfinite(values) if values.dtype.kind == "f" else pd.isna(values)
        refuse(is_bad.reshape(len(frame), -1).any(axis=1), f"{field} holds NaN or infinity")
        return values

    corners: Floats = column("boxes", 0.0).reshape(-1, 4)
    refuse(
        (corners[:, 2:] < corners[:, :2]).any(axis=1),
        "a box ends before it starts. boxes should be left, top, right and bottom",
    )
    score, track, area = (
        as_typed(column("scores", 1.0)),
        column("tracker_id", -1),
        column("area", 0),
    )
    refuse(track % 1 != 0, "tracker_id should be whole numbers")
    rows = Rows.of(
        frame,
        frame=frame,
        corners=corners,
        track=track,
        confidence=score,
        role=np.where(column("iscrowd", 0), Role.CROWD, Role.ANIMAL),
        area=np.where(area > 0, area, np.nan),
    )

    def pairs_of(classes: Array) -> ClassPairs:
        code, labels = pd.factorize(classes)
        name = texts(map(as_cell, labels.tolist()))[code]
        row = np.flatnonzero(name != "")
        return ClassPairs.of(row, name[row], score[row])

    labels, named = column("labels", ""), pairs_of(column("class_name", ""))
    is_given("masks", [n for n, image in filled.items() if not image.masks])
    masks = [mask for image in images for mask in image.masks]
    in_fractions = np.abs(corners).max(initial=0) <= 1.5 and (corners % 1).any()
    return ArraysByImage(
        source,
        rows,
        pairs_of(labels),
        outlines=_outlines(images, frame),
        masks=Masks.of(range(len(masks)), [size for size, _ in masks], [runs for _, runs in masks]),
        place_name="image",
        images=Images.of([""] * len(images)),
        missing_image=str(frame[0]) if in_fractions else None,
        notes=(_IN_FRACTIONS,) if in_fractions else (),
        unused=tuple(sorted({name for image in images for name in image.unused})),
        named=named if len(named) else None,
        has_only_ids=labels.dtype.kind in "iuf" and not len(named),
    )


def _outlines(images: Sequence[Image], frame: Array) -> Outlines:
    rings = [ring.reshape(-1, 2) for image in images for ring in image.outlines]
    if not rings:
        return Outlines.of()
    has_outlines = np.array([bool(image.outlines) for image in images])[frame]
    row = np.repeat(np.flatnonzero(has_outlines), list(map(len, rings)))
    return Outlines.of(row, row, np.zeros(len(row)), np.concatenate(rings))


def read(document: Document) -> list[Annotations]:
    """The list, once it is sure that places in it mean the same on the other side.

    Its classes go by their names, unless the other side has only ids.
    """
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
    if file.named and len(file.pairs) and getattr(other, "has_only_ids", False):
        return [replace(file, unused=(*file.unused, "class_name"))]
    return [replace(file, pairs=file.named or file.pairs)]
