"""Find KWANT's programs, and run them on all the sequences at once."""

import math
import os
import re
import shutil
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np

from viame_score.core.annotations import Rows
from viame_score.core.errors import InputError, quoted
from viame_score.core.names import EVERYTHING
from viame_score.core.results import Scores
from viame_score.core.settings import Settings
from viame_score.core.tally import Sums, Tally
from viame_score.formats import kw18
from viame_score.scene.scene import Scene
from viame_score.scorers.base import Context
from viame_score.scorers.stock import handover

# `auto` runs the programs only where they take under half a second. They try every pair of tracks,
# and every pair of boxes on a frame; go over the boxes for each score; and start for each class.
MOST_BOXES_FOR_AUTO, MOST_PAIRS_FOR_AUTO, MOST_RUNS_FOR_AUTO = 3_000, 10_000, 10
HIGHEST_SCORE = 1e6  # the last line of a curve is 0.001 above the highest score, which must show
DUMP = "roc.txt"
# Several times the slowest that the programs have been seen to run.
PATIENCE_SECONDS = 20.0
PATIENCE_SECONDS_PER_BOX = 0.01
PATIENCE_SECONDS_FOR_AUTO = 3.0
_COMPLAINTS = ("ERROR", "Unparsed switch")
_PROGRESS = re.compile(r"[\W\d_TZ]*(INFO|DEBUG|TRACE)\b")  # which may follow a timestamp


@dataclass(frozen=True, kw_only=True)
class KwantScores(Scores):
    engine: str = "builtin"  # or "kwant"

    def to_dict(self, by_sequence: bool = True) -> dict[str, Any]:
        return {"engine": self.engine, **super().to_dict(by_sequence)}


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
        """Run it on two sets of boxes, written as kw18."""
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
        is_needed = self.settings.engine != "auto"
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


def boxes_for(name: str, scene: Scene) -> dict[str, Sums]:
    """The tables to add to a tally, if the program of this name may be asked to confirm it."""
    settings, size = scene.settings, len(scene.overall.truth) + len(scene.overall.computed)
    may_confirm = settings.engine == "auto" and size < MOST_BOXES_FOR_AUTO and find(name, settings)
    return (
        handover.tables(scene, scene.problems) if settings.engine == "kwant" or may_confirm else {}
    )


def confirmed(
    ours: _Scores,
    name: str,
    context: Context,
    suits_auto: bool,
    check: Callable[[Program], _Scores],
) -> _Scores:
    """The built-in scores, once the program of this name has passed a check on them.

    `auto` runs it only on a job that `suits_auto`, takes no value from it and is not stopped by it.
    """
    settings = context.settings
    is_needed = settings.engine == "kwant"
    if is_needed and settings.match != "iou":
        raise InputError(f"--engine kwant cannot use --match {settings.match}; builtin can.")
    if settings.engine in ("builtin", "stock") or settings.match != "iou":
        return ours
    program = find(name, settings)
    missing = absence(name, settings)
    if is_needed and not program:
        raise InputError(f"{missing}. Give its folder with --kwant-dir, or use --engine builtin.")
    if not program and settings.kwant_dir:
        return replace(ours, notes=[f"{missing}, so the built-in engine ran."])
    if not program or not (is_needed or (suits_auto and not context.is_group)):
        return ours
    try:
        return replace(check(program), engine="kwant")
    except ProgramFailure as failure:
        if is_needed:
            raise
        return replace(ours, notes=[str(failure)])


def absence(name: str, settings: Settings) -> str:
    return f"KWANT's {name} is not in {settings.kwant_dir or 'any folder on PATH'}"


def is_small(tally: Tally, ours: Scores) -> bool:
    """Whether `auto` may give a job to the programs."""
    return (
        handover.TRUTH in tally.tables
        and ours.totals["truth"].sum() + ours.totals["computed"].sum() < MOST_BOXES_FOR_AUTO
        and len(ours.totals["label"]) <= MOST_RUNS_FOR_AUTO
        and handover.pairs_on_frames(tally) <= MOST_PAIRS_FOR_AUTO
    )


def jobs(tally: Tally, context: Context) -> Iterator[tuple[str, Rows, Rows]]:
    """The name, the true boxes and the computed boxes of all classes together, and then of each."""
    for label, *sides in handover.by_class(tally):
        truth, computed = (handover.as_rows(tally, boxes) for boxes in sides)
        yield context.names(tally)[label], truth, computed


def agree(printed: float | None, exact: float | None) -> bool:
    """Whether a value that KWANT printed, to six digits, is the exact one."""
    return printed is not None and exact is not None and math.isclose(printed, exact, rel_tol=1e-5)


def find(name: str, settings: Settings) -> Program | None:
    """Find a program in `--kwant-dir`, or else on PATH."""
    folder = settings.kwant_dir
    places = [os.path.abspath(Path(folder, below)) for below in ("", "bin")] if folder else []
    for file in (name, f"{name}.exe"):
        for candidate in [os.path.join(place, file) for place in places] or [file]:
            if found := shutil.which(candidate):
                return Program(Path(os.path.abspath(found)), settings)
    return None


# Run KWANT's `score_tracks`, read its HADWAV block, and check it against the built-in engine.

# The block's lines, and the keys of the values on each.
LINES = {
    "Detection-Pd": ("detection_pd",),
    "Detection-FA": ("detection_fa",),
    "Detection-PFA": ("detection_pfa",),
    "Frame-NFAR": ("frame_nfar",),
    "Track-Pd": ("track_pd",),
    "Track-FA": ("track_fa",),
    "Computed-track-PFA": ("computed_track_pfa",),
    "Track-NFAR": ("track_nfar",),
    "Avg track (continuity, purity )": ("track_continuity", "track_purity"),
    "Avg target (continuity, purity )": ("target_continuity", "target_purity"),
    "Track-frame-precision": ("track_frame_precision",),
}
RATES = ("frame_nfar", "track_nfar")
_AVERAGES = ("track_continuity", "track_purity", "target_continuity", "target_purity")


def score_tracks(program: Program, truth: Rows, computed: Rows) -> dict[str, Any]:
    """Run `score_tracks`, and parse its block. A rate may be None."""
    options = ["--hadwav", "--disable-sanity-checks"]
    if program.settings.detection_mode:
        options.append("--detection-mode")
    options += _rate_options(program.settings, truth, computed)
    return _parse(program, program.run(options, truth, computed).stdout)


def checked(program: Program, ours: KwantScores, tally: Tally, context: Context) -> KwantScores:
    """Have `score_tracks` confirm the built-in scores.

    It prints six digits, so ours stand. Only if it was asked for by name does an average of its
    own replace one that differs.
    """
    exact = {EVERYTHING: ours.overall, **ours.class_figures.nested()}
    notes, theirs = list(ours.notes), defaultdict[str, dict[str, Any]](dict)
    for name, truth, computed in jobs(tally, context):
        for key, value in score_tracks(program, truth, computed).items():
            if None not in (value, exact[name][key]) and not agree(value, exact[name][key]):
                box_count = max(len(truth), len(computed))
                notes.append(_difference(program, key, value, exact[name][key], box_count))
                theirs[name][key] = value
    return replace(
        ours.with_values(theirs if context.settings.engine == "kwant" else {}), notes=notes
    )


def _rate_options(settings: Settings, truth: Rows, computed: Rows) -> list[str]:
    """KWANT may filter boxes by the area, so it is told of one only if that holds them all."""
    if not settings.aoi_box:
        return []
    width, height, x, y = settings.aoi_box
    corners = np.concatenate([truth.corners, computed.corners])
    if (corners[:, :2] < (x, y)).any() or (corners[:, 2:] > (x + width, y + height)).any():
        return []
    if min(x, y) < 0:  # it cannot take a negative offset
        return []
    gsd, seconds = f"{settings.gsd:.17g}", f"{settings.duration:.17g}"
    return ["--aoi", f"{width}x{height}{x:+}{y:+}", "--gsd", gsd, "--norm-data-time", seconds]


def _parse(program: Program, output: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for label, keys in LINES.items():
        line = re.search(rf"^ *{re.escape(label)}: *(.*?)\s*$", output, re.MULTILINE)
        cells = line[1].split(",") if line else []
        try:
            for key, cell in zip(keys, cells, strict=True):
                if key in RATES and cell == "not computed":
                    values[key] = None
                else:
                    values[key] = int(float(cell)) if key.endswith("_fa") else float(cell)
        except (ValueError, OverflowError):
            raise program.failure(f"its output has no readable {label} line") from None
    return values


def _difference(program: Program, key: str, value: float, exact: float, box_count: int) -> str:
    """KWANT scores a file that it cannot read as empty, and exits 0; so its counts must be ours."""
    difference = f"{key} = {value}, where the boxes it was given make it {exact}"
    most = 1 if key.endswith("purity") else box_count
    if key not in _AVERAGES or not 0 <= value <= most:
        raise program.failure(f"its answer is implausible: {difference}")
    return f"{program.path.name} reports {difference} by the documented rules."
