"""The sentences, tables, files and pictures of `estimate`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

import pandas as pd

from viame_score.core.errors import counted
from viame_score.core.metrics import AMOUNT
from viame_score.core.names import EVERYTHING
from viame_score.core.outputs import Files
from viame_score.core.results import Method, Results, Scores
from viame_score.core.version import __version__
from viame_score.report.charts import Chart, by_row
from viame_score.report.presenter import Answer, Pictures, Presenter, Wishes, method_folders
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table, by_method, glossary_of, in_species_order, side_by_side
from viame_score.report.terminal import paragraph
from viame_score.report.wording import (
    Finding,
    all_of,
    cut_words,
    threshold_words,
    total_words,
    with_interval,
)
from viame_score.survey import statistics
from viame_score.survey.estimates import LEAST_FOR_A_LINE, LEAST_SEEN
lazy from viame_score.report import png

KEY = "estimate"
MOST_SPECIES_DRAWN = 11
# The three totals that plots set side by side, and the ends of their intervals.
TOTALS = {
    "Model's count": ["model_total", "none", "none"],
    "Corrected": ["total", "low", "high"],
    "Read, without the model": ["read_only_total", "read_only_low", "read_only_high"],
}


def _opening(results: Results) -> list[Finding]:
    findings = []
    for method in results.methods:
        claims = [_in_the_footage(results, method)]
        if method.estimate.transects is not None:
            claims.insert(0, _on_the_ground(results, method))
        start = f"{method.name}: " if len(results.methods) > 1 else ""
        findings += [Finding(start + claim) for claim in claims]
    return findings


def _on_the_ground(results: Results, method: Method) -> str:
    stats, whole = method.estimate.overall, f"the whole of {results.settings.stratum_area}"
    if stats["expanded_total"] is None:
        return f"There is no total for {whole}."
    start = f"Over {whole}, the {quantity(results, method)} is"
    if stats["expanded_low"] is None:
        return f"{start} roughly {stats['expanded_total']:,.0f}."
    return (
        f"{start} estimated at {stats['expanded_total']:,.0f} (95% interval "
        f"{stats['expanded_low']:,.0f} to {stats['expanded_high']:,.0f})."
    )


def _in_the_footage(results: Results, method: Method) -> str:
    stats, unit = method.estimate.overall, method.estimate.unit
    show = statistics.chosen(results.settings, method.survey).show
    start = f"The {quantity(results, method)} in the survey's {counted(stats['units'], unit)} is"
    if stats["total"] is None:
        return f"No {unit} that was read has a count of every class."
    if stats["units_read"] == stats["units"]:
        return f"{start} {show(stats['total'])}: every {unit} was read."
    if stats["low"] is None:
        return f"{start} roughly {show(stats['total'])}."
    interval = f"95% interval {show(stats['low'])} to {show(stats['high'])}"
    return f"{start} estimated at {show(stats['total'])} ({interval})."


def _answers(results: Results, method: Method) -> list[Answer]:
    scores, settings = method.estimate, results.settings
    stats, units = scores.overall, f"{scores.unit}s"
    show = statistics.chosen(settings, method.survey).show

    def answer(question: str, figure: str, meaning: str, more: str = "") -> Answer:
        return Answer(question, figure, f"{meaning}. {more}".strip(), meaning)

    caveat = ""
    if stats["low"] is None:
        caveat = f"An interval needs animals in {LEAST_SEEN} or more that were drawn by chance."
    elif scores.has_least_width:
        caveat = "They show little or no error, but the interval allows for errors on the others."
    shown = [
        answer("Read", f"{stats['units_read']:,}", f"{units} were read by a person", caveat),
        answer(
            "Model alone", show(stats["model_total"]), f"is its count in the {units}, uncorrected"
        ),
    ]

    is_on_ground = scores.transects is not None
    prefix, total = ("expanded_", "whole total") if is_on_ground else ("", "total")
    if stats[f"{prefix}cv"] and (is_on_ground or not scores.has_least_width):
        error = f"The SE is {show(stats[f'{prefix}se'])}."
        shown.append(
            answer(
                "CV", f"{stats[f'{prefix}cv']:.1%}", f"of the {total} is its standard error", error
            )
        )
    if (density := stats.get(f"{prefix}density")) is not None:
        where = "overall" if is_on_ground else "in the footage"
        shown.append(answer("Density", f"{density:.4g}", f"per unit of {settings.area}, {where}"))
    if stats["worth"] is not None and stats["worth"] > stats["units_read"]:
        meaning = f"{units} would have to be read, with no model, to be as sure"
        shown.append(answer("By eye alone", f"{stats['worth']:,.0f}", meaning))
    return shown


def _take_away(results: Results) -> dict[str, str]:
    files = {"estimate.csv": "each species' total, with its interval"}
    if results.methods[0].estimate.transects is not None:
        files["units.csv"] = f"each {results.methods[0].estimate.transect_word}'s corrected count"
    return files


def quantity(results: Results, method: Method) -> str:
    """What is totalled, as in "number of scallop"."""
    names = [name for name in _rows(results, method.estimate).index if name != EVERYTHING]
    if results.settings.ignore_classes or names in ([], ["unknown"]):
        animals = "animals"
    elif len(names) == 1:
        animals = names[0]
    else:
        animals = f"{all_of(names) if len(names) <= 3 else f'{len(names):,} species'} together"
    statistic = statistics.chosen(results.settings, method.survey)
    if statistic.unit == "image":
        return f"number of {animals}"
    what = total_words(statistic, results.settings)
    return what if animals == "animals" else f"{what} of {animals}"


def _for_methods(results: Results) -> str:
    """A sentence for a paper's methods."""
    method = results.methods[0]
    scores = method.estimate
    stats, sum_of = scores.overall, ", fitted in each stratum and summed" if scores.strata else ""
    ground = ""
    if scores.transects is not None:
        ground = (
            f" The corrected counts of each {scores.transect_word} (n = {len(scores.transects):,}) "
            "were then expanded to the whole area or time by a ratio estimator in each stratum, "
            "with its variance from the spread between them and no finite population correction."
        )
    return (
        f"For a methods section: \u201cA model counted all {counted(stats['units'], scores.unit)} "
        f"{cut_words([method])}, and a person counted {scores.draw}. "
        f"We estimated the {quantity(results, method)} by the survey regression "
        f"estimator, with the model's count as the auxiliary variable and each {scores.unit} "
        f"weighted by the inverse of its inclusion probability{sum_of}. Standard errors are "
        "jackknife estimates with a finite population correction, and 95% intervals use "
        "Student's t, or if that is narrower, allow for an error of one animal on 3/n of the "
        f"unread {scores.unit}s.{ground} We used viame-score {__version__}.\u201d"
    )


def _tables(results: Results) -> list[Table | str]:
    glossary, where = glossary_of(results, KEY).including(), threshold_words(results)
    if results.settings.statistic == "mean":
        for key in (*chain(*TOTALS.values()), "animals_read"):
            if key in glossary.described:
                glossary.described[key] = replace(glossary[key], style=AMOUNT)
    glossary.described["density"] = replace(
        glossary["density"], label=f"Imaged, per {results.settings.area}"
    )

    def shown(rows: pd.DataFrame) -> pd.DataFrame:
        table = rows[["model_total"]].copy()
        spans = list(TOTALS.values())[1:]
        if "density" in rows:
            spans.append(["density", "density_low", "density_high"])
        for span in spans:
            values = rows[span].to_numpy(float)
            table[span[0]] = [with_interval(glossary[span[0]], v) or v[0] for v in values]
        table.insert(2, "cv", rows["cv"])
        table.insert(2, "se", rows["se"])
        return table.assign(units_seen=rows["units_seen"])

    def whole(rows: pd.DataFrame) -> pd.DataFrame:
        spans = rows[["expanded_total", "expanded_low", "expanded_high"]].to_numpy(float)
        totals = [with_interval(glossary["expanded_total"], span) or span[0] for span in spans]
        keys = ["expanded_total", "expanded_se", "expanded_cv", "expanded_density"]
        return rows[keys].assign(expanded_total=totals)

    on_ground, title = [], f"Totals over the whole {results.settings.stratum_area}"
    if results.settings.stratum_area:
        values = side_by_side(results, KEY, lambda scores: whole(_rows(results, scores)))
        on_ground.append(Table(f"{title}, and their 95% intervals", values, glossary, False, True))
        if results.settings.by:
            values = side_by_side(results, KEY, lambda s: whole(_rows_by_group(results, s)))
            on_ground.append(Table(f"{title}, by stratum", values, glossary, is_ordered=True))

    taken = "images" if results.is_of_stills else "videos"
    by_species = side_by_side(results, KEY, lambda scores: shown(_rows(results, scores)))
    title = f"Totals in the {taken}, and their 95% intervals, {where}"
    tables = [Table(title, by_species, glossary, False, True)]
    if results.settings.by:
        by_group = side_by_side(results, KEY, lambda scores: shown(_rows_by_group(results, scores)))
        tables.append(Table(f"By {results.settings.grouping}", by_group, glossary, is_ordered=True))
    if on_ground:
        word = results.methods[0].estimate.transect_word
        basis = f"The whole totals take each {word} as placed at random in its stratum. "
    else:
        basis = f"These are of the {taken} that were taken; for the ground or the time between "
        basis += "them, add --stratum-area. "
    basis += (
        "The intervals rest on two things: the sample was drawn at random, and the reader's counts "
        "are right. Each species is corrected by itself, so the species need not add up."
    )
    if results.settings.by and not results.methods[0].estimate.strata:
        basis += (
            f" Nor need the strata, as some have under {LEAST_FOR_A_LINE} units read. Reading "
            "that many in each may narrow the total's interval a great deal."
        )
    if any(not isinstance(total, str) for table in tables for total in table.values["total"]):
        basis += (
            f" A total without an interval is rough: fewer than {LEAST_SEEN} of the units read had "
            "that animal."
        )
    return [*on_ground, *tables, paragraph(basis), paragraph(_for_methods(results))]


def _rows(results: Results, scores: Scores) -> pd.DataFrame:
    """All classes together, and then each that has any animal, the commonest first."""
    classes = in_species_order(results, scores.classes)
    classes = classes[(classes["model_total"] != 0) | (classes["units_seen"] > 0)]
    if len(scores.classes) == 1:
        return scores.classes
    return pd.concat([_overall(scores), classes])


def _overall(scores: Scores) -> pd.DataFrame:
    row = pd.DataFrame([scores.overall], pd.Index([EVERYTHING], name="class"))
    return row.astype(scores.classes.dtypes)


def _rows_by_group(results: Results, scores: Scores) -> pd.DataFrame:
    return pd.concat(
        {name: _rows(results, part) for name, part in scores.groups.items()}, names=["group"]
    )


def _files(results: Results) -> Files:
    def rows(scores: Scores) -> pd.DataFrame:
        parts = [(EVERYTHING, scores), *scores.groups.items()]
        tables = [pd.concat([_overall(part), part.classes]) for _, part in parts]
        return pd.concat(tables, keys=[name for name, _ in parts], names=["group"])

    yield Path("estimate.csv"), to_csv(by_method(results, KEY, rows).reset_index())
    for method, folder in method_folders(results):
        if method.estimate.transects is not None:
            yield folder / "units.csv", to_csv(method.estimate.transects)


def _totals_charts(results: Results, by_group: bool) -> Iterator[Chart]:
    """For each common species of each method, the three totals side by side."""
    for method in results.methods:
        scores = method.estimate
        parts = scores.groups if by_group else {f"In all the {scores.unit}s": scores}
        if not parts:
            continue
        for name in _rows(results, scores).index[: MOST_SPECIES_DRAWN + 1]:
            rows = pd.concat(
                _overall(part) if name == EVERYTHING else part.classes.loc[[name]]
                for part in parts.values()
            )
            title = "All species" if name == EVERYTHING else name
            title = f"{method.name}: {title}" if len(results.methods) > 1 else title
            if by_group:
                title += f", by {results.settings.grouping}"
            columns = {kind: rows.reindex(columns=keys) for kind, keys in TOTALS.items()}
            yield by_row(title, "Animals", list(parts), columns)


def _pictures(results: Results, wishes: Wishes) -> Pictures:
    pictures, heading = {}, f"Totals, {threshold_words(results)}. A line is a 95% interval."
    for name, by_group in (("estimate.png", False), ("groups.png", True)):
        if charts := list(_totals_charts(results, by_group)):
            pictures[name] = partial(png.panels, charts, results.signature, heading)
    return pictures


def _charts(results: Results) -> list[Chart]:
    charts = *_totals_charts(results, by_group=False), *_totals_charts(results, by_group=True)
    return [replace(chart, title=f"{chart.title}. A bar is a 95% interval") for chart in charts]


PRESENTER = Presenter(
    _tables,
    _files,
    _pictures,
    charts=_charts,
    opening=_opening,
    answers=_answers,
    take_away=_take_away,
)
