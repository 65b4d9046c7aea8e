"""`all` shows one set of boxes: the model as DIVE shows it, with its slider at one threshold."""

import json
import re
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests import oracles
from tests.helpers import assert_includes, results, row, run, write
from tests.surveys import as_csv, make_survey, surveys
from viame_score import Settings, report, score
from viame_score.report import review, verdict
from viame_score.report.page.slider import slider_of
from viame_score.report.page.where import where_of
from viame_score.run.workers import Workers

WANDERING = surveys(row_scores=True, frames=st.sampled_from([20, 8]))
TRUTH = [row(1, frame) for frame in range(4)]
FADING = [row(1, frame, pairs=f"cod,{value}") for frame, value in enumerate([0.9, 0.9, 0.9, 0.3])]
FALSE = [row(2, frame, 90, "cod,0.4") for frame in range(2)]


def printed(found):
    return " ".join(report.to_text(found).split())


def scored(survey, **options):
    return results("all", *map(as_csv, survey), all_frames=True, **options)


def test_a_track_that_fades_is_judged_whole_in_every_mode():
    point = results("all", FADING + FALSE, TRUTH).methods[0].operating_point
    assert point.threshold == 0.3
    assert_includes(point["detection"].overall, {"tp": 4, "fp": 2})
    assert_includes(point["mot"].overall, {"idf1": 0.8, "recall": 1})


def test_by_row_every_mode_judges_rows():
    point = results("all", FADING + FALSE, TRUTH, filter_by="row").methods[0].operating_point
    assert point.threshold == 0.9
    assert point["detection"].overall["recall"] == point["mot"].overall["recall"] == 0.75


def test_a_given_threshold_has_an_operating_point_and_the_plain_keys_stay():
    found = results("all", FADING, TRUTH, threshold=0.5)
    [method] = found.methods
    assert method["detection"].overall["tp"] == 3
    assert method.operating_point["detection"].overall["tp"] == 0
    assert "1 track is dropped" in " ".join(found.notes)
    assert "over all thresholds" not in printed(found)


def test_where_there_are_two_files_it_is_of_the_tracks():
    write("c/a_detections.csv", FADING + FALSE), write("c/a_tracks.csv", FADING[:2])
    write("t/a.csv", TRUTH)
    found = score("c", "t")
    assert found.methods[0]["detection"].overall["tp"] == 4
    assert found.methods[0].operating_point["detection"].overall["tp"] == 2
    assert "_tracks" in " ".join(found.notes)


@settings(max_examples=30)
@given(
    WANDERING,
    st.sampled_from(["track", "row"]),
    st.sampled_from([None, 0.5]),
    st.sampled_from([{}, {"per_class": True}, {"dont_care": "hake"}, {"drop_class": "ling"}]),
    st.booleans(),
)
def test_it_and_its_account_equal_the_filter_with_that_default(
    survey, filter_by, threshold, more, keeps_scenes
):
    options = {"filter_by": filter_by, **more}
    with patch.object(Workers, "shares_memory", return_value=keeps_scenes):
        [method] = scored(survey, threshold=threshold, **options).methods
    point = method.to_dict()["operating_point"]
    assume(point["threshold"] is not None)
    [filtered] = scored(survey, filter={"default": point.pop("threshold")}, **options).methods
    renamed = json.dumps(filtered.to_dict()).replace("removed by the filter", "below the threshold")
    expected = json.loads(renamed)
    assert json.loads(json.dumps(point)) == {key: expected[key] for key in point}
    assert method.operating_point.found_below == filtered.operating_point.found_below


@given(surveys(), st.sampled_from([0.3, 0.7]))
def test_fainter_boxes_would_find_what_pycocotools_finds_with_them(survey, threshold):
    point = scored(survey, threshold=threshold).methods[0].operating_point
    kept = survey._replace(computed=[box for box in survey.computed if box.score >= threshold])
    hits = [len(oracles.matched_pairs(boxes, 0.5)) for boxes in (survey, kept)]
    assert point.found_below == hits[0] - hits[1]


def test_the_answer_says_how_many_misses_are_only_faint():
    truth = [row(n, x=50 * n) for n in range(3)]
    found = results("all", [row(0), row(1, x=50, pairs="cod,0.2")], truth, threshold=0.5)
    assert "A lower threshold could find 1 of the 2 missed" in printed(found)


@settings(max_examples=10)
@given(surveys(row_scores=True, animals=3, frames=8))
def test_no_default_has_a_better_f1(survey):
    assume(survey.truth and survey.computed)
    best = scored(survey).methods[0].operating_point["detection"].overall["f1"]
    last_scores = {box.track: box.score for box in sorted(survey.computed, key=lambda b: b.frame)}
    files = list(map(as_csv, survey))
    f1s = [
        results("prc", *files, all_frames=True, filter={"default": value}).flat()["detection/f1"]
        for value in last_scores.values()
    ]
    assert best == max(f1s)


DIVE_FILTER = {"cod": 0.7, "hake": 0.1, "ray": 0.1, "default": 0.1}


@settings(max_examples=20)
@given(WANDERING, st.sampled_from([{}, {"threshold": 0.5}, {"filter": DIVE_FILTER}]))
def test_the_page_the_slider_and_the_review_have_the_same_misses(survey, options):
    found = scored(survey, **options)
    misses = found.methods[0].operating_point["detection"].overall["fn"]
    assert sum(place.counts[1] for place in where_of(found, None).rows) == misses
    assert dict(review.files(found, False))[Path("review/t.csv")].count(b",miss,") == misses
    if slider := slider_of(found):
        shown = dict(zip((m.label for m in slider.metrics), slider.rows[0].cells, strict=True))
        assert shown["Missed"][0] == f"{misses:,}"


@settings(max_examples=20)
@given(WANDERING, st.booleans())
def test_a_cost_and_its_map_add_to_at_most_1(survey, per_class):
    assume(survey.truth)
    found = scored(survey, per_class=per_class)
    for method in (found.methods[0], found.methods[0].operating_point):
        scores = method["detection"]
        assert max(scores.error_costs.values()) + scores.top_class_map <= 1 + 1e-12
    if said := re.search(r"would add (\S+) to the .*? of (\d\.\d+)", printed(found)):
        assert float(said[1]) + float(said[2]) <= 1.001


@settings(max_examples=10)
@given(st.integers(0, 2**16), st.floats(0, 1))
def test_a_model_never_beats_its_copy_that_was_cut_below_its_operating_point(seed, share):
    videos = [make_survey(seed + n, 8, 8, 60, row_scores=True) for n in range(6)]
    for n, video in enumerate(videos):
        write(f"whole/{n}.csv", as_csv(video.computed)), write(f"t/{n}.csv", as_csv(video.truth))
    options = Settings(all_frames=True)
    floor = share * score("whole", "t", "all", options).methods[0].operating_point.threshold
    for n, video in enumerate(videos):
        last = {box.track: box.score for box in sorted(video.computed, key=lambda box: box.frame)}
        write(f"cut/{n}.csv", as_csv(box for box in video.computed if last[box.track] >= floor))
    [words] = verdict.verdicts(score(["cut", "whole"], "t", "all", options))
    assert words.claim.startswith("There is no clear difference")


def write_models(**scores_of_hits):
    for video in "abcde":
        write(f"t/{video}.csv", [row(i, x=20 * i) for i in range(4)])
        for name, scores in scores_of_hits.items():
            rows = [row(i, x=20 * i, pairs=f"cod,{value}") for i, value in enumerate(scores)]
            write(f"{name}/{video}.csv", rows)


@pytest.mark.parametrize(("lowest", "counts"), [(0.45, True), (0.449, False)])
def test_a_lead_in_map_counts_down_to_a_score_that_is_005_lower(lowest, counts):
    write_models(a=[0.9, 0.5], b=[0.9, 0.5, lowest])
    found = score(["a", "b"], "t", "prc")
    assert ("b is better than a" in printed(found)) == counts
    assert ("lowest score: a 0.5, b 0.449" in " ".join(found.notes)) != counts


def test_the_verdict_names_the_best_of_three():
    write_models(a=[0.9, 0.5], b=[0.9, 0.8, 0.7, 0.5], c=[0.9, 0.8, 0.5])
    assert "Of the 3 models, b is the best" in printed(score(["a", "b", "c"], "t"))
    assert "None of the 3 models" in printed(score(["a", "a", "a"], "t"))


def test_the_figures_to_publish_have_no_threshold():
    faint = [row(3, frame, 200, "cod,0.1") for frame in range(2)]
    text = printed(results("all", TRUTH + faint, TRUTH))
    assert "100% of the model's boxes are real" in text
    assert (
        "With no threshold: mAP50 1.000, mAP50-95 1.000, HOTA 0.816, IDF1 0.800, MOTA 0.500" in text
    )


def test_claims_without_ground_are_not_made():
    untracked = [row(frame, frame) for frame in range(4)]
    found = results("all", untracked, TRUTH)
    for claim in ("chosen on", "AP50", "Tracked", "IDF1", "Named"):
        assert claim not in printed(found)
    assert "no tracks in the model's output" in " ".join(found.notes)
    two_classes = [row(1), row(2, x=50, pairs="ray,0.5")]
    assert "Top-1" in printed(results("prc", two_classes, two_classes))
    assert "Top-2" not in printed(results("prc", two_classes, two_classes))


def test_with_no_match_no_threshold_is_chosen():
    found = results("all", [row(1, x=50, pairs="cod,0.9"), row(2, x=90, pairs="cod,0.2")], [row()])
    assert found.methods[0].operating_point["detection"].overall["fp"] == 2


@pytest.mark.parametrize(
    ("mark", "message"),
    [
        ("precision=1", None),
        ("recall=0.9", "recall at threshold 0.9 is 0.5, under"),
        ("map=0.8", "map over all thresholds is 0.70297, under"),
        ("operating_point.map=0.8", "kept at threshold 0.9 is 0.50495, under"),
    ],
)
def test_the_gate_reads_what_the_screen_shows(mark, message):
    computed = [row(1, pairs="cod,0.9"), row(2, x=20, pairs="cod,0.1")]
    computed += [row(i, x=20 * i, pairs="cod,0.5") for i in (3, 4, 5)]
    files = write("c.csv", computed), write("t.csv", [row(1), row(2, x=20)])
    done = run("all", *files, "--fail-under", mark)
    assert done.exit_code == bool(message)
    assert (message or "") in done.stderr


def test_a_note_is_said_once_for_all_models():
    write("t.csv", row(pairs="cod,0.05"))
    found = score([write("a.csv", row()), write("b.csv", row())], "t.csv", "prc")
    assert [note[:12] for note in found.notes] == ["1 of 1 true "]


def test_two_columns_are_crossed_and_a_small_group_says_so():
    write_models(c=[0.9])
    years = {"a": 2031, "b": 2031, "c": 2031, "d": 2032, "e": 2032}
    write("m.csv", ["video,year,region\n", *(f"{v},{y},east\n" for v, y in years.items())])
    words = ["counts", "c", "t", "--metadata", "m.csv", "--by", "year", "--by", "region"]
    groups = json.loads(run(*words, "--json").stdout)["methods"][0]["counts"]["groups"]
    totals = {name: group["overall"]["truth_maxn_total"] for name, group in groups.items()}
    assert totals == {"2031 / east": 12, "2032 / east": 8}
    assert "2032 / east (2 sequences)" in " ".join(run(*words).stdout.split())


@pytest.mark.parametrize("scores", [(0.9, 0.8, 0.3), (1, 1, 1)])
def test_wrong_names_lose_where_map_cannot_be_compared(scores):
    for video in "abcde":
        write(f"t/{video}.csv", [row(1), row(2, x=20, pairs="ray,1")])
        for name, classes, values in (
            ("right", ("cod", "ray", "cod"), (0.9, 0.8, 0.1)),
            ("swapped", ("ray", "cod", "cod"), scores),
        ):
            rows = (row(n, x=20 * n, pairs=f"{classes[n]},{values[n]}") for n in range(3))
            write(f"{name}/{video}.csv", rows)
    found = score(["right", "swapped"], "t")
    assert [m.operating_point["detection"].overall["mean_f1"] for m in found.methods] == [1, 0]
    assert "Mean F1" in verdict.regression(found).verdict


def test_a_threshold_near_1_is_printed_so_that_typing_it_keeps_the_same_boxes():
    scores = {0: 0.99999953, 20: 0.99999928, 40: 0.99999911}  # the last is a false alarm
    computed = write("c.csv", [row(x, 0, x, f"cod,{value}") for x, value in scores.items()])
    truth = write("t.csv", [row(1), row(2, 0, 20)])
    assert "Scored at threshold 0.99999928," in run("all", computed, truth).stdout
