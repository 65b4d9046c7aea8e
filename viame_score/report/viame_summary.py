"""The text that `score` prints. Scripts search it, so its lines have `viame score`'s labels."""

from collections.abc import Iterator, Mapping
from typing import Any

from viame_score.report.terminal import printable

# Each section's labels, by their keys in `metrics.json`.
# fmt: off
_SECTIONS = {
    "Dataset Statistics": {
        "total_frames": "Total frames", "total_gt_objects": "Ground truth objects",
        "total_computed": "Computed detections", "total_gt_tracks": "Ground truth tracks",
        "total_computed_tracks": "Computed tracks",
    },
    "Detection Metrics": {
        "true_positives": "True Positives", "false_positives": "False Positives",
        "false_negatives": "False Negatives", "precision": "Precision", "recall": "Recall",
        "f1_score": "F1 Score", "average_precision": "Average Precision", "ap_any": "AP@any",
        "ap50": "AP@50", "ap75": "AP@75", "ap50_95": "AP@50:95",
    },
    "Localization Quality": {
        "mean_iou": "Mean IoU", "median_iou": "Median IoU",
        "mean_center_distance": "Mean Center Distance", "mean_size_error": "Mean Size Error",
    },
    "MOT Tracking Metrics": {
        "mota": "MOTA", "motp": "MOTP", "idf1": "IDF1", "idp": "ID Precision", "idr": "ID Recall",
        "id_switches": "ID Switches", "fragmentations": "Fragmentations",
        "mostly_tracked": "Mostly Tracked", "partially_tracked": "Partially Tracked",
        "mostly_lost": "Mostly Lost", "faf": "False Alarms/Frame",
    },
    "HOTA Metrics": {"hota": "HOTA", "deta": "DetA", "assa": "AssA", "loca": "LocA"},
    "KWANT-style Metrics": {"track_pd": "Track Pd"},
    "Track Quality": {
        "avg_track_length": "Avg Track Length", "avg_gt_track_length": "Avg GT Track Length",
    },
    "Segmentation": {
        "polygon_pairs": "Polygon Pairs", "mean_polygon_iou": "Mean Polygon IoU",
        "median_polygon_iou": "Median Polygon IoU",
    },
    "Keypoints and Lengths": {
        "keypoint_pairs": "Keypoint Pairs", "head_mean_error": "Head Mean Error",
        "tail_mean_error": "Tail Mean Error", "head_pck": "Head PCK", "tail_pck": "Tail PCK",
        "keypoint_pck": "Keypoint PCK", "length_pairs": "Length Pairs", "length_mae": "Length MAE",
        "length_mape": "Length MAPE", "length_rmse": "Length RMSE", "length_bias": "Length Bias",
    },
    "Classification": {
        "classification_accuracy": "Classification Acc", "mean_ap": "Mean AP (per-class)",
    },
}
_PER_CLASS = {
    "true_positives": "TP", "false_positives": "FP", "false_negatives": "FN",
    "precision": "Precision", "recall": "Recall", "f1_score": "F1", "ap_any": "AP@any",
    "ap50": "AP50", "ap75": "AP75", "ap50_95": "AP[.5:.95]",
}
# fmt: on


def text(metrics: Mapping[str, Any]) -> str:
    """The summary of `metrics`, which is the content of `metrics.json`."""
    sections = {title: list(_labelled(metrics, labels)) for title, labels in _SECTIONS.items()}
    sections["Per-Class Metrics"] = _per_class(metrics.get("per_class", {}))
    sections["Threshold Sweep"] = list(_best(metrics.get("sweep", {}).get("curves", {})))
    sections["Notes"] = [f"  {printable(note)}" for note in metrics["notes"]]  # DIVE keeps stdout
    blocks = ["\n".join([f"--- {title} ---", *lines]) for title, lines in sections.items() if lines]
    return "\n\n".join([*blocks, printable(metrics["signature"])]) + "\n"


def _labelled(metrics: Mapping[str, Any], labels: Mapping[str, str]) -> Iterator[str]:
    for key, label in labels.items():
        is_moot = metrics.get(key) is None or (key.endswith("_pairs") and not metrics[key])
        if not is_moot:
            yield f"  {label + ':':<24}{_number(metrics[key])}"


def _per_class(classes: Mapping[str, Mapping[str, Any]]) -> list[str]:
    if not classes:
        return []
    rows = [("Class", list(_PER_CLASS.values()))]
    rows += [(name, [_number(row[key]) for key in _PER_CLASS]) for name, row in classes.items()]
    width = max(len(name) for name, _ in rows)
    return [
        printable(name).ljust(width) + "".join(f"{cell:>11}" for cell in cells)
        for name, cells in rows
    ]


def _best(curves: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    for name, curve in curves.items():
        best = {key: _number(value) for key, value in curve["best"].items()}
        yield (
            f"  {printable(name)}: IDF1 {best['idf1']} @ {best['idf1_thresh']},"
            f"  MOTA {best['mota']} @ {best['mota_thresh']}"
        )


def _number(value: float | None) -> str:
    if value is None:
        return "n/a"
    return f"{value:.4f}" if isinstance(value, float) else str(value)
