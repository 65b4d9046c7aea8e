"""What the command line prints, and what it writes under `-o`."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from viame_score.core import threads
from viame_score.core.errors import counted, listing
from viame_score.core.outputs import writing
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
            terminal.entry(a.question, f"{a.figure} {a.words}".strip())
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
    content = results.to_dict()
    with suppress(UnicodeError, TypeError):
        if (encoded := msgspec.json.encode(content)).isascii():
            return msgspec.json.format(encoded.decode(), indent=2) + "\n"
    # This is slower, but escapes the letters that a Windows code page would lose.
    return msgspec.json.format(json.dumps(content, allow_nan=False), indent=2) + "\n"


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
    pictures = Path(images) if images else None
    return write_folder(results, Path(folder), roc_style or RocStyle(), force, pictures, jobs)[0]


def write_folder(
    results: Results,
    folder: Path,
    roc_style: RocStyle,
    force: bool,
    images: Path | None,
    jobs: int | None,
) -> tuple[list[Path], list[str]]:
    """As `write`, and also return any note about the folder."""
    from viame_score.report import drawing

    with (
        threads.allowed(jobs),
        drawing.pictures(results, results.keys, roc_style) as drawn,
        writing(results.inputs, force) as outputs,
    ):
        from viame_score.report.page import html, view  # slow, so not before the drawing starts

        outputs.add(folder, "results", [(Path("results.json"), to_json(results))])
        outputs.add(folder, "results", comparison.files(results))
        outputs.add(folder, "results", groups.files(results.at_operating_point()))
        for key in results.keys:
            outputs.add(
                folder, key, progress.bar(presenter_of(key).files(results), "Writing", None)
            )
        if results.is_for_review or results.is_overview:
            outputs.add(folder, "review", progress.bar(review.files(results), "Writing", None))
        page = view.page_of(results, images)
        for part, files in drawn:
            outputs.add(folder, part, files)

        notes = _about_earlier_files(outputs.left_over(folder, still_to_come=["page"]))
        text = html.render(replace(page, notes=[*page.notes, *notes]))
        outputs.add(folder, "page", [(Path("report.html"), text)])
    return outputs.written, notes


def _about_earlier_files(names: list[str]) -> list[str]:
    if not names:
        return []
    return [
        f"The output folder also holds {counted(len(names), 'file')} of an earlier run, perhaps "
        f"of another model, which this report does not describe: {listing(names, 5)}."
    ]
