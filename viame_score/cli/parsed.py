"""Take what scoring needs out of `given`, a command's parsed parameters, and leave the rest."""

import os
from collections.abc import Callable
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from viame_score.core.settings import Settings

if TYPE_CHECKING:
    from viame_score.core.results import Results


def take_inputs(given: dict[str, Any]) -> tuple[list[Path], Path]:
    """COMPUTED and TRUTH, whether `given` as arguments or by VIAME's flags."""
    listed, truth = given.pop("computed") or "", given.pop("truth")
    names = [listed] if os.path.exists(listed) else [name.strip() for name in listed.split(",")]
    paths = [*map(Path, filter(None, names)), *given.pop("paths")]
    if truth:
        paths.append(truth)
    has_only_computed = bool(listed) and not truth and len(paths) == len(names)
    if len(paths) < 2 or has_only_computed:
        raise click.UsageError("Give one or more COMPUTED files or folders, and then the TRUTH.")
    return paths[:-1], paths[-1]


def take_settings(given: dict[str, Any]) -> Settings:
    """The fields of `Settings` that are `given`."""
    names = [entry.name for entry in fields(Settings) if entry.name in given]
    return Settings(**{name: given.pop(name) for name in names})


def take_workers(given: dict[str, Any]) -> dict[str, Any]:
    """The `given` choice of workers, and a progress bar, as arguments for `score`."""
    from viame_score.report.progress import bar

    return {"jobs": given.pop("jobs"), "scheduler": given.pop("scheduler"), "progress": bar}


def take_scorer(given: dict[str, Any]) -> Callable[..., "Results"]:
    """`score`, with the `given` choice of workers and a progress bar."""
    from viame_score.run.evaluate import score

    return partial(score, **take_workers(given))
