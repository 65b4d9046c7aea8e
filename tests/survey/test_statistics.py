"""Every statistic, against a count by hand; and the same functions of each one's table."""

from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import assert_includes, refusal, results, row, run, scores, write
from tests.surveys import as_csv, surveys
from viame_score import Settings, estimate, sample, score

each_statistic = pytest.mark.parametrize("statistic", ["maxn", "individuals", "mean"])


def by_hand(rows, statistic, frames):
    """Each class's count, from lines of VIAME CSV that have one class."""
    tracks, on_frame = defaultdict(set), defaultdict(Counter)
    for track, _, frame, *_, name, _ in (line.split(",") for line in rows):
        tracks[name].add(track)
        on_frame[name][frame] += 1
    ways = {
        "maxn": lambda name: max(on_frame[name].values()),
        "individuals": lambda name: len(tracks[name]),
        "mean": lambda name: on_frame[name].total() / frames,
    }
    return Counter({name: ways[statistic](name) for name in tracks})


def fish(rng, count):
    """Tracks of cod and ray, on frames 0 to 19."""
    return [
        row(track, frame, 20 * track, f"{name},{value}")
        for track in range(count)
        for name, value, start in [
            (rng.choice(["cod", "ray"]), rng.integers(1, 10) / 10, rng.integers(17))
        ]
        for frame in range(start, start + rng.integers(1, 5))
    ]


def kept(rows, threshold):
    return [line for line in rows if float(line.rpartition(",")[2]) >= threshold]


@each_statistic
@settings(max_examples=15)
@given(st.integers(0, 2**32), st.sampled_from([0.1, 0.35, 0.6]))
def test_errors_and_steps_are_those_of_a_count_by_hand(statistic, seed, threshold):
    rng = np.random.default_rng(seed)
    computed, truth = fish(rng, 12), fish(rng, 6)
    a, b = by_hand(truth, statistic, 20), by_hand(kept(computed, threshold), statistic, 20)
    expected = {
        "truth_sum": a.total(),
        "computed_sum": b.total(),
        "mae": sum(abs(a[name] - b[name]) for name in ("cod", "ray")),
    }
    options = {"statistic": statistic, "windows": write("w.csv", "t,0,19\n"), "as_given": True}
    table = "video,species,count\n" + "".join(f"t,{name},{n}\n" for name, n in a.items())
    for true_side in (truth, table):
        found = scores("counts", computed, true_side, threshold=threshold, **options)
        assert_includes(found.overall, expected | {"ratio": b.total() / a.total()})
        uncut = scores("counts", computed, true_side, **options)
        foretold = uncut.at_thresholds(np.array([threshold]), ["(all)"])["(all)"]
        assert_includes({key: value.item() for key, value in foretold.items()}, expected)


@settings(max_examples=10)
@given(surveys())
def test_the_statistic_changes_no_key_that_names_its_own(survey):
    plain, other = (
        scores("counts", *map(as_csv, survey), survey="video", statistic=statistic).overall
        for statistic in (None, "individuals")
    )
    assert_includes(other, {k: v for k, v in plain.items() if "maxn" in k or "frame" in k})


def transects(count=12, size=lambda video: 3 + video % 5):
    """Fish that pass one at a time, each on two frames; and the reader's count of them."""
    for video in range(count):
        rows = [row(n, 4 * n + step) for n in range(size(video)) for step in (0, 1)]
        write(f"c/{video}.csv", rows)
    write("w.csv", [f"{video},0,39\n" for video in range(count)])
    return pd.DataFrame({"video": range(count), "species": "cod", "count": map(size, range(count))})


@pytest.mark.parametrize(
    ("heading", "statistic", "each"),
    [("Individuals", "individuals", 1), ("MeanCount", "mean", 0.05)],
)
def test_a_heading_chooses_the_statistic_in_every_command(heading, statistic, each):
    table = transects()
    total = table["count"].sum() * each
    table = table.assign(count=table["count"] * each, year=[1, 2] * 6)
    truth = write("t.csv", table.rename(columns={"count": heading}).to_csv(index=False))
    options = Settings(windows="w.csv")

    [method] = score("c", truth, "all", Settings(windows="w.csv", by="year")).methods
    assert method.to_dict()["counts"]["overall"]["statistic"] == statistic
    assert_includes(method["counts"].overall, {"truth_sum": total, "mae": 0, "drift_p": 1})
    assert method["counts"].overall["truth_maxn_total"] is None
    assert run("all", "c", truth, "--windows", "w.csv", "--by", "year", "-o", "o").exit_code == 0

    tuned = score("c", truth, "sweep", Settings(windows="w.csv", filter_estimator="total"))
    assert tuned.flat()["sweep/filter_computed_total"] == pytest.approx(total)

    drawn = sample("c", 6, Settings(windows="w.csv", statistic=statistic), seed=1)
    assert estimate("c", truth, drawn, options).flat()["estimate/total"] == pytest.approx(total)

    assert (
        run("counts", "c", "--windows", "w.csv", "--statistic", statistic, "-o", "s").exit_code == 0
    )
    season = f"s/{heading.lower()}.csv"
    again = score([season, "c"], truth, "counts", Settings(windows="w.csv", statistic=statistic))
    assert [one["counts"].overall["mae"] for one in again.methods] == pytest.approx([0, 0])


def test_under_a_neutral_heading_the_other_statistics_are_tried():
    truth = write("t.csv", transects().to_csv(index=False))
    said = refusal(score, "c", truth, "counts")
    assert "miscounts 45 of the table's 57 animals if those are MaxN, but only 0" in said
    assert score("c", truth, "counts", Settings(statistic="maxn")).flat()["counts/mae"] == 45 / 12
    write("t.csv", transects().assign(count=[1, 2, 1] * 4).to_csv(index=False))
    assert not score("c", truth, "counts").notes


def test_what_cannot_be_counted_so_is_a_stop():
    table = "video,species,{}\nt,cod,{}\n".format
    assert "--windows" in refusal(scores, "counts", row(), table("MeanCount", 0.5))
    assert "--statistic mean" in refusal(scores, "counts", row(), table("count", 0.5))
    assert "individuals, maxn" in refusal(
        scores, "counts", row(), table("MaxN", 1), statistic="individuals"
    )
    assert "give one" in refusal(Settings, statistic="mean", line="x=5")


@pytest.mark.parametrize(("ghosts", "threshold"), [(1, 0.0), (2, 0.55)])
def test_total_may_put_a_class_in_a_tenth_more_videos_and_no_more(ghosts, threshold):
    for video in range(12):
        write(
            f"c/{video}.csv",
            [row(pairs=f"cod,{0.9 if video < 10 else 0.2}")][: 10 + ghosts > video],
        )
    truth = write(
        "t.csv", ["video,cod\n", *(f"{video},{2 * (video < 10)}\n" for video in range(12))]
    )
    swept = score("c", truth, "sweep", Settings(filter_estimator="total"))
    tuned = swept.flat()
    assert any("passed over" in note for note in swept.notes) == (ghosts == 2)
    assert tuned["sweep/cod/filter"] == threshold
    assert tuned["sweep/cod/filter_truth_occurrence"] == 10


def test_a_tally_of_one_direction_leaves_out_the_other():
    passing = [row(1, 0, 0), row(1, 1, 200), row(2, 0, 200), row(2, 1, 0)]
    found = results("counts", passing, "video,species,right\nt,cod,1\n", line="x=100")
    assert_includes(found.flat(), {"counts/passage_mae": 0, "counts/ratio": 1})
    assert "counts/truth_left" not in found.flat()
    assert run("all", "c.csv", "t.csv", "--line", "x=100", "-o", "o").exit_code == 0
    both = "video,species,right,down\nt,cod,1,1\n"
    assert "left=" in refusal(results, "counts", passing, both, line="x=100")


@pytest.mark.parametrize(
    ("options", "lengths"),
    [((), [52, 70]), (("--statistic", "individuals"), [51, 70]), (("--line", "x=100"), [51])],
)
def test_lengths_are_of_the_animals_that_are_counted(options, lengths):
    write("c/a1.csv", [row(57, 0, length=50), row(57, 1, 200, length=52), row(9, 1, length=70)])
    write("c/a0.csv", row(9, pairs="ray,1"))
    write("s.csv", "file,sequence\na0,a\na1,a\n")
    assert run("counts", "c", "--sequences", "s.csv", "-o", "o", *options).exit_code == 0
    table = pd.read_csv("o/lengths.csv").sort_values("length")
    assert list(table["length"]) == lengths
    assert list(table["track"]) == [57, 9][: len(lengths)]
    assert set(table["file"]) == {"a1"}


def test_missed_recruits_show_in_the_mean_length_and_in_recall():
    truth = [row(n, x=20 * n, length=10 * n) for n in range(1, 6)]
    found = scores("prc", truth[2:], truth)
    expected = {"length_bias": 0, "truth_length_mean": 30, "computed_length_mean": 40}
    assert_includes(found.overall, expected)
    assert list(found.recall_by_length["recall"]) == [0, 0, 1, 1, 1]


def test_a_second_reader_and_a_model_are_scored_on_the_same_videos():
    table = transects(size=lambda video: 1).assign(count=[1] * 6 + [5] * 6)
    truth, second = (
        write(name, rows.to_csv(index=False))
        for name, rows in (("t.csv", table), ("r.csv", table[:6]))
    )
    found = score([second, "c"], truth, "counts", Settings(unpaired="skip"))
    assert [method["counts"].overall["mae"] for method in found.methods] == [0, 0]
    assert "only the 6 videos" in found.notes[0]


def test_a_group_has_the_videos_that_its_metadata_lists_even_without_a_box():
    write("t/a.csv", row(image="a0.jpg"))
    for name in ("t/b.csv", "c/a.csv", "c/b.csv"):
        write(name, "")
    metadata = write("m.csv", "image,g\na/a0.jpg,x\nb/b0.jpg,x\n")
    found = score("c", "t", "all", Settings(metadata=metadata, by="g", survey="video"))
    assert found.methods[0]["counts"].groups["x"].overall["mae"] == 0.5


@pytest.mark.parametrize(("boxes", "code"), [(99, 0), (100, 2)])
def test_a_detectors_boxes_are_no_individuals(boxes, code):
    done = run(
        "counts", write("c.csv", [row(n, n) for n in range(boxes)]), "--statistic", "individuals"
    )
    assert (done.exit_code, "tracker's output" in done.stderr) == (code, True)
