"""A command for each mode: parse, call `score`, call `report`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from ..settings import Settings
from . import options
from .command import Command, tell


def _run(
    mode: str, paths: Sequence[Path], as_json: bool, output: Path | None, **settings: Any
) -> None:
    if len(paths) < 2:
        raise click.UsageError("Give one or more COMPUTED files or folders, and then the TRUTH.")
    look = {name: settings.pop(name) for name in settings.keys() - vars(Settings()).keys()}
    chosen = Settings(**settings)

    from .. import report, score

    results = score(paths[:-1], paths[-1], mode, chosen)
    written = report.write(results, output, report.RocStyle(**look)) if output else []
    tell(results.notes)
    click.echo(report.to_json(results) if as_json else report.to_text(results), nl=False)
    if written:
        click.echo(f"Wrote {len(written)} files in {output}", err=True)


def _command(mode: str, help: str, own_options: Sequence[click.Option]) -> Command:
    paths = click.Argument(["paths"], nargs=-1, type=options.PATH, metavar="COMPUTED... TRUTH")
    return Command(
        mode,
        callback=partial(_run, mode),
        params=[paths, *options.OUTPUT, *own_options],
        help=f"{help}\n\nEach COMPUTED is one model's file or folder; TRUTH is the annotations'.",
    )


COMMANDS = [
    _command("prc", "Precision, recall, AP and the confusion matrix.", options.BOXES),
    _command(
        "roc",
        "Pd against false alarms, as KWANT draws it.",
        [*options.BOXES, *options.ENGINE, *options.ROC_PLOT],
    ),
    _command("mot", "Tracking: MOTA, IDF1 and identity switches.", options.BOXES),
    _command(
        "kwant",
        "KWANT's HADWAV track statistics.",
        [*options.BOXES, *options.ENGINE, *options.HADWAV],
    ),
]
