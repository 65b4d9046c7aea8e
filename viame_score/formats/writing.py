"""What the writers of annotation files share."""

from collections import defaultdict
from dataclasses import replace
from enum import Enum

import numpy as np

from ..annotations import Annotations, ClassPairs
from ..columns import Floats, run_starts
from ..names import may_name_image, tidy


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
    HEADS_AND_TAILS = "heads and tails"
    OTHER_KEYPOINTS = "other keypoints"
    ATTRIBUTES = "attributes and notes"
    OTHER_TAGS = "other tagged cells"
    FRAME_RATE = "the frame rate"
    REGIONS = "regions to ignore"


def numerals(values: Floats) -> list[str]:
    """The shortest text that reads back as exactly the same numbers."""
    return [repr(value).removesuffix(".0") for value in values.tolist()]


def to_xywh(box: Floats) -> Floats:
    """Sizes are tidied (0.3, not 0.30000000000000004) where that gives the same far corner."""
    near, far = box[:, :2], box[:, 2:]
    tidied = np.round(far - near, 10)
    return np.hstack(
        [near, np.where(np.abs(near + tidied - far) <= np.spacing(np.abs(far)), tidied, far - near)]
    )


def with_track_ids(file: Annotations) -> Annotations:
    """Give each row without a track an id of its own, since other programs take -1 for an id."""
    track = file.rows.track.copy()
    untracked = track < 0
    unused = np.setdiff1d(np.arange(1, len(track) + 1), track)
    track[untracked] = unused[: untracked.sum()]
    return replace(file, rows=replace(file.rows, track=track))


def best_pairs(file: Annotations) -> ClassPairs:
    ranked = _ranked(file)
    return ranked[run_starts(ranked.row)]


def best_scores(file: Annotations) -> Floats:
    """Each row's best class score, or its column 8 if it has none."""
    best, score = best_pairs(file), file.rows.confidence.copy()
    score[best.row] = best.score
    return score


def pairs_by_row(file: Annotations) -> dict[int, list[tuple[str, float]]]:
    """Each row's classes, best first."""
    ranked, pairs = _ranked(file), defaultdict(list)
    for row, name, score in zip(
        ranked.row.tolist(), ranked.name, ranked.score.tolist(), strict=True
    ):
        pairs[row].append((tidy(name), score))
    return pairs


def image_names(file: Annotations) -> dict[int, str]:
    """Each known frame's image; "" if it has no name."""
    names = {frame: name for name, frame in file.images.items()}
    for frame, name in set(zip(file.rows.frame.tolist(), file.rows.image, strict=True)):
        names[frame] = max(names.get(frame, ""), name if may_name_image(name) else "")
    return names


def _ranked(file: Annotations) -> ClassPairs:
    return file.pairs[np.lexsort((-file.pairs.score, file.pairs.row))]
