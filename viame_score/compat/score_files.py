"""The files of `viame score` besides `metrics.json`: matches, curves, plots and the sweep."""

import json
import re
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from viame_score.compat import metrics_json
from viame_score.compat.fit import FitScores
from viame_score.core.names import EVERYTHING
from viame_score.core.outputs import Files, file_names
from viame_score.core.results import Method, Results
from viame_score.formats.survey import dive_config
from viame_score.report.charts import Axis, Chart, Series
from viame_score.report.modes.detection import pr_chart
from viame_score.report.spreadsheet import BYTE_ORDER_MARK, UNDEFINED, to_csv
lazy from viame_score.report import matrix, png


def matches_json(method: Method) -> str:
    """A row for each match, false alarm and miss. Sequences go by their number."""
    boxes = method.listing("matches")
    sequences = sorted(method.listings["matches"].sequences)
    boxes["sequence"] = pd.Index(sequences).get_indexer(boxes["sequence"])
    boxes["frame"] = boxes["frame"].fillna(-1).astype(np.int64)
    is_true = boxes["side"] == "truth"
    is_listed = ~is_true | boxes["partner"].isna()  # a match is listed once, by its computed box
    boxes = boxes.assign(is_true=is_true)[is_listed].sort_values(["sequence", "frame", "is_true"])
    is_true, name = boxes["is_true"], boxes["class"].astype(object)
    partner_name = boxes["partner_class"].astype(object).fillna("")
    columns = {
        "sequence": boxes["sequence"],
        "frame": boxes["frame"],
        "status": np.select([is_true, boxes["partner"].isna()], ["fn", "fp"], "tp"),
        "computed_id": np.where(is_true, -1, boxes["track"]),
        "gt_id": np.where(
            is_true, boxes["track"], boxes["partner"].to_numpy(np.int64, na_value=-1)
        ),
        "iou": boxes["overlap"].fillna(0),
        "confidence": boxes["score"].fillna(0),
        "computed_class": np.where(is_true, "", name),
        "gt_class": np.where(is_true, name, partner_name),
    }
    names = [method.of_kind(FitScores).frame_names[sequence] for sequence in sequences]
    content = {
        "columns": list(columns),
        "sequences": sequences,
        "frame_names": [[n, *named] for n, frames in enumerate(names) for named in frames.items()],
        "rows": list(zip(*(column.tolist() for column in columns.values()), strict=True)),
    }
    return json.dumps(content) + "\n"


def pr_csv(method: Method, name: str = EVERYTHING) -> bytes:
    peaks = metrics_json.pr_peaks(method, name).items()
    comment = ",".join(f"{key}={UNDEFINED if value is None else value}" for key, value in peaks)
    return f"# {comment}\n".encode() + to_csv(metrics_json.pr_points(method, name))


def confusion_csv(method: Method) -> bytes:
    return to_csv(metrics_json.confusion_table(method).reset_index(allow_duplicates=True))


def roc_csv(method: Method) -> bytes:
    return to_csv(metrics_json.roc_points(method))


def plot_files(results: Results) -> Files:
    """The curves and the confusion matrix, as tables and as pictures."""
    method = results.methods[0]
    yield Path("pr_curve_overall.csv"), pr_csv(method)
    yield Path("roc_curve_overall.csv"), roc_csv(method)
    yield Path("confusion_matrix.csv"), confusion_csv(method)
    for name, stem in _curve_stems(metrics_json.classes_with_truth(method)).items():
        yield Path(f"pr_curve_{stem}.csv"), pr_csv(method, name)
    title = f"{method.name}: found, whatever the class"
    points = metrics_json.pr_points(method, EVERYTHING)
    _, alarms, recall = metrics_json.roc_points(method).to_numpy().T
    across = Axis.fitted("False alarms for each frame", alarms)
    charts = {
        "pr_curve_overall": Chart(
            title,
            Axis("Recall"),
            Axis("Precision"),
            [Series("", points["recall"], points["precision"])],
        ),
        "roc_curve_overall": Chart(title, across, Axis("Recall"), [Series("", alarms, recall)]),
        "pr_curves_per_class": pr_chart(results, None),
    }
    for name, chart in charts.items():
        yield Path(f"{name}.png"), png.sheet(partial(png.draw, chart, results.signature))
    size = matrix.size_for(len(method.detection.confusion) - 1)
    picture = png.sheet(partial(matrix.draw, results, 0, None), size=size)
    yield Path("confusion_matrix.png"), picture
    yield Path("confusion_matrix_normalized.png"), picture  # ours is shaded by share of the row


def _curve_stems(names: list[str]) -> dict[str, str]:
    """Each class's name in a file name: VIAME's spelling, if no other class has taken it.

    >>> _curve_stems(["Skate/ray (sp.)", "sea lion", "overall"]).values()
    dict_values(['Skate_ray_(sp.)', 'sea_lion', 'overall_class'])
    """
    wanted = {name: re.sub(r"[ /\\]", "_", name) for name in names}
    wanted = {name: "overall_class" if name == "overall" else stem for name, stem in wanted.items()}
    uses = Counter(wanted.values())
    wanted = {name: stem if uses[stem] == 1 else name for name, stem in wanted.items()}
    safe = file_names(["overall", *wanted.values()])
    return {name: safe[stem] for name, stem in wanted.items()}


def sweep_files(swept: Results) -> Files:
    """The best thresholds, the curves and DIVE's filter."""

    def with_class(table: pd.DataFrame, *index: str) -> bytes:
        # Its readers take a leading # for the header, so no byte-order mark may come first.
        return to_csv(table.rename_axis(["# class", *index]).reset_index()).removeprefix(
            BYTE_ORDER_MARK
        )

    curves = pd.concat(metrics_json.sweep_curves(swept))
    first = ["precision", "recall", "f1_score", "true_positives", "false_positives"]
    first += ["false_negatives"]
    yield Path("class_metrics.csv"), with_class(metrics_json.sweep_best(swept))
    yield (
        Path("sweep_curves.csv"),
        with_class(curves[[*first, *metrics_json.FOLLOWING]], "threshold"),
    )
    if (filters := swept.methods[0].sweep.filters) is not None:
        wanted = filters if swept.settings.per_class else {"default": filters["default"]}
        yield Path("dive.config.json"), dive_config.write(wanted)
