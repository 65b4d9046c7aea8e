"""The one walk of a folder, for every format."""

import os
from collections.abc import Iterator
from pathlib import Path

from viame_score.core.account import HIDDEN, OUR_OWN
from viame_score.core.errors import InputError
from viame_score.core.formats import FORMATS
from viame_score.core.outputs import RECORD, result_files
from viame_score.formats.text.decoding import suffix_of

_KINDS = {entry.extension for entry in FORMATS.values()}


def walk(
    folder: Path, passed_over: dict[str, str], endings: str | tuple[str, ...] = ""
) -> Iterator[Path]:
    """The files anywhere below a folder, in order; or only those with some endings."""
    for home, names in folders_below(folder, passed_over):
        yield from (home / name for name in names if name.lower().endswith(endings))


def folders_below(folder: Path, passed_over: dict[str, str]) -> Iterator[tuple[Path, list[str]]]:
    """Each folder, and the names of its files. Hidden ones and our own results are noted."""

    def refuse(error: OSError) -> None:
        raise InputError(f"{error.filename}: cannot be read: {error.strerror}.")

    visited, our_own = set[str](), set[Path]()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        home = Path(parent)
        visited.add(os.path.realpath(home))  # links may lead in a circle
        # Excel leaves a hidden ~$ file beside each one that it has open.
        hidden = {name for name in folders + names if name.startswith((".", "~$"))}
        passed_over.update({str(home / name): HIDDEN for name in sorted(hidden)})
        folders[:] = sorted(
            n for n in set(folders) - hidden if os.path.realpath(home / n) not in visited
        )
        our_own.update(result_files(home) if RECORD in names else ())
        ours = {name for name in names if our_own and home / name in our_own} - hidden
        passed_over.update({str(home / name): OUR_OWN for name in sorted(ours)})
        yield home, sorted(set(names) - hidden - ours)


def kind_of(file: Path) -> str | None:
    """Its extension, if some format has that. Workbooks count with CSV files."""
    return suffix if (suffix := suffix_of(file)) in _KINDS else None
