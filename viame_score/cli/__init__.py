"""The `viame-score` command. Modules here import the scientific stack only once they run."""

import click

from .. import __version__
from . import convert, modes


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="viame-score")
def main() -> None:
    """Score VIAME detectors and trackers against annotated truth.

    \b
    viame-score MODE COMPUTED... TRUTH [options]
    viame-score convert SOURCE TARGET [options]
    """


for command in (*modes.COMMANDS, convert.COMMAND):
    main.add_command(command)
