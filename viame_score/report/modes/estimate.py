"""The sentences, tables, files and pictures of `estimate`."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from viame_score.core.errors import counted
from viame_score.core.names import EVERYTHING
from viame_score.core.outputs import Files
from viame_score.core.results import Method, Results, Scores
from viame_score.core.settings import RocStyle
from viame_score.report.charts import Axis, Chart, Series, dodged
from viame_score.report.presenter import Picture, Presenter
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table, by_method, glossary_of, side_by_side
from viame_score.report.terminal import paragraph
from viame_score.report.wording import threshold_words, with_interval
from viame_score.scorers.estimate import LEAST_SEEN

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
    return [_sentences(m, m.name if several else "The model") for m in results.methods]


def _sentences(method: Method, subject: str) -> str:
    stats, word = method[KEY].overall, "image" if method.survey == "stills" else "video"
    words = f"{subject} counted {stats['model_total']:,} in {counted(stats['units'], word)}"
    words += "." if word == "image" else ", adding up each one's MaxN."
    if stats["total"] is None:
        return f"{words} No {word} that was read has a count of every class."
    if stats["units_read"] == stats["units"]:
        return f"{words} Every {word} was read, and there are {stats['total']:,.0f}."
    words += f" Corrected by the {counted(stats['units_read'], word)} read, there are"
    if stats["low"] is None:
        return (
            f"{words} roughly {stats['total']:,.0f}. An interval needs animals in {LEAST_SEEN} or "
            f"more {word}s that were drawn by chance."
        )
    words += f" {stats['total']:,.0f} (95% interval: {stats['low']:,.0f} to {stats['high']:,.0f})."
    if stats["worth"] is not None and stats["worth"] > stats["units_read"]:
        words += f" Without the model, that would take reading about {stats['worth']:,.0f} {word}s."
    return words


def _tables(results: Results) -> list[Table | str]:
    glossary, where = glossary_of(results, KEY), threshold_words(results)

    def shown(rows: pd.DataFrame) -> pd.DataFrame:
        table = rows[["model_total"]].copy()
        spans = [*list(TOTALS.values())[1:], ["density", "density_low", "density_high"]]
        for span in spans if "density" in rows else spans[:-1]:
            values = rows[span].to_numpy(float)
            table[span[0]] = [with_interval(glossary[span[0]], v) or v[0] for v in values]
        return table.assign(units_seen=rows["units_seen"])

    by_species = side_by_side(results, KEY, lambda scores: shown(_rows(scores)))
    tables = [Table(f"Totals and their 95% intervals, {where}", by_species, glossary, False, True)]
    if results.settings.by:
        by_group = side_by_side(results, KEY, lambda scores: shown(_rows_by_group(scores)))
        tables.append(Table(f"By {results.settings.grouping}", by_group, glossary, is_ordered=True))
    basis = (
        "These totals rest on two things: the sample was drawn at random, and the reader's counts "
        "are right. Each row is corrected by itself, so the rows need not add up exactly."
    )
    if any(not isinstance(total, str) for table in tables for total in table.values["total"]):
        basis += (
            f" A total without an interval is rough: fewer than {LEAST_SEEN} of the units read had "
            "that animal."
        )
    return [*tables, paragraph(basis)]


def _rows(scores: Scores) -> pd.DataFrame:
    """All classes together, and then each that has any animal, the commonest first."""
    classes = scores.classes.sort_values(["total", "model_total"], ascending=False, kind="stable")
    classes = classes[classes["model_total"] + classes["animals_read"] > 0]
    if len(scores.classes) == 1:
        return scores.classes
    return pd.concat([_overall(scores), classes])


def _overall(scores: Scores) -> pd.DataFrame:
    row = pd.DataFrame([scores.overall], pd.Index([EVERYTHING], name="class"))
    return row.astype(scores.classes.dtypes)


def _rows_by_group(scores: Scores) -> pd.DataFrame:
    return pd.concat({name: _rows(part) for name, part in scores.groups.items()}, names=["group"])


def _files(results: Results) -> Files:
    def rows(scores: Scores) -> pd.DataFrame:
        parts = [(EVERYTHING, scores), *scores.groups.items()]
        tables = [pd.concat([_overall(part), part.classes]) for _, part in parts]
        return pd.concat(tables, keys=[name for name, _ in parts], names=["group"])

    yield Path("estimate.csv"), to_csv(by_method(results, KEY, rows).reset_index())


def _totals_charts(results: Results, by_group: bool) -> Iterator[Chart]:
    """For each common species of each method, the three totals side by side."""
    for method in results.methods:
        scores = method[KEY]
        parts = scores.groups if by_group else {"Whole survey": scores}
        for name in _rows(scores).index[: MOST_SPECIES_DRAWN + 1] if parts else ():
            rows = pd.concat(
                _overall(part) if name == EVERYTHING else part.classes.loc[[name]]
                for part in parts.values()
            )
            series = []
            for number, (kind, columns) in enumerate(TOTALS.items()):
                spans, x = (
                    rows.reindex(columns=columns).to_numpy(float),
                    dodged(len(parts), number, 3),
                )
                series.append(Series(kind, x, spans[:, 0], number, kind="dots", bars=spans[:, 1:]))
            title = "All species" if name == EVERYTHING else name
            title = f"{method.name}: {title}" if len(results.methods) > 1 else title
            by = results.settings.grouping * by_group
            up = Axis.fitted(
                "Animals", rows[["model_total", *TOTALS["Corrected"], "read_only_high"]]
            )
            yield Chart(
                f"{title}, by {by}" if by else title, Axis.of_names(by, list(parts)), up, series
            )


def _pictures(results: Results, roc_style: RocStyle) -> list[Picture]:
    from viame_score.report import png

    pictures, heading = [], f"Totals, {threshold_words(results)}. A line is a 95% interval."
    for name, by_group in (("estimate.png", False), ("groups.png", True)):
        if charts := list(_totals_charts(results, by_group)):
            pictures.append(
                Picture(name, png.panels(charts, results.signature, heading, wide=True))
            )
    return pictures


def _charts(results: Results) -> list[Chart]:
    return [*_totals_charts(results, by_group=False), *_totals_charts(results, by_group=True)]


PRESENTER = Presenter(_tables, _files, _pictures, charts=_charts, opening=_opening)
