"""The HADWAV statistics, under KWANT's own labels.

Two tracks are *associates* if they match on any frame. "exposure" is square kilometres times
minutes.
"""

import numpy as np

from viame_score.core.arrays import Array, Floats
from viame_score.core.metrics import AMOUNT, COUNT, HIGH, LOW, ONE, RATIO, Metrics
from viame_score.core.tally import Sums, ratio

METRICS = Metrics()
RATES = ("frame_nfar", "track_nfar")


def or_zero(part: Array, whole: Array) -> Floats:
    """`part` over `whole`, or KWANT's 0 where there is nothing to divide by."""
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
