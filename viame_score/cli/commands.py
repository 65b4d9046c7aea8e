"""The commands: each parses its options, calls the library, and prints what comes back."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from viame_score.cli import options
from viame_score.cli.command import (
    Command,
    show,
    take_inputs,
    take_scorer,
    take_settings,
    take_workers,
    tell,
)
from viame_score.cli.options import FORCE, PATH, Option
from viame_score.cli.settings_file import SETTINGS, given_options
from viame_score.core import threads
from viame_score.core.errors import counted
from viame_score.core.formats import FORMATS, WRITABLE
from viame_score.core.modes import BOX_MODES, IN_ALL, MODES, Mode
from viame_score.core.outputs import writing
from viame_score.core.settings import RocStyle
lazy from viame_score import verification
lazy from viame_score.conversion import convert
lazy from viame_score.core.results import Results
lazy from viame_score.formats.text.workbook import WORKBOOK_SUFFIXES
lazy from viame_score.inspection import inspect, inspect_fit
lazy from viame_score.report.gate import judge
lazy from viame_score.report.output import json_pieces, to_text, write_folder
lazy from viame_score.report.presenter import Wishes
lazy from viame_score.report.spreadsheet import to_csv
lazy from viame_score.report.terminal import paragraph, printable
lazy from viame_score.run.points import clearmot
lazy from viame_score.run.totals import estimate, sample

# `all` is no row of the table of modes, but its command is made in the same way.
_ALL = Mode(
    name="all",
    key="all",
    help="How good a model is, at what threshold, and which is better.",
    title="",
    example="old_model new_model truth -o report",
    everyday="--threshold --filter --match --labels --list --metadata --by --images",
    options=tuple(sorted({group for mode in IN_ALL for group in mode.options})),
)


def mode_commands() -> list[Command]:
    """A command for each mode that scores boxes, `all` and `clearmot`."""
    made = [_box_command(mode) for mode in (_ALL, *BOX_MODES.values())]
    return [*made, mode_command(MODES["clearmot"], _run_points, options.POINTS)]


def _box_command(mode: Mode) -> Command:
    chosen = [*options.BOXES, *(one for group in mode.options for one in options.GROUPS[group])]
    if mode.name == "counts":  # counts are not matched, but one line of options serves every mode
        chosen = [one.but(hidden=True) if one in options.MATCHING else one for one in chosen]
    if mode.name in ("all", "prc"):
        chosen.append(options.ALL_FILES)
    return mode_command(mode, partial(_run_boxes, mode.name), chosen)


def mode_command(mode: Mode, run: Callable[..., None], chosen: list[Option]) -> Command:
    """A command that takes COMPUTED... TRUTH, the output options and some others."""
    usage = "COMPUTED... [TRUTH]" if mode.name == "counts" else "COMPUTED... TRUTH"
    return Command(
        mode.name,
        callback=run,
        params=[*options.inputs(hidden=True, usage=usage), SETTINGS, *options.OUTPUT, *chosen],
        help=f"{mode.help}\n\nCOMPUTED is a model's file or folder, and TRUTH is a person's.",
        example=mode.example,
        everyday=f"-o --settings {mode.everyday} --json",
    )


def _run_boxes(mode: str, **given: Any) -> None:
    computed, truth = take_inputs(given, needs_truth=mode != "counts")
    settings = take_settings(given, has_truth=truth is not None)
    given["images"] = settings.images
    jobs, score = given["jobs"], take_scorer(given)
    review = None if given["output"] else False  # only the page and the files need the listings
    present(score(computed, truth, mode, settings, review=review), jobs=jobs, **given)


def _run_points(**given: Any) -> None:
    computed, truth = take_inputs(given)
    presenting = {str(option.name): given.pop(str(option.name)) for option in options.OUTPUT}

    present(clearmot(computed, truth, **given), **presenting)


def present(
    results: Results,
    as_json: bool,
    output: Path | None,
    force: bool,
    fail_under: Sequence[tuple[str, float]],
    fail_over: Sequence[tuple[str, float]],
    max_drop: Sequence[tuple[str, float]],
    fail_if_worse: bool,
    images: Path | None = None,
    jobs: int | None = None,
    all_files: bool = False,
    **roc_style: Any,
) -> None:
    """Write and print the results, and exit with any gate's code."""
    gates = judge(results, fail_under, fail_over, max_drop, fail_if_worse)
    notes: list[str] = []
    if output:
        results = replace(results, options=given_options())
        wishes = Wishes(RocStyle(**roc_style), all_files, images)
        written, notes = write_folder(results, output, wishes, force, jobs)
    tell([*results.notes, *notes])
    if as_json:
        show(*json_pieces(results))
    else:
        show(to_text(results))
    if output:
        click.echo(f"Wrote {len(written)} files; open {output / 'report.html'}", err=True)
    for line in gates.lines():
        click.echo(printable(line), err=True)
    if gates.exit_code:
        raise SystemExit(gates.exit_code)


# The commands `sample` and `estimate`.


def _sample(computed: Path, size: int, seed: int, output: Path, force: bool, **given: Any) -> None:
    if output.suffix.lower() in WORKBOOK_SUFFIXES:
        raise click.UsageError("The sample is written as CSV, which Excel opens; name it .csv.")
    drawn = sample(
        computed, size, take_settings(given, has_truth=False), seed=seed, **take_workers(given)
    )
    with writing(drawn.attrs["inputs"], force) as outputs:
        outputs.add_new(output, to_csv(drawn))  # it is the only record of its probabilities
    tell(drawn.attrs["notes"])
    click.echo(f"Drew {size:,} of {drawn.attrs['population']}; wrote {output}", err=True)


def _estimate(**given: Any) -> None:
    computed, truth = take_inputs(given)

    settings, workers = take_settings(given), take_workers(given)
    present(estimate(computed, truth, settings=settings, **workers), jobs=workers["jobs"], **given)


SAMPLE = Command(
    "sample",
    callback=_sample,
    help="Draw images or videos for a person to read, for estimate.\n\n"
    "COMPUTED is the model's file or folder for the whole survey.",
    example="model.csv --population images.txt --size 200 -o to_read.csv",
    everyday="--size -o --settings --population --threshold --filter --metadata --by --cluster",
    params=[
        click.Argument(["computed"], type=PATH),
        Option(
            "Sample",
            "--size",
            type=int,
            required=True,
            metavar="N",
            help="How many images, videos or clusters to draw.",
        ),
        Option(
            "Sample",
            "-o",
            "--output",
            type=PATH,
            required=True,
            metavar="FILE",
            help="The table to write, of what to read.",
        ),
        Option("Sample", "--seed", default=0, metavar="S", help="Another seed draws other units."),
        options.FORCE,
        SETTINGS,
        *options.COUNTING,
    ],
)
ESTIMATE = mode_command(MODES["estimate"], _estimate, options.ESTIMATE)


# The `verify` command.


def _verify(as_json: bool, output: Path | None, force: bool, **given: Any) -> None:
    computed, truth = take_inputs(given)

    done = verification.verify(computed, truth, take_settings(given), **take_workers(given))
    if output:
        written = verification.write_files(done, output, force, given_options())
        click.echo(f"Wrote {len(written)} files in {output}", err=True)
    tell(done.notes)
    show(verification.to_json(done) if as_json else verification.to_text(done))
    if not done.agrees:
        raise SystemExit(1)


VERIFY = Command(
    "verify",
    callback=_verify,
    help="Check our values against pycocotools and the other stock scorers.\n\n"
    "It exits with 1 if any differ.",
    example="model.csv truth.csv -o checked",
    everyday="-o --threshold --per-class --iou-thresh --kwant-dir --json",
    params=[
        *options.inputs(hidden=True),
        SETTINGS,
        options.JSON,
        Option(
            "Output",
            "-o",
            "--output",
            type=PATH,
            metavar="DIR",
            help="Also write verify.csv here, and the files that the stock scorers were given.",
        ),
        options.FORCE,
        *options.BOXES,
        *options.ENGINE,
        *options.PROGRAMS,
        *options.HADWAV,
    ],
)


# The `convert` command.


def _convert(source: Path, target: Path, **options: Any) -> None:
    done = convert(source, target, **options)
    tell(done.notes)
    click.echo(f"Wrote {counted(len(done.written), 'file')}: {target}", err=True)


def _formats(flag: str, names: list[str], help: str) -> Option:
    choice = click.Choice(names, case_sensitive=False)
    help = f"{help}: {', '.join(names)}."
    return Option(
        "Formats", f"--{flag}", f"{flag}_format", type=choice, metavar="FORMAT", help=help
    )


def _file(section: str, *names: str, help: str) -> Option:
    return Option(section, *names, type=PATH, metavar="FILE", help=help)


CONVERT = Command(
    "convert",
    callback=_convert,
    help="Rewrite annotations in another format.\n\nSOURCE and TARGET are files or folders.",
    example="annotations.csv annotations.json --to coco",
    params=[
        click.Argument(["source"], type=PATH),
        click.Argument(["target"], type=PATH),
        _formats("from", list(FORMATS), "The source's format"),
        _formats("to", WRITABLE, "The format to write"),
        Option("Formats", "--input-ext", metavar="EXT", help="The files to read in a folder."),
        _file(
            "Formats",
            "--like",
            help="Also list this file's images and classes, so that COCO ids agree.",
        ),
        _file("Image index", "--write-file", "--out-file", help="Save the index of image names."),
        _file("Image index", "--read-file", "--in-file", help="Number frames by this index."),
        Option("Image index", "--cache-only", is_flag=True, help="Skip images that it lacks."),
        FORCE,
    ],
)


# The `inspect` command.


def _inspect(paths: Sequence[Path], as_json: bool, **given: Any) -> None:
    settings = take_settings(given)
    with threads.allowed(None):
        *others, last = paths
        every = [*(inspect(path, settings, last) for path in others), inspect(last, settings)]
        fits = {str(path): inspect_fit(path, last, settings) for path in others}
    tell(note for one in every for note in one.notes)
    if as_json:
        show(json.dumps({"inputs": [one.to_dict() for one in every], "fit": fits}, indent=2) + "\n")
        return
    show("\n".join(one.to_text() for one in every))
    for name, lines in fits.items():
        shown = (printable(line) if line.startswith(" ") else paragraph(line) for line in lines)
        show("\n".join(["", printable(f"{name} against {last}"), *shown, ""]))


INSPECT = Command(
    "inspect",
    callback=_inspect,
    help="Show what is read from each side, and how well the two fit.",
    example="model.csv truth.csv",
    params=[
        click.Argument(["paths"], nargs=-1, required=True, type=PATH, metavar="PATH..."),
        options.JSON,
        SETTINGS,
        *options.named("input_format truth_format input_ext columns"),
    ],
)
