import pytest

from tests.helpers import assert_includes, refusal, row, write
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
    assert "for each file" in refusal(counted, windows=write("w.csv", "7,0,9\n"))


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
