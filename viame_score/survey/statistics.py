"""The ways of counting. Each gives a unit's count, and how that grows as the threshold falls.

Two fish of one class are in a video of four frames. Track 0 is on frames 0 and 1, and track 1 is
on frame 1, where the reader counted one fish:

>>> fish = Animals(
...     cell=np.zeros(3, int), place=np.array([0, 1, 1]), track=np.array([0, 0, 1]),
...     way=np.zeros(3, int), count=np.ones(3), score=np.array([0.9, 0.8, 0.4]),
...     frames=np.full(3, 4),
... )
>>> [statistic.count(fish, 1).item() for statistic in (MAXN, INDIVIDUALS, MEAN)]
[2.0, 2.0, 0.75]

MaxN's first box mends the error, its second changes nothing, and its third makes an error again:

>>> MAXN.steps(fish, true=np.ones(3)).adds[:, ERROR]
array([-1,  0,  1], dtype=int8)
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from viame_score.core.arrays import (
    Array,
    Columns,
    Floats,
    Ints,
    Mask,
    best_rows,
    count_of,
    group_codes,
    largest,
    marked,
    rank_in_run,
    scatter,
    smallest,
    total_of,
)
from viame_score.core.choices import Survey
from viame_score.core.settings import Settings
from viame_score.core.steps import Steps

# The columns of a count's steps: what a box adds to the error, to the count, and to the number of
# units in which its class occurs.
ERROR, TOTAL, OCCURRENCE = range(3)


@dataclass(frozen=True)
class Animals(Columns):
    """One side's animals: a row for each box, or for each count in a reader's table."""

    cell: Ints  # a number for its class in its video
    place: Ints  # a number for its class on its frame
    track: Ints
    way: Ints  # 1 or -1 on one row of a track that passes right or left; otherwise 0
    count: Floats  # 1 for a box
    score: Floats
    frames: Floats  # that its count is spread over: those read, or 1 if it is of the whole video


@dataclass(frozen=True)
class Statistic:
    name: str  # as `results.json` has it
    column: str  # as in `truth_maxn`
    label: str
    total: str  # what its sum over the units is called
    count: Callable[[Animals, int], Floats]  # by cell, given how many cells there are
    steps: Callable[..., Steps]  # of some boxes, given the `true` count that each is held against
    prefix: str = ""  # of its sums, and of the keys of its errors
    unit: str = "video"
    things: str = "animals"
    is_whole: bool = True

    @property
    def a_unit(self) -> str:
        return "an image" if self.unit == "image" else "a video"

    def key(self, name: str) -> str:
        """The key of one of its errors.

        >>> BY_IMAGE.key("mae"), MEAN.key("mae")
        ('frame_mae', 'mae')
        """
        return self.prefix + name

    def show(self, amount: float) -> str:
        return format(amount, ",.0f" if self.is_whole else ",.2f")


def _steps(boxes: Animals, before: Array, adds: Array, true: Array, is_first: Mask) -> Steps:
    """Each box raises a count, which its betters have brought to `before`."""
    error = np.abs(before + adds - true) - np.abs(before - true)
    return Steps.of(boxes.score, error, adds, is_first)


def _rank(boxes: Animals, within: Ints) -> Ints:
    """How many better boxes each has, among those with the same code."""
    order = np.lexsort((-boxes.score, within))
    return scatter(order, rank_in_run(within[order]))


def _is_best(boxes: Animals, within: Ints) -> Mask:
    best = best_rows(within, boxes.score, count_of(within))
    return marked(best[best >= 0], len(boxes))


def _total(animals: Animals, size: int) -> Floats:
    return total_of(animals.cell, animals.count, size)


def _image_steps(boxes: Animals, true: Array) -> Steps:
    rank = _rank(boxes, boxes.place)
    return _steps(boxes, rank, np.ones(len(boxes), int), true, rank == 0)


def _maxn(animals: Animals, size: int) -> Floats:
    on_frame = np.bincount(animals.place, animals.count).astype(float)
    return largest(animals.cell, on_frame[animals.place], size)


def _maxn_steps(boxes: Animals, true: Array) -> Steps:
    """MaxN reaches k at the best score that is kth best on any frame."""
    rank = _rank(boxes, boxes.place)
    raises = _is_best(boxes, group_codes(boxes.cell, rank))
    return _steps(boxes, rank, raises, true, raises & (rank == 0))


def _individuals(animals: Animals, size: int) -> Floats:
    return _total(animals[_is_best(animals, animals.track)], size)


def _individual_steps(boxes: Animals, true: Array) -> Steps:
    """A track counts as soon as its best box does."""
    leads = _is_best(boxes, boxes.track)
    rank = _rank(boxes, 2 * boxes.cell + leads)
    return _steps(boxes, rank, leads, true, leads & (rank == 0))


def _mean(animals: Animals, size: int) -> Floats:
    return _total(animals, size) / scatter(animals.cell, animals.frames, size, fill=1)


def _mean_steps(boxes: Animals, true: Array) -> Steps:
    rank = _rank(boxes, boxes.cell)
    return _steps(boxes, rank / boxes.frames, 1 / boxes.frames, true, rank == 0)


def _net_passage(animals: Animals, size: int) -> Floats:
    return total_of(animals.cell, animals.count * animals.way, size)


def _passage_steps(boxes: Animals, true: Array) -> Steps:
    """The error is of each direction by itself, and the count is of both."""
    passes = boxes.way != 0
    rank = _rank(boxes, 3 * boxes.cell + boxes.way + 1)
    is_first = passes & _is_best(boxes, 2 * boxes.cell + passes)
    error = _steps(boxes, rank, passes, true, is_first).adds[:, ERROR]
    return Steps.of(boxes.score, error, boxes.way, is_first)


BY_IMAGE = Statistic(
    "image", "count", "Count", "count", _total, _image_steps, prefix="frame_", unit="image"
)
MAXN = Statistic("maxn", "maxn", "MaxN", "sum of MaxN", _maxn, _maxn_steps)
INDIVIDUALS = Statistic(
    "individuals", "tracks", "Individuals", "number of individuals", _individuals, _individual_steps
)
MEAN = Statistic(
    "mean", "mean", "MeanCount", "sum of MeanCount", _mean, _mean_steps, is_whole=False
)
PASSAGE = Statistic(
    "passage",
    "net",
    "Net passage",
    "net passage to the right",
    _net_passage,
    _passage_steps,
    prefix="passage_",
    things="passages",
)
OF_VIDEO = {statistic.name: statistic for statistic in (MAXN, INDIVIDUALS, MEAN)}


def chosen(settings: Settings, survey: Survey) -> Statistic:
    if settings.line:
        return PASSAGE
    return BY_IMAGE if survey == "stills" else by_video(settings)


def by_video(settings: Settings) -> Statistic:
    """The statistic of the keys without a prefix, such as `mae`, whichever is `chosen`."""
    return OF_VIDEO[settings.statistic or "maxn"]


def crossings(centres: Floats, track: Ints, line: tuple[float, ...]) -> Ints:
    """The direction at the last box of each track that crosses the line, and 0 at all others."""
    side, order, tracks = side_of(centres, line), np.arange(len(track)), count_of(track)
    first, last = smallest(track, order, tracks, len(order)), largest(track, order, tracks)
    way = np.trunc((side[last] - side[first]) / 2).astype(np.int64)  # one that ends on it has none
    return scatter(last, way, len(track))


def side_of(points: Floats, line: tuple[float, ...]) -> Floats:
    """1 for points to the right of a line, -1 for those to its left, and 0 on it.

    Right is towards greater x, or towards greater y if the line is nearer level than upright.

    >>> side_of(np.array([[60, 5], [40, 5]]), (50, 9, 50, 0))
    array([ 1, -1])
    """
    x1, y1, x2, y2 = line
    across = np.array([y2 - y1, x1 - x2])
    across = across * np.sign(across[np.abs(across).argmax()])
    return np.sign((points - (x1, y1)) @ across)
