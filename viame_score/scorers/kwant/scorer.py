"""Count what the HADWAV formulas need, and have `score_tracks` answer if it is to run."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from viame_score.core.arrays import Array, Ints, Mask, group_codes, largest, marked, scatter
from viame_score.core.settings import Settings
from viame_score.core.sums import Sums
from viame_score.matching.matches import Matches
from viame_score.scene.problem import Entries, MatchProblem
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, Scorer, add_up, sums_by_group
from viame_score.scorers.kwant import binaries, score_tracks
from viame_score.scorers.kwant.binaries import KwantScores
from viame_score.scorers.kwant.formulas import METRICS, RATES


def _tally(scene: Scene, matches: Matches) -> Sums:
    if scene.settings.detection_mode:  # even at the operating point, whose scene is of tracks
        scene = replace(scene, level="detections")
    return sums_by_group(scene, _count)


def _count(problem: MatchProblem) -> dict[str, Array]:
    pairs, truth, computed = problem.candidates, problem.truth, problem.computed
    association = group_codes(truth.track[pairs.truth], computed.track[pairs.computed])
    shared_boxes = np.bincount(association)

    def count_side(name: str, entries: Entries, matched: Ints) -> dict[str, Array]:
        lengths, track_group = entries.track_lengths, entries.track_groups
        associated_track = scatter(association, entries.track[matched])
        with_best_associate = largest(associated_track, shared_boxes, len(lengths))
        return {
            name: problem.total(entries.group),
            f"{name}_matched": problem.total(entries.group[marked(matched, len(entries))]),
            f"{name}_tracks": problem.total(track_group),
            f"{name}_associated": problem.total(track_group[with_best_associate > 0]),
            f"{name}_purity": problem.total(track_group, with_best_associate / lengths),
        }

    group_frame = group_codes(computed.frame, computed.group)
    frame_group = scatter(group_frame, computed.group)

    def count_frames(with_entry: Mask) -> Ints:
        return problem.total(frame_group[marked(group_frame[with_entry], len(frame_group))])

    is_matched = marked(pairs.computed, len(computed))
    return {
        **count_side("truth", truth, pairs.truth),
        **count_side("computed", computed, pairs.computed),
        "associations": problem.total(scatter(association, truth.group[pairs.truth])),
        "matched_frames": count_frames(is_matched),
        "false_frames": count_frames(~is_matched),
    }


def _summarize(tallies: Mapping[str, Sums], context: Context) -> KwantScores:
    added = add_up(tallies, METRICS, context.shown, exposure=_exposure(context.settings))

    scores = KwantScores(
        overall=added.overall,
        classes=added.classes,
        # --duration is of all the sequences together, so one sequence has no rates.
        sequences=added.sequences.assign(**dict.fromkeys(RATES, np.nan)),
        metrics=METRICS,
        sums=added.sums,
    )
    settings = context.settings
    suits_auto = binaries.is_small(added, "truth_tracks", "computed_tracks")
    suits_auto &= min(settings.aoi_box or [0]) >= 0  # it would take a negative offset for a flag
    check = partial(score_tracks.checked, ours=scores, context=context)
    return binaries.confirmed(scores, "score_tracks", settings, suits_auto, check)


def _exposure(settings: Settings) -> float:
    """Square kilometres times minutes; NaN unless the options give it."""
    if not (settings.aoi_box and settings.gsd and settings.duration):
        return math.nan
    width, height, _, _ = settings.aoi_box
    return width * height * settings.gsd**2 * settings.duration / (1e6 * 60)


SCORER = Scorer("tracks", _tally, _summarize, has_detection_mode=True)
