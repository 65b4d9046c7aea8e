import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests import oracles
from tests.helpers import assert_includes, refusal, results, row, scores, write
from tests.surveys import Survey, as_csv, surveys
from viame_score import Settings, report, score
from viame_score.core import limits


@given(
    surveys(ties=st.booleans(), row_scores=st.booleans(), species=st.sampled_from([1, 2])),
    st.sampled_from(["track", "row"]),
    st.sampled_from([0.5, 0.1]),
    st.lists(st.integers(0, 99), min_size=4, max_size=4),
)
def test_equals_mot_at_any_threshold(survey, filter_by, gate, percents):
    assume(survey.truth)
    files, options = list(map(as_csv, survey)), {"filter_by": filter_by, "iou_thresh": gate}
    swept = scores("sweep", *files, **options)
    for threshold in np.array(percents) / 100:
        mot = scores("mot", *files, per_class=True, threshold=threshold, **options).classes
        for name in swept.curves:
            assert_includes(mot.loc[name], swept.grid.loc[name, threshold].to_dict())
    name = next(iter(swept.curves))
    for key in ("idf1", "mota"):
        threshold = swept.classes.loc[name, f"{key}_thresh"]
        mot = scores("mot", *files, per_class=True, threshold=threshold, **options).classes
        assert mot.loc[name, key] == swept.classes.loc[name, key] == swept.curves[name][key].max()


@settings(max_examples=6)
@given(surveys(species=1, animals=5, frames=10, room=8))
def test_every_cut_equals_motmetrics(survey):
    assume(survey.truth)
    for point in scores("sweep", *map(as_csv, survey)).curves["cod"].itertuples():
        kept = Survey(
            [box for box in survey.computed if box.score >= point.threshold], survey.truth
        )
        assert_includes(oracles.mot(kept), {"idf1": point.idf1, "mota": point.mota})


@given(surveys(ties=st.booleans(), row_scores=True))
def test_the_saved_filter_gives_the_promised_scores(survey):
    assume(survey.truth and survey.computed)
    files = list(map(as_csv, survey))
    swept = scores("sweep", *files, filter_estimator="avg")
    saved = write("f.json", json.dumps({"confidenceFilters": swept.filters}))
    mot = scores("mot", *files, per_class=True, filter=saved).classes
    for name in swept.curves:
        promised = swept.classes.loc[name]
        assert_includes(mot.loc[name], {"idf1": promised.filter_idf1, "mota": promised.filter_mota})


@given(surveys(row_scores=st.booleans()), st.sampled_from(["stills", "video"]), st.booleans())
def test_the_figures_are_those_of_the_filter_after_renaming(survey, kind, top_class):
    assume(survey.truth)
    files, options = list(map(as_csv, survey)), {"survey": kind, "top_class": top_class}
    swept = scores("sweep", *files, filter_estimator="count", **options)
    saved = write("f.json", json.dumps({"confidenceFilters": swept.filters}))
    [given] = results(["counts", "mot"], *files, filter=saved, per_class=True, **options).methods
    error = "frame_mae" if kind == "stills" else "mae"
    assert swept.overall["filter_count_error"] == given["counts"].overall[error]
    for name in swept.curves:
        expected = {"filter_count_error": given["counts"].classes.loc[name, error]}
        expected["filter_idf1"] = given["mot"].classes.loc[name, "idf1"]
        assert_includes(swept.classes.loc[name], expected)
    assert set(given["counts"].classes.index) == set(swept.curves)  # no class is invented


def test_held_out():
    """Only the last video shows that a box at 0.5 is false. Tuned without it, that box stays."""
    for video in range(5):
        stray = [row(2, x=50, pairs="cod,0.5")] if video == 4 else []
        write(f"c/{video}.csv", [row(pairs="cod,0.9"), *stray])
        write(f"t/{video}.csv", row())
    swept = score("c", "t", "sweep", Settings(filter_estimator="count")).methods[0]["sweep"]
    for figures in (swept.overall, swept.classes.loc["cod"]):
        assert_includes(figures, {"filter_count_error": 0, "held_out": 1 / 5})


@pytest.mark.parametrize(
    ("hit", "stray", "idf1_thresh", "mota_thresh"),
    [(0.995, 0.992, 0.9935, 0.9935), (0.2, 0.6, 0, 0), (-3, -2, -3, -3)],
)
def test_where_the_threshold_lies(hit, stray, idf1_thresh, mota_thresh):
    ours = scores(
        "sweep", [row(1, pairs=f"cod,{hit}"), row(2, x=50, pairs=f"cod,{stray}")], [row()]
    )
    assert ours.classes.loc["cod", ["idf1_thresh", "mota_thresh"]].tolist() == [
        idf1_thresh,
        mota_thresh,
    ]


@pytest.mark.parametrize(
    ("estimator", "expected"),
    [
        ("min", 0.3),
        ("avg", 0.6005),
        ("avg_minus_1p", 0.5905),
        ("idf1", 0.3),
        ("mota", 0.901),
        ("f1", 0.3),
    ],
)
def test_estimators(estimator, expected):
    # IDF1 is best with the hit at 0.4 kept; MOTA, with nothing kept.
    computed = [row(i, x=50 * i, pairs=f"cod,{s}") for i, s in enumerate([0.4, 0.9, 0.8, 0.2])]
    assert scores("sweep", computed, [row()], filter_estimator=estimator).filters["cod"] == expected


def test_the_dive_configuration():
    computed = [
        row(1, pairs="Gadus,0.8"),
        row(2, x=50, pairs=" cod,0.4"),
        row(3, x=90, pairs="ray,0.1"),
    ]
    truth = [row(), row(2, 1, pairs="sole,1")]
    found = results("sweep", computed, truth, labels=write("l.txt", "cod gadus\nray\nsole"))
    report.write(found, "out")
    expected = dict.fromkeys(["Gadus", " cod", "cod", "ray", "default"], 0.6)
    assert json.loads(Path("out/dive.config.json").read_text()) == {"confidenceFilters": expected}
    assert "the truth has them: sole" in found.notes[-2]
    assert "above their scores: ray" in found.notes[-1]


def test_no_estimator_writes_no_configuration():
    report.write(
        results("sweep", [row()], [row()], filter_estimator="none", sweep_interval=4), "out"
    )
    assert not Path("out/dive.config.json").exists()
    assert pd.read_csv("out/sweep.csv")["threshold"].tolist() == [0, 0.25, 0.5, 0.75]


def test_a_given_threshold_is_a_floor():
    computed = [row(1, pairs="cod,0.8"), row(2, x=50, pairs="cod,0.1")]
    assert scores("sweep", computed, [row()], threshold=0.3).filters["cod"] == 0.3


def test_too_much_work_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "REPLAYED_PAIRS", 20)
    pile = [row(i, frame, pairs=f"cod,0.{i}") for i in range(3) for frame in (0, 1)]
    assert "limit of 20" in refusal(scores, "sweep", pile, pile)
    by_distance = {"match": "distance", "max_distance": 5}
    assert "lower --max-distance" in refusal(scores, "sweep", pile, pile, **by_distance)
    assert scores("sweep", pile[::2], pile[::2]).classes["idf1"]["cod"] == 1  # stills need none


@pytest.mark.parametrize(("guess", "hake", "is_noted"), [(0.35, 2, True), (0.1, 1, False)])
def test_a_note_names_a_total_that_a_lesser_guess_raises(guess, hake, is_noted):
    truth = [row(1, pairs="cod,1"), row(2, 0, 100, pairs="hake,1")]
    computed = [
        row(1, pairs="cod,0.9"),
        row(2, 0, 100, pairs="hake,0.3"),
        row(3, 0, 200, pairs=f"cod,0.4,hake,{guess}"),  # it fails as a cod
    ]
    swept = results("sweep", computed, truth, filter_estimator="total")
    assert swept.methods[0]["sweep"].classes["filter_computed_total"]["hake"] == hake
    assert any("more than was expected of: hake" in note for note in swept.notes) == is_noted
