"""A command for each mode: parse, call `score`, call `report`."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from viame_score.cli import options
from viame_score.cli.command import Command, show, tell
from viame_score.cli.options import Option
from viame_score.cli.parsed import take_inputs, take_scorer, take_settings
from viame_score.core.modes import BOX_MODES, IN_ALL, MODES
from viame_score.report.roc_style import RocStyle

if TYPE_CHECKING:
    from viame_score.core.results import Results


def commands() -> list[Command]:
    """A command for each mode that scores boxes, `all` and `clearmot`."""
    every_group = sorted({group for mode in IN_ALL for group in mode.options})
    about_all = "The answer, from every box-based mode; with -o, also files for review."
    made = [_box_command("all", about_all, every_group)]
    made += [_box_command(mode.name, mode.help, mode.options) for mode in BOX_MODES.values()]
    return [*made, mode_command("clearmot", MODES["clearmot"].help, _run_points, options.POINTS)]


def _box_command(name: str, help: str, groups: Sequence[str]) -> Command:
    extra = [option for group in groups for option in options.GROUPS[group]]
    return mode_command(name, help, partial(_run_boxes, name), [*options.BOXES, *extra])


def mode_command(name: str, help: str, run: Callable[..., None], chosen: list[Option]) -> Command:
    """The command of this `name` and `help`, which will `run` with the `chosen` options."""
    return Command(
        name,
        callback=run,
        params=[*options.inputs(hidden=True), *options.OUTPUT, *chosen],
        help=f"{help}\n\nEach COMPUTED is one model's file or folder; TRUTH is the annotations'.",
    )


def _run_boxes(mode: str, **given: Any) -> None:
    computed, truth = take_inputs(given)
    settings = take_settings(given)
    if given.get("images") and not given["output"]:
        raise click.UsageError("--images puts pictures in the report, so it needs -o.")
    jobs, score = given["jobs"], take_scorer(given)
    review = mode == "all" and bool(given["output"])
    present(score(computed, truth, mode, settings, review=review), jobs=jobs, **given)


def _run_points(**given: Any) -> None:
    computed, truth = take_inputs(given)
    presenting = {str(option.name): given.pop(str(option.name)) for option in options.OUTPUT}

    from viame_score.run.points import clearmot

    present(clearmot(computed, truth, **given), **presenting)


def present(
    results: "Results",
    as_json: bool,
    output: Path | None,
    force: bool,
    fail_under: Sequence[tuple[str, float]],
    fail_over: Sequence[tuple[str, float]],
    images: Path | None = None,
    jobs: int | None = None,
    **roc_style: Any,
) -> None:
    """Print and write the `results`, as the other arguments, which are options, say."""
    from viame_score.report.gate import missed_marks
    from viame_score.report.output import to_json, to_text, write_folder
    from viame_score.report.terminal import printable

    missed, notes = missed_marks(results, fail_under, fail_over), list[str]()
    if output:
        written, notes = write_folder(results, output, RocStyle(**roc_style), force, images, jobs)
    tell([*results.notes, *notes])
    show(to_json(results) if as_json else to_text(results))
    if output:
        click.echo(f"Wrote {len(written)} files; open {output / 'report.html'}", err=True)
    if missed:
        click.echo("\n".join(f"Failed: {printable(line)}" for line in missed), err=True)
        raise SystemExit(1)
