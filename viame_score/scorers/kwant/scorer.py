"""Count what the HADWAV formulas need, and have `score_tracks` answer if it is to run."""

import math
from dataclasses import replace
from functools import partial

import numpy as np

from viame_score.core.arrays import Array, Ints, Mask, group_codes, largest, marked, scatter
from viame_score.core.settings import Settings
from viame_score.core.tally import Tally
from viame_score.matching.matches import Matches
from viame_score.scene.problem import Entries, MatchProblem
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context, Scorer, Tables, add_up, sums_by_group
from viame_score.scorers.kwant import binaries, score_tracks
from viame_score.scorers.kwant.binaries import KwantScores
from viame_score.scorers.kwant.formulas import METRICS, RATES


def _tally(scene: Scene, matches: Matches) -> Tables:
    scene = as_asked(scene)
    return sums_by_group(scene, _count) | binaries.boxes_for("score_tracks", scene)


def as_asked(scene: Scene) -> Scene:
    """Under `--detection-mode` each box is a track, even in the operating point's scene."""
    return replace(scene, level="detections") if scene.settings.detection_mode else scene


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


def _summarize(tally: Tally, context: Context) -> KwantScores:
    # --duration is of all the sequences together, so neither a group nor a sequence has rates.
    settings = context.settings
    added = add_up(
        tally, METRICS, context, exposure=math.nan if context.is_group else _exposure(settings)
    )
    no_rates = dict.fromkeys(RATES, np.full(len(tally.sequences), np.nan))
    scores = KwantScores(
        overall=added.overall,
        class_figures=added.class_figures,
        sequence_figures=added.sequence_figures.with_columns(
            {**added.sequence_figures.columns, **no_rates}
        ),
        metrics=METRICS,
        totals=added.totals,
    )
    suits_auto = binaries.is_small(tally, added)
    suits_auto &= min(settings.aoi_box or [0]) >= 0  # it would take a negative offset for a flag
    check = partial(score_tracks.checked, ours=scores, tally=tally, context=context)
    return binaries.confirmed(scores, "score_tracks", context, suits_auto, check)


def _exposure(settings: Settings) -> float:
    """Square kilometres times minutes; NaN unless the options give it."""
    if not (settings.aoi_box and settings.gsd and settings.duration):
        return math.nan
    width, height, _, _ = settings.aoi_box
    return width * height * settings.gsd**2 * settings.duration / (1e6 * 60)


SCORER = Scorer("tracks", _tally, _summarize, has_detection_mode=True)
