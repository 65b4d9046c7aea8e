"""The sentences, tables, files and pictures of `estimate`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import pandas as pd

from viame_score.core.errors import counted
from viame_score.core.metrics import AMOUNT
from viame_score.core.names import EVERYTHING
from viame_score.core.outputs import Files
from viame_score.core.results import Method, Results, Scores
from viame_score.core.settings import RocStyle
from viame_score.core.version import __version__
from viame_score.report.charts import Chart, by_row
from viame_score.report.presenter import Picture, Presenter, method_folders
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table, by_method, glossary_of, in_species_order, side_by_side
from viame_score.report.terminal import paragraph
from viame_score.report.wording import all_of, cut_words, threshold_words, with_interval
from viame_score.survey import statistics
from viame_score.survey.estimates import LEAST_FOR_A_LINE, LEAST_SEEN

KEY = "estimate"
MOST_SPECIES_DRAWN = 11
# The three totals that plots set side by side, and the ends of their intervals.
TOTALS = {
    "Model's count": ["model_total", "none", "none"],
    "Corrected": ["total", "low", "high"],
    "Read, without the model": ["read_only_total", "read_only_low", "read_only_high"],
}


def _opening(results: Results) -> list[str]:
    several = len(results.methods) > 1
    sentences = []
    for method in results.methods:
        if method[KEY].transects is not None:
            sentences.append(
                _on_the_ground(results, method, f", by {method.name}" if several else "")
            )
        sentences.append(_sentences(results, method, method.name if several else "The model"))
    return sentences


def _on_the_ground(results: Results, method: Method, whose: str) -> str:
    scores, settings = method[KEY], results.settings
    stats = scores.overall
    if stats["expanded_total"] is None:
        return f"There is no total for the whole {settings.stratum_area}{whose}."
    words = f"Over the whole {settings.stratum_area}{whose}, the {_quantity(results, method)} is "
    if stats["expanded_low"] is None:
        words += f"roughly {stats['expanded_total']:,.0f}"
    else:
        words += (
            f"estimated at {stats['expanded_total']:,.0f} (95% interval "
            f"{stats['expanded_low']:,.0f} to {stats['expanded_high']:,.0f}; "
            f"SE {stats['expanded_se']:,.0f}"
        )
        words += ")" if stats["expanded_cv"] is None else f"; CV {stats['expanded_cv']:.1%})"
    return f"{words}. That is {stats['expanded_density']:.4g} for each unit of {settings.area}."


def _sentences(results: Results, method: Method, subject: str) -> str:
    scores = method[KEY]
    stats, word = scores.overall, scores.unit
    show = statistics.chosen(results.settings, method.survey).show
    what = f"{_quantity(results, method)} in the survey's {counted(stats['units'], word)}"
    raw = f"{subject} alone counted {show(stats['model_total'])}."
    if stats["total"] is None:
        return f"{raw} No {word} that was read has a count of every class."
    if stats["units_read"] == stats["units"]:
        return f"The {what} is {show(stats['total'])}: every {word} was read. {raw}"
    basis = f"from {counted(stats['units_read'], word)} read"
    if stats["low"] is None:
        return (
            f"The {what} is roughly {show(stats['total'])}, {basis}. {raw} An interval needs "
            f"animals in {LEAST_SEEN} or more {word}s that were drawn by chance."
        )
    interval = f"95% interval {show(stats['low'])} to {show(stats['high'])}"
    if not scores.has_least_width:
        interval += f"; SE {show(stats['se'])}"
        interval += f"; CV {stats['cv']:.1%}" if stats["cv"] is not None else ""
    words = f"The {what} is estimated at {show(stats['total'])} ({interval}), {basis}."
    if scores.has_least_width:
        words += (
            f" Those show little or no error, but the interval allows for errors on the {word}s "
            "that nobody read."
        )
    if "density" in stats and scores.transects is None:
        taken = "images" if results.is_of_stills else "videos"
        words += f" In the {taken}, that is {stats['density']:.4g} for each unit of "
        words += f"{results.settings.area}."
    words += f" {raw}"
    if stats["worth"] is not None and stats["worth"] > stats["units_read"]:
        words += f" Without it, that precision would take about {stats['worth']:,.0f} {word}s."
    return words


def _quantity(results: Results, method: Method) -> str:
    """What is totalled, as in "number of scallop"."""
    names = [name for name in _rows(results, method[KEY]).index if name != EVERYTHING]
    animals = all_of(names) if 0 < len(names) <= 3 else f"{len(names):,} species"
    animals = (
        "animals"
        if results.settings.ignore_classes or names in ([], ["unknown"])
        else animals + " together" * (len(names) > 1)
    )
    statistic = statistics.chosen(results.settings, method.survey)
    return (
        f"number of {animals}" if statistic.unit == "image" else f"{statistic.total} of {animals}"
    )


def _for_methods(results: Results) -> str:
    """A sentence for a paper's methods."""
    method = results.methods[0]
    scores = method[KEY]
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
        f"We estimated the {_quantity(results, method)} by the survey regression "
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
        spans = [*list(TOTALS.values())[1:], ["density", "density_low", "density_high"]]
        for span in spans if "density" in rows else spans[:-1]:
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
        word = results.methods[0][KEY].transect_word
        basis = f"The whole totals take each {word} as placed at random in its stratum. "
    else:
        basis = f"These are of the {taken} that were taken; for the ground or the time between "
        basis += "them, add --stratum-area. "
    basis += (
        "The intervals rest on two things: the sample was drawn at random, and the reader's counts "
        "are right. Each species is corrected by itself, so the species need not add up."
    )
    if results.settings.by and not results.methods[0][KEY].strata:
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
        if method[KEY].transects is not None:
            yield folder / "units.csv", to_csv(method[KEY].transects)


def _totals_charts(results: Results, by_group: bool) -> Iterator[Chart]:
    """For each common species of each method, the three totals side by side."""
    for method in results.methods:
        scores = method[KEY]
        parts = scores.groups if by_group else {"Whole survey": scores}
        for name in _rows(results, scores).index[: MOST_SPECIES_DRAWN + 1] if parts else ():
            rows = pd.concat(
                _overall(part) if name == EVERYTHING else part.classes.loc[[name]]
                for part in parts.values()
            )
            title = "All species" if name == EVERYTHING else name
            title = f"{method.name}: {title}" if len(results.methods) > 1 else title
            title += f", by {results.settings.grouping}" * by_group
            columns = {kind: rows.reindex(columns=keys) for kind, keys in TOTALS.items()}
            yield by_row(title, "Animals", list(parts), columns)


def _pictures(results: Results, roc_style: RocStyle) -> list[Picture]:
    from viame_score.report import png

    pictures, heading = [], f"Totals, {threshold_words(results)}. A line is a 95% interval."
    for name, by_group in (("estimate.png", False), ("groups.png", True)):
        if charts := list(_totals_charts(results, by_group)):
            pictures.append(Picture(name, png.panels(charts, results.signature, heading)))
    return pictures


def _charts(results: Results) -> list[Chart]:
    charts = *_totals_charts(results, by_group=False), *_totals_charts(results, by_group=True)
    return [replace(chart, title=f"{chart.title}. A bar is a 95% interval") for chart in charts]


PRESENTER = Presenter(_tables, _files, _pictures, charts=_charts, opening=_opening)
