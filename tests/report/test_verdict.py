"""Which model is better, and the gates, on synthetic still images."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import row, run, write
from viame_score import Settings, score
from viame_score.report import verdict


def said(results):
    return list(map(str, verdict.verdicts(results)))


def stills(name, found=range(40), right=100, lowest=0.5, species="cod"):
    """A box on each image that is `found`. A true one reaches right to 100."""
    rows = [
        row(n, n, pairs=f"{species},{lowest + n / 1000}", image=f"{n}.jpg", box=(0, 0, right, 100))
        for n in found
    ]
    return write(f"{name}.csv", rows)


def test_a_model_that_is_better_in_one_way_and_worse_in_another_beats_nobody():
    truth, half = stills("truth"), range(20)
    models = [stills("a", half), stills("b", half), stills("misnamer", species="ray")]
    best, *_ = said(score(models, truth, "all", Settings(as_given=True)))
    assert best.startswith("None of the 3 models")


@settings(max_examples=15)
@given(st.integers(0, 2**32), st.sampled_from(["emptied", "misnamed", "doubled", "loose"]))
def test_models_that_differ_on_one_sequence_of_100_never_differ_beyond_chance(seed, change):
    rng = np.random.default_rng(seed)
    sides = {"truth": [], "old": [], "new": []}
    for number in range(300):
        video, name = f"{number // 3}.mp4", rng.choice(["cod", "ray"], p=[0.9, 0.1])
        x, value = 50 * (number % 3), round(rng.random(), 3)
        if number % 3 or number < 3 or rng.random() < 0.7:
            sides["truth"].append(row(number, 0, x, f"{name},1", image=video))
        x += rng.choice([0, 1, 2, 20]) if number > 2 else 0
        sides["old"].append(row(number, 0, x, f"{name},{value}", image=video))
        changed = {
            "emptied": row(number, 0, 900, f"{name},{value}", image=video),
            "misnamed": row(number, 0, x, f"hake,{value}", image=video),
            "doubled": sides["old"][-1] + row(number + 900, 0, x, f"{name},0.99", image=video),
            "loose": row(number, 0, x + 3, f"{name},{value}", image=video),
        }
        sides["new"].append(changed[change] if number < 3 else sides["old"][-1])
    truth, *models = (write(f"{name}.csv", rows) for name, rows in sides.items())
    new = score(models, truth, "prc", Settings(threshold=0)).methods[1]["prc"]
    for table in (new.intervals, new.class_intervals):
        assert not ((table["difference_low"] > 0) | (table["difference_high"] < 0)).any()
    assert "map50_95" in new.intervals.index


def test_looser_boxes_fail_the_gate():
    # An overlap of 0.61 passes three of COCO's ten.
    models = stills("old"), stills("new", right=61)
    new = score(list(models), stills("truth")).methods[1]["prc"].intervals.loc["map50_95"]
    assert new[["difference_low", "difference_high"]].tolist() == pytest.approx([-0.7, -0.7])
    done = run("all", *models, "truth.csv", "--fail-if-worse")
    assert (done.exit_code, "in mAP50-95" in done.stderr) == (1, True)


@pytest.mark.parametrize(("threshold", "is_reversed"), [(0.5, True), (0.2, False)])
def test_a_threshold_that_changes_the_order_gets_both_verdicts(threshold, is_reversed):
    models = [stills("old", range(20), lowest=0.9), stills("new", lowest=0.3)]
    [words] = said(score(models, stills("truth"), "all", Settings(threshold=threshold)))
    own = "own best threshold, new has the better F1: new 1.000 at 0.3, and old 0.667 at 0.9."
    assert words.endswith(own) == is_reversed


def test_likewise_against_a_table_of_counts():
    models = [stills("old", range(20), lowest=0.9), stills("new", lowest=0.3)]
    truth = write("t.csv", ["image,cod\n", *(f"{n}.jpg,1\n" for n in range(40))])
    [words] = said(score(models, truth, "all", Settings(threshold=0.5)))
    assert words.startswith("new is worse")
    assert words.endswith("new 0.00 at 0.3, and old 0.50 at 0.9.")


@settings(max_examples=25)
@given(
    st.integers(1, 7),
    st.sampled_from(["all", "prc", "mot", "hota", "counts", "roc", "kwant"]),
    st.sampled_from(["--fail-if-worse", "--max-drop=recall=0.5", "--max-drop=mae=0.5"]),
    st.sampled_from([0.2, 0.9]),
)
def test_no_gate_passes_a_model_that_finds_nothing(videos, mode, gate, value):
    sides = {"old": (0, 0.9), "new": (500, value), "truth": (0, 1)}
    for side, (x, own) in sides.items():
        lines = [
            row(
                video, frame, x, f"{'ray' if x else 'cod'},{own - frame / 99}", image=f"{video}.mp4"
            )
            for video in range(videos)
            for frame in range(3)
        ]
        write(f"{side}.csv", lines)
    assert run(mode, *(f"{side}.csv" for side in sides), gate).exit_code != 0


def test_a_gate_that_cannot_test_still_prints_and_names_one_that_can():
    files = [stills(name, range(4)) for name in ("old", "new", "truth")]
    done = run("all", *files, "--fail-if-worse")
    assert (done.exit_code, "--max-drop" in done.stderr, "Found" in done.stdout) == (2, True, True)


@pytest.mark.parametrize(
    ("gate", "code"),
    [
        ("recall=0.25", 0),
        ("recall=0.249", 1),
        ("Missed=1", 0),
        ("fn=0.9", 1),
        ("frame_bias=0.2", 1),
    ],
)
def test_the_drop_that_is_allowed(gate, code):
    files = stills("old", range(4)), stills("new", range(3)), stills("truth", range(4))
    assert run("all", *files, "--max-drop", gate).exit_code == code
    assert run("all", files[1], files[0], files[2], "--max-drop", gate).exit_code == 0


def test_a_gate_takes_printed_labels_and_names_the_nearest_key():
    files = stills("model", right=61), stills("truth")
    codes = [
        run("all", *files, "--fail-under", f"{k}=0.5").exit_code for k in ("mAP50", "mAP50-95")
    ]
    assert codes == [0, 1]
    assert "nearest is recall" in run("all", *files, "--fail-under", "recal=1").stderr
