from hypothesis import assume, given

from tests import oracles
from tests.helpers import assert_includes, row, scores, write
from tests.surveys import as_csv, one_class, surveys, true_classes
from viame_score import Settings, score


@given(surveys(), surveys())
def test_equals_trackeval(first, second):
    assume(first.truth)
    for name, survey in (("a", first), ("b", second)):
        write(f"c/{name}.csv", as_csv(survey.computed))
        write(f"t/{name}.csv", as_csv(survey.truth))
    ours = score("c", "t", "hota", Settings(per_class=True, iou_thresh=0.9)).methods[0]["hota"]
    assert_includes(ours.overall, oracles.hota(first, second))
    assert_includes(ours.sequences.loc["a"], oracles.hota(first))
    for name in true_classes(first, second):
        expected = oracles.hota(one_class(first, name), one_class(second, name))
        assert_includes(ours.classes.loc[name], expected)


def test_one_animal_under_two_ids():
    ours = scores("hota", [row(1 + f // 2, f) for f in range(4)], [row(1, f) for f in range(4)])
    assert_includes(ours.overall, {"deta": 1, "assa": 0.5, "hota": 0.5**0.5, "loca": 1})


def test_nothing_at_all_is_undefined():
    assert set(scores("hota", [], []).overall.values()) == {None}
