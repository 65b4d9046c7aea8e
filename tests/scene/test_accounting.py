"""Whatever is read is scored, or is left out for a stated reason."""

import random
import re
from contextlib import suppress

import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.formats.samples import SAMPLES
from tests.helpers import results, row, run, write
from tests.surveys import as_csv, surveys
from viame_score import InputError, Settings, clearmot, score

each_format = pytest.mark.parametrize("kind", SAMPLES)
CHOICES = st.fixed_dictionaries(
    {},
    optional={
        "threshold": st.sampled_from([0.3, 0.8]),
        "truth_threshold": st.just(0.6),
        "drop_class": st.sampled_from(["cod", "hake"]),
        "dont_care": st.just("ray"),
        "filter": st.just({"default": 0.1, "cod": 0.7}),
        "truth_frames_only": st.booleans(),
        "per_class": st.booleans(),
    },
)


def assert_balanced(method):
    accounts = method.to_dict()["inputs"]
    for account in accounts.values():
        assert account["read"] == account["scored"] + sum(account["left_out"].values())
    overall = method["prc"].overall
    assert accounts["truth"]["scored"] == overall["tp"] + overall["fn"]
    assert accounts["computed"]["scored"] == overall["tp"] + overall["fp"]


def test_an_account_worked_by_hand():
    computed = [row(1, pairs="cod,0.9"), row(2, x=20, pairs="cod,0.2")]
    truth = "frame,xmin,ymin,xmax,ymax,species,observer\n0,0,0,10,10,cod,p\n0,40,0,50,10,kelp,p\n"
    found = results("prc", computed, truth, drop_class="kelp", threshold=0.5).to_dict()
    inputs = found["methods"][0]["inputs"]
    assert inputs["computed"]["left_out"] == {"below the threshold": 1}
    assert inputs["truth"].pop("columns")["class"] == "species"
    assert inputs["truth"] == {
        "format": "table",
        "files": 1,
        "passed_over": {},
        "unused": ["observer"],
        "read": 2,
        "scored": 1,
        "left_out": {"dropped by --drop-class": 1},
    }
    assert "Truth: 2 boxes in 1 file" in run("prc", "c.csv", "t.csv").stdout


@each_format
@settings(max_examples=5)
@given(CHOICES)
def test_it_balances_for_every_format(kind, choices):
    name, text, expected = SAMPLES[kind]
    options = Settings(align="frame", as_given=True, **choices)
    [method] = score(write(name, text), name, "prc", options).methods
    assert_balanced(method)
    assert method.inputs["truth"].read >= len(expected)


@given(surveys(), CHOICES)
def test_it_balances_at_the_operating_point(survey, choices):
    [method] = results("all", *map(as_csv, survey), **choices).methods
    assert_balanced(method)
    assert_balanced(method.operating_point)
    assert [method.inputs[side].read for side in ("computed", "truth")] == list(map(len, survey))


def test_points_have_an_account_too():
    table = pd.DataFrame({"id": [1, 1], "time": [0, 1], "x": [0, 1], "boat": ["a", "b"]})
    account = clearmot(table, table, max_distance=1).methods[0].inputs["truth"]
    assert (account.read, account.scored, account.unused) == (2, 2, {"boat"})


def figures(computed, truth, threshold=None):
    [method] = score(computed, truth, "prc", Settings(align="frame", threshold=threshold)).methods
    return [method["prc"].overall[key] for key in ("tp", "fp", "fn", "map")]


TABLE = """video,frame,xmin,ymin,xmax,ymax,species,score
a.mp4,0,0,0,10,10,cod,0.9
a.mp4,0,50,0,60,10,ray,0.2
b.mp4,0,50,0,60,10,cod,0.7
b.mp4,1,0,0,10,10,ray,0.6
"""
WORDS = ["det", "conf", "p", "media", "what", "value", "id", "name", "x", "source", "q", "type"]
HEADINGS = st.lists(st.sampled_from(WORDS), min_size=1, max_size=2).map("_".join)


@given(st.sampled_from(TABLE.split()[0].split(",")), HEADINGS)
def test_a_renamed_heading_gives_the_same_score_or_a_stop(old, new):
    assume(new not in ("id", "x"))  # those state another role
    truth = write("t.csv", TABLE.replace("b.mp4,0,50", "b.mp4,0,0"))
    expected = figures(write("c.csv", TABLE), truth, 0.4)
    with suppress(InputError):
        assert figures(write("c.csv", TABLE.replace(old, new)), truth, 0.4) == expected


@pytest.mark.parametrize("kind", ["table", "biigle", "viame_csv", "mot", "kw18", "fishnet"])
@settings(max_examples=10)
@given(HEADINGS, st.sampled_from(["p1", "12", "0.25", ""]))
def test_an_extra_column_gives_the_same_score_or_a_stop(kind, heading, cell):
    name, text, _ = SAMPLES[kind]
    expected = figures(write(name, text), name)
    has_header, gap = kind in ("table", "biigle"), " " if kind == "kw18" else ","
    lines = [
        line + gap + (heading if has_header and not number else cell)
        for number, line in enumerate(text.splitlines())
    ]
    with suppress(InputError):
        assert figures(write(f"wider/{name}", "\n".join(lines)), name) == expected


STRAYS = {
    "README.txt": "These were annotated in 2026, on 3 of the 12 dives that we made.\n",
    "summary.csv": "seq,HOTA,MOTA\ns,0.5,0.25\n",
    "args.json": '{"epochs": 3}',
    "notes.xml": "<notes/>",
    "plot.png": "x",
    ".cache/z.csv": row(),
    "z.csv": row(),
}


@each_format
@settings(max_examples=4)
@given(stray=st.sampled_from(list(STRAYS)), side=st.sampled_from("ct"))
def test_a_stray_file_gives_the_same_score_or_a_stop(kind, stray, side):
    name, text, _ = SAMPLES[kind]
    for folder in "ct":
        write(f"{folder}/{name}", text)
    expected = figures("c", "t")
    path = write(f"{side}/{stray}", STRAYS[stray])
    with suppress(InputError):
        assert figures("c", "t") == expected
    path.unlink()


@each_format
@settings(max_examples=15)
@given(st.integers(0, 2**32))
def test_changed_bytes_give_a_result_or_our_own_error(kind, seed):
    rng, (name, text, _) = random.Random(seed), SAMPLES[kind]
    content = bytearray(text.encode())
    for _ in range(rng.randint(1, 3)):
        content[rng.randrange(len(content))] = rng.choice([rng.randrange(256), *b'0,"\n -'])
    with suppress(InputError):
        score(write(f"changed/{name}", bytes(content)), write(name, text), "prc")


def test_unread_images_that_turn_the_answer_are_put_to_the_user():
    def on(image, count):
        frame = "abc".index(image)
        return [row(9 * frame + n, frame, 20 * n, image=f"{image}.jpg") for n in range(count)]

    computed, truth = on("a", 2) + on("b", 2) + on("c", 3), on("a", 3) + on("b", 2)
    assert re.search(
        r"57% as read, and 100% without.*--list", " ".join(results("all", computed, truth).notes)
    )
    listed = results("all", computed, truth, frame_list=["a.jpg", "b.jpg"])
    assert listed.methods[0]["counts"].overall["computed_total"] == 4
