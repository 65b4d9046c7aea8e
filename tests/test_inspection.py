import json

from tests.helpers import refusal, row, run, write
from viame_score import inspect
from viame_score.core import limits


def a_folder():
    write("t/one.csv", "frame,xmin,ymin,xmax,ymax,species,observer\n3,0,0,10,10,cod,p1\n")
    write("t/two.csv", [row(1, 5, pairs="ray,0.25"), row(1, 7, pairs="ray,0.75")])
    write("t/notes.docx", "x")
    return "t"


def test_it_tells_what_was_made_of_a_folder():
    found = inspect(a_folder()).to_dict()
    assert (found["files"], found["read"], found["unused"]) == (2, 3, ["observer"])
    assert (found["classes"], found["scores"]) == ({"ray": 2, "cod": 1}, (0.25, 1))
    two = {"boxes": 2, "frames": 2, "first_frame": 5, "last_frame": 7, "tracks": 1}
    assert found["sequences"]["two"] == two


def test_the_command_fits_a_screen_and_takes_json():
    text = run("inspect", a_folder()).stdout
    assert len(text.splitlines()) < 20
    assert all(word in text for word in ("observer", "notes.docx", "ray (2)"))
    assert "notes.docx" in json.dumps(json.loads(run("inspect", "t", "--json").stdout))


def test_a_table_of_counts():
    found = inspect(write("t.csv", "video,species,maxn\na,cod,3\nb,cod,2\n"))
    assert (found.account.read, found.classes) == (5, {"cod": 5})


def test_the_limit_on_a_file_holds_in_a_folder(monkeypatch):
    write("c/a.csv", row()), write("c/b.csv", [row(n) for n in range(9)])
    monkeypatch.setattr(limits, "FILE_BYTES", 100)
    assert "b.csv: over the limit of 100 bytes" in refusal(inspect, "c")
