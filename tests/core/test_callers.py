import warnings
from dataclasses import fields

import pytest

from tests.helpers import refusal, row, run, write
from viame_score import Evaluator, InputWarning, Settings, convert, score
from viame_score.core.callers import in_settings
from viame_score.core.choices import SWITCHES

pytestmark = pytest.mark.from_python

BOX = {"boxes": [[0, 0, 9, 9]], "labels": [1]}


@pytest.mark.parametrize(
    ("flags", "settings"),
    [
        ("Add --columns cx=x,cy=y.", 'Add columns="cx=x,cy=y".'),
        ('Add --columns "video=SD card".', 'Add columns="video=SD card".'),
        ("with --frame-offset -1, 9 match", "with frame_offset=-1, 9 match"),
        ("--as-given --unpaired skip.", 'as_given=True unpaired="skip".'),
        ("--metadata needs --by COLUMN", "`metadata` needs `by` COLUMN"),
        ("dive--threshold.csv, '--by'", "dive--threshold.csv, '--by'"),
    ],
)
def test_a_flag_becomes_a_keyword(flags, settings):
    assert in_settings(flags) == settings


def test_every_switch_is_known():
    switches = {entry.name for entry in fields(Settings) if entry.default is False}
    assert switches - set(SWITCHES) == {"lenient", "spot_check"}  # which have no flag


def test_errors_name_settings_from_python_and_flags_on_the_command_line():
    truth = write("t.csv", [row(n, n, 20 * n) for n in range(1, 30)])
    late = write("c.csv", [row(n, n + 1, 20 * n) for n in range(1, 30)])
    assert "frame_offset=-1" in refusal(score, late, truth)
    assert "as_given=True" in refusal(score, late, truth)
    assert "--frame-offset -1" in run("all", late, truth).stderr
    assert refusal(Settings, match="distance") == 'match="distance" needs `max_distance`.'
    assert "`read_file`" in refusal(convert, truth, "t.json", cache_only=True)


def test_a_note_is_one_warning_at_the_callers_line():
    evaluator = Evaluator("prc", Settings(match="polygon"))
    evaluator.update([BOX | {"scores": [0.5]}], [BOX])
    with pytest.warns(InputWarning, match='match="polygon" matched only boxes') as caught:
        results = evaluator.compute()
    assert [str(one.message) for one in caught] == results.notes
    assert {one.filename for one in caught} == {__file__}


def test_sound_input_and_the_command_line_give_no_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert score([BOX | {"scores": [0.5]}], [BOX], "prc").notes == []
        done = run("prc", write("c.csv", row()), write("t.csv", row()), "--match", "polygon")
    assert "--match polygon" in done.stderr
