"""A scene's boxes as a tally's tables, for the scorers that must be given every one of them."""

from collections.abc import Iterable, Iterator

import numpy as np

from viame_score.core.annotations import Rows
from viame_score.core.arrays import Array, Ints, group_codes, largest, scatter, split_by, starts_of
from viame_score.core.tally import Sums, Tally, stack, take
from viame_score.scene.geometry.boxes import Layer, area
from viame_score.scene.scene import Entries, MatchProblem, Scene

SIDES = TRUTH, COMPUTED = "true boxes", "computed boxes"


def tables(scene: Scene, problems: Iterable[MatchProblem]) -> dict[str, Sums]:
    """The entries of some problems, with their crowds, and the overlaps that we found.

    A `box` number tells a sequence's boxes apart, and `frame` counts from its first.
    """
    parts: dict[str, list[Sums]] = {TRUTH: [], COMPUTED: [], "pairs": []}
    for problem in problems:
        true, computed, pairs = problem.truth, problem.computed, problem.overlaps
        share = np.zeros(len(computed)) if problem.crowd_share is None else problem.crowd_share
        parts[TRUTH].append(
            _boxes(scene, problem, true, scene.truth)
            | {"area": scene.truth.stated_areas()[true.scene_box]}
        )
        parts[COMPUTED].append(
            _boxes(scene, problem, computed, scene.computed)
            | {"tier": _tiers(problem), "crowd_share": share}
        )
        ends = dict(zip(("true_box", "box"), problem.scene_boxes(pairs), strict=True))
        parts["pairs"].append(
            problem.keys(true.cell[pairs.truth]) | ends | {"similarity": problem.merit(pairs)}
        )

    layer, label = scene.crowd_boxes or (scene.truth.only(np.zeros(0, int)), np.zeros(0, int))
    frames, corners = scene.frames, layer.boxes.corners
    crowds = {
        "sequence": frames.sequence[layer.boxes.frame],
        "label": label,
        "frame": scene.frame_in_sequence[layer.boxes.frame],
        "corners": corners,
        "area": area(corners),
    }
    names = np.where(frames.image != "", frames.image, frames.number.astype(str).astype(object))
    in_fractions = scene.sequences.in_fractions[frames.sequence]
    return {
        **{name: stack(parts[name]) for name in (*SIDES, "pairs")},
        "crowds": crowds,
        "all frames": {"sequence": frames.sequence, "name": names, "in_fractions": in_fractions},
    }


def _boxes(scene: Scene, problem: MatchProblem, entries: Entries, layer: Layer) -> dict[str, Array]:
    return problem.keys(entries.cell) | {
        "frame": scene.frame_in_sequence[entries.frame],
        "box": entries.scene_box,
        "track": entries.track,
        "serial": layer.boxes.serial[entries.scene_box],
        "corners": layer.boxes.corners[entries.scene_box],
        "score": entries.score,
    }


def _tiers(problem: MatchProblem) -> Ints:
    """For each computed entry: 0 if it can match nothing, 1 if it has a rival, and otherwise 2."""
    pairs = problem.overlaps[problem.overlaps.similarity >= min(problem.min_similarity, 0.5)]
    has_rival = np.bincount(pairs.truth)[pairs.truth] > 1
    size = len(problem.computed)
    is_rival = largest(pairs.computed, has_rival * 1, size)
    return scatter(pairs.computed, 2 - is_rival[pairs.computed], size)


def frame_in_job(tally: Tally, rows: Sums) -> Ints:
    """The frame of each row, numbered on from one sequence to the next."""
    frame_counts = np.bincount(tally["all frames"]["sequence"], minlength=len(tally.sequences))
    return starts_of(frame_counts)[rows["sequence"]] + rows["frame"]


def by_class(tally: Tally) -> Iterator[tuple[int, Sums, Sums]]:
    """Each label with its true and computed boxes. The label of all classes comes first."""
    rows = [split_by(tally[side]["label"], len(tally.keys)) for side in SIDES]
    for label in (tally.all_label, *range(tally.all_label)):
        if label == tally.all_label or any(len(own[label]) for own in rows):
            true, computed = (
                take(tally[s], own[label]) for s, own in zip(SIDES, rows, strict=True)
            )
            yield label, true, computed


def as_rows(tally: Tally, boxes: Sums) -> Rows:
    """For KWANT: the boxes of all the sequences as one, with no id or frame in two of them."""
    return Rows.of(
        boxes["box"],
        track=group_codes(boxes["sequence"], boxes["track"]) + 1,
        frame=frame_in_job(tally, boxes),
        corners=boxes["corners"],
        confidence=boxes["score"],
    )


def pairs_on_frames(tally: Tally) -> int:
    """How many pairs of a true and a computed box share a frame: stock scorers try them all."""
    cells = [
        frame_in_job(tally, tally[side]) * len(tally.keys) + tally[side]["label"] for side in SIDES
    ]
    true, computed = np.split(cell := group_codes(np.concatenate(cells)), [len(cells[0])])
    return int(np.bincount(true, minlength=len(cell)) @ np.bincount(computed, minlength=len(cell)))
