"""Write outputs whole or not at all, under names that are safe on any system."""

import hashlib
import os
import re
import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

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


def write_all(files: Files, inputs: Sequence[Path]) -> list[Path]:
    """Write every file beside its place, and only when all are ready move them in.

    `inputs` is consulted last, so it may grow while `files` is being made.
    """
    staged: dict[Path, Path] = {}
    new_folders: list[Path] = []
    target = Path()
    try:
        for target, content in files:
            _check(target, staged)
            new_folders += [folder for folder in reversed(target.parents) if not folder.exists()]
            target.parent.mkdir(parents=True, exist_ok=True)
            staged[target] = target.with_name(f".{secrets.token_hex(8)}.tmp")
            with staged[target].open("xb") as file:
                for piece in [content] if isinstance(content, str | bytes) else content:
                    file.write(piece if isinstance(piece, bytes) else _encode(piece))
        _protect(inputs, staged)
        for target in filter(Path.exists, staged):
            target.open("ab").close()  # fails now, and not halfway, if Excel holds the file
        for target, temporary in staged.items():
            os.replace(temporary, target)
        new_folders.clear()
    except OSError as error:
        advice = " Is it open in another program?" if isinstance(error, PermissionError) else ""
        raise InputError(f"{target}: cannot be written: {error.strerror}.{advice}") from None
    finally:
        for remove in [t.unlink for t in staged.values()] + [f.rmdir for f in new_folders[::-1]]:
            with suppress(OSError):
                remove()
    return list(staged)


def _protect(inputs: Iterable[Path], targets: Iterable[Path]) -> None:
    protected = set(map(_identity, inputs)) - {None}
    for target in targets:
        if _identity(target) in protected:
            raise InputError(f"{target} is an input, and would be overwritten. Write elsewhere.")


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
