"""Scenes of some of a scene's frames: its groups of images, or a stretch for `verify`."""

from dataclasses import replace

import numpy as np

from viame_score.core.arrays import Ints, group_codes, rows_with, run_starts, scatter
from viame_score.core.errors import InputError
from viame_score.core.tally import take
from viame_score.scene.geometry.overlaps import Layer, Overlaps
from viame_score.scene.scene import Scene


def split_by_group(scene: Scene) -> Scene:
    """The same scene, in which each group of a sequence's images is a sequence of its own."""
    if scene.has_only_maxn:
        raise InputError("A table of MaxN cannot be split by image. Give metadata by video.")
    frames = np.flatnonzero(scene.frames.is_scored)
    return on_frames(
        scene, frames[np.lexsort((scene.frames.group[frames], scene.frames.sequence[frames]))]
    )


def on_frames(scene: Scene, frames: Ints, right_edge: float = np.inf) -> Scene:
    """The scene of these frames, without any boxes that start beyond the right edge.

    Each run of the frames that is of one sequence and group becomes a sequence.
    """
    kept = scene.frames[frames]
    is_first = run_starts(kept.sequence, kept.group)
    origin, sequence = kept.sequence[is_first], (np.cumsum(is_first) - 1).astype(np.int32)
    # A part knows how many of its frames were read only if the scene holds all that were.
    held = np.bincount(scene.frames.sequence, scene.frames.is_read, len(scene.sequences))
    holds_all = (scene.sequences.frames_read == held)[origin]
    frames_read = np.where(holds_all, np.bincount(sequence, kept.is_read, len(origin)), np.nan)

    def part_of(layer: Layer, edge: float) -> tuple[Layer, Ints]:
        frame, box = rows_with(layer.boxes.frame, frames)
        frame, box = (column[layer.boxes.corners[box, 0] < edge] for column in (frame, box))
        track = group_codes(sequence[frame], layer.boxes.track[box])
        return Layer(layer.file, replace(layer.boxes[box], frame=frame, track=track)), box

    truth, truth_box = part_of(scene.truth, right_edge)
    computed, computed_box = part_of(scene.computed, right_edge)
    box, row = rows_with(scene.class_scores.scene_box, computed_box)
    class_scores = replace(scene.class_scores[row], scene_box=box)
    box, row = rows_with(scene.overlaps.truth, truth_box)
    new_box = scatter(
        computed_box, np.arange(len(computed_box)), len(scene.computed.boxes), fill=-1
    )
    overlaps = Overlaps(box, new_box[scene.overlaps.computed[row]], scene.overlaps.similarity[row])

    crowds, crowd_boxes, stated, spellings = (
        scene.crowds,
        scene.crowd_boxes,
        scene.stated,
        scene.spellings,
    )
    if crowd_boxes is not None:
        layer, box = part_of(crowd_boxes[0], np.inf)
        crowd_boxes = layer, crowd_boxes[1][box]
    if crowds is not None:
        box, row = rows_with(crowds.scene_box, computed_box)
        crowds = replace(crowds[row], scene_box=box)
    if stated is not None:
        frame, row = rows_with(stated.frame, frames)
        stated = replace(stated[row], sequence=sequence[frame], frame=frame)
    if spellings is not None:
        owner, row = rows_with(spellings["sequence"], origin)
        spellings = take(spellings, row) | {"sequence": owner}
    return replace(
        scene,
        sequences=replace(
            scene.sequences[origin], group=kept.group[is_first], frames_read=frames_read
        ),
        frames=replace(kept, sequence=sequence),
        truth=truth,
        truth_label=scene.truth_label[truth_box],
        computed=computed,
        class_scores=class_scores,
        overlaps=overlaps[overlaps.computed >= 0],
        crowds=crowds,
        crowd_boxes=crowd_boxes,
        stated=stated,
        spellings=spellings,
    )
