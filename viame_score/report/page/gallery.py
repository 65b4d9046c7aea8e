"""Crops of the plainest errors of each kind, with the true and the computed box drawn."""

import base64
import io
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw

from viame_score.core.errors import counted
from viame_score.core.names import encodable
from viame_score.core.results import Method, Results, records
from viame_score.formats.media import Media
from viame_score.report.wording import ERRORS, clock, threshold_words
from viame_score.scorers.detection.places import Example, examples_of
from viame_score.scorers.review import EDGES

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


class Cropper:
    """Crops pictures from a folder, and counts those that it lacks."""

    def __init__(self, images: Path) -> None:
        self.images, self.missing = images, 0
        self._picture = lru_cache(maxsize=1)(Media(images).picture)

    def gallery(
        self, title: str, method: Method, examples: Iterable[tuple[Example, str]]
    ) -> list[Gallery]:
        """Each example comes with the start of its caption."""
        scores, crops = method["detection"], []
        names, footage = scores.sequences.index, scores.where["footage"]
        for example, caption in examples:
            sequence, fps = names[example.sequence], np.nan_to_num(footage["fps"][example.sequence])
            whole = self._picture(sequence, example.image, example.frame, fps, len(names) == 1)
            if whole is None:
                self.missing += 1
                continue
            place = example.image or f"{sequence}, frame {example.frame}"
            place += f" ({clock(example.frame, fps)})" if fps else ""
            jpeg = _cropped(whole, example, footage["in_fractions"][example.sequence])
            crops.append(Crop(jpeg, f"{caption} {place}"))
        return [Gallery(title, crops)] if crops else []

    def about_missing(self) -> str:
        amount, self.missing = self.missing, 0
        words = counted(amount, "picture was", "pictures were")
        return f" {words} not found in {encodable(str(self.images))}, or could not be read." * bool(
            amount
        )


def of_errors(results: Results, cropper: Cropper) -> list[Gallery | str]:
    """Crops for each method and kind of error."""
    galleries = []
    for method in results.methods:
        scores = method["detection"]
        for kind, (label, _) in ERRORS.items():
            examples = [(e, _names(e, scores.shown)) for e in examples_of(scores.where, kind)]
            if kind == "background":
                label += ": check whether these are animals that the truth lacks"
            title = f"{method.name}: {label}" if results.methods[1:] else label
            galleries += cropper.gallery(title, method, examples)
    about = (
        f"The plainest errors of each kind, {threshold_words(results)}. Species take turns, from "
        "the one with most. The truth's box is blue, and the model's is orange."
    )
    return [about + cropper.about_missing(), *galleries]


def of_suspects(results: Results, suspects: pd.DataFrame, cropper: Cropper) -> list[Gallery | str]:
    method, examples = results.methods[0], []
    sequences = method["detection"].sequences.index
    for row in records(suspects[suspects["sequence"].isin(sequences)]):
        corners, true = np.array([row[edge] for edge in EDGES]), row["truth_class"]
        example = Example(
            sequences.get_loc(row["sequence"]),
            row["score"],
            row["frame"] or 0,
            row["image"],
            row["class"],
            corners,
            None,
            None,
        )
        examples.append(
            (example, f"{row['rank']}. True: {true or 'nothing'}. {_names(example, {})}")
        )
    return [
        *cropper.gallery("The surest, with the model's box", method, examples),
        cropper.about_missing(),
    ]


def _names(example: Example, shown: Mapping[str, str]) -> str:
    true, name = (shown.get(key or "", key) for key in (example.true_name, example.name))
    sides = [f"True: {true}."] * bool(true) + [f"Model: {name} {example.score:.2f}."] * bool(name)
    return " ".join(sides)


def _cropped(whole: Image.Image, example: Example, in_fractions: bool) -> str:
    drawn = {TRUE_COLOUR: example.true_corners, COMPUTED_COLOUR: example.corners}
    scale = np.tile(whole.size, 2) if in_fractions else 1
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
