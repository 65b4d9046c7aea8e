"""Where the errors are: a sequence's worst stretches of frames, and its plainest examples."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viame_score.core.arrays import (
    Array,
    Columns,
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
    run_starts,
    scatter,
    smallest,
)
from viame_score.core.results import records
from viame_score.core.tally import Sums, Tally, take
from viame_score.matching.errors import KINDS, MISSED, NO_ERROR, WRONG_CLASS
from viame_score.matching.matches import NO_BOX, Matches
from viame_score.scene.geometry.boxes import area
from viame_score.scene.scene import Scene

STRETCH_SECONDS, USUAL_FPS = 4, 5
MOST_STRETCHES, MOST_IMAGES = 3, 100
LEAST_EXAMPLES, MOST_EXAMPLES = 6, 12  # of a kind; between those, one for each species
TABLES = ("stretches", "worst images", "wrong frames", "examples", "footage")


class Stretch(NamedTuple):
    first: int  # frame numbers
    last: int
    image: str  # the first frame's name, if it has one
    misses: int  # whatever the class, as in `overall`
    false_alarms: int
    wrong_names: int
    cause: str  # the commonest kind of error
    # The commonest pair of folded classes with that error. A miss has no name, and background no
    # true one.
    true_name: str | None
    name: str | None


class Example(NamedTuple):
    sequence: int
    score: float
    frame: int
    image: str
    name: str | None  # of the computed box, folded
    corners: Floats | None
    true_name: str | None
    true_corners: Floats | None


def tables(scene: Scene, matches: Matches) -> dict[str, Sums]:
    frames, sequences, wrong = scene.frames, scene.sequences, _WrongBoxes.of(scene, matches)
    rate = np.nan_to_num(sequences.fps, nan=USUAL_FPS).clip(max=1000)
    length = (STRETCH_SECONDS * rate).astype(np.int64).clip(min=1)[frames.sequence]
    stretch = group_codes(frames.sequence, frames.number // length)
    size, on_frame = len(sequences), np.bincount(wrong.frame, minlength=len(frames))
    scored, number = frames.sequence[frames.is_scored], frames.number[frames.is_scored]
    found = {
        "stretches": _worst(scene, wrong, stretch, MOST_STRETCHES),
        "wrong frames": take(
            {"sequence": frames.sequence, "number": frames.number, "boxes": on_frame}, on_frame > 0
        ),
        "examples": _examples(scene, matches),
        "footage": {
            "sequence": np.arange(size),
            "fps": sequences.fps,
            "in_fractions": sequences.in_fractions,
            "first": smallest(scored, number, size, number.max(initial=0)),
            "last": largest(scored, number, size),
            "wrong_names": np.bincount(
                frames.sequence[wrong.frame[wrong.is_misnamed]], minlength=size
            ),
        },
    }
    if scene.may_be_stills:
        found["worst images"] = _worst(scene, wrong, np.arange(len(frames)), MOST_IMAGES)
    return found


def stretches_of(tally: Tally, rows: Sums) -> list[Stretch]:
    """Some rows of the table "stretches" or "worst images"."""
    keys = [*tally.keys, None]  # for a label of -1
    return [
        Stretch(
            **{name: row[name] for name in Stretch._fields[:6]},
            cause=KINDS[row["cause"]],
            true_name=keys[row["true_label"]],
            name=keys[row["label"]],
        )
        for row in records(rows)
    ]


def examples_of(tally: Tally, kind: str) -> list[Example]:
    """The plainest errors of a kind. Species take turns, starting with the one that has most."""
    rows, keys = (
        take(tally["examples"], tally["examples"]["kind"] == KINDS.index(kind)),
        [*tally.keys, None],
    )
    species = group_codes(np.where(rows["true_label"] < 0, rows["label"], rows["true_label"]))
    order = np.lexsort((-rows["rank"], species))
    turn = scatter(order, rank_in_run(species[order]))
    errors = np.bincount(species, rows["errors"])[species]
    chosen = np.lexsort((species, -errors, turn))[
        : np.clip(count_of(species), LEAST_EXAMPLES, MOST_EXAMPLES)
    ]
    examples = []
    for n in chosen.tolist():
        name, true_name = keys[rows["label"][n]], keys[rows["true_label"][n]]
        examples.append(
            Example(
                int(rows["sequence"][n]),
                float(rows["rank"][n]),
                int(rows["frame"][n]),
                rows["image"][n],
                name,
                rows["corners"][n] if name else None,
                true_name,
                rows["true_corners"][n] if true_name else None,
            )
        )
    return examples


@dataclass(frozen=True)
class _WrongBoxes(Columns):
    """A row for each miss, each false alarm and each found box with a wrong name."""

    frame: Ints
    is_computed: Mask
    is_misnamed: Mask
    error: Ints  # its kind; none for a miss that a loose box explains
    true_label: Ints  # -1 for none
    label: Ints

    @classmethod
    def of(cls, scene: Scene, matches: Matches) -> "_WrongBoxes":
        table, problem = matches.table, scene.overall
        is_alone = table.partner == NO_BOX
        is_misnamed = table.is_computed & ~is_alone & (table.label != table.label[table.partner])
        frame = np.concatenate([problem.truth.frame, problem.computed.frame])
        near = scatter(
            scene.by_top_class.computed.scene_box,
            matches.errors.true_box,
            len(scene.computed.boxes),
            fill=-1,
        )
        near_label = np.append(scene.truth_label, -1)[near[problem.computed.scene_box]]
        true_label = np.where(
            is_misnamed, table.label[table.partner], np.append(scene.truth_label, near_label)
        )
        error, label = (
            np.where(is_misnamed, WRONG_CLASS, table.error),
            np.where(table.is_computed, table.label, -1),
        )
        return cls(frame, table.is_computed, is_misnamed, error, true_label, label)[
            is_alone | is_misnamed
        ]


def _worst(scene: Scene, wrong: _WrongBoxes, part_of_frame: Ints, most: int) -> Sums:
    """Each sequence's parts with most wrong boxes."""
    frames, part = scene.frames, group_codes(part_of_frame[wrong.frame])
    size, sequence = count_of(part), scatter(part, frames.sequence[wrong.frame])
    worst = np.lexsort((-np.bincount(part), sequence))
    worst = worst[rank_in_run(sequence[worst]) < most]

    is_judged, width = wrong.error != NO_ERROR, scene.all_label + 1
    cause = commonest(part[is_judged], wrong.error[is_judged], size, fill=MISSED)
    is_culprit = (wrong.error == cause[part]) | ~marked(part[is_judged], size)[part]
    pair = (wrong.true_label + 1) * width + wrong.label + 1
    true_label, label = np.divmod(
        commonest(part[is_culprit], pair[is_culprit], size, fill=0), width
    )
    first = smallest(part, wrong.frame, size, len(frames))
    stretches = {
        "sequence": sequence,
        "first": frames.number[first],
        "last": frames.number[largest(part, wrong.frame, size)],
        "image": frames.image[first],
        "misses": np.bincount(part[~wrong.is_computed], minlength=size),
        "false_alarms": np.bincount(part[wrong.is_computed & ~wrong.is_misnamed], minlength=size),
        "wrong_names": np.bincount(part[wrong.is_misnamed], minlength=size),
        "cause": cause,
        "true_label": true_label - 1,
        "label": label - 1,
    }
    return take(stretches, worst)


def _examples(scene: Scene, matches: Matches) -> Sums:
    """By sequence, kind and species, the surest boxes or the largest animals; no track twice."""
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

    def of(index: Ints, values: Array) -> Array:
        """The values at each index, and -1 where that is -1."""
        found = np.full((len(index), *values.shape[1:]), -1, values.dtype)
        found[index >= 0] = values[index[index >= 0]]
        return found

    species = np.where(animal < 0, of(box, scene.top_label), of(animal, scene.truth_label))
    cell, same_error = group_codes(sequence, kind, species), group_codes(kind, track)
    rows = best_rows(same_error, rank, count_of(same_error))
    rows = rows[np.lexsort((-rank[rows], cell[rows]))]
    rows = rows[rank_in_run(cell[rows]) < LEAST_EXAMPLES]
    return {
        "sequence": sequence[rows],
        "errors": np.bincount(cell)[cell[rows]] * run_starts(cell[rows]),  # each cell's, once
        "kind": kind[rows],
        "rank": rank[rows],
        "frame": scene.frames.number[frame[rows]],
        "image": scene.frames.image[frame[rows]],
        "label": of(box[rows], scene.top_label),
        "corners": of(box[rows], boxes.corners),
        "true_label": of(animal[rows], scene.truth_label),
        "true_corners": of(animal[rows], truth.corners),
    }
