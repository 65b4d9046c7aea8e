"""The tables and files of `mot`."""

from pathlib import Path

from ...results import Results
from .. import terminal
from ..files import Files
from ..spreadsheet import to_csv
from ..tables import Table, by_class, by_sequence, every_row, summary

KEY = "mot"
METRICS = (
    "idf1", "mota", "miss_rate", "false_positive_rate", "switch_rate", "motp", "idp", "idr",
    "recall", "precision", "num_objects", "num_misses", "num_false_positives", "num_switches",
    "num_unique_objects", "mostly_tracked", "partially_tracked", "mostly_lost",
    "num_fragmentations", "num_transfer", "num_ascend", "num_migrate",
)  # fmt: skip


def tables(results: Results) -> list[Table]:
    return [
        summary(results, KEY, "Tracked, matching across classes", METRICS),
        *by_class(results, KEY, METRICS),
        *by_sequence(results, KEY, METRICS),
    ]


def files(results: Results) -> Files:
    yield Path("mot.txt"), terminal.render(results, tables(results))
    yield Path("mot.csv"), to_csv(every_row(results, KEY))
