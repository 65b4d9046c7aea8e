from dataclasses import dataclass, fields

import numpy as np

from viame_score import Settings
from viame_score.app import main


def test_a_new_field_joins_the_signature_by_itself(monkeypatch):
    @dataclass(frozen=True, kw_only=True)
    class Later(Settings):
        water_depth: float = 0.0

    monkeypatch.setattr("viame_score.core.settings.Settings", Later)
    assert Later(water_depth=12.5).signature({}) == Later().signature({}) + "|water-depth:12.5"


def test_every_field_has_an_option():
    options = {option.name for command in main.commands.values() for option in command.params}
    assert {entry.name for entry in fields(Settings)} - options == {
        "direction",
        "lenient",
        "spot_check",
        "table_classes",
    }


def test_numpys_numbers_are_taken_as_they_print():
    settings = Settings(threshold=np.float32(0.7), sweep_interval=np.int64(5))
    assert (repr(settings.threshold), repr(settings.sweep_interval)) == ("0.7", "5")


def test_a_class_may_be_given_as_its_number():
    settings = Settings(drop_class=[2], dont_care=3)
    assert (settings.drop_class, settings.dont_care) == (("2",), ("3",))
