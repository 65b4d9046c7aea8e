"""The array idioms that the package leans on.

A *code* is a small whole number, from 0, that stands for a group or indexes another array.
A *run* is a stretch of neighbouring rows with equal keys.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Array = NDArray[Any]
Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Texts = NDArray[np.object_]  # of Python's strings

# A lookup table beats sorting or searching while it has at most so many slots for each row.
_SLOTS_PER_ROW = 16


def texts(values: Iterable[str]) -> Texts:
    """An array of Python strings, which unlike NumPy's own are never cut or padded.

    >>> texts(["cod", "hake"])
    array(['cod', 'hake'], dtype=object)
    """
    return np.fromiter(values, dtype=object)


def distinct(values: Texts, *, sort: bool = False) -> tuple[Ints, list[str]]:
    """Factorize strings into codes and their distinct values.

    They come in order of first appearance, unless `sort`.

    >>> distinct(texts(["hake", "cod", "hake"]))
    (array([0, 1, 0]), ['hake', 'cod'])
    """
    codes, uniques = pd.factorize(values, size_hint=1024)  # else it makes room for all to differ
    strings = uniques.tolist()
    if not sort:
        return codes, strings
    order = sorted(range(len(strings)), key=strings.__getitem__)  # faster than pandas' own
    return np.argsort(order).astype(np.int64)[codes], uniques[order].tolist()


def group_codes(*keys: Ints) -> Ints:
    """Number the distinct combinations of integer keys from 0, in sorted order.

    >>> group_codes(np.array([70, 5, 70]))
    array([1, 0, 1])
    >>> group_codes(np.array([70, 5, 70]), np.array([2, 9, 1]))
    array([2, 0, 1])
    """
    codes = _ranks(keys[0])
    for key in keys[1:]:
        minor = _ranks(key)
        codes = _ranks(codes * count_of(minor) + minor)
    return codes


def _ranks(key: Ints) -> Ints:
    if len(key) and key.min() >= 0 and key.max() < _SLOTS_PER_ROW * len(key):
        used = np.flatnonzero(marked(key, count_of(key)))
        rank = np.empty(used[-1] + 1, np.int64)
        rank[used] = np.arange(len(used))
        return rank[key]
    return np.unique(key, return_inverse=True)[1]


def distinct_points(points: Floats) -> tuple[Floats, Ints]:
    """The distinct points, sorted, and how often each occurs.

    >>> distinct_points(np.array([[2, 1], [0, 5], [2, 1]]))
    (array([[0., 5.],
           [2., 1.]]), array([1, 2]))
    """
    places, repeats = np.unique(points[:, 0] + 1j * points[:, 1], return_counts=True)
    return np.column_stack([places.real, places.imag]), repeats


def count_of(codes: Ints) -> int:
    """The length of an array that these codes can index.

    >>> count_of(np.array([0, 3, 1]))
    4
    """
    return int(codes.max()) + 1 if len(codes) else 0


def narrowed(values: Ints) -> Ints:
    """Whole numbers in the smallest signed type that holds them.

    >>> narrowed(np.array([0, 128]))
    array([  0, 128], dtype=int16)
    """
    farthest = max(int(values.max(initial=0)), -int(values.min(initial=0)))
    return values.astype(np.min_scalar_type(-1 - farthest))


def marked(rows: Ints, size: int) -> Mask:
    """Turn indices into a mask.

    >>> marked(np.array([2, 0]), 4)
    array([ True, False,  True, False])
    """
    mask = np.zeros(size, bool)
    mask[rows] = True
    return mask


def first_true(mask: Mask) -> int:
    """The index of the first true value. There must be one.

    >>> first_true(np.array([False, True, True]))
    1
    """
    return int(mask.argmax())


def scatter(codes: Ints, values: Array, size: int | None = None, fill: Any = 0) -> Array:
    """A table in which `table[codes[i]] = values[i]`; the last wins where a code repeats.

    It has `size` slots, or as many as the codes need, and unused ones hold `fill`. Its usual job
    is to turn "each box's class" into "each track's class":

    >>> track, label = np.array([0, 0, 2]), np.array([7, 7, 4])
    >>> scatter(track, label, fill=-1)
    array([ 7, -1,  4])
    """
    table = np.full(count_of(codes) if size is None else size, fill, values.dtype)
    table[codes] = values
    return table


def first_of(codes: Ints, values: Array) -> Array:
    """The first value of each code.

    >>> first_of(np.array([1, 0, 1]), np.array([7, 8, 9]))
    array([8, 7])
    """
    return scatter(codes[::-1], values[::-1])


def total_of(codes: Ints, values: Array, size: int = 0) -> Floats:
    """The sum of each code's values.

    >>> total_of(np.array([0, 0, 2]), np.array([3, 5, 1]))
    array([8., 0., 1.])
    """
    return np.bincount(codes, values, size).astype(np.float64, copy=False)


def largest(codes: Ints, values: Array, size: int, floor: Any = 0) -> Array:
    """The maximum value of each code, and at least `floor`.

    >>> largest(np.array([0, 0, 2]), np.array([3, 5, 1]), size=3)
    array([5, 0, 1])
    """
    table = np.full(size, floor, values.dtype)
    np.maximum.at(table, codes, values)
    return table


def smallest(codes: Ints, values: Array, size: int, ceiling: Any) -> Array:
    """The minimum value of each code, and at most `ceiling`.

    >>> smallest(np.array([0, 0, 2]), np.array([3, 5, 1]), size=3, ceiling=9)
    array([3, 9, 1])
    """
    table = np.full(size, ceiling, values.dtype)
    np.minimum.at(table, codes, values)
    return table


def best_rows(codes: Ints, values: Array, size: int) -> Ints:
    """The argmax of each code, taking the last of equals; -1 for an unused code.

    >>> best_rows(np.array([0, 0, 2]), np.array([0.5, 0.3, 0.1]), size=3)
    array([ 0, -1,  2])
    """
    best = largest(codes, values, size, floor=values.min(initial=0))
    leaders = np.flatnonzero(values == best[codes])
    return scatter(codes[leaders], leaders, size, fill=-1)


def numbered_within(owner: Ints, codes: Ints) -> Ints:
    """Codes that run on from one owner to the next, started again from 0 for each.

    >>> numbered_within(np.array([0, 0, 1, 1]), np.array([1, 0, 3, 2]))
    array([1, 0, 1, 0])
    """
    return codes - smallest(owner, codes, count_of(owner), count_of(codes))[owner]


def commonest(codes: Ints, values: Ints, size: int, fill: int) -> Ints:
    """The most frequent value of each code, taking the lowest of equals.

    >>> commonest(np.array([0, 0, 0, 2, 2]), np.array([4, 7, 7, 5, 3]), size=3, fill=-1)
    array([ 7, -1,  3])
    """
    pair = group_codes(codes, values)
    pair = pair.max(initial=0) - pair  # so that the last of equals is the lowest
    best = best_rows(scatter(pair, codes), np.bincount(pair), size)
    return np.append(scatter(pair, values), fill)[best]


def positions(keys: Array, wanted: Array) -> Ints:
    """Look values up among sorted keys; -1 for one that is absent.

    >>> positions(np.array([10, 20, 30]), np.array([30, 15, 10]))
    array([ 2, -1,  0])
    """
    if not len(keys):
        return np.full(len(wanted), -1)
    are_integers = keys.dtype.kind == wanted.dtype.kind == "i"
    if are_integers and keys[0] >= 0 and keys[-1] < _SLOTS_PER_ROW * len(wanted):
        size = int(keys[-1]) + 2  # the spare last slot answers for values beyond either end
        table = scatter(keys, np.arange(len(keys)), size, fill=-1)
        return table[wanted.clip(-1, size - 1)]
    nearest = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[nearest] == wanted, nearest, -1)


def stable_order(values: Array) -> Ints:
    """A stable argsort. For floats, two of NumPy's fast sorts beat its one stable sort.

    >>> stable_order(np.array([0.5, 0.2, 0.5]))
    array([1, 0, 2])
    """
    order = np.argsort(values)
    tie = np.cumsum(run_starts(values[order])) * len(order)
    return np.sort(tie + order) - tie


def run_starts(*keys: Array) -> Mask:
    """True at the first row of each run of equal keys.

    >>> run_starts(np.array([4, 4, 9, 4]))
    array([ True, False,  True,  True])
    """
    starts = np.zeros(len(keys[0]), bool)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def run_ends(*keys: Array) -> Mask:
    """True at the last row of each run of equal keys.

    >>> run_ends(np.array([4, 4, 9, 4]))
    array([False,  True,  True,  True])
    """
    starts = run_starts(*keys)
    return np.concatenate([starts[1:], starts[:1]])


def latest(marks: Mask) -> Ints:
    """The index of the last true value at or before each row; 0 if there is none.

    >>> latest(np.array([True, False, True, False]))
    array([0, 0, 2, 2])
    """
    return np.maximum.accumulate(np.where(marks, np.arange(len(marks)), 0))


def rank_in_run(*keys: Array) -> Ints:
    """Count from 0 within each run of equal keys.

    >>> rank_in_run(np.array([4, 4, 4, 9, 9]))
    array([0, 1, 2, 0, 1])
    """
    return np.arange(len(keys[0])) - latest(run_starts(*keys))


def starts_of(lengths: Ints) -> Ints:
    """The offsets of pieces that lie end to end.

    >>> starts_of(np.array([2, 0, 3]))
    array([0, 2, 2])
    """
    return np.cumsum(lengths) - lengths


def ranges(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Concatenate many ranges. Returns each value's range, and the value.

    >>> ranges(np.array([10, 50]), np.array([2, 3]))
    (array([0, 0, 1, 1, 1]), array([10, 11, 50, 51, 52]))
    """
    owner = np.repeat(np.arange(len(lengths)), lengths)
    return owner, np.arange(len(owner)) + (starts - starts_of(lengths))[owner]


def rows_with(keys: Ints, wanted: Ints) -> tuple[Ints, Ints]:
    """Join values to sorted keys. Returns, for each match, the value's index and the key's.

    >>> rows_with(np.array([3, 3, 5, 8]), np.array([3, 8]))
    (array([0, 0, 1]), array([0, 1, 3]))
    """
    first = np.searchsorted(keys, wanted, "left")
    return ranges(first, np.searchsorted(keys, wanted, "right") - first)


def split_by(codes: Ints, size: int) -> list[Ints]:
    """The rows of each code, in their order.

    >>> split_by(np.array([1, 0, 1]), size=2)
    [array([1]), array([0, 2])]
    """
    short_codes = codes.astype(np.min_scalar_type(size))  # which sort faster
    order = np.argsort(short_codes, kind="stable")
    ends = np.cumsum(np.bincount(codes, minlength=size)).tolist()
    return [order[start:stop] for start, stop in pairwise([0, *ends[:size]])]


# Tables as dataclasses of NumPy columns.


@dataclass(frozen=True)
class Columns:
    """Every field is an array with one entry per row. Indexing selects rows from them all.

    >>> @dataclass(frozen=True)
    ... class Fish(Columns):
    ...     frame: Array
    ...     score: Array
    >>> fish = Fish(np.array([0, 0, 1]), np.array([0.9, 0.2, 0.7]))
    >>> fish[fish.score > 0.5]
    Fish(frame=array([0, 1]), score=array([0.9, 0.7]))
    """

    def __len__(self) -> int:
        return len(getattr(self, next(iter(self.__dataclass_fields__))))

    def __getitem__(self, rows: Ints | Mask | slice) -> Self:
        if isinstance(rows, slice):
            return type(self)(*[column[rows] for column in self._columns()])
        indices = np.flatnonzero(rows) if rows.dtype == bool else rows  # once, for every column
        return type(self)(*[_take(column, indices) for column in self._columns()])

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """Concatenate one or more tables."""
        columns = zip(*(part._columns() for part in parts), strict=True)
        return cls(*map(np.concatenate, columns))

    def _columns(self) -> list[Array]:
        return [getattr(self, name) for name in self.__dataclass_fields__]


def _take(column: Array, rows: Array) -> Array:
    """`take` is the faster, but would first copy the whole of a column that is not contiguous."""
    return column.take(rows, axis=0) if column.flags.c_contiguous else column[rows]
