import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import outcome, refusal, row
from viame_score.core import limits
from viame_score.core.limits import Limited
from viame_score.scene.geometry.neighbours import touching


@given(st.integers(0, 2**32), st.sampled_from([0, 3, 20, 500]))
def test_touching_finds_each_pair_once(seed, size):
    rng = np.random.default_rng(seed)
    corner = rng.integers(-30, 30, (2, 80, 2))
    extent = np.floor(size * rng.random((2, 80, 2)) ** 4)
    a, b = np.concatenate([corner, corner + extent], axis=2)
    frame_a, frame_b = rng.integers(0, 3, (2, 80))
    meet = (a[:, None, :2] <= b[:, 2:]) & (b[:, :2] <= a[:, None, 2:])
    expected = np.nonzero(meet.all(axis=2) & (frame_a[:, None] == frame_b))
    np.testing.assert_array_equal(touching(frame_a, a, frame_b, b, Limited("")), expected)


def test_iou_is_continuous_and_the_threshold_inclusive():
    assert outcome([row(box=(0, 0, 10, 5))], [row()]) == (1, 0, 0)
    assert outcome([row(box=(0, 0, 10, 4.99))], [row()]) == (0, 1, 1)


def test_any_overlap_needs_some_area():
    assert outcome([row(x=9.99)], [row()], iou_thresh=0) == (1, 0, 0)
    assert outcome([row(1, x=10), row(2, box=(5, 5, 5, 5))], [row()], iou_thresh=0) == (0, 2, 1)


def test_too_many_pairs_are_refused_unless_a_threshold_thins_them(monkeypatch):
    monkeypatch.setattr(limits, "OVERLAPPING_PAIRS", 50)
    pile = [row(i, pairs=f"cod,{i}") for i in range(30)]
    assert "limit of 50" in refusal(outcome, pile, pile[:3])
    assert outcome(pile, pile[:3], threshold=28) == (2, 0, 1)
