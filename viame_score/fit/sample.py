"""The boxes on which rival readings are tried, and how many of them match."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from viame_score.core.annotations import Annotations, joined_spare
from viame_score.core.arrays import (
    Columns,
    Floats,
    Ints,
    Mask,
    Texts,
    best_rows,
    marked,
    rank_in_run,
    rows_with,
    texts,
)
from viame_score.core.settings import Settings
from viame_score.scene.geometry import boxes as geometry
from viame_score.scene.geometry.boxes import Layer, Overlaps
from viame_score.scene.geometry.rules import RULES
from viame_score.scene.scene import Scene

SEED, MOST_BOXES = 0, 600
_SPAN = 2**40  # of the places of one sequence


@dataclass(frozen=True)
class Boxes(Columns):
    """One side's boxes, by place. A *place* is one number for a frame of a sequence."""

    place: Ints
    number: Ints  # of its frame, as the sides were paired
    stated: Ints  # likewise, as its own file gives it
    is_read: Mask  # the truth or a list has its frame
    track: Ints  # from 0 in its sequence
    corners: Floats
    name: Texts  # its top class, folded
    score: Floats
    line: Ints  # in its file
    row: Ints  # among all the boxes of its `Witness`

    @property
    def sequence(self) -> Ints:
        return self.place // _SPAN

    @property
    def animal(self) -> Ints:
        return self.sequence * _SPAN + self.track

    def on_frames(self, number: Ints) -> Boxes:
        return replace(self, place=_places(self.sequence, number))


def _places(sequence: Ints, number: Ints) -> Ints:
    return sequence.astype(np.int64) * _SPAN + (number + 2).clip(0, _SPAN - 1)  # from frame -2


@dataclass(frozen=True)
class Witness:
    """One side of some whole sequences."""

    boxes: Boxes
    spare: pa.Table | None  # its unused columns, with a row for each box
    title: str
    headings: dict[str, str]  # by role, if it is a table

    @classmethod
    def join(cls, parts: Sequence[Witness], title: str) -> Witness:
        boxes = Boxes.join([part.boxes for part in parts])
        spare = joined_spare([(part.spare, len(part.boxes)) for part in parts])
        title = parts[0].title if {part.title for part in parts} == {parts[0].title} else title
        return cls(replace(boxes, row=np.arange(len(boxes))), spare, title, parts[0].headings)

    def column(self, heading: str, boxes: Boxes) -> pa.Array:
        assert self.spare
        return self.spare[heading].take(boxes.row).combine_chunks().fill_null("")


Witnesses = tuple[Witness, Witness]  # the truth, and the model
TITLES = "the truth", "the model's output"


def witnesses_in(scene: Scene, is_wanted: Mask) -> Witnesses:
    """Both sides of some of a scene's sequences."""
    frames, sequences, top = scene.frames, scene.sequences, scene.class_scores.top
    is_by_name = (sequences.paired_by == "image name")[frames.sequence]
    number = np.where(is_by_name, scene.frame_in_sequence, frames.number)
    place = _places(sequences.number[frames.sequence], number)

    def side(title: str, layer: Layer, box: Ints, label: Ints, score: Floats) -> Witness:
        kept = np.flatnonzero(is_wanted[frames.sequence[layer.boxes.frame[box]]])
        own, file = layer.boxes[box[kept]], layer.file
        boxes = Boxes(
            place=place[own.frame],
            number=frames.number[own.frame],
            stated=file.rows.frame[own.file_row],
            is_read=frames.is_read[own.frame],
            track=own.serial,
            corners=own.corners,
            name=texts(scene.classes)[label[kept]],
            score=score[kept],
            line=file.rows.place[own.file_row],
            row=np.arange(len(own)),
        )
        spare = file.spare and file.spare.take(own.file_row)
        return Witness(
            boxes, spare, file.source if len(sequences) == 1 else title, dict(file.columns)
        )

    every = np.arange(len(scene.truth_label))
    return (
        side(TITLES[0], scene.truth, every, scene.truth_label, np.ones(len(every))),
        side(TITLES[1], scene.computed, top.scene_box, top.label, top.score),
    )


def worst_fitting(scene: Scene) -> int | None:
    """The largest of a scene's sequences in which hardly anything matches, if it has one."""
    problem = scene.overall
    true, computed = problem.total(problem.truth.cell), problem.total(problem.computed.cell)
    found = problem.total(problem.truth.cell[marked(problem.candidates.truth, len(problem.truth))])
    smaller = np.minimum(true, computed)
    smaller[10 * found > smaller] = 0
    return int(smaller.argmax()) if smaller.any() else None


@dataclass(frozen=True)
class Sample:
    """A seeded choice of the truth's frames, with the model's boxes on them."""

    whole_truth: Witness
    whole_computed: Witness
    settings: Settings

    @classmethod
    def of(cls, parts: Sequence[Witnesses], settings: Settings) -> Sample:
        truth, computed = map(Witness.join, zip(*parts, strict=True), TITLES, strict=True)
        return cls(truth, computed, settings)

    def witness(self, side: str) -> Witness:
        return self.whole_truth if side == "truth" else self.whole_computed

    @cached_property
    def truth(self) -> Boxes:
        boxes = self.whole_truth.boxes
        places, sizes = np.unique(boxes.place, return_counts=True)
        order = np.random.default_rng(SEED).permutation(len(places))
        is_within = np.cumsum(sizes[order]) - sizes[order] < MOST_BOXES
        return boxes[rows_with(boxes.place, np.sort(places[order[is_within]]))[1]]

    @cached_property
    def computed(self) -> Boxes:
        return self.surest_on(self.truth)

    @cached_property
    def pairs(self) -> Overlaps:
        """As read: each true box that is found, with the box that fits it best."""
        return self.matched(self.truth, self.computed)

    def surest_on(self, truth: Boxes) -> Boxes:
        """The model's boxes on some true boxes' frames. Its faintest would match by chance."""
        places, sizes = np.unique(truth.place, return_counts=True)
        frame, row = rows_with(self.whole_computed.boxes.place, places)
        score = self.whole_computed.boxes.score[row]
        most = 2 * sizes + 1 if len(score) and np.ptp(score) else 20 * sizes
        order = np.lexsort((-score, frame))
        return self.whole_computed.boxes[row[order[rank_in_run(frame) < most[frame]]]]

    def overlaps(self, first: Boxes, second: Boxes, settings: Settings | None = None) -> Overlaps:
        """The pairs that may match. Outlines are left to the scorers."""
        settings, places = settings or self.settings, np.union1d(first.place, second.place)

        def layer(boxes: Boxes) -> Layer:
            frame = np.searchsorted(places, boxes.place)
            own = geometry.Boxes(boxes.row, frame, boxes.track, boxes.track, boxes.corners)
            return Layer(Annotations(self.whole_computed.title), own)

        rule = RULES["iou" if settings.match == "polygon" else settings.match]
        pairs = rule(layer(first), layer(second), settings)
        return pairs[pairs.similarity >= settings.min_similarity]

    def matched(self, truth: Boxes, computed: Boxes, settings: Settings | None = None) -> Overlaps:
        """Nearly a matching: best pairs are taken, and then the best of those still free."""
        pairs = self.overlaps(truth, computed, settings)
        taken = [pairs[:0]]
        while len(pairs) and len(taken) < 10:
            best = pairs
            for end, size in (("truth", len(truth)), ("computed", len(computed))):
                rows = best_rows(getattr(best, end), best.similarity, size)
                best = best[rows[rows >= 0]]
            taken.append(best)
            pairs = pairs[
                ~np.isin(pairs.truth, best.truth) & ~np.isin(pairs.computed, best.computed)
            ]
        return Overlaps.join(taken)
