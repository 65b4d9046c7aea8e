"""The HADWAV statistics of KWANT's `score_tracks`."""

import math
import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ...columns import Ints, dense, largest, lookup, marked
from ...names import ALL
from ...results import records
from ...scene.scene import Scene, Side, View
from ...settings import Settings
from ..base import Context, Scorer, add_up, sums_by_group
from . import binaries
from .binaries import KwantScores, or_zero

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
_RATES = ("frame_nfar", "track_nfar")


def tally(scene: Scene) -> pd.DataFrame:
    return sums_by_group(scene.views, _count)


def summarize(tallies: dict[str, pd.DataFrame], context: Context) -> KwantScores:
    sums = add_up(tallies, partial(formula, exposure=_exposure(context.settings)), context)
    boxes = sum(part.loc[ALL, ["truth", "computed"]].sum() for part in tallies.values())
    program, notes = binaries.choose("score_tracks", boxes, context.settings)
    # --duration is of all the sequences together, so one sequence has no rates.
    sequences = sums.sequences.assign(**dict.fromkeys(_RATES, np.nan))
    scores = KwantScores(
        overall=sums.overall, classes=sums.classes, sequences=sequences, notes=notes
    )
    return _from_binary(program, scores, context) if program else scores


def formula(sums: pd.DataFrame, exposure: float) -> pd.DataFrame:
    false_boxes = sums["computed"] - sums["computed_matched"]
    false_tracks = sums["computed_tracks"] - sums["computed_associated"]
    frames = sums["matched_frames"] + sums["false_frames"]
    return pd.DataFrame(
        {
            "detection_pd": or_zero(sums["truth_matched"], sums["truth"]),
            "detection_fa": false_boxes,
            "detection_pfa": or_zero(false_boxes, sums["computed"]),
            "frame_nfar": sums["false_frames"] / exposure,
            "track_pd": or_zero(sums["truth_associated"], sums["truth_tracks"]),
            "track_fa": false_tracks,
            "computed_track_pfa": or_zero(false_tracks, sums["computed_tracks"]),
            "track_nfar": false_tracks / exposure,
            "track_continuity": or_zero(sums["associations"], sums["computed_associated"]),
            "track_purity": or_zero(sums["computed_purity"], sums["computed_associated"]),
            "target_continuity": or_zero(sums["associations"], sums["truth_tracks"]),
            "target_purity": or_zero(sums["truth_purity"], sums["truth_tracks"]),
            "track_frame_precision": or_zero(sums["matched_frames"], frames),
        }
    )


def _exposure(settings: Settings) -> float:
    """Square kilometres times minutes; NaN unless the options give it."""
    if not (settings.area and settings.gsd and settings.duration):
        return math.nan
    width, height, _, _ = settings.area
    return width * height * settings.gsd**2 * settings.duration / (1e6 * 60)


def _count(view: View) -> dict[str, Any]:
    pairs, true, found = view.candidates, view.truth, view.computed
    true_track, found_track = true.track[pairs.truth], found.track[pairs.computed]
    association = dense(true_track, found_track)
    shared = np.bincount(association)

    def side(name: str, boxes: Side, matched: Ints, track: Ints) -> dict[str, Any]:
        lengths, group = boxes.track_lengths, boxes.track_groups
        best = largest(lookup(association, track), shared, len(lengths))
        return {
            name: view.total(boxes.group),
            f"{name}_matched": view.total(boxes.group[marked(matched, len(boxes))]),
            f"{name}_tracks": view.total(group),
            f"{name}_associated": view.total(group[best > 0]),
            f"{name}_purity": view.total(group, best / lengths),
        }

    moment = dense(found.frame, found.group)
    moment_group, is_matched = lookup(moment, found.group), marked(pairs.computed, len(found))
    return {
        **side("truth", true, pairs.truth, true_track),
        **side("computed", found, pairs.computed, found_track),
        "associations": view.total(lookup(association, true.group[pairs.truth])),
        "matched_frames": view.total(moment_group[marked(moment[is_matched], len(moment_group))]),
        "false_frames": view.total(moment_group[marked(moment[~is_matched], len(moment_group))]),
    }


def _from_binary(program: binaries.Program, expected: KwantScores, context: Context) -> KwantScores:
    settings = context.settings
    ours = {ALL: expected.overall} | dict(
        zip(expected.classes.index, records(expected.classes), strict=True)
    )
    answers, notes = {}, list(expected.notes)
    for key, truth, computed in binaries.problems(context.scenes()):
        name = ALL if key == ALL else context.shown[key]
        options = ["--hadwav", "--disable-sanity-checks"]
        options += ["--detection-mode"] * settings.detection_mode
        options += binaries.rate_options(settings, truth, computed)
        answer = _parse(program, program.run(options, truth, computed).stdout)
        answer |= {rate: ours[name][rate] for rate in _RATES if answer[rate] is None}
        notes += _check(program, answer, ours[name], max(len(truth), len(computed)))
        answers[name] = answer
    overall = answers.pop(ALL)
    classes = pd.DataFrame(list(answers.values()), list(answers), expected.classes.columns)
    classes = classes.reindex(expected.classes.index).astype(expected.classes.dtypes)
    return replace(expected, overall=overall, classes=classes, engine="kwant", notes=notes)


def _parse(program: binaries.Program, output: str) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for label, keys in LINES.items():
        found = re.search(rf"^ *{re.escape(label)}: *(.*?)\s*$", output, re.MULTILINE)
        try:
            for key, cell in zip(keys, found[1].split(",") if found else [], strict=True):
                number = None if key in _RATES and cell == "not computed" else float(cell)
                values[key] = int(float(cell)) if key.endswith("_fa") else number
        except (ValueError, OverflowError):
            raise program.failure(f"its output has no readable {label} line") from None
    return values


def _check(
    program: binaries.Program, answer: Mapping[str, Any], ours: Mapping[str, Any], boxes: int
) -> list[str]:
    """KWANT scores a file that it cannot read as empty, and exits 0; so its counts must be ours."""
    notes = []
    for key, value in answer.items():
        if value == ours[key] or binaries.agree(value, ours[key]):
            continue
        difference = f"{key} = {value}, where the boxes it was given make it {ours[key]}"
        if key not in _AVERAGES or not 0 <= value <= (1 if key.endswith("purity") else boxes):
            raise program.failure(f"its answer is implausible: {difference}")
        notes.append(f"{program.path.name} reports {difference} by the documented rules.")
    return notes


SCORER = Scorer("kwant", "tracks", tally, summarize, has_detection_mode=True)
