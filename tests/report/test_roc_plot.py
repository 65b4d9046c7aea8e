from matplotlib.figure import Figure

from tests.helpers import DETECTIONS, GROUNDTRUTH, results, row, run
from viame_score.report import RocStyle, plots

COMPUTED = [row(1, pairs="cod,0.9"), row(2, x=50, pairs="ray,0.5")]


def draw(per_class=False, **look):
    found = results("roc", COMPUTED, [row(1), row(2, 1)], per_class=per_class)
    return plots.roc_curves(found, look=RocStyle(**look), ax=Figure().subplots())


def test_the_curve_is_pd_against_a_count():
    ax = draw()
    assert ax.lines[0].get_xydata().tolist() == [[0, 0], [0, 0.5], [1, 0.5]]
    assert ax.get_ylim() == (-0.02, 1.02)


def test_classes_share_the_plot_and_options_apply():
    ax = draw(per_class=True, logx=True, rangex=(1, 100), rangey=(0.2, 0.8), title="$x$")
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [
        "all classes",
        "cod",
        "ray",
    ]
    assert (ax.get_xscale(), ax.get_xlim(), ax.get_ylim()) == ("symlog", (1, 100), (0.2, 0.8))
    assert draw(autoscale=True).get_ylim()[1] < 0.6


def test_a_bad_range_is_named():
    done = run("roc", DETECTIONS, GROUNDTRUTH, "--rangex", "9:1")
    assert done.exit_code == 2
    assert "--rangex" in done.stderr
