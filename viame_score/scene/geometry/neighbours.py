"""Find the boxes that touch, at a cost that follows the pairs found and not the pairs possible.

Each frame is cut into horizontal bands about two boxes high, and a box becomes a *strip* in each
band that it crosses. All the bands of all the frames are then laid end to end along one line. Two
strips meet on that line when one starts inside the other, which a sort and a binary search tell.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from viame_score.core import limits
from viame_score.core.arrays import Columns, Floats, Ints, Mask, group_codes, ranges, run_starts
from viame_score.core.limits import Limited

CHUNK = 200_000
# Near misses are examined and discarded, so a sequence may have many more of them than pairs.
NEAR_MISSES_PER_PAIR = 10
_LEAST_SIZE = 1e-3  # keeps a scene of points from dividing by zero


@dataclass(frozen=True)
class _Strips(Columns):
    """Sorted by `start`."""

    row: Ints  # of its box
    start: Floats  # where its left and right edges fall on the line
    stop: Floats
    top: Floats  # of its box
    bottom: Floats
    is_topmost: Mask  # whether it is its box's first strip


def touching(
    frame_a: Ints, corners_a: Floats, frame_b: Ints, corners_b: Floats, job: Limited
) -> tuple[Ints, Ints]:
    """The pairs of boxes on one frame that overlap or touch, and perhaps a near miss.

    Two sets of boxes, a and b, are each given by their frames and corners. Returns each pair's
    row in a and its row in b, sorted. The `job` is refused if there are too many pairs.

    >>> a = np.array([[0.0, 0, 10, 10], [50, 0, 60, 10]])
    >>> b = np.array([[55.0, 5, 70, 20], [0, 0, 10, 10]])
    >>> touching(np.array([0, 0]), a, np.array([0, 1]), b, Limited("a.csv"))
    (array([1]), array([0]))
    """
    count_a, count_b = len(corners_a), len(corners_b)
    if not (count_a and count_b):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    strips = _cut(np.concatenate([frame_a, frame_b]), np.concatenate([corners_a, corners_b]))
    a, b = strips[strips.row < count_a], strips[strips.row >= count_a]

    keys, total = [], 0
    for i, j in _meeting(a, b, job):
        touches = (a.top[i] <= b.bottom[j]) & (b.top[j] <= a.bottom[i])
        # Two boxes may share several bands. The pair counts once, in the first that they share.
        touches &= a.is_topmost[i] | b.is_topmost[j]
        row_a, row_b = a.row[i[touches]], b.row[j[touches]] - count_a
        keys.append(row_a * count_b + row_b)  # one number for a pair sorts faster than two
        total += len(row_a)
        check_pair_count(total, job)
    return np.divmod(np.sort(np.concatenate(keys)), count_b)


def on_one_frame(frame_a: Ints, frame_b: Ints, job: Limited) -> tuple[Ints, Ints]:
    """Every pair of rows on one frame. The second side must be sorted.

    >>> on_one_frame(np.array([3, 5]), np.array([4, 5, 5]), Limited("a.csv"))
    (array([1, 1]), array([1, 2]))
    """
    first = np.searchsorted(frame_b, frame_a, "left")
    count = np.searchsorted(frame_b, frame_a, "right") - first
    check_pair_count(int(count.sum()), job)
    return ranges(first, count)


def check_pair_count(count: int, job: Limited) -> None:
    job.enforce(count, limits.OVERLAPPING_PAIRS, "candidate pairs in a sequence")


def _cut(frame: Ints, corners: Floats) -> _Strips:
    """Cut boxes into strips, and place those on the line.

    Each band that is in use gets a slot, a whole number. A strip's place is its slot, plus its x
    squeezed into 0 to 0.5, so that strips of different bands or frames can never meet. Here the
    bands are 20 high, and the second box crosses two:

    >>> strips = _cut(np.array([0, 0]), np.array([[0.0, 0, 20, 10], [10, 15, 100, 25]]))
    >>> strips.row, strips.start, strips.stop
    (array([0, 1, 1]), array([0.  , 0.05, 1.05]), array([0.1, 0.5, 1.5]))
    """
    left, top, right, bottom = corners.T
    band_height = max(2 * float((bottom - top).mean()), _LEAST_SIZE)
    first_band = np.floor(top / band_height).astype(np.int64)
    last_band = np.floor(bottom / band_height).astype(np.int64)
    row, band = ranges(first_band, last_band - first_band + 1)

    slot = group_codes(frame[row], band - band.min())
    leftmost = left.min()
    squeeze = 0.5 / max(right.max() - leftmost, _LEAST_SIZE)
    start = slot + (left[row] - leftmost) * squeeze
    stop = slot + (right[row] - leftmost) * squeeze
    strips = _Strips(row, start, stop, top[row], bottom[row], band == first_band[row])
    return strips[np.argsort(start)]


def _meeting(a: _Strips, b: _Strips, job: Limited) -> Iterator[tuple[Ints, Ints]]:
    """The pairs of strips that meet on the line, a chunk at a time."""
    # First the b that start inside each a, then the reverse. Equal starts fall to the first.
    first_b = np.searchsorted(b.start, a.start, "left")
    count_b = np.searchsorted(b.start, a.stop, "right") - first_b
    first_a = np.searchsorted(a.start, b.start, "right")
    count_a = np.searchsorted(a.start, b.stop, "right") - first_a
    check_pair_count((int(count_b.sum()) + int(count_a.sum())) // NEAR_MISSES_PER_PAIR, job)
    yield from _ranges_in_chunks(first_b, count_b)
    for j, i in _ranges_in_chunks(first_a, count_a):
        yield i, j


def _ranges_in_chunks(starts: Ints, lengths: Ints) -> Iterator[tuple[Ints, Ints]]:
    """What `ranges` gives, in pieces that keep memory small."""
    cuts = np.flatnonzero(run_starts(np.cumsum(lengths) // CHUNK))
    for begin, end in pairwise([*cuts, len(lengths)]):
        owner, value = ranges(starts[begin:end], lengths[begin:end])
        yield owner + begin, value
