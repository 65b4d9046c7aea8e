"""What the command line prints, and what it writes under `-o`."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from viame_score.core import processes, settings_file, threads
from viame_score.core.callers import public
from viame_score.core.errors import counted, listing
from viame_score.core.outputs import writing
from viame_score.core.results import Method, Results
from viame_score.core.settings import FilePath, RocStyle
from viame_score.report import answer, groups, review, terminal, verdict
from viame_score.report.presenter import Drawing, Picture, openings, presenter_of, shown_keys
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table

MOST_SEQUENCES_PRINTED, MOST_SPECIES_PRINTED = 20, 15


def to_text(results: Results) -> str:
    """The results as printed. `all` gives the answer, and the single modes their detail."""
    if results.is_overview:
        return terminal.render(results, _overview(results))
    tables: list[Table | str] = list(map(terminal.paragraph, openings(results)))
    tables += [
        table for key in shown_keys(results) for table in presenter_of(results, key).tables(results)
    ]
    tables += [
        *groups.tables(results),
        *map(terminal.paragraph, groups.findings(results)),
        *verdict.interval_tables(results),
    ]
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
    point = results.at_operating_point()
    return [*parts, *groups.overview(point), *map(terminal.paragraph, groups.findings(point))]


def to_json(results: Results) -> str:
    """The content of `results.json`."""
    return msgspec.json.format(_in_ascii(results.to_dict()), indent=2) + "\n"


def _in_ascii(content: dict[str, Any]) -> str:
    with suppress(UnicodeError, TypeError):
        return msgspec.json.encode(content).decode("ascii")
    # This is slower, but escapes the letters that a Windows code page would lose.
    return json.dumps(content, allow_nan=False)


@public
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

    with (
        threads.allowed(jobs),
        pictures(results, results.keys, roc_style) as drawn,
        writing(results.inputs, force) as outputs,
    ):
        from viame_score.report.page import view

        outputs.add(folder, "results", [(Path("results.json"), to_json(results))])
        if results.options is not None:
            repeating = settings_file.to_toml(results.options, folder)
            outputs.add(folder, "results", [(Path(settings_file.NAME), repeating)])
        outputs.add(folder, "results", verdict.interval_files(results))
        outputs.add(folder, "results", groups.files(results.at_operating_point()))
        for key in results.keys:
            outputs.add(
                folder,
                key,
                terminal.bar(presenter_of(results, key).files(results), "Writing", None),
            )
        if results.is_for_review or results.is_overview:
            outputs.add(folder, "review", terminal.bar(review.files(results), "Writing", None))
        find = results.methods[0].find_suspects
        suspects = find() if find and results.is_overview else None
        if suspects is not None:
            outputs.add(folder, "review", [(Path("suspects.csv"), to_csv(suspects))])
        page = view.page_of(results, images, suspects)
        for part, files in drawn:
            outputs.add(folder, part, files)

        notes = list(_about_earlier_files(outputs.earlier_files(folder, still_to_come=["page"])))
        text = view.render(replace(page, notes=[*page.notes, *notes]))
        outputs.add(folder, "page", [(Path("report.html"), text)])
    return outputs.written, notes


def _about_earlier_files(is_removed: dict[str, bool]) -> Iterator[str]:
    if names := [name for name in is_removed if not is_removed[name]]:
        yield (
            f"The output folder also holds {counted(len(names), 'file')} of an earlier run, "
            f"perhaps of another model, which this report does not describe: {listing(names, 5)}."
        )
    if names := [name for name in is_removed if is_removed[name]]:
        yield (
            f"Removed {counted(len(names), 'unedited file')} that an earlier run of this mode "
            f"wrote here: {listing(names, 5)}. To keep both runs, give each its own folder."
        )


# Draw the pictures in worker processes, while this one writes the tables.

LEAST_TO_SPAWN = 40  # drawings; a spawned worker must first import everything
GENERAL = "results"  # the part of a run that belongs to no one mode


@contextmanager
def pictures(
    results: Results, keys: Sequence[str], roc_style: RocStyle
) -> Iterator[Iterable[tuple[str, list[tuple[Path, bytes]]]]]:
    """Start drawing the pictures of some modes.

    It gives each mode's key with some of its files, as they are ready.
    """
    results = replace(results, methods=list(map(_without_boxes, results.methods)))
    parts: list[tuple[str, Drawing]] = []
    for key in keys:
        parts.append((key, partial(presenter_of(results, key).pictures, results, roc_style)))
        parts += [(key, drawing) for drawing in presenter_of(results, key).class_drawings(results)]
    parts.append((GENERAL, partial(groups.pictures, results.at_operating_point())))

    drawings = {f"{key} pictures {n}": drawing for n, (key, drawing) in enumerate(parts)}
    work, names, jobs = partial(_draw, drawings), list(drawings), _workers(len(parts))
    with processes.started(work, names, jobs) if jobs else nullcontext(map(work, names)) as done:
        finished = zip(parts, terminal.bar(done, "Drawing", len(parts)), strict=True)
        yield ((key, [(Path(name), png) for name, png in drawn]) for (key, _), drawn in finished)


def _workers(drawings: int) -> int:
    """With few drawings, one core is left to write the tables."""
    if threads.count() > 1 and drawings >= LEAST_TO_SPAWN:
        return threads.count()
    return threads.count() - 1 if processes.start_at_once() else 0


def _draw(drawings: Mapping[str, Drawing], name: str) -> list[Picture]:
    return drawings[name]()


def _without_boxes(method: Method) -> Method:
    """No picture needs the listings, which a spawned worker would be sent."""
    point = method.operating_point and _without_boxes(method.operating_point)
    return replace(method, listings={}, operating_point=point)
