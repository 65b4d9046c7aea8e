"""Pictures of errors: a whole frame or a crop of one, with every box of both sides drawn."""

import base64
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc
lazy from PIL import Image, ImageDraw

from viame_score.core.arrays import Floats
from viame_score.core.errors import counted
from viame_score.core.names import encodable
from viame_score.core.results import Listing, Results, records
from viame_score.formats.media import Media
from viame_score.report.page import places
from viame_score.report.wording import ERRORS, clock, threshold_words
from viame_score.scorers.review import EDGES

CROP_SIZE, LONGEST_SIDE = (480, 360), 800  # in pixels; the second is of a whole frame
CROP = np.array(CROP_SIZE)
COLOURS = {"truth": "#3ee6ff", "computed": "#ff9d1e"}
KEY = "The truth's boxes are blue, and the model's are orange."


@dataclass(frozen=True)
class Picture:
    jpeg: str  # in base 64
    caption: str


@dataclass(frozen=True)
class Gallery:
    title: str
    pictures: list[Picture]


class Illustrator:
    """Draws on the pictures in a folder, and counts those that it lacks."""

    def __init__(self, images: Path) -> None:
        self._images, self._missing = images, 0
        self._frame = lru_cache(maxsize=1)(Media(images).picture)

    def whole(self, listing: Listing, sequence: int, image: str, frame: int) -> Picture | None:
        """A whole frame. Its wrong boxes are drawn thick."""
        if not (opened := self._opened(listing, sequence, image, frame)):
            return None
        picture, boxes, place = opened
        zoom = LONGEST_SIDE / max(picture.size)
        size = (np.array(picture.size) * zoom).round().clip(min=1).astype(int).tolist()
        is_wrong = boxes["outcome"] != "hit"
        return Picture(_drawn(picture.resize(size), boxes, is_wrong, np.zeros(2), zoom), place)

    def crop(self, listing: Listing, box: dict[str, Any], caption: str) -> Picture | None:
        """One box, which is drawn thick, among its neighbours."""
        if not (opened := self._opened(listing, box["sequence"], box["image"], box["frame"])):
            return None
        picture, boxes, place = opened
        corners = np.array([box[edge] for edge in EDGES])
        if listing.in_fractions[box["sequence"]]:
            corners = corners * np.tile(picture.size, 2)
        points = corners.reshape(2, 2).clip(0, picture.size)
        zoom = 1 / max((2.5 * np.ptp(points, axis=0) / CROP).max(), 0.2)
        origin = points.mean(axis=0) - CROP / zoom / 2
        extent = [*origin, *(origin + CROP / zoom)]
        part = picture.transform(
            CROP_SIZE, Image.Transform.EXTENT, extent, Image.Resampling.BICUBIC
        )
        is_subject = np.isclose(boxes[EDGES], corners).all(axis=1)
        return Picture(_drawn(part, boxes, is_subject, origin, zoom), f"{caption} {place}")

    def about_missing(self) -> str:
        """Of the pictures since this was last asked."""
        amount, self._missing = self._missing, 0
        if not amount:
            return ""
        pictures = counted(amount, "picture was", "pictures were")
        return f"{pictures} not found in {encodable(str(self._images))}, or could not be read."

    def _opened(
        self, listing: Listing, sequence: int, image: str, frame: int
    ) -> tuple[Image.Image, pd.DataFrame, str] | None:
        """A frame's picture, its boxes in pixels, and its place in words."""
        name, fps = listing.sequences[sequence], np.nan_to_num(listing.fps[sequence])
        picture = self._frame(name, image, frame, fps, len(listing.sequences) == 1)
        if picture is None:
            self._missing += 1
            return None
        rows = listing.rows_of(sequence)
        is_here = pc.equal(rows["image"], image) if image else pc.equal(rows["frame"], frame)
        boxes = rows.filter(is_here).select(["side", "outcome", *EDGES]).to_pandas()
        if listing.in_fractions[sequence]:
            boxes[EDGES] *= np.tile(picture.size, 2)
        return picture, boxes, place_words(name, image, frame, fps)


def place_words(sequence: str, image: str, frame: int, fps: float) -> str:
    """
    >>> place_words("dive1", "", 305, 5), place_words("dive1", "a.jpg", 305, 0)
    ('dive1, frame 305 (0:01:01)', 'a.jpg')
    """
    place = image or f"{sequence}, frame {frame}"
    return f"{place} ({clock(frame, fps)})" if fps and frame >= 0 else place


def _drawn(
    picture: Image.Image, boxes: pd.DataFrame, is_thick: Any, origin: Floats, zoom: float
) -> str:
    pen = ImageDraw.Draw(picture)
    corners = ((boxes[EDGES].to_numpy() - np.tile(origin, 2)) * zoom).clip(-9, 2 * LONGEST_SIDE)
    for side, box, thick in zip(boxes["side"], corners, is_thick, strict=True):
        if side == "truth":  # a little larger, so that it shows round a box that fits exactly
            box = box + np.array([-2, -2, 2, 2])
        pen.rectangle(box.tolist(), outline=COLOURS[side], width=5 if thick else 2)
    file = io.BytesIO()
    picture.save(file, "jpeg", quality=75)
    return base64.b64encode(file.getvalue()).decode()


def of_errors(results: Results, illustrator: Illustrator) -> list[Gallery | str]:
    """Crops for each method and kind of error."""
    galleries = []
    for method in results.methods:
        listing = method.listings["matches"]
        wrong = places.wrong_boxes(listing)
        for kind, (title, _) in ERRORS.items():
            boxes = records(places.examples(wrong, kind))
            crops = [crop for box in boxes if (crop := illustrator.crop(listing, box, _names(box)))]
            if kind == "background":
                title += ": check whether these are animals that the truth lacks"
            if len(results.methods) > 1:
                title = f"{method.name}: {title}"
            if crops:
                galleries.append(Gallery(title, crops))
    about = (
        f"The plainest errors of each kind, {threshold_words(results)}. Species take turns, from "
        f"the one with most. {KEY} The error is drawn thick."
    )
    return [about, illustrator.about_missing(), *galleries]


def of_suspects(
    results: Results, suspects: pd.DataFrame, illustrator: Illustrator
) -> Iterator[Gallery | str]:
    crops = []
    for row in records(suspects):
        listing = results[row["track_of"]].listings["matches"]
        box = row | {
            "sequence": listing.sequences.index(row["sequence"]),
            "frame": row["frame"] or 0,
        }
        caption = (
            f"True: {row['truth_class'] or 'nothing'}. Model: {row['class']} {row['score']:.2f}."
        )
        if crop := illustrator.crop(listing, box, caption):
            crops.append(crop)
    if crops:
        yield Gallery("The same, with the model's box drawn thick", crops)
    yield illustrator.about_missing()


def _names(box: dict[str, Any]) -> str:
    if box["outcome"] == "miss":
        return f"True: {box['class']}."
    model = f"Model: {box['class']} {box['score']:.2f}."
    return f"True: {box['partner_class']}. {model}" if box["partner_class"] else model
