"""The page's first screen: what was done, the answer, and the file to take away."""

from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

from viame_score.core.errors import counted
from viame_score.core.formats import COUNT_TABLE
from viame_score.core.results import Results
from viame_score.report import answer, verdict
from viame_score.report.modes.estimate import quantity
from viame_score.report.presenter import Answer, is_tracked, openings, presenter_of
from viame_score.report.wording import Finding, cut_threshold, terms_in

_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]


class Cell(NamedTuple):
    figure: str
    remark: str
    is_best: bool


class Compared(NamedTuple):
    """One answer of every model."""

    question: str
    meaning: str
    cells: list[Cell]


@dataclass(frozen=True)
class FirstScreen:
    title: str
    lead: str
    findings: list[Finding]
    answers: list[Answer]  # of a lone model
    comparison: list[Compared]  # or of several
    take_away: dict[str, str]
    terms: list[tuple[str, str]]  # that all those use, with their meanings

    @property
    def has_ticks(self) -> bool:
        return any(cell.is_best for row in self.comparison for cell in row.cells)


def first_screen(results: Results, on_groups: list[Finding]) -> FirstScreen:
    has_own_words = not results.has_truth or {"sweep", "clearmot", "estimate"} & set(results.keys)
    lead = "" if has_own_words else answer.lead(results)
    findings = [*openings(results), *verdict.verdicts(results)]
    answers, comparison = [], []
    if len(results.methods) == 1:
        answers = answer.answers(results, results.methods[0])
        findings += [finding for finding in on_groups if finding.claim]
    else:
        comparison = _side_by_side(results)
    texts = chain(
        [lead], *findings, *(one[:3] for one in answers), *(row[:2] for row in comparison)
    )
    terms = terms_in(" ".join(texts))
    return FirstScreen(_title(results), lead, findings, answers, comparison, _files(results), terms)


def _side_by_side(results: Results) -> list[Compared]:
    by_question: dict[str, dict[str, Answer]] = {}
    for method in results.methods:
        cut = (method.operating_point or method).cut
        answers = [*answer.answers(results, method), *verdict.figures(results, method)]
        if cut.chosen_for:
            meaning = f"chosen for the {cut.chosen_for}"
            answers.insert(0, Answer("Threshold", cut_threshold(cut), "", meaning))
        for one in answers:
            if one.meaning:
                by_question.setdefault(one.question, {})[method.name] = one

    first, *others = results.methods
    is_fair = not any(verdict.obstacle(other, first) for other in others)
    rows = []
    for question, by_method in by_question.items():
        best = _best_figure(list(by_method.values())) if is_fair else None
        own = [by_method.get(m.name, Answer(question, "n/a", "")) for m in results.methods]
        cells = [Cell(one.figure, one.remark, one.figure == best) for one in own]
        rows.append(Compared(question, next(iter(by_method.values())).meaning, cells))
    return rows


def _best_figure(answers: list[Answer]) -> str | None:
    """None if they look the same, or have no better and worse."""
    merits = {one.figure: one.merit for one in answers if one.merit is not None}
    return max(merits, key=merits.__getitem__) if len(merits) > 1 else None


def _title(results: Results) -> str:
    first, count = results.methods[0], len(results.methods)
    footage = _footage(results)
    if "estimate" in results.keys:
        return f"Corrected {quantity(results, first).removesuffix(' together')}, from {footage}"
    if "sweep" in results.keys:
        return f"Thresholds chosen on {footage}"

    if any(COUNT_TABLE in m.inputs["computed"].formats for m in results.methods if m.inputs):
        kind = "counter" if count > 1 else "reader"
    elif "clearmot" in results.keys or all(map(is_tracked, results.methods)):
        kind = "tracker"
    else:
        kind = "detector" if "detection" in results.keys else "model"
    number = _NUMBERS[count - 1] if count <= len(_NUMBERS) else str(count)
    models = f"{number} {kind}s" if count > 1 else f"{number} {kind}"
    if results.keys != ["counts"]:
        return f"{models.capitalize()} on {footage}"

    statistic = first.counts.statistic
    what = (
        "Counts" if statistic.unit == "image" else statistic.label[0].upper() + statistic.label[1:]
    )
    if results.has_truth:
        return f"{what} by {models}, checked on {footage}"
    return f"{what} of {counted(len(first.counts.seen), 'species', 'species')} in {footage}"


def _footage(results: Results) -> str:
    """As in "6 videos"."""
    method = results.methods[0]
    if "estimate" in results.keys:
        return counted(method.estimate.overall["units"], method.estimate.unit)
    if "counts" in results.keys and results.is_of_stills and method.counts.images is not None:
        return counted(method.counts.overall.get("frames") or len(method.counts.images), "image")
    sample = method[results.keys[0]].sample
    if sample and sample.is_of_images:
        return counted(len(sample.units), "image")
    if "clearmot" in results.keys:
        return counted(len(method.clearmot.sequences), "sequence")
    if results.is_of_stills:
        return counted(method.sequence_count, "set of images", "sets of images")
    return counted(method.sequence_count, "video")


def _files(results: Results) -> dict[str, str]:
    files: dict[str, str] = {}
    for key in results.keys:
        if key in ("detection", "counts") or not results.is_overview:
            files |= presenter_of(results, key).take_away(results)
    if results.is_for_review and "matches" in results.methods[0].listings:
        files["review"] = "a folder with every error, to open in DIVE"
    return files
