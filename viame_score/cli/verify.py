"""The `verify` command."""

from pathlib import Path
from typing import Any

import click

from viame_score.cli import options
from viame_score.cli.command import Command, show, tell
from viame_score.cli.options import PATH, Option
from viame_score.cli.parsed import take_inputs, take_settings, take_workers


def _run(as_json: bool, output: Path | None, force: bool, **given: Any) -> None:
    computed, truth = take_inputs(given)

    from viame_score.verification import presentation
    from viame_score.verification.verify import verify

    done = verify(computed, truth, take_settings(given), **take_workers(given))
    if output:
        written = presentation.write(done, output, force)
        click.echo(f"Wrote {len(written)} files in {output}", err=True)
    tell(done.notes)
    show(presentation.to_json(done) if as_json else presentation.to_text(done))
    if not done.agrees:
        raise SystemExit(1)


COMMAND = Command(
    "verify",
    callback=_run,
    help="Check our values against stock pycocotools, motmetrics and KWANT.\n\n"
    "It exits with 1 if any differ.",
    params=[
        *options.inputs(hidden=True),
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
