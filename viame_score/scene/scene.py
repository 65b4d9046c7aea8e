"""What a scorer sees of one batch of sequences.

A box is numbered three ways on its way here, and an index is named after what it indexes:

    file_row    a row of the file's `Annotations`, in the file's order
    scene_box   a row of the scene's `Boxes`: those that are scored, by frame and then track
    entry       a row of a `MatchProblem`'s `Entries`: a scene box in one cell
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np

from viame_score.core.account import Account
from viame_score.core.arrays import (
    Array,
    Columns,
    Floats,
    Ints,
    Mask,
    Texts,
    count_of,
    group_codes,
    largest,
    narrowed,
    positions,
    rank_in_run,
    rows_with,
    run_starts,
    scatter,
    starts_of,
    texts,
)
from viame_score.core.limits import Limited
from viame_score.core.modes import Level
from viame_score.core.settings import Settings
from viame_score.core.tally import Sums, Tally, take
from viame_score.scene.batch import BatchFrames, Sequences
from viame_score.scene.classes import ClassScores
from viame_score.scene.geometry.boxes import Layer, Overlaps, iou_of
from viame_score.scene.regions import Crowds, Distractors

HAIR = 5e-9  # below any real difference in similarity
ENTRIES_AT_ONCE = 500_000


@dataclass(frozen=True)
class Entries(Columns):
    """One side of a problem. An *entry* is a box in one cell. Sorted by frame, then track."""

    scene_box: Ints
    frame: Ints  # an index into the scene's `frames`
    track: Ints  # from 0, in id order; a track in two cells is two tracks here
    cell: Ints  # an index into the problem's `sequence` and `label`
    score: Floats

    @property
    def track_lengths(self) -> Ints:
        return np.bincount(self.track)

    @property
    def track_cells(self) -> Ints:
        return scatter(self.track, self.cell)

    def merged(self, rows: Ints, kind: Array | None = None) -> tuple[Ints, Ints]:
        """Of some entries, one for each track, score and `kind`; and how many each stands for.

        A track's boxes often share one score, and then a curve needs only one step for them all.

        >>> track, score = np.array([0, 0, 1, 1]), np.array([0.5, 0.5, 0.7, 0.8])
        >>> Entries(track, track, track, track, score).merged(np.arange(4))
        (array([1, 3, 2]), array([2, 1, 1], dtype=int8))
        """
        track, score = self.track[rows], self.score[rows]
        is_usual = score == scatter(track, score)[track]
        keys = [track[is_usual]] if kind is None else [track[is_usual], kind[is_usual]]
        group, others = group_codes(*keys), rows[~is_usual]
        sizes = np.append(np.bincount(group), np.ones(len(others), int))
        return np.append(scatter(group, rows[is_usual]), others), narrowed(sizes)


@dataclass(frozen=True, eq=False)
class MatchProblem:
    """It has a cell for each class in each sequence or, if it ignores classes, for each sequence.

    A box has an entry in each cell that it belongs to, and pairs never cross cells. So a scorer
    matches many classes in one pass, and adds its counts up by cell. Unless it is of one band of
    classes, the truth has one entry for each box, in the same order.
    """

    job: Limited
    # For each cell, as a tally's tables have them.
    sequence: Ints
    label: Ints
    truth: Entries
    computed: Entries
    overlaps: Overlaps  # between entries
    min_similarity: float
    # If the truth has crowds: for each computed entry, its largest share in one of its cell.
    crowd_share: Floats | None = None
    # If entries were left out for lying in a crowd: the problem that still has them.
    whole: MatchProblem | None = None
    # If ties go to the greater IoU: the corners of the scene's true and computed boxes.
    corners: tuple[Floats, Floats] | None = None

    def merit(self, pairs: Overlaps) -> Floats:
        """What a matching maximizes: the similarity, and a hair more for a greater IoU."""
        if self.corners is None:
            return pairs.similarity
        return pairs.similarity + HAIR * iou_of(*self.corners, *self.scene_boxes(pairs))

    def scene_boxes(self, pairs: Overlaps) -> tuple[Ints, Ints]:
        """The true and the computed box of some pairs of entries."""
        return self.truth.scene_box[pairs.truth], self.computed.scene_box[pairs.computed]

    @cached_property
    def candidates(self) -> Overlaps:
        """The pairs that are similar enough to match."""
        return self.overlaps[self.overlaps.similarity >= self.min_similarity]

    def without(self, is_gone: Mask) -> MatchProblem:
        """Remove some computed entries, keeping the whole problem as `whole`."""
        computed = self.computed[~is_gone]
        pairs = self.overlaps[~is_gone[self.overlaps.computed]]
        return replace(
            self,
            computed=replace(computed, track=group_codes(computed.track)),
            overlaps=replace(pairs, computed=(np.cumsum(~is_gone) - 1)[pairs.computed]),
            crowd_share=None,
            whole=self,
        )

    def total(self, cell: Ints, weights: Floats | None = None) -> Array:
        """Count rows by cell, or add up their weights."""
        return np.bincount(cell, weights, len(self.label))

    def keys(self, cell: Ints | slice = slice(None)) -> dict[str, Ints]:
        """The first columns of a table with a row for each of these cells, or for every one."""
        return {"sequence": self.sequence[cell], "label": self.label[cell]}


@dataclass(frozen=True)
class StatedCounts(Columns):
    """Counts that have no boxes. `survey/readers.py` lays them on a scene's frames and classes."""

    sequence: Ints
    frame: Ints
    label: Ints
    count: Floats  # NaN: not counted
    way: Ints  # as in a table's `Counts`


# The bits of `ClassScores.in_crowd`.
OVERALL, BY_TOP_CLASS, BY_CLASS = 1, 2, 4


@dataclass(frozen=True)
class Scene:
    settings: Settings
    level: Level
    sequences: Sequences
    frames: BatchFrames
    classes: list[str]  # folded names; a *label* is an index into them
    truth: Layer
    truth_label: Ints  # for each true box
    computed: Layer
    class_scores: ClassScores  # of the computed boxes
    overlaps: Overlaps  # between scene boxes
    accounts: Mapping[str, Account]  # by side, but for the threshold and the regions
    may_be_stills: bool  # unless another batch shows that the survey is of video
    has_truth: bool = True
    taken_as: Ints | None = None  # from `parents_taken`
    # These two are only for `survey/`, which sets them.
    stated: Mapping[str, StatedCounts] = field(default_factory=dict)  # by side
    has_whole_videos: bool = False  # some are of a video, and say nothing of any one frame
    crowds: Crowds | None = None
    crowd_boxes: tuple[Layer, Ints] | None = None  # the regions behind `crowds`, and their labels
    distractors: Distractors | None = None
    # By kind of region: the computed boxes that it excuses, if they pass the threshold.
    excused: Mapping[str, Mask] = field(default_factory=dict)
    filtered: ClassScores | None = None  # the top class of each box that a filter removed
    spellings: Sums | None = None  # for a sweep: how each sequence spells its computed classes

    @cached_property
    def overall(self) -> MatchProblem:
        """Classes ignored: each computed box once, at its top score."""
        return self._problem(self.class_scores.top, OVERALL)

    @cached_property
    def by_top_class(self) -> MatchProblem:
        """Each class alone, from the boxes whose top class it is."""
        return self._problem(self.class_scores.top, BY_TOP_CLASS)

    @cached_property
    def by_class(self) -> MatchProblem:
        """Each class alone, from the boxes that `--per-class` selects."""
        if self.settings.top_class or self.class_scores.is_top.all():
            return self.by_top_class
        return self._problem(self.class_scores, BY_CLASS)

    @property
    def all_label(self) -> int:
        """The label of a cell that ignores classes."""
        return len(self.classes)

    @cached_property
    def frame_in_sequence(self) -> Ints:
        """Each frame's place in its own sequence, by which a tally's tables refer to it."""
        return rank_in_run(self.frames.sequence).astype(np.int32)

    def problems(self) -> Iterator[MatchProblem]:
        """What a mode that matches across classes reports."""
        yield self.overall
        if self.settings.per_class:
            yield from self.bands()

    def bands(self) -> Iterator[MatchProblem]:
        """The problem behind each class's figures, a band of neighbouring classes at a time.

        With 150 scores on every row there are 150 entries for each box, too many to hold at once.
        """
        scores = self.class_scores
        if not self.settings.per_class or self.settings.top_class:
            yield self.by_top_class
        elif len(scores) <= ENTRIES_AT_ONCE:
            yield self.by_class
        else:
            band = starts_of(self._scores_by_label) // ENTRIES_AT_ONCE
            for number in np.unique(band):
                first, last = np.flatnonzero(band == number)[[0, -1]].tolist()
                own = scores[(first <= scores.label) & (scores.label <= last)]
                yield self._problem(own, BY_CLASS, band[self.truth_label] == number)

    @cached_property
    def _scores_by_label(self) -> Ints:
        return np.bincount(self.class_scores.label, minlength=len(self.classes))

    @cached_property
    def top_label(self) -> Ints:
        """Each computed box's top class; -1 if that is not scored."""
        top = self.class_scores.top
        return scatter(top.scene_box, top.label, len(self.computed.boxes), fill=-1)

    def has_boxes_of(self, other: Scene) -> bool:
        """Whether the scene of another level has the same boxes, with the same scores."""
        is_same = self.computed.file is other.computed.file and self.truth.file is other.truth.file
        return is_same and self.class_scores.equals(other.class_scores)

    def image_keys(self) -> Texts:
        """What each frame is called, alike for every model; "" if it is not scored."""
        frames = self.frames
        keys = np.where(frames.is_scored, frames.image, "")
        is_nameless = frames.is_scored & (keys == "")
        keys[is_nameless] = texts(map(str, frames.number[is_nameless].tolist()))
        return keys

    def tally(self, tables: Mapping[str, Sums]) -> Tally:
        return Tally(self.sequences.number, self.sequences.group, self.classes, tables)

    def _problem(self, scores: ClassScores, kind: int, is_true: Mask | None = None) -> MatchProblem:
        """Of these class scores, and of every true box unless `is_true` picks some."""
        width = np.int64(self.all_label + 1)

        def label_of(label: Ints) -> Ints:
            return np.full_like(label, self.all_label) if kind == OVERALL else label

        def key(scene_box: Ints, label: Ints) -> Ints:
            """One sortable number for a computed box in a class."""
            return scene_box if kind == OVERALL else scene_box.astype(np.int64) * width + label

        # Each class score that passes the threshold becomes a computed entry.
        scores = scores.reaching(self.settings.threshold)
        if kind == BY_CLASS:
            scores = scores[np.argsort(key(scores.scene_box, scores.label), kind="stable")]
        box, label = scores.scene_box.astype(np.int64), scores.label.astype(np.int64)
        pairs, true_box = self.overlaps, np.arange(len(self.truth_label))
        if is_true is not None:
            pairs, true_box = pairs[is_true[pairs.truth]], true_box[is_true]
            pairs = replace(pairs, truth=positions(true_box, pairs.truth))
        true_label = self.truth_label[true_box]

        # The cells are the classes in use in each sequence, or else every sequence.
        frame = np.append(self.truth.boxes.frame[true_box], self.computed.boxes.frame[box])
        sequence: Ints = self.frames.sequence[frame].astype(np.int64)
        if kind == OVERALL:
            cell, cells = sequence, np.arange(len(self.sequences)) * width + self.all_label
        else:
            code = sequence * width + np.append(true_label, label)
            cell = group_codes(code)
            cells = scatter(cell, code)
        truth_cell, computed_cell = np.split(cell, [len(true_box)])

        # An overlap stays if its computed box has an entry in its true box's class.
        entry_key = key(box, label)
        computed_entry = positions(entry_key, key(pairs.computed, true_label[pairs.truth]))

        certain = np.ones(len(true_box))
        problem = MatchProblem(
            job=Limited(self.computed.file.source, self.settings.advice_on_crowding),
            sequence=(cells // width).astype(np.int32),
            label=(cells % width).astype(np.int32),
            truth=self._entries(self.truth, true_box, truth_cell, label_of(true_label), certain),
            computed=self._entries(
                self.computed, box, computed_cell, label_of(label), scores.score
            ),
            overlaps=replace(pairs, computed=computed_entry)[computed_entry >= 0],
            min_similarity=self.settings.min_similarity,
        )
        if self.settings.ties_go_by_iou:
            corners = self.truth.boxes.corners, self.computed.boxes.corners
            problem = replace(problem, corners=corners)
        if self.crowds is None:
            return problem
        # Likewise, a box is only in the crowds of its entry's class.
        entry = positions(entry_key, key(self.crowds.scene_box, self.crowds.label))
        share = largest(entry[entry >= 0], self.crowds.share[entry >= 0], len(scores))
        return replace(problem, crowd_share=share).without(scores.in_crowd & kind > 0)

    def _entries(
        self, layer: Layer, scene_box: Ints, cell: Ints, label: Ints, score: Floats
    ) -> Entries:
        if self.level == "tracks":
            track = group_codes(layer.boxes.track[scene_box] * count_of(label) + label)
        else:  # each box is a track of its own
            track = np.arange(len(scene_box))
        return Entries(scene_box, layer.boxes.frame[scene_box], track, cell, score)


# Scenes of some of a scene's frames: its groups of images, or a stretch for `verify`.


def split_by_group(scene: Scene, listed: Sequence[Sequence[int]]) -> Scene:
    """The same scene, in which each group of a sequence's images is a sequence of its own.

    `listed` has each sequence's groups that the metadata states. Those count even without a box.
    """
    sequence = np.repeat(np.arange(len(listed), dtype=np.int32), list(map(len, listed)))
    group, no = np.fromiter(chain.from_iterable(listed), np.int32), np.zeros(len(sequence), bool)
    stand_ins = BatchFrames(0 * sequence, texts([""] * len(no)), ~no, sequence, group, no, no)
    every = BatchFrames.join([scene.frames, stand_ins])
    frames = np.flatnonzero(np.append(scene.frames.is_scored, ~no))
    order = np.lexsort((every.group[frames], every.sequence[frames]))
    return on_frames(replace(scene, frames=every), frames[order])


def on_frames(scene: Scene, frames: Ints, right_edge: float = np.inf) -> Scene:
    """A settled scene on these frames, without any boxes that start beyond the right edge.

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

    crowds, crowd_boxes, spellings = scene.crowds, scene.crowd_boxes, scene.spellings
    if crowd_boxes is not None:
        layer, box = part_of(crowd_boxes[0], np.inf)
        crowd_boxes = layer, crowd_boxes[1][box]
    if crowds is not None:
        box, row = rows_with(crowds.scene_box, computed_box)
        crowds = replace(crowds[row], scene_box=box)
    stated = {}
    for side, counts in scene.stated.items():
        frame, row = rows_with(counts.frame, frames)
        stated[side] = replace(counts[row], sequence=sequence[frame], frame=frame)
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
        excused={},
        filtered=None,
    )
