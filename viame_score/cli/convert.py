"""The `convert` command."""

from pathlib import Path
from typing import Any

import click

from viame_score.cli.command import Command, tell
from viame_score.cli.options import FORCE, PATH, Option
from viame_score.core.errors import counted
from viame_score.core.formats import FORMATS, WRITABLE


def _run(source: Path, target: Path, **options: Any) -> None:
    from viame_score.conversion.convert import convert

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


COMMAND = Command(
    "convert",
    callback=_run,
    help="Rewrite annotations in another format.\n\nSOURCE and TARGET are files or folders.",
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
