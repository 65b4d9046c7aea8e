"""A survey's own tables: no truth, a second reader, parents, lengths, tallies and read times."""

import json
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings

from tests.helpers import assert_includes, refusal, results, row, run, scores, write
from tests.surveys import as_csv, surveys
from viame_score import Settings, report, score
from viame_score.report import verdict


def counts(computed, truth, **options):
    return score(computed, truth, "counts", Settings(**options)).methods[0]["counts"]


def crossing(track, way=1, score=1, frame=0):
    pairs = f"salmon,{score}"
    return [row(track, frame + step, x, pairs) for step, x in enumerate((0, 200)[::way])]


def test_a_season_has_maxn_its_time_and_its_lengths():
    fish = [row(1, 3, length=10), row(1, 4, length=20), row(2, 4, 20, length=40), row(3, 4, 40)]
    write("c/a.csv", ["# metadata,fps: 2\n", *fish])
    write("c/b.csv", "")
    found = score(
        "c", None, "counts", Settings(labels=["cod", "ray"], windows={"a": (0, 9), "b": (0, 9)})
    )
    cell = found.to_dict()["methods"][0]["counts"]["sequences"]["a"]["cod"]
    expected = {"maxn": 3, "mean": 0.4, "maxn_seconds": 2, "first_seconds": 1.5, "length": 30}
    assert_includes(cell, {f"computed_{key}": value for key, value in expected.items()})
    assert all(key.startswith("computed_") for key in [*cell, *found.methods[0]["counts"].overall])
    report.write(found, "o")
    assert Path("o/maxn.csv").read_text() == "sequence,cod,ray\na,3,0\nb,0,0\n"
    assert pd.read_csv("o/lengths.csv")["length"].tolist() == [20, 40]


def test_a_season_in_chapters_has_times_within_each():
    write("c/one.csv", ["# metadata,fps: 1\n", row(1, 7)])
    write("c/two.csv", ["# metadata,fps: 1\n", row(1, 2), row(2, 2, 20)])
    cell = counts("c", None, sequences={"one": "a", "two": "a"}).sequences.loc["a", "cod"]
    keys = ["maxn", "maxn_file", "maxn_seconds", "first_seconds"]
    assert [cell[f"computed_{key}"] for key in keys] == [2, "two", 2, 7]


def test_clock_times_give_a_season_its_seconds():
    for name in "ab":
        write(f"c/{name}.csv", [row(1, 5 * s, image=f"00:00:0{s}.000000") for s in range(2, 9)])
    assert counts("c", None).sequences["computed_first_seconds"].tolist() == [2, 2]


@settings(max_examples=10)
@given(surveys())
def test_a_seasons_counts_are_those_that_a_truth_would_be_set_against(survey):
    computed, truth = (
        write(name, as_csv(side)) for name, side in zip(("c.csv", "t.csv"), survey, strict=True)
    )
    alone = counts(computed, None, threshold=0.3).overall
    assert alone.items() <= counts(computed, truth, threshold=0.3, all_frames=True).overall.items()


@pytest.mark.parametrize(
    ("rows", "options", "table", "error"),
    [
        ([row(pairs="0,1"), row(2, 0, 20, "1,1")], [], "maxn", "mae"),
        ([row(image="a.jpg"), row(2, 1, image="b.jpg", pairs="ray,1")], [], "maxn", "frame_mae"),
        (
            crossing(1) + crossing(2, -1) + crossing(3),
            ["--line", "x=100"],
            "passage",
            "passage_mae",
        ),
    ],
)
def test_a_seasons_table_reads_back(rows, options, table, error):
    write("c/a.csv", rows)
    assert run("counts", "c", *options, "-o", "o").exit_code == 0
    again = run("counts", "c", f"o/{table}.csv", *options, "--fail-over", f"{error}=0")
    assert again.exit_code == 0, again.stderr


def test_a_season_needs_a_cut_if_scores_vary():
    path = write("c.csv", [row(pairs="cod,0.9"), row(2, pairs="cod,0.1")])
    assert "--threshold" in refusal(counts, path, None)
    assert counts(path, None, threshold=0.5).overall["computed_maxn_total"] == 1
    assert "only the mode counts" in refusal(score, path, None, "prc")


def test_a_second_reader_stands_beside_a_model():
    videos = "abcdefgh"
    for video in videos:
        write(f"model/{video}.csv", [row(pairs="cod,0.9"), row(2, x=20, pairs="cod,0.1")])
    write("first.csv", ["video,cod\n", *(f"{video},3\n" for video in videos)])
    write("second.csv", ["video,cod\n", *(f"{video},{3 + (video == 'a')}\n" for video in videos)])
    found = score(["second.csv", "model"], "first.csv", "all", Settings(threshold=0.5))
    assert [method["counts"].overall["mae"] for method in found.methods] == [1 / 8, 2]
    assert "model is worse than second" in report.to_text(found)
    assert found.methods[0].inputs["computed"].scored == 25


def test_a_second_reader_against_boxes():
    boxes = write("t/a.csv", [row(), row(2, x=20), row(1, 1)]).parent
    assert counts(write("r.csv", "video,cod\na,5\n"), boxes).overall["bias"] == 3
    stills = write("s.csv", [row(image="a.jpg"), row(2, 1, image="b.jpg")])
    assert counts(write("r.csv", "image,cod\na.jpg,2\nb.jpg,0\n"), stills).overall["frame_mae"] == 1
    assert "--unpaired" in refusal(counts, write("r.csv", "image,cod\na.jpg,2\n"), stills)


TREE = "fish\ngadus :parent=fish\ncod :parent=gadus\nogac :parent=gadus\n"


@pytest.mark.parametrize(
    ("true", "taken_as"),
    [
        (["gadus"], "gadus"),
        (["fish"], "fish"),
        (["fish", "gadus"], "gadus"),
        (["gadus", "cod"], "cod"),
        (["ogac"], "cod"),
    ],
)
def test_a_species_is_taken_as_the_nearest_parent_that_the_truth_names(true, taken_as):
    truth = [row(n, 0, 20 * n, f"{name},1") for n, name in enumerate(true)]
    [method] = results("all", [row()], truth, labels=write("l.txt", TREE)).methods
    assert method["counts"].classes["computed_maxn_total"].idxmax() == taken_as
    assert method["prc"].classes.eval("tp + fp").idxmax() == taken_as
    assert method.inputs["computed"].taken_as_parent == (taken_as != "cod")


def test_parents_are_taken_in_each_video_alone():
    for video in "ab":
        write(f"c/{video}.csv", [row(), row(2, x=20, pairs="ogac,1")])
    table = write("t.csv", "video,gadus,cod,ogac\na,2,0,0\nb,0,1,1\n")
    found = score("c", table, "counts", Settings(labels=write("l.txt", TREE)))
    assert found.methods[0]["counts"].overall["mae"] == 0
    assert not any("Only in" in note for note in found.notes)


def test_a_cycle_among_parents_is_refused():
    labels = write("l.txt", "cod :parent=gadus\ngadus :parent=cod\n")
    assert "its own parents" in refusal(scores, "prc", [row()], [row()], labels=labels)


def test_lengths_by_species():
    truth = [row(length=400), row(2, x=20, pairs="ray,1", length=50), row(3, x=40, length=100)]
    computed = [row(length=440), row(2, x=20, length=45), row(3, x=40, length=80)]
    found = results("all", computed, truth)
    table = found.methods[0]["prc"].classes
    assert table["length_bias"].to_dict() == {"cod": 10, "ray": -5}
    assert table["length_mape"].tolist() == pytest.approx([0.15, 0.1])
    assert sorted(found.methods[0].listing("matches")["length"]) == [45, 50, 80, 100, 400, 440]
    assert "13.3% is the mean error in the length" in report.to_text(found)


def test_a_tally_is_a_truth_of_passage():
    write("c/a.csv", crossing(1) + crossing(2) + crossing(3, -1))
    write("t.csv", "clip,species,up,down\na,salmon,5,0\n")
    assert "--columns right=" in refusal(counts, "c", "t.csv", line="x=100")
    found = counts("c", "t.csv", line="x=100", columns="right=up,left=down").overall
    assert_includes(
        found, {"truth_net": 5, "computed_net": 1, "passage_mae": 4, "passage_bias": -4}
    )
    assert "mae" not in found
    assert "--line" in refusal(counts, "c", "t.csv", columns="right=up,left=down")


@pytest.mark.parametrize(
    ("estimator", "expected"), [("count", (0.85, 1, -1)), ("total", (0.7, 2, 0))]
)
def test_a_sweep_goes_by_passage(estimator, expected):
    """At 0.8 a false passage enters, where the one that is missed is in another clip."""
    write("c/a.csv", crossing(1, score=0.9) + crossing(2, score=0.8) + crossing(3, score=0.6))
    write("c/b.csv", "")
    write("t.csv", "clip,species,right,left\na,salmon,1,0\nb,salmon,1,0\n")
    options = Settings(line="x=100", filter_estimator=estimator)
    found = score("c", "t.csv", "sweep", options).methods[0]["sweep"].classes.loc["salmon"]
    figures = found["filter"], 2 * found["filter_count_error"], 2 * found["filter_bias"]
    assert figures == pytest.approx(expected)


def test_every_sweep_gives_both_totals():
    computed = [row(pairs="cod,0.9"), row(2, x=50, pairs="cod,0.2")]
    found = scores("sweep", computed, [row(), row(2, x=20)]).overall
    assert_includes(found, {"filter_truth_total": 2, "filter_computed_total": 1, "filter_bias": -1})


def test_eventmeasures_periods_go_by_their_minutes():
    write("c/a.csv", ["# metadata,fps: 1\n", row(1, 59), row(2, 59, 20), row(3, 60), row(4, 121)])
    header = "OpCode,PeriodIndex,FrameStart,TimeStart,FrameEnd,TimeEnd\n"
    periods = write("p.txt", f"{header}a,0,0,1.0,3000,2.0\nlost,0,,,,\n")
    assert counts("c", None, windows=periods).overall["computed_total"] == 1
    assert "line 2" in refusal(counts, "c", None, windows=write("p.txt", f"{header}a,0,0,,0,1\n"))


def test_one_list_serves_several_cameras():
    write("c/L.csv", [row(image="L1.tif"), row(2, 1, image="L2.tif")])
    for name in ("t/L", "t/R", "c/R"):
        write(f"{name}.csv", row(image=f"{name[-1]}1.tif"))
    found = counts("c", "t", frame_list=["L1.tif", "L2.tif", "R1.tif", "R2.tif", "R3.tif"])
    assert_includes(found.overall, {"frames": 5, "frame_mae": 0.2})


def test_a_species_that_never_passes_is_tuned_to_no_passage():
    found = scores(
        "sweep",
        crossing(1, score=0.5),
        [row(pairs="salmon,1")],
        line="x=100",
        filter_estimator="total",
    )
    assert found.classes.loc["salmon", ["filter", "filter_bias"]].tolist() == [0.501, 0]


def test_a_genus_tunes_the_species_that_the_model_names():
    for video in "ab":
        tracks = enumerate((0.6, 0.5, 0.2))
        write(f"c/{video}.csv", [row(n, 0, 20 * n, f"griseus,{value}") for n, value in tracks])
    labels = write("labels.txt", "Lutjanus\ngriseus :parent=Lutjanus\n")
    truth = write("t.csv", "video,Lutjanus\na,2\nb,2\n")
    options = Settings(labels=labels, filter_estimator="total", truth_format="counts")
    found = score("c", truth, "sweep", options)
    assert found.methods[0]["sweep"].filters["griseus"] == 0.35
    assert found.methods[0]["sweep"].overall["filter_computed_total"] == 4


@pytest.mark.parametrize(("left_out", "words"), [(1, "m is better"), (7, "cannot be compared")])
def test_a_reader_is_compared_only_where_both_counted(left_out, words):
    """Only the model finds the rays. It misses 9 cod in a video whose cod the reader skips."""
    write("t.csv", ["video,cod,ray\n", *(f"v{n},{9 * (n == 0)},1\n" for n in range(7))])
    rows = (f"v{n},{'NA' if n < left_out else 0},0\n" for n in range(7))
    write("reader.csv", ["video,cod,ray\n", *rows])
    for n in range(7):
        write(f"m/v{n}.csv", row(pairs="ray,1"))
    found = score(["reader.csv", "m"], "t.csv")
    assert words in verdict.verdicts(found)[0].claim
    assert "A reader left out counts" in " ".join(found.notes)


def test_nan_in_a_dataframe_of_counts_is_not_counted():
    write("c/a.csv", row()), write("c/b.csv", row())
    truth = pd.DataFrame({"video": ["a", "b"], "cod": [None, 1], "ray": [0, 0]})
    assert_includes(counts("c", truth).overall, {"computed_maxn_total": 1, "mae": 0})


@pytest.mark.parametrize(("default", "is_noted"), [(0.099, True), (0.1, False)])
def test_a_species_that_the_filter_lacks_stops_if_a_faint_score_counts(default, is_noted):
    write("c.csv", [row(), row(2, x=50, pairs="shark,0.0995")])
    write("f.json", json.dumps({"confidenceFilters": {"cod": 0.5, "default": default}}))
    done = run("counts", "c.csv", "--filter", "f.json")
    assert ("no threshold for shark" in done.stderr, done.exit_code) == (is_noted, 2 * is_noted)


def test_eventmeasures_points_outside_its_periods_are_left_out_under_windows():
    header = "OpCode\tPointIndex\tFrame\tPeriod\tSpecies\tNumber\n"
    write("t.txt", f"{header}a\t0\t5\t1\tcod\t1\na\t1\t900\t\tcod\t4\n")
    write("c/a.csv", row())
    assert counts("c", "t.txt").overall["truth_maxn_total"] == 4
    assert counts("c", "t.txt", windows={"a": (0, 9)}).overall["truth_maxn_total"] == 1


def test_eventmeasures_lengths_are_no_table_of_maxn():
    write("t.txt", "OpCode\tFrameLeft\tLength\tSpecies\tNumber\na\t5\t300\tcod\t1\n")
    assert "_Points.txt" in refusal(counts, write("a.csv", row()), "t.txt")
