"""What the writers of annotation files share."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from enum import Enum
from typing import Any

import numpy as np

from viame_score.core.annotations import Annotations, ClassPairs
from viame_score.core.arrays import Floats, run_starts
from viame_score.core.names import may_name_image, tidy


class Feature(Enum):
    """What a file may hold besides boxes, ids and frames. Each writer lists those that it keeps."""

    IMAGE_NAMES = "image names"
    CLASSES = "classes"
    LESSER_CLASSES = "classes after a box's best"
    ROW_CLASSES = "classes that change along a track"
    ROW_SCORES = "scores that change along a track"
    CONFIDENCE = "a column 8 that differs from the class score"
    LENGTHS = "lengths"
    OUTLINES = "outlines"
    HOLES = "holes in outlines"
    MASKS = "run-length masks"
    HEADS_AND_TAILS = "heads and tails"
    OTHER_KEYPOINTS = "other keypoints"
    ATTRIBUTES = "attributes"
    NOTES = "notes"
    OTHER_TAGS = "other tagged cells"
    EMPTY_IMAGES = "the list of images or frames without boxes"
    IMAGE_SIZES = "image sizes"
    AREAS = "stated areas"
    UNUSED_CLASSES = "classes without boxes"
    CLOCK_TIMES = "the times or video names in column 2"
    FRAME_RATE = "the frame rate"
    REGIONS = "regions to ignore"


def to_xywh(corners: Floats) -> Floats:
    """Convert corners to left, top, width and height.

    Sizes are tidied (0.3, not 0.30000000000000004) where that gives the same far corner.
    """
    near, far = corners[:, :2], corners[:, 2:]
    tidied = np.round(far - near, 10)
    reaches_far = np.abs(near + tidied - far) <= np.spacing(np.abs(far))
    return np.hstack([near, np.where(reaches_far, tidied, far - near)])


def with_track_ids(file: Annotations) -> Annotations:
    """Give each untracked row its own id, since other programs take -1 for an id."""
    track = file.rows.track.copy()
    untracked = track < 0
    if not untracked.any():
        return file
    unused = np.setdiff1d(np.arange(1, len(track) + 1), track)
    track[untracked] = unused[: untracked.sum()]
    return replace(file, rows=replace(file.rows, track=track))


def best_pairs(file: Annotations) -> ClassPairs:
    """The best class pair of each row that has any."""
    ranked = file.pairs.best_first()
    return ranked[run_starts(ranked.row)]


def best_scores(file: Annotations) -> Floats:
    """Each row's best class score, or its column 8 if it has none."""
    best, score = best_pairs(file), file.rows.confidence.copy()
    score[best.row] = best.score
    return score


def pairs_by_row(file: Annotations) -> dict[int, list[tuple[str, float]]]:
    """Each row's classes, best first."""
    ranked, pairs = file.pairs.best_first(), defaultdict(list)
    for row, name, score in zip(
        ranked.row.tolist(), ranked.name, ranked.score.tolist(), strict=True
    ):
        pairs[row].append((tidy(name), score))
    return pairs


def image_names(file: Annotations) -> dict[int, str]:
    """Each known frame's image; "" if it has no name."""
    names: dict[int, str] = {}
    frames = [*file.images.frame.tolist(), *file.rows.frame.tolist()]
    for frame, name in set(zip(frames, [*file.images.name, *file.rows.image], strict=True)):
        names[frame] = max(names.get(frame, ""), name if may_name_image(name) else "")
    return names


def attributes_by_row(file: Annotations, kind: str) -> dict[int, dict[str, Any]]:
    """Each row's attributes of one kind, as JSON values by name."""
    wanted = file.attributes[file.attributes.kind == kind]
    by_row: dict[int, dict[str, Any]] = {}
    for row, name, value in zip(wanted.row.tolist(), wanted.name, wanted.value, strict=True):
        by_row.setdefault(row, {})[name] = _typed(value)
    return by_row


def _typed(value: str) -> Any:
    """DIVE keeps booleans and numbers as such; text such as `007` stays text."""
    if re.fullmatch(r"true|false|-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?", value):
        parsed = json.loads(value)
        if json.dumps(parsed) == value:
            return parsed
    return value
