"""The tables and files of `hota`."""

from pathlib import Path

from viame_score.core.outputs import Files
from viame_score.core.results import Results
from viame_score.report.presenter import Presenter, leading
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table, by_class, by_sequence, every_row, summary
from viame_score.scorers.hota import METRICS

KEY = "hota"


def _tables(results: Results) -> list[Table]:
    return [
        summary(results, KEY, "HOTA, matching across classes"),
        *by_class(results, KEY),
        *by_sequence(results, KEY, list(METRICS.described)),
    ]


def _files(results: Results) -> Files:
    yield Path("hota.csv"), to_csv(every_row(results, KEY))


PRESENTER = Presenter(
    _tables,
    _files,
    headline=leading("hota"),
    take_away=lambda results: {"hota.csv": "the figures overall and for each video"},
)
