"""The tables and files of `counts` without a truth: a season's counts, ready for the assessment."""

from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.errors import counted
from viame_score.core.names import DIRECTIONS
from viame_score.core.outputs import Files
from viame_score.core.results import Method, Results
from viame_score.report.charts import Chart
from viame_score.report.modes.counts import KEY, count_files, totals_chart
from viame_score.report.presenter import Answer, Presenter, method_folders
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table, glossary_of, side_by_side
from viame_score.report.wording import Finding, cut_words, threshold_words, total_words
from viame_score.survey.statistics import BY_IMAGE, MAXN, PASSAGE, Statistic, by_video

_BY_VIDEO = [
    "computed_maxn", "computed_maxn_file", "computed_maxn_frame", "computed_maxn_seconds",
    "computed_first_seconds", "computed_mean", "computed_length",
]  # fmt: skip
_PASSAGE = ["computed_net", "computed_right", "computed_left"]


def _headline(results: Results) -> list[str]:
    return _PASSAGE if results.settings.line else ["computed_sum"]


def _opening(results: Results) -> list[Finding]:
    caution = (
        "These are the model's own counts. With no truth, nothing here says how right they are."
    )
    findings = []
    for method in results.methods:
        scores = method.counts
        total = scores.statistic.show(scores.overall["computed_sum"])
        units = counted(len(scores.by_sequence), "sequence" if results.is_of_stills else "video")
        species = counted(len(scores.seen), "species", "species")
        whose = f" by {method.name}" if results.methods[1:] else ""
        what = total_words(scores.statistic, results.settings)
        claim = f"The {what}{whose} is {total}, of {species} in {units}"
        is_last = method is results.methods[-1]
        findings.append(Finding(f"{claim}, {cut_words([method])}.", caution if is_last else ""))
    return findings


def _answers(results: Results, method: Method) -> list[Answer]:
    scores, statistic, shown = method.counts, method.counts.statistic, []
    for way in DIRECTIONS:
        if (count := scores.overall.get(f"computed_{way}")) is not None:
            question, meaning = results.settings.word_for(way).capitalize(), "crossings of the line"
            shown.append(Answer(question, f"{count:,}", f"{meaning}.", meaning))
    if len(scores.seen) > 1:
        name = scores.seen["computed_sum"].abs().idxmax()
        total, units = scores.seen.loc[name, ["computed_sum", "computed_occurrence"]]
        words = (
            f"adds up to {statistic.show(total)}, and is in {counted(int(units), statistic.unit)}."
        )
        shown.append(Answer("Commonest", name, words, "species", statistic.show(total)))
    return shown


def _take_away(results: Results) -> dict[str, str]:
    if results.settings.line:
        return {"passage.csv": "each video's passages, by species and direction"}
    unit = "image" if results.is_of_stills else "video"
    return {_table_name(results): f"a row for each {unit}, and a column for each species"}


def _table_name(results: Results) -> str:
    return f"{by_video(results.settings).label.lower()}.csv"


def _by_species(scores: Any) -> pd.DataFrame:
    totals = [key for key in _PASSAGE if key in scores.classes] or ["computed_sum"]
    return scores.classes[[*totals, "computed_occurrence"]]


def _tables(results: Results) -> list[Table]:
    glossary, where = glossary_of(results, KEY), threshold_words(results)
    statistic = results.methods[0].counts.statistic
    species = side_by_side(results, KEY, _by_species)
    if species.empty:
        return []
    tables = [Table(f"By species, {where}", species, glossary, is_ordered=True)]
    if statistic is not BY_IMAGE:
        columns = {PASSAGE: _PASSAGE, MAXN: _BY_VIDEO}.get(statistic)
        columns = columns or [f"computed_{statistic.column}", "computed_length"]
        videos = side_by_side(results, KEY, lambda scores: scores.sequences)
        videos = videos.reindex(columns=columns).dropna(axis=1, how="all")
        if not videos.empty:
            tables.append(Table(f"By video, {where}", videos, glossary, is_ordered=True))
    return tables


def _files(results: Results) -> Files:
    """The tables are laid out so that they read back as tables of counts."""
    yield from count_files(results)
    for method, folder in method_folders(results):
        scores = method.counts
        statistic = by_video(results.settings)
        wide = by_unit_and_class(scores, results.is_of_stills, statistic).reset_index(
            allow_duplicates=True
        )
        yield folder / _table_name(results), to_csv(wide)
        if results.settings.line:
            table = scores.with_zeros(list(scores.classes.index))[_PASSAGE]
            yield (
                folder / "passage.csv",
                to_csv(table.set_axis(["net", "right", "left"], axis=1).reset_index()),
            )
        if len(scores.length_columns["length"]):
            yield folder / "lengths.csv", to_csv(pd.DataFrame(scores.length_columns))


def by_unit_and_class(scores: Any, is_of_stills: bool, statistic: Statistic) -> pd.DataFrame:
    """A row for each video or still image, and a column for each class."""
    if is_of_stills:
        images, counts = scores.images, scores.image_counts
        names = images["image"]
        index = pd.Index(
            images["sequence"] + "/" + names if names.duplicated().any() else names, name="image"
        )
        row, classes, count = counts["image"], counts["class"], counts["computed"]
    else:
        index, cells = scores.by_sequence.index, scores.sequences.reset_index()
        row, classes, count = (
            index.get_indexer(cells["sequence"]),
            cells["class"],
            cells[f"computed_{statistic.column}"],
        )
    values = np.zeros((len(index), len(scores.classes)), int if statistic.is_whole else float)
    values[row, scores.classes.index.get_indexer(classes)] = count
    return pd.DataFrame(values, index, list(scores.classes.index))


def _charts(results: Results) -> list[Chart]:
    return [totals_chart(results)] if any(len(m.counts.seen) for m in results.methods) else []


PRESENTER = Presenter(
    _tables,
    _files,
    headline=_headline,
    charts=_charts,
    opening=_opening,
    answers=_answers,
    take_away=_take_away,
)
