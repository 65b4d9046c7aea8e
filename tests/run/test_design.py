"""Totals by stratum and by cluster.

The expected totals and standard errors are from R's survey package 4.5, on the survey below.
"""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import refusal, row, run, write
from viame_score import Settings, estimate, sample

N = np.arange(60)
MODEL = N * 7 % 11
TRUE = 2 * MODEL + N * 5 % 7 + 1
SURVEY = pd.DataFrame(
    {"image": [f"{n}.png" for n in N], "bed": np.where(N < 36, "a", "b"), "transect": N // 3}
)
EVERY_OTHER, EVERY_OTHER_TRANSECT = SURVEY["image"][::2], SURVEY["image"][N // 3 % 2 == 0]


def files():
    write("c.csv", [row(-1, n, 20 * k, image=f"{n}.png") for n in N for k in range(MODEL[n])])
    SURVEY[["image"]].assign(cod=TRUE).to_csv("t.csv", index=False)
    SURVEY.to_csv("m.csv", index=False)
    return "c.csv", "t.csv"


def totals(drawn, **design):
    settings = Settings(metadata="m.csv" if design else None, **design)
    drawn = list(drawn) if isinstance(drawn, pd.Series) else drawn
    return estimate(*files(), drawn, settings, population="m.csv").methods[0]["estimate"]


def draw(size, **design):
    return sample(files()[0], size, Settings(metadata="m.csv", **design), population="m.csv")


@pytest.mark.parametrize(
    ("drawn", "design", "key", "expected"),
    [
        # svytotal of svydesign(~1, fpc=), with strata=, and with ~transect.
        (EVERY_OTHER, {}, "read_only_", (834, 51.5558)),
        (EVERY_OTHER, {"by": "bed"}, "read_only_", (834, 52.29932)),
        (EVERY_OTHER_TRANSECT, {"cluster": "transect"}, "read_only_", (824, 32.91741)),
        # calibrate, on as.svrepdesign(mse=TRUE) of type JK1, and of type JKn within the strata.
        (EVERY_OTHER, {}, "", (835.9326923, 16.29233)),
        (EVERY_OTHER, {"by": "bed"}, "", (834.8420063, 16.65851)),
    ],
)
def test_totals_and_standard_errors_are_those_of_r(drawn, design, key, expected):
    found = totals(drawn, **design).overall
    assert (found[f"{key}total"], found[f"{key}se"]) == pytest.approx(expected, rel=1e-6)
    assert found["cv"] == found["se"] / found["total"]


def test_a_plain_list_is_even_within_each_stratum():
    drawn = [*N[:36:3], *N[36:]]
    found = totals([f"{n}.png" for n in drawn], by="bed")
    assert found.overall["read_only_total"] == pytest.approx(
        3 * TRUE[:36:3].sum() + TRUE[36:].sum()
    )
    assert found.overall["total"] == pytest.approx(
        sum(g.overall["total"] for g in found.groups.values())
    )


def test_a_sample_of_clusters_carries_its_design():
    drawn = draw(12, cluster="transect")
    assert drawn["cluster"].value_counts().tolist() == [3] * 12
    told = totals(drawn[["unit", "probability"]], cluster="transect").overall
    assert totals(drawn).overall == pytest.approx(told)
    assert (told["units"], told["units_read"]) == (20, 12)
    by_bed = totals(drawn, by="bed").groups
    assert [group.overall["units"] for group in by_bed.values()] == [12, 8]


def test_strata_get_equal_shares_of_a_small_sample():
    drawn = draw(20, by="bed")
    assert drawn["stratum"].value_counts().tolist() == [10, 10]


def test_a_cluster_that_was_read_in_part_is_refused():
    assert "2 of the 3 images" in refusal(totals, EVERY_OTHER_TRANSECT[1:], cluster="transect")
    assert "2 of the 3 images" in refusal(totals, draw(12, cluster="transect")[1:])


def test_a_clusters_name_may_start_again_in_each_stratum():
    drawn = draw(20, cluster="bed", by="transect")
    assert (drawn.groupby("cluster")["stratum"].nunique() == 1).all()
    assert drawn["cluster"].nunique() == 20


def test_the_answer_can_be_cited():
    write("s.txt", "\n".join(EVERY_OTHER))
    text = " ".join(
        run("estimate", *files(), "--sample", "s.txt", "--population", "m.csv").stdout.split()
    )
    assert "The number of cod in the survey's 60 images is estimated at 836" in text
    assert "CV 1.9%" in text
    assert "The SE is 16." in text
    assert "add --stratum-area" in text


def test_passage_is_corrected_by_its_net():
    """The reader's net is twice the model's, which adds up to 1 - 2 + 3 + 1."""
    for name, net in zip("abcd", (1, -2, 3, 1), strict=True):
        ends = (0, 200)[:: np.sign(net)]
        write(f"c/{name}.csv", [row(n, f, x) for n in range(abs(net)) for f, x in enumerate(ends)])
    write("t.csv", "clip,species,right,left\na,cod,3,1\nb,cod,0,4\nc,cod,6,0\n")
    found = estimate("c", "t.csv", list("abc"), Settings(line="x=100")).methods[0]["estimate"]
    assert (found.overall["model_total"], found.overall["total"]) == pytest.approx((3, 6))


def test_each_stratum_has_its_own_inclusion_probability():
    # The textbook's variance, N² (1 - n/N) s²/n. Bed b was read whole, and adds none.
    drawn = [*N[:36:3], *N[36:]]
    found = totals([f"{n}.png" for n in drawn], by="bed").overall
    variance = 36**2 * (1 - 12 / 36) * TRUE[:36:3].var(ddof=1) / 12
    assert found["read_only_se"] == pytest.approx(variance**0.5)
