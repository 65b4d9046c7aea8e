"""Short ways to write input and run the product. Every test starts in an empty folder."""

import subprocess
import sys
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from viame_score import InputError, Settings, score
from viame_score.app import main
from viame_score.formats.document import Document

PROJECT = Path(__file__).resolve().parent.parent
DETECTIONS = PROJECT / "fixtures" / "detections.csv"
GROUNDTRUTH = PROJECT / "fixtures" / "groundtruth.csv"


def row(track=1, frame=0, x=0, pairs="cod,1", *, image="", box=None, confidence=1, length=-1):
    """A line of VIAME CSV; by default a 10-pixel square whose left edge is `x`."""
    corners = ",".join(map(str, box or (x, 0, x + 10, 10)))
    return f"{track},{image},{frame},{corners},{confidence},{length},{pairs}\n"


def write(name, content, encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else "".join(content).encode(encoding))
    return path


def read(name, content, format_name=None, encoding="utf-8", **document):
    """The one video in a file."""
    [file] = Document(write(name, content, encoding), **document).read(format_name)
    return file


def boxes(file):
    """Each row as (track, frame, corners, class scores), by track and frame."""
    scores = [{} for _ in range(len(file))]
    for index, name, value in zip(file.pairs.row, file.pairs.name, file.pairs.score, strict=True):
        scores[index][name.strip()] = value
    rows = file.rows
    corners = map(tuple, rows.corners.round(7).tolist())
    listed = zip(rows.track.tolist(), rows.frame.tolist(), corners, scores, strict=True)
    return sorted(listed, key=lambda box: box[:3])


def tags(file):
    """What the rows carry besides their classes, spelled as VIAME's tagged cells."""

    def spaced(values):
        return " ".join(f"{value:g}" for value in np.ravel(values))

    cells = []
    for outline in chain.from_iterable(file.outlines.by_row().values()):
        cells += [f"({'hole' if i else 'poly'}) {spaced(ring)}" for i, ring in enumerate(outline)]
    for name, point in zip(file.keypoints.name, file.keypoints.point, strict=True):
        cells.append(f"(kp) {name} {spaced(point)}")
    given = file.attributes
    for kind, name, value in zip(given.kind, given.name, given.value, strict=True):
        cells.append(" ".join(filter(None, [f"({kind})", name, value])))
    return cells


def results(mode, computed, truth, **settings):
    return score(write("c.csv", computed), write("t.csv", truth), mode, Settings(**settings))


def scores(mode, computed, truth, **settings):
    [only] = results(mode, computed, truth, **settings).methods[0].scores.values()
    return only


def outcome(computed, truth, **settings):
    """Hits, false alarms and misses."""
    overall = scores("prc", computed, truth, **settings).overall
    return overall["tp"], overall["fp"], overall["fn"]


def figures(method):
    """A method's dictionary without the account of its inputs."""
    point = {key: figures(method[key]) for key in method.keys() & {"operating_point"}}
    return {key: value for key, value in method.items() if key != "inputs"} | point


def refusal(call, *arguments, **keywords):
    with pytest.raises(InputError) as caught:
        call(*arguments, **keywords)
    return str(caught.value)


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def run_python(*words, **options):
    command = [sys.executable, *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def assert_includes(actual, expected):
    """Compare the expected keys only, taking None and NaN as the same."""
    found = {key: float("nan") if actual[key] is None else actual[key] for key in expected}
    wanted = {key: float("nan") if value is None else value for key, value in expected.items()}
    assert found == pytest.approx(wanted, nan_ok=True, abs=1e-9)
