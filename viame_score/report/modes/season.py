"""The tables and files of `counts` without a truth: a season's counts, ready for the assessment."""

from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.errors import counted
from viame_score.core.metrics import COUNT, FACT
from viame_score.core.outputs import Files
from viame_score.core.results import Results
from viame_score.report.charts import Chart
from viame_score.report.modes.counts import KEY, count_files, totals_chart
from viame_score.report.presenter import Presenter, method_folders
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table, glossary_of, side_by_side
from viame_score.report.wording import cut_words, threshold_words

_BY_VIDEO = [
    "computed_maxn", "computed_maxn_frame", "computed_maxn_seconds", "computed_first_seconds",
    "computed_mean", "computed_length",
]  # fmt: skip
_PASSAGE = ["computed_net", "computed_right", "computed_left"]


def _headline(results: Results) -> list[str]:
    return _PASSAGE if results.settings.line else [results.methods[0][KEY].key("computed_total")]


def _opening(results: Results) -> list[str]:
    sentences = []
    for method in results.methods:
        scores = method[KEY]
        what = {
            "video": "The sum of MaxN",
            "stills": "The count",
            "passage": "The net passage to the right",
        }[scores.counting]
        units = counted(len(scores.by_sequence), "sequence" if results.is_of_stills else "video")
        sentences.append(
            f"{what} by {method.name} is {scores.overall[scores.key('computed_total')]:,}, of "
            f"{counted(len(scores.seen), 'species', 'species')} in {units}, {cut_words([method])}."
        )
    return [
        *sentences,
        "These are the model's own counts. With no truth, nothing here says how right they are.",
    ]


def _by_species(scores: Any) -> pd.DataFrame:
    table = scores.classes[
        [key for key in _PASSAGE if key in scores.classes] or [scores.key("computed_total")]
    ]
    present = scores.sequences.groupby(level="class").size().reindex(table.index, fill_value=0)
    return table.assign(seen_in=present)


def _tables(results: Results) -> list[Table]:
    glossary, where = glossary_of(results, KEY).including(), threshold_words(results)
    glossary.describe("seen_in", "Seen in", COUNT, FACT, "how many of the sequences have it")
    glossary.describe(
        "computed_maxn_total", "MaxN sum", COUNT, FACT, "the most on one frame, added over videos"
    )
    glossary.describe("computed_total", "Count", COUNT, FACT, "animals, added over the images")
    species = side_by_side(results, KEY, _by_species)
    if species.empty:
        return []
    tables = [Table(f"By species, {where}", species, glossary, is_ordered=True)]
    if results.settings.line or not results.is_of_stills:
        videos = side_by_side(results, KEY, lambda scores: scores.sequences)
        videos = videos[_PASSAGE if results.settings.line else _BY_VIDEO].dropna(axis=1, how="all")
        tables += [Table(f"By video, {where}", videos, glossary, is_ordered=True)] * (
            not videos.empty
        )
    return tables


def _files(results: Results) -> Files:
    """`maxn.csv` and `passage.csv` are laid out so that they read back as tables of counts."""
    yield from count_files(results)
    for method, folder in method_folders(results):
        scores = method[KEY]
        yield (
            folder / "maxn.csv",
            to_csv(_wide(scores, results.is_of_stills).reset_index(allow_duplicates=True)),
        )
        if results.settings.line:
            table = scores.with_zeros(list(scores.classes.index))[_PASSAGE]
            yield (
                folder / "passage.csv",
                to_csv(table.set_axis(["net", "right", "left"], axis=1).reset_index()),
            )
        if len(scores.length_columns["length"]):
            yield folder / "lengths.csv", to_csv(pd.DataFrame(scores.length_columns))


def _wide(scores: Any, is_of_stills: bool) -> pd.DataFrame:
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
            cells["computed_maxn"],
        )
    values = np.zeros((len(index), len(scores.classes)), np.int64)
    values[row, scores.classes.index.get_indexer(classes)] = count
    return pd.DataFrame(values, index, list(scores.classes.index))


def _charts(results: Results) -> list[Chart]:
    return [totals_chart(results)] if any(len(m[KEY].seen) for m in results.methods) else []


PRESENTER = Presenter(_tables, _files, headline=_headline, charts=_charts, opening=_opening)
