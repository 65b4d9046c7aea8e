"""The tables and files of `clearmot`."""

from pathlib import Path

from viame_score.core.outputs import Files
from viame_score.core.results import Results
from viame_score.report.presenter import Presenter, leading
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table, by_sequence, every_row, summary

KEY = "clearmot"
_ERRORS = ("num_misses", "num_false_positives", "num_switches")


def _tables(results: Results) -> list[Table]:
    return [
        summary(results, KEY, "CLEAR MOT", where=""),
        *by_sequence(results, KEY, errors=_ERRORS),
    ]


def _files(results: Results) -> Files:
    yield Path("clearmot.csv"), to_csv(every_row(results, KEY).drop(columns="class"))


PRESENTER = Presenter(
    _tables,
    _files,
    headline=leading("mota", "motp"),
    take_away=lambda results: {"clearmot.csv": "the figures overall and for each sequence"},
)
