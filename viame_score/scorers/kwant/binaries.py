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

from viame_score.core.annotations import Rows
from viame_score.core.arrays import count_of
from viame_score.core.errors import InputError, quoted
from viame_score.core.results import Scores
from viame_score.core.settings import Settings
from viame_score.formats import kw18
from viame_score.scene.scene import Scene
from viame_score.scorers.base import split_groups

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
        """These scores as `results.json` holds them."""
        return {"engine": self.engine, **super().to_dict()}


class Output(NamedTuple):
    stdout: str
    dump: str


@dataclass(frozen=True)
class Program:
    path: Path
    iou_thresh: float

    def run(self, options: list[str], truth: Rows, computed: Rows) -> Output:
        """Run it with these `options` on the `truth` and the `computed` boxes, written as kw18."""
        command = [str(self.path), *options]
        command += ["--computed-tracks", "computed.kw18", "--truth-tracks", "truth.kw18"]
        if self.iou_thresh:
            command += ["--iou", repr(float(self.iou_thresh))]
        patience = PATIENCE_SECONDS + PATIENCE_SECONDS_PER_BOX * (len(truth) + len(computed))
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            try:
                Path(folder, "truth.kw18").write_bytes(kw18.table(truth))
                Path(folder, "computed.kw18").write_bytes(kw18.table(computed))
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
        """An error that names the program and the `cause`."""
        return InputError(f"{self.path} failed: {cause}. --engine builtin scores without it.")

    def _check_exit(self, done: subprocess.CompletedProcess[str]) -> None:
        said = [line for line in done.stderr.splitlines() if line.strip() and line[:4] != "INFO"]
        complaints = [line for line in said if any(word in line for word in _COMPLAINTS)]
        if done.returncode:
            ending = "crashed" if done.returncode < 0 else "exited"
            cause = f"it {ending} with code {done.returncode}"
            if said:
                cause += f", saying {quoted((complaints or said)[-1], 200)}"
            raise self.failure(cause)
        if complaints:
            raise self.failure(f"it said {quoted(complaints[0], 200)}")


def choose(name: str, ours: Scores, settings: Settings) -> tuple[Program | None, list[str]]:
    """The program of this `name` if the `settings` have it run, and any note about the choice.

    `ours` are the built-in engine's scores, whose sums tell how large the job is.
    """
    assert ours.sums is not None
    boxes = ours.sums["truth"].sum() + ours.sums["computed"].sum()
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


def jobs(scenes: Iterable[Scene]) -> Iterator[tuple[str, Rows, Rows]]:
    """Each group's true and computed boxes, renumbered so that no id or frame spans `scenes`."""
    truth: dict[str, list[Rows]] = defaultdict(list)
    computed: dict[str, list[Rows]] = defaultdict(list)
    first_frame, first_id = 0, 1
    for scene in scenes:
        track_count = 0
        for problem in scene.problems:
            sides = (
                (truth, problem.truth, scene.truth),
                (computed, problem.computed, scene.computed),
            )
            for parts, entries, layer in sides:
                rows = Rows.of(
                    entries.scene_box,
                    track=entries.track + first_id,
                    frame=entries.frame + first_frame,
                    corners=layer.boxes.corners[entries.scene_box],
                    confidence=entries.score,
                )
                for key, group_rows in split_groups(rows, entries.group, problem.groups).items():
                    parts[key].append(group_rows)
                track_count = max(track_count, count_of(entries.track))
        first_frame += len(scene.frames)
        first_id += track_count
    for key in truth:
        yield key, Rows.join(truth[key]), Rows.join(computed[key])


def agree(printed: float | None, exact: float | None) -> bool:
    """Whether a value that KWANT `printed`, to six digits, is the `exact` one."""
    return printed is not None and exact is not None and math.isclose(printed, exact, rel_tol=1e-5)


def _find(name: str, settings: Settings) -> Path | None:
    folder = settings.kwant_dir
    places = [os.path.abspath(Path(folder, below)) for below in ("", "bin")] if folder else []
    for file in (name, f"{name}.exe"):
        for candidate in [os.path.join(place, file) for place in places] or [file]:
            if found := shutil.which(candidate):
                return Path(os.path.abspath(found))
    return None
