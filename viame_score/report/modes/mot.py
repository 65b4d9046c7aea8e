"""The tables and files of `mot`."""

from pathlib import Path

from viame_score.core.outputs import Files
from viame_score.core.results import Results
from viame_score.report import terminal
from viame_score.report.presenter import Presenter, leading
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table, by_class, by_sequence, every_row, overall_keys, summary

KEY = "mot"
# These come first, in this order, and any others follow.
_LEADING = (
    "idf1", "mota", "miss_rate", "false_positive_rate", "switch_rate", "motp", "idp", "idr",
    "recall", "precision", "num_objects", "num_misses", "num_false_positives", "num_switches",
)  # fmt: skip


def _tables(results: Results) -> list[Table]:
    columns = list(dict.fromkeys([*_LEADING, *overall_keys(results, KEY)]))
    return [
        summary(results, KEY, "Tracked, matching across classes", columns),
        *by_class(results, KEY, columns),
        *by_sequence(results, KEY, columns, ("num_misses", "num_false_positives", "num_switches")),
    ]


def _files(results: Results) -> Files:
    yield Path("mot.txt"), terminal.render(results, _tables(results))
    yield Path("mot.csv"), to_csv(every_row(results, KEY))


PRESENTER = Presenter(
    _tables,
    _files,
    headline=leading("mota", "idf1"),
    take_away=lambda results: {"mot.csv": "the figures overall and for each video"},
)
