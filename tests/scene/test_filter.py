import json

import pytest

from tests.helpers import outcome, refusal, row, scores, write


def saved(**filters):
    return write("f.json", json.dumps({"version": 1, "confidenceFilters": filters}))


def test_a_track_takes_its_best_passing_pair():
    computed = [row(1, pairs="hake,0.6,Cod,0.4"), row(2, x=50, pairs="ray,0.19")]
    ours = scores("prc", computed, [row()], filter=saved(default=0.2, hake=0.7, cod=0.4))
    assert ours.classes[["tp", "fp"]].to_dict("index") == {"cod": {"tp": 1, "fp": 0}}


def test_it_keeps_whole_tracks_even_in_prc():
    computed, truth = (
        [row(1, 0, pairs="cod,0.1"), row(1, 1, pairs="cod,0.9")],
        [row(1, 0), row(1, 1)],
    )
    assert outcome(computed, truth, filter=saved(cod=0.5)) == (2, 0, 0)
    assert outcome(computed, truth, filter=saved(cod=0.5), filter_by="row") == (1, 0, 1)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{}", "'confidenceFilters' is missing"),
        ('{"confidenceFilters": {"cod": "high"}}', "'cod'"),
        ('{"confidenceFilters": {"cod": NaN}}', "finite"),
        ('{"confidenceFilters": {"cod": 1, "cod": 0}}', "twice"),
        ("{\n,", "line 2"),
        pytest.param("[" * 10**6, "limit", id="deep"),
    ],
)
def test_a_bad_configuration_is_named(text, cause):
    message = refusal(outcome, [], [], filter=write("f.json", text))
    assert "f.json" in message
    assert cause in message
