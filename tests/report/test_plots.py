"""The data that each plot draws, on scenes small enough to work by hand."""

from pathlib import Path

import pytest
from matplotlib.figure import Figure

from tests.helpers import results, row, write
from viame_score import report, score
from viame_score.report import plots

# Of four cod, the first and third best boxes each find one, and the second is false.
TRUTH = [row(i, x=50 * i) for i in range(4)]
COMPUTED = [row(1, pairs="cod,0.9"), row(2, x=500, pairs="cod,0.7"), row(3, x=50, pairs="cod,0.5")]


def draw(plot, found, **options):
    return plot(found, ax=Figure().subplots(), **options)


def labels(ax):
    return ax.get_xlabel(), ax.get_ylabel()


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_pr_is_the_envelope_of_precision_against_recall():
    ax = draw(plots.pr_curves, results("prc", COMPUTED, TRUTH))
    assert ax.lines[0].get_xydata().tolist() == [[0, 1], [0.25, 1], [0.5, 2 / 3]]
    assert ax.lines[0].get_drawstyle() == "steps-pre"
    assert labels(ax) == ("Recall", "Precision")
    assert legend(ax) == ["cod (AP50 0.422, max F1 0.571)"]  # (26 + 25 * 2/3) / 101, and 4/7


def test_each_legend_entry_belongs_to_its_curve():
    paths = [write("good.csv", TRUTH), write("poor.csv", TRUTH[:1])]
    ax = draw(plots.pr_curves, score(paths, write("t.csv", TRUTH), "prc"))
    reach = {line.get_color(): line.get_xdata().max() for line in ax.lines}
    handles = ax.get_legend().legend_handles
    named = {text[:4]: reach[h.get_color()] for text, h in zip(legend(ax), handles, strict=True)}
    assert named == {"good": 1, "poor": 0.25}


def test_maxn_is_computed_against_true():
    for name, rows in {"c/a": COMPUTED, "t/a": TRUTH, "c/b": TRUTH[:2], "t/b": []}.items():
        write(f"{name}.csv", rows)
    ax = draw(plots.count_scatter, score("c", "t", "counts"))
    assert ax.collections[0].get_offsets().tolist() == [[0, 2], [4, 3]]
    assert labels(ax) == ("True MaxN", "Computed MaxN")
    assert ax.lines[0].get_xdata().tolist() == ax.lines[0].get_ydata().tolist()
    assert legend(ax) == ["cod (bias +0.50)"]


@pytest.mark.parametrize(
    ("metric", "label", "values", "best"),
    [
        ("idf1", "IDF1", [0, 2 / 5, 2 / 6, 4 / 7], [0, 4 / 7]),
        ("mota", "MOTA", [0, 1 / 4, 0, 1 / 4], [0, 1 / 4]),
        ("count_error", "Count error", [4, 3, 2, 1], [0, 1]),
    ],
)
def test_the_sweep_is_a_measure_against_the_threshold(metric, label, values, best):
    found = results("sweep", COMPUTED, TRUTH, filter_estimator="count")
    ax = draw(plots.sweep_curves, found, metric=metric)
    curve, peak = ax.lines
    assert curve.get_xdata().tolist() == [0.901, 0.9, 0.7, 0.5, 0]
    assert curve.get_ydata().tolist() == [*values, values[-1]]
    assert curve.get_drawstyle() == "steps-post"
    assert peak.get_xydata().tolist() == [best]
    assert labels(ax) == ("Threshold", label)


def test_roc_is_pd_against_false_alarms():
    ax = draw(plots.roc_curves, results("roc", COMPUTED, TRUTH))
    assert ax.lines[0].get_xydata().tolist() == [[0, 0], [0, 0.25], [1, 0.25], [1, 0.5]]
    assert labels(ax) == ("False alarms (count)", "Probability of detection (Pd)")


def test_the_matrix_has_each_count_in_its_cell():
    ax = draw(plots.confusion_matrix, results("prc", COMPUTED[:2], TRUTH))
    cells = {text.get_position(): text.get_text() for text in ax.texts if text.get_text().isdigit()}
    assert cells == {(0, 0): "1", (1, 0): "3", (0, 1): "1"}  # x is computed, and y is truth
    assert labels(ax) == ("Computed", "Truth (shaded by share of row)")


def test_each_file_holds_its_own_plot(monkeypatch):
    def axis_label(drawing, *_, **__):
        return drawing(ax=Figure().subplots()).get_xlabel().encode()

    monkeypatch.setattr("viame_score.report.png.sheet", axis_label)
    monkeypatch.setattr("viame_score.report.png.panels", lambda c, *_: c[0].x.label.encode())
    report.write(results(["prc", "roc", "counts", "sweep"], COMPUTED, TRUTH), "out")
    assert {path.stem: path.read_text() for path in Path("out").glob("*.png")} == {
        "pr_curves": "Recall",
        "confusion_matrix": "Computed",
        "roc": "False alarms (count)",
        "counts": "True MaxN",
        "sweep": "Threshold",
    }
