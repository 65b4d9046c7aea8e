import pandas as pd
from matplotlib.figure import Figure

from tests.helpers import results, row, write
from viame_score import report, score
from viame_score.report import plots

LONG = "Lutjanus campechanus juvenile with a very long descriptive name indeed"


def test_tables_fit_80_columns_and_keep_whole_names():
    rows = [row(1, pairs=f"{LONG},1"), row(2, 1, pairs="\x1b[31mred,1")]
    text = report.to_text(results(["prc", "mot"], rows, rows, per_class=True))
    assert max(map(len, text.splitlines())) <= 80
    assert all(word in text for word in LONG.split())
    assert "\x1b" not in text


def test_metrics_csv_has_each_method_and_class_and_the_mean():
    truth = write("t.csv", [row(1), row(2, 1, pairs="ray,1")])
    report.write(score([write("old.csv", row()), write("new.csv", "")], truth, "prc"), "out")
    assert pd.read_csv("out/metrics.csv").iloc[:, :3].to_dict("list") == {
        "Method": ["old"] * 3 + ["new"] * 3,
        "Class": ["cod", "ray", "(mean)"] * 2,
        "Detection AP": [1, 0, 0.5, 0, 0, 0],
    }


def test_the_pr_plot_names_every_class_as_plain_text():
    rows = [row(1, pairs="_x,1"), row(2, 1, pairs=r"$\x$,1")]
    ax = plots.pr_curves(results("prc", rows[:1], rows), ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [
        r"$\x$ (AP50 0.000, max F1 0.000)",
        "_x (AP50 1.000, max F1 1.000)",
    ]
    assert ax.get_title() == "c: mAP50 0.500"


def test_fifty_classes_each_look_different():
    rows = [row(i, i, pairs=f"c{i},1") for i in range(50)]
    ax = plots.pr_curves(results("prc", rows, rows), ax=Figure().subplots())
    assert len({(line.get_color(), line.get_marker()) for line in ax.lines}) == 50


def test_the_matrix_has_truth_in_rows():
    found = results("prc", [row(pairs="ray,1")], [row()])
    ax = plots.confusion_matrix(found, ax=Figure().subplots())
    assert [label.get_text() for label in ax.get_yticklabels()] == ["cod", "ray", "(none)"]
    assert ax.images[0].get_array().tolist() == [[0, 1, 0], [0, 0, 0], [0, 0, 0]]
