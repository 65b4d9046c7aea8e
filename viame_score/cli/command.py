"""What all commands share: short and full help, and one message for bad input."""

import atexit
import gc
import io
import multiprocessing
import os
import signal
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

import click

from viame_score.cli.options import Option
from viame_score.cli.settings_file import drop_idle
from viame_score.core import threads
from viame_score.core.callers import in_flags
from viame_score.core.errors import InputError
from viame_score.core.settings import Settings
lazy from viame_score.core.results import Results
lazy from viame_score.report.terminal import bar, printable
lazy from viame_score.run.evaluate import score


class Refusal(click.ClickException):
    exit_code = 2


class Command(click.Command):
    """A command whose `--help` has an example and the `everyday` options, named by their flags.

    `--help-all` has every option, in sections. Without `everyday`, so does `--help`.
    """

    def __init__(self, name: str, *, example: str = "", everyday: str = "", **details: Any) -> None:
        super().__init__(name, **details)
        self.example = example and f"viame-score {name} {example}"
        by_flag = {flag: option for option in self.options for flag in option.opts}
        self.everyday = [by_flag[flag].but(opts=[flag]) for flag in everyday.split()]
        if self.everyday:
            self.params.append(_HELP_ALL)

    @property
    def options(self) -> list[Option]:
        return [one for one in self.params if isinstance(one, Option) and not one.hidden]

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        if self.everyday and not ctx.meta.get("help_all"):
            sections = {"Everyday options": self.everyday}
        else:
            sections = by_section(self.options)
        for title, options in sections.items():
            with formatter.section(title):
                rows = [row for option in options if (row := option.get_help_record(ctx))]
                formatter.write_dl(rows, col_max=24)
        if self.example:
            with formatter.section("Example"):
                formatter.write(f"  {self.example}\n")  # on one line, so that it can be pasted
        if "Everyday options" in sections:
            formatter.write(f"\n--help-all lists all {len(self.options)} options.\n")

    def invoke(self, ctx: click.Context) -> Any:
        _tune_process()
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # a Windows code page lacks most letters
                stream.reconfigure(errors="backslashreplace")
        try:
            with _stopping_cleanly(), in_flags():
                return super().invoke(ctx)
        except InputError as error:
            raise Refusal(str(error)) from None
        except MemoryError:
            raise Refusal("Out of memory: the job is over this machine's limit.") from None


def by_section(options: Iterable[Option]) -> dict[str, list[Option]]:
    sections = defaultdict(list)
    for option in options:
        sections[option.section].append(option)
    return sections


def _show_all_help(ctx: click.Context, _: click.Parameter, is_asked: bool) -> None:
    if is_asked:
        ctx.meta["help_all"] = True
        click.echo(ctx.get_help())
        ctx.exit()


_HELP_ALL = click.Option(
    ["--help-all"], is_flag=True, is_eager=True, expose_value=False, callback=_show_all_help
)


def _tune_process() -> None:
    """Settings that suit one short run. They must come before the libraries are imported."""
    # Collecting garbage among the libraries' objects, and again at exit, costs 0.3 s.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    sys.setswitchinterval(1e-4)  # or a thread waits 5 ms after each of NumPy's many short steps
    if sys.platform == "linux" and multiprocessing.get_start_method(allow_none=True) is None:
        multiprocessing.set_start_method("fork")  # any other worker must first import everything
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")  # so NumPy reuses what it frees


@contextmanager
def _stopping_cleanly() -> Iterator[None]:
    """Make a job scheduler's SIGTERM, and a closed terminal's SIGHUP, clean up as Ctrl-C does."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    stops = [stop for stop in signal.Signals if stop.name in ("SIGTERM", "SIGHUP")]
    before = {
        stop: signal.signal(stop, signal.default_int_handler)
        for stop in stops
        if signal.getsignal(stop) != signal.SIG_IGN  # as under nohup
    }
    try:
        yield
    except KeyboardInterrupt:
        # All is cleaned up by now, but Python would wait for the threads to finish their step.
        if any(thread.name.startswith(threads.NAME) for thread in threading.enumerate()):
            click.echo("\nAborted!", err=True)
            os._exit(1)
        raise
    finally:
        for stop, handler in before.items():
            signal.signal(stop, handler)


def show(*pieces: str | bytes) -> None:
    """Print on stdout. If that is a full disk, say so once."""
    try:
        for piece in pieces:
            click.echo(piece, nl=False)
    except BrokenPipeError:
        raise  # click ends quietly, as `| head` expects
    except OSError as error:
        # Python would try again to write what is left, at exit, and complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise Refusal(f"The results cannot be printed: {error.strerror}.") from None


def tell(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"Note: {printable(note)}", err=True)


# Each of these takes what it needs out of a command's parsed parameters, and leaves the rest.


def take_inputs(given: dict[str, Any], needs_truth: bool = True) -> tuple[list[Path], Any]:
    """Remove COMPUTED and TRUTH from the parsed parameters. VIAME's flags may give them too."""
    listed, truth = given.pop("computed") or "", given.pop("truth")
    names = [listed] if os.path.exists(listed) else [name.strip() for name in listed.split(",")]
    paths = [*map(Path, filter(None, names)), *given.pop("paths")]
    if truth:
        paths.append(truth)
    has_only_computed = bool(listed) and not truth and len(paths) == len(names)
    if not (needs_truth or truth) and paths and (len(paths) == 1 or has_only_computed):
        return paths, None
    if len(paths) < 2 or has_only_computed:
        raise click.UsageError("Give one or more COMPUTED files or folders, and then the TRUTH.")
    return paths[:-1], paths[-1]


def take_settings(given: dict[str, Any], has_truth: bool = True) -> Settings:
    """Remove the fields of `Settings` from the parsed parameters."""
    drop_idle(given, has_truth)
    names = [entry.name for entry in fields(Settings) if entry.name in given]
    return Settings(**{name: given.pop(name) for name in names})


def take_workers(given: dict[str, Any]) -> dict[str, Any]:
    """Remove `--jobs` and `--scheduler`, and return them with a progress bar, for `score`."""
    return {"jobs": given.pop("jobs"), "scheduler": given.pop("scheduler"), "progress": bar}


def take_scorer(given: dict[str, Any]) -> Callable[..., Results]:
    return partial(score, **take_workers(given))
