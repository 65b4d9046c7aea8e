"""Count the tracks that cross a line, as at a fishway or in a sonar beam."""

from functools import partial

import numpy as np

from viame_score.core.arrays import Array, Floats, Ints, count_of, largest, smallest
from viame_score.core.metrics import COUNT, FACT, LOW, RATIO, Metrics
from viame_score.core.tally import Sums, ratio
from viame_score.scene.geometry.areas import centres
from viame_score.scene.geometry.overlaps import Layer
from viame_score.scene.problem import Entries

METRICS = Metrics()
DIRECTIONS = {"right": "greater", "left": "lesser"}


def _total(key: str, sums: Sums) -> Array:
    return sums[key]


for _direction, _way in DIRECTIONS.items():
    for _side, _word in (("truth", "True"), ("computed", "Computed")):
        _key, _meaning = f"{_side}_{_direction}", f"tracks that cross towards {_way} x, or y"
        METRICS.formula(f"{_word} {_direction}", COUNT, FACT, _meaning, key=_key)(
            partial(_total, _key)
        )


@METRICS.formula("Passage error", RATIO, LOW, "passages miscounted for each true one")
def passage_nmae(sums: Sums) -> Array:
    return ratio(sums["passage_distance"], sums["truth_right"] + sums["truth_left"])


METRICS.describe("miscounted", "Miscounted", COUNT, LOW, "passages too many or too few, either way")


def crossings(layer: Layer, entries: Entries, line: tuple[float, ...]) -> dict[str, Ints]:
    """For each direction, the last of the `entries` of each track that crosses the `line` so."""
    side = side_of(centres(layer.boxes.corners[entries.scene_box]), line)
    order, tracks = np.arange(len(entries)), count_of(entries.track)
    first = smallest(entries.track, order, tracks, ceiling=len(order))
    last = largest(entries.track, order, tracks)
    change = side[last] - side[first]
    return {"right": last[change == 2], "left": last[change == -2]}


def side_of(points: Floats, line: tuple[float, ...]) -> Floats:
    """1 for the `points` to the right of a `line`, -1 for those to its left, and 0 on it.

    Right is towards greater x, or towards greater y if the line is nearer level than upright.

    >>> side_of(np.array([[60, 5], [40, 5]]), (50, 9, 50, 0))
    array([ 1, -1])
    """
    x1, y1, x2, y2 = line
    across = np.array([y2 - y1, x1 - x2])
    across = across * np.sign(across[np.abs(across).argmax()])
    return np.sign((points - (x1, y1)) @ across)
