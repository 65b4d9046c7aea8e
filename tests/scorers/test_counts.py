"""Each count measure, worked by hand."""

import math

import pytest
from hypothesis import assume, given

from tests.helpers import assert_includes, refusal, results, row, scores, write
from tests.surveys import as_csv, surveys
from viame_score import Settings, report, score

TABLE = Settings(truth_format="counts")


def school(size, frame=0, pairs="cod,1", first=0):
    return [row(first + i, frame, 20 * i, pairs) for i in range(size)]


def season(folder, **maxn):
    for video, size in maxn.items():
        write(f"{folder}/{video}.csv", school(size))
    return folder


def test_maxn_against_maxn():
    computed, truth = season("c", a=3, b=1, c=4, d=0, e=0), season("t", a=3, b=0, c=5, d=2, e=0)
    counts = score(computed, truth, "counts").methods[0]["counts"]
    expected = {
        "exact": 1 / 4, "within_one": 3 / 4, "bias": -2 / 4, "mae": 4 / 4, "rmse": math.sqrt(6 / 4),
        "acv": 100 * math.sqrt(2) * (0 + 1 + 1 / 9 + 1) / 4,
        "presence_tp": 2, "presence_fp": 1, "presence_fn": 1,
    }  # fmt: skip
    assert_includes(counts.overall, expected)
    assert_includes(counts.classes.loc["cod"], expected)
    assert counts.to_dict()["sequences"]["e"] == {}


def test_counts_by_frame_and_class():
    computed = school(1, 0) + school(3, 2) + school(1, 0, "hake,0.9,cod,0.8", first=7)
    counts = scores(
        "counts", computed, school(2, 0) + school(1, 1), windows=write("w.csv", "t,0,7")
    )
    expected = {
        "truth_maxn": 2, "computed_maxn": 3, "truth_mean": 3 / 8, "computed_mean": 4 / 8,
        "truth_tracks": 2, "computed_tracks": 3,
    }  # fmt: skip
    assert_includes(counts.sequences.loc["t", "cod"], expected)
    # Cod are out by -1, -1 and +3 on their three frames, and hake by +1 on its one.
    assert_includes(counts.classes.loc["cod"], {"frame_bias": 1 / 3, "frame_mae": 5 / 3})
    assert_includes(counts.overall, {"frame_bias": 2 / 4, "frame_mae": 6 / 4})


def test_means_are_undefined_unless_the_frames_read_are_known():
    assert scores("counts", school(1), school(1)).sequences["truth_mean"].isna().all()


def test_the_table_states_the_threshold_or_how_to_choose_one():
    assert "--filter-estimator" in report.to_text(results("counts", school(1), school(1)))
    text = report.to_text(results("counts", school(1), school(1), threshold=0.25))
    assert "at threshold 0.25" in text
    assert "--filter-estimator" not in text


@pytest.mark.parametrize(
    "text",
    [
        "sequence,class,maxn\na,Cod,3\nb,cod,0\nb,ray,2\n",
        "a,Cod,3\nb,ray,2\n",
        "Site,Code,MaxN\na,Cod,3\nb,ray,2\n",
        "video,class,species,count,maxn\na,Fish,Cod,9,3\nb,Fish,ray,9,2\n",
        "Bay survey, 2026;;\n;;\nOpCode;Species;MaxN\na.MP4;Cod;3,0\nb ; ray ;2\n",
        '"","MaxN","Depth","Video","Scientific name"\n"1",3,40,"a","Cod"\n"2",2,35,"b","ray"\n',
        "Counts\nVideo,Cod,ray\na.mp4,3,\nb.mp4,,2\n",
        "\tCod\tray\na\t3\nb\t0\t2\n",
    ],
)
def test_a_table_as_a_spreadsheet_saves_it(text):
    counts = score(season("c", a=1, b=1), write("t.csv", text), "counts", TABLE).methods[0][
        "counts"
    ]
    maxn = counts.sequences["truth_maxn"].to_dict()
    assert maxn == {("a", "Cod"): 3, ("b", "Cod"): 0, ("b", "ray"): 2}
    assert (counts.overall["mae"], counts.overall["frame_mae"]) == (5 / 3, None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,cod,3\nb,cod,1\nzulu,cod,2\n", "zulu"),
        ("a,cod,3\n", "b.csv"),
        ("a,cod,3\nb,cod,many\n", "line 2: the count 'many'"),
        ("Video,cod\na,3\nb,>10\n", "line 3: the count of cod '>10'"),
        ("a,cod,3\nb,cod,1.5\n", "line 2"),
        ("a,cod,3\nb,cod,-1\n", "line 2"),
        ("a,cod,3\nb,cod,1\nA,Cod,2\n", "already counted on line 1"),
        ("Video,cod,Total\na,3,3\nb,1,1\n", "'Total'"),
        ("Video,cod\na,3\nb,1,4\n", "line 3"),
        ("Video,cod\na,3\n,1\n", "not named"),
        ("Video,cod,Total MaxN\na,3,3\nb,1,1\n", "'Total MaxN'"),
        ("Video,cod\na,3\nb,1\nTotal,4\n", "line 4: 'Total' is a sum"),
        ("Video;cod\na;1.000\nb;1\n", "thousands"),
        ("Site,Code,Depth,MaxN\na,1,2,3\n", "headed class"),
        ("", "not a table"),
    ],
)
def test_a_bad_table_is_named(text, cause):
    assert cause in refusal(score, season("c", a=1, b=1), write("t.csv", text), "counts", TABLE)


def test_a_table_without_its_option_points_to_it():
    table = write("a.csv", "Video,cod\na,3\n")
    assert "--truth-format counts" in refusal(score, season("c", a=1), table, "counts")


def test_two_maxn_cannot_be_merged():
    settings = Settings(truth_format="counts", labels=write("labels.txt", "cod codling\n"))
    computed = season("c", a=1)
    merged = score(computed, write("t.csv", "Video,codling,cod\na,1,\n"), "counts", settings)
    assert merged.methods[0]["counts"].overall["exact"] == 1
    table = write("t.csv", "Video,codling,cod\na,1,2\n")
    assert "cannot be added" in refusal(score, computed, table, "counts", settings)


@pytest.mark.parametrize("mode", ["prc", "sweep"])
def test_a_table_serves_only_counts(mode):
    table = write("t.csv", "a,cod,1\n")
    assert "no boxes" in refusal(score, season("c", a=1), table, mode, TABLE)


def test_the_count_estimator_from_a_table():
    for video, values in {"a": (0.9, 0.7, 0.4), "b": (0.8, 0.5, 0.2)}.items():
        write(f"c/{video}.csv", [row(i, 0, pairs=f"cod,{s}") for i, s in enumerate(values)])
    settings = Settings(truth_format="counts", filter_estimator="count")
    found = score("c", write("t.csv", "a,cod,3\nb,cod,1\n"), "sweep", settings)
    # Keeping down to 0.7 and down to 0.4 are both one animal out; the lower cut wins.
    expected = {"filter": 0.3, "filter_count_error": 1 / 2, "idf1": None}
    assert_includes(found.methods[0]["sweep"].classes.loc["cod"], expected)
    assert "sweep.png" in [path.name for path in report.write(found, "out")]


def test_the_count_filter_does_not_let_dive_rename_failing_tracks():
    computed = [row(1, pairs="cod,0.9"), row(2, pairs="hake,0.8"), row(3, pairs="cod,0.4,hake,0.2")]
    truth = [row(1), row(2, pairs="hake,1")]
    report.write(results("sweep", computed, truth, filter_estimator="count"), "out")
    assert scores("counts", computed, truth, filter="out/dive.config.json").overall["mae"] == 0


@given(surveys(ties=True))
def test_no_threshold_counts_better_than_the_estimators(survey):
    assume(any(box.top == "cod" for box in survey.truth))
    files = list(map(as_csv, survey))

    def error(threshold):
        own = scores("counts", *files, threshold=threshold).sequences.loc["t", "cod"]
        return abs(own["computed_maxn"] - own["truth_maxn"])

    chosen = scores("sweep", *files, filter_estimator="count").classes.loc["cod"]
    least = min(error(threshold) for threshold in (0.1, 0.3, 0.5, 0.7, 0.9, 1.1))
    assert error(chosen["filter"]) == chosen["filter_count_error"] == least
