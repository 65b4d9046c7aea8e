"""Parts of a scene: some of its frames, such as those in one group of `--metadata`."""

from dataclasses import replace

import numpy as np

from viame_score.core.arrays import Ints, distinct, positions, rows_with, split_by, texts
from viame_score.core.errors import InputError, quoted
from viame_score.formats.tables.metadata import Metadata
from viame_score.scene.geometry.overlaps import Layer, Overlaps
from viame_score.scene.scene import Scene


def frames_by_group(scene: Scene, sequence: str, metadata: Metadata) -> dict[str, Ints]:
    """The scored frames of the `scene` of a `sequence` that are in each group of the `metadata`."""
    frames, groups = np.flatnonzero(scene.coverage.is_scored), []
    for image in scene.frames.image[frames]:
        entries = metadata.images.like(f"{sequence}/{image}") or metadata.images.like(image)
        found = {metadata.groups[entry] for entry in entries}
        if len(found) != 1:
            amount = "rows in several groups" if found else "no row"
            what = f"its image {quoted(image, 200)}" if image else "any image of it"
            raise InputError(f"{metadata.source} has {amount} for {quoted(sequence)} or {what}.")
        groups.append(found.pop())
    code, names = distinct(texts(groups))
    return {n: frames[rows] for n, rows in zip(names, split_by(code, len(names)), strict=True)}


def on_frames(scene: Scene, frames: Ints, left_of: float = np.inf) -> Scene:
    """The part of a `scene` that is on these sorted `frames`, in boxes that start `left_of` an
    x.
    """
    truth, truth_box = _layer_on(scene.truth, frames, left_of)
    computed, computed_box = _layer_on(scene.computed, frames, left_of)
    box, row = rows_with(scene.class_scores.scene_box, computed_box)
    class_scores = replace(scene.class_scores[row], scene_box=box)
    box, row = rows_with(scene.overlaps.truth, truth_box)
    pairs = scene.overlaps[row]
    overlaps = Overlaps(box, positions(computed_box, pairs.computed), pairs.similarity)
    overlaps = overlaps[overlaps.computed >= 0]

    crowds, crowd_boxes, stated = scene.crowds, scene.crowd_boxes, scene.stated
    if crowd_boxes is not None:
        layer, box = _layer_on(crowd_boxes[0], frames)
        crowd_boxes = layer, crowd_boxes[1][box]
    if crowds is not None:
        box, row = rows_with(crowds.scene_box, computed_box)
        crowds = replace(crowds[row], scene_box=box)
    if stated is not None:
        if scene.has_only_maxn:
            raise InputError("A table of MaxN cannot be split by image. Give metadata by video.")
        frame, row = rows_with(stated.frame, frames)
        stated = replace(stated[row], frame=frame)
    return replace(
        scene,
        frames=scene.frames[frames],
        coverage=scene.coverage.of_frames(frames),
        truth=truth,
        truth_label=scene.truth_label[truth_box],
        computed=computed,
        class_scores=class_scores,
        overlaps=overlaps,
        crowds=crowds,
        crowd_boxes=crowd_boxes,
        stated=stated,
    )


def _layer_on(layer: Layer, frames: Ints, left_of: float = np.inf) -> tuple[Layer, Ints]:
    frame, box = rows_with(layer.boxes.frame, frames)
    is_kept = layer.boxes.corners[box, 0] < left_of
    return Layer(layer.file, replace(layer.boxes[box], frame=frame)[is_kept]), box[is_kept]
