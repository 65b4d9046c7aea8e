"""What the command line prints, and what it writes under `-o`."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from viame_score.core import processes, settings_file, threads
from viame_score.core.callers import public
from viame_score.core.errors import counted, listing
from viame_score.core.outputs import Files, writing
from viame_score.core.results import Method, Results
from viame_score.core.settings import FilePath, RocStyle
from viame_score.report import answer, groups, intervals, review, terminal, verdict
from viame_score.report.presenter import (
    Answer,
    Pictures,
    Wishes,
    openings,
    presenter_of,
    shown_keys,
)
from viame_score.report.spreadsheet import to_csv
from viame_score.report.tables import Table
lazy from viame_score.report.page import view

MOST_SEQUENCES_PRINTED, MOST_SPECIES_PRINTED = 20, 15


def to_text(results: Results) -> str:
    """The results as printed. `all` gives the answer, and the single modes their detail."""
    if results.is_overview:
        return terminal.render(results, _overview(results))
    tables: list[Table | str] = list(map(terminal.paragraph, openings(results)))
    for key in results.keys:
        tables += _answers(results, partial(presenter_of(results, key).answers, results))
    tables += [
        table for key in shown_keys(results) for table in presenter_of(results, key).tables(results)
    ]
    tables += [
        *groups.tables(results),
        *map(terminal.paragraph, groups.findings(results)),
        *intervals.tables(results),
    ]
    tables += map(terminal.paragraph, verdict.verdicts(results))
    return terminal.render(results, tables, MOST_SEQUENCES_PRINTED * len(results.methods))


def _answers(results: Results, answers_of: Callable[[Method], list[Answer]]) -> Iterator[str]:
    for method in results.methods:
        lines = [
            terminal.entry(a.question, f"{a.figure} {a.words}".strip()) for a in answers_of(method)
        ]
        if lines and len(results.methods) > 1:
            lines.insert(0, terminal.printable(method.name))
        if lines:
            yield "\n".join(lines)


def _overview(results: Results) -> list[Table | str]:
    parts: list[Table | str] = [terminal.paragraph(answer.lead(results))]
    parts += map(terminal.paragraph, verdict.verdicts(results))
    parts += _answers(results, partial(answer.answers, results))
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
    return b"".join(json_pieces(results)).decode()


def json_pieces(results: Results) -> list[bytes]:
    """The same in ASCII. It may be over 100 MB, so it is not copied to add its last line break."""
    return [msgspec.json.format(_in_ascii(results.to_dict()), indent=2), b"\n"]


def _in_ascii(content: dict[str, Any]) -> bytes:
    with suppress(UnicodeError, TypeError):
        if (encoded := msgspec.json.encode(content)).isascii():
            return encoded
    # This is slower, but escapes the letters that a Windows code page would lose.
    return json.dumps(content, allow_nan=False).encode()


@public
def write(
    results: Results,
    folder: FilePath,
    roc_style: RocStyle | None = None,
    *,
    all_files: bool = False,
    force: bool = False,
    images: FilePath | None = None,
    jobs: int | None = 1,
) -> list[Path]:
    """Write the files that `-o` does, and return their paths.

    Args:
        results: What to write.
        folder: Where. It loses the files of an earlier run that this one makes out of date.
        roc_style: How to draw any ROC plot.
        all_files: Whether to write every mode's own files and pictures, for every class.
        force: Whether to replace files that viame-score did not write, or that were edited since.
        images: A folder of the images or videos, from which the report shows the worst errors.
        jobs: How many cores to use, or None for all.
    """
    wishes = Wishes(roc_style or RocStyle(), all_files, Path(images) if images else None)
    return write_folder(results, Path(folder), wishes, force, jobs)[0]


def write_folder(
    results: Results, folder: Path, wishes: Wishes, force: bool, jobs: int | None
) -> tuple[list[Path], list[str]]:
    """As `write`, and also return any note about the folder."""
    is_brief = results.is_overview and not wishes.all_files
    point = results.at_operating_point()
    with threads.allowed(jobs), writing(results.paths_read, force) as outputs:

        def add(part: str, files: Files) -> None:
            outputs.add(folder, part, terminal.bar(files, "Writing", None))

        add("results", [(Path("results.json"), json_pieces(results))])
        if results.options is not None:
            repeating = settings_file.to_toml(results.options, folder)
            add("results", [(Path(settings_file.NAME), repeating)])
        add("results", [*intervals.files(results), *groups.files(point)])
        add("results", [] if is_brief else drawn(groups.pictures(point)))
        for key in results.keys:
            if not is_brief:
                add(key, files_of_mode(results, key, wishes))
            elif key in ("detection", "counts"):
                add(key, presenter_of(results, key).files(results))
            else:
                add(key, [])  # so that an earlier run's files of this mode are cleared
        with threads.meanwhile(partial(_page_and_suspects, results, wishes)) as made:
            if results.is_for_review or results.is_overview:
                has_switches = not is_brief or "mot" in shown_keys(results)
                add("review", review.files(results, has_switches))
        page, suspects = made()
        add("review", suspects)
        notes = list(_about_earlier_files(outputs.earlier_files(folder, still_to_come=["page"])))
        page = replace(page, notes=[*page.notes, *notes])
        add("page", [(Path("report.html"), view.render(page))])
    return outputs.written, notes


def _page_and_suspects(results: Results, wishes: Wishes) -> tuple[view.Page, Files]:
    find = results.methods[0].find_suspects
    if not (find and results.is_overview):
        return view.page_of(results, wishes.images), []
    suspects = find()
    return view.page_of(results, wishes.images, suspects), [
        (Path("suspects.csv"), to_csv(suspects))
    ]


def files_of_mode(results: Results, key: str, wishes: Wishes) -> Files:
    presenter = presenter_of(results, key)
    yield from presenter.files(results)
    yield from presenter.class_files(results)
    yield from drawn(presenter.pictures(results, wishes))


def drawn(pictures: Pictures) -> Files:
    names = list(pictures)
    return zip(map(Path, names), processes.each(lambda name: pictures[name](), names), strict=True)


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
