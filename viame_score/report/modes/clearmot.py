"""The tables and files of `clearmot`."""

from pathlib import Path

from ...results import Results
from ..files import Files
from ..spreadsheet import to_csv
from ..tables import Table, by_sequence, every_row, summary

KEY = "clearmot"
METRICS = ("mota", "motp", "num_misses", "num_false_positives", "num_switches", "start", "end")


def tables(results: Results) -> list[Table]:
    return [summary(results, KEY, "CLEAR MOT", METRICS), *by_sequence(results, KEY, METRICS)]


def files(results: Results) -> Files:
    yield Path("clearmot.csv"), to_csv(every_row(results, KEY).drop(columns="class"))
