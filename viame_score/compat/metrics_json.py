"""Our results under the names and in the layout of `viame score`'s `metrics.json`."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from viame_score.compat.fit import FitScores
from viame_score.compat.grid import GridScores
from viame_score.core.names import EVERYTHING
from viame_score.core.results import Method, Results, nested, records
from viame_score.core.tally import ratio
from viame_score.report.terminal import printable

BACKGROUND = "background"
# Its keys, and ours.
FINDING = {
    "true_positives": "tp",
    "false_positives": "fp",
    "false_negatives": "fn",
    "precision": "precision",
    "recall": "recall",
    "f1_score": "f1",
}
_DETECTION = FINDING | {
    "average_precision": "ap",
    "mean_ap": "map",
    "classification_accuracy": "top1",
    "keypoint_mean_error": "keypoint_error",
    **{key: key for key in ("length_mae", "length_mape", "length_rmse", "length_bias")},
    "keypoint_pck": "keypoint_pck",
}
FOLLOWING = {
    **{key: key for key in ("mota", "motp", "idf1", "hota", "deta", "assa")},
    "id_switches": "num_switches",
    "fragmentations": "num_fragmentations",
    "mostly_tracked": "mostly_tracked",
    "mostly_lost": "mostly_lost",
}
_TRACKING = FOLLOWING | {
    **{key: key for key in ("idp", "idr", "loca", "partially_tracked", "track_pd")},
    **{key: key for key in ("num_transfer", "num_ascend", "num_migrate")},
    "total_gt_tracks": "num_unique_objects",
}
BEST = ["idf1", "idf1_thresh", "mota", "mota_thresh"]


def metrics(results: Results, swept: Results | None, has_curves: bool) -> dict[str, Any]:
    """The content of `metrics.json`."""
    method, settings = results.methods[0], results.settings
    content = _detection(method) | (_tracking(method) if "mot" in results.keys else {})
    content["config"] = {
        "iou_threshold": settings.iou_thresh,
        "confidence_threshold": settings.threshold,
        "match_mode": "box" if settings.match == "iou" else settings.match,
        "keypoint_threshold": settings.keypoint_threshold,
        "per_class": settings.per_class,
        "tracking": "mot" in results.keys,
        "top_class": settings.top_class,
        "aux_confidence": settings.aux_confidence,
    }
    if swept:
        content["sweep"] = {"interval": settings.sweep_interval, "curves": _sweep(swept)}
    if settings.per_class:
        content["per_class"] = nested(_per_class(method))
    content["confusion_matrix"] = _confusion(confusion_table(method))
    if has_curves:
        content["pr_curve"] = _pr_curve(method, EVERYTHING)
        content["roc_curve"] = _roc_curve(roc_points(method))
    if has_curves and settings.per_class:
        names = classes_with_truth(method)
        content["per_class_pr_curves"] = {name: _pr_curve(method, name) for name in names}
    return content | {"signature": results.signature, "notes": results.notes}


def _detection(method: Method) -> dict[str, Any]:
    ours = method.detection.overall
    true, computed = ours["tp"] + ours["fn"], ours["tp"] + ours["fp"]
    return {
        **{key: ours[name] for key, name in _DETECTION.items()},
        "false_discovery_rate": _share(ours["fp"], computed),
        "miss_rate": _share(ours["fn"], true),
        "total_gt_objects": true,
        "total_computed": computed,
        **method["fit"].overall,
    }


def _tracking(method: Method) -> dict[str, Any]:
    ours = method.mot.overall | method.hota.overall | method.kwant.overall
    sums, animals = method.kwant.totals, ours["num_unique_objects"]
    tracks = int(sums["computed_tracks"][-1])
    return {
        **{key: ours[name] for key, name in _TRACKING.items()},
        "mt_ratio": _share(ours["mostly_tracked"], animals),
        "pt_ratio": _share(ours["partially_tracked"], animals),
        "ml_ratio": _share(ours["mostly_lost"], animals),
        "faf": _share(ours["num_false_positives"], method["fit"].overall["total_frames"]),
        "total_computed_tracks": tracks,
        "avg_track_length": _share(int(sums["computed"][-1]), tracks),
        "avg_gt_track_length": _share(ours["num_objects"], animals),
    }


def _per_class(method: Method) -> pd.DataFrame:
    ours = method.detection.classes
    table = _renamed(ours, FINDING | {"average_precision": "ap"}).join(method["fit"].classes)
    return table.assign(total_gt=ours["tp"] + ours["fn"], total_computed=ours["tp"] + ours["fp"])


def classes_with_truth(method: Method) -> list[str]:
    table = method.detection.classes
    return list(table.index[table["tp"] + table["fn"] > 0])


def confusion_table(method: Method) -> pd.DataFrame:
    """The confusion matrix, with the background as its last row and column."""
    table = method.detection.confusion
    names = [*table.index[:-1], BACKGROUND]
    return pd.DataFrame(table.to_numpy(), pd.Index(names, name="gt_class"), names)


def _confusion(table: pd.DataFrame) -> dict[str, Any]:
    counts = table.to_numpy()
    true = counts.sum(axis=1)
    shares = counts / np.maximum(true, 1)[:, None]
    named = zip(table.index[:-1], shares.diagonal().tolist(), true, strict=False)
    return {
        "class_names": list(table.index),
        "matrix": counts.tolist(),
        "normalized_matrix": shares.tolist(),
        "per_class_accuracy": {name: share for name, share, boxes in named if boxes},
    }


def pr_peaks(method: Method, name: str) -> dict[str, Any]:
    """A class's AP, best F1 and the threshold of that."""
    ours = _row(method, name)
    keys = {"average_precision": "ap", "max_f1": "max_f1", "best_threshold": "max_f1_threshold"}
    return {key: ours[our_key] for key, our_key in keys.items()}


def pr_points(method: Method, name: str) -> pd.DataFrame:
    """A class's precision-recall curve, with a row for each distinct score."""
    ours = _row(method, name)
    true = ours["tp"] + ours["fn"]
    confidence, totals = method.of_kind(FitScores).steps[name].running_totals()
    hits, kept = totals.T
    return pd.DataFrame(
        {
            "confidence": confidence,
            "recall": hits / (true or np.nan),
            "precision": hits / kept,
            "f1": 2 * hits / (kept + true),
            "tp": hits,
            "fp": kept - hits,
            "fn": true - hits,
        }
    )


def _pr_curve(method: Method, name: str) -> dict[str, Any]:
    return pr_peaks(method, name) | {"points": records(pr_points(method, name))}


def roc_points(method: Method) -> pd.DataFrame:
    """Recall against false alarms per frame. The first point keeps nothing."""
    points, frames = pr_points(method, EVERYTHING), method["fit"].overall["total_frames"]
    return pd.DataFrame(
        {
            "confidence": np.append(np.inf, points["confidence"]),
            "false_alarms_per_frame": np.append(0, points["fp"] / max(frames, 1)),
            "true_positive_rate": np.append(0, points["recall"]),
        }
    )


def _roc_curve(points: pd.DataFrame) -> dict[str, Any]:
    """`mean_pd` is the curve's mean height, or its end if it has no false alarm."""
    _, alarms, found = points.to_numpy().T
    area = (np.diff(alarms) * (found[1:] + found[:-1]) / 2).sum()
    mean = float(ratio(area, alarms[-1]) if alarms[-1] else found[-1])
    return {
        "mean_pd": None if np.isnan(mean) else mean,
        "max_false_alarms_per_frame": float(alarms[-1]),
        "points": records(points.replace(np.inf, np.nan)),
    }


def sweep_curves(swept: Results) -> dict[str, pd.DataFrame]:
    """The metrics at each threshold, by class.

    All classes together are "overall", or "default" if they are the only curve.
    """
    curves = dict(swept.methods[0].of_kind(GridScores).curves)
    together = "overall" if swept.settings.per_class else "default"
    if together in curves:  # a real class has that name
        curves[f'"{together}"'] = curves.pop(together)
    curves[together] = curves.pop(EVERYTHING)
    return {name: _renamed(curve, FINDING | FOLLOWING) for name, curve in curves.items()}


def sweep_best(swept: Results) -> pd.DataFrame:
    """Each class's best thresholds, among all its scores."""
    scores = swept.methods[0].sweep
    # DIVE takes an undefined threshold for 0, which would keep all of a class that has no truth.
    keeping_nothing = pd.Series(scores.keeping_nothing, dtype=float)
    table = scores.classes[BEST].fillna(dict.fromkeys(BEST[1::2], keeping_nothing))
    return table if swept.settings.per_class else table.set_axis(["default"] * len(table))


def _sweep(swept: Results) -> dict[str, Any]:
    exact, content = nested(sweep_best(swept)), {}
    for name, curve in sweep_curves(swept).items():
        columns = curve.astype(object).where(curve.notna(), None).to_dict("list")
        best = exact.get(name) or _best_on_grid(curve)
        content[name] = {"best": best, "thresholds": curve.index.tolist(), **columns}
    return content


def _best_on_grid(curve: pd.DataFrame) -> dict[str, float | None]:
    best: dict[str, float | None] = dict.fromkeys(BEST)
    for key in ("idf1", "mota"):
        if curve[key].notna().any():
            best |= {key: float(curve[key].max()), f"{key}_thresh": float(curve[key].idxmax())}
    return best


def _row(method: Method, name: str) -> dict[str, Any]:
    scores = method.detection
    return scores.overall if name == EVERYTHING else records(scores.classes.loc[[name]])[0]


def _renamed(table: pd.DataFrame, keys: dict[str, str]) -> pd.DataFrame:
    return table[list(keys.values())].set_axis(list(keys), axis=1)


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None


# The text that `score` prints. Scripts search it, so its lines have `viame score`'s labels.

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


def summary_text(metrics: Mapping[str, Any]) -> str:
    """The printed summary of the content of `metrics.json`."""
    sections = {title: list(_labelled(metrics, labels)) for title, labels in _SECTIONS.items()}
    sections["Per-Class Metrics"] = _per_class_lines(metrics.get("per_class", {}))
    sections["Threshold Sweep"] = list(_best(metrics.get("sweep", {}).get("curves", {})))
    sections["Notes"] = [f"  {printable(note)}" for note in metrics["notes"]]  # DIVE keeps stdout
    blocks = ["\n".join([f"--- {title} ---", *lines]) for title, lines in sections.items() if lines]
    return "\n\n".join([*blocks, printable(metrics["signature"])]) + "\n"


def _labelled(metrics: Mapping[str, Any], labels: Mapping[str, str]) -> Iterator[str]:
    for key, label in labels.items():
        is_moot = metrics.get(key) is None or (key.endswith("_pairs") and not metrics[key])
        if not is_moot:
            yield f"  {label + ':':<24}{_number(metrics[key])}"


def _per_class_lines(classes: Mapping[str, Mapping[str, Any]]) -> list[str]:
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
