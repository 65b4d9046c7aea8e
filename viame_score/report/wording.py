"""Phrases that tables, plots and the page share."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import pandas as pd

from viame_score.core.account import Account
from viame_score.core.errors import MOST_LISTED, counted, listing
from viame_score.core.formats import COUNT_TABLE, FORMATS, POINTS
from viame_score.core.metrics import Metric, score_words
from viame_score.core.names import encodable
from viame_score.core.results import Cut, Method, Results
from viame_score.core.settings import Settings
from viame_score.survey.statistics import PASSAGE, Statistic

_TITLES = {COUNT_TABLE: "a table of counts", "by_image": "arrays", POINTS: "timestamped"}
_THINGS = {COUNT_TABLE: ("animal", "animals"), POINTS: ("point", "points")}
# What each kind of error is called, and what it is.
ERRORS = {
    "missed": ("Missed animals", "no box is near enough to the animal"),
    "wrong_class": ("Wrong species", "the box is on an animal, under another name"),
    "loose_box": ("Loose boxes", "the name is right, but the box fits too badly to match"),
    "wrong_class_and_loose": (
        "Loose and wrongly named",
        "the box is near an animal of another name",
    ),
    "duplicate": ("Second boxes", "a better box already found that animal"),
    "background": ("Boxes on background", "the truth has no animal there"),
}


class Finding(NamedTuple):
    """One sentence that a reader could quote, and what qualifies it."""

    claim: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.claim} {self.detail}".strip()


# The field's terms that an answer may use, by a pattern that finds each.
TERMS = {
    "[Tt]hreshold": ("Threshold", "the lowest score that is kept"),
    "F1": ("F1", "one number that is high only if few animals are missed and few boxes are false"),
    "Mean F1": ("Mean F1", "the mean of the species' F1, so a box must have the right name"),
    "MaxN": ("MaxN", "the most animals of a species on any one frame of a video"),
    "MeanCount": ("MeanCount", "the mean number of a species on the frames that were read"),
    r"AP\d*": (
        "AP and mAP",
        "how well a species' boxes are ranked, over all thresholds, and its mean over the "
        "species. The number is the overlap needed, in percent",
    ),
    "IDF1": ("IDF1", "the share of boxes that are found under their animal's one id"),
    "HOTA": ("HOTA", "one number that weighs finding and following equally"),
    "MOTA": ("MOTA", "1 is perfect, and each miss, false positive and change of id lowers it"),
    "bias": ("Bias", "how far the model is above the truth on average; if negative, below it"),
    "CV": ("SE and CV", "the standard error, and that as a share of the total"),
    "beyond chance": (
        "Beyond chance",
        "so large that another set of videos or images would seldom reverse it",
    ),
}


def terms_in(text: str) -> list[tuple[str, str]]:
    """The terms that a text uses, with their meanings, in the order in which they appear."""
    matches = (
        (re.search(rf"(?<![A-Z]){pattern}\b", text), term) for pattern, term in TERMS.items()
    )
    return [term for _, term in sorted((match.start(), term) for match, term in matches if match)]


def threshold_words(results: Results) -> str:
    """Which boxes the results are of."""
    return cut_words(results.methods)


def cut_words(methods: Sequence[Method], lists_each: bool = False) -> str:
    """Which boxes some methods keep, as in "at threshold 0.5"."""
    parts, thresholds = [], {method.name: cut_threshold(method.cut) for method in methods}
    if len(distinct := set(thresholds.values())) > 1:
        each = listing(f"{name} {threshold}" for name, threshold in thresholds.items())
        parts.append(
            f"at each model's threshold ({each})" if lists_each else "at each model's threshold"
        )
    elif distinct != {"none"}:
        parts.append(f"at threshold {distinct.pop()}")
    if filters := [method.cut.filter for method in methods if method.cut.filter is not None]:
        parts.append(f"under the filter {filters[0]}".strip())
    return " and ".join(parts) or "with no threshold"


def cut_threshold(cut: Cut) -> str:
    """A threshold that we chose is shortened, and one that was given stands as it is."""
    if cut.threshold is None or cut.is_moot:
        return "none"
    return score_words(cut.threshold, 3 if cut.chosen_for else 6)


def exact_thresholds(methods: Sequence[Method]) -> str:
    """How to repeat a run, if the thresholds that it chose are shown rounded."""
    chosen = {m.name: m.threshold for m in methods if m.cut.chosen_for and not m.cut.is_moot}
    exact = {name: score_words(t, 6) for name, t in chosen.items() if t is not None}
    if all(exact[m.name] == cut_threshold(m.cut) for m in methods if m.name in exact):
        return ""
    each = [f"{t} for {name}" if len(methods) > 1 else t for name, t in exact.items()]
    return f"For exactly these figures again, give --threshold {all_of(each)}."


def curve_words(methods: Sequence[Method]) -> str:
    """Which boxes an AP, or any other figure of a whole curve, is of."""
    if all(method.cut.keeps_every_box for method in methods):
        return "over all thresholds"
    return f"for the boxes kept {cut_words(methods)}"


def account_words(account: Account) -> str:
    """One side's account in a line.

    >>> account_words(Account(frozenset(["coco"]), 2, read=5, scored=4, left_out={"odd": 1}))
    '5 boxes in 2 files (COCO); 4 scored, 1 odd.'
    """
    titles = [
        FORMATS[name].title if name in FORMATS else _TITLES.get(name, name)
        for name in sorted(account.formats)
    ]
    things = next((_THINGS[name] for name in account.formats & _THINGS.keys()), ("box", "boxes"))
    words = counted(account.read, *things)
    if account.files:
        words += f" in {counted(account.files, 'file')}"
    if titles:
        words += f" ({listing(titles)})"
    fates = [f"{count:,} {reason}" for reason, count in account.left_out.items()]
    if account.taken_as_parent:
        fates.insert(0, f"{account.taken_as_parent:,} of those as a parent class")
    if fates:
        return f"{words}; {account.scored:,} scored, {', '.join(fates)}."
    return f"{words}; all scored." if account.scored else f"{words}."


def account_lines(account: Account, most_paths: int = 50) -> list[str]:
    """One side's account in full."""
    lines = [account_words(account)]
    if account.columns:
        lines.append(
            f"Columns: {listing((f'{role}={h}' for role, h in sorted(account.columns)), 50)}."
        )
    if account.unused:
        lines.append(f"Not used: {listing(sorted(account.unused), 50)}.")
    for reason in dict.fromkeys(account.passed_over.values()):
        paths = (encodable(path) for path, own in account.passed_over.items() if own == reason)
        lines.append(f"Passed over ({reason}): {listing(paths, most_paths)}.")
    return lines


def accounts_of(results: Results) -> dict[str, Account]:
    """Each side's account at the operating point. Models that share the truth's give it once."""
    methods = [method for method in results.at_operating_point().methods if method.inputs]
    is_shared = all(method.inputs["truth"] == methods[0].inputs["truth"] for method in methods)
    named = {"Truth" if is_shared else f"Truth for {m.name}": m.inputs["truth"] for m in methods}
    named = named if results.has_truth else {}
    return named | {m.name if methods[1:] else "Computed": m.inputs["computed"] for m in methods}


def total_words(statistic: Statistic, settings: Settings) -> str:
    """What a statistic adds up to, as in "sum of MaxN" or "net passage upstream"."""
    if statistic is PASSAGE and (way := settings.word_for("right")) != "right":
        return f"net passage {way}"
    return statistic.total


def gap_words(amount: float, style: str = ",.2f") -> str:
    """A signed error of a count.

    >>> gap_words(-2.42), gap_words(3, ",.0f")
    ('2.42 too few', '3 too many')
    """
    return f"{abs(amount):{style}} too {'few' if amount < 0 else 'many'}"


def clock(frame: int, fps: float) -> str:
    """The time of a frame, at so many fps.

    >>> clock(305, 5)
    '0:01:01'
    """
    minutes, seconds = divmod(int(frame / fps), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"


def with_interval(metric: Metric, span: Iterable[float], sign: str = "") -> str | None:
    """A value with its interval, as in `0.71 (0.65 to 0.76)`; None if any is undefined."""
    value, low, high = span
    if pd.isna([value, low, high]).any():
        return None
    style = sign + metric.style.lstrip(sign)
    return f"{value:{style}} ({low:{style}} to {high:{style}})"


def percent(share: float) -> str:
    """A share in words. Only all is 100%, and only none is 0%.

    >>> percent(0.75), percent(0.999)
    ('75%', 'over 99%')
    """
    if 0 < share < 0.01:
        return "under 1%"
    if 0.99 < share < 1:
        return "over 99%"
    return f"{share:.0%}"


def all_of(names: Sequence[str]) -> str:
    """
    >>> all_of(["cod", "ray", "hake"])
    'cod, ray and hake'
    """
    if len(names) > MOST_LISTED:
        return listing(names)
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def with_guesses(results: Results) -> str:
    """The end of a title, if a box counts for every class that it names."""
    return ", counting second guesses too" if results.settings.scores_lesser_guesses else ""
