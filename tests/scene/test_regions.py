import pytest

from tests.helpers import outcome, results, row, write

REGION = row(9, box=(0, 0, 100, 100), pairs="suppressed,1")


@pytest.mark.parametrize(
    ("box", "false_alarms"),
    [((95, 0, 105, 10), 0), ((96, 0, 106, 10), 1), ((5, 5, 5, 5), 0), ((0, 0, 300, 300), 1)],
)
def test_a_box_half_inside_a_region_counts_for_nothing(box, false_alarms):
    assert outcome([row(box=box)], [REGION]) == (0, false_alarms, 0)


def test_a_hit_inside_a_region_still_counts_whatever_the_labels_list():
    computed = [row(1), row(2, x=50), row(3, 1), row(4, 1, 50, "rock,1,cod,0.5")]
    truth = [row(), REGION.replace("suppressed", "rock")]
    assert outcome(computed, truth, dont_care="rock", labels=write("l.txt", "cod")) == (1, 1, 0)


def test_review_classes():
    computed = [row(1), row(2, x=50), row(3, x=100), row(4, x=150, pairs="wrong,1")]
    truth = [row(1), row(2, x=50, pairs="Wrong,1"), row(3, x=100, pairs="off_frame,1")]
    assert outcome(computed, truth, drop_class="wrong", dont_care=["off_frame"]) == (1, 1, 0)


def test_suppressed_hides_its_own_files_boxes_under_the_union():
    beside = row(8, box=(100, 0, 200, 100), pairs="Suppressed,1")
    side = [REGION, beside, row(1, x=95), row(2, x=191), row(3, 1)]
    assert outcome(side, []) == (0, 2, 0)
    assert outcome([], side) == (0, 0, 2)
    left_out = results("prc", side, []).methods[0].inputs["computed"].left_out
    assert left_out == {"being Suppressed regions": 2, "in Suppressed regions": 1}


@pytest.mark.parametrize(
    ("tag", "kept"),
    [("(atr) Suppressed true", 1), ("(trk-atr) suppressed 1", 0), ("(atr) Suppressed false", 2)],
)
def test_the_suppressed_attribute(tag, kept):
    assert outcome([row(1, 0, pairs=f"cod,1,{tag}"), row(1, 1)], []) == (0, kept, 0)
