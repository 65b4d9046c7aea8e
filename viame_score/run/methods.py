"""The loop over methods, which boxes and points share."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

from viame_score.core.results import Method, Results
from viame_score.core.settings import Settings

_Input = TypeVar("_Input")


class Scored(NamedTuple):
    method: Method
    notes: list[str]
    inputs: list[Path]  # the files that were read


def score_methods(
    computed: Mapping[str, _Input],
    score_one: Callable[[str, _Input], Scored],
    signature: str,
    settings: Settings,
) -> Results:
    """Call `score_one` with each name and input of `computed`, and gather the results.

    They carry the `signature` and the `settings` that they were scored under.
    """
    methods, notes, inputs = [], [], list(settings.files)
    for name, given in computed.items():
        scored = score_one(name, given)
        methods.append(scored.method)
        prefix = f"{name}: " if len(computed) > 1 else ""
        notes += [prefix + note for note in scored.notes]
        inputs += scored.inputs
    return Results(methods, notes, signature, settings, inputs)
