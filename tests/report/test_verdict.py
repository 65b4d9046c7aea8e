"""Which model is better, and the gates, on synthetic still images."""

from tests.helpers import row, write
from viame_score import score
from viame_score.report import verdict


def stills(name, found=range(40), right=100, lowest=0.5, species="cod"):
    """A box on each image that is `found`. A true one reaches right to 100."""
    rows = [
        row(n, n, pairs=f"{species},{lowest + n / 1000}", image=f"{n}.jpg", box=(0, 0, right, 100))
        for n in found
    ]
    return write(f"{name}.csv", rows)


def test_a_model_that_is_better_in_one_way_and_worse_in_another_beats_nobody():
    truth, half = stills("truth"), range(20)
    models = [stills("a", half), stills("b", half), stills("misnamer", species="ray")]
    best, *_ = verdict.verdicts(score(models, truth))
    assert best.startswith("None of the 3 models")
