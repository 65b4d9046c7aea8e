"""The one guard that every command writes through, so that no file of the user's is lost.

An input is never replaced. Without `--force`, any other file is replaced only if

- its content would not change;
- its folder's *record* says that we wrote it, and it has not been edited since; or
- it is a *target*: the very file that the user asked `convert` or `score` to write.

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
    except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return {}
    is_sound = all(isinstance(value, str) for entry in record.values() for value in entry)
    return record if is_sound else {}


def result_files(folder: Path) -> list[Path]:
    """The results that earlier runs wrote in a folder, which are never input."""
    return [folder / name for name, entry in read_record(folder).items() if entry.part != CONVERTED]


@contextmanager
def writing(inputs: Sequence[Path], force: bool = False) -> Iterator["Outputs"]:
    """Write all that the block adds, or nothing. The list of inputs may grow meanwhile."""
    outputs = Outputs(force)
    try:
        yield outputs
        outputs.move_in(inputs)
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

    def __init__(self, force: bool) -> None:
        self.written: list[Path] = []
        self.current = Path()  # the file being worked on, for a message
        self._force = force
        self._staged: dict[Path, Path] = {}  # each place, past any link, and its temporary file
        self._folders: dict[Path, _Folder] = {}
        self._in_the_way: list[str] = []
        self._made_folders: list[Path] = []

    def add_target(self, path: Path, content: FileContent) -> None:
        """Add a file that the user named in order to replace it."""
        self._stage(path, content)
        self.written.append(path)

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
            self._guard(folder / name, digest, output.earlier.get(name.as_posix()))
            output.added[name.as_posix()] = Entry(part, digest)
            self.written.append(folder / name)

    def earlier_files(self, folder: Path, still_to_come: Iterable[str] = ()) -> dict[str, bool]:
        """The results of earlier runs that were not written again, and whether each is to go."""
        output, ignored = self._folders[Path(os.path.realpath(folder))], {CONVERTED, *still_to_come}
        names = (n for n in output.not_written_again() if output.earlier[n].part not in ignored)
        return {name: output.is_stale(name) for name in names}

    def move_in(self, inputs: Sequence[Path]) -> None:
        protected = set(map(_identity, inputs)) - {None}
        for path in self.written:
            if _identity(path) in protected:
                raise InputError(f"{path} is an input, and would be overwritten. Write elsewhere.")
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
        protected |= set(map(_identity, self.written)) if stale else set()
        for folder, name in stale:
            if _identity(folder / name) not in protected:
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
        if (path.exists() or place.is_symlink()) and not place.is_file():
            raise InputError(f"{path}: cannot be written: it exists, and is not a file.")
        self._made_folders += [folder for folder in reversed(place.parents) if not folder.exists()]
        place.parent.mkdir(parents=True, exist_ok=True)
        self._staged[place] = place.with_name(f".{secrets.token_hex(8)}.tmp")
        digest = hashlib.sha256()
        with self._staged[place].open("xb") as file:
            for piece in [content] if isinstance(content, str | bytes) else content:
                data = (
                    piece if isinstance(piece, bytes) else piece.encode(errors="backslashreplace")
                )
                file.write(data)
                digest.update(data)
        return digest.hexdigest()

    def _guard(self, path: Path, new_digest: str, recorded: Entry | None) -> None:
        if self._force or not path.exists():
            return
        if _digest(path) not in (new_digest, recorded and recorded.sha256):
            self._in_the_way.append(f"{path}{' (edited since we wrote it)' if recorded else ''}")

    def _stage_record(self, folder: _Folder) -> list[str]:
        """Stage a folder's new record, and return the stale files that it no longer lists."""
        others = folder.not_written_again()
        stale = set(filter(folder.is_stale, others))
        entries = {name: folder.earlier[name] for name in others if name not in stale}
        content = {
            "about": "viame-score lists the files that it wrote here, so as to replace only those.",
            "files": dict(sorted((entries | folder.added).items())),
        }
        if folder.added or stale:
            self._stage(folder.path / RECORD, json.dumps(content, indent=1) + "\n")
        return sorted(stale)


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


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every path and link to one file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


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
