"""`--settings`: a file gives the defaults of a command's options."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from viame_score.cli.options import PATH, Option
from viame_score.core import settings_file
from viame_score.core.errors import InputError

_OF_THE_MOMENT = {"output", "force", "json", "jobs", "scheduler"}  # no part of a run's result
_OF_THE_TRUTH = ("truth_format", "missing_count", "merge_counts")


def _keys(ctx: click.Context) -> dict[str, str]:
    """For each of the command's options that a file may give: its key, and its parameter."""
    known = {*settings_file.FIELDS, *settings_file.OTHERS}
    return {
        flag[2:]: str(option.name)
        for option in ctx.command.params
        for flag in option.opts
        if flag.startswith("--") and flag[2:] in known
    }


def _load(ctx: click.Context, _: click.Parameter, path: Path | None) -> None:
    try:
        options = settings_file.read(path) if path else {}
    except InputError as error:
        raise click.UsageError(str(error), ctx) from None
    ctx.default_map = {name: options[key] for key, name in _keys(ctx).items() if key in options}


SETTINGS = Option(
    "Input",
    "--settings",
    type=PATH,
    metavar="FILE",
    is_eager=True,
    expose_value=False,
    callback=_load,
    help="A TOML file of options. Those on the command line win.",
)


def drop_idle(given: dict[str, Any], has_truth: bool) -> None:
    """One file serves every command, so pass over what it says for the sake of another."""
    source = click.get_current_context().get_parameter_source

    def drop(name: str) -> None:
        if source(name) is ParameterSource.DEFAULT_MAP:
            given[name] = None

    if not has_truth:
        for name in _OF_THE_TRUTH:
            drop(name)
        if not given.get("metadata"):  # the groups were in the truth's table
            drop("by")
    if not any(map(given.get, ("by", "area", "cluster"))):
        drop("metadata")


def given_options() -> dict[str, Any]:
    """The options of the running command that bear on its result, as a file would give them."""
    ctx, options = click.get_current_context(), {}
    for key, name in _keys(ctx).items():
        if key in _OF_THE_MOMENT or ctx.get_parameter_source(name) is ParameterSource.DEFAULT:
            continue
        value = ctx.params[name]
        if key in ("fail-under", "fail-over", "max-drop"):
            value = [f"{metric}={bound}" for metric, bound in value]
        elif key in ("rangex", "rangey"):
            value = ":".join("" if end is None else str(end) for end in value)
        options[key] = value
    return options
