import pytest

from tests.helpers import outcome, refusal, results, row, scores, write
from viame_score import Settings, score

EVERY_FRAME = [row(1, frame) for frame in range(12)]


def at(rate, *frames):
    return [f"# metadata,fps: {rate}\n", *(row(1, frame) for frame in frames)]


def mean(computed, truth, **settings):
    return scores("counts", computed, truth, **settings).sequences["truth_mean"].item()


@pytest.mark.parametrize(
    "text", ["2\n3\n20\n", "Frames read\nframe\n2.0\n\n3,\n20\n3\n", "02\n03\n20\n"]
)
def test_a_list_of_frame_numbers(text):
    listed = write("list.txt", text)
    assert outcome(EVERY_FRAME, [row(1, 2), row(1, 5)], frame_list=listed) == (1, 1, 0)
    assert mean(EVERY_FRAME, [row(1, 2), row(1, 5)], frame_list=listed) == 1 / 3


def test_a_list_of_images_goes_by_name_as_frames_do():
    listed = write("list.txt", "image\nC:\\survey\\A.JPG\nempty.png\n0012.png\n")
    computed = [row(1, 7, image="a.png"), row(2, 8, image="b.png"), row(3, 9, image="0012.png")]
    truth = [row(1, 0, image="a.png"), row(2, 2, image="c.png")]
    assert outcome(computed, truth, frame_list=listed) == (1, 1, 0)
    assert mean(computed, truth, frame_list=listed) == 1 / 3
    assert outcome(computed, truth, frame_list=write("bare.txt", "0012\n")) == (0, 1, 0)


def test_a_list_of_images_needs_files_that_name_them():
    message = refusal(outcome, [row()], [row()], frame_list=write("list.txt", "a.png\n"))
    assert "t.csv, line 1" in message


def test_sequences_that_reuse_image_names_go_by_their_folders():
    for name in ("c/north", "c/south", "t/north", "t/south"):
        write(f"{name}.csv", [row(1, 0, image="1.png"), row(2, 1, image="2.png")])
    listed = write("list.txt", "north/1.png\nnorth/2.png\nnorth/3.png\nsouth/1.png\n")
    counts = score("c", "t", "counts", Settings(frame_list=listed)).methods[0]["counts"]
    assert counts.sequences["truth_mean"].tolist() == [2 / 3, 1]


def test_windows_may_be_several_and_overlap():
    windows = write("w.csv", "Read by eye\nVideo;From;To\nT.mp4;0;2\nt;2;3\nt;10;15\n")
    truth = [row(1, 3), row(1, 4), row(1, 15)]
    assert outcome(EVERY_FRAME, truth, windows=windows) == (1, 5, 1)
    assert mean(EVERY_FRAME, truth, windows=windows) == 2 / 10
    accounts = results("prc", EVERY_FRAME, truth, windows=windows).methods[0].inputs.values()
    assert [account.left_out["on frames that are not scored"] for account in accounts] == [1, 6]


def test_a_window_costs_nothing_for_its_length():
    assert mean([], [row()], windows=write("w.csv", f"t,0,{10**15 - 1}\n")) == 1e-15


def test_a_track_takes_its_class_from_the_whole_file():
    computed = [row(1, 0, pairs="hake,1"), row(1, 9, pairs="cod,1")]
    found = scores("counts", computed, [row()], windows=write("w.csv", "t,0,0\n"))
    assert found.overall["exact"] == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("other,0,9\n", "no window for 't'"),
        ("t,0,9\nother,0,9\n", "'other'"),
        ("t,0,9\nt,9,0\n", "line 2"),
        ("t,0,9\nt,1:30,2:00\n", "H:MM:SS"),
        ("t,1:30,2:00\nt,0,9\n", "line 1: the time"),
        ("Video;Start (min);End (min)\nt;0;9\n", "--fps"),
        ("t;0;1.000\n", "thousands"),
        ("t,2,3,12\n", "a header must name"),
        ("2023/t,0,9\n2024/t,10,19\n", "'2023/t' or '2024/t'"),
        ("sequence,first,last\n", "no window"),
    ],
)
def test_bad_windows_are_named(text, cause):
    assert cause in refusal(outcome, [row()], [row()], windows=write("w.csv", text))


def test_frame_numbers_cannot_place_an_image_that_the_truth_lacks():
    computed = [row(1, 5, image="a.png"), row(2, 0, image="b.png")]
    windows = write("w.csv", "t,0,3\n")
    assert "--list" in refusal(outcome, computed, [row(image="a.png")], windows=windows)


def test_truth_frames_only_keeps_frames_with_any_truth_row():
    truth = [row(1, 0), row(2, 10, pairs="empty,1")]
    assert outcome(EVERY_FRAME, truth, truth_frames_only=True, drop_class="empty") == (1, 1, 0)


def test_time_scores_the_slower_files_instants():
    assert outcome(at(10, 10, 11, 12, 13, 14), at(5, 5, 6, 8), align="time") == (2, 1, 1)
    assert outcome(at(5, 5, 6, 8), at(10, 10, 11, 12, 13, 14), align="time") == (2, 1, 1)
    # 200 s is frame 5,994 at 29.97 fps.
    assert outcome(at(29.97, *range(5992, 5997)), at(5, 1000), align="time") == (1, 0, 0)


def test_windows_are_in_the_truths_numbers_under_time():
    windows = write("w.csv", "t,1,10\n")  # holds the instants 2, 4, 6, 8 and 10
    assert mean(at(5, 1), at(10, 0, 2, 3, 10), align="time", windows=windows) == 2 / 5


def test_time_needs_both_rates():
    assert "t.csv states no frame rate" in refusal(outcome, at(5, 0), [row()], align="time")


def test_a_windows_header_says_which_columns():
    windows = write("w.csv", "depth;End frame;Video name;start_frame\n2;12;t;3\n")
    assert mean([], [row(frame=5)], windows=windows) == 1 / 10


@pytest.mark.parametrize(
    "text", ["a.png;Anna\nz.png;Bo\n", '"","x"\n"1","a.png"\n"2","z.png"\n', "Photo\na\nz\n"]
)
def test_a_list_as_excel_or_r_saves_it(text):
    assert mean([], [row(image="a.png")], frame_list=write("list.txt", text)) == 1 / 2


def test_whole_numbers_may_name_images():
    boxes = [row(1, 0, image="1001.png"), row(2, 1, image="1002.png"), row(3, 2, image="1.png")]
    assert outcome(boxes, boxes, frame_list=write("list.txt", "1001\n")) == (1, 0, 0)
    assert "could be" in refusal(outcome, boxes, boxes, frame_list=write("list.txt", "1\n"))


def test_an_image_in_another_sequences_folder_is_not_this_ones():
    for name in ("c/north", "t/north", "t/south"):
        write(f"{name}.csv", [row(1, 0, image="1.png"), row(2, 1, image="2.png")])
    listed = write("list.txt", "north/images/1.png\nnorth/images/3.png\nsouth/images/2.png\n")
    counts = score("c", "t", "counts", Settings(frame_list=listed, unpaired="skip"))
    assert counts.methods[0]["counts"].sequences["truth_mean"].tolist() == [1 / 2]


def test_listed_folders_tell_namesakes_apart():
    boxes = [row(1, 0, image="left/1.png"), row(2, 1, image="spare/2.png")]
    listed = write("list.txt", "x/left/1.png\nx/right/1.png\nx/left/2.png\n")
    assert outcome(boxes, boxes, frame_list=listed) == (1, 0, 0)


def test_a_constant_shift_places_images_that_the_truth_lacks():
    computed = [row(1, 1, image="a.png"), row(2, 2, image="b.png"), row(3, 3, image="c.png")]
    truth = [row(1, 0, image="a.png")]
    assert outcome(computed, truth, windows=write("w.csv", "t,0,1\n")) == (1, 1, 0)


def test_a_frames_name_does_not_depend_on_row_order():
    truth, listed = [row(1, image="a.png"), row(2, x=50, image="b.png")], write("l.txt", "a.png\n")
    found = {
        outcome([row()], rows, align="frame", frame_list=listed) for rows in (truth, truth[::-1])
    }
    assert len(found) == 1


def test_notes_tell_of_a_list_or_a_class_that_matches_nothing():
    options = {"frame_list": write("l.txt", "7\n"), "drop_class": ["COD", "lng"]}
    notes = " ".join(results("prc", [row()], [row()], **options).notes)
    assert "No computed box is on a frame" in notes
    assert "'lng'" in notes
    assert "'COD'" not in notes
