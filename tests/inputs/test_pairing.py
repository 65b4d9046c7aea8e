import pytest

from tests.helpers import refusal, row, write
from viame_score import Settings, score

HIT, STRAY = row(), row(2, x=50)


def precisions(mode="mot", **settings):
    [ours] = score("c", "t", mode, Settings(**settings)).methods[0].scores.values()
    return ours.sequences["precision"].to_dict()


@pytest.mark.parametrize(
    ("mode", "settings", "precision"),
    [("mot", {}, 1), ("prc", {}, 0.5), ("prc", {"track_detections": True}, 1)],
)
def test_each_mode_reads_its_kind_of_file(mode, settings, precision):
    write("c/deep/V1_tracks.CSV", HIT)
    write("c/deep/V1_detections.csv", [HIT, STRAY])
    for ignored in ("c/.v2.csv", "c/~$v1.csv", "c/.old/v1.csv", "c/notes.txt"):
        write(ignored, "junk")
    write("t/v1.csv", HIT)
    assert precisions(mode, **settings) == {"v1": precision}


def test_folders_tell_namesakes_apart():
    for name, rows in {"run/a/v": [HIT], "run/b/v": [HIT, STRAY], "x/w": [STRAY]}.items():
        write(f"c/{name}.csv", rows)
    for name in ("a/v", "b/v", "y/w"):
        write(f"t/{name}.csv", HIT)
    assert precisions() == {"a/v": 1, "b/v": 0.5, "w": 0}


def test_files_without_a_partner():
    for name in ("c/v1", "c/v3", "t/v1", "t/v2"):
        write(f"{name}.csv", HIT)
    message = refusal(precisions)
    assert all(word in message for word in ("v2.csv", "v3.csv", "--unpaired"))
    assert precisions(unpaired="skip") == {"v1": 1}
    overall = score("c", "t", "mot", Settings(unpaired="empty")).methods[0]["mot"].overall
    assert (overall["num_misses"], overall["num_false_positives"]) == (1, 1)


def test_two_files_for_one_sequence_are_refused():
    for name in ("c/v", "c/v_tracks", "t/v"):
        write(f"{name}.csv", HIT)
    assert "both the sequence v" in refusal(precisions)


def test_another_extension():
    write("c/v.txt", HIT)
    write("t/v.txt", HIT)
    assert precisions() == {"v": 1}
    write("c/v.kw18", "")
    assert "--input-ext" in refusal(precisions)
    assert precisions(input_ext="txt") == {"v": 1}


def test_methods_get_different_names():
    paths = [write(name, HIT) for name in ("old/out.csv", "new/out.csv", "x.csv", "x.csv")]
    names = [method.name for method in score(paths, paths[0], "mot").methods]
    assert names == ["old/out", "new/out", "x", "x (2)"]


def test_a_message_names_ten_files_and_counts_the_rest():
    for number in range(13):
        write(f"c/clip{number}.csv", row())
    write("t/clip0.csv", row())
    assert "clip10.csv and 2 more" in refusal(score, "c", "t")


def test_a_name_that_lost_its_zeros_in_excel_is_pointed_out():
    for name in ("001", "002"):
        write(f"c/{name}.csv", row())
    table = write("t.csv", "video,species,maxn\n1,cod,1\n2,cod,1\n")
    assert "001 may be 1" in refusal(score, "c", table, "counts")
