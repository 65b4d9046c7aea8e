"""Intervals on data whose answer is known."""

import numpy as np
import pytest
from scipy.stats import binom

from tests import oracles
from tests.helpers import assert_includes, row, run, write
from tests.surveys import as_csv, make_survey
from viame_score import Settings, score
from viame_score.report import verdict


def season(folder, found):
    """A video for each entry, in which so many animals are boxed."""
    for video, count in enumerate(found):
        write(f"{folder}/{video}.csv", [row(i, x=50 * i) for i in range(count)])
    return folder


def test_videos_found_whole_or_not_at_all_give_the_binomial_interval():
    # Resampling boxes, and not videos, would make it a third as wide.
    found = score(season("c", [9] * 28 + [0] * 12), season("t", [9] * 40), "prc")
    table = found.methods[0]["detection"].intervals
    expected = binom.ppf([0.025, 0.975], 40, 0.7) / 40
    assert table.loc["recall", ["low", "high"]].tolist() == pytest.approx(expected, abs=1.01 / 40)
    assert table.loc["precision"].tolist() == [1, 1, 1]


def test_a_difference_is_paired():
    truth, old = season("t", [10] * 6), season("old", [1, 9, 2, 8, 3, 7])
    found = score([old, season("new", [2, 10, 3, 9, 4, 8])], truth)
    new = found.to_dict()["methods"][1]
    for key, metric, gain in [
        ("detection", "recall", 0.1),
        ("mot", "mota", 0.1),
        ("counts", "mae", -1),
    ]:
        interval = new[key]["intervals"][metric]
        assert interval["high"] - interval["low"] > 2 * abs(gain)
        assert_includes(
            interval, dict.fromkeys(("difference", "difference_low", "difference_high"), gain)
        )
    assert new["hota"]["intervals"]["hota"]["value"] == pytest.approx(
        new["hota"]["overall"]["hota"]
    )
    assert found.to_dict() == score(["old", "new"], truth).to_dict()


def test_four_sequences_are_too_few():
    assert (
        score(season("c", [1] * 4), season("t", [2] * 4), "mot").methods[0]["mot"].intervals is None
    )


def test_stills_are_resampled_by_image():
    """Each of 1,000 images has one animal, of which 700 are found. AP is then recall."""
    truth = [row(i, i, image=f"{i}.png") for i in range(1000)]
    [method] = score(write("c.csv", truth[:700]), write("t.csv", truth), ["prc", "counts"]).methods
    expected = binom.ppf([0.025, 0.975], 1000, 0.7) / 1000
    for ends in (
        method["prc"].intervals.loc["recall"],
        method["prc"].intervals.loc["map"],
        method["prc"].class_intervals.loc["cod", "ap"],
        1 + method["counts"].intervals.loc["frame_bias"],
    ):
        assert ends[["low", "high"]].tolist() == pytest.approx(
            expected, abs=0.012
        )  # AP steps by 1/101


def test_the_interval_of_map_is_near_that_of_exact_resamples():
    rng, videos = np.random.default_rng(1), [make_survey(s, 8, 8, 60, 1, True) for s in range(12)]
    for number, video in enumerate(videos):
        write(f"c/{number}.csv", as_csv(video.computed))
        write(f"t/{number}.csv", as_csv(video.truth))
    hits = [{(b.track, b.frame) for _, b in oracles.matched_pairs(video, 0.5)} for video in videos]
    exact = []
    for drawn in rng.integers(12, size=(400, 12)):
        boxes = [
            (b.score, (b.track, b.frame) in hits[i]) for i in drawn for b in videos[i].computed
        ]
        is_hit = np.array([hit for _, hit in sorted(boxes, reverse=True)])
        precision = np.maximum.accumulate((is_hit.cumsum() / np.arange(1, len(is_hit) + 1))[::-1])
        exact.append(precision[::-1][is_hit].sum() / sum(len(videos[i].truth) for i in drawn))
    ours = score("c", "t", "prc").methods[0]["prc"].intervals.loc["map", ["low", "high"]]
    assert ours.tolist() == pytest.approx(np.quantile(exact, [0.025, 0.975]), abs=0.025)


def write_transects(folder, numbers, is_truth=False):
    """Stills whose boxes depend only on the transect, so that two folders can share some."""
    for number in numbers:
        rng, rows = np.random.default_rng(number), []
        for n in range(150):
            value, is_hit = rng.random(), rng.random() < 0.3 + 0.05 * number
            x, pairs = (0, "cod,1") if is_truth else (50 * (not is_hit), f"cod,{value}")
            rows.append(row(n, n, x, pairs, image=f"t{number}_{n}.png"))
        write(f"{folder}/t{number}.csv", rows)


def test_a_model_does_not_differ_from_itself_on_fewer_sequences():
    write_transects("t", range(10), True)
    write_transects("whole", range(10)), write_transects("part", range(5))
    found = score(["whole", "part"], "t", "prc", Settings(unpaired="skip"))
    difference = found.methods[1]["detection"].intervals.loc["map"]
    assert difference["difference"] == pytest.approx(0, abs=1e-9)
    assert list(map(str, verdict.verdicts(found))) == [
        "There is no clear difference between part and whole in mAP50 and mAP50-95. "
        "That is on the 5 "
        "sequences that both have."
    ]


def test_errors_over_different_numbers_of_images_are_not_compared():
    write_transects("t", range(10), True)
    write_transects("whole", range(10)), write_transects("part", range(5))
    listed = [f"t{number}_{n}.png" for number in range(10) for n in range(200)]
    options = Settings(unpaired="skip", frame_list=listed, threshold=0.5)
    found = score(["whole", "part"], "t", "counts", options)
    assert "cannot be compared" in verdict.verdicts(found)[0].claim


def test_the_gate_stops_at_models_that_cannot_be_compared():
    write_transects("t", range(6), True)
    write_transects("a", range(3)), write_transects("b", range(3, 6))
    done = run("prc", "a", "b", "t", "--unpaired", "skip", "--fail-if-worse")
    assert (done.exit_code, "different sequences" in done.stderr) == (2, True)
    assert verdict.charts(score(["a", "b"], "t", "prc", Settings(unpaired="skip"))) == [[], []]


def test_models_that_differ_only_in_the_length_of_a_false_track_do_differ():
    """In every video, 4 hits follow 1 false alarm or 4. So AP is 0.8 or 0.5 in every resample."""
    for video in range(5):
        write(f"t/{video}.csv", [row(1, frame) for frame in range(4)])
        for name, length in (("old", 1), ("new", 4)):
            hits = [row(1, frame, pairs="cod,0.5") for frame in range(4)]
            write(f"{name}/{video}.csv", hits + [row(2, n, 50, "cod,0.9") for n in range(length)])
    interval = score(["old", "new"], "t")["new"].detection.intervals.loc["map"]
    assert interval["difference"] == pytest.approx(-0.3)
    assert interval["difference_high"] < -0.1
