import shutil
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.helpers import PROJECT, assert_includes, refusal, row, run, write
from tests.surveys import as_csv, surveys
from viame_score import Settings, clearmot, score
from viame_score.core.modes import BOX_MODES

MODES = list(BOX_MODES)


def assert_same(group, alone):
    assert_includes(group.overall, alone.overall)
    assert list(group.classes.index) == list(alone.classes.index)
    for name, expected in alone.classes.iterrows():
        assert_includes(group.classes.loc[name], expected.to_dict())


@settings(max_examples=8)
@given(st.lists(surveys(), min_size=3, max_size=3))
def test_a_group_of_videos_scores_as_it_does_alone(season):
    for name, survey in zip(["north/a", "b", "north/c"], season, strict=True):
        write(f"c/{name}.csv", as_csv(survey.computed))
        write(f"t/{name}.csv", as_csv(survey.truth))
    table = write("m.csv", "video,site\na.mp4,north\nb,south\nc,North\n")
    options = {"per_class": True, "all_frames": True}
    [grouped] = score("c", "t", MODES, Settings(metadata=table, by="Site", **options)).methods
    [alone] = score("c/north", "t/north", MODES, Settings(**options)).methods
    for key, scores in alone.scores.items():
        assert_same(grouped[key].groups["north"], scores)


@settings(max_examples=8)
@given(surveys(frames=8))
def test_a_group_of_images_scores_as_it_does_alone(survey):
    assume(survey.truth and survey.computed)
    for name, boxes in zip("ct", survey, strict=True):
        lines = zip(as_csv(boxes), boxes, strict=True)
        write(f"{name}.csv", [line.replace(",,", f",{box.frame}.png,", 1) for line, box in lines])
    table = write("m.csv", ["image,side\n", *(f"{f}.png,{f % 2}\n" for f in range(9))])

    def scored(frames, **options):
        listed = write("l.txt", [f"{frame}.png\n" for frame in frames])
        options |= {"per_class": True, "all_frames": True, "align": "name", "survey": "stills"}
        return score("c.csv", "t.csv", MODES[:-1], Settings(frame_list=listed, **options)).methods[
            0
        ]

    grouped = scored(range(9), metadata=table, by="side")
    for key, scores in scored(range(0, 9, 2)).scores.items():
        assert_same(grouped[key].groups["0"], scores)


def test_groups_of_five_have_intervals_tables_and_a_plot():
    for video in range(10):
        write(f"c/{video}.csv", [row(i, x=20 * i) for i in range(1 + video // 5)])
    write("t.csv", ["video,year,cod\n", *(f"{v},{2030 + v // 5},1\n" for v in range(10))])
    done = run("counts", "c", "t.csv", "--truth-format", "counts", "--by", "year", "-o", "out")
    assert "+1.00 (+1.00 to +1.00)" in done.stdout
    assert "c,counts,2031,(all),bias,1.0,1.0,1.0" in Path("out/groups.csv").read_text()
    assert Path("out/groups.png").exists()


def test_every_mode_is_written_by_group():
    shutil.copytree(PROJECT / "fixtures" / "reef", "r")
    for mode in ("all", "sweep"):
        words = f"{mode} r/new r/truth --metadata r/videos.csv --by water -o out"
        assert "murky" in run(*words.split()).stdout


def test_points_by_group():
    for video, x in (("a", 0), ("b", 9)):
        write(f"c/{video}.csv", f"id,time,x\n1,0,{x}\n")
        write(f"t/{video}.csv", "id,time,x\n1,0,0\n")
    table = write("m.csv", "video,site\na,near\nb,far\n")
    [method] = clearmot("c", "t", max_distance=1, metadata=table, by="site").methods
    motas = {name: group.overall["mota"] for name, group in method["clearmot"].groups.items()}
    assert motas == {"far": -1, "near": 1}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("video,year\na,1\n", "no row for 'b'"),
        ("video,year\nx,1\n", "no row for 'a'"),
        ("video,site\na,1\n", "no column is headed 'year'"),
        ("video,year\na,1\nb,1\nA,2\n", "line 4"),
    ],
)
def test_bad_metadata(text, cause):
    write("c/a.csv", row()), write("c/b.csv", row())
    options = Settings(metadata=write("m.csv", text), by="year")
    assert cause in refusal(score, "c", "c", "counts", options)


def test_a_season_in_which_nothing_was_found_by_groups_of_images():
    settings = Settings(metadata=write("m.csv", "image,bed\na.jpg,x\nb.jpg,y\n"), by="bed")
    found = score(write("c.csv", ""), None, "counts", settings)
    assert found.methods[0]["counts"].overall["computed_total"] == 0
