"""Find KWANT's programs, and run them on all the sequences at once."""

import math
import os
import re
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from viame_score.core.annotations import Rows
from viame_score.core.arrays import count_of
from viame_score.core.errors import InputError, quoted
from viame_score.core.results import Scores
from viame_score.core.settings import Settings
from viame_score.formats import kw18
from viame_score.scene.scene import Scene
from viame_score.scorers.base import split_groups

# `auto` runs the programs only where they take about a second. They compare every true track with
# every computed one, and they start once for each class.
MOST_BOXES_FOR_AUTO, MOST_PAIRS_FOR_AUTO, MOST_RUNS_FOR_AUTO = 20_000, 1_000_000, 30
HIGHEST_SCORE = 1e6  # the last line of a curve is 0.001 above the highest score, which must show
DUMP = "roc.txt"
# Several times the slowest that the programs have been seen to run.
PATIENCE_SECONDS = 20.0
PATIENCE_SECONDS_PER_BOX = 0.01
PATIENCE_SECONDS_FOR_AUTO = 10.0
_COMPLAINTS = ("ERROR", "Unparsed switch")
_PROGRESS = re.compile(r"[\W\d_TZ]*(INFO|DEBUG|TRACE)\b")  # which may follow a timestamp


@dataclass(frozen=True, kw_only=True)
class KwantScores(Scores):
    engine: str = "builtin"  # or "kwant"

    def to_dict(self) -> dict[str, Any]:
        """These scores as `results.json` holds them."""
        return {"engine": self.engine, **super().to_dict()}


_Scores = TypeVar("_Scores", bound=KwantScores)


class ProgramFailure(InputError):
    """One of KWANT's programs gave no answer, or one that cannot be right."""


class Output(NamedTuple):
    stdout: str
    dump: str


@dataclass(frozen=True)
class Program:
    path: Path
    settings: Settings

    def run(self, options: list[str], truth: Rows, computed: Rows) -> Output:
        """Run it with these `options` on the `truth` and the `computed` boxes, written as kw18."""
        command = [str(self.path), *options]
        command += ["--computed-tracks", "computed.kw18", "--truth-tracks", "truth.kw18"]
        if self.settings.iou_thresh:
            command += ["--iou", repr(float(self.settings.iou_thresh))]
        patience = PATIENCE_SECONDS + PATIENCE_SECONDS_PER_BOX * (len(truth) + len(computed))
        if self.settings.engine == "auto":
            patience = min(patience, PATIENCE_SECONDS_FOR_AUTO)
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

    def failure(self, cause: str) -> "ProgramFailure":
        """An error that names the program and the `cause`."""
        is_needed = self.settings.engine == "kwant"
        advice = "--engine builtin scores without it" if is_needed else "Its answer is not used"
        return ProgramFailure(f"{self.path} failed: {cause}. {advice}.")

    def _check_exit(self, done: subprocess.CompletedProcess[str]) -> None:
        lines = filter(str.strip, done.stderr.splitlines())
        said = [line for line in lines if not _PROGRESS.match(line)]
        complaints = [line for line in said if any(word in line for word in _COMPLAINTS)]
        if done.returncode:
            ending = "crashed" if done.returncode < 0 else "exited"
            cause = f"it {ending} with code {done.returncode}"
            if said:
                cause += f", saying {quoted((complaints or said)[-1], 200)}"
            raise self.failure(cause)
        if complaints:
            raise self.failure(f"it said {quoted(complaints[0], 200)}")


def confirmed(
    ours: _Scores,
    name: str,
    settings: Settings,
    suits_auto: bool,
    check: Callable[[Program], _Scores],
) -> _Scores:
    """`ours`, the built-in scores, once the program of this `name` has passed a `check` on them.

    The `settings` say whether it runs. `auto` runs it only on a job that `suits_auto`, and then
    takes no value from it and is not stopped by it.
    """
    is_needed = settings.engine == "kwant"
    if is_needed and settings.match != "iou":
        raise InputError(f"--engine kwant cannot use --match {settings.match}; builtin can.")
    if settings.engine == "builtin" or settings.match != "iou":
        return ours
    program = find(name, settings)
    missing = f"KWANT's {name} is not in {settings.kwant_dir or 'any folder on PATH'}"
    if is_needed and not program:
        raise InputError(f"{missing}. Give its folder with --kwant-dir, or use --engine builtin.")
    if not program and settings.kwant_dir:
        return replace(ours, notes=[f"{missing}, so the built-in engine ran."])
    if not program or not (is_needed or suits_auto):
        return ours
    try:
        return replace(check(program), engine="kwant")
    except ProgramFailure as failure:
        if is_needed:
            raise
        return replace(ours, notes=[str(failure)])


def is_small(ours: Scores, true_tracks: str, computed_tracks: str) -> bool:
    """Whether `auto` may give the programs a job, by the sums of `ours`, the built-in scores.

    `true_tracks` and `computed_tracks` name the sums that a program takes for its tracks.
    """
    assert ours.sums is not None
    total = {name: int(column.sum()) for name, column in ours.sums.columns.items()}
    return (
        total["truth"] + total["computed"] < MOST_BOXES_FOR_AUTO
        and total[true_tracks] * total[computed_tracks] <= MOST_PAIRS_FOR_AUTO
        and len(ours.classes) < MOST_RUNS_FOR_AUTO
    )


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


def find(name: str, settings: Settings) -> Program | None:
    """The program of this `name`, if it is where the `settings` say or on PATH."""
    folder = settings.kwant_dir
    places = [os.path.abspath(Path(folder, below)) for below in ("", "bin")] if folder else []
    for file in (name, f"{name}.exe"):
        for candidate in [os.path.join(place, file) for place in places] or [file]:
            if found := shutil.which(candidate):
                return Program(Path(os.path.abspath(found)), settings)
    return None
