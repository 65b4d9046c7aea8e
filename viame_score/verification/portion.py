"""Choose as much of a job as a stock scorer can take in some seconds. The choice is seeded."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from viame_score.core.arrays import Floats, count_of, smallest
from viame_score.scene.parts import on_frames
from viame_score.scene.scene import Scene

SEED = 0
MOST_BOXES = 30_000
MOST_PAIRS = 500_000  # of a true and a computed box on one frame, which the libraries all try
MOST_CELLS = 500_000  # images times classes, each of which pycocotools visits
MOST_TRACKS = 4_000  # motmetrics' IDF1 and KWANT compare every pair of them
MOST_SEQUENCES = 50
LEAST_FRAMES = 10  # with fewer, there is little tracking to check


class Portion(NamedTuple):
    scenes: dict[int, Scene]  # by the sequence's number
    is_whole: bool


def portion_of(numbers: Sequence[int], scene_of: Callable[[int], Scene]) -> Portion:
    """Take the sequences with these numbers in random order, until the allowance is spent.

    The one that does not fit gives a stretch of its frames. `scene_of` reads a sequence.
    """
    rng, chosen, allowance = np.random.default_rng(SEED), dict[int, Scene](), 1.0
    is_whole = len(numbers) <= MOST_SEQUENCES
    for number in (numbers[index] for index in rng.permutation(len(numbers))[:MOST_SEQUENCES]):
        scene = scene_of(number)
        cost = _cost_of_frames(scene)
        if cost.sum() > allowance:
            if allowance > 0.2:
                chosen[number] = _stretch(scene, cost, allowance, rng)
            is_whole = False
            break
        chosen[number] = scene
        allowance -= cost.sum()
    return Portion({number: chosen[number] for number in numbers if number in chosen}, is_whole)


def _cost_of_frames(scene: Scene) -> Floats:
    """Each frame's share of the allowance. A track is charged to its first frame."""
    size = len(scene.frames)
    problem = scene.by_class if scene.settings.per_class else scene.overall
    sides = problem.truth, problem.computed
    true, computed = (np.bincount(side.frame, minlength=size) for side in sides)
    boxes = np.bincount(scene.overall.computed.frame, minlength=size)
    costs = [(true + computed) / MOST_BOXES, true * boxes / MOST_PAIRS]
    costs.append(np.full(size, len(scene.classes) / MOST_CELLS))
    if scene.level == "tracks" or scene.settings.detection_mode:
        sides = scene.overall.truth, scene.overall.computed
        first = [smallest(side.track, side.frame, count_of(side.track), size) for side in sides]
        costs.append(np.bincount(np.concatenate(first), minlength=size) / MOST_TRACKS)
    return np.max(costs, axis=0)


def _stretch(scene: Scene, cost: Floats, allowance: float, rng: np.random.Generator) -> Scene:
    """Neighbouring frames that cost the `allowance`. If they would be too few, a strip of more."""
    spent = np.cumsum(cost)
    start = int(np.searchsorted(spent, rng.uniform(0, spent[-1] - allowance)))
    stop = int(np.searchsorted(spent, spent[start] - cost[start] + allowance, side="right"))
    if stop - start >= LEAST_FRAMES:
        return on_frames(scene, np.arange(start, stop))
    frames = np.arange(start, min(start + LEAST_FRAMES, len(cost)))
    sides = scene.truth.boxes, scene.computed.boxes
    lefts = np.concatenate([side.corners[np.isin(side.frame, frames), 0] for side in sides])
    # Pairs fall as the square of the strip's width.
    width = min(np.sqrt(allowance / cost[frames].sum()), MOST_TRACKS / max(len(lefts), 1))
    return on_frames(scene, frames, np.quantile(lefts, width) if width < 1 else np.inf)
