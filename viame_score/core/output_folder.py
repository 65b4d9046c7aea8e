"""An output folder remembers which files we wrote, so that we replace and remove only those."""

import hashlib
import json
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from viame_score.core.errors import InputError
from viame_score.core.files import Files

MANIFEST = ".viame-score.json"
# How the results.json of release 0.1.0 starts. That release kept no manifest.
_FIRST_RELEASE = re.compile(rb'\{\s*"version": "0\.1\.0",\s*"signature": ')


class Written(NamedTuple):
    part: str  # of a run: a mode's result key, or another name for files that go together
    sha256: str


def holds_results(folder: Path) -> bool:
    """Whether a mode of any release has written its results into a `folder`."""
    is_listed = all(os.path.isfile(folder / name) for name in (MANIFEST, "results.json"))
    return is_listed or _has_first_release_results(folder)


class OutputFolder:
    """Pass each part's files through `receive`, and then give this folder to `write_all`.

    Args:
        path: The folder, which need not exist.
        force: Whether to replace files that are not ours, or were edited.
    """

    def __init__(self, path: Path, force: bool = False) -> None:
        self.path, self._force = path, force
        self._earlier, self._inherited_until = self._load()
        self._parts: set[str] = set()
        self._received: dict[str, str] = {}  # each file's part, by its name in the manifest

    def written_files(self) -> list[Path]:
        """The files that earlier runs wrote."""
        return [self.path / name for name in self._earlier]

    def receive(self, part: str, files: Files) -> Files:
        """The `files` of one `part` of a run, with their paths inside this folder."""
        self._parts.add(part)
        for name, content in files:
            self._check_replaceable(name.as_posix())
            self._received[name.as_posix()] = part
            yield self.path / name, content

    def settle(self, digests: Mapping[Path, str]) -> tuple[tuple[Path, str], list[Path]]:
        """The new manifest, given the `digests` of what was written; and the files to remove.

        Those are the unedited files of these same parts, which this run did not write again.
        """
        entries, stale = {}, []
        for name, written in self._earlier.items():
            if name in self._received:
                continue
            if written.part in self._parts and self._is_unedited(name):
                stale.append(self.path / name)
            elif (self.path / name).exists():
                entries[name] = written
        for name, part in self._received.items():
            entries[name] = Written(part, digests[self.path / name])
        content = {
            "about": "viame-score lists the files that it wrote here, so as to replace only those.",
            "inherited_until": self._inherited_until,
            "files": dict(sorted(entries.items())),
        }
        return (self.path / MANIFEST, json.dumps(content, indent=1) + "\n"), stale

    def _check_replaceable(self, name: str) -> None:
        file = self.path / name
        if self._force or not file.is_file() or self._is_unedited(name):
            return
        if name in self._earlier:
            cause = "was edited after viame-score wrote it"
        elif file.stat().st_mtime <= self._inherited_until:
            return
        else:
            cause = "was not written by viame-score"
        raise InputError(f"{file} {cause}. Write to another folder, or replace it with --force.")

    def _is_unedited(self, name: str) -> bool:
        file = self.path / name
        if name not in self._earlier or not file.is_file():
            return False
        # A manifest can be edited too, and must not reach outside its folder.
        is_inside = self.path.resolve() in file.resolve().parents
        return is_inside and _digest(file) == self._earlier[name].sha256

    def _load(self) -> tuple[dict[str, Written], float]:
        """The manifest's files, and the time up to which any other file counts as ours."""
        if not os.path.exists(self.path / MANIFEST):
            return {}, time.time() if _has_first_release_results(self.path) else 0
        try:
            content = json.loads((self.path / MANIFEST).read_bytes())
            files = {name: Written(*entry) for name, entry in content["files"].items()}
            return files, float(content["inherited_until"])
        except (OSError, ValueError, TypeError, KeyError, AttributeError):
            return {}, 0  # a damaged manifest vouches for nothing


def _has_first_release_results(folder: Path) -> bool:
    try:
        with (folder / "results.json").open("rb") as file:
            return bool(_FIRST_RELEASE.match(file.read(100)))
    except OSError:
        return False


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
