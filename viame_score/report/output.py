"""What the command line prints, and what it writes under `-o`."""

import json
from dataclasses import replace
from itertools import chain
from pathlib import Path

from viame_score.core import threads
from viame_score.core.files import Files, write_all
from viame_score.core.output_folder import OutputFolder
from viame_score.core.results import Results
from viame_score.core.settings import FilePath
from viame_score.report import answer, comparison, groups, progress, review, terminal, verdict
from viame_score.report.presenter import openings, presenter_of, shown_keys
from viame_score.report.roc_style import RocStyle
from viame_score.report.tables import Table

MOST_SEQUENCES_PRINTED, MOST_SPECIES_PRINTED = 20, 15


def to_text(results: Results) -> str:
    """The `results` as printed. `all` gives the answer, and the single modes their detail."""
    if results.is_overview:
        return terminal.render(results, _overview(results))
    tables: list[Table | str] = list(map(terminal.paragraph, openings(results)))
    tables += [table for key in shown_keys(results) for table in presenter_of(key).tables(results)]
    tables += [*groups.tables(results), *comparison.tables(results)]
    tables += map(terminal.paragraph, verdict.verdicts(results))
    return terminal.render(results, tables, MOST_SEQUENCES_PRINTED * len(results.methods))


def _overview(results: Results) -> list[Table | str]:
    parts: list[Table | str] = [terminal.paragraph(answer.lead(results))]
    parts += map(terminal.paragraph, verdict.verdicts(results))
    for method in results.methods:
        lines = [terminal.printable(method.name)] if len(results.methods) > 1 else []
        lines += [
            terminal.entry(a.question, f"{a.figure} {a.words}")
            for a in answer.answers(results, method)
        ]
        parts.append("\n".join(lines))
    for table in answer.by_species(results):
        most = MOST_SPECIES_PRINTED * len(results.methods)
        spare = ["true_boxes"] if len(results.methods) > 1 else []  # to fit the model's name
        parts.append(
            replace(table, values=table.values.drop(columns=spare, errors="ignore").iloc[:most])
        )
        if len(table.values) > most:
            parts.append("Rarer species are in the report, which -o writes.")
    return [*parts, *groups.overview(results.at_operating_point())]


def to_json(results: Results) -> str:
    """The `results` as `results.json` holds them."""
    return json.dumps(results.to_dict(), indent=2, allow_nan=False) + "\n"


def write(
    results: Results,
    folder: FilePath,
    roc_style: RocStyle | None = None,
    *,
    force: bool = False,
    images: FilePath | None = None,
    jobs: int | None = 1,
) -> list[Path]:
    """Write the files that `-o` does, and return their paths.

    Args:
        results: What to write.
        folder: Where. It loses the files of an earlier run that this one makes out of date.
        roc_style: How to draw any ROC plot.
        force: Whether to replace files that viame-score did not write, or that were edited since.
        images: A folder of the images or videos, from which the report crops the worst errors.
        jobs: How many cores to use, or None for all.
    """
    from viame_score.report import drawing

    output = OutputFolder(Path(folder), force)
    with (
        threads.allowed(jobs),
        drawing.pictures(results, results.keys, roc_style or RocStyle()) as drawn,
    ):
        pictures = (file for part, files in drawn for file in output.receive(part, files))
        files = chain(_files(results, output, Path(images) if images else None), pictures)
        return write_all(progress.bar(files, "Writing files", None), results.inputs, [output])


def _files(results: Results, output: OutputFolder, images: Path | None) -> Files:
    from viame_score.report.page import html, view  # they are slow to import

    point = results.at_operating_point()
    yield from output.receive("results", [(Path("results.json"), to_json(results))])
    yield from output.receive("results", comparison.files(results))
    yield from output.receive("results", groups.files(point))
    for key in results.keys:
        yield from output.receive(key, presenter_of(key).files(results))
    if results.methods[0].listings or results.is_overview:
        yield from output.receive("review", review.files(results))
    page = html.render(view.page_of(results, images))
    yield from output.receive("page", [(Path("report.html"), page)])
