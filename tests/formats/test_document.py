"""What holds for every format."""

import json
import random
import re
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formats.samples import SAMPLES
from tests.helpers import boxes, read, refusal, row, write
from viame_score import InputError, Settings, convert, score
from viame_score.core import limits

each_format = pytest.mark.parametrize("kind", SAMPLES)
JUNK = [
    "",
    "nan",
    "-1",
    "1e999",
    "9" * 25,
    '"',
    ",",
    "\n",
    "x",
    "1.5",
    "(kp)",
    "(poly) 1",
    "#",
    "\0",
    "<",
    "&x;",
]
JSON_JUNK = [None, True, -1, 1.5, 10**30, "", "x", "\ud800", [], [[]], [1], {}, {"a": 1}, [{}]]


def as_european(text, separator):
    cells = re.sub(r"(?<=\d)\.(?=\d)", "\1", re.sub("[, ]", separator, text))
    return cells.replace("\1", ",")


@each_format
def test_it_is_recognised_and_read(kind):
    name, text, expected = SAMPLES[kind]
    assert boxes(read(name, text)) == boxes(read("x.dat", text, kind)) == expected


@each_format
@pytest.mark.parametrize(
    ("encoding", "ending"), [("utf-8-sig", "\r\n"), ("utf-16", "\r"), ("cp1252", "\n\n")]
)
def test_any_encoding_and_line_ending(kind, encoding, ending):
    name, text, expected = SAMPLES[kind]
    assert boxes(read(name, ending + text.replace("\n", ending), encoding=encoding)) == expected


@pytest.mark.parametrize("kind", ["viame_csv", "kw18", "mot", "scallop_tk", "fishnet"])
@pytest.mark.parametrize(
    "save",
    [
        lambda text: as_european(text, ";") + ";;;;\n",
        lambda text: as_european(text, "\t"),
        lambda text: "Survey 12, leg 2\n\n" + ",".join("abcdefghijklmnopqrs") + "\n" + text,
        lambda text: '"# made by, hand",,\n' + text,
        lambda text: re.sub("[, ]", " , ", text),
        lambda text: re.sub("([^, \n]+)[, ]?", r'"\1",', text),
        lambda text: re.sub(r"^(\d+)", r"\1.0", text, flags=re.MULTILINE),
    ],
    ids=["semicolons", "tabs", "heading", "quoted comment", "padding", "quotes", "float ids"],
)
def test_tables_as_people_save_them(kind, save):
    name, text, expected = SAMPLES[kind]
    assert boxes(read(name, save(text))) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Survey 12\n", "not in a format"),
        ('{"shapes": []}', "not in a format"),
        ("<html/>", "not in a format"),
        ("# a comment\n1 a.png 0 0 0 10 10 1 -1 cod 1\n", "not in a format"),
        ("1,,0,0,0,nan,10,1,-1,cod,1\n", "line 1"),
        ("1,a.png,0\n" + row(), "line 1"),
        ('1,,0,0,0,"1,500",10,1,-1,cod,1\n', "thousands"),
        ("1;;0;0,5;0;1.500;10;1;-1;cod;1\n", "thousands"),
        ("1,2,3,4,5,6,7,1,1\n", "MOTChallenge or VIAME CSV"),
        (b"PK\3\4\0\0\x81\x90", "workbook"),
    ],
)
def test_what_is_doubtful_is_refused(text, cause):
    assert cause in refusal(read, "a.csv", text)


@pytest.mark.parametrize(
    "text", ["", "# only\n,,,\n", "Title\nid,image,frame,a,b,c,d,conf,length\n"]
)
def test_a_file_may_have_no_rows(text):
    assert not read("a.csv", text)


@pytest.mark.parametrize("limit", ["FILE_BYTES", "LINE_CHARACTERS"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 10)
    assert "limit of 10" in refusal(read, "a.csv", row())


def mutate_json(value, rng):
    keys = (
        list(value)
        if isinstance(value, dict)
        else range(len(value))
        if isinstance(value, list)
        else []
    )
    if not keys or rng.random() < 0.1:
        return rng.choice(JSON_JUNK)
    key = rng.choice(keys)
    if rng.random() < 0.1:
        del value[key]
    else:
        value[key] = mutate_json(value[key], rng)
    return value


@each_format
@settings(max_examples=settings().max_examples * 2)
@given(st.integers(0, 2**32))
def test_a_damaged_file_gives_a_result_or_our_own_error(kind, seed):
    rng, (name, text, _) = random.Random(seed), SAMPLES[kind]
    if name.endswith(".json") and rng.random() < 0.8:
        text = json.dumps(mutate_json(json.loads(text), rng))
    else:
        words = re.split(r"([\w.]+)", text)
        words[rng.randrange(len(words))] = rng.choice(JUNK)
        text = "".join(words[: rng.choice([len(words), rng.randrange(len(words))])])
    path = write(name, text)
    with suppress(InputError):
        score(path, path, "prc", Settings(input_format=rng.choice([kind, None])))
        convert(path, "out.x", to_format=rng.choice(["viame_csv", "dive", "coco", "kw18", "mot"]))


@pytest.mark.parametrize("video", ["7", "Drop 7"])
def test_a_wide_table_of_counts_is_not_taken_for_viame_csv(video):
    header = "Drop no.,Site,Depth (m),Vis (m),cod,hake,ling,ray,pout,bib"
    table = f"{header}\n{video},N,21,6,3,0,0,0,0,0\n"
    assert "--truth-format counts" in refusal(read, "maxn.csv", table)
    model = write(f"model/{video}.csv", row(pairs="cod,0.9")).parent
    counted = score(model, "maxn.csv", "counts").methods[0]["counts"].overall
    assert (counted["truth_maxn_total"], counted["bias"]) == (3, -2)
