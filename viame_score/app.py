"""The group of commands."""

import click

from viame_score.cli import commands
from viame_score.compat import score
from viame_score.core.modes import MODES
from viame_score.core.version import __version__

_EVERYDAY = ["inspect", "all", "sweep", "counts"]
_TOTALS = ["sample", "estimate"]
JOBS = {
    "Everyday": _EVERYDAY,
    "A survey's total, with its interval": _TOTALS,
    "One family of metrics": [name for name in MODES if name not in _EVERYDAY + _TOTALS],
    "With other programs": ["convert", "verify", "score"],
}


class _ByJob(click.Group):
    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for job, names in JOBS.items():
            with formatter.section(job):
                rows = [(f"{name:8}", self.commands[name].get_short_help_str(68)) for name in names]
                formatter.write_dl(rows)


@click.group(
    cls=_ByJob,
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
    Start with:  viame-score all MODEL TRUTH -o report
    """
