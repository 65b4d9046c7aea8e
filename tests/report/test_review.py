from pathlib import Path

import pandas as pd
from hypothesis import given, settings

from tests import oracles
from tests.helpers import boxes, read, results, row, run, tags, write
from tests.surveys import as_csv, surveys
from viame_score import report, score
from viame_score.formats.document import Document

TRUTH = [row(1, 0), row(1, 1), row(1, 4), row(2, 0, 50, "hake,1"), row(3, 1, 90)]
COMPUTED = [
    row(7, 0, pairs="COD,0.9"),
    row(7, 1, pairs="COD,0.9", box=(0, 0, 10, 8)),
    row(8, 4, pairs="cod,0.8"),
    row(9, 0, 50, "=cod,0.7"),
    row(6, 2, 200, "cod,0.2"),
]


def written(name, **options):
    report.write(results("all", COMPUTED, TRUTH, **options), "out")
    return Path("out", name)


def test_matches_has_a_row_for_each_box():
    assert written("matches.csv").read_text().splitlines() == [
        "method,sequence,image,frame,side,track,class,score,left,top,right,bottom,"
        "outcome,partner,partner_class,overlap,error,pair,length",
        "c,t,,0,truth,1,cod,,0.0,0.0,10.0,10.0,hit,7,cod,1.0,,1,",
        "c,t,,0,truth,2,hake,,50.0,0.0,60.0,10.0,wrong_class,9,'=cod,1.0,,2,",
        "c,t,,0,computed,7,cod,0.9,0.0,0.0,10.0,10.0,hit,1,cod,1.0,,1,",
        "c,t,,0,computed,9,'=cod,0.7,50.0,0.0,60.0,10.0,wrong_class,2,hake,1.0,wrong_class,2,",
        "c,t,,1,truth,1,cod,,0.0,0.0,10.0,10.0,hit,7,cod,0.8,,3,",
        "c,t,,1,truth,3,cod,,90.0,0.0,100.0,10.0,miss,,,,missed,,",
        "c,t,,1,computed,7,cod,0.9,0.0,0.0,10.0,8.0,hit,1,cod,0.8,,3,",
        "c,t,,2,computed,6,cod,0.2,200.0,0.0,210.0,10.0,false_alarm,,,,background,,",
        "c,t,,4,truth,1,cod,,0.0,0.0,10.0,10.0,hit,8,cod,1.0,,4,",
        "c,t,,4,computed,8,cod,0.8,0.0,0.0,10.0,10.0,hit,1,cod,1.0,,4,",
    ]


def test_switches_are_listed_with_their_frames():
    [switch] = pd.read_csv(written("switches.csv")).to_dict("records")
    expected = {
        "frame": 4,
        "truth_track": 1,
        "from_track": 7,
        "to_track": 8,
        "last_matched_frame": 1,
    }
    assert expected.items() <= switch.items()


def test_review_has_a_track_for_each_outcome():
    [file] = Document(written("review/t.csv")).read()
    assert [(track, frame, named) for track, frame, _, named in boxes(file)] == [
        (1, 0, {"hit": 0.9}),
        (2, 0, {"wrong_class": 0.7}),
        (3, 1, {"miss": 1}),
        (4, 1, {"hit": 0.9}),
        (5, 4, {"hit": 0.8}),
    ]
    [file] = Document(written("review/t.csv", threshold=0.2)).read()
    assert boxes(file)[4][3] == {"false_alarm": 0.2}
    assert {"(atr) computed_class =cod", "(atr) truth_class hake"} <= set(tags(file))


def test_review_is_on_the_truths_frames():
    computed, truth = [row(1, 9, image="a.png")], [row(1, 2, image="x/A.PNG")]
    report.write(results("all", computed, truth), "out")
    rows = read("copy.csv", Path("out/review/t.csv").read_text()).rows
    assert (rows.image.tolist(), rows.frame.tolist()) == (["x/A.PNG"], [2])


def test_review_keeps_the_folders_that_tell_sequences_apart():
    for name in ("c/north/a", "c/south/a", "t/north/a", "t/south/a"):
        write(f"{name}.csv", row())
    assert run("all", "c", "t", "-o", "out").exit_code == 0
    assert Path("out/review/south/a.csv").exists()


@settings(max_examples=15)
@given(surveys())
def test_the_listings_are_the_libraries_matches_and_switches(survey):
    [method] = score(
        write("c.csv", as_csv(survey.computed)), write("t.csv", as_csv(survey.truth))
    ).methods
    table = method.listing("matches").query("side == 'truth' and outcome != 'miss'")
    pairs = oracles.matched_pairs(survey, 0.5) if survey.truth and survey.computed else []
    expected = {(true.frame, true.track, found.track) for true, found in pairs}
    assert set(zip(table["frame"], table["track"], table["partner"], strict=True)) == expected
    if survey.truth:
        assert len(method.listing("switches")) == oracles.mot(survey)["num_switches"]
