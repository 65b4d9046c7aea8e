"""The values that settings may take."""

from typing import Literal, get_args

from viame_score.core.formats import COUNT_TABLE, FORMATS

FilterBy = Literal["track", "row"]
Match = Literal["auto", "iou", "polygon", "cover", "distance", "frame"]
Align = Literal["auto", "name", "frame", "time"]
Unpaired = Literal["error", "empty", "skip"]
Survey = Literal["stills", "video"]
VideoStatistic = Literal["maxn", "individuals", "mean"]
MergeCounts = Literal["sum", "max"]
Engine = Literal["auto", "builtin", "stock", "kwant"]
Estimator = Literal["min", "avg", "avg_minus_1p", "idf1", "mota", "f1", "count", "total", "none"]

CHOICES: dict[str, tuple[str, ...]] = {
    "match": get_args(Match),
    "filter_by": get_args(FilterBy),
    "align": get_args(Align),
    "unpaired": get_args(Unpaired),
    "survey": get_args(Survey),
    "statistic": get_args(VideoStatistic),
    "merge_counts": get_args(MergeCounts),
    "engine": get_args(Engine),
    "filter_estimator": get_args(Estimator),
    "input_format": tuple(FORMATS),
    "computed_format": (*FORMATS, COUNT_TABLE),
    "truth_format": (*FORMATS, COUNT_TABLE),
}
COLUMNS = (
    "image", "video", "frame", "left", "top", "right", "bottom", "x", "y", "cx", "cy", "width",
    "height", "class", "genus", "family", "score", "track", "length", "folder", "count",
    "image_width", "image_height", "fps", "crowd", "angle", "time",
)  # fmt: skip
SWITCHES = (
    "per_class", "top_class", "ignore_classes", "aux_confidence", "track_detections", "all_frames",
    "truth_frames_only", "as_given", "detection_mode", "cache_only", "force", "all_files",
)  # fmt: skip
