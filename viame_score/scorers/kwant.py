"""`kwant`: KWANT's HADWAV track statistics, under its own labels, with its programs or without.

KWANT does not match one to one: every pair that overlaps enough is a match, so a second box on an
animal is no false alarm. It reports 0, not "undefined", where there is nothing to divide by.

Two tracks are *associates* if they match on any frame. "exposure" is square kilometres times
minutes.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from viame_score.core.arrays import Array, Floats, Ints, Mask, group_codes, largest, marked, scatter
from viame_score.core.metrics import AMOUNT, COUNT, HIGH, LOW, ONE, RATIO, Metrics
from viame_score.core.results import Scores
from viame_score.core.settings import Settings
from viame_score.core.tally import Sums, Tally, ratio
from viame_score.matching.matches import Matches
from viame_score.scene.scene import Entries, MatchProblem, Scene
from viame_score.scorers.base import Context, Scorer, Tables, add_up, sums_by_cell

METRICS = Metrics()
RATES = ("frame_nfar", "track_nfar")


@dataclass(frozen=True, kw_only=True)
class KwantScores(Scores):
    engine: str = "builtin"  # or "kwant"

    def to_dict(self, by_sequence: bool = True) -> dict[str, Any]:
        return {"engine": self.engine, **super().to_dict(by_sequence)}


def or_zero(part: Array, whole: Array) -> Floats:
    """Divide, giving KWANT's 0 where the denominator is 0."""
    return np.nan_to_num(ratio(part, whole))


@METRICS.formula("Detection-Pd", RATIO, HIGH, "share of true boxes that any box matches")
def detection_pd(sums: Sums) -> Array:
    return or_zero(sums["truth_matched"], sums["truth"])


@METRICS.formula("Detection-FA", COUNT, LOW, "computed boxes that match no true box")
def detection_fa(sums: Sums) -> Array:
    return sums["computed"] - sums["computed_matched"]


@METRICS.formula("Detection-PFA", RATIO, LOW, "their share of the computed boxes")
def detection_pfa(sums: Sums) -> Array:
    return or_zero(detection_fa(sums), sums["computed"])


@METRICS.formula("Frame-NFAR", AMOUNT, LOW, "frames with such a box, per sq km and minute")
def frame_nfar(sums: Sums) -> Array:
    return sums["false_frames"] / sums["exposure"]


@METRICS.formula("Track-Pd", RATIO, HIGH, "share of animals matched at least once")
def track_pd(sums: Sums) -> Array:
    return or_zero(sums["truth_associated"], sums["truth_tracks"])


@METRICS.formula("Track-FA", COUNT, LOW, "computed tracks that never match")
def track_fa(sums: Sums) -> Array:
    return sums["computed_tracks"] - sums["computed_associated"]


@METRICS.formula("Computed-track-PFA", RATIO, LOW, "their share of the computed tracks")
def computed_track_pfa(sums: Sums) -> Array:
    return or_zero(track_fa(sums), sums["computed_tracks"])


@METRICS.formula("Track-NFAR", AMOUNT, LOW, "such tracks, per sq km and minute")
def track_nfar(sums: Sums) -> Array:
    return track_fa(sums) / sums["exposure"]


@METRICS.formula("Track continuity", RATIO, ONE, "animals per matched track; 1 is ideal")
def track_continuity(sums: Sums) -> Array:
    return or_zero(sums["associations"], sums["computed_associated"])


@METRICS.formula("Track purity", RATIO, HIGH, "share of a track spent on its main animal")
def track_purity(sums: Sums) -> Array:
    return or_zero(sums["computed_purity"], sums["computed_associated"])


@METRICS.formula("Target continuity", RATIO, ONE, "tracks per animal; 1 is ideal")
def target_continuity(sums: Sums) -> Array:
    return or_zero(sums["associations"], sums["truth_tracks"])


@METRICS.formula("Target purity", RATIO, HIGH, "share of an animal that its main track covers")
def target_purity(sums: Sums) -> Array:
    return or_zero(sums["truth_purity"], sums["truth_tracks"])


@METRICS.formula(
    "Track-frame-precision", RATIO, HIGH, "frames with a match, against frames with a false alarm"
)
def track_frame_precision(sums: Sums) -> Array:
    return or_zero(sums["matched_frames"], sums["matched_frames"] + sums["false_frames"])


# Count what the HADWAV formulas need.


def _tally(scene: Scene, matches: Matches) -> Tables:
    return sums_by_cell(as_asked(scene), _count)


def as_asked(scene: Scene) -> Scene:
    """Under `--detection-mode` each box is a track, even in the operating point's scene."""
    return replace(scene, level="detections") if scene.settings.detection_mode else scene


def _count(problem: MatchProblem) -> dict[str, Array]:
    pairs, truth, computed = problem.candidates, problem.truth, problem.computed
    association = group_codes(truth.track[pairs.truth], computed.track[pairs.computed])
    shared_boxes = np.bincount(association)

    def count_side(name: str, entries: Entries, matched: Ints) -> dict[str, Array]:
        lengths, track_cell = entries.track_lengths, entries.track_cells
        associated_track = scatter(association, entries.track[matched])
        with_best_associate = largest(associated_track, shared_boxes, len(lengths))
        return {
            name: problem.total(entries.cell),
            f"{name}_matched": problem.total(entries.cell[marked(matched, len(entries))]),
            f"{name}_tracks": problem.total(track_cell),
            f"{name}_associated": problem.total(track_cell[with_best_associate > 0]),
            f"{name}_purity": problem.total(track_cell, with_best_associate / lengths),
        }

    cell_frame = group_codes(computed.frame, computed.cell)
    frame_cell = scatter(cell_frame, computed.cell)

    def count_frames(with_entry: Mask) -> Ints:
        return problem.total(frame_cell[marked(cell_frame[with_entry], len(frame_cell))])

    is_matched = marked(pairs.computed, len(computed))
    return {
        **count_side("truth", truth, pairs.truth),
        **count_side("computed", computed, pairs.computed),
        "associations": problem.total(scatter(association, truth.cell[pairs.truth])),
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
    return KwantScores(
        overall=added.overall,
        class_figures=added.class_figures,
        sequence_figures=added.sequence_figures.with_columns(
            {**added.sequence_figures.columns, **no_rates}
        ),
        metrics=METRICS,
        totals=added.totals,
    )


def _exposure(settings: Settings) -> float:
    """Square kilometres times minutes; NaN unless the options give it."""
    if not (settings.aoi_box and settings.gsd and settings.duration):
        return math.nan
    width, height, _, _ = settings.aoi_box
    return width * height * settings.gsd**2 * settings.duration / (1e6 * 60)


SCORER = Scorer("tracks", _tally, _summarize, has_detection_mode=True)
