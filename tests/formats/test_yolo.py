import random
import re
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from tests.formats.test_document import JUNK
from tests.helpers import boxes, read, refusal, row, run_python, write
from viame_score import InputError, Settings, score
from viame_score.formats.document import Document

LABEL = "1 0.25 0.5 0.5 0.2"


@pytest.fixture(autouse=True)
def dataset():
    Path("set/images").mkdir(parents=True)
    for name, size in (("a", (200, 100)), ("b", (40, 50)), ("empty", (8, 8))):
        Image.new("L", size).save(f"set/images/{name}.png")
    write("set/labels/a.txt", LABEL)
    write("set/labels/b.txt", f"{LABEL} 0.7\n")
    write("set/classes.txt", "cod\nsea lion\n")


def hits(computed, truth, **settings):
    ours = score(computed, truth, "prc", Settings(**settings)).methods[0]["detection"]
    return ours.classes["tp"].to_dict()


def test_a_list_of_images_each_with_its_own_size():
    file = read("set/list.txt", "images/a.png\nimages/empty.png\nD:\\old\\b.png\n", is_truth=True)
    assert boxes(file) == [
        (-1, 0, (0, 40, 100, 60), {"sea lion": 1}),
        (-1, 2, (0, 20, 20, 30), {"sea lion": 0.7}),
    ]


def test_a_folder_of_output_borrows_images_and_names_from_the_truth():
    write("runs/one/out/a.txt", f"{LABEL} 0.9")
    assert hits("runs/one/out", "set", input_format="yolo") == {"sea lion": 1}


def test_without_images_it_can_be_scored_only_against_yolo():
    write("x/y/bare/a.txt", LABEL)
    assert hits("x/y/bare", "x/y/bare", input_format="yolo") == {"1": 1}
    truth = write("t.csv", row(image="a.png"))
    assert "'a' was not found" in refusal(hits, "x/y/bare", truth, computed_format="yolo")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("0 50 50 20 20", "fractions"),
        ("5 0.5 0.5 0.1 0.1", "class number 5"),
        ("1 0.5 0.5 0.2", "columns"),
    ],
)
def test_bad_labels(line, cause):
    write("set/labels/a.txt", f"{LABEL}\n{line}\n")
    message = refusal(read, "set/list.txt", "images/a.png\n")
    assert "a.txt, line 2" in message
    assert cause in message


def test_a_mosaic_is_measured_and_pillows_guard_stays_on(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10)
    assert boxes(read("set/list.txt", "images/a.png\n"))[0][2] == (0, 40, 100, 60)
    assert Image.MAX_IMAGE_PIXELS == 10
    code = "import viame_score.formats.yolo, PIL.Image; assert PIL.Image.MAX_IMAGE_PIXELS"
    assert run_python("-c", code).returncode == 0


@pytest.mark.parametrize(
    ("line", "track", "score"),
    [
        ("1 0 0.4 0.5 0.4 0.5 0.6", -1, 1),
        ("1 0 0.4 0.5 0.4 0.5 0.6 0 0.6 0.7", -1, 0.7),
        ("1 0 0.4 0.5 0.4 0.5 0.6 0 0.6 0.7 3", 3, 0.7),
        (f"{LABEL} 3", 3, 1),
        (f"{LABEL} 0.7 1", 1, 0.7),
        (f"{LABEL} 0.1 0.5 2 0 0 0", -1, 1),
        (f"{LABEL} 0.02 0.5 0.48 0.55", -1, 1),
    ],
    ids=["outline", "oriented", "tracked", "id", "score and id", "pose", "pose without visibility"],
)
def test_every_kind_of_row(line, track, score):
    write("set/labels/a.txt", line)
    file = read("set/list.txt", "images/a.png\n")
    assert boxes(file) == [(track, 0, (0, 40, 100, 60), {"sea lion": score})]


@pytest.mark.parametrize(
    "where",
    ["val: ../set/images", "path: /elsewhere\nval: [set/images]", "val: D:/data/set/images"],
)
def test_a_configuration_stands_for_its_val_set(where):
    Path("set/classes.txt").unlink()
    write("data.yaml", f"{where}\nnames: [cod, no]\n")
    computed = write("c.csv", [row(box=(0, 40, 100, 60), image="a.png", pairs="no,1")])
    assert hits(computed, "data.yaml") == hits(computed, "set/labels") == {"no": 1}


def predictions(**fields):
    found = {"image_id": "a", "category_id": 2, "bbox": [0, 40, 100, 20], "score": 0.9}
    return [found | fields, found | fields | {"image_id": "empty", "bbox": [0, 0, 1, 1]}]


def test_ultralytics_predictions_count_classes_from_0_or_1():
    assert hits(predictions(), "set") == {"sea lion": 1}
    unclear = predictions(category_id=1)
    assert "--first-class" in refusal(hits, unclear, "set")
    assert hits(unclear, "set", first_class=0) == {"sea lion": 1}
    assert hits([unclear[0] | {"file_name": "a.png"}], "set") == {"cod": 0, "sea lion": 0}


def test_predictions_against_roboflows_coco():
    names = ["fish", "cod", "ray"]
    truth = {
        "images": [{"id": 0, "file_name": "a.jpg"}, {"id": 1, "file_name": "empty.jpg"}],
        "categories": [{"id": i, "name": n, "supercategory": "fish"} for i, n in enumerate(names)],
        "annotations": [{"id": 1, "image_id": 0, "category_id": 1, "bbox": [0, 40, 100, 20]}],
    }
    assert hits(predictions(category_id=0), truth) == {"cod": 1}


@given(st.sampled_from(["set/labels/a.txt", "data.yaml"]), st.integers(0, 2**32))
def test_a_damaged_set_gives_a_result_or_our_own_error(name, seed):
    write("data.yaml", "val: set/images\nkpt_shape: [1, 3]\nnames:\n  0: cod\n  1: ray\n")
    write("set/labels/a.txt", f"{LABEL} 0.1 0.5 2\n{LABEL}\n")
    rng, words = random.Random(seed), re.split(r"([\w./]+)", Path(name).read_text())
    words[rng.randrange(len(words))] = rng.choice([*JUNK, "[", "{a: 1}", "*x"])
    write(name, words)
    with suppress(InputError):
        hits("data.yaml", "data.yaml")


def test_a_bad_row_is_found_in_its_own_file_among_plain_and_other_ones():
    good = "0 0.5 0.5 0.2 0.2\n"
    for name, text in {"a": good * 2, "b": "", "c": good.replace(" ", "\t"), "d": good}.items():
        write(f"mixed/{name}.txt", text)
    [file] = Document(Path("mixed")).read("yolo")
    assert file.rows.image.tolist() == ["a", "a", "c", "d"]
    write("mixed/e.txt", good + "\n0 0.5 0.5 0.2 0.2e\n")
    assert "e.txt, line 3" in refusal(Document(Path("mixed")).read, "yolo")


def test_frames_of_several_videos_without_ids():
    for name in ("one_1", "one_2", "two_1"):
        write(f"labels/{name}.txt", "0 0.05 0.05 0.1 0.1\n")
    write("t/one.csv", [row(1, 0, pairs="0,1"), row(1, 1, pairs="0,1")])
    write("t/two.csv", row(pairs="0,1"))
    found = score("labels", "t", "prc", Settings(image_size="100x100"))
    assert found.methods[0]["detection"].overall["tp"] == 3
    table = score("labels", write("t.csv", "video,class,maxn\none,0,1\ntwo,0,1\n"), "counts")
    assert table.methods[0]["counts"].overall["mae"] == 0
    assert "--survey video" in " ".join(score("labels", None, "counts").notes)
    season = score("labels", None, "counts", Settings(survey="video"))
    assert season.methods[0]["counts"].overall["computed_maxn_total"] == 2
