"""`score`. The expected values are worked by hand, and `viame score` 0.23.5 gives them too."""

import json
from pathlib import Path

import pandas as pd
import pytest

from tests.helpers import DETECTIONS, GROUNDTRUTH, assert_includes, row, run, write
from viame_score import Settings, score

TRUTH = [
    row(1, 0, 0, "cod,1,(kp) head 0 5,(kp) tail 10 5,(poly) 0 0 10 0 10 10", length=100),
    row(1, 1, 0, length=100),
    row(2, 1, 50, "hake,1"),
    row(3, 3, 50, "hake,1"),
]
COMPUTED = [
    row(7, 0, 0, "cod,0.9,(kp) head 0 7,(kp) tail 10 5.5,(poly) 0 0 10 0 10 5", length=110),
    row(7, 1, 0, "cod,0.9", box=(0, 0, 10, 8), length=110),
    row(8, 1, 100, "hake,0.4"),
    row(9, 3, 0, "ling,0.6", box=(50, 0, 60, 6)),
    row(9, 5, 50, "ling,0.6"),
]


def metrics(*words, computed=COMPUTED, truth=TRUTH):
    write("computed/seq_000.csv", computed)
    write("truth/seq_000.csv", truth)
    done = run("score", "-c", "computed", "-t", "truth", "-o", "m.json", *words)
    assert done.exit_code == 0, done.stderr
    return json.loads(Path("m.json").read_text())


def test_the_metrics_under_viames_names():
    found = metrics("--per-class", "--input-format", "auto", "--input-ext", ".csv")
    expected = {
        "true_positives": 3,
        "false_discovery_rate": 2 / 5,
        "miss_rate": 1 / 4,
        "classification_accuracy": 2 / 3,
        "mean_iou": (1 + 0.8 + 0.6) / 3,
        "median_iou": 0.8,
        "mean_center_distance": (0 + 1 + 2) / 3,
        "mean_size_error": (0 + 0.2 + 0.4) / 3,
        "polygon_pairs": 1,
        "mean_polygon_iou": 0.5,
        "keypoint_pairs": 1,
        "head_mean_error": 2,
        "head_pck": 0,
        "tail_pck": 1,
        "length_pairs": 2,
        "total_frames": 4,
        "faf": 0.5,
        "mota": 0.25,
        "track_pd": 2 / 3,
        "ml_ratio": 1 / 3,
        "avg_track_length": 5 / 3,
        "avg_gt_track_length": 4 / 3,
    }
    assert_includes(found, expected)
    assert_includes(found["per_class"]["cod"], {"ap_any": 1, "ap75": 1, "total_computed": 2})
    assert found["confusion_matrix"]["matrix"][1] == [0, 0, 1, 1]
    assert not {"mcc", "track_fa", "avg_track_purity", "pr_curve"} & found.keys()
    assert metrics("--keypoint-threshold", 0.2)["head_pck"] == 1


def test_curves_and_matches():
    found = metrics("--json-curves", "--output-matches", "matches.json")
    assert [(p["tp"], p["fp"]) for p in found["pr_curve"]["points"]] == [(2, 0), (3, 1), (3, 2)]
    assert found["roc_curve"]["mean_pd"] == 0.6875
    assert json.loads(Path("matches.json").read_text())["rows"][1:4] == [
        [0, 1, "tp", 7, 1, 0.8, 0.9, "cod", "cod"],
        [0, 1, "fp", 8, -1, 0, 0.4, "hake", ""],
        [0, 1, "fn", -1, 2, 0, 0, "", "hake"],
    ]


def test_no_tracking_takes_ids_that_are_no_tracks():
    found = metrics("--no-tracking", "--output-matches", "x.json", computed=[row(), row(x=30)])
    assert (found["false_positives"], "mota" in found) == (1, False)


def test_the_sweeps_curves_are_the_scores_at_each_threshold():
    words = ["--per-class", "--sweep-thresholds", "--sweep-interval", 4, "--output-sweep", "s"]
    curves = metrics(*words, computed=DETECTIONS.read_text(), truth=GROUNDTRUTH.read_text())
    curves = curves["sweep"]["curves"]
    method = score(
        DETECTIONS, GROUNDTRUTH, ["mot", "hota"], Settings(threshold=0.5, per_class=True)
    )
    mot, hota = (method.methods[0][mode] for mode in ("mot", "hota"))
    assert curves["overall"]["hota"][2] == pytest.approx(hota.overall["hota"])
    assert curves["cod"]["idf1"][2] == pytest.approx(mot.classes.loc["cod", "idf1"])
    assert curves["cod"]["best"]["idf1"] >= max(curves["cod"]["idf1"])
    assert list(pd.read_csv("s/sweep_curves.csv"))[:3] == ["# class", "threshold", "precision"]


def test_a_sweep_without_classes_gives_only_the_default():
    found = metrics("--sweep-thresholds", "--sweep-interval", 2, "--output-sweep", "s")
    assert found["sweep"]["curves"]["default"]["false_positives"] == [2, 1]
    assert json.loads(Path("s/dive.config.json").read_text()) == {
        "confidenceFilters": {"default": 0.5}
    }


@pytest.mark.parametrize(("computed", "truth"), [(COMPUTED, TRUTH), ("", TRUTH), (COMPUTED, "")])
def test_every_file_is_written(computed, truth):
    names = ["summary", "matches", "pr-csv", "conf-csv", "roc-csv", "plots", "sweep"]
    words = [word for name in names for word in (f"--output-{name}", name)]
    words += ["--per-class", "--json-curves", "--sweep-thresholds", "--sweep-interval", 2]
    metrics(*words, computed=computed, truth=truth)
    assert all(Path(name).exists() for name in [*names, "plots/pr_curve_overall.png"])
    assert Path("conf-csv").read_text().startswith("gt_class,cod,hake,")


def test_the_sweep_writes_into_the_working_folder_and_stays_above_conf():
    found = metrics("--sweep-thresholds", "--sweep-interval", 4, "--conf", 0.7)
    assert found["sweep"]["curves"]["default"]["true_positives"] == [2, 2, 2, 2]
    assert json.loads(Path("dive.config.json").read_text())["confidenceFilters"]["default"] >= 0.7


def test_the_sweep_leaves_a_filter_that_is_not_ours():
    write("dive.config.json", "{}")
    done = run("score", DETECTIONS, GROUNDTRUTH, "--sweep-thresholds", "--sweep-interval", 2)
    assert (done.exit_code, Path("dive.config.json").read_text().strip()) == (2, "{}")


def test_empty_values_and_switches_with_values():
    words = ["--labels", "", "--list=", "--output-plots", "", "--defaultlabel", ""]
    found = metrics(*words, "--per-class=true", "--no-tracking=false")
    assert (found["config"]["per_class"], found["config"]["tracking"]) == (True, True)


def test_the_summary_has_viames_labels():
    metrics("--per-class", "--output-summary", "s.txt")
    lines = [" ".join(line.split()) for line in Path("s.txt").read_text().splitlines()]
    assert {"True Positives: 3", "Recall: 0.7500", "F1 Score: 0.6667", "MOTA: 0.2500"} <= {*lines}
    assert any(line.startswith("cod 2 0 0 1.0000") for line in lines)


def test_each_class_has_a_curve_under_viames_name():
    rows = [row(1, 0, 0, "Skate/ray (sp.),1")]
    metrics("--output-plots", "p", computed=rows, truth=rows)
    assert Path("p/pr_curve_Skate_ray_(sp.).csv").exists()


def test_a_sweeps_files_neither_hide_their_folder_nor_join_its_sequences():
    write("survey/site/a.csv", TRUTH)
    words = ["--sweep-thresholds", "--sweep-interval", 2, "--output-sweep", "survey/site"]
    metrics(*words)
    assert score("survey", "survey", "prc").methods[0]["detection"].overall["tp"] == len(TRUTH)


STEADY = [row(1, frame) for frame in range(7)]


@pytest.mark.parametrize(
    ("computed", "truth", "hits", "false_alarms", "note"),
    [
        (STEADY, STEADY[::2], 4, 3, "--all-frames"),
        (["# metadata,fps: 10\n", *STEADY], ["# metadata,fps: 5\n", *STEADY[:4]], 4, 0, "time"),
        ([row(image="a.png")], [row(image="b.png")], 1, 0, "as with --align frame"),
        ([row(image="a.png"), row(1, 1)], [row(image="a.png")], 1, 1, "as with --align frame"),
    ],
)
def test_it_goes_on_where_only_an_option_would_help(computed, truth, hits, false_alarms, note):
    found = metrics("--keypoint-threshold", 0, computed=computed, truth=truth)
    assert (found["true_positives"], found["false_positives"]) == (hits, false_alarms)
    assert note in " ".join(found["notes"])
    assert run("prc", "computed", "truth").exit_code == 2


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (" \n", {"a": 1, "b": 1, "c": 1}),
        ("a: b\nc: b\n", {"a": 1, "c": 2}),
        ("a: b\nb: c\n", {"a": 1, "b": 2}),
        ("b: c\na: b\n", {"a": 2, "b": 1}),
    ],
)
def test_blank_repeated_and_chained_synonyms(labels, expected):
    rows = [row(i, x=20 * i, pairs=f"{name},1") for i, name in enumerate("abc")]
    found = metrics("--per-class", "--labels", write("l.txt", labels), computed=rows, truth=rows)
    assert {name: values["total_gt"] for name, values in found["per_class"].items()} == expected
    assert "l.txt" in " ".join(found["notes"])


def test_a_class_without_truth_has_a_best_threshold_above_its_scores():
    best = metrics("--per-class", "--sweep-thresholds")["sweep"]["curves"]["ling"]["best"]
    assert (best["idf1_thresh"], best["mota_thresh"]) == (0.601, 0.601)
