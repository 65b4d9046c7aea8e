from tests.helpers import DETECTIONS, GROUNDTRUTH, row, write
from viame_score import Settings, score
from viame_score.inputs.pairing import pair_inputs
from viame_score.inputs.rules import Rules
from viame_score.matching import clear, coco
from viame_score.matching.errors import DUPLICATE, LOOSE_BOX, MISSED, NO_ERROR
from viame_score.matching.matches import Matches
from viame_score.run.batches import build
from viame_score.scene.diagnostics import InputDiagnostics


def test_each_box_has_its_partner_and_its_kind_of_error():
    truth = [row(1), row(2, x=50), row(3, x=100)]
    computed = [row(1, pairs="cod,0.9"), row(2, box=(0, 0, 10, 8), pairs="cod,0.5"), row(3, x=55)]
    pairing, rules = pair_inputs(
        write("c.csv", computed), write("t.csv", truth), Rules.load(Settings())
    )
    scenes = build(pairing.sequences, ["detections"], rules, InputDiagnostics())
    table = Matches(scenes["detections"]).table
    # Rows 0 to 2 are the truth. Row 4 is a second box on row 0, and row 5 is too loose for row 1.
    assert table.partner.tolist() == [3, -1, -1, 0, -1, -1]
    assert table.error.tolist() == [NO_ERROR, NO_ERROR, MISSED, NO_ERROR, DUPLICATE, LOOSE_BOX]


def test_the_listings_match_nothing_again(monkeypatch):
    calls = []
    for adapter in (clear, coco):
        monkeypatch.setattr(adapter, "match", lambda *a, f=adapter.match: calls.append(f) or f(*a))
    score(DETECTIONS, GROUNDTRUTH, review=False)
    without_listings = len(calls)
    score(DETECTIONS, GROUNDTRUTH, review=True)
    assert len(calls) == 2 * without_listings > 0
