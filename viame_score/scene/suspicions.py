"""Count the signs that a run is not measuring what its user thinks. `run/notes.py` judges them."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import Floats, best_rows, largest, rank_in_run, run_starts
from viame_score.inputs.rules import Rules
from viame_score.scene.classes import ClassScores, class_scores
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.geometry.overlaps import Layer, Overlaps
from viame_score.scene.geometry.rules import cover
from viame_score.scene.scene import Scene
from viame_score.scene.side import Side

DIVES_FILTER = 0.1  # a new dataset hides lower scores from its reviewer


def look_for_mistakes(
    found: InputDiagnostics, truth: Side, computed: Side, scenes: Sequence[Scene], rules: Rules
) -> None:
    """Add to what was `found` in the `scenes`, made from `truth` and `computed` by the `rules`."""
    signs, scene = found.signs, scenes[0]
    if rules.settings.truth_threshold is None:
        signs["faint truth"] = int((truth.top_score[truth.is_animal] < DIVES_FILTER).sum())
    for judged in scenes:
        if rules.judges_whole_tracks(judged.level):
            signs["wavering tracks"] = _count_wavering_tracks(computed)
            found.fading = [_fading_tracks(computed, judged, rules)]
            break

    problem = scene.overall
    if not (len(problem.truth) and len(problem.computed)):
        return
    found.named_as = _names_given(scene)
    signs["found"] = signs["found by cover"] = _most_matches(problem.candidates)
    if rules.settings.match == "iou" and 2 * signs["found"] <= len(problem.truth):
        pairs = cover(scene.truth, scene.computed.only(problem.computed.scene_box), rules.settings)
        signs["found by cover"] = _most_matches(pairs[pairs.similarity >= problem.min_similarity])
    signs["truth"] = len(problem.truth)
    if 2 * signs["found"] <= len(problem.truth) and rules.settings.match in ("iou", "polygon"):
        signs.update(_specks(scene.truth) + _specks(scene.computed))
    if not signs["found"]:
        found.unmatched = [f"{_with_frames(computed.file)} and {_with_frames(truth.file)}"]
    elif scene.coverage.frames_read is None and not rules.settings.all_frames:
        frame, true_frame = problem.computed.frame, truth.layer.boxes.frame
        signs["computed"] = len(frame)
        signs["beyond truth"] = int(((frame < true_frame[0]) | (frame > true_frame[-1])).sum())


def _most_matches(candidates: Overlaps) -> int:
    """An upper bound, which needs no matching."""
    ends = candidates.truth, candidates.computed
    return min(int(np.count_nonzero(np.bincount(end))) for end in ends)


def _names_given(scene: Scene) -> Counter[tuple[str, str]]:
    """How often each true class has each top class on the best-scoring box that may match it."""
    problem, count = scene.overall, len(scene.classes)
    pairs = problem.candidates
    best = best_rows(pairs.truth, problem.computed.score[pairs.computed], len(problem.truth))
    pairs = pairs[best[best >= 0]]
    label = scene.top_label[problem.computed.scene_box[pairs.computed]]
    cells, times = np.unique(scene.truth_label[pairs.truth] * count + label, return_counts=True)
    names = ((scene.classes[cell // count], scene.classes[cell % count]) for cell in cells.tolist())
    return Counter(dict(zip(names, times.tolist(), strict=True)))


def _count_wavering_tracks(side: Side) -> int:
    """How many tracks change their top class on the way."""
    tracks = side.naming.tracks
    track, top = tracks.code[tracks.order], side.labels[side.naming.top_spelling[tracks.order]]
    return len(np.unique(track[run_starts(top) & ~run_starts(track)]))


def _specks(layer: Layer) -> list[str]:
    """A sign, if most boxes are a pixel at most: they are points, or fractions of their image."""
    corners = layer.boxes.corners
    is_speck = (corners[:, 2:] - corners[:, :2] <= 1).all(axis=1)
    if layer.file.missing_image or 2 * is_speck.sum() <= len(corners):
        return []
    return ["fractions" if np.abs(corners).max() <= 1 and (corners % 1).any() else "points"]


def _fading_tracks(side: Side, scene: Scene, rules: Rules) -> Floats:
    """For each track that ends below most of its boxes: its score, and the one that most reach.

    A score that fails a filter is minus infinity.
    """
    boxes = side.layer.boxes

    def best_of_each_box(scores: ClassScores) -> Floats:
        return largest(scores.scene_box, scores.score, len(boxes), floor=-np.inf)

    as_track = best_of_each_box(scene.class_scores)
    if rules.filter:
        as_row = best_of_each_box(
            class_scores(side.naming, boxes.file_row, side.labels, rules, False)
        )
    else:
        confidence = side.file.rows.confidence[boxes.file_row]
        as_row = confidence if rules.settings.aux_confidence else side.top_score
        as_row = np.where(np.isfinite(as_track), as_row, -np.inf)
    # Sort each track's higher rows from the best down, and take the one that makes a majority.
    higher = np.flatnonzero(as_row > as_track)
    higher = higher[np.lexsort((-as_row[higher], boxes.track[higher]))]
    track = boxes.track[higher]
    middle = higher[rank_in_run(track) == np.bincount(boxes.track)[track] // 2]
    return np.column_stack([as_track[middle], as_row[middle]])


def _with_frames(file: Annotations) -> str:
    return f"{file.source} (frames {file.rows.frame.min()} to {file.rows.frame.max()})"
