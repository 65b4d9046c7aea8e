"""The page's opening: four questions, answered in plain words."""

from collections.abc import Callable
from typing import Any, NamedTuple

from ...errors import counted
from ...results import Method, Results

Overall = dict[str, Any]


class Answer(NamedTuple):
    figure: str
    words: str


def cards(results: Results) -> dict[str, dict[str, Answer]]:
    """By question, and then by method."""
    return {
        title: {method.name: answer(method) for method in results.methods}
        for title, (key, answer) in _QUESTIONS.items()
        if key in results.keys
    }


def _found(method: Method) -> Answer:
    own = method["detection"].overall
    alarms = counted(own["fp"], "false alarm")
    if own["recall"] is None:
        return Answer("n/a", f"No true box was scored. The model raised {alarms}.")
    real = f", so {_percent(own['precision'])} of its boxes are real" if own["tp"] else ""
    return Answer(
        _percent(own["recall"]),
        f"of the true boxes were found ({own['tp']:,} of {own['tp'] + own['fn']:,}). "
        f"The model raised {alarms}{real}.",
    )


def _named(method: Method) -> Answer:
    own = method["detection"].overall
    if not own["tp"]:
        return Answer("n/a", "Nothing was found, so nothing was named.")
    return Answer(
        _percent(own["recall"] * own["top1"]),
        f"were found and given the right class, which is {_percent(own['top1'])} of those found. "
        f"Over all thresholds, mAP is {own['map']:.3f}.",
    )


def _tracked(method: Method) -> Answer:
    own = method["mot"].overall
    animals = own["num_unique_objects"]
    changes = counted(own["num_switches"], "change of id", "changes of id")
    if animals == own["num_objects"]:
        return Answer("n/a", "No animal in the truth has more than one box to follow.")
    return Answer(
        _percent(own["mostly_tracked"] / animals),
        f"of the {counted(animals, 'animal')} were followed for at least 80% of their time "
        f"in view, with {changes}. IDF1 is {own['idf1']:.3f}.",
    )


def _counted(method: Method) -> Answer:
    own, counts = method["counts"].overall, len(method["counts"].sequences)
    if not counts:
        return Answer("n/a", "Neither side has anything to count.")
    lean = f"{abs(own['bias']):.2f} too {'high' if own['bias'] > 0 else 'low'}"
    return Answer(
        _percent(own["exact"]),
        f"of the MaxN counts were exact ({round(own['exact'] * counts):,} of {counts:,}, one for "
        "each class in each sequence). On average a count was "
        f"{own['mae']:.2f} animals out, and {lean if own['bias'] else 'neither high nor low'}.",
    )


def _percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return (
        f"{share:.0%}"
        if share in (0, 1) or 0.01 <= share <= 0.99
        else "over 99%"
        if share > 0.5
        else "under 1%"
    )


_QUESTIONS: dict[str, tuple[str, Callable[[Method], Answer]]] = {
    "Found": ("detection", _found),
    "Found and named": ("detection", _named),
    "Tracked": ("mot", _tracked),
    "Counted": ("counts", _counted),
}
