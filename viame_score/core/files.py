"""Write outputs whole or not at all, under names that are safe on any system."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Protocol

from viame_score.core.errors import InputError
from viame_score.core.names import fold

FileContent = str | bytes | Iterable[bytes]
Files = Iterable[tuple[Path, FileContent]]

_UNSAFE = re.compile(r'[<>:"/\\|?*\x00-\x1f\x7f\ud800-\udfff]|^[. -]|[. ]$')
_DEVICE = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|com\d|lpt\d) *(\..*)?")
_LIKE_OUR_OWN = re.compile(r".*\.(csv|png|txt|json|html)|review")
_LONGEST_BYTES = 120


def file_names(names: Iterable[str]) -> dict[str, str]:
    """A different file name for each of `names`; one that had to change gains a short hash."""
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


class Folder(Protocol):
    """What `write_all` needs of an `OutputFolder`."""

    path: Path

    def settle(self, digests: Mapping[Path, str]) -> tuple[tuple[Path, str], list[Path]]:
        """Its manifest, given the `digests` of the new files; and the stale files to remove."""


def write_all(files: Files, inputs: Sequence[Path], folders: Sequence[Folder] = ()) -> list[Path]:
    """Write all the `files` beside their places, and only when all are ready move them in.

    None of the `inputs` is replaced or removed. That list is consulted last, so it may grow while
    `files` is being made. Each of the output `folders` then loses its stale files.
    """
    stage = _Stage()
    try:
        for target, content in files:
            stage.add(target, content)
        written, stale = list(stage.temporaries), {}
        for folder in folders:
            manifest, stale[folder.path] = folder.settle(stage.digests)
            stage.add(*manifest)
        protected = set(map(_identity, inputs)) - {None}
        for target in written:
            if _identity(target) in protected:
                raise InputError(
                    f"{target} is an input, and would be overwritten. Write elsewhere."
                )
        stage.move_in()
    except OSError as error:
        advice = " Is it open in another program?" if isinstance(error, PermissionError) else ""
        raise InputError(f"{stage.target}: cannot be written: {error.strerror}.{advice}") from None
    finally:
        stage.clear()

    # Where names ignore case, a stale file may be one that was just written.
    protected |= set(map(_identity, written)) if any(stale.values()) else set()
    for root, paths in stale.items():
        for path in paths:
            if _identity(path) not in protected:
                _remove(path, root)
    return written


class _Stage:
    def __init__(self) -> None:
        self.target = Path()  # the file being worked on, for a message
        self.temporaries: dict[Path, Path] = {}
        self.digests: dict[Path, str] = {}
        self._new_folders: list[Path] = []

    def add(self, target: Path, content: FileContent) -> None:
        self.target = target
        _check(target, self.temporaries)
        self._new_folders += [folder for folder in reversed(target.parents) if not folder.exists()]
        target.parent.mkdir(parents=True, exist_ok=True)
        self.temporaries[target] = target.with_name(f".{secrets.token_hex(8)}.tmp")
        digest = hashlib.sha256()
        with self.temporaries[target].open("xb") as file:
            for piece in [content] if isinstance(content, str | bytes) else content:
                data = piece if isinstance(piece, bytes) else _encode(piece)
                file.write(data)
                digest.update(data)
        self.digests[target] = digest.hexdigest()

    def move_in(self) -> None:
        for target in filter(Path.exists, self.temporaries):
            self.target = target
            target.open("ab").close()  # fails now, and not halfway, if Excel holds the file
        for target, temporary in self.temporaries.items():
            self.target = target
            os.replace(temporary, target)
        self._new_folders.clear()

    def clear(self) -> None:
        for temporary in self.temporaries.values():
            with suppress(OSError):
                temporary.unlink()
        for folder in reversed(self._new_folders):
            with suppress(OSError):
                folder.rmdir()


def _remove(path: Path, root: Path) -> None:
    """Remove a stale file, and the folders below `root` that this leaves empty."""
    try:
        path.unlink()
    except OSError as error:
        raise InputError(
            f"{path} is out of date, and cannot be removed: {error.strerror}."
        ) from None
    with suppress(OSError):  # a folder that still holds something
        for folder in list(path.relative_to(root).parents)[:-1]:
            (root / folder).rmdir()


def _check(target: Path, staged: dict[Path, Path]) -> None:
    if target in staged:
        raise InputError(f"{target}: two outputs would have this name.")
    if target.exists() and not target.is_file():
        raise InputError(f"{target}: cannot be written: it exists, and is not a file.")


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every path and link to one file."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _encode(text: str) -> bytes:
    return text.encode("utf-8", errors="backslashreplace")
