import pytest

from tests.helpers import outcome, row, write

REGION = row(9, box=(0, 0, 100, 100), pairs="suppressed,1")


@pytest.mark.parametrize(
    ("box", "false_alarms"),
    [((95, 0, 105, 10), 0), ((96, 0, 106, 10), 1), ((5, 5, 5, 5), 0), ((0, 0, 300, 300), 1)],
)
def test_a_box_half_inside_a_region_counts_for_nothing(box, false_alarms):
    assert outcome([row(box=box)], [REGION]) == (0, false_alarms, 0)


def test_a_hit_inside_a_region_still_counts_whatever_the_labels_list():
    computed = [row(1), row(2, x=50), row(3, 1), row(4, 1, 50, "Suppressed,1,cod,0.5")]
    assert outcome(computed, [row(), REGION], labels=write("l.txt", "cod")) == (1, 1, 0)


def test_review_classes():
    computed = [row(1), row(2, x=50), row(3, x=100), row(4, x=150, pairs="wrong,1")]
    truth = [row(1), row(2, x=50, pairs="Wrong,1"), row(3, x=100, pairs="off_frame,1")]
    assert outcome(computed, truth, drop_class="wrong", dont_care=["off_frame"]) == (1, 1, 0)
