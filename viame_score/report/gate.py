"""The gates of a training pipeline. One that could not measure does not pass."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import NamedTuple

from viame_score.core.errors import InputError, quoted
from viame_score.core.metrics import HIGH, LOW, ONE, ZERO, Metric
from viame_score.core.modes import MODE_OF_KEY
from viame_score.core.results import Method, Results
from viame_score.report import verdict
from viame_score.report.wording import all_of, curve_words, cut_words
from viame_score.scorers.detection import curves

Gate = tuple[str, float]  # a metric's key or label, perhaps after a mode; and its bound

# A value, turned so that higher is better.
_MERITS = {
    HIGH: lambda value: value,
    LOW: lambda value: -value,
    ZERO: lambda value: -abs(value),
    ONE: lambda value: -abs(value - 1),
}


@dataclass
class Outcome:
    """A sentence for each gate, by how it came out."""

    failed: list[str] = field(default_factory=list)
    untested: list[str] = field(default_factory=list)
    passed: list[str] = field(default_factory=list)  # only of those that compare methods

    @property
    def exit_code(self) -> int:
        if self.failed:
            return 1
        return 2 if self.untested else 0

    def lines(self) -> Iterator[str]:
        kinds = {"Passed": self.passed, "Not tested": self.untested, "Failed": self.failed}
        return (
            f"{kind}: {sentence}" for kind, sentences in kinds.items() for sentence in sentences
        )


class _Figure(NamedTuple):
    value: float | None
    metric: Metric
    where: str  # which boxes it is of, after a space


def judge(
    results: Results,
    fail_under: Iterable[Gate] = (),
    fail_over: Iterable[Gate] = (),
    max_drop: Iterable[Gate] = (),
    fail_if_worse: bool = False,
) -> Outcome:
    outcome, max_drop = Outcome(), list(max_drop)
    if (max_drop or fail_if_worse) and len(results.methods) < 2:
        option = "--max-drop" if max_drop else "--fail-if-worse"
        raise InputError(f"{option} needs two or more models: the old one, and then the new.")
    for gates, side, sign in ((fail_under, "under", 1), (fail_over, "over", -1)):
        for key, bound in gates:
            for method in results.methods:
                value, _, where = _figure(method, key)
                start = f"{method.name}: {key}{where} is"
                if value is None:
                    outcome.failed.append(f"{start} undefined.")
                elif sign * value < sign * bound:
                    outcome.failed.append(f"{start} {value:.6g}, {side} {bound:g}.")
    for key, allowed in max_drop:
        _judge_drop(outcome, results.methods[0], results.methods[-1], key, allowed)
    if fail_if_worse:
        _judge_regression(outcome, results)
    return outcome


def _judge_drop(outcome: Outcome, first: Method, last: Method, key: str, allowed: float) -> None:
    (old, metric, _), (new, _, _) = _figure(first, key), _figure(last, key)
    if metric.better not in _MERITS:
        raise InputError(f"--max-drop cannot judge {quoted(key)}, which is {metric.better}.")
    if cause := verdict.obstacle(last, first):
        outcome.untested.append(f"--max-drop {key}. {cause}")
    elif old is None:
        outcome.untested.append(f"--max-drop {key}. It is undefined for {first.name}.")
    elif new is None:
        outcome.failed.append(f"{last.name}: {key} is undefined.")
    else:
        merit = _MERITS[metric.better]
        drop = round(merit(old) - merit(new), 12)
        change = f"{key} is {old:.6g} for {first.name} and {new:.6g} for {last.name}"
        if drop > allowed:
            outcome.failed.append(f"{change}, which is worse by more than {allowed:g}.")
        else:
            outcome.passed.append(f"{change}.")


def _judge_regression(outcome: Outcome, results: Results) -> None:
    found, first, last = verdict.regression(results), results.methods[0], results.methods[-1]
    if found.is_worse:
        outcome.failed.append(found.verdict)
    elif found.tested:
        outcome.passed.append(
            f"{last.name} is not worse than {first.name}, beyond chance, in {all_of(found.tested)}."
        )
    else:
        outcome.untested.append(
            f"--fail-if-worse. {found.verdict} --max-drop KEY=D fails a model that is worse by "
            "more than D, and needs no interval."
        )


def _figure(method: Method, given: str) -> _Figure:
    """The figure of a key, or else of a printed label, from the first mode that has it."""
    name = given.lower()
    point = method.operating_point or method
    is_at_point = name.startswith("operating_point.")
    name = name.removeprefix("operating_point.")
    prefix, _, rest = name.partition(".")
    modes = [key for key in method.scores if prefix in (key, MODE_OF_KEY[key].name)] if rest else []
    name = rest if modes else name

    figures = [
        (mode, key)
        for mode in modes or method.scores
        for key, value in method[mode].overall.items()
        if not isinstance(value, str) and key in method[mode].metrics.described
    ]
    spellings: dict[str, tuple[str, str]] = {}
    for mode, key in figures:
        spellings.setdefault(_bare(key), (mode, key))
    for mode, key in figures:
        spellings.setdefault(_bare(method[mode].metrics[key].label), (mode, key))
    if _bare(name) not in spellings:
        nearest = get_close_matches(_bare(name), spellings, n=1, cutoff=0)
        advice = f"The nearest is {spellings[nearest[0]][1]}" if nearest else "There is none"
        raise InputError(
            f"These results have no overall metric {quoted(given)}. {advice}; --json shows all."
        )

    mode, key = spellings[_bare(name)]
    is_of_curve = mode == "detection" and key in curves.METRICS.described
    owner = method if is_of_curve and not is_at_point else point
    where = curve_words([owner]) if is_of_curve else cut_words([owner])
    where = "" if mode in ("sweep", "clearmot") else f" {where}"
    return _Figure(owner[mode].overall[key], owner[mode].metrics[key], where)


def _bare(name: str) -> str:
    """
    >>> _bare("mAP50-95") == _bare("map50_95")
    True
    """
    return re.sub(r"[\W_]", "", name.lower())
