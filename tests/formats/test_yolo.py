from pathlib import Path

import pytest
from PIL import Image

from tests.helpers import boxes, read, refusal, row, run_python, write
from viame_score import Settings, score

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
    file = read("set/list.txt", "images/a.png\nimages/empty.png\nD:\\old\\b.png\n")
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
        (f"{LABEL} 0 1", "columns"),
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
