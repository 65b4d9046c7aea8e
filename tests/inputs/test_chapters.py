from pathlib import Path

import pandas as pd
import pytest

from tests.helpers import assert_includes, refusal, row, run, write
from viame_score import Settings, score


def counted(mapping="file,sequence\nGH01,7\nGH02,7\n", **options):
    write("c/GH01.csv", [row(1, 3)])
    write("c/GH02.csv", [row(1, 3), row(1, 9), row(2, 9, 50)])
    settings = Settings(truth_format="counts", sequences=write("map.csv", mapping), **options)
    return score("c", write("t.csv", "video,cod\n7,2\n"), "counts", settings)


@pytest.mark.parametrize(
    "mapping", ["GH01.MP4;7\nGH02.MP4;7\n", "OpCode,Filename\n7,GH01\n7,GH02\n"]
)
def test_chapters_share_no_frame_and_no_track(mapping):
    cod = counted(mapping).methods[0]["counts"].sequences.loc["7", "cod"]
    assert_includes(cod, {"computed_maxn": 2, "computed_tracks": 3, "computed_maxn_frame": 9})
    assert cod["computed_maxn_file"] == "GH02"


def test_windows_go_by_chapter():
    found = counted(windows=write("w.csv", "GH01,0,9\nGH02,0,4\n"))
    assert_includes(found.methods[0]["counts"].sequences.iloc[0], {"computed_mean": 2 / 15})
    assert "each file a window" in refusal(counted, windows=write("w.csv", "7,0,9\n"))


def test_a_missing_chapter_is_noted():
    assert "GH03" in counted("GH01,7\nGH02,7\nGH03,7\n").notes[0]


def test_chapters_cannot_be_paired_with_frame_numbers():
    counted()
    write("t/7.csv", row())
    assert "chapters" in refusal(score, "c", "t", "prc", Settings(sequences="map.csv"))


def test_near_names_are_suggested():
    write("c/101_cam4.csv", row())
    table = write("t.csv", "video,cod\n100,1\n101,1\n")
    message = refusal(score, "c", table, "counts", Settings(truth_format="counts"))
    assert "101_cam4 may be 101" in message


def deployments(count):
    """GoPro files of 120 s, with one more cod every 40 s; and a period from 60 s to 290 s."""
    movies = ["OpCode\tCamera\tMovieSeqIndex\tFilename\tFrames\tRate\n"]
    periods = ["OpCode\tPeriod\tFilenameStart\tFrameStart\tTimeStart\t"]
    periods += ["FilenameEnd\tFrameEnd\tTimeEnd\tHasEnd\n"]
    for name in (f"D{number}" for number in range(count)):
        for chapter in range(3):
            rows = [
                row(10 * third + fish, 100 + 200 * third, 20 * fish)
                for third in range(3)
                for fish in range(3 * chapter + third + 1)
            ]
            write(f"c/{name}/GH0{chapter}.csv", ["# metadata,fps: 5\n", *rows])
            movies += [f"{name}\t0\t{chapter}\tGH0{chapter}.MP4\t3600\t30\n"]
            movies += [f"{name}\t1\t{chapter}\tR{chapter}.MP4\t3600\t30\n"]
        periods += [f"{name}\t1\tGH00.MP4\t1800\t1.0\tGH02.MP4\t1500\t4.83333\t1\n"]
    return {"sequences": write("movies.txt", movies), "windows": write("periods.txt", periods)}


def season(**options):
    return score("c", None, "counts", Settings(**options))


def test_a_period_runs_across_chapters_by_their_lengths():
    files = deployments(2)
    found = season(**files)
    assert (found.flat()["counts/computed_sum"], found.notes) == (2 * 7, [])
    individuals = 2 + 3 + 4 + 5 + 6 + 7
    assert season(**files, statistic="individuals").flat()["counts/computed_sum"] == 2 * individuals
    mean = season(**files, statistic="mean").flat()["counts/computed_sum"]
    assert mean == pytest.approx(2 * individuals / (230 * 5 + 1))

    Path("c/D1/GH01.csv").unlink()
    assert "GH01.MP4' was read" in refusal(season, **files)


def test_a_period_runs_across_chapters_by_its_named_ends_or_by_durations():
    periods = deployments(1)["windows"]
    names = write("s.csv", ["file,sequence\n", *(f"GH0{n},D0\n" for n in range(3))])
    assert season(sequences=names, windows=periods).flat()["counts/computed_sum"] == 7
    assert "--windows" in refusal(season, sequences=names, windows=periods, statistic="mean")

    write("s.csv", ["file,sequence,duration_min\n", *(f"GH0{n},D0,2\n" for n in range(3))])
    for end, maxn in (("0:02:59", 4), ("0:03:00", 5), ("", 9)):
        windows = write("w.csv", f"sequence,start,end\nD0,0:01:00,{end}\n")
        assert season(sequences=names, windows=windows).flat()["counts/computed_sum"] == maxn


def test_forty_deployments_go_from_eventmeasures_files_to_next_seasons_table():
    files = deployments(40)
    marks = (f"D{n}\t{n}\tGH02.MP4\t600\t1\tcod\t7\n" for n in range(40))
    write("points.txt", ["OpCode\tPointIndex\tFilename\tFrame\tPeriod\tSpecies\tNumber\n", *marks])
    shared = "--sequences", files["sequences"], "--windows", files["windows"]
    tuned = run("sweep", "c", "points.txt", *shared, "--filter-estimator", "total", "-o", "tuned")
    assert "280 is the sum of MaxN here, against a true 280" in " ".join(tuned.stdout.split())
    run("counts", "c", *shared, "--filter", "tuned/dive.config.json", "-o", "season")
    assert list(pd.read_csv("season/maxn.csv")["cod"]) == [7] * 40
