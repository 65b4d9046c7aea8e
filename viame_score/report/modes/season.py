"""The tables and files of `counts` without a truth: a season's counts, ready for the assessment."""

from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.errors import counted
from viame_score.core.outputs import Files
from viame_score.core.results import Results
from viame_score.report.charts import Chart
from viame_score.report.modes.counts import KEY, count_files, totals_chart
from viame_score.report.presenter import Presenter, method_folders
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table, glossary_of, side_by_side
from viame_score.report.wording import cut_words, threshold_words
from viame_score.survey.statistics import BY_IMAGE, MAXN, PASSAGE, Statistic, by_video

_BY_VIDEO = [
    "computed_maxn", "computed_maxn_file", "computed_maxn_frame", "computed_maxn_seconds",
    "computed_first_seconds", "computed_mean", "computed_length",
]  # fmt: skip
_PASSAGE = ["computed_net", "computed_right", "computed_left"]


def _headline(results: Results) -> list[str]:
    return _PASSAGE if results.settings.line else ["computed_sum"]


def _opening(results: Results) -> list[str]:
    sentences = []
    for method in results.methods:
        scores = method[KEY]
        total = scores.statistic.show(scores.overall["computed_sum"])
        units = counted(len(scores.by_sequence), "sequence" if results.is_of_stills else "video")
        sentences.append(
            f"The {scores.statistic.total} by {method.name} is {total}, of "
            f"{counted(len(scores.seen), 'species', 'species')} in {units}, {cut_words([method])}."
        )
    return [
        *sentences,
        "These are the model's own counts. With no truth, nothing here says how right they are.",
    ]


def _by_species(scores: Any) -> pd.DataFrame:
    totals = [key for key in _PASSAGE if key in scores.classes] or ["computed_sum"]
    return scores.classes[[*totals, "computed_occurrence"]]


def _tables(results: Results) -> list[Table]:
    glossary, where = glossary_of(results, KEY), threshold_words(results)
    statistic = results.methods[0][KEY].statistic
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
        scores = method[KEY]
        statistic = by_video(results.settings)
        wide = _wide(scores, results.is_of_stills, statistic).reset_index(allow_duplicates=True)
        yield folder / f"{statistic.label.lower()}.csv", to_csv(wide)
        if results.settings.line:
            table = scores.with_zeros(list(scores.classes.index))[_PASSAGE]
            yield (
                folder / "passage.csv",
                to_csv(table.set_axis(["net", "right", "left"], axis=1).reset_index()),
            )
        if len(scores.length_columns["length"]):
            yield folder / "lengths.csv", to_csv(pd.DataFrame(scores.length_columns))


def _wide(scores: Any, is_of_stills: bool, statistic: Statistic) -> pd.DataFrame:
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
    return [totals_chart(results)] if any(len(m[KEY].seen) for m in results.methods) else []


PRESENTER = Presenter(_tables, _files, headline=_headline, charts=_charts, opening=_opening)
