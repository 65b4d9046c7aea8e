"""How sequences are dealt into batches changes nothing that a user sees."""

import os
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.helpers import refusal, row, run, write
from tests.run.season import contents, write_season
from tests.surveys import as_csv, make_survey
from viame_score import Settings, score

OPTIONS = [
    {"per_class": True},
    {"threshold": 0.4, "line": "x=8"},
    {"detection_mode": True, "survey": "stills"},
    {"metadata": {f"v{n}": "ab"[n % 2] for n in range(6)}, "by": "site", "match": "cover"},
]
# How one file of a folder may differ from its neighbours.
QUIRKS = [
    lambda lines: lines,
    lambda lines: [],
    lambda lines: ["# metadata,fps: 5\n", *lines],
    lambda lines: [line.replace(",", ";") for line in lines],
    lambda lines: [line.upper() for line in reversed(lines)],
    lambda lines: ["".join(lines).replace("\n", "\r\n").rstrip()],
    lambda lines: [line.replace(",,", f",{line.split(',')[2]}.png,") for line in lines],
]


def flattened(value, path=()):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, part in parts for k, v in flattened(part, (*path, key)).items()}


def everything(options, batch_bytes, jobs=1):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("viame_score.run.batches.BATCH_BYTES", batch_bytes)
        results = score("c", "t", "all", Settings(**options), jobs=jobs)
    listings = [results.methods[0].listing(name).to_csv() for name in ("matches", "switches")]
    return flattened([results.to_dict(), listings])


@settings(max_examples=20)
@given(st.integers(0, 999), st.sampled_from(OPTIONS), st.sampled_from(QUIRKS), st.booleans())
def test_the_size_of_a_batch_and_the_jobs_change_nothing(seed, options, quirk, is_everywhere):
    for video in range(6):
        survey = make_survey(seed + video, 5, 8, 15, row_scores=seed % 2, ties=True)
        for folder, boxes in zip("ct", survey, strict=True):
            is_odd = is_everywhere or (folder, video) == ("ct"[seed % 3 % 2], 3)
            write(f"{folder}/v{video}.csv", quirk(as_csv(boxes)) if is_odd else as_csv(boxes))
    write("t/v0.csv", row())
    one_by_one = pytest.approx(everything(options, 1), abs=1e-11)
    assert everything(options, 10**9) == one_by_one
    assert everything(options, 9_000, jobs=3) == one_by_one


def test_the_files_written_are_the_same_byte_for_byte(monkeypatch):
    words = ["all", *write_season(), "--labels", write("labels.txt", "cod\nhake ling\n")]
    assert run(*words, "-o", "together", "--jobs", 1).exit_code == 0
    monkeypatch.setattr("viame_score.run.batches.BATCH_BYTES", 20_000)
    assert run(*words, "-o", "apart", "--jobs", 2).exit_code == 0
    assert contents("apart") == contents("together")


def test_the_order_of_files_changes_no_value():
    def values(names):
        for video, name in enumerate(names):
            for folder, boxes in zip("ct", make_survey(video, 8, 9, 15, ties=True), strict=True):
                write(f"{folder}/{name}.csv", as_csv(boxes))
        method = score("c", "t", "all", Settings(per_class=True)).methods[0]
        return flattened(
            [[s.overall, s.classes.to_dict()] for s in method.scores.values()]
            + [method["mot"].sequences.loc[list(names)].to_dict("list")]
        )

    assert values("abcd") == pytest.approx(values("dbac"), abs=1e-11, nan_ok=True)


@pytest.mark.parametrize(
    "bad", ["2,,1\n", row(2, box=(0, 0, "ten", 9)), row(2, box=(0, 0, 1e30, 9)), row(x=50)]
)
@pytest.mark.parametrize("jobs", [1, 3])
def test_the_first_bad_file_of_a_batch_is_named_with_its_line(bad, jobs):
    write_season()
    for video in (2, 4):
        write(f"c/dive{video}.csv", [row(), bad])
    message = refusal(score, "c", "t", "mot", jobs=jobs)
    assert "dive2.csv, line" in message
    assert message == refusal(score, "c/dive2.csv", "t/dive2.csv", "mot").replace("/", os.sep)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf_8():
    for folder in ("c\udce9", "t"):
        write(f"{folder}/r\udce9cif.csv", row())
    assert run("all", "c\udce9", "t", "-o", "out").exit_code == 0
    assert r"c\udce9,r\udce9cif" in Path("out/matches.csv").read_text()


@settings(max_examples=12)
@given(st.integers(0, 999), st.sampled_from(["all", "sweep"]), st.sampled_from(["iou", "cover"]))
def test_classes_in_bands_score_as_they_do_together(seed, mode, match):
    for video in range(5):
        survey = make_survey(seed + video, 5, 8, 15, species=5, row_scores=seed % 2, ties=True)
        for folder, boxes in zip("ct", survey, strict=True):
            write(f"{folder}/v{video}.csv", as_csv(boxes))

    def scored(entries_at_once):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("viame_score.scene.scene.ENTRIES_AT_ONCE", entries_at_once)
            options = Settings(per_class=True, match=match, as_given=True)
            return flattened(score("c", "t", mode, options).to_dict())

    assert scored(150) == pytest.approx(scored(10**9), abs=1e-11)


def test_a_batch_of_tracks_among_stills_is_counted_by_image(monkeypatch):
    """One cod stays for 10 images, and 100 others have an image each. The model finds 101."""
    monkeypatch.setattr("viame_score.run.batches.BATCH_BYTES", 1)
    write("t/a.csv", [row(1, n, image=f"a{n}.png") for n in range(10)])
    write("c/a.csv", [row(1, 0, image="a0.png")])
    for side in "ct":
        write(f"{side}/b.csv", [row(n, n, image=f"b{n}.png") for n in range(100)])
    [method] = score("c", "t", "counts").methods
    assert method.survey == "stills"
    assert method.counts.overall["frame_mae"] == pytest.approx(9 / 110)
