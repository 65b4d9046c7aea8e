"""Synthetic scenes, and what KWANT's real binaries wrote for them."""

from pathlib import Path

import pytest

from tests.helpers import PROJECT, run
from viame_score import Settings, score

FOLDER = PROJECT / "fixtures" / "kwant"
OPTIONS = {
    "iou50": "",
    "any": "--iou-thresh 0",
    "detection_iou50": "--detection-mode",
    "nfar": "--iou-thresh 0 --aoi 1000x1000+0+0 --gsd 0.5 --duration 30",
}


def each(pattern):
    paths = sorted(FOLDER.glob(pattern))
    return pytest.mark.parametrize(
        "recording", paths, ids=[f"{p.parent.name}-{p.stem}" for p in paths]
    )


def arguments(recording, suffix=".csv"):
    """Those of the run that was recorded."""
    files = (recording.with_name(name + suffix) for name in ("computed", "truth"))
    return [*files, "--aux-confidence", *OPTIONS[recording.stem.split("_", 1)[1]].split()]


def assert_block_repeats(recording, *options, suffix=".csv"):
    done = run("kwant", *arguments(recording, suffix), *options, "-o", "out")
    assert done.exit_code == 0, done.stderr
    assert Path("out/kwant.txt").read_bytes() == recording.read_bytes()
    return done


def assert_curve_repeats(recording, **settings):
    gate = 0.5 if recording.stem.endswith("iou50") else 0
    chosen = Settings(aux_confidence=True, iou_thresh=gate, **settings)
    roc = score(*arguments(recording)[:2], "roc", chosen).methods[0]["roc"]
    lines = [line.split() for line in recording.read_text().splitlines()[:-1]]
    ours = [(f"{t:e}", f"{pd:e}", f"{fa:.0f}") for t, pd, fa in roc.curves["(all)"].to_numpy()]
    assert ours == [(fields[3], fields[7], fields[11]) for fields in lines]
    return roc
