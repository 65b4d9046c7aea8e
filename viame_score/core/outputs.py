"""The one guard that every command writes through, so that no file of the user's is lost.

An input is never replaced, nor is any file of the user's in a folder of input. Without `--force`,
any other file is replaced only if

- it is empty, or its content would not change; or
- its folder's *record* says that we wrote it, and it has not been edited since.

Files are first written beside their places, and moved in only when all have passed.
"""

import hashlib
import json
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from viame_score.core.errors import InputError, listing
from viame_score.core.names import fold

FileContent = str | bytes | Iterable[bytes]
Files = Iterable[tuple[Path, FileContent]]

RECORD = ".viame-score.json"
# The part of what `convert` writes. Those files are annotations, not results: they serve as
# input, and no later run makes them stale.
CONVERTED = "converted"


class Entry(NamedTuple):
    """What a record says of one file."""

    part: str  # of a run: a mode's result key, or another name for files that go together
    sha256: str


def read_record(folder: Path) -> dict[str, Entry]:
    """The files that we wrote in a folder, by name. A damaged record vouches for nothing."""
    try:
        listed = json.loads((folder / RECORD).read_bytes())["files"]
        record = {name: Entry(*entry) for name, entry in listed.items()}
    except OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError:
        return {}
    is_sound = all(isinstance(value, str) for entry in record.values() for value in entry)
    return record if is_sound else {}


def result_files(folder: Path) -> list[Path]:
    """The results that earlier runs wrote in a folder, which are never input."""
    return [folder / name for name, entry in read_record(folder).items() if entry.part != CONVERTED]


@contextmanager
def writing(inputs: Sequence[Path], force: bool = False) -> Iterator[Outputs]:
    """Write all that the block adds, or nothing. The list of inputs may grow until it ends."""
    outputs = Outputs(inputs, force)
    try:
        yield outputs
        outputs.move_in()
    except OSError as error:
        advice = " Is it open in another program?" if isinstance(error, PermissionError) else ""
        place = outputs.current
        raise InputError(f"{place}: cannot be written: {error.strerror}.{advice}") from None
    finally:
        outputs.clear()


@dataclass
class _Folder:
    """An output folder: its record from earlier runs, and what this run adds."""

    path: Path
    earlier: dict[str, Entry]
    added: dict[str, Entry] = field(default_factory=dict)
    parts: set[str] = field(default_factory=set)

    def not_written_again(self) -> list[str]:
        return [n for n in self.earlier if n not in self.added and os.path.isfile(self.path / n)]

    def is_stale(self, name: str) -> bool:
        """Whether a file that was not written again is ours, unedited, and of a part that ran."""
        file, entry = self.path / name, self.earlier[name]
        # A record can be edited too, and must not reach outside its folder.
        is_inside = self.path.resolve() in file.resolve().parents and not file.is_symlink()
        return is_inside and entry.part in self.parts and _digest(file) == entry.sha256


class Outputs:
    """The files of one command. Get one from `writing`."""

    def __init__(self, inputs: Sequence[Path], force: bool) -> None:
        self.written: list[Path] = []
        self.current = Path()  # the file being worked on, for a message
        self._inputs, self._force = inputs, force
        self._unrecorded: list[Path] = []  # files that would be replaced, and that we did not write
        self._staged: dict[Path, Path] = {}  # each place, past any link, and its temporary file
        self._by_folded_name: dict[str, Path] = {}
        self._folders: dict[Path, _Folder] = {}
        self._in_the_way: list[str] = []
        self._made_folders: list[Path] = []

    def add_file(self, path: Path, content: FileContent) -> None:
        """Add a file that the user named. It is a part by itself, so no other makes it stale."""
        self.add(path.parent, f"file {path.name}", [(Path(path.name), content)])

    def add_new(self, path: Path, content: FileContent) -> None:
        """Add a file that no record vouches for, so that not even our own is replaced."""
        self._guard(path, self._stage(path, content), None)
        self.written.append(path)

    def add(self, folder: Path, part: str, files: Files) -> None:
        """Add one part of a run to a folder and its record. The files' paths are within it."""
        key = Path(os.path.realpath(folder))
        if key not in self._folders:
            self._folders[key] = _Folder(folder, read_record(folder))
        output = self._folders[key]
        output.parts |= {part} - {CONVERTED}
        for name, content in files:
            digest = self._stage(folder / name, content)
            recorded = output.earlier.get(name.as_posix())
            if recorded and (recorded.part == CONVERTED) != (part == CONVERTED):
                recorded = None  # results do not replace annotations, nor the reverse
            self._guard(folder / name, digest, recorded)
            output.added[name.as_posix()] = Entry(part, digest)
            self.written.append(folder / name)

    def earlier_files(self, folder: Path, still_to_come: Iterable[str] = ()) -> dict[str, bool]:
        """The results of earlier runs that were not written again, and whether each is to go."""
        output, ignored = self._folders[Path(os.path.realpath(folder))], {CONVERTED, *still_to_come}
        names = (n for n in output.not_written_again() if output.earlier[n].part not in ignored)
        return {n: output.is_stale(n) for n in names if not self._is_input(output.path / n)}

    def move_in(self) -> None:
        overwritten = [path for path in self.written if self._is_input(path)]
        overwritten += [p for p in self._unrecorded if any(map(self._is_input, _folders_above(p)))]
        if overwritten:
            raise InputError(
                f"{overwritten[0]} is an input, and would be overwritten. Write elsewhere."
            )
        if self._in_the_way:
            raise InputError(
                f"This would replace {listing(self._in_the_way)}. Write elsewhere, or add --force."
            )
        stale = [(f.path, name) for f in self._folders.values() for name in self._stage_record(f)]

        for place in filter(Path.exists, self._staged):
            self.current = place
            place.open("ab").close()  # fails now, and not halfway, if Excel holds the file
            shutil.copymode(place, self._staged[place])
        for place, temporary in self._staged.items():
            self.current = place
            os.replace(temporary, place)
        self._made_folders.clear()

        # Where names ignore case, a stale file may be one that was just written.
        written = set(map(_identity, self.written)) if stale else set()
        for folder, name in stale:
            if _identity(folder / name) not in written:
                _remove(folder, Path(name))

    def clear(self) -> None:
        for temporary in self._staged.values():
            with suppress(OSError):
                temporary.unlink()
        for folder in reversed(self._made_folders):
            with suppress(OSError):
                folder.rmdir()

    def _stage(self, path: Path, content: FileContent) -> str:
        """Write the content beside its place, and return its digest."""
        self.current, place = path, Path(os.path.realpath(path))
        if place in self._staged:
            raise InputError(f"{path}: two outputs would have this name.")
        if (twin := self._by_folded_name.setdefault(str(place).casefold(), path)) != path:
            raise InputError(
                f"{twin} and {path} differ only in case, so on Windows and macOS one would replace "
                "the other. Rename the source of one."
            )
        if (path.exists() or place.is_symlink()) and not place.is_file():
            raise InputError(f"{path}: cannot be written: it exists, and is not a file.")
        self._made_folders += [folder for folder in reversed(place.parents) if not folder.exists()]
        place.parent.mkdir(parents=True, exist_ok=True)
        self._staged[place] = place.with_name(f".{secrets.token_hex(8)}.tmp")
        digest = hashlib.sha256()
        with self._staged[place].open("xb") as file:
            for piece in _in_pieces(content):
                file.write(piece)
                digest.update(piece)
        return digest.hexdigest()

    def _guard(self, path: Path, new_digest: str, recorded: Entry | None) -> None:
        if not path.exists() or (digest := _digest(path)) == new_digest:
            return
        if not recorded:
            self._unrecorded.append(path)
        is_ours = recorded is not None and digest == recorded.sha256
        if not (is_ours or self._force or path.stat().st_size == 0):
            self._in_the_way.append(f"{path}{' (edited since we wrote it)' if recorded else ''}")

    def _is_input(self, path: Path) -> bool:
        identity = _identity(path)
        return identity is not None and identity in self._input_identities

    @cached_property
    def _input_identities(self) -> set[tuple[int, int] | None]:
        """Worked out only if a file is in the way, since a set may have 100,000 inputs."""
        return set(map(_identity, self._inputs))

    def _stage_record(self, folder: _Folder) -> list[str]:
        """Stage a folder's new record, and return the stale files that it no longer lists."""
        others = folder.not_written_again()
        stale = {n for n in others if folder.is_stale(n) and not self._is_input(folder.path / n)}
        entries = {name: folder.earlier[name] for name in others if name not in stale}
        content = {
            "about": "viame-score lists the files that it wrote here, so as to replace only those.",
            "files": dict(sorted((entries | folder.added).items())),
        }
        if folder.added or stale:
            self._stage(folder.path / RECORD, json.dumps(content, indent=1) + "\n")
        return sorted(stale)


def _in_pieces(content: FileContent) -> Iterable[bytes]:
    if isinstance(content, str):
        return [content.encode(errors="backslashreplace")]
    return [content] if isinstance(content, bytes) else content


def _remove(folder: Path, name: Path) -> None:
    """Remove a stale file, and any subfolders that this leaves empty."""
    try:
        (folder / name).unlink()
    except OSError as error:
        cause = f"is out of date, and cannot be removed: {error.strerror}"
        raise InputError(f"{folder / name} {cause}.") from None
    with suppress(OSError):  # a folder that still holds something
        for parent in list(name.parents)[:-1]:
            (folder / parent).rmdir()


def _folders_above(path: Path) -> list[Path]:
    """Both as it is written, and past any links."""
    return [*Path(os.path.abspath(path)).parents, *Path(os.path.realpath(path)).parents]


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every path and link to one file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


# Names for output files that are safe on any system.


_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]|^[. -]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|com\d|lpt\d) *(\..*)?")
_LIKE_OUR_OWN = re.compile(r".*\.(csv|png|txt|json|html)|review")
_LONGEST_BYTES = 120


def file_names(names: Iterable[str]) -> dict[str, str]:
    """A safe and distinct file name for each name. One that had to change gains a short hash."""
    chosen: dict[str, str] = {}
    taken: set[str] = set()
    for name in dict.fromkeys(names):
        safe = _UNSAFE.sub("_", name).encode()[:_LONGEST_BYTES].decode(errors="ignore")
        if _DEVICE.fullmatch(fold(safe)):
            safe = "_" + safe
        if safe != name or fold(safe) in taken or _LIKE_OUR_OWN.fullmatch(fold(safe)):
            safe += "-" + hashlib.sha256(name.encode(errors="backslashreplace")).hexdigest()[:8]
        chosen[name] = safe
        taken.add(fold(safe))
    return chosen
