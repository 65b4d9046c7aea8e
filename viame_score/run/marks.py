"""`--fail-under` and `--fail-over`: whether overall metrics reach their marks."""

from collections.abc import Iterable
from typing import Any

from viame_score.core.errors import InputError, quoted
from viame_score.core.modes import MODE_OF_KEY
from viame_score.core.results import Method, Results

Mark = tuple[str, float]  # a metric's key, perhaps after `operating_point.` and a mode; its value


def missed_marks(results: Results, least: Iterable[Mark], most: Iterable[Mark]) -> list[str]:
    """A sentence for each method of the `results` that is under a `least`, or over a `most`.

    An undefined metric misses its mark.
    """
    missed = []
    for marks, side, sign in ((least, "under", 1), (most, "over", -1)):
        for key, mark in marks:
            for method in results.methods:
                value = _overall(method, key)
                if value is None:
                    missed.append(f"{method.name}: {key} is undefined.")
                elif sign * value < sign * mark:
                    missed.append(f"{method.name}: {key} is {value:.6g}, {side} {mark:g}.")
    return missed


def _overall(method: Method, key: str) -> Any:
    """Without a mode, the metric is of the first mode that has it."""
    *path, name = key.lower().split(".")
    if path[:1] == ["operating_point"] and method.operating_point:
        method, path = method.operating_point, path[1:]
    for mode, scores in method.scores.items():
        is_wanted = path in ([], [mode], [MODE_OF_KEY[mode].name])
        if is_wanted and name in scores.overall and not isinstance(scores.overall[name], str):
            return scores.overall[name]
    raise InputError(f"These results have no overall metric {quoted(key)}; --json shows the keys.")
