"""Split a scene by the groups that `--metadata` puts its images in."""

from dataclasses import replace

import numpy as np

from viame_score.core.arrays import Ints, distinct, rows_with, split_by, texts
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


def on_frames(scene: Scene, frames: Ints) -> Scene:
    """The part of a `scene` that is on these sorted `frames`."""
    truth, truth_box = _layer_on(scene.truth, frames)
    computed, computed_box = _layer_on(scene.computed, frames)
    box, row = rows_with(scene.class_scores.scene_box, computed_box)
    class_scores = replace(scene.class_scores[row], scene_box=box)
    box, row = rows_with(scene.overlaps.truth, truth_box)
    pairs = scene.overlaps[row]
    overlaps = Overlaps(box, np.searchsorted(computed_box, pairs.computed), pairs.similarity)

    crowds, stated = scene.crowds, scene.stated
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
        stated=stated,
    )


def _layer_on(layer: Layer, frames: Ints) -> tuple[Layer, Ints]:
    frame, box = rows_with(layer.boxes.frame, frames)
    return Layer(layer.file, replace(layer.boxes[box], frame=frame)), box
