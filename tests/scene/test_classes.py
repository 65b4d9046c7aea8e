import pytest

from tests.helpers import outcome, refusal, results, row, scores, write

TWO_NAMES = [row(pairs="cod,0.3,hake,0.6", confidence=0.9)]


@pytest.mark.parametrize(
    ("settings", "ap"),
    [
        ({}, 0),
        ({"per_class": True}, 1),
        ({"per_class": True, "top_class": True}, 0),
        ({"per_class": True, "threshold": 0.4}, 0),
        ({"per_class": True, "threshold": 0.4, "aux_confidence": True}, 1),
        ({"aux_confidence": True}, 0),
        ({"ignore_classes": True}, 1),
    ],
)
def test_which_pairs_count(settings, ap):
    assert scores("prc", TWO_NAMES, [row()], **settings).overall["map"] == ap


def test_the_first_of_equal_pairs_is_the_top():
    assert scores("prc", [row(pairs="hake,0.5,cod,0.5")], [row()]).overall["top1"] == 0


def test_the_threshold_keeps_equal_scores_and_all_truth():
    computed = [row(1, pairs="cod,0.5"), row(2, x=50, pairs="cod,0.49")]
    assert outcome(computed, [row(pairs="cod,0.1")], threshold=0.5) == (1, 0, 0)


def test_names_are_shown_as_the_truth_spells_them():
    ours = scores("prc", [row(pairs=" ME\u0301ROU ,1")], [row(pairs="Mérou,1")])
    assert ours.classes["tp"].to_dict() == {"Mérou": 1}


def test_a_class_may_be_called_none():
    ours = scores("prc", [], [row(pairs="(none),1")])
    assert ours.confusion.loc['"(none)"', "(none)"] == 1


def test_bare_rows_take_their_tracks_class_or_the_default():
    rows = [
        row(1, 0, pairs=""),
        row(1, 1),
        row(2, 2, pairs="", confidence=0.4),
        row(-1, 3, pairs=""),
    ]
    ours = scores("prc", rows, rows, default_label="fish", threshold=0.5)
    assert ours.classes[["tp", "fn"]].to_dict("list") == {"tp": [2, 1], "fn": [0, 1]}
    assert list(ours.classes.index) == ["cod", "fish"]


@pytest.mark.parametrize(
    ("mode", "filter_by", "recall"),
    [("mot", "track", 0), ("mot", "row", 0.5), ("prc", "track", 0.5)],
)
def test_a_track_goes_by_its_highest_frame(mode, filter_by, recall):
    computed, truth = (
        [row(1, 1, pairs="cod,0.2"), row(1, 0, pairs="cod,0.9")],
        [row(1, 0), row(1, 1)],
    )
    ours = scores(mode, computed, truth, threshold=0.5, filter_by=filter_by)
    assert ours.overall["recall"] == recall


def test_notes_on_classes():
    computed = [row(1, 0, pairs="ray,1"), row(1, 1), row(2, 2, pairs="codd,1")]
    notes = " ".join(results("prc", computed, [row(), row(2, 1, pairs="sole,1")]).notes)
    assert "truth: sole (1)." in notes
    assert "computed boxes: codd, ray." in notes


def test_one_id_twice_on_a_frame_matters_only_to_tracks():
    twice = [row(7), row(8, 1), row(7, x=50)]
    assert "line 1 and line 3" in refusal(scores, "mot", twice, [row()])
    assert outcome(twice, [row()]) == (1, 2, 0)
    assert scores("mot", [row(-1), row(-1, x=50)], [row(1), row(2, x=50)]).overall["mota"] == 1


def test_synonyms_merge_at_the_higher_score():
    labels = write("l.txt", "cod gadus\nhake\n")
    computed = [row(pairs="cod,0.2,hake,0.5,gadus,0.7")]
    ours = scores("prc", computed, [row(pairs="Gadus,1")], labels=labels, per_class=True)
    assert ours.classes.loc["cod", ["tp", "fp", "max_f1_threshold"]].tolist() == [1, 0, 0.7]


def test_an_unlisted_class_is_dropped_and_never_relabelled():
    labels, kelp = write("l.txt", "cod\n"), row(2, x=50, pairs="kelp,0.9,cod,0.05")
    found = results("prc", [row(), kelp], [row(), kelp], labels=labels, per_class=True)
    ours = found.methods[0]["detection"]
    assert (ours.overall["fp"], ours.overall["fn"], ours.classes.loc["cod", "fp"]) == (0, 0, 1)
    assert "kelp (1)" in found.notes[0]
