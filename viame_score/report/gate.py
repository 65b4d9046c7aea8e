"""`--fail-under` and `--fail-over`: whether the figures that were shown reach their gates."""

from collections.abc import Iterable
from typing import Any

from viame_score.core.errors import InputError, quoted
from viame_score.core.modes import MODE_OF_KEY
from viame_score.core.results import Method, Results
from viame_score.report.wording import curve_words, cut_words
from viame_score.scorers.detection import curves

Gate = tuple[str, float]  # a metric's key, perhaps after `operating_point.` and a mode; its value


def failed_gates(results: Results, least: Iterable[Gate], most: Iterable[Gate]) -> list[str]:
    """A sentence for each gate that a method fails. An undefined figure fails."""
    failed = []
    for gates, side, sign in ((least, "under", 1), (most, "over", -1)):
        for key, bound in gates:
            for method in results.methods:
                value, where = _figure(method, key)
                if value is None:
                    failed.append(f"{method.name}: {key}{where} is undefined.")
                elif sign * value < sign * bound:
                    failed.append(f"{method.name}: {key}{where} is {value:.6g}, {side} {bound:g}.")
    return failed


def _figure(method: Method, key: str) -> tuple[Any, str]:
    """A key's value, from the first mode that has it; and which boxes that is of, in words."""
    *path, name = key.lower().split(".")
    is_of_curve = name in curves.METRICS.described
    if path[:1] == ["operating_point"] and method.operating_point:
        method, path = method.operating_point, path[1:]
    elif not is_of_curve:
        method = method.operating_point or method
    for mode, scores in method.scores.items():
        is_wanted = path in ([], [mode], [MODE_OF_KEY[mode].name])
        if is_wanted and name in scores.overall and not isinstance(scores.overall[name], str):
            where = curve_words([method]) if is_of_curve else cut_words([method])
            return scores.overall[name], "" if mode in ("sweep", "clearmot") else f" {where}"
    raise InputError(f"These results have no overall metric {quoted(key)}; --json shows the keys.")
