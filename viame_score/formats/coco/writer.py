"""Write COCO that stock pycocotools loads."""

import json
import math
from typing import Any

from viame_score.core.annotations import Annotations
from viame_score.core.names import fold, tidy
from viame_score.formats.writing import Feature, image_names, pairs_by_row, to_xywh

HOLDS = {
    Feature.IMAGE_NAMES, Feature.CLASSES, Feature.LESSER_CLASSES, Feature.ROW_CLASSES,
    Feature.ROW_SCORES, Feature.LENGTHS, Feature.OUTLINES, Feature.HEADS_AND_TAILS,
    Feature.FRAME_RATE, Feature.REGIONS,
}  # fmt: skip
_ENDS = ("head", "tail")


def write(file: Annotations) -> dict[str, str]:
    """An image's id is its frame plus 1, and categories count from 1 in alphabetical order."""
    rows, pairs = file.rows, pairs_by_row(file)
    file.check_outlines()
    outlines, keypoints = file.outlines.by_row(), file.keypoints.by_row()
    spellings = {
        fold(label): label for label in sorted(map(tidy, {*file.classes, *file.pairs.name}))
    }
    category = {key: index for index, key in enumerate(sorted(spellings), 1)}
    annotations = []
    for row, (frame, box) in enumerate(
        zip(rows.frame.tolist(), to_xywh(rows.corners).tolist(), strict=True)
    ):
        label, score = pairs[row][0]
        entry: dict[str, Any] = {
            "id": row + 1,
            "image_id": frame + 1,
            "category_id": category[fold(label)],
        }
        entry |= {"bbox": box, "area": box[2] * box[3], "iscrowd": int(rows.is_region[row])}
        optional: dict[str, Any] = {
            "score": score,
            "track_id": int(rows.track[row]) if rows.track[row] >= 0 else None,
            "confidence_pairs": pairs[row] if len(pairs[row]) > 1 else None,
            "length": None if math.isnan(rows.length[row]) else rows.length[row],
            "segmentation": [outline[0].ravel().tolist() for outline in outlines.get(row, ())]
            or None,
            "keypoints": _flat_keypoints(keypoints.get(row, {})),
        }
        annotations.append(entry | {key: v for key, v in optional.items() if v is not None})

    names = image_names(file)
    is_video = bool(file.fps) or not all(names.values())
    video = {"id": 1, "name": file.video or "video"} | (
        {"annotation_fps": file.fps} if file.fps else {}
    )
    images = [
        {"id": frame + 1, "file_name": image or f"frame_{frame:06d}.png", "frame_index": frame}
        | ({"video_id": 1} if is_video else {})
        for frame, image in sorted(names.items())
    ]
    point_names = {"keypoints": _ENDS} if keypoints else {}
    content = {
        "info": {"description": "Converted by viame-score"},
        "videos": [video] if is_video else [],
        "images": images,
        "categories": [
            {"id": i, "name": spellings[key], **point_names} for key, i in category.items()
        ],
        "annotations": annotations,
    }
    return {"": json.dumps(content) + "\n"}


def _flat_keypoints(points: dict[str, list[float]]) -> list[float] | None:
    flat = [value for end in _ENDS for value in ([*points[end], 2] if end in points else [0, 0, 0])]
    return flat if any(flat) else None
