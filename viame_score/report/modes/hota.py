"""The tables and files of `hota`."""

from pathlib import Path

from ...results import Results
from ..files import Files
from ..spreadsheet import to_csv
from ..tables import Table, by_class, by_sequence, every_row, summary

KEY = "hota"
METRICS = ("hota", "deta", "assa", "loca")


def tables(results: Results) -> list[Table]:
    return [
        summary(results, KEY, "HOTA, matching across classes", METRICS),
        *by_class(results, KEY, METRICS),
        *by_sequence(results, KEY, METRICS),
    ]


def files(results: Results) -> Files:
    yield Path("hota.csv"), to_csv(every_row(results, KEY))
