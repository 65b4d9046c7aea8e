"""Choose as much of a job as a stock scorer can take in some seconds. The choice is seeded."""

import numpy as np

from viame_score.core.arrays import Floats, count_of, run_starts, smallest
from viame_score.scene.scene import Scene, on_frames

SEED = 0
MOST_BOXES = 30_000
MOST_PAIRS = 500_000  # of a true and a computed box on one frame, which the libraries all try
MOST_CELLS = 500_000  # images times classes, each of which pycocotools visits
MOST_TRACKS = 4_000  # motmetrics' IDF1 and KWANT compare every pair of them
MOST_SEQUENCES = 50
LEAST_FRAMES = 10  # with fewer, there is little tracking to check


def part_for_stock(scene: Scene, allowance: float) -> Scene:
    """A batch's scene or, if that costs more than its share of the limits above, a part of it."""
    cost = _cost_of_frames(scene)
    return scene if cost.sum() <= allowance + 1e-9 else _stretch(scene, cost, allowance)


def _cost_of_frames(scene: Scene) -> Floats:
    """Each frame's share of the allowance. A track is charged to its first frame."""
    size = len(scene.frames)
    problem = scene.by_class if scene.settings.per_class else scene.overall
    sides = problem.truth, problem.computed
    true, computed = (np.bincount(side.frame, minlength=size) for side in sides)
    boxes = np.bincount(scene.overall.computed.frame, minlength=size)
    costs = [(true + computed) / MOST_BOXES, true * boxes / MOST_PAIRS]
    costs.append(np.full(size, len(scene.classes) / MOST_CELLS))
    costs.append(run_starts(scene.frames.sequence) / MOST_SEQUENCES)
    if scene.level == "tracks" or scene.settings.detection_mode:
        sides = scene.overall.truth, scene.overall.computed
        first = [smallest(side.track, side.frame, count_of(side.track), size) for side in sides]
        costs.append(np.bincount(np.concatenate(first), minlength=size) / MOST_TRACKS)
    return np.max(costs, axis=0)


def _stretch(scene: Scene, cost: Floats, allowance: float) -> Scene:
    """A run of frames that costs the allowance or, if those are too few, a strip of more."""
    spent, rng = np.cumsum(cost), np.random.default_rng(SEED)
    start = int(np.searchsorted(spent, rng.uniform(0, spent[-1] - allowance)))
    stop = int(np.searchsorted(spent, spent[start] - cost[start] + allowance, side="right"))
    if stop - start >= LEAST_FRAMES:
        return on_frames(scene, np.arange(start, stop))
    frames = np.arange(start, min(start + LEAST_FRAMES, len(cost)))
    sides = scene.truth.boxes, scene.computed.boxes
    lefts = np.concatenate([side.corners[np.isin(side.frame, frames), 0] for side in sides])
    # Pairs fall as the square of the strip's width.
    width = min(np.sqrt(allowance / cost[frames].sum()), MOST_TRACKS / max(len(lefts), 1))
    is_strip = width < 1 and len(lefts)
    return on_frames(scene, frames, np.quantile(lefts, width) if is_strip else np.inf)
