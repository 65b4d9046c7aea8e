"""Count each class on each frame, and reduce that to what adds up over sequences.

A *cell* is one class in one sequence. Each sequence also has a cell for all its classes, to which
no box belongs. Its sums are the totals of the others, and its counts are those of an absent class.
"""

from dataclasses import dataclass

import numpy as np

from viame_score.core import limits
from viame_score.core.arrays import (
    Array,
    Columns,
    Floats,
    Ints,
    Mask,
    best_rows,
    count_of,
    group_codes,
    largest,
    marked,
    rank_in_run,
    scatter,
    smallest,
)
from viame_score.core.names import DIRECTIONS, SIDES
from viame_score.core.tally import Sums, added_by, ratio, take
from viame_score.scene.scene import Entries, Scene
from viame_score.scene.stated_counts import EVERY_CLASS
from viame_score.scorers.counts import formulas
from viame_score.scorers.counts.formulas import OF_FRAMES, OF_MAXN
from viame_score.scorers.steps import Steps


@dataclass(frozen=True)
class ClassOnFrame(Columns):
    """A row for each class on each frame where either side has it. A stated MaxN is on frame -1."""

    cell: Ints
    frame: Ints
    truth: Floats  # NaN: not counted
    computed: Floats


@dataclass(frozen=True)
class _Animals(Columns):
    """One side's animals: a row for each box, or for each count of a table."""

    sequence: Ints
    frame: Ints
    label: Ints
    count: Floats

    @classmethod
    def of(cls, scene: Scene, side: str) -> "_Animals":
        if side in scene.stated:
            stated = scene.stated[side][scene.stated[side].label != EVERY_CLASS]
            return cls(stated.sequence, stated.frame, stated.label, stated.count)
        boxes = getattr(scene.by_top_class, side)
        label = scene.by_top_class.label[boxes.cell]
        return cls(scene.frames.sequence[boxes.frame], boxes.frame, label, np.ones(len(boxes)))


class Counts:
    """The counts of a scene, by top class."""

    def __init__(self, scene: Scene) -> None:
        true, computed = (_Animals.of(scene, side) for side in SIDES)
        both, every_sequence = _Animals.join([true, computed]), np.arange(len(scene.sequences))

        # Number the cells, and then the frames within each.
        sequence = np.append(both.sequence, every_sequence)
        label = np.append(both.label, every_sequence * 0 + scene.all_label)
        cell = group_codes(sequence, label)
        self.keys = {"sequence": scatter(cell, sequence), "label": scatter(cell, label)}
        self.size, self.total_cell, cell = count_of(cell), cell[len(both) :], cell[: len(both)]
        row = group_codes(both.frame + 1, cell if scene.stated else both.label)
        self.cell = dict(zip(SIDES, np.split(cell, [len(true)]), strict=True))  # of each animal
        true_row, self.computed_row = np.split(row, [len(true)])

        a = np.bincount(true_row, true.count, count_of(row)).astype(float)
        b = np.bincount(self.computed_row, computed.count, len(a)).astype(float)
        is_uncounted, cell = np.isnan(a + b), scatter(row, cell)
        if scene.has_only_maxn:  # then on every frame
            is_uncounted = marked(cell[is_uncounted], self.size)[cell]
        a[is_uncounted] = b[is_uncounted] = np.nan
        self.rows = ClassOnFrame(cell, scatter(row, both.frame), a, b)


def tally(scene: Scene) -> dict[str, Sums]:
    """The tables "sums" and "counts" by cell, the steps of each kind of survey, and any images."""
    counted = Counts(scene)
    size, is_counted = counted.size, ~np.isnan(counted.rows.truth)
    rows = counted.rows[is_counted]
    frames_left_out = np.bincount(counted.rows.cell[~is_counted], minlength=size)
    is_left_out = (frames_left_out > 0) & scene.has_only_maxn

    counts = _describe(scene, counted, rows)
    a, b = counts["truth_maxn"], counts["computed_maxn"]
    sums = _errors(OF_MAXN, a, b, np.arange(size), size) | _published(a, b)
    sums |= _errors(OF_FRAMES, rows.truth, rows.computed, rows.cell, size)
    sums |= {"left_out": is_left_out, "frame_left_out": frames_left_out}
    more_tables = _steps(scene, counted, a)
    if scene.settings.line:
        crossed = {key: n * ~is_left_out for key, n in passages(scene, counted).items()}
        errors = (crossed[f"computed_{way}"] - crossed[f"truth_{way}"] for way in DIRECTIONS)
        sums |= crossed | {"passage_distance": np.abs(list(errors)).sum(axis=0)}
        counts |= {
            "truth_net": formulas.truth_net(sums),
            "computed_net": formulas.computed_net(sums),
        } | crossed
        more_tables["passage steps"] = _passage_steps(scene, counted, crossed, is_left_out)
    if not scene.has_truth:
        more_tables["lengths"], more = _of_the_season(scene, counted, counts)
        counts |= more
    tables = {
        "sums": counted.keys | _with_totals(scene, counted, sums),
        "counts": counted.keys | counts | {"is_left_out": is_left_out},
        **more_tables,
    }
    return tables | _images(scene, counted) if scene.may_be_stills else tables


def _with_totals(scene: Scene, counted: Counts, sums: Sums) -> dict[str, Array]:
    """Fill in the cell of all classes, which alone says how many videos and frames there are."""
    size, frames = len(scene.sequences), scene.frames
    _, totals = added_by(counted.keys["sequence"], sums)
    blank = (counts[counts.label == EVERY_CLASS] for counts in scene.stated.values())
    places = {place for part in blank for place in zip(part.sequence, part.frame, strict=True)}
    blanks = np.array([sequence for sequence, _ in places], int)
    totals["frame_left_out"] = np.bincount(blanks, minlength=size)  # where nothing was counted
    totals["left_out"] = totals["frame_left_out"] * scene.has_only_maxn
    totals["units"], read = np.ones(size, np.int64), scene.sequences.frames_read
    totals["frame_units"] = np.where(
        np.isnan(read), np.bincount(frames.sequence, frames.is_read, size), read
    )

    columns = {}
    for name, total in totals.items():
        columns[name] = sums.get(name, np.zeros(counted.size)).astype(total.dtype)
        columns[name][counted.total_cell] = total
        if scene.has_only_maxn and name.startswith(OF_FRAMES):
            columns[name] = np.full(counted.size, np.nan)
    return columns


def _steps(scene: Scene, counted: Counts, true_maxn: Floats) -> dict[str, Sums]:
    """What keeping each box adds to the error, and to the count.

    Only all the sequences together tell which kind of survey this is, so there may be two tables.
    """
    rows = counted.rows[counted.computed_row[: len(scene.by_top_class.computed)]]  # none of a table
    is_counted = ~np.isnan(rows.truth)
    computed, rows = scene.by_top_class.computed[is_counted], rows[is_counted]
    rank = better_on_frame(computed)
    changes = {"video": of_maxn(computed, rank, true_maxn[rows.cell])}
    if scene.may_be_stills:
        changes["stills"] = of_frames(rank, rows.truth)
    keys = scene.by_top_class.keys(computed.cell)
    return {
        f"{survey} steps": keys | Steps.of(computed.score, change, np.abs(change)).columns
        for survey, change in changes.items()
    }


def _describe(scene: Scene, counted: Counts, rows: ClassOnFrame) -> dict[str, Array]:
    """Each side's MaxN, MeanCount, tracks and telling frames, by cell."""
    problem, size, sequence = scene.by_top_class, counted.size, counted.keys["sequence"]
    numbers = np.append(np.where(scene.frames.is_made_up, np.nan, scene.frames.number), np.nan)
    columns = {}
    for side in SIDES:
        n, boxes = getattr(rows, side), getattr(problem, side)
        track_cell = scatter(boxes.track, counted.cell[side][: len(boxes)])
        maxn = columns[f"{side}_maxn"] = largest(rows.cell, n, size)
        total = np.bincount(rows.cell, n, size)
        columns[f"{side}_mean"] = ratio(total, scene.sequences.frames_read[sequence])
        columns[f"{side}_tracks"] = np.bincount(track_cell, minlength=size).astype(float)
        for name, is_such in (("maxn", (n > 0) & (n == maxn[rows.cell])), ("first", n > 0)):
            frame = smallest(rows.cell[is_such], rows.frame[is_such], size, len(scene.frames))
            columns[f"{side}_{name}_frame"] = numbers[frame]

    columns["computed_maxn_file"] = np.full(size, None)
    chapters = scene.sequences.chapters[sequence]
    for cell in np.flatnonzero(
        chapters.astype(bool)
        & (columns["computed_maxn"] > 0)
        & (scene.has_only_maxn or not scene.has_truth)
    ):
        chapter = int(columns["computed_maxn_frame"][cell] // limits.CHAPTER_FRAMES)
        columns["computed_maxn_file"][cell] = chapters[cell][chapter]
        for name in ("computed_maxn_frame", "computed_first_frame"):
            columns[name][cell] %= limits.CHAPTER_FRAMES
    for side in scene.stated:
        columns[f"{side}_tracks"][:] = np.nan
        if scene.has_only_maxn:
            columns[f"{side}_mean"][:] = np.nan
    return columns


def _errors(prefix: str, a: Floats, b: Floats, cell: Ints, size: int) -> dict[str, Array]:
    terms = {"a": a, "b": b, "aa": a * a, "ab": a * b, "bb": b * b}
    terms |= {"distance": np.abs(b - a), "square": (b - a) ** 2}
    return {prefix + name: np.bincount(cell, term, size) for name, term in terms.items()}


def _published(a: Floats, b: Floats) -> dict[str, Array]:
    is_pair, distance = a + b > 0, np.abs(b - a)
    return {
        "pairs": is_pair,
        "exact": is_pair & (distance == 0),
        "within_one": is_pair & (distance <= 1),
        "variation": 100 * np.sqrt(2) * distance / np.maximum(a + b, 1),
        "only_computed": is_pair & (a == 0),
        "only_truth": is_pair & (b == 0),
    }


def _of_the_season(scene: Scene, counted: Counts, counts: Sums) -> tuple[Sums, Sums]:
    """The animals measured on each cell's MaxN frame; and each cell's times and length."""
    rows, boxes, size = counted.rows, scene.by_top_class.computed, counted.size
    is_fullest = rows.computed == counts["computed_maxn"][rows.cell]
    frame = smallest(rows.cell[is_fullest], rows.frame[is_fullest], size, len(scene.frames))
    cell = counted.cell["computed"]
    length, is_at_maxn = scene.computed.lengths(boxes.scene_box), boxes.frame == frame[cell]
    kept = np.flatnonzero((length > 0) & (is_at_maxn | scene.may_be_stills))  # there, all count
    measured = take(counted.keys, cell[kept]) | {
        "image": scene.frames.image[boxes.frame[kept]],
        "track": scene.computed.ids(boxes.scene_box[kept]),
        "length": length[kept],
        "is_at_maxn": is_at_maxn[kept],
    }
    there = np.flatnonzero((length > 0) & is_at_maxn)

    fps = scene.sequences.fps[counted.keys["sequence"]]
    arrival = smallest(rows.cell, rows.frame, size, len(scene.frames))
    is_later_chapter = np.append(scene.frames.number, 0)[arrival] >= limits.CHAPTER_FRAMES
    return measured, {
        "computed_maxn_seconds": counts["computed_maxn_frame"] / fps,
        "computed_first_seconds": np.where(
            is_later_chapter, np.nan, counts["computed_first_frame"] / fps
        ),
        "computed_length": ratio(
            np.bincount(cell[there], length[there], size), np.bincount(cell[there], minlength=size)
        ),
    }


def passages(scene: Scene, counted: Counts) -> dict[str, Ints]:
    """By cell, each side's passages each way, as in `truth_right`."""
    columns = {}
    for side in SIDES:
        if side in scene.stated:
            stated = scene.stated[side][scene.stated[side].label != EVERY_CLASS]
            way, count = stated.way, np.nan_to_num(stated.count)
        else:
            way = _ways(scene, side)
            count = np.abs(way)
        for name, sign in DIRECTIONS.items():
            total = np.bincount(counted.cell[side], count * (way == sign), counted.size)
            columns[f"{side}_{name}"] = total.astype(np.int64)
    return columns


def _ways(scene: Scene, side: str) -> Ints:
    assert scene.settings.line_ends
    return formulas.crossings(
        getattr(scene, side), getattr(scene.by_top_class, side), scene.settings.line_ends
    )


def _passage_steps(scene: Scene, counted: Counts, crossed: Sums, is_left_out: Mask) -> Sums:
    """Each way, the best tracks lessen the error up to the true count, and then add to it."""
    boxes = scene.by_top_class.computed
    cell = counted.cell["computed"][: len(boxes)]
    way = _ways(scene, "computed") * ~is_left_out[cell]
    order = np.lexsort((-boxes.score, way, cell))
    rank = scatter(order, rank_in_run(cell[order], way[order]))
    true = np.where(way > 0, crossed["truth_right"][cell], crossed["truth_left"][cell])
    steps = Steps.of(boxes.score, of_frames(rank, true) * np.abs(way), way)
    return scene.by_top_class.keys(boxes.cell) | steps.columns


def _images(scene: Scene, counted: Counts) -> dict[str, Sums]:
    """The scored images, and the counts on them. An `image` counts from its sequence's first."""
    frames, rows = scene.frames, counted.rows
    is_unknown = frames.is_made_up | scene.sequences.chapters.astype(bool)[frames.sequence]
    images = {
        "sequence": frames.sequence,
        "frame": np.where(is_unknown, np.nan, frames.number),
        "image": frames.image,
        "is_read": frames.is_read,
        "key": scene.image_keys(),
    }
    scored = np.flatnonzero(frames.is_scored)
    image = scatter(scored, rank_in_run(frames.sequence[scored]), len(frames) + 1)
    counts = {"image": image[rows.frame], "truth": rows.truth, "computed": rows.computed}
    return {"images": take(images, scored), "image counts": take(counted.keys, rows.cell) | counts}


# How the error in a count changes as the threshold falls.


def better_on_frame(computed: Entries) -> Ints:
    """Each entry's rank by score, among its cell's entries on its frame."""
    order = np.lexsort((-computed.score, computed.frame * count_of(computed.cell) + computed.cell))
    return scatter(order, rank_in_run(computed.cell[order], computed.frame[order]))


def of_frames(rank: Ints, true_count: Array) -> Ints:
    """What keeping each box adds to the error on its frame.

    That is -1 for the best boxes, up to the `true_count` there, and +1 for the others.
    """
    return np.where(rank < true_count, -1, 1)


def of_maxn(computed: Entries, rank: Ints, true_maxn: Array) -> Ints:
    """What keeping each box adds to the error in its cell's MaxN.

    MaxN reaches k at the best score that is kth best on any frame. Only the box with that score
    changes the error: by -1 up to the `true_maxn`, and by +1 beyond it.

    Two boxes on frame 0 and one on frame 1, where the truth has one animal on frame 0:

    >>> frame, score = np.array([0, 0, 1]), np.array([0.4, 0.9, 0.7])
    >>> entries = Entries(np.arange(3), frame, np.arange(3), np.zeros(3, int), score)
    >>> rank = better_on_frame(entries)
    >>> of_frames(rank, true_count=np.array([1, 1, 0]))
    array([ 1, -1,  1])
    >>> of_maxn(entries, rank, true_maxn=np.array([1, 1, 1]))
    array([ 1, -1,  0])
    """
    rung = group_codes(computed.cell, rank)
    raising = best_rows(rung, computed.score, count_of(rung))
    return scatter(raising, of_frames(rank[raising], true_maxn[raising]), len(computed))
