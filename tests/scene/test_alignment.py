import pytest

from tests.helpers import outcome, refusal, results, row, scores


def named(*images):
    """A box on each (image, frame), placed by its order."""
    return [row(i, frame, 20 * i, image=image) for i, (image, frame) in enumerate(images)]


@pytest.mark.parametrize(
    ("computed", "truth"),
    [
        ([("a.jpg", 1), ("b.jpg", 0)], [("a.jpg", 0), ("b.jpg", 1)]),
        ([(r"\\nas\x\A.JPG", 7), ("./É.tif", 8)], [("a.png", 0), ("e\u0301", 1)]),
        ([("/d/port/1.png", 1), ("/d/stbd/1.png", 0)], [("port/1.png", 0), ("stbd/1.png", 1)]),
        ([("a.png", 0), ("b.png", 0)], [("a.png", 5), ("b.png", 5)]),
        ([("a.1.png", 1), ("a.2.png", 0)], [("a.1", 0), ("a.2", 1)]),
    ],
)
def test_frames_pair_by_name(computed, truth):
    assert outcome(named(*computed), named(*truth)) == (2, 0, 0)
    assert (
        results("prc", named(*computed), named(*truth)).methods[0].frames_paired_by == "image name"
    )


@pytest.mark.parametrize(
    "column",
    [
        ("", ""),
        ("00:00:01.0", "00:00:01.2"),
        ("0:1:0.0 UTC", "01:48.6"),
        ("v.MP4",) * 2,
        ("cam",) * 2,
    ],
)
def test_frames_pair_by_number_without_names(column):
    truth = named(("a.png", 5), ("b.png", 6))
    assert outcome(named(*zip(column, (5, 6), strict=True)), truth) == (2, 0, 0)


def test_cameras_stay_apart_where_only_one_has_a_row():
    computed = named(("p/1.png", 0), ("s/1.png", 1), ("s/2.png", 3), ("/x/y/3.png", 4))
    truth = named(("p/1.png", 0), ("s/1.png", 1), ("p/2.png", 2), ("3.png", 4))
    assert outcome(computed, truth) == (3, 1, 1)


def test_tracks_follow_the_truths_order():
    truth = [row(1, frame, image=name) for frame, name in enumerate("cab")]
    computed = [row(track, f, image=name) for f, (name, track) in enumerate(["a1", "b2", "c1"])]
    assert scores("mot", computed, truth).overall["num_switches"] == 1


@pytest.mark.parametrize(
    ("computed", "truth", "words"),
    [
        ([("a.png", 0), ("b.png", 1)], [("a.png", 0), ("", 1)], "t.csv, line 2"),
        ([("z.png", 0)], [("a.png", 0)], "share no image name"),
        ([("", 0)], [("a.png", 0), ("b.png", 0)], "frame 0 is both"),
        ([("p/1.png", 0), ("s/1.png", 1)], [("1.png", 0)], "could be"),
        ([("a.jpg", 0), ("a.tif", 1)], [("a.jpg", 0)], "different frames"),
    ],
)
def test_doubtful_alignment_is_refused_until_decided(computed, truth, words):
    assert words in refusal(outcome, named(*computed), named(*truth))
    assert outcome(named(*computed), named(*truth), align="frame")[0] >= 1


def test_frame_rates_must_agree():
    computed, truth = ["# metadata, fps: 10\n", row()], ["#meta fps=5\n", row()]
    assert "10 fps" in refusal(outcome, computed, truth)


def test_align_name_needs_names():
    assert "line 1" in refusal(outcome, [row()], [row(image="a.png")], align="name")
