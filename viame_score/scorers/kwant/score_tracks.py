"""Run KWANT's `score_tracks`, read its HADWAV block, and check it against the built-in engine."""

import re
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from viame_score.core.annotations import Rows
from viame_score.core.names import EVERYTHING
from viame_score.core.settings import Settings
from viame_score.core.tally import Tally
from viame_score.scorers.base import Context
from viame_score.scorers.kwant import binaries
from viame_score.scorers.kwant.binaries import KwantScores, Program
from viame_score.scorers.kwant.formulas import RATES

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
_AVERAGES = ("track_continuity", "track_purity", "target_continuity", "target_purity")


def answer(program: Program, truth: Rows, computed: Rows) -> dict[str, Any]:
    """What the `program` prints for the `truth` and the `computed` boxes. A rate may be None."""
    options = ["--hadwav", "--disable-sanity-checks"]
    if program.settings.detection_mode:
        options.append("--detection-mode")
    options += _rate_options(program.settings, truth, computed)
    return _parse(program, program.run(options, truth, computed).stdout)


def checked(program: Program, ours: KwantScores, tally: Tally, context: Context) -> KwantScores:
    """`ours`, the built-in scores, once the `program` has agreed on the tally's boxes.

    It prints six digits, so ours stand. Only if it was asked for by name does an average of its
    own replace one that differs.
    """
    exact = {EVERYTHING: ours.overall, **ours.class_figures.nested()}
    notes, theirs = list(ours.notes), defaultdict[str, dict[str, Any]](dict)
    for name, truth, computed in binaries.jobs(tally, context):
        for key, value in answer(program, truth, computed).items():
            if None not in (value, exact[name][key]) and not binaries.agree(
                value, exact[name][key]
            ):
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
