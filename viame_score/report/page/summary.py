"""The page's opening: four questions, answered in plain words."""

from collections.abc import Callable
from typing import NamedTuple

from viame_score.core.errors import counted
from viame_score.core.results import Method, Results
from viame_score.report.presenter import shown_keys
from viame_score.report.wording import percent


class Answer(NamedTuple):
    figure: str
    words: str


def cards(results: Results) -> dict[str, dict[str, Answer]]:
    """The answers that the `results` give, by question and then by method."""
    return {
        title: {method.name: answer(method) for method in results.methods}
        for title, (key, answer) in _QUESTIONS.items()
        if key in shown_keys(results)
    }


def _found(method: Method) -> Answer:
    stats = method["detection"].overall
    alarms = counted(stats["fp"], "false alarm")
    if stats["recall"] is None:
        return Answer("n/a", f"No true box was scored. The model raised {alarms}.")
    real = f", so {percent(stats['precision'])} of its boxes are real" if stats["tp"] else ""
    return Answer(
        percent(stats["recall"]),
        f"of the true boxes were found ({stats['tp']:,} of {stats['tp'] + stats['fn']:,}). "
        f"The model raised {alarms}{real}.",
    )


def _named(method: Method) -> Answer:
    stats = method["detection"].overall
    if not stats["tp"]:
        return Answer("n/a", "Nothing was found, so nothing was named.")
    return Answer(
        percent(stats["recall"] * stats["top1"]),
        f"were found and given the right class, which is {percent(stats['top1'])} of those found. "
        f"Over all thresholds, mAP is {stats['map']:.3f}.",
    )


def _tracked(method: Method) -> Answer:
    stats = method["mot"].overall
    animals = stats["num_unique_objects"]
    changes = counted(stats["num_switches"], "change of id", "changes of id")
    if animals == stats["num_objects"]:
        return Answer("n/a", "No animal in the truth has more than one box to follow.")
    return Answer(
        percent(stats["mostly_tracked"] / animals),
        f"of the {counted(animals, 'animal')} were followed for at least 80% of their time "
        f"in view, with {changes}. IDF1 is {stats['idf1']:.3f}.",
    )


def _counted(method: Method) -> Answer:
    stats, counts = method["counts"].overall, len(method["counts"].sequences)
    if method.survey == "stills" and stats["truth_total"]:
        return Answer(
            percent(stats["computed_total"] / stats["truth_total"]),
            f"of the true total was counted ({stats['computed_total']:,} against "
            f"{stats['truth_total']:,}), and an image was {stats['frame_mae']:.2f} animals out.",
        )
    if not counts:
        return Answer("n/a", "Neither side has anything to count.")
    lean = f"{abs(stats['bias']):.2f} too {'high' if stats['bias'] > 0 else 'low'}"
    return Answer(
        percent(stats["exact"]),
        f"of the MaxN counts were exact ({round(stats['exact'] * counts):,} of {counts:,}, one for "
        "each class in each sequence). On average a video was "
        f"{stats['mae']:.2f} animals out, and {lean if stats['bias'] else 'neither high nor low'}.",
    )


_QUESTIONS: dict[str, tuple[str, Callable[[Method], Answer]]] = {
    "Found": ("detection", _found),
    "Found and named": ("detection", _named),
    "Tracked": ("mot", _tracked),
    "Counted": ("counts", _counted),
}
