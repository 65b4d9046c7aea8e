"""Write options.md from the commands themselves. Run it with `make docs`."""

from pathlib import Path

import click

from viame_score.app import JOBS, main
from viame_score.cli import options
from viame_score.cli.command import Command, by_section
from viame_score.cli.options import Option
from viame_score.cli.settings_file import SETTINGS

PAGE = Path(__file__).with_name("options.md")
SHARED = [SETTINGS, *options.OUTPUT, *options.BOXES]
OPENING = """\
# Options

Every option of every command. `make docs` writes this page from the commands themselves.
[Commands](commands.md#options-of-the-box-based-modes) says where each is explained.
A spelling with one dash, such as `-threshold`, is VIAME's."""


def page() -> str:
    parts = [OPENING, "## Shared options"]
    for section, chosen in by_section(SHARED).items():
        parts += [f"### {section}", _table(chosen)]
    parts.append("## Commands")
    for names in JOBS.values():
        for name in names:
            parts += _about(main.commands[name])
    return "\n\n".join(parts) + "\n"


def _about(command: Command) -> list[str]:
    taken = [option for option in SHARED if option in command.options]
    lacking = [option for option in SHARED if option not in taken]
    own = [option for option in command.options if option not in SHARED]
    if not lacking:
        shared = "It takes every shared option."
    elif len(lacking) < len(taken):
        shared = f"It takes the shared options, except {_flags(lacking)}."
    else:
        shared = f"Of the shared options, it takes {_flags(taken)}."
    return [
        f"### {command.name}",
        command.get_short_help_str(limit=200),
        f"```\n{command.example}\n```",
        f"{shared} Its own are:\n\n{_table(own)}" if own else shared,
    ]


def _flags(chosen: list[Option]) -> str:
    return ", ".join(f"`{max(option.opts, key=len)}`" for option in chosen)


def _table(chosen: list[Option]) -> str:
    rows = ["| Option | Meaning |", "|---|---|"]
    for option in chosen:
        spelling, meaning = option.get_help_record(click.Context(main))
        cells = f"`{spelling}`", " ".join(meaning.split())
        rows.append("| {} | {} |".format(*(cell.replace("|", "\\|") for cell in cells)))
    return "\n".join(rows)


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
