"""Where the errors are: a sequence's worst stretches of frames, and its plainest examples."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viame_score.core.arrays import (
    Array,
    Floats,
    Ints,
    Mask,
    best_rows,
    commonest,
    count_of,
    group_codes,
    largest,
    marked,
    rank_in_run,
    scatter,
    smallest,
)
from viame_score.core.results import records
from viame_score.core.tally import Sums, Tally, take
from viame_score.matching.errors import KINDS, MISSED, NO_ERROR
from viame_score.matching.matches import NO_BOX, Matches
from viame_score.scene.geometry.boxes import area
from viame_score.scene.scene import Scene

STRETCH_SECONDS, USUAL_FPS = 4, 5
MOST_STRETCHES, MOST_IMAGES, MOST_EXAMPLES = 3, 100, 6
TABLES = ("stretches", "worst images", "examples", "footage")


class Stretch(NamedTuple):
    first: int  # frame numbers
    last: int
    image: str  # the first frame's name, if it has one
    misses: int  # whatever the class, as in `overall`
    false_alarms: int
    wrong_names: int
    cause: str  # the commonest kind of error
    name: str  # the folded class with most errors of that kind


class Example(NamedTuple):
    kind: str
    rank: float  # the higher, the plainer: a box's score, or a missed animal's area
    frame: int
    image: str
    name: str | None  # of the computed box, folded
    corners: Floats | None
    true_name: str | None
    true_corners: Floats | None


@dataclass(frozen=True)
class Places:
    """Each list has the worst first."""

    stretches: list[Stretch]
    images: list[Stretch]  # of one frame each, if the survey may be of stills
    examples: list[Example]
    fps: float | None
    in_fractions: bool


def tables(scene: Scene, matches: Matches) -> dict[str, Sums]:
    """The tables from which `places_of` makes each sequence's `Places`."""
    frames, sequences = scene.frames, scene.sequences
    rate = np.nan_to_num(sequences.fps, nan=USUAL_FPS).clip(max=1000)
    length = (STRETCH_SECONDS * rate).astype(np.int64).clip(min=1)[frames.sequence]
    stretch = group_codes(frames.sequence, frames.number // length)
    found = {
        "stretches": _worst(scene, matches, stretch, MOST_STRETCHES),
        "examples": _examples(scene, matches),
        "footage": {
            "sequence": np.arange(len(sequences)),
            "fps": sequences.fps,
            "in_fractions": sequences.in_fractions,
        },
    }
    if scene.may_be_stills:
        found["worst images"] = _worst(scene, matches, np.arange(len(frames)), MOST_IMAGES)
    return found


def places_of(tally: Tally) -> list[Places]:
    keys = [*tally.keys, None]  # for a label of -1
    footage = records(tally["footage"])
    places = [Places([], [], [], row["fps"], row["in_fractions"]) for row in footage]
    for table, is_of_images in (("stretches", False), ("worst images", True)):
        for row in records(tally.tables.get(table, {})):
            own, cause, label = places[row.pop("sequence")], row.pop("cause"), row.pop("label")
            stretch = Stretch(**row, cause=KINDS[cause], name=tally.keys[label])
            (own.images if is_of_images else own.stretches).append(stretch)
    columns = tally["examples"]
    corners = {name: columns[name] for name in ("corners", "true_corners")}
    for index, row in enumerate(records({n: c for n, c in columns.items() if n not in corners})):
        name, true_name = keys[row["label"]], keys[row["true_label"]]
        example = Example(
            kind=KINDS[row["kind"]],
            rank=row["rank"],
            frame=row["frame"],
            image=row["image"],
            name=name,
            corners=corners["corners"][index] if name else None,
            true_name=true_name,
            true_corners=corners["true_corners"][index] if true_name else None,
        )
        places[row["sequence"]].examples.append(example)
    return places


def _worst(scene: Scene, matches: Matches, part_of_frame: Ints, most: int) -> Sums:
    """Each sequence's parts with most misses and false alarms, and then with most wrong names."""
    table, problem, frames = matches.table, scene.overall, scene.frames
    is_alone = table.partner == NO_BOX
    is_misnamed = table.is_computed & ~is_alone & (table.label != table.label[table.partner])
    rows = np.flatnonzero(is_alone | is_misnamed)
    frame = np.concatenate([problem.truth.frame, problem.computed.frame])[rows]
    part = group_codes(part_of_frame[frame])
    size, sequence = count_of(part), scatter(part, frames.sequence[frame])

    def count(is_such: Mask) -> Ints:
        return np.bincount(part[is_such[rows]], minlength=size)

    lone, misnamed = count(is_alone), count(is_misnamed)
    worst = np.lexsort((-misnamed, -lone, sequence))
    worst = worst[rank_in_run(sequence[worst]) < most]

    error, label = table.error[rows], table.label[rows]
    is_judged = error != NO_ERROR
    cause = commonest(part[is_judged], error[is_judged], size, fill=MISSED)
    is_culprit = (error == cause[part]) | ~marked(part[is_judged], size)[part]
    first, false_alarms = (
        smallest(part, frame, size, len(frames)),
        count(is_alone & table.is_computed),
    )
    stretches = {
        "sequence": sequence,
        "first": frames.number[first],
        "last": frames.number[largest(part, frame, size)],
        "image": frames.image[first],
        "misses": lone - false_alarms,
        "false_alarms": false_alarms,
        "wrong_names": misnamed,
        "cause": cause,
        "label": commonest(part[is_culprit], label[is_culprit], size, fill=-1),
    }
    return take(stretches, worst)


def _examples(scene: Scene, matches: Matches) -> Sums:
    """Of each kind in each sequence, the surest boxes or the largest animals; no track twice."""
    errors, computed = matches.errors, scene.by_top_class.computed
    truth, boxes = scene.truth.boxes, scene.computed.boxes
    wrong, missed = np.flatnonzero(errors.kind != NO_ERROR), np.flatnonzero(errors.is_missed)
    kind = np.concatenate([errors.kind[wrong], np.full(len(missed), MISSED)])
    box = np.concatenate([computed.scene_box[wrong], np.full(len(missed), -1)])
    animal = np.concatenate([errors.true_box[wrong], missed])
    rank = np.concatenate([computed.score[wrong], area(truth.corners[missed])])
    track = np.concatenate([boxes.track[computed.scene_box[wrong]], truth.track[missed]])
    frame = np.concatenate([computed.frame[wrong], truth.frame[missed]])
    sequence = scene.frames.sequence[frame]

    same_error = group_codes(kind, track)
    rows = best_rows(same_error, rank, count_of(same_error))
    rows = rows[np.lexsort((-rank[rows], kind[rows], sequence[rows]))]
    rows = rows[rank_in_run(sequence[rows], kind[rows]) < MOST_EXAMPLES]

    def of(index: Ints, values: Array) -> Array:
        """The values at each index, and -1 where that is -1."""
        found = np.full((len(index), *values.shape[1:]), -1, values.dtype)
        found[index >= 0] = values[index[index >= 0]]
        return found

    return {
        "sequence": sequence[rows],
        "kind": kind[rows],
        "rank": rank[rows],
        "frame": scene.frames.number[frame[rows]],
        "image": scene.frames.image[frame[rows]],
        "label": of(box[rows], scene.top_label),
        "corners": of(box[rows], boxes.corners),
        "true_label": of(animal[rows], scene.truth_label),
        "true_corners": of(animal[rows], truth.corners),
    }
