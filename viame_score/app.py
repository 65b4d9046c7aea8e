"""The group of commands."""

import click

from viame_score.cli import commands
from viame_score.compat import score
from viame_score.core.version import __version__


@click.group(
    commands=[
        *commands.mode_commands(),
        commands.INSPECT,
        commands.SAMPLE,
        commands.ESTIMATE,
        commands.VERIFY,
        score.COMMAND,
        commands.CONVERT,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="viame-score")
def main() -> None:
    """Score VIAME detectors and trackers against annotated truth.

    \b
    viame-score MODE COMPUTED... TRUTH [options]
    viame-score sample COMPUTED --size N -o FILE [options]
    viame-score convert SOURCE TARGET [options]
    """
