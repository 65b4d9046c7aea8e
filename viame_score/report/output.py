"""What the command line prints, and what it writes under `-o`."""

import json
from pathlib import Path

from viame_score.core.files import Files, write_all
from viame_score.core.modes import IN_ALL
from viame_score.core.results import Results
from viame_score.core.settings import FilePath
from viame_score.report import comparison, progress, review, terminal
from viame_score.report.presenter import presenter_of
from viame_score.report.roc_style import RocStyle

MOST_SEQUENCES_PRINTED = 20


def to_text(results: Results) -> str:
    """The tables of the `results`, as printed. `all` leaves the sequences to its files."""
    tables = [table for key in results.keys for table in presenter_of(key).tables(results)]
    if _has_all_modes(results):
        tables = [table for table in tables if isinstance(table, str) or not table.is_by_sequence]
    tables += comparison.tables(results)
    return terminal.render(results, tables, MOST_SEQUENCES_PRINTED * len(results.methods))


def to_json(results: Results) -> str:
    """The `results` as `results.json` holds them."""
    return json.dumps(results.to_dict(), indent=2, allow_nan=False) + "\n"


def write(results: Results, folder: FilePath, roc_style: RocStyle | None = None) -> list[Path]:
    """Write the `results` into a `folder`, as `-o` does, and return the files' paths.

    `roc_style` says how to draw any ROC plot.
    """
    files = ((Path(folder, name), content) for name, content in files_of(results, roc_style))
    return write_all(progress.bar(files, "Writing files", None), results.inputs)


def files_of(results: Results, roc_style: RocStyle | None = None) -> Files:
    """Every file of the `results`, with its path below the output folder."""
    yield Path("results.json"), to_json(results)
    pictures = {}
    for key in results.keys:
        presenter = presenter_of(key)
        yield from presenter.files(results)
        pictures[key] = presenter.pictures(results, roc_style or RocStyle())
        for picture in pictures[key]:
            yield Path(picture.file_name), picture.png
    yield from comparison.files(results)
    yield from review.files(results)
    if _has_all_modes(results):
        from viame_score.report.page import html, view  # they are slow to import

        yield Path("report.html"), html.render(view.page_of(results, pictures))


def _has_all_modes(results: Results) -> bool:
    return all(mode.key in results.keys for mode in IN_ALL)
