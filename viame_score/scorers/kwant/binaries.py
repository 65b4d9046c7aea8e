"""Find KWANT's programs, and run them on all the sequences at once."""

import math
import os
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ...annotations import Rows
from ...columns import count_of, split_by
from ...errors import InputError, quoted
from ...formats import kw18
from ...results import Scores
from ...scene.scene import Scene
from ...settings import Settings
from ..base import ratio

MOST_BOXES_FOR_AUTO = 20_000
DUMP = "roc.txt"
# Several times the slowest that the programs have been seen to run.
PATIENCE_SECONDS = 20.0
PATIENCE_SECONDS_PER_BOX = 0.01
_COMPLAINTS = ("ERROR", "Unparsed switch")


@dataclass(frozen=True, kw_only=True)
class KwantScores(Scores):
    engine: str = "builtin"  # or "kwant"

    def to_dict(self) -> dict[str, Any]:
        return {"engine": self.engine, **super().to_dict()}


class Output(NamedTuple):
    stdout: str
    dump: str


@dataclass(frozen=True)
class Program:
    path: Path
    iou_thresh: float

    def run(self, options: list[str], truth: Rows, computed: Rows) -> Output:
        command = [str(self.path), *options]
        command += ["--computed-tracks", "computed.kw18", "--truth-tracks", "truth.kw18"]
        command += ["--iou", repr(float(self.iou_thresh))] if self.iou_thresh else []
        patience = PATIENCE_SECONDS + PATIENCE_SECONDS_PER_BOX * (len(truth) + len(computed))
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            try:
                Path(folder, "truth.kw18").write_text(kw18.table(truth))
                Path(folder, "computed.kw18").write_text(kw18.table(computed))
                done = subprocess.run(
                    command,
                    cwd=folder,
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    errors="replace",
                    timeout=patience,
                )
            except subprocess.TimeoutExpired:
                raise self.failure(f"it timed out after {patience:.0f} s") from None
            except OSError as error:
                raise self.failure(f"it could not be run: {error.strerror}") from None
            self._check_exit(done)
            dump = Path(folder, DUMP)
            return Output(done.stdout, dump.read_text(errors="replace") if dump.exists() else "")

    def failure(self, cause: str) -> InputError:
        return InputError(f"{self.path} failed: {cause}. --engine builtin scores without it.")

    def _check_exit(self, done: subprocess.CompletedProcess[str]) -> None:
        said = [line for line in done.stderr.splitlines() if line.strip() and line[:4] != "INFO"]
        complaints = [line for line in said if any(word in line for word in _COMPLAINTS)]
        if done.returncode:
            ending = "crashed" if done.returncode < 0 else "exited"
            last_words = "".join(
                f", saying {quoted(line, 200)}" for line in (complaints or said)[-1:]
            )
            raise self.failure(f"it {ending} with code {done.returncode}{last_words}")
        if complaints:
            raise self.failure(f"it said {quoted(complaints[0], 200)}")


def choose(name: str, boxes: int, settings: Settings) -> tuple[Program | None, list[str]]:
    """The program, if it is to run, and any note about the choice."""
    if settings.engine == "builtin":
        return None, []
    if settings.match != "iou":
        if settings.engine == "kwant":
            raise InputError(f"--engine kwant cannot use --match {settings.match}; builtin can.")
        return None, []
    path = _find(name, settings)
    missing = f"KWANT's {name} is not in {settings.kwant_dir or 'any folder on PATH'}"
    if settings.engine == "kwant" and not path:
        raise InputError(f"{missing}. Give its folder with --kwant-dir, or use --engine builtin.")
    if not path:
        return None, [f"{missing}, so the built-in engine ran."] if settings.kwant_dir else []
    if settings.engine == "auto" and boxes >= MOST_BOXES_FOR_AUTO:
        return None, []
    return Program(path, settings.iou_thresh), []


def problems(scenes: Iterable[Scene]) -> Iterator[tuple[str, Rows, Rows]]:
    """Each group's truth and computed boxes, renumbered so that no id or frame spans sequences."""
    parts: dict[str, tuple[list[Rows], list[Rows]]] = defaultdict(lambda: ([], []))
    first_frame, first_id = 0, 1
    for scene in scenes:
        for view in scene.views:
            sides = (view.truth, scene.truth), (view.computed, scene.computed)
            for index, (side, layer) in enumerate(sides):
                rows = Rows.of(
                    side.box,
                    track=side.track + first_id,
                    frame=side.frame + first_frame,
                    box=layer.boxes.box[side.box],
                    confidence=side.score,
                )
                for key, own in zip(
                    view.groups, split_by(side.group, len(view.groups)), strict=True
                ):
                    parts[key][index].append(rows[own])
        first_frame += len(scene.frames)
        first_id += max(count_of(s.track) for v in scene.views for s in (v.truth, v.computed))
    return ((key, Rows.join(true), Rows.join(found)) for key, (true, found) in parts.items())


def rate_options(settings: Settings, truth: Rows, computed: Rows) -> list[str]:
    """KWANT may filter boxes by the area, so it is told of one only if that holds them all."""
    if not (settings.aoi and settings.area):
        return []
    width, height, x, y = settings.area
    boxes = np.concatenate([truth.box, computed.box])
    if not ((boxes[:, :2] >= (x, y)).all() and (boxes[:, 2:] <= (x + width, y + height)).all()):
        return []
    gsd, seconds = (f"{value:.17g}" for value in (settings.gsd, settings.duration))
    return ["--aoi", f"{width}x{height}{x:+}{y:+}", "--gsd", gsd, "--norm-data-time", seconds]


def agree(printed: float | None, exact: float | None) -> bool:
    """KWANT prints six significant digits."""
    return printed is not None and exact is not None and math.isclose(printed, exact, rel_tol=1e-5)


def or_zero(part: pd.Series, whole: pd.Series) -> pd.Series:
    return ratio(part, whole).fillna(0.0)


def _find(name: str, settings: Settings) -> Path | None:
    folder = settings.kwant_dir
    places = [os.path.abspath(Path(folder, below)) for below in ("", "bin")] if folder else []
    for file in (name, f"{name}.exe"):
        for candidate in [os.path.join(place, file) for place in places] or [file]:
            if found := shutil.which(candidate):
                return Path(os.path.abspath(found))
    return None
