"""Write COCO that stock pycocotools, VIAME and DIVE all load."""

import json
import math
from collections.abc import Iterator
from typing import Any

from viame_score.core.annotations import Annotations, Role
from viame_score.core.names import fold, natural_order, tidy
from viame_score.core.tags import OF_BOX, OF_TRACK
from viame_score.formats.coco.catalogue import Entry
from viame_score.formats.writing import (
    Feature,
    attributes_by_row,
    image_names,
    pairs_by_row,
    to_xywh,
    with_track_ids,
)

HOLDS = {
    Feature.IMAGE_NAMES, Feature.CLASSES, Feature.LESSER_CLASSES, Feature.ROW_CLASSES,
    Feature.ROW_SCORES, Feature.LENGTHS, Feature.OUTLINES, Feature.MASKS, Feature.HEADS_AND_TAILS,
    Feature.ATTRIBUTES, Feature.FRAME_RATE, Feature.REGIONS, Feature.EMPTY_IMAGES,
    Feature.IMAGE_SIZES, Feature.UNUSED_CLASSES,
}  # fmt: skip
_ENDS = ("head", "tail")


def write(file: Annotations) -> dict[str, str]:
    """An image's id is its frame plus 1, and categories count from 1."""
    labels = sorted(map(tidy, {*file.classes, *file.pairs.name}))
    spellings = {fold(label): label for label in labels}
    category_ids = {key: index for index, key in enumerate(sorted(spellings), 1)}
    categories: list[Entry] = [{"id": i, "name": spellings[key]} for key, i in category_ids.items()]
    if len(file.keypoints):
        categories = [category | {"keypoints": _ENDS} for category in categories]

    names = image_names(file)
    in_time_order = [names[frame] for frame in sorted(names)]
    # DIVE takes tracks on images only if their names give their order.
    is_in_name_order = in_time_order == sorted(in_time_order, key=natural_order)
    is_video = bool(file.fps) or not all(in_time_order) or not is_in_name_order
    video: Entry = {"id": 1, "name": file.video or "video"}
    if file.fps:
        video["annotation_fps"] = file.fps
    content = {
        "info": {"description": "Converted by viame-score"},
        "videos": [video] if is_video else [],
        "images": _images(file, names, is_video),
        "categories": categories,
        "annotations": list(_annotations(with_track_ids(file), category_ids)),
    }
    return {"": json.dumps(content) + "\n"}


def _images(file: Annotations, names: dict[int, str], is_video: bool) -> list[Entry]:
    sized = file.images.with_sizes()
    sizes = dict(
        zip(sized.frame.tolist(), sized.size.clip(max=2**53).astype(int).tolist(), strict=True)
    )
    images = []
    for frame, name in sorted(names.items()):
        image = {
            "id": frame + 1,
            "file_name": name or f"frame_{frame:06d}.png",
            "frame_index": frame,
        }
        if frame in sizes:
            image["width"], image["height"] = sizes[frame]
        if is_video:
            image["video_id"] = 1
        images.append(image)
    return images


def _annotations(file: Annotations, category_ids: dict[str, int]) -> Iterator[Entry]:
    rows, pairs, keypoints = file.rows, pairs_by_row(file), file.keypoints.by_row()
    segmentations = _segmentations(file)
    of_box, of_track = attributes_by_row(file, OF_BOX), attributes_by_row(file, OF_TRACK)
    for row, box in enumerate(to_xywh(rows.corners).tolist()):
        label, score = pairs[row][0]
        entry: Entry = {
            "id": row + 1,
            "image_id": int(rows.frame[row]) + 1,
            "category_id": category_ids[fold(label)],
            "bbox": box,
            "area": box[2] * box[3],
            "iscrowd": int(rows.role[row] != Role.ANIMAL),
            "score": score,
            "track_id": int(rows.track[row]),  # DIVE would take the annotation's id for it
        }
        if len(pairs[row]) > 1:  # VIAME reads the one, and DIVE the other
            entry["confidence_pairs"] = entry["dive_confidence_pairs"] = pairs[row]
        if not math.isnan(rows.length[row]):
            entry["length"] = of_box.setdefault(row, {})["length"] = rows.length[row]
        optional = {
            "segmentation": segmentations.get(row),
            "keypoints": _flat_keypoints(keypoints.get(row, {})),
            "dive_detection_attributes": of_box.get(row),
            "dive_track_attributes": of_track.get(row),
        }
        yield entry | {key: value for key, value in optional.items() if value}


def _segmentations(file: Annotations) -> dict[int, Any]:
    file.check_outlines()
    by_row: dict[int, Any] = {}
    for row, outlines in file.outlines.by_row().items():
        by_row[row] = [outer.ravel().tolist() for outer, *_holes in outlines]
    masks = file.masks
    for row, size, counts in zip(
        masks.row.tolist(), masks.size.tolist(), masks.counts, strict=True
    ):
        by_row[row] = {"size": size, "counts": counts}
    return by_row


def _flat_keypoints(points: dict[str, list[float]]) -> list[float] | None:
    flat: list[float] = []
    for end in _ENDS:
        flat += [*points[end], 2] if end in points else [0, 0, 0]
    return flat if any(flat) else None
