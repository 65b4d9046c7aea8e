from pathlib import Path

import motmetrics
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from tests import oracles
from tests.helpers import assert_includes, refusal, row, scores
from tests.surveys import as_csv, one_class, surveys, true_classes
from viame_score.core import limits


@given(surveys(), st.sampled_from([0.5, 0, 0.3, 0.7]))
def test_all_statistics_equal_motmetrics(survey, gate):
    assume(survey.truth)
    ours = scores("mot", *map(as_csv, survey), iou_thresh=gate, per_class=True)
    assert_includes(ours.overall, oracles.mot(survey, gate))
    for name in true_classes(survey):
        assert_includes(ours.classes.loc[name], oracles.mot(one_class(survey, name), gate))


@pytest.mark.parametrize(
    ("sequence", "idf1", "mota"), [("TUD-Campus", 55.8, 52.6), ("TUD-Stadtmitte", 64.5, 56.4)]
)
def test_the_table_that_motmetrics_publishes(sequence, idf1, mota):
    def rows(name):
        table = np.loadtxt(
            Path(motmetrics.__file__).parent / "data" / sequence / name, delimiter=","
        )
        return [row(int(i), int(f), box=(x, y, x + w, y + h)) for f, i, x, y, w, h in table[:, :6]]

    ours = scores("mot", rows("test.txt"), rows("gt.txt")).overall
    assert (round(100 * ours["idf1"], 1), round(100 * ours["mota"], 1)) == (idf1, mota)


def test_a_match_is_carried_past_a_closer_box():
    computed = [row(1, 0), row(1, 1, box=(0, 0, 10, 6)), row(2, 1), row(1, 2)]
    ours = scores("mot", computed, [row(1, frame) for frame in range(3)]).overall
    assert_includes(ours, {"num_switches": 0, "num_false_positives": 1})


def test_the_parts_of_a_negative_mota():
    computed = [row(1, 0), row(2, 1), *(row(9, frame, 50) for frame in range(4))]
    ours = scores("mot", computed, [row(1, frame) for frame in range(4)]).overall
    parts = {"miss_rate": 0.5, "false_positive_rate": 1, "switch_rate": 0.25, "mota": -0.75}
    assert_includes(ours, parts)


def test_undefined_is_not_zero():
    assert_includes(
        scores("mot", [], [row()]).overall, {"mota": 0, "precision": None, "motp": None}
    )
    assert_includes(scores("mot", [row()], []).overall, {"mota": None, "idf1": 0})


def test_ids_and_frames_may_be_huge():
    big = 2**53
    computed = [row(big + 1, 0), row(big + 1, 10**15), row(big, 0, 50)]
    assert scores("mot", computed, [row(1, 0), row(1, 10**15), row(2, 0, 50)]).overall["idf1"] == 1


@pytest.mark.parametrize("limit", ["CONTESTED_PAIRS", "COMPONENT_CELLS"])
def test_a_pile_of_boxes_is_refused(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 8)
    pile = [row(i) for i in range(3)]
    assert "limit of 8" in refusal(scores, "mot", pile, pile)
