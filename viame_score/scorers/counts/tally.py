"""Count each class on each frame, and reduce that to what adds up over sequences."""

from dataclasses import dataclass, replace

import numpy as np

from viame_score.core import limits
from viame_score.core.arrays import (
    Array,
    Floats,
    Ints,
    Mask,
    Texts,
    count_of,
    group_codes,
    largest,
    scatter,
    smallest,
    texts,
)
from viame_score.core.columns import Columns
from viame_score.core.names import ALL, NONE
from viame_score.core.settings import Survey
from viame_score.core.sums import Sums
from viame_score.scene.scene import Scene
from viame_score.scene.stated_counts import EVERY_CLASS
from viame_score.scorers.base import split_groups
from viame_score.scorers.counts import passage, replay
from viame_score.scorers.counts.formulas import OF_FRAMES, OF_MAXN
from viame_score.scorers.steps import Steps


@dataclass(frozen=True)
class ClassOnFrame(Columns):
    """A row for each class on each frame where either side has it. A stated MaxN is on frame -1."""

    frame: Ints
    label: Ints
    truth: Floats  # NaN: not counted
    computed: Floats


@dataclass(frozen=True)
class CountedImages:
    name: Texts  # of each image that is scored
    key: Texts  # that, or else its number
    number: Floats  # NaN if it is not known
    is_read: Mask
    counts: ClassOnFrame  # whose frames index these
    classes: Texts


@dataclass(frozen=True)
class Tally:
    sums: Sums  # by class, and `ALL`
    counts: Sums  # MaxN and the like: by class, and under `NONE` those of a class that is absent
    images: CountedImages | None  # if the survey may be of stills
    # By class: what keeping each score adds to the error, and to the count. Only all the sequences
    # together tell which kind of survey this is.
    steps: dict[Survey, dict[str, Steps]]


def count_frames(scene: Scene) -> tuple[ClassOnFrame, Ints]:
    """The counts of a `scene`, and the row that each computed entry of `by_top_class` adds to."""
    problem = scene.by_top_class
    if scene.stated is None:
        frame, label, count = problem.truth.frame, scene.truth_label, np.ones(len(problem.truth))
    else:
        stated = scene.stated[scene.stated.label != EVERY_CLASS]
        frame, label, count = stated.frame, stated.label, stated.count
    frame = np.concatenate([frame, problem.computed.frame])
    label = np.concatenate([label, scene.top_label[problem.computed.scene_box]])
    row = group_codes(frame, label)
    true_row, computed_row = np.split(row, [len(count)])
    truth = np.bincount(true_row, count, count_of(row)).astype(float)
    computed = np.bincount(computed_row, minlength=len(truth)).astype(float)

    is_uncounted = np.isnan(truth)
    if scene.has_only_maxn:  # then on every frame
        is_uncounted = np.isin(scatter(row, label), scatter(row, label)[is_uncounted])
    truth[is_uncounted] = computed[is_uncounted] = np.nan
    return ClassOnFrame(scatter(row, frame), scatter(row, label), truth, computed), computed_row


def tally(scene: Scene) -> Tally:
    """What the formulas need from a `scene`. Arrays by label have a spare last slot, with no
    boxes.
    """
    every_row, row_of_entry = count_frames(scene)
    size, is_counted = len(scene.classes) + 1, ~np.isnan(every_row.truth)
    rows = every_row[is_counted]
    frames_left_out = np.bincount(every_row.label[~is_counted], minlength=size)
    is_left_out = (frames_left_out > 0) & scene.has_only_maxn

    counts = _describe(scene, rows, size)
    a, b = counts["truth_maxn"], counts["computed_maxn"]
    sums = _errors(OF_MAXN, a, b, np.arange(size), size) | _published(a, b)
    sums |= _errors(OF_FRAMES, rows.truth, rows.computed, rows.label, size)
    sums |= {"left_out": is_left_out, "frame_left_out": frames_left_out}
    if line := scene.settings.line_ends:
        crossed = _passage(scene, line, size)
        counts |= crossed
        errors = (
            crossed[f"computed_{way}"] - crossed[f"truth_{way}"] for way in passage.DIRECTIONS
        )
        sums |= crossed | {"passage_distance": np.abs(list(errors)).sum(axis=0)}

    # The spare slot becomes the total of the classes.
    sums = {name: np.append(column[:-1], column.sum()) for name, column in sums.items()}
    nothing_counted = 0 if scene.stated is None else (scene.stated.label == EVERY_CLASS).sum()
    sums["left_out"][-1] = nothing_counted * scene.has_only_maxn
    sums["frame_left_out"][-1] = nothing_counted
    is_total = np.arange(size) == size - 1
    sums |= {"units": is_total * 1, "frame_units": is_total * float(scene.coverage.denominator)}
    if scene.has_only_maxn:
        sums |= {name: np.full(size, np.nan) for name in sums if name.startswith(OF_FRAMES)}

    in_use = [*np.unique(every_row.label).tolist(), size - 1]
    return Tally(
        Sums([*scene.classes, ALL], sums).take(in_use),
        Sums([*scene.classes, NONE], counts | {"is_left_out": is_left_out}).take(in_use),
        _images(scene, every_row) if scene.may_be_stills else None,
        _steps(scene, every_row[row_of_entry], a),
    )


def _steps(scene: Scene, rows: ClassOnFrame, true_maxn: Floats) -> dict[Survey, dict[str, Steps]]:
    """`rows` has the one that each computed entry adds to."""
    problem, is_counted = scene.by_top_class, ~np.isnan(rows.truth)
    computed, rows = problem.computed[is_counted], rows[is_counted]
    rank = replay.better_on_frame(computed)
    changes: dict[Survey, Ints] = {"video": replay.of_maxn(computed, rank, true_maxn[rows.label])}
    if scene.may_be_stills:
        changes["stills"] = replay.of_frames(rank, rows.truth)
    steps = {}
    for survey, change in changes.items():
        found = Steps.of(computed.score, change, np.abs(change))
        steps[survey] = split_groups(found, computed.group, problem.groups)
    return steps


def _describe(scene: Scene, rows: ClassOnFrame, size: int) -> dict[str, Array]:
    """Each side's MaxN, MeanCount, tracks and telling frames, by label."""
    problem, columns = scene.by_top_class, {}
    computed_label = scene.top_label[problem.computed.scene_box]
    sides = {
        "truth": (rows.truth, scatter(problem.truth.track, scene.truth_label)),
        "computed": (rows.computed, scatter(problem.computed.track, computed_label)),
    }
    numbers = np.append(np.where(scene.frames.is_made_up, np.nan, scene.frames.number), np.nan)
    chapters = scene.computed.file.chapters
    for side, (n, track_label) in sides.items():
        maxn = columns[f"{side}_maxn"] = largest(rows.label, n, size)
        total = np.bincount(rows.label, n, size)
        columns[f"{side}_mean"] = total / (scene.coverage.frames_read or np.nan)
        columns[f"{side}_tracks"] = np.bincount(track_label, minlength=size).astype(float)
        for name, is_such in (("maxn", (n > 0) & (n == maxn[rows.label])), ("first", n > 0)):
            frame = smallest(rows.label[is_such], rows.frame[is_such], size, len(scene.frames))
            columns[f"{side}_{name}_frame"] = numbers[frame]

    columns["computed_maxn_file"] = np.full(size, None)
    if chapters and scene.has_only_maxn:
        is_seen = columns["computed_maxn"] > 0
        chapter = columns["computed_maxn_frame"][is_seen] // limits.CHAPTER_FRAMES
        columns["computed_maxn_file"][is_seen] = texts(chapters)[chapter.astype(int)]
        for name in ("computed_maxn_frame", "computed_first_frame"):
            columns[name] %= limits.CHAPTER_FRAMES
    if scene.stated is not None:
        columns["truth_tracks"][:] = np.nan
    if scene.has_only_maxn:
        columns["truth_mean"][:] = np.nan
    return columns


def _errors(prefix: str, a: Floats, b: Floats, label: Ints, size: int) -> dict[str, Array]:
    terms = {"a": a, "b": b, "aa": a * a, "ab": a * b, "bb": b * b}
    terms |= {"distance": np.abs(b - a), "square": (b - a) ** 2}
    return {prefix + name: np.bincount(label, term, size) for name, term in terms.items()}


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


def _passage(scene: Scene, line: tuple[float, ...], size: int) -> dict[str, Array]:
    problem, columns = scene.by_top_class, {}
    sides = {
        "truth": (scene.truth, problem.truth, scene.truth_label),
        "computed": (scene.computed, problem.computed, scene.top_label),
    }
    for side, (layer, entries, label) in sides.items():
        for way, entry in passage.crossings(layer, entries, line).items():
            columns[f"{side}_{way}"] = np.bincount(label[entries.scene_box[entry]], minlength=size)
    return columns


def _images(scene: Scene, rows: ClassOnFrame) -> CountedImages:
    is_scored = scene.coverage.is_scored
    frames = scene.frames[is_scored]
    is_unknown = frames.is_made_up | bool(scene.computed.file.chapters)
    return CountedImages(
        name=frames.image,
        key=scene.image_keys()[is_scored],
        number=np.where(is_unknown, np.nan, frames.number),
        is_read=scene.coverage.is_read[is_scored],
        counts=replace(rows, frame=(np.cumsum(is_scored) - 1)[rows.frame]),
        classes=texts(scene.classes),
    )
