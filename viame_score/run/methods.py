"""The loop over methods, which boxes and points share."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple, TypeVar

from viame_score.core.names import encodable
from viame_score.core.places import is_path
from viame_score.core.results import Method, Results
from viame_score.core.settings import Settings
from viame_score.run.notes import said_once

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
    truth: object,
) -> Results:
    """Call `score_one` with each name and input of `computed`, and gather the results.

    They carry the `signature` and the `settings` that they were scored under, and name the `truth`.
    """
    methods, notes, inputs = [], {}, list(settings.files)
    for name, given in computed.items():
        scored = score_one(name, given)
        methods.append(scored.method)
        notes[name] = scored.notes
        inputs += scored.inputs
    roles = {f"Computed ({n})" if len(computed) > 1 else "Computed": c for n, c in computed.items()}
    named = {role: _described(one) for role, one in (roles | {"Truth": truth}).items()}
    return Results(methods, said_once(notes), signature, settings, inputs, named)


def _described(given: object) -> str:
    return encodable(str(given)) if is_path(given) else "data in memory"
