"""The commands `sample` and `estimate`."""

from pathlib import Path
from typing import Any

import click

from viame_score.cli import options
from viame_score.cli.command import Command, tell
from viame_score.cli.modes import mode_command, present
from viame_score.cli.options import PATH, Option
from viame_score.cli.parsed import take_inputs, take_settings, take_workers
from viame_score.core.modes import MODES
from viame_score.core.outputs import writing


def _sample(computed: Path, size: int, seed: int, output: Path, force: bool, **given: Any) -> None:
    from viame_score.formats.text.workbook import SUFFIXES
    from viame_score.report.spreadsheet import to_csv
    from viame_score.run.survey.totals import sample

    if output.suffix.lower() in SUFFIXES:
        raise click.UsageError("The sample is written as CSV, which Excel opens; name it .csv.")
    drawn = sample(computed, size, take_settings(given), seed=seed, **take_workers(given))
    with writing(drawn.attrs["inputs"], force) as outputs:
        outputs.add_new(output, to_csv(drawn))  # it is the only record of its probabilities
    tell(drawn.attrs["notes"])
    click.echo(f"Drew {size:,} of {drawn.attrs['population']}; wrote {output}", err=True)


def _estimate(**given: Any) -> None:
    computed, truth = take_inputs(given)

    from viame_score.run.survey.totals import estimate

    settings, workers = take_settings(given), take_workers(given)
    present(estimate(computed, truth, settings=settings, **workers), jobs=workers["jobs"], **given)


SAMPLE = Command(
    "sample",
    callback=_sample,
    help="Draw images or videos for a person to read, for estimate.\n\n"
    "COMPUTED is the model's file or folder for the whole survey.",
    params=[
        click.Argument(["computed"], type=PATH),
        Option("Sample", "--size", type=int, required=True, metavar="N", help="How many to draw."),
        Option(
            "Sample",
            "-o",
            "--output",
            type=PATH,
            required=True,
            metavar="FILE",
            help="The table to write: unit,probability.",
        ),
        Option("Sample", "--seed", default=0, metavar="S", help="Another seed draws other units."),
        options.FORCE,
        *options.COUNTING,
    ],
)
ESTIMATE = mode_command("estimate", MODES["estimate"].help, _estimate, options.ESTIMATE)
