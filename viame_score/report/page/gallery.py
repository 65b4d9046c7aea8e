"""Crops of the plainest errors of each kind, with the true and the computed box drawn."""

import base64
import io
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

from viame_score.core.errors import counted
from viame_score.core.names import encodable
from viame_score.core.results import Method, Results
from viame_score.formats.media import Media
from viame_score.report.wording import ERRORS, clock, threshold_words
from viame_score.scorers.detection.places import MOST_EXAMPLES, Example, Places

WIDTH, HEIGHT = 480, 360
TRUE_COLOUR, COMPUTED_COLOUR = "#3ee6ff", "#ff9d1e"


@dataclass(frozen=True)
class Crop:
    jpeg: str  # in base 64
    caption: str


@dataclass(frozen=True)
class Gallery:
    title: str
    crops: list[Crop]


def parts(results: Results, images: Path) -> list[Gallery | str]:
    """Crops for each method and kind of error."""
    picture = lru_cache(maxsize=1)(Media(images).picture)
    galleries, missing = [], 0
    for method in results.methods:
        every_place = method["detection"].places
        for kind, (label, _) in ERRORS.items():
            examples = [
                (n, e) for n, p in every_place.items() for e in p.examples if e.kind == kind
            ]
            crops = []
            for sequence, example in sorted(examples, key=lambda pair: -pair[1].rank)[
                :MOST_EXAMPLES
            ]:
                places, is_only = every_place[sequence], len(every_place) == 1
                whole = picture(sequence, example.image, example.frame, places.fps, is_only)
                if whole is None:
                    missing += 1
                else:
                    caption = _caption(method, sequence, example)
                    crops.append(Crop(_cropped(whole, example, places), caption))
            if kind == "background":
                label = (
                    "Confident false alarms: check whether these are animals that the truth lacks"
                )
            if crops:
                galleries.append(
                    Gallery(f"{method.name}: {label}" if results.methods[1:] else label, crops)
                )
    about = (
        f"The plainest errors of each kind, {threshold_words(results)}. The truth's box is blue, "
        "and the model's is orange."
    )
    if missing:
        amount = counted(missing, "picture was", "pictures were")
        about += f" {amount} not found in {encodable(str(images))}, or could not be read."
    return [about, *galleries]


def _caption(method: Method, sequence: str, example: Example) -> str:
    scores = method["detection"]
    sides = []
    if example.true_name:
        sides.append(f"True: {scores.shown[example.true_name]}.")
    if example.name:
        sides.append(f"Model: {scores.shown[example.name]} {example.rank:.2f}.")
    place = example.image or f"{sequence}, frame {example.frame}"
    if fps := scores.places[sequence].fps:
        place += f" ({clock(example.frame, fps)})"
    return " ".join([*sides, place])


def _cropped(whole: Image.Image, example: Example, places: Places) -> str:
    drawn = {TRUE_COLOUR: example.true_corners, COMPUTED_COLOUR: example.corners}
    scale = np.tile(whole.size, 2) if places.in_fractions else 1
    boxes = {colour: corners * scale for colour, corners in drawn.items() if corners is not None}
    points = np.reshape(list(boxes.values()), (-1, 2)).clip(0, whole.size)
    centre, shape = (points.min(axis=0) + points.max(axis=0)) / 2, np.array([WIDTH, HEIGHT])
    zoom = 1 / max((1.8 * np.ptp(points, axis=0) / shape).max(), 0.2)
    corner = centre - shape / zoom / 2
    extent = [*corner, *(corner + shape / zoom)]
    crop = whole.transform(
        (WIDTH, HEIGHT), Image.Transform.EXTENT, extent, Image.Resampling.BICUBIC
    )
    pen = ImageDraw.Draw(crop)
    for (colour, box), width in zip(boxes.items(), (6, 5), strict=False):
        pen.rectangle(
            ((box - np.tile(corner, 2)) * zoom).clip(-9, 999).tolist(), outline=colour, width=width
        )
    file = io.BytesIO()
    crop.save(file, "jpeg", quality=80)
    return base64.b64encode(file.getvalue()).decode()
