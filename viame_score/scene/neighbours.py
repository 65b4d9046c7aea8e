"""Find the boxes that touch, at a cost that follows the pairs found and not the pairs possible.

Each frame is cut into horizontal bands about two boxes high. Within a band, two boxes touch from
left to right when one starts inside the other, which a sort and a binary search can tell.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .. import limits
from ..columns import Columns, Floats, Ints, dense, ranges, run_starts

CHUNK = 200_000
# Near misses are examined and discarded, so a sequence may have many more of them than pairs.
NEAR_MISSES_PER_PAIR = 10


@dataclass(frozen=True)
class _Strips(Columns):
    """A box in one of the bands that it crosses."""

    row: Ints
    start: Floats  # its band and frame in the whole part, its left edge in the fraction
    stop: Floats
    top: Floats
    bottom: Floats
    is_first: Ints  # whether the box starts in this band


def touching(
    frame_a: Ints, box_a: Floats, frame_b: Ints, box_b: Floats, place: str
) -> tuple[Ints, Ints]:
    """The pairs of rows on one frame whose boxes overlap or touch, and perhaps a near miss."""
    found = [(np.zeros(0, np.int64), np.zeros(0, np.int64))]
    if len(box_a) and len(box_b):
        strips = _cut(np.concatenate([frame_a, frame_b]), np.concatenate([box_a, box_b]))
        a, b = strips[strips.row < len(box_a)], strips[strips.row >= len(box_a)]
        total = 0
        for i, j in _side_by_side(a, b, place):
            # Two boxes may share several bands; the pair counts where the lower one starts.
            real = (a.top[i] <= b.bottom[j]) & (b.top[j] <= a.bottom[i])
            real &= a.is_first[i] | b.is_first[j]
            found.append((a.row[i[real]], b.row[j[real]] - len(box_a)))
            total += int(real.sum())
            check_pair_count(total, place)
    key = np.sort(np.concatenate([i * len(box_b) + j for i, j in found]))
    return np.divmod(key, max(len(box_b), 1))


def on_one_frame(frame_a: Ints, frame_b: Ints, place: str) -> tuple[Ints, Ints]:
    """Every pair of rows on one frame. `frame_b` must be sorted."""
    first, stop = (np.searchsorted(frame_b, frame_a, side) for side in ("left", "right"))
    check_pair_count(int((stop - first).sum()), place)
    return ranges(first, stop - first)


def check_pair_count(count: int, place: str) -> None:
    advice = "Drop low scores with --threshold, tighten the matching rule or split the files."
    limits.enforce(count, limits.OVERLAPPING_PAIRS, "candidate pairs in a sequence", place, advice)


def _cut(frame: Ints, box: Floats) -> _Strips:
    left, top, right, bottom = box.T
    height = max(2 * float((bottom - top).mean()), 1e-3)
    first, last = (np.floor(edge / height).astype(np.int64) for edge in (top, bottom))
    row, band = ranges(first, last - first + 1)
    cell = dense(frame[row], band - band.min())
    origin = left.min()
    scale = 0.5 / max(right.max() - origin, 1e-3)
    start, stop = (cell + (edge[row] - origin) * scale for edge in (left, right))
    return _Strips(row, start, stop, top[row], bottom[row], band == first[row])[np.argsort(start)]


def _side_by_side(a: _Strips, b: _Strips, place: str) -> Iterator[tuple[Ints, Ints]]:
    b_from = np.searchsorted(b.start, a.start, "left")
    b_count = np.searchsorted(b.start, a.stop, "right") - b_from
    a_from = np.searchsorted(a.start, b.start, "right")
    a_count = np.searchsorted(a.start, b.stop, "right") - a_from
    check_pair_count((int(b_count.sum()) + int(a_count.sum())) // NEAR_MISSES_PER_PAIR, place)
    yield from _in_chunks(b_from, b_count)
    yield from ((i, j) for j, i in _in_chunks(a_from, a_count))


def _in_chunks(starts: Ints, counts: Ints) -> Iterator[tuple[Ints, Ints]]:
    cuts = np.flatnonzero(run_starts(np.cumsum(counts) // CHUNK))
    for begin, end in pairwise([*cuts, len(counts)]):
        owner, other = ranges(starts[begin:end], counts[begin:end])
        yield owner + begin, other
