"""Count both sides of a scene, and reduce that to what adds up over sequences.

A *cell* is one class in one sequence. Each sequence also has a cell for all its classes, to which
no box belongs. Its sums are the totals of the others, and its counts are those of an absent class.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viame_score.core import limits
from viame_score.core.annotations import Chapter
from viame_score.core.arrays import (
    Array,
    Columns,
    Floats,
    Ints,
    count_of,
    group_codes,
    marked,
    rank_in_run,
    scatter,
    smallest,
)
from viame_score.core.errors import InputError
from viame_score.core.names import DIRECTIONS, SIDES
from viame_score.core.tally import Sums, added_by, ratio, take
from viame_score.scene.geometry.boxes import centres
from viame_score.scene.scene import Scene
from viame_score.survey import statistics
from viame_score.survey.readers import EVERY_CLASS, WHOLE_VIDEO
from viame_score.survey.statistics import (
    BY_IMAGE,
    INDIVIDUALS,
    MAXN,
    MEAN,
    OF_VIDEO,
    PASSAGE,
    Animals,
    Statistic,
)


@dataclass(frozen=True)
class Places(Columns):
    """A row for each class on each frame where either side has it."""

    cell: Ints
    frame: Ints  # `WHOLE_VIDEO` for a count in a table by video
    truth: Floats  # NaN: not counted
    computed: Floats


@dataclass(frozen=True)
class _Rows(Columns):
    """One side's boxes, or its table's counts, before they are numbered by cell."""

    sequence: Ints
    frame: Ints
    label: Ints
    track: Ints
    way: Ints
    count: Floats
    score: Floats

    @classmethod
    def of(cls, scene: Scene, side: str) -> _Rows:
        if side in scene.stated:
            own = scene.stated[side][scene.stated[side].label != EVERY_CLASS]
            track, score = np.arange(len(own)), np.ones(len(own))
            return cls(own.sequence, own.frame, own.label, track, own.way, own.count, score)
        boxes, settings = getattr(scene.by_top_class, side), scene.settings
        way: Ints = np.zeros(len(boxes), np.int8)
        if settings.line_ends:
            corners = getattr(scene, side).boxes.corners[boxes.scene_box]
            way = statistics.crossings(centres(corners), boxes.track, settings.line_ends)
        if settings.direction:
            way[way != DIRECTIONS[settings.direction]] = 0
        sequence, label = scene.frames.sequence[boxes.frame], scene.by_top_class.label[boxes.cell]
        return cls(sequence, boxes.frame, label, boxes.track, way, np.ones(len(way)), boxes.score)


class SceneCounts:
    """The animals of a scene, by top class. What one side did not count is left out on both."""

    def __init__(self, scene: Scene) -> None:
        true, computed = (_Rows.of(scene, side) for side in SIDES)
        both, every_sequence = _Rows.join([true, computed]), np.arange(len(scene.sequences))
        self.scene = scene

        # Number the cells, and then the frames within each.
        sequence = np.append(both.sequence, every_sequence)
        label = np.append(both.label, np.full(len(every_sequence), scene.all_label))
        cell = group_codes(sequence, label)
        self.keys = {"sequence": scatter(cell, sequence), "label": scatter(cell, label)}
        self.size, self.total_cell, cell = count_of(cell), cell[len(both) :], cell[: len(both)]
        place = group_codes(both.frame + 1, cell if scene.has_whole_videos else both.label)

        is_true = np.arange(len(both)) < len(true)
        a, b = (
            np.bincount(place[own], both.count[own], count_of(place)).astype(float)
            for own in (is_true, ~is_true)
        )
        is_uncounted, place_cell = np.isnan(a + b), scatter(place, cell)
        self.is_left_out = marked(place_cell[is_uncounted], self.size) & scene.has_whole_videos
        is_uncounted |= self.is_left_out[place_cell]
        a[is_uncounted] = b[is_uncounted] = np.nan
        self.places = Places(place_cell, scatter(place, both.frame), a, b)

        frames = np.where(both.frame == WHOLE_VIDEO, 1, scene.sequences.frames_read[both.sequence])
        animals = Animals(cell, place, both.track, both.way, both.count, both.score, frames)
        self.animals = {"truth": animals[: len(true)], "computed": animals[len(true) :]}
        if is_uncounted.any():
            self.animals = {s: own[~is_uncounted[own.place]] for s, own in self.animals.items()}

    def of(self, statistic: Statistic, side: str) -> Floats:
        """One side's count in each cell."""
        count = statistic.count(self.animals[side], self.size).astype(float)
        if statistic is statistics.by_video(self.scene.settings) and np.isnan(count).any():
            raise InputError(
                f"{getattr(self.scene, side).file.source}: MeanCount is over the frames that were "
                "read, and a file has no row for an empty one. Give their first and last with "
                "--windows, or list them with --list."
            )
        return count

    def each_way(self, side: str) -> dict[str, Ints]:
        """One side's passages in each cell, as in `truth_right`."""
        own = self.animals[side]
        return {
            f"{side}_{name}": np.bincount(own.cell, own.count * (own.way == way), self.size).astype(
                np.int64
            )
            for name, way in DIRECTIONS.items()
        }

    def steps(self, statistic: Statistic, true: Array) -> Sums:
        """What keeping each of the model's boxes adds, given the true count that each meets."""
        boxes = self.animals["computed"]
        if "computed" in self.scene.stated:  # a table has no scores
            boxes, true = boxes[:0], true[:0]
        steps = statistic.steps(boxes, true)
        keys = {name: column.astype(np.int32) for name, column in self.keys.items()}
        return take(keys, boxes.cell) | steps.columns


def tally(scene: Scene) -> dict[str, Sums]:
    """The tables "sums" and "counts" by cell, each statistic's steps, and any images or lengths.

    Only all the sequences together tell whether a survey is of stills, so this may serve both.
    """
    counted, statistic = SceneCounts(scene), statistics.by_video(scene.settings)
    size, boxes = counted.size, counted.animals["computed"]
    is_counted = ~np.isnan(counted.places.truth)
    places = counted.places[is_counted]

    counts = _describe(counted, places)
    a, b = (counts[f"{side}_{statistic.column}"] for side in SIDES)
    sums = _errors("", a, b, np.arange(size), size) | _published(a, b)
    sums |= _errors(BY_IMAGE.prefix, places.truth, places.computed, places.cell, size)
    sums |= {"maxn_a": counts["truth_maxn"], "maxn_b": counts["computed_maxn"]}
    sums["left_out"] = counted.is_left_out
    sums["frame_left_out"] = np.bincount(counted.places.cell[~is_counted], minlength=size)

    tables: dict[str, Sums] = {}
    if scene.settings.line:
        ways = counted.each_way("truth") | counted.each_way("computed")
        counts |= {f"{side}_net": counted.of(PASSAGE, side).astype(np.int64) for side in SIDES}
        counts |= ways
        sums |= ways | _passage_errors(counts)
        true = np.where(
            boxes.way > 0, ways["truth_right"][boxes.cell], ways["truth_left"][boxes.cell]
        )
        tables["passage steps"] = counted.steps(PASSAGE, true)
    else:
        tables[f"{statistic.name} steps"] = counted.steps(statistic, a[boxes.cell])
        if scene.has_whole_videos and not scene.settings.statistic:
            tables |= _rivals(counted, a)
    if scene.may_be_stills:
        tables["image steps"] = counted.steps(BY_IMAGE, counted.places.truth[boxes.place])
        tables |= _images(counted)
    if not scene.has_truth:
        tables["lengths"], more = _of_the_season(counted, counts)
        counts |= more
    tables["sums"] = counted.keys | _with_totals(counted, sums)
    tables["counts"] = counted.keys | counts | {"is_left_out": counted.is_left_out}
    return tables


def _rivals(counted: SceneCounts, true: Floats) -> dict[str, Sums]:
    """The steps of what else a table's counts might be, for the check of the fit."""
    boxes = counted.animals["computed"]
    rivals = [INDIVIDUALS] if np.isnan(boxes.frames).any() else [INDIVIDUALS, MEAN]
    return {f"{rival.name} steps": counted.steps(rival, true[boxes.cell]) for rival in rivals}


def _with_totals(counted: SceneCounts, sums: Sums) -> dict[str, Array]:
    """Fill in the cell of all classes, which alone says how many videos and frames there are."""
    scene = counted.scene
    size, frames = len(scene.sequences), scene.frames
    _, totals = added_by(counted.keys["sequence"], sums)
    blank = (counts[counts.label == EVERY_CLASS] for counts in scene.stated.values())
    places = {place for part in blank for place in zip(part.sequence, part.frame, strict=True)}
    blanks = np.array([sequence for sequence, _ in places], int)
    totals["frame_left_out"] = np.bincount(blanks, minlength=size)  # where nothing was counted
    totals["left_out"] = totals["frame_left_out"] * scene.has_whole_videos
    totals["units"], read = np.ones(size, np.int64), scene.sequences.frames_read
    totals["frame_units"] = np.where(
        np.isnan(read), np.bincount(frames.sequence, frames.is_read, size), read
    )

    columns = {}
    for name, total in totals.items():
        columns[name] = sums.get(name, np.zeros(counted.size)).astype(total.dtype)
        columns[name][counted.total_cell] = total
        if scene.has_whole_videos and name.startswith(BY_IMAGE.prefix):
            columns[name] = np.full(counted.size, np.nan)
    return columns


def _describe(counted: SceneCounts, places: Places) -> dict[str, Array]:
    """Each side's MaxN, MeanCount, tracks and telling frames, by cell."""
    scene, size = counted.scene, counted.size
    numbers = np.append(np.where(scene.frames.is_made_up, np.nan, scene.frames.number), np.nan)
    is_unread = np.isnan(scene.sequences.frames_read)[counted.keys["sequence"]]
    columns = {}
    for side in SIDES:
        for statistic in OF_VIDEO.values():
            columns[f"{side}_{statistic.column}"] = counted.of(statistic, side)
        if scene.settings.statistic != MEAN.name:
            columns[f"{side}_mean"][is_unread] = np.nan
        n, maxn = getattr(places, side), columns[f"{side}_maxn"]
        for name, is_such in (("maxn", (n > 0) & (n == maxn[places.cell])), ("first", n > 0)):
            frame = smallest(places.cell[is_such], places.frame[is_such], size, len(scene.frames))
            columns[f"{side}_{name}_frame"] = numbers[frame]

    columns["computed_maxn_file"] = np.full(size, None)
    chapters = scene.sequences.chapters[counted.keys["sequence"]]
    has_own_numbers = scene.has_whole_videos or not scene.has_truth
    is_in_chapter = chapters.astype(bool) & (columns["computed_maxn"] > 0) & has_own_numbers
    for cell in np.flatnonzero(is_in_chapter):
        chapter = int(columns["computed_maxn_frame"][cell] // limits.CHAPTER_FRAMES)
        columns["computed_maxn_file"][cell] = chapters[cell][chapter].name
        for name in ("computed_maxn_frame", "computed_first_frame"):
            columns[name][cell] %= limits.CHAPTER_FRAMES

    # A table by video gives only its own statistic, and one by image has no tracks.
    given = [statistics.by_video(scene.settings)] if scene.has_whole_videos else [MAXN, MEAN]
    for statistic in set(OF_VIDEO.values()) - set(given):
        for side in scene.stated:
            columns[f"{side}_{statistic.column}"][:] = np.nan
    return columns


def _errors(prefix: str, a: Floats, b: Floats, cell: Ints, size: int) -> dict[str, Array]:
    terms: dict[str, Array] = {"a": a, "b": b, "aa": a * a, "ab": a * b, "bb": b * b}
    terms |= {"distance": np.abs(b - a), "square": (b - a) ** 2, "has_a": a > 0, "has_b": b > 0}
    return {prefix + name: np.bincount(cell, term, size) for name, term in terms.items()}


def _passage_errors(counts: Sums) -> dict[str, Array]:
    terms = {
        "a": counts["truth_net"],
        "b": counts["computed_net"],
        "has_a": counts["truth_right"] + counts["truth_left"] > 0,
        "has_b": counts["computed_right"] + counts["computed_left"] > 0,
        "distance": np.abs(
            [counts[f"computed_{w}"] - counts[f"truth_{w}"] for w in DIRECTIONS]
        ).sum(0),
    }
    return {PASSAGE.key(name): term for name, term in terms.items()}


def _published(a: Floats, b: Floats) -> dict[str, Array]:
    is_pair, distance = a + b > 0, np.abs(b - a).round(9)
    return {
        "pairs": is_pair,
        "exact": is_pair & (distance == 0),
        "within_one": is_pair & (distance <= 1),
        "variation": 100 * np.sqrt(2) * distance / np.where(is_pair, a + b, 1),
        "only_computed": is_pair & (a == 0),
        "only_truth": is_pair & (b == 0),
    }


def _images(counted: SceneCounts) -> dict[str, Sums]:
    """The scored images, and the counts on them. An `image` counts from its sequence's first."""
    scene, places = counted.scene, counted.places
    frames = scene.frames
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
    counts = {"image": image[places.frame], "truth": places.truth, "computed": places.computed}
    return {
        "images": take(images, scored),
        "image counts": take(counted.keys, places.cell) | counts,
    }


# What a season's table adds, where there is no truth.


def _of_the_season(counted: SceneCounts, counts: Sums) -> tuple[Sums, Sums]:
    """The lengths of the animals that are counted; and each cell's times and mean length."""
    scene, places, size = counted.scene, counted.places, counted.size
    is_fullest = places.computed == counts["computed_maxn"][places.cell]
    frame = smallest(places.cell[is_fullest], places.frame[is_fullest], size, len(scene.frames))
    measured = _lengths(counted, frame)
    cell = measured.pop("cell")[measured["is_of_video"]]
    length = measured["length"][measured["is_of_video"]]

    fps = scene.sequences.fps[counted.keys["sequence"]]
    arrival = smallest(places.cell, places.frame, size, len(scene.frames))
    is_later_chapter = np.append(scene.frames.number, 0)[arrival] >= limits.CHAPTER_FRAMES
    first_seconds = np.where(is_later_chapter, np.nan, counts["computed_first_frame"] / fps)
    return measured, {
        "computed_maxn_seconds": counts["computed_maxn_frame"] / fps,
        "computed_first_seconds": first_seconds,
        "computed_length": ratio(np.bincount(cell, length, size), np.bincount(cell, None, size)),
    }


def _lengths(counted: SceneCounts, maxn_frame: Ints) -> dict[str, Array]:
    """A row for each counted animal that has a length. A track's is the mean of its boxes'."""
    scene, animals = counted.scene, counted.animals["computed"]
    boxes, statistic = scene.by_top_class.computed, statistics.chosen(scene.settings, "video")
    length = scene.computed.lengths(boxes.scene_box)
    if statistic is MAXN:
        is_of_video = boxes.frame == maxn_frame[animals.cell]
    elif statistic is MEAN:
        is_of_video = np.ones(len(boxes), bool)
    else:
        track, is_measured = animals.track, length > 0
        totals = (np.bincount(track, w) for w in (np.where(is_measured, length, 0), is_measured))
        length = ratio(*totals)[track]
        is_last = marked(scatter(track, np.arange(len(track))), len(track))
        is_of_video = animals.way != 0 if statistic is PASSAGE else is_last

    kept = np.flatnonzero((length > 0) & (is_of_video | scene.may_be_stills))  # there, all count
    cell, frame = animals.cell[kept], boxes.frame[kept]
    track, file = scene.computed.ids(boxes.scene_box[kept]), np.full(len(kept), "", object)
    sequence = scene.frames.sequence[frame]
    for row in np.flatnonzero(scene.sequences.chapters.astype(bool)[sequence]):
        file[row], track[row] = _origin(track[row], scene.sequences.chapters[sequence[row]])
    return take(counted.keys, cell) | {
        "cell": cell,
        "image": scene.frames.image[frame],
        "file": file,
        "track": track,
        "length": length[kept],
        "is_of_video": is_of_video[kept],
    }


def _origin(track: int, chapters: Sequence[Chapter]) -> tuple[str, int]:
    """The file of one of a video's tracks, and its id there."""
    for name, ids in chapters:
        if 0 <= track < len(ids):
            return name, ids[track]
        track -= len(ids)
    return "", -1
