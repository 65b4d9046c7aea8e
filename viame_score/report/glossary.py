"""What each metric is called, how it is printed and what it means."""

import math
from dataclasses import dataclass
from typing import Any

HIGH, LOW = "higher is better", "lower is better"
ZERO, ONE, FACT = "nearer 0 is better", "nearer 1 is better", "neither better nor worse"
RATIO, COUNT, AMOUNT, SIGNED, EXACT, TIME = ".3f", ",.0f", ",.2f", "+,.2f", ".10g", ""


@dataclass(frozen=True)
class Metric:
    label: str
    style: str
    better: str
    meaning: str

    def show(self, value: Any) -> str:
        if value is None or (isinstance(value, float) and math.isnan(value)):
            return "n/a"
        return value if isinstance(value, str) else format(value, self.style)


# fmt: off
METRICS = {
    # Detection
    "map": Metric("mAP", RATIO, HIGH, "mean of the classes' AP: found and named"),
    "map75": Metric("mAP at 0.75", RATIO, HIGH, "mAP when only tight boxes match"),
    "map50_95": Metric("mAP 0.5-0.95", RATIO, HIGH, "mAP averaged over COCO's ten overlaps"),
    "ap": Metric("AP", RATIO, HIGH, "area under the precision-recall curve"),
    "max_f1": Metric("Max F1", RATIO, HIGH, "best balance of precision and recall"),
    "max_f1_threshold": Metric("At score", EXACT, FACT, "lowest score kept at that balance"),
    "tp": Metric("Found", COUNT, HIGH, "true boxes that were matched"),
    "fp": Metric("False alarms", COUNT, LOW, "computed boxes that were not matched"),
    "fn": Metric("Missed", COUNT, LOW, "true boxes that were not matched"),
    "precision": Metric("Precision", RATIO, HIGH, "share of computed boxes that are real"),
    "recall": Metric("Recall", RATIO, HIGH, "share of true boxes that were found"),
    "top1": Metric("Top-1", RATIO, HIGH, "share of found boxes named correctly"),
    "top2": Metric("Top-2", RATIO, HIGH, "share with the right name in the best two"),
    "top3": Metric("Top-3", RATIO, HIGH, "share with the right name in the best three"),
    "top5": Metric("Top-5", RATIO, HIGH, "share with the right name in the best five"),
    "mcc": Metric("MCC", RATIO, HIGH, "agreement of names; 0 is chance, 1 perfect"),
    "length_bias": Metric("Length bias", SIGNED, ZERO, "mean of computed less true length"),
    "length_mae": Metric("Length error", AMOUNT, LOW, "mean size of the error, in the files' unit"),
    "length_rmse": Metric("Length RMSE", AMOUNT, LOW, "error in length, weighing large ones more"),
    "length_mape": Metric("Relative error", RATIO, LOW, "mean size of the error, as a share of the length"),
    "keypoint_error": Metric("Keypoint error", AMOUNT, LOW, "mean pixels from the true head or tail"),
    "keypoint_pck": Metric("Keypoint PCK", RATIO, HIGH, "share within a tenth of the body's length"),
    # Tracking
    "idf1": Metric("IDF1", RATIO, HIGH, "share of boxes under their animal's one id"),
    "idp": Metric("ID precision", RATIO, HIGH, "share of computed boxes with the right id"),
    "idr": Metric("ID recall", RATIO, HIGH, "share of true boxes with the right id"),
    "mota": Metric("MOTA", RATIO, HIGH, "1 less the three rates of error; can be < 0"),
    "miss_rate": Metric("Miss rate", RATIO, LOW, "misses per true box"),
    "false_positive_rate": Metric("False alarm rate", RATIO, LOW, "false alarms per true box"),
    "switch_rate": Metric("Switch rate", RATIO, LOW, "switches per true box"),
    "motp": Metric("MOTP", RATIO, HIGH, "mean overlap of the matches; 1 is perfect"),
    "num_objects": Metric("True boxes", COUNT, FACT, "boxes in the truth"),
    "num_unique_objects": Metric("Animals", COUNT, FACT, "tracks in the truth"),
    "mostly_tracked": Metric("Mostly tracked", COUNT, HIGH, "animals followed 80% of the time or more"),
    "partially_tracked": Metric("Partly tracked", COUNT, FACT, "animals followed 20% to 80% of the time"),
    "mostly_lost": Metric("Mostly lost", COUNT, LOW, "animals followed under 20% of the time"),
    "num_false_positives": Metric("False alarms", COUNT, LOW, "computed boxes or points left unmatched"),
    "num_misses": Metric("Misses", COUNT, LOW, "true boxes or points left unmatched"),
    "num_switches": Metric("Switches", COUNT, LOW, "times an animal changed id"),
    "num_fragmentations": Metric("Fragmentations", COUNT, LOW, "times an animal was lost and found again"),
    "num_transfer": Metric("Transfers", COUNT, LOW, "times an id changed animal"),
    "num_ascend": Metric("Ascends", COUNT, LOW, "switches to an id not matched before"),
    "num_migrate": Metric("Migrates", COUNT, LOW, "transfers to an animal not matched before"),
    "hota": Metric("HOTA", RATIO, HIGH, "finding and following, in equal parts"),
    "deta": Metric("DetA", RATIO, HIGH, "how well animals are found"),
    "assa": Metric("AssA", RATIO, HIGH, "how well they keep one id"),
    "loca": Metric("LocA", RATIO, HIGH, "how tightly the boxes fit"),
    "start": Metric("Start", TIME, FACT, "the first time in either file"),
    "end": Metric("End", TIME, FACT, "the last time in either file"),
    # Counts
    "exact": Metric("Exact", RATIO, HIGH, "share of counts that are right"),
    "within_one": Metric("Within one", RATIO, HIGH, "share that are at most one animal out"),
    "bias": Metric("Bias", SIGNED, ZERO, "mean of computed less true MaxN"),
    "mae": Metric("MaxN error", AMOUNT, LOW, "mean size of the error, in animals"),
    "rmse": Metric("RMSE", AMOUNT, LOW, "error in MaxN, weighing large ones more"),
    "acv": Metric("ACV", AMOUNT, LOW, "average coefficient of variation, in percent"),
    "presence_tp": Metric("Seen by both", COUNT, HIGH, "times both sides have a class in a sequence"),
    "presence_fp": Metric("Falsely present", COUNT, LOW, "times only the model has it"),
    "presence_fn": Metric("Falsely absent", COUNT, LOW, "times only the truth has it"),
    "frame_bias": Metric("Frame bias", SIGNED, ZERO, "mean of computed less true count on a frame"),
    "frame_mae": Metric("Frame error", AMOUNT, LOW, "mean size of the error on a frame"),
    "maxn_error": Metric("Error", "+,.0f", ZERO, "computed less true MaxN"),
    "truth_maxn": Metric("True MaxN", COUNT, FACT, "the most animals on one frame of the truth"),
    "computed_maxn": Metric("Computed MaxN", COUNT, FACT, "the most computed boxes on one frame"),
    "truth_mean": Metric("True MeanCount", RATIO, FACT, "true animals per frame read"),
    "computed_mean": Metric("Computed MeanCount", RATIO, FACT, "computed boxes per frame read"),
    "truth_tracks": Metric("True tracks", COUNT, FACT, "tracks in the truth"),
    "computed_tracks": Metric("Computed tracks", COUNT, FACT, "tracks in the computed file"),
    # Thresholds
    "idf1_thresh": Metric("IDF1 threshold", EXACT, FACT, "the threshold that gives the best IDF1"),
    "mota_thresh": Metric("MOTA threshold", EXACT, FACT, "the threshold that gives the best MOTA"),
    "filter": Metric("Filter", EXACT, FACT, "the threshold chosen for DIVE"),
    "filter_idf1": Metric("IDF1 there", RATIO, HIGH, "IDF1 at the filter"),
    "filter_mota": Metric("MOTA there", RATIO, HIGH, "MOTA at the filter"),
    "count_error": Metric("MaxN error", AMOUNT, LOW, "mean size of the error in MaxN, over all sequences"),
    "filter_count_error": Metric("MaxN error there", AMOUNT, LOW, "mean size of the error in MaxN at the filter"),
    "default_filter": Metric("Default filter", EXACT, FACT, "the lowest of the classes' filters"),
    # KWANT, under its own labels
    "detection_pd": Metric("Detection-Pd", RATIO, HIGH, "share of true boxes that any box matches"),
    "detection_fa": Metric("Detection-FA", COUNT, LOW, "computed boxes that match no true box"),
    "detection_pfa": Metric("Detection-PFA", RATIO, LOW, "their share of the computed boxes"),
    "frame_nfar": Metric("Frame-NFAR", AMOUNT, LOW, "frames with such a box, per sq km and minute"),
    "track_pd": Metric("Track-Pd", RATIO, HIGH, "share of animals matched at least once"),
    "track_fa": Metric("Track-FA", COUNT, LOW, "computed tracks that never match"),
    "computed_track_pfa": Metric("Computed-track-PFA", RATIO, LOW, "their share of the computed tracks"),
    "track_nfar": Metric("Track-NFAR", AMOUNT, LOW, "such tracks, per sq km and minute"),
    "track_continuity": Metric("Track continuity", RATIO, ONE, "animals per matched track; 1 is ideal"),
    "track_purity": Metric("Track purity", RATIO, HIGH, "share of a track spent on its main animal"),
    "target_continuity": Metric("Target continuity", RATIO, ONE, "tracks per animal; 1 is ideal"),
    "target_purity": Metric("Target purity", RATIO, HIGH, "share of an animal that its main track covers"),
    "track_frame_precision": Metric("Track-frame-precision", RATIO, HIGH, "frames with a match, against frames with a false alarm"),
    "pd": Metric("Pd", RATIO, HIGH, "share of true boxes that any box matches"),
    "fa": Metric("False alarms", COUNT, LOW, "boxes that match nothing; a duplicate is not one"),
}
# Where matching is by distance, MOTP changes its meaning and its direction.
BY_DISTANCE = {"motp": Metric("MOTP", ".4g", LOW, "mean distance of the matches; 0 is perfect")}
# fmt: on
