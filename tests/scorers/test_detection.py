import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix, matthews_corrcoef, top_k_accuracy_score

from tests import oracles
from tests.helpers import assert_includes, outcome, refusal, results, row, scores
from tests.surveys import SPECIES, as_csv, one_class, surveys, true_classes
from viame_score.core import limits


@given(surveys(row_scores=True), st.sampled_from([0.5, 0, 0.3, 0.8]), st.booleans())
def test_ap_equals_pycocotools(survey, gate, per_class):
    assume(survey.truth)
    ours = scores("prc", *map(as_csv, survey), iou_thresh=gate, per_class=per_class)
    gates = [gate, *np.linspace(0.5, 0.95, 10)]
    aps = {
        name: oracles.average_precisions(one_class(survey, name, not per_class), gates)
        for name in true_classes(survey)
    }
    assert_includes(ours.classes["ap"], {name: ap[0] for name, ap in aps.items()})
    mean = np.mean(list(aps.values()), axis=0)
    expected = {
        "map": mean[0],
        "map75": mean[6],
        "map50_95": mean[1:].mean(),
        "ap": oracles.average_precisions(survey, [gate])[0],
        "tp": len(oracles.matched_pairs(survey, gate)),
    }
    assert_includes(ours.overall, expected)


@given(surveys(row_scores=True, species=6, animals=14, frames=20))
def test_naming_equals_scikit_learn(survey):
    pairs = oracles.matched_pairs(survey, 0.5)
    true, found = [t.top for t, _ in pairs], [c.top for _, c in pairs]
    assume(len(set(true)) > 1 and len(set(found)) > 1)
    ours = scores("prc", *map(as_csv, survey))
    # A class that a box does not name is in no top N, so spare classes fill the ranks above it.
    labels = [*SPECIES, *(f"z{i}" for i in range(5))]
    table = [
        [c.scores.get(name, -1 if name in SPECIES else 0) for name in labels] for _, c in pairs
    ]
    top = {f"top{k}": top_k_accuracy_score(true, table, k=k, labels=labels) for k in (1, 2, 3, 5)}
    assert_includes(ours.overall, top | {"mcc": matthews_corrcoef(true, found)})
    names = list(ours.confusion.index[:-1])
    expected = confusion_matrix(true, found, labels=names)
    np.testing.assert_array_equal(ours.confusion.loc[names, names], expected)
    assert ours.confusion["(none)"].sum() == len(survey.truth) - len(pairs)
    assert ours.confusion.loc["(none)"].sum() == len(survey.computed) - len(pairs)


def test_a_tie_is_one_point_on_the_curve():
    ours = scores("prc", [row(1), row(2, x=50)], [row()])
    assert ours.overall["ap"] == 0.5
    assert len(ours.curves["cod"]) == 1


def test_max_f1_is_at_the_first_best_point():
    # Kept 1: F1 = 2/3. Kept 4: two of four are right, and F1 = 4/6 again.
    computed = [
        row(i, x=x, pairs=f"cod,{s}")
        for i, (x, s) in enumerate([(0, 9), (70, 8), (90, 7), (30, 6)])
    ]
    ours = scores("prc", computed, [row(1), row(2, x=30)])
    assert_includes(ours.overall, {"max_f1": 2 / 3, "max_f1_threshold": 9})


def test_an_image_may_hold_any_number_of_boxes():
    colony = [row(i, x=3 * i) for i in range(500)]
    assert outcome(colony, colony) == (500, 0, 0)


def test_a_class_without_truth_stays_out_of_the_mean():
    ours = scores("prc", [row(1), row(2, x=50, pairs="ray,1")], [row()])
    assert ours.overall["map"] == 1
    assert_includes(ours.classes.loc["ray"], {"ap": None, "fp": 1, "recall": None})


@pytest.mark.parametrize(
    ("computed", "truth", "expected"),
    [
        ([], [row()], {"ap": 0, "precision": None, "recall": 0, "max_f1": 0, "top1": None}),
        ([row()], [], {"ap": None, "map": None, "precision": 0, "max_f1": None}),
        ([row()], [row()], {"ap": 1, "mcc": None}),
    ],
)
def test_undefined_is_not_zero(computed, truth, expected):
    assert_includes(scores("prc", computed, truth).overall, expected)


def test_too_many_classes_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "CLASSES", 2)
    rows = [row(i, i, pairs=f"c{i},1") for i in range(3)]
    assert "limit of 2 classes" in refusal(scores, "prc", rows, rows)


def test_lengths_over_the_pairs_that_both_measure():
    computed = [row(i, i, length=length) for i, length in enumerate([110, 170, 0, 80])]
    truth = [row(i, i, length=length) for i, length in enumerate([100, 200, 50])]
    expected = {"length_bias": -10, "length_mae": 20, "length_rmse": 500**0.5, "length_mape": 0.125}
    assert_includes(scores("prc", computed, truth).overall, expected | {"keypoint_error": None})


def test_heads_and_tails():
    def fish(frame, *points):
        return row(1, frame, pairs=",".join(["cod,1", *(f"(kp) {point}" for point in points)]))

    # Out by 1 and by 3 on a fish of 10; then by 5 on one whose length is not known.
    computed = [fish(0, "head 0 1", "tail 10 3"), fish(1, "head 3 4", "tail 9 9")]
    truth = [fish(0, "head 0 0", "tail 10 0"), fish(1, "head 0 0")]
    assert_includes(
        scores("prc", computed, truth).overall, {"keypoint_error": 3, "keypoint_pck": 0.5}
    )


def test_only_the_best_five_guesses_count_for_top_n_and_all_for_a_class():
    guesses = ",".join(f"c{n},0.{9 - n}" for n in range(7))
    computed, truth = (
        [row(1, f, pairs=guesses) for f in (0, 1)],
        [row(1, 0, pairs="c4,1"), row(2, 1, pairs="c6,1")],
    )
    assert_includes(scores("prc", computed, truth).overall, {"top3": 0, "top5": 0.5})
    assert scores("prc", computed, truth, per_class=True).classes.loc["c6", "tp"] == 1


def test_mean_f1_is_of_the_classes_with_truth():
    truth = [row(1), row(2, x=20), row(3, x=40, pairs="ray,1")]
    computed = [row(1), row(2, x=40, pairs="ray,1"), row(3, x=60, pairs="eel,1")]
    assert_includes(scores("prc", computed, truth).overall, {"mean_f1": (2 / 3 + 1) / 2})


def test_a_false_track_that_grows_counts_by_the_size_of_each_box():
    """Its small box alone is ahead of the two small hits, so their precision is 2 in 3."""
    truth = [row(1, frame) for frame in range(2)]
    false = [row(2, 0, 50, "cod,0.9"), row(2, 1, pairs="cod,0.9", box=(50, 0, 250, 200))]
    computed = [row(1, frame, pairs="cod,0.5") for frame in range(2)] + false
    overall = results("all", computed, truth).methods[0].detection.overall
    assert (overall["map_small"], overall["map"]) == pytest.approx((2 / 3, 2 / 4))
