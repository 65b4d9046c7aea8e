"""What the command line prints, and what it writes under `-o`."""

import json
from pathlib import Path

from viame_score.core.files import Files, write_all
from viame_score.core.modes import IN_ALL
from viame_score.core.output_folder import OutputFolder
from viame_score.core.results import Results
from viame_score.core.settings import FilePath
from viame_score.report import comparison, groups, progress, review, terminal
from viame_score.report.presenter import presenter_of, shown_keys
from viame_score.report.roc_style import RocStyle

MOST_SEQUENCES_PRINTED = 20


def to_text(results: Results) -> str:
    """The tables of the `results`, as printed. `all` leaves the sequences to its files."""
    tables = [table for key in shown_keys(results) for table in presenter_of(key).tables(results)]
    if _has_all_modes(results):
        tables = [table for table in tables if isinstance(table, str) or not table.is_by_sequence]
    tables += [*groups.tables(results), *comparison.tables(results)]
    return terminal.render(results, tables, MOST_SEQUENCES_PRINTED * len(results.methods))


def to_json(results: Results) -> str:
    """The `results` as `results.json` holds them."""
    return json.dumps(results.to_dict(), indent=2, allow_nan=False) + "\n"


def write(
    results: Results, folder: FilePath, roc_style: RocStyle | None = None, *, force: bool = False
) -> list[Path]:
    """Write the files that `-o` does, and return their paths.

    Args:
        results: What to write.
        folder: Where. It loses the files of an earlier run that this one makes out of date.
        roc_style: How to draw any ROC plot.
        force: Whether to replace files that viame-score did not write, or that were edited since.
    """
    output = OutputFolder(Path(folder), force)
    files = _files(results, output, roc_style or RocStyle())
    return write_all(progress.bar(files, "Writing files", None), results.inputs, [output])


def _files(results: Results, output: OutputFolder, roc_style: RocStyle) -> Files:
    yield from output.receive("results", [(Path("results.json"), to_json(results))])
    yield from output.receive("results", comparison.files(results))
    pictures = {"groups": groups.pictures(results)}
    yield from output.receive("results", groups.files(results))
    yield from output.receive("results", [(Path(p.file_name), p.png) for p in pictures["groups"]])
    for key in results.keys:
        presenter = presenter_of(key)
        yield from output.receive(key, presenter.files(results))
        pictures[key] = presenter.pictures(results, roc_style)
        yield from output.receive(key, [(Path(p.file_name), p.png) for p in pictures[key]])
    if results.methods[0].listings or _has_all_modes(results):
        yield from output.receive("review", review.files(results))
    if _has_all_modes(results):
        from viame_score.report.page import html, view  # they are slow to import

        page = html.render(view.page_of(results, pictures))
        yield from output.receive("page", [(Path("report.html"), page)])


def _has_all_modes(results: Results) -> bool:
    return all(mode.key in results.keys for mode in IN_ALL)
