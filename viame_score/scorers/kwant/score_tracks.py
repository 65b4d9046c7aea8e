"""Run KWANT's `score_tracks`, read its HADWAV block, and check it against the built-in engine."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from viame_score.core.annotations import Rows
from viame_score.core.names import ALL
from viame_score.core.results import nested
from viame_score.core.settings import Settings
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


def answer(program: Program, expected: KwantScores, context: Context) -> KwantScores:
    """What the `program` makes of the `context`'s scenes, whose built-in scores are `expected`."""
    settings = context.settings
    ours = {ALL: expected.overall, **nested(expected.classes)}
    answers, notes = {}, list(expected.notes)
    for key, truth, computed in binaries.jobs(context.scenes()):
        name = ALL if key == ALL else context.shown[key]
        options = ["--hadwav", "--disable-sanity-checks"]
        if settings.detection_mode:
            options.append("--detection-mode")
        options += _rate_options(settings, truth, computed)
        values = _parse(program, program.run(options, truth, computed).stdout)
        values |= {rate: ours[name][rate] for rate in RATES if values[rate] is None}
        notes += _check(program, values, ours[name], max(len(truth), len(computed)))
        answers[name] = values
    overall = answers.pop(ALL)
    classes = pd.DataFrame(list(answers.values()), list(answers), expected.classes.columns)
    classes = classes.reindex(expected.classes.index).astype(expected.classes.dtypes)
    return replace(expected, overall=overall, classes=classes, engine="kwant", notes=notes)


def _rate_options(settings: Settings, truth: Rows, computed: Rows) -> list[str]:
    """KWANT may filter boxes by the area, so it is told of one only if that holds them all."""
    if not settings.aoi_box:
        return []
    width, height, x, y = settings.aoi_box
    corners = np.concatenate([truth.corners, computed.corners])
    if (corners[:, :2] < (x, y)).any() or (corners[:, 2:] > (x + width, y + height)).any():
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


def _check(
    program: Program, values: Mapping[str, Any], ours: Mapping[str, Any], box_count: int
) -> list[str]:
    """KWANT scores a file that it cannot read as empty, and exits 0; so its counts must be ours."""
    notes = []
    for key, value in values.items():
        if value == ours[key] or binaries.agree(value, ours[key]):
            continue
        difference = f"{key} = {value}, where the boxes it was given make it {ours[key]}"
        most = 1 if key.endswith("purity") else box_count
        if key not in _AVERAGES or not 0 <= value <= most:
            raise program.failure(f"its answer is implausible: {difference}")
        notes.append(f"{program.path.name} reports {difference} by the documented rules.")
    return notes
