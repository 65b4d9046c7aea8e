"""Totals on the ground, against R's `survey` 4.5 and by hand. The surveys are synthetic."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.coverage import ON_THE_GROUND, ground_trial
from tests.helpers import assert_includes, refusal, row, write
from viame_score import Settings, estimate, report, sample
from viame_score.survey.ground import by_transect
from viame_score.survey.sampling import is_regular

CLAMS = [2, 9, 4, 7, 0, 5, 1]
IMAGES = pd.DataFrame(
    {
        "image": [f"{n}.jpg" for n in range(7)],
        "bed": list("NNNNSSS"),
        "line": [1, 2, 3, 4, 1, 2, 3],
        "m2": [10, 12, 8, 11, 20, 25, 18],
        "whole": [1000] * 4 + [4000] * 3,
    }
)


def estimated(images=IMAGES, drawn=None, population=None, **options):
    write("c.csv", [row(n, n, image=f"{n}.jpg", pairs="clam,1") for n in range(0, 7, 2)])
    truth = write("t.csv", ["image,clam\n", *(f"{n}.jpg,{c}\n" for n, c in enumerate(CLAMS))])
    options = {"by": "bed", "area": "m2", "stratum_area": "whole", "transect": "line"} | options
    names = population or list(IMAGES["image"])
    settings = Settings(metadata=write("m.csv", images.to_csv(index=False)), **options)
    return estimate("c.csv", truth, names if drawn is None else drawn, settings, population=names)


def test_the_total_and_its_error_are_those_of_r():
    # predict(svyratio(~y, ~area, svydesign(~1, strata=~bed, ...), separate=TRUE), list(1000, 4000))
    found = estimated()
    expected = {"expanded_total": 917.537746806, "expanded_se": 285.855314669, "total": 28}
    scores = found.methods[0]["estimate"]
    assert_includes(scores.overall, expected | {"expanded_density": 917.537746806 / 5000})
    assert scores.groups["N"].overall["expanded_total"] == pytest.approx(22 / 41 * 1000)
    assert report.to_text(found).startswith(
        "Over the whole of whole, the number of clam is estimated"
    )
    report.write(found, "o")
    units = pd.read_csv("o/units.csv")
    assert list(units["clam"]) == CLAMS
    assert list(units["transect"][[0, 4]]) == ["N / 1", "S / 1"]


def test_a_corrected_count_is_fitted_values_and_weighted_residuals():
    # The line is 1 + x, and the residuals are -1, +1, -1 and +1, each over a half.
    model, transect = np.array([0, 0, 2, 2, 5, 1]), np.array([0, 1, 0, 1, 0, 1])
    counts = by_transect(transect, model, np.arange(4), np.array([0, 2, 2, 4]), np.full(4, 0.5), 2)
    assert counts == pytest.approx([1 + 3 + 6 - 4, 1 + 3 + 2 + 4])


@pytest.mark.parametrize("design", ON_THE_GROUND)
def test_intervals_hold_the_true_total_on_the_ground(design):
    assert ground_trial(*ON_THE_GROUND[design], repeats=400)[0] >= 0.92


@pytest.mark.parametrize(
    ("column", "last", "cause"),
    [
        ("whole", "", "(blank)"),
        ("whole", 4001, "'4001'"),
        ("m2", 3956, "less than"),
        ("m2", "", ""),
    ],
)
def test_a_missing_or_contradictory_area_names_its_stratum(column, last, cause):
    said = refusal(estimated, IMAGES.assign(**{column: [*IMAGES[column][:-1], last]}))
    assert "'S'" in said
    assert cause in said


def test_what_the_ground_cannot_do_without():
    assert "--transect" in refusal(estimated, transect=None)
    assert "--area" in refusal(estimated, area=None)
    assert "'S'" in refusal(estimated, population=list(IMAGES["image"][:4]))
    found = estimated(IMAGES.assign(line=[1, 2, 3, 4, 1, 1, 1]))
    assert found.methods[0]["estimate"].overall["expanded_low"] is None
    assert "Join it to another: S." in " ".join(found.notes)


@pytest.mark.parametrize(
    ("by", "words"), [("bed", "within 2 strata by bed."), (None, "into 2 post-strata by bed.")]
)
def test_the_methods_sentence_describes_the_draw_that_was_made(by, words):
    estimated()
    settings = Settings(metadata=by and "m.csv", by=by)
    drawn = sample("c.csv", 6, settings, population=list(IMAGES["image"]))
    assert words in " ".join(report.to_text(estimated(drawn=drawn)).split())


@pytest.mark.parametrize(("together", "passes"), [(2, True), (4, True), (5, False), (25, False)])
def test_a_regular_draw_takes_only_a_few_neighbours(together, passes):
    assert is_regular(np.flatnonzero(np.arange(2000) % 100 < together)) == passes


def test_pairs_at_random_are_not_regular():
    starts = 2 * np.random.default_rng(0).choice(500, 60, replace=False)
    assert not is_regular(np.append(starts, starts + 1))
