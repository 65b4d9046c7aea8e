import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from tests.helpers import assert_includes, refusal, row, run, write
from viame_score import Settings, estimate, report, sample

MODEL = {"a": 0, "b": 1, "c": 2, "d": 0, "e": 1, "f": 2}
TRUE = {"a": 1, "b": 3, "c": 5}  # 1 + 2 x model, so all six hold 6 + 2 x 6
IMAGES = [f"{name}.png" for name in MODEL]
COUNTS = Settings(truth_format="counts")


def boxes(counts, pairs="cod,0.9", image="{}.png"):
    rows = [(frame, name) for frame, name in enumerate(counts) for _ in range(counts[name])]
    return [row(i, f, 20 * i, pairs, image=image.format(name)) for i, (f, name) in enumerate(rows)]


def write_videos():
    for folder, counts in (("c", MODEL), ("t", TRUE)):
        for name, count in counts.items():
            write(f"{folder}/{name}.csv", boxes({name: count}, image=""))


def of_stills(drawn=IMAGES[:3], computed=None, truth=None, population=IMAGES, **settings):
    files = write("c.csv", computed or boxes(MODEL)), write("t.csv", truth or boxes(TRUE))
    return estimate(*files, drawn, Settings(**settings), population=population)


def cod(results):
    return results.methods[0]["estimate"].classes.loc["cod"]


def test_videos_are_corrected_by_boxes_or_by_a_table():
    write_videos()
    write("t.csv", "video,cod\na,1\nb,3\nc,5\n")
    for results in (
        estimate("c", "t", ["a", "B.mp4", "c"]),
        estimate("c", "t.csv", TRUE.keys(), COUNTS),
    ):
        expected = {"model_total": 6, "total": 18, "mean": 3, "read_only_total": 18, "low": None}
        assert_includes(cod(results), expected)


def test_stills_are_found_by_name_whatever_their_folders_and_frames():
    truth = boxes({"c": 5, "a": 1, "b": 3}, image="D:/read/{}.JPG")
    assert_includes(cod(of_stills(truth=truth)), {"model_total": 6, "total": 18, "units": 6})


def test_transects_may_repeat_names_and_share_one_truth():
    write("c/north.csv", boxes({"1": 0, "2": 1, "3": 2}))
    write("c/south.csv", boxes({"1": 0, "2": 1, "3": 2}))
    write("t.csv", boxes({"north/1": 1, "south/2": 3, "north/3": 5}))
    every = [f"{transect}/{n}.png" for transect in ("north", "south") for n in (1, 2, 3)]
    results = estimate(
        "c", "t.csv", ["north/1.png", "south/2.png", "north/3.png"], population=every
    )
    assert cod(results)["total"] == pytest.approx(18)


def test_probabilities_weigh_the_units():
    results = of_stills({"a.png": 0.25, "b.png": 1, "c.png": 1})
    assert cod(results)["read_only_total"] == pytest.approx(4 * 1 + 3 + 5)


def test_a_format_that_lists_its_images_needs_no_population():
    images = [{"id": i, "file_name": name} for i, name in enumerate(IMAGES)]
    places = [i for i, count in enumerate(MODEL.values()) for _ in range(count)]
    found = [{"image_id": i, "category_id": 1, "bbox": [0, 0, 5, 5]} for i in places]
    coco = {"images": images, "annotations": found, "categories": [{"id": 1, "name": "cod"}]}
    assert cod(estimate(coco, write("t.csv", boxes(TRUE)), IMAGES[:3]))["total"] == pytest.approx(
        18
    )
    assert "--population" in refusal(of_stills, population=None)


def test_threshold_filter_and_labels_apply():
    computed = [*boxes(MODEL, "gadus,0.9"), row(99, 3, pairs="gadus,0.2", image="d.png")]
    labels = {"cod": ["gadus"]}
    assert cod(of_stills(computed=computed, labels=labels))["model_total"] == 7
    for cut in ({"threshold": 0.5}, {"filter": {"default": 0.5}}):
        results = of_stills(computed=computed, labels=labels, **cut)
        assert_includes(cod(results), {"model_total": 6, "total": 18})


def test_windows_apply_to_videos_that_nobody_read():
    write_videos()
    write("c/f.csv", [*boxes({"f": 2}, image=""), *(row(9 + i, 50, 20 * i) for i in range(7))])
    windows = dict.fromkeys(MODEL, (0, 10))
    assert cod(estimate("c", "t", list(TRUE)))["model_total"] == 11
    assert cod(estimate("c", "t", list(TRUE), Settings(windows=windows)))["model_total"] == 6


def test_groups_have_their_own_lines_and_densities():
    metadata = {n: {"bed": "y" if n[0] in "cf" else "x", "m2": 2} for n in IMAGES}
    scores = of_stills(metadata=metadata, by="bed", area="m2").methods[0]["estimate"]
    assert_includes(scores.overall, {"area": 12, "density": 1.5})
    assert_includes(scores.groups["x"].overall, {"total": 8, "density": 1, "units_read": 2})
    assert_includes(scores.groups["y"].overall, {"total": 10, "model_total": 4})
    del metadata["f.png"]
    assert "no row for 'f.png'" in refusal(of_stills, metadata=metadata, area="m2")


def test_truth_outside_the_sample_is_left_out():
    results = of_stills(truth=boxes(TRUE | {"d": 40}))
    assert cod(results)["total"] == pytest.approx(18)
    assert "Left out, as not in the sample: the truth of 1 image." in results.notes


@pytest.mark.parametrize(
    ("drawn", "cause"),
    [
        (["a.png", "z.png"], "line 3: 'z.png' is not in population"),
        (["a.png", "A.jpg"], "'A.jpg' is in the sample twice"),
        ({"a.png": 0}, "probability of 0"),
        ({"a.png": 20}, "probability of 20"),
        ({"a.png": None}, "probability is empty"),
        ({"a.png": 1, "b.png": 1}, "had no chance"),
        (["d.png", "e.png"], "the truth lacks 2 drawn images"),
        ([], "empty"),
    ],
)
def test_a_sample_that_cannot_be_right_is_refused(drawn, cause):
    assert cause in refusal(of_stills, drawn)


def test_signs_of_the_wrong_files_stop_the_run():
    renamed = boxes({"a": 1, "b (1)": 3, "c": 5})
    assert "It has 'b (1).png'" in refusal(of_stills, truth=renamed)
    assert "line 8: 'Thumbs.db'" in refusal(of_stills, population=[*IMAGES, "Thumbs.db"])
    many = [f"{n}.png" for n in range(20)]
    unread = {"computed": boxes(dict.fromkeys(range(20), 1)), "truth": "\n", "population": many}
    assert "no animal at all" in refusal(of_stills, many[:10], **unread)
    write_videos()
    shutil.copytree("c", "fewer", ignore=shutil.ignore_patterns("f.csv"))
    assert "c 6, fewer 5" in refusal(estimate, ["c", "fewer"], "t", list(TRUE))


def test_a_plain_list_may_have_commas_in_its_names():
    for name in ("Reef A, 1", "Reef A, drop 2"):
        write(f"c/{name}.csv", row())
        write(f"t/{name}.csv", row())
    assert cod(estimate("c", "t", write("s.txt", "Reef A, 1\nReef A, drop 2\n")))["total"] == 2


def test_a_drawn_video_is_empty_only_if_the_user_says_so():
    write_videos()
    assert "'d'" in refusal(estimate, "c", "t", ["a", "d"])
    assert cod(estimate("c", "t", ["a", "d"], Settings(unpaired="empty")))["total"] == 3
    assert "'g'" in refusal(estimate, "c", "t", ["a"], population=[*MODEL, "g"])


@pytest.mark.parametrize(
    "text",
    [
        "a.png\r\nb.png\r\n\r\nc.png\r\n",
        "Read in May\na.png\nb.png\nc.png\n",
        "\ufeffUnit;Probability;done\na.png;0,5;y\nb.png;0,5;y\nc.png;0,5;y\n;;\n",
        '"","x"\n"1","a.png"\n"2","b.png"\n"3","c.png"\n',
        "a.png,0.5\nb.png,0.5\nc.png,0.5\n",
    ],
)
def test_a_sample_as_people_save_it(text):
    assert cod(of_stills(write("s.csv", text)))["read_only_total"] == pytest.approx(18)


def test_a_draw_depends_on_the_seed_and_not_on_the_lists_order():
    computed, images = write("c.csv", boxes(MODEL)), [*IMAGES, *(f"{n}.png" for n in range(50))]
    first = sample(computed, 9, population=images)
    assert first.equals(sample(computed, 9, population=images[::-1]))
    assert not first.equals(sample(computed, 9, population=images, seed=1))
    assert "only 56 images" in refusal(sample, computed, 57, population=images)


def test_from_the_draw_to_the_report():
    names = [f"={n}.png" for n in range(40)]  # a spreadsheet would run these
    write("all.txt", "\n".join(names))
    write("c.csv", boxes({name[:-4]: 1 + n % 3 for n, name in enumerate(names)}))
    assert (
        run("sample", "c.csv", "--size", 40, "--population", "all.txt", "-o", "s.csv").exit_code
        == 0
    )
    assert pd.read_csv("s.csv")["unit"][0] == "'=0.png"
    write("t.csv", boxes({name[:-4]: 3 for name in names}))
    words = ["estimate", "c.csv", "t.csv", "--sample", "s.csv", "--population", "all.txt"]
    sentence = "40 images is 120: every image was read."
    assert sentence in run(*words, "-o", "out").stdout
    assert sentence in Path("out/report.html").read_text("utf-8")
    [method] = json.loads(Path("out/results.json").read_text())["methods"]
    assert_includes(method["estimate"]["overall"], {"low": 120, "high": 120, "worth": 40})
    assert (
        "is an input"
        in run("sample", "c.csv", "--size", 2, "--population", "all.txt", "-o", "all.txt").stderr
    )


def of_transects(drawn, counts=None, **settings):
    """Four transects of ten images, of which the `drawn` were read, and found to have one."""
    names = [f"t{n // 10}_{n % 10}" for n in range(40)]
    computed = boxes(dict(zip(names, counts or [1] * 40, strict=True)))
    truth = boxes({names[n]: 1 for n in settings.pop("read", drawn)})
    images = [f"{name}.png" for name in names]
    return of_stills([images[n] for n in drawn], computed, truth, images, **settings)


def test_a_plain_list_must_look_like_an_even_draw():
    assert "whole transects" in refusal(of_transects, range(20))
    assert cod(of_transects(range(0, 40, 2)))["total"] == pytest.approx(40)
    assert "mean count is 5" in refusal(of_transects, range(0, 40, 4), [5, 0, 0, 0] * 10)


def test_reading_must_be_at_least_half_finished():
    drawn = range(0, 40, 4)
    assert cod(of_transects(drawn, read=drawn[:5]))["total"] == pytest.approx(20)
    assert "--unpaired empty" in refusal(of_transects, drawn, read=drawn[:4])
    assert cod(of_transects(drawn, read=drawn[:4], unpaired="empty"))["total"] == pytest.approx(16)


def test_density_is_each_total_over_the_area():
    names = [f"{n}.png" for n in range(60)]
    model, true = (boxes({str(n): 1 + n % m for n in range(0, 60, s)}) for m, s in ((4, 1), (7, 3)))
    areas = {name: {"m2": 2.5} for name in names}
    found = cod(of_stills(names[::3], model, true, names, metadata=areas, area="m2"))
    assert found["low"] < found["total"] < found["high"]
    expected = {"area": 150, "density": found["total"] / 150, "mean": found["total"] / 60}
    expected |= {"density_low": found["low"] / 150, "density_high": found["high"] / 150}
    assert_includes(found, expected | {"units": 60, "units_read": 20, "units_seen": 20})


def test_a_sample_as_0_2_0_wrote_it():
    write("drawn.csv", "unit,probability\r\na.png,0.5\r\nb.png,0.5\r\nc.png,0.5\r\n")
    assert_includes(cod(of_stills("drawn.csv")), {"total": 18, "read_only_total": 18})


def test_the_account_of_a_tally_leaves_out_the_videos_that_were_not_drawn():
    write_videos()
    write("t.csv", "video,species,right,left\na,cod,1,1\nb,cod,3,0\nc,cod,0,5\nd,cod,7,2\n")
    account = estimate("c", "t.csv", ["a", "b", "c"], Settings(line="x=5")).methods[0].inputs
    assert (account["truth"].scored, account["truth"].left_out) == (10, {"not in the sample": 9})


def test_a_sample_without_errors_is_no_proof():
    counts = {str(n): 1 + n % 3 for n in range(24)}
    images = [f"{name}.png" for name in counts]
    found = of_stills(images[::2], boxes(counts), boxes(counts), images)
    # 12 of 24 images are read, so one animal may be wrong on 3/12 of the other 12.
    overall = found.methods[0]["estimate"].overall
    assert [overall[key] for key in ("low", "total", "high")] == pytest.approx([45, 48, 51])
    assert "SE 0" not in report.to_text(found)
    whole = of_stills(images, boxes(counts), boxes(counts), images).methods[0]["estimate"].overall
    assert whole["low"] == whole["high"] == 48
