"""Each count measure, worked by hand."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import linregress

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
        "exact": 1 / 4, "within_one": 3 / 4, "bias": -2 / 5, "mae": 4 / 5, "rmse": math.sqrt(6 / 5),
        "nmae": 4 / 10, "n": 4,
        "acv": 100 * math.sqrt(2) * (0 + 1 + 1 / 9 + 1) / 4,
        "presence_tp": 2, "presence_fp": 1, "presence_fn": 1,
    }  # fmt: skip
    assert_includes(counts.overall, expected)
    assert_includes(counts.classes.loc["cod"], expected)
    fit = linregress([3, 0, 5, 2, 0], [3, 1, 4, 0, 0])
    line = {"slope": fit.slope, "intercept": fit.intercept, "r2": fit.rvalue**2}
    assert_includes(counts.classes.loc["cod"], line)
    assert counts.to_dict()["sequences"]["e"] == {}


def test_counts_by_frame_and_class():
    computed = school(1, 0) + school(3, 2) + school(1, 0, "hake,0.9,cod,0.8", first=7)
    counts = scores(
        "counts", computed, school(2, 0) + school(1, 1), windows=write("w.csv", "t,0,7")
    )
    expected = {
        "truth_maxn": 2, "computed_maxn": 3, "truth_mean": 3 / 8, "computed_mean": 4 / 8,
        "truth_tracks": 2, "computed_tracks": 3, "computed_maxn_frame": 2, "truth_first_frame": 0,
    }  # fmt: skip
    assert_includes(counts.sequences.loc["t", "cod"], expected)
    # Over eight frames, cod are out by -1, -1 and +3, and hake by +1.
    assert_includes(counts.classes.loc["cod"], {"frame_bias": 1 / 8, "frame_mae": 5 / 8})
    assert_includes(counts.overall, {"frame_bias": 2 / 8, "frame_mae": 6 / 8, "frame_nmae": 2})


@given(surveys(), surveys(), st.sampled_from(["cod", "ghost"]), st.integers(0, 30))
def test_a_false_animal_never_lowers_an_error(first, second, name, frame):
    assume(first.truth)
    for video, survey in (("a", first), ("b", second)):
        write(f"c/{video}.csv", as_csv(survey.computed))
        write(
            f"t/{video}.csv", as_csv(box for box in survey.truth if video == "a" or box.top != name)
        )

    def errors():
        overall = score("c", "t", "counts", Settings(all_frames=True)).methods[0]["counts"].overall
        return np.array(
            [overall[p + key] for p in ("", "frame_") for key in ("mae", "rmse", "nmae")]
        )

    before = errors()
    write("c/b.csv", [*as_csv(second.computed), row(999, frame, pairs=f"{name},1")])
    assert (errors() >= before).all()


def stills(*counts):
    return [
        row(10 * frame + i, frame, 20 * i, image=f"{frame}.png")
        for frame, count in enumerate(counts)
        for i in range(count)
    ]


@pytest.mark.parametrize("is_table", [False, True])
def test_stills_are_counted_by_image(is_table):
    if is_table:
        truth, options = "image,cod\n0,2\n1,0\n2,0\n3,1\n4,0\n", {"truth_format": "counts"}
    else:
        listed = write("l.txt", [f"{frame}.png\n" for frame in range(5)])
        truth, options = stills(2, 0, 0, 1), {"frame_list": listed}
    found = results("counts", stills(2, 1, 2, 0, 0, 9), truth, **options)
    expected = {"truth_total": 3, "computed_total": 5, "frame_mae": 4 / 5, "frames": 5}
    assert_includes(found.methods[0]["counts"].overall, expected)
    report.write(found, "out")
    by_image = pd.read_csv("out/frame_counts.csv")[["truth_count", "computed_count"]]
    assert by_image.to_numpy().tolist() == [[2, 2], [0, 1], [0, 2], [1, 0], [0, 0]]


def test_a_table_without_empty_images_may_leave_them_out():
    files = "counts", stills(1, 1), "image,class,count\n0.png,cod,1\n"
    assert "--unpaired empty" in refusal(scores, *files, truth_format="counts")
    for unpaired, total in (("empty", 2), ("skip", 1)):
        counts = scores(*files, truth_format="counts", unpaired=unpaired)
        assert counts.overall["computed_total"] == total


def test_one_table_by_image_serves_a_folder_of_transects():
    write("c/north.csv", stills(2)), write("c/south.csv", stills(1))
    table = write("t.csv", "image,cod\nnorth/0.png,2\nsouth/0.png,3\n")
    assert score("c", table, "counts", TABLE).methods[0]["counts"].overall["frame_mae"] == 1


def test_all_prints_no_tracking_for_stills():
    assert "Tracked" not in report.to_text(results("all", stills(1, 2), stills(1, 1)))
    assert "Tracked" in report.to_text(results("all", *[[row(1, 0), row(1, 1)]] * 2))
    assert "IDF1" in report.to_text(results("mot", stills(1, 2), stills(1, 1)))


@pytest.mark.parametrize("line", ["x=50", "50,0,50,9", "51, 90, 49, -90"])
def test_passage(line):
    def track(number, *places):
        return [row(number, frame, x) for frame, x in enumerate(places)]

    truth = track(1, 0, 90, 0, 90) + track(2, 90, 0) + track(3, 0, 90, 10)
    found = scores("counts", track(1, 0, 90) + track(2, 0, 90), truth, line=line).overall
    expected = {"truth_right": 1, "truth_left": 1, "computed_right": 2, "passage_nmae": 1}
    assert_includes(found, expected)


def test_a_passage_undercount_has_no_plus_sign():
    crossing = [row(1, 0, 0), row(1, 1, 90)]
    found = results("counts", crossing, [*crossing, row(2, 5, 0), row(2, 6, 90)], line="x=50")
    [line] = [line for line in report.to_text(found).splitlines() if line.startswith("  t ")]
    assert line.split() == ["t", "cod", "1", "2", "1", "0", "0"]


def test_means_are_undefined_unless_the_frames_read_are_known():
    assert scores("counts", school(1), school(1)).sequences["truth_mean"].isna().all()


def test_the_table_states_the_threshold_or_how_to_choose_one():
    assert "--filter-estimator" in report.to_text(
        results("counts", [row(), row(2, pairs="cod,0.2")], school(1))
    )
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
        "REFERENCE,LAB,YEAR,Depth (m),start_lat,Cod,ray\na,N,2030,4.5,-9,3,NA\nb,S,2031,9,1,NA,2\n",
        '"video","Cod","ray"\n"1","a",3,0\n"2","b",0,2\n',
        "Filename,Sample,Species,Frame number,Max count\nx.mp4,a,Cod,90,3\ny.mp4,b,ray,7,2\n",
    ],
)
def test_a_table_as_a_spreadsheet_saves_it(text):
    counts = score(season("c", a=1, b=1), write("t.csv", text), "counts", TABLE).methods[0][
        "counts"
    ]
    maxn = counts.sequences["truth_maxn"].to_dict()
    assert maxn == {("a", "Cod"): 3, ("b", "Cod"): 0, ("b", "ray"): 2}
    assert (counts.overall["mae"], counts.overall["frame_mae"]) == (5 / 2, None)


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
        ("Site,Code,Kind,MaxN\na,1,2,3\n", "headed class"),
        ("Video,Species,Frame\na,cod,3\n", "headed count"),
        ("campaignid,opcode,species,count\nx,a,cod,1\ny,a,ray,1\n", "two campaigns"),
        ("", "not a table"),
    ],
)
def test_a_bad_table_is_named(text, cause):
    assert cause in refusal(score, season("c", a=1, b=1), write("t.csv", text), "counts", TABLE)


def maxn_in(text, **options):
    found = score(season("c", a=1), write("t.txt", text), "counts", replace(TABLE, **options))
    return found.methods[0]["counts"].sequences.loc["a", "truth_maxn"].to_dict()


def test_genus_and_species_join_with_their_family_where_they_repeat():
    rows = ["A,Alpha,major,1", "B,Beta,major,2", "A,Unknown,spp,3", "B,Unknown,spp,4"]
    text = "opcode,family,genus,species,count\n" + "".join(f"a,{line}\n" for line in rows)
    names = ["Alpha major", "Beta major", "A Unknown spp", "B Unknown spp"]
    assert maxn_in(text) == dict(zip(names, [1, 2, 3, 4], strict=True)) | {"cod": 0}


def test_eventmeasure_points():
    marks = ["L1\t5\tcod\t2", "L1\t5\tcod\t", "L2\t5\tcod\t2", "L1\t6\tcod\t1", "L1\t5\t\t"]
    text = "OpCode\tPointIndex\tFilename\tFrame\tSpecies\tNumber\n"
    assert maxn_in(text + "".join(f"a\t0\t{mark}\n" for mark in marks)) == {"cod": 3}


@pytest.mark.parametrize(("code", "options"), [("NA", {}), ("-9", {"missing_count": [-9]})])
def test_a_pair_that_was_not_counted_is_left_out_on_both_sides(code, options):
    table = write("t.csv", f"video,cod,ray\na,{code},1\nb,2,0\nc,{code},{code}\n")
    found = score(season("c", a=5, b=1, c=5), table, "counts", replace(TABLE, **options))
    counts = found.methods[0]["counts"]
    assert counts.classes["mae"].to_dict() == {"cod": 1, "ray": 1 / 2}
    assert counts.overall["mae"] == 2 / 2
    report.write(found, "out")
    assert "a,cod,NA,NA" in Path("out/counts.csv").read_text()
    assert "b,ray,0,0" in Path("out/counts.csv").read_text()


@pytest.mark.parametrize(("how", "maxn"), [("sum", 5), ("max", 3)])
def test_merged_counts(how, maxn):
    labels = write("l.txt", "cod codling\n")
    assert maxn_in("video,cod,codling\na,2,3\n", labels=labels, merge_counts=how) == {"cod": maxn}


def test_a_table_is_known_by_a_class_of_the_other_side():
    found = score(season("c", a=1), write("a.csv", "Video,cod\na,3\n"), "counts")
    assert found.methods[0]["counts"].classes.loc["cod", "truth_maxn_total"] == 3


def test_a_table_with_no_evidence_of_counts_points_to_its_option():
    table = write("a.csv", "Video,ray\na,3\n")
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
    assert "table of counts" in refusal(score, season("c", a=1), table, mode, TABLE)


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
    assert error(chosen["filter"]) == least


def test_a_long_table_with_new_headings_is_told_how_to_name_them():
    table = "Station,Fish,Seen (ind.)\nc,cod,3\nc,hake,1\n"
    message = refusal(scores, "counts", [row(pairs="cod,0.9")], table, truth_format="counts")
    advice = message.split('"')[1]
    assert advice == "class=Fish,count=Seen (ind.)"
    counted = scores("counts", [row(pairs="cod,0.9")], table, columns=advice)
    assert counted.overall["mae"] == 2 + 1


def test_a_species_that_was_counted_in_words_is_not_passed_over():
    table = "video,cod,hake\nc,several,1\n"
    message = refusal(scores, "counts", [row(1), row(2, x=50, pairs="hake,1")], table)
    assert "line 2: the count of cod 'several'" in message
