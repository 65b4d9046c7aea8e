"""Find KWANT's programs, and run them on all the sequences at once."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from viame_score.core.annotations import Rows
from viame_score.core.errors import InputError, quoted
from viame_score.core.settings import Settings
from viame_score.core.tally import Tally
from viame_score.formats import kw18
from viame_score.scorers.base import Context
from viame_score.scorers.kwant import RATES
from viame_score.scorers.stock import handover

DUMP = "roc.txt"
# Several times the slowest that the programs have been seen to run.
PATIENCE_SECONDS = 20.0
PATIENCE_SECONDS_PER_BOX = 0.01
_COMPLAINTS = ("ERROR", "Unparsed switch")
_PROGRESS = re.compile(r"[\W\d_TZ]*(INFO|DEBUG|TRACE)\b")  # which may follow a timestamp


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

    def failure(self, cause: str) -> ProgramFailure:
        is_needed = self.settings.engine != "auto"
        advice = "--engine builtin scores without it" if is_needed else "The built-in engine ran"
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


def jobs(tally: Tally, context: Context) -> Iterator[tuple[str, Rows, Rows]]:
    """The name, the true boxes and the computed boxes of all classes together, and then of each."""
    for label, *sides in handover.by_class(tally):
        truth, computed = (handover.as_rows(tally, boxes) for boxes in sides)
        yield context.names(tally)[label], truth, computed


def find(name: str, settings: Settings) -> Program | None:
    """Find a program in `--kwant-dir`, or else on PATH."""
    folder = settings.kwant_dir
    places = [os.path.abspath(Path(folder, below)) for below in ("", "bin")] if folder else []
    for file in (name, f"{name}.exe"):
        for candidate in [os.path.join(place, file) for place in places] or [file]:
            if found := shutil.which(candidate):
                return Program(Path(os.path.abspath(found)), settings)
    return None


# Run `score_tracks`, and read its HADWAV block.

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


def score_tracks(program: Program, truth: Rows, computed: Rows) -> dict[str, Any]:
    """Run `score_tracks`, and parse its block. A rate may be None."""
    options = ["--hadwav", "--disable-sanity-checks"]
    if program.settings.detection_mode:
        options.append("--detection-mode")
    options += _rate_options(program.settings, truth, computed)
    return _parse(program, program.run(options, truth, computed).stdout)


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
        except ValueError, OverflowError:
            raise program.failure(f"its output has no readable {label} line") from None
    return values


# Run `score_events`, and read its curve.

_OPTIONS = ["--gt-prefiltered", "--ct-prefiltered", "--kw19-hack", "--detection-mode"]
# The words on each line of the program's dump. The last looks like false alarms, but is per frame.
_FIELD_COUNT, _PD_FIELD, _FA_FIELD, _TRUTH_FIELD = 48, 7, 11, 43


def score_events(program: Program, truth: Rows, computed: Rows) -> pd.DataFrame:
    """Run `score_events`, for pd and fa at each distinct score, rising."""
    dump = program.run([*_OPTIONS, "--roc-dump", DUMP], truth, computed).dump
    lines = [line.split() for line in dump.splitlines() if line.strip()]
    if not lines:
        raise program.failure("it wrote no curve")
    due = len(np.unique(computed.confidence)) + 1  # the last line keeps nothing
    if len(lines) != due or any(len(line) != _FIELD_COUNT for line in lines):
        raise program.failure(f"its curve has {len(lines)} lines, where {due} whole ones were due")
    try:
        points = [(float(line[_PD_FIELD]), int(line[_FA_FIELD])) for line in lines[:-1]]
        seen = int(lines[-1][_TRUTH_FIELD])
    except ValueError:
        raise program.failure("its curve holds something that is not a number") from None
    if seen != len(truth):
        cause = f"it read {seen} of {len(truth)} true boxes"
        raise program.failure(f"its answer is implausible: {cause}")
    return pd.DataFrame(points, columns=["pd", "fa"])
