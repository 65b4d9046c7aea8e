"""The tables and files of `counts`."""

from functools import partial
from pathlib import Path

from viame_score.core.files import Files
from viame_score.core.results import Results
from viame_score.report import terminal
from viame_score.report.presenter import Picture, Presenter
from viame_score.report.roc_style import RocStyle
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import (
    Table,
    by_class,
    by_method,
    every_row,
    glossary_of,
    overall_keys,
    side_by_side,
    summary,
)
from viame_score.report.wording import threshold_words

KEY = "counts"
ADVICE = (
    "Every box is counted, however unsure. To choose thresholds by their counts, run "
    "sweep --filter-estimator count, and give its dive.config.json to --filter."
)


def _tables(results: Results) -> list[Table | str]:
    settings, columns = results.settings, overall_keys(results, KEY)
    if settings.truth_is_counts:
        columns = [key for key in columns if not key.startswith("frame_")]
    title = f"Counted: MaxN by sequence and class, {threshold_words(settings)}"
    tables: list[Table | str] = [summary(results, KEY, title, columns)]
    if settings.threshold is None and not settings.filter:
        tables.append(terminal.paragraph(ADVICE))
    return [*tables, *by_class(results, KEY, columns), *_by_sequence(results)]


def _by_sequence(results: Results) -> list[Table]:
    values = side_by_side(results, KEY, lambda scores: scores.sequences).dropna(axis=1, how="all")
    if values.empty:
        return []
    values.insert(0, "maxn_error", values["computed_maxn"] - values["truth_maxn"])
    return [Table("By sequence, worst first", values, glossary_of(results, KEY)).worst_first()]


def _files(results: Results) -> Files:
    table = by_method(results, KEY, lambda scores: scores.sequences)
    yield Path("counts.csv"), to_csv(table.reset_index())
    yield Path("count_errors.csv"), to_csv(every_row(results, KEY, lambda s: s.by_sequence))


def _pictures(results: Results, roc_style: RocStyle) -> list[Picture]:
    from viame_score.report.plots import counts, images, style

    panels = style.in_panels(counts.class_sizes(results), len(results.methods))
    draws = [partial(counts.count_scatter, results, classes=names) for names in panels]
    caption = "Computed against true MaxN. Marks above the line count too many."
    return [Picture("counts.png", caption, images.png(*draws))]


PRESENTER = Presenter(_tables, _files, _pictures)
