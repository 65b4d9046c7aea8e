"""Values that lie exactly on a limit, worked by hand."""

import pytest

from tests.helpers import assert_includes, results, row, scores

HALF, JUST_UNDER = (0, 0, 10, 5), (0, 0, 10, 4.999)  # of the usual 10-pixel square


@pytest.mark.parametrize(("box", "found"), [(HALF, 1), (JUST_UNDER, 0)])
@pytest.mark.parametrize("rivals", [1, 2])
def test_an_overlap_of_exactly_the_threshold_matches(box, found, rivals):
    flat = results("all", [row(i, box=box) for i in range(rivals)], [row()]).flat()
    keys = ["detection/tp", "mot/recall", "roc/pd", "kwant/detection_pd", "detection/mar"]
    assert [flat[key] for key in keys] == [found] * 4 + [found / 10]


@pytest.mark.parametrize(
    ("side", "sizes"),
    [
        (31.99, ["small"]),
        (32, ["small", "medium"]),
        (32.01, ["medium"]),
        (96, ["medium", "large"]),
        (96.01, ["large"]),
    ],
)
def test_an_area_on_a_boundary_is_of_both_sizes(side, sizes):
    box = [row(box=(0, 0, side, side))]
    expected = {f"map_{s}": 1 if s in sizes else None for s in ("small", "medium", "large")}
    assert_includes(scores("prc", box, box).overall, expected)


@pytest.mark.parametrize(("threshold", "kept"), [(0.5, 1), (0.5000001, 0)])
def test_a_score_of_exactly_the_threshold_is_kept(threshold, kept):
    for options in ({"threshold": threshold}, {"filter": {"default": threshold}}):
        assert scores("prc", [row(pairs="cod,0.5")], [row()], **options).overall["tp"] == kept


@pytest.mark.parametrize(
    ("frames", "key"),
    [(8, "mostly_tracked"), (7, "partially_tracked"), (2, "partially_tracked"), (1, "mostly_lost")],
)
def test_the_shares_of_a_track_that_is_followed(frames, key):
    truth = [row(1, frame) for frame in range(10)]
    assert scores("mot", truth[:frames], truth).overall[key] == 1
