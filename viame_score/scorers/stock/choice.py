"""Which stock scorer takes each mode, and whether it can take a job."""

from collections.abc import Callable, Iterable
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from viame_score.core import limits
from viame_score.core.arrays import group_codes, scatter
from viame_score.core.settings import Settings
from viame_score.core.tally import Sums, Tally, take
from viame_score.scene.scene import MatchProblem, Scene
from viame_score.scorers.kwant import as_asked
from viame_score.scorers.stock import handover, programs

# `auto` runs the programs only where they take under half a second. They try every pair of tracks,
# and every pair of boxes on a frame; go over the boxes for each score; and start for each class.
MOST_BOXES_FOR_AUTO, MOST_PAIRS_FOR_AUTO, MOST_RUNS_FOR_AUTO = 3_000, 10_000, 10


class Stock(NamedTuple):
    name: str
    problems: Callable[[Scene], Iterable[MatchProblem]]
    is_program: bool = False


STOCK = {
    "prc": Stock("pycocotools", lambda s: [p.whole or p for p in (s.overall, *s.bands())]),
    "mot": Stock("motmetrics", Scene.problems),
    "hota": Stock("trackeval", Scene.problems),
    "kwant": Stock("score_tracks", lambda scene: as_asked(scene).problems(), is_program=True),
    "roc": Stock("score_events", Scene.problems, is_program=True),
}


def is_wanted(mode: str, settings: Settings) -> bool:
    """Whether `--engine` asks for a mode's stock scorer."""
    if mode not in STOCK or settings.engine == "builtin":
        return False
    if settings.engine == "stock":
        return True
    if not STOCK[mode].is_program:
        return False
    if settings.engine == "kwant" or settings.kwant_dir:
        return True
    return programs.find(STOCK[mode].name, settings) is not None


def tables_for(mode: str, scene: Scene) -> dict[str, Sums]:
    """The boxes to add to a mode's tally, if its stock scorer may get them."""
    if not is_wanted(mode, scene.settings):
        return {}
    size = len(scene.overall.truth) + len(scene.overall.computed)
    if scene.settings.engine == "auto" and size >= MOST_BOXES_FOR_AUTO:
        return {}
    return handover.tables(scene, STOCK[mode].problems(scene))


def is_small(tally: Tally) -> bool:
    """Whether `auto` may give a job to KWANT's programs."""
    if handover.TRUTH not in tally.tables:
        return False
    labels = np.concatenate([tally[side]["label"] for side in handover.SIDES])
    return (
        len(labels) < MOST_BOXES_FOR_AUTO
        and len(np.unique(labels)) <= MOST_RUNS_FOR_AUTO
        and handover.pairs_on_frames(tally) <= MOST_PAIRS_FOR_AUTO
    )


def program_obstacle(mode: str, settings: Settings) -> str | None:
    """Why a mode's program cannot run, whatever the job."""
    if settings.match != "iou":
        return f"KWANT's programs cannot use --match {settings.match}"
    if not programs.find(STOCK[mode].name, settings):
        return f"KWANT's {STOCK[mode].name} is not in {settings.kwant_dir or 'any folder on PATH'}"
    return None


def trackeval_obstacle(settings: Settings) -> str | None:
    if not settings.matches_by_overlap:
        return f"TrackEval cannot use --match {settings.match}"
    if not find_spec("trackeval"):
        return 'TrackEval is not installed (pip install "viame-score[trackeval]")'
    return None


def obstacle(mode: str, tally: Tally, settings: Settings) -> str | None:
    """Why a mode's stock scorer cannot take a job, if it cannot."""
    stock = STOCK[mode]
    if stock.is_program and (cause := program_obstacle(mode, settings)):
        return cause
    if mode == "hota" and (cause := trackeval_obstacle(settings)):
        return cause
    if settings.engine != "stock":  # the limits are those of the libraries
        return None

    sides = [tally[side] for side in handover.SIDES]
    amounts = {
        "boxes": (sum(len(side["label"]) for side in sides), limits.STOCK_BOXES),
        "pairs of boxes on one frame": (handover.pairs_on_frames(tally), limits.STOCK_PAIRS),
    }
    if mode == "prc":
        cells = len(tally["all frames"]["name"]) * len(tally.classes)
        amounts["images times classes"] = cells, limits.STOCK_CELLS
    if mode in ("mot", "hota"):
        tracks = np.zeros(len(tally.sequences), np.int64)
        for side in sides:
            boxes = take(side, side["label"] == tally.all_label)
            sequence = scatter(group_codes(boxes["sequence"], boxes["track"]), boxes["sequence"])
            tracks += np.bincount(sequence, minlength=len(tracks))
        amounts["tracks in a sequence"] = int(tracks.max(initial=0)), limits.STOCK_TRACKS
    for what, (amount, limit) in amounts.items():
        if amount > limit:
            return f"{amount:,} {what} are over the limit of {limit:,} for {stock.name}"
    return None
