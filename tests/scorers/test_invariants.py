"""What must hold for every scorer of boxes."""

import json
import random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.helpers import assert_includes, results, row, scores, write
from tests.surveys import as_csv, surveys
from viame_score import Settings, report, score
from viame_score.core.modes import BOX_MODES

pytestmark = pytest.mark.parametrize("mode", BOX_MODES)
few = settings(max_examples=15)


@few
@given(surveys(ties=True, row_scores=True), st.integers(0, 99), st.booleans())
def test_row_order_changes_nothing(mode, survey, seed, untracked):
    sides = [as_csv(b._replace(track=-1) if untracked else b for b in side) for side in survey]
    before = results(mode, *sides, per_class=True).to_dict()
    for side in sides:
        random.Random(seed).shuffle(side)
    assert results(mode, *sides, per_class=True).to_dict() == before


@few
@given(surveys(), surveys())
def test_sequences_add_up_like_one_long_video(mode, first, second):
    if mode == "counts":
        pytest.skip("MaxN belongs to one video")
    joined = []
    for folder, one, other in zip("ct", first, second, strict=True):
        write(f"{folder}/a.csv", as_csv(one))
        write(f"{folder}/b.csv", as_csv(other))
        later = [box._replace(track=box.track + 1000, frame=box.frame + 1000) for box in other]
        joined.append(as_csv(one + later))
    [apart] = score("c", "t", mode, Settings(per_class=True)).methods[0].scores.values()
    together = scores(mode, *joined, per_class=True)
    of_maxn = ("filter_count_error", "filter_bias", "filter_truth_total", "filter_computed_total")
    of_maxn += ("filter_truth_occurrence", "filter_computed_occurrence")
    assert_includes(apart.overall, {k: v for k, v in together.overall.items() if k not in of_maxn})
    for name, expected in together.classes.iterrows():
        assert_includes(
            apart.classes.loc[name], expected.drop(list(of_maxn), errors="ignore").to_dict()
        )


@few
@given(surveys())
def test_per_class_leaves_the_classless_numbers_alone(mode, survey):
    assume(survey.truth)
    plain, per_class = (scores(mode, *map(as_csv, survey), per_class=p).overall for p in (0, 1))
    means = ("map", "mar", "mean_f1")  # over the classes
    assert_includes(per_class, {k: v for k, v in plain.items() if not k.startswith(means)})


@pytest.mark.parametrize(("computed", "truth"), [([], []), ([row()], []), ([], [row()])])
def test_empty_files_are_scored_and_written(mode, computed, truth):
    found = results(mode, computed, truth, per_class=True)
    assert max(map(len, report.to_text(found).splitlines())) <= 80
    written = report.write(found, "out")
    assert json.loads(written[0].read_text()) == found.to_dict()
