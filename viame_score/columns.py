"""Tables as dataclasses of NumPy columns, and the few array idioms that the package leans on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# The names say what an array holds; NumPy's own types are too coarse to check it.
Ints = NDArray[Any]
Floats = NDArray[Any]
Mask = NDArray[Any]
Texts = NDArray[Any]

Self = TypeVar("Self", bound="Columns")


@dataclass(frozen=True)
class Columns:
    """Every field is an array with one entry per row."""

    def __len__(self) -> int:
        return len(getattr(self, fields(self)[0].name))

    def __getitem__(self: Self, rows: Ints | Mask | slice) -> Self:
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            rows = np.flatnonzero(rows)
        return type(self)(*(getattr(self, field.name)[rows] for field in fields(self)))

    @classmethod
    def join(cls: type[Self], parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))


def texts(values: Iterable[str]) -> Texts:
    return np.fromiter(values, dtype=object)


def distinct(values: Texts, *, sort: bool = False) -> tuple[Ints, list[str]]:
    """Codes into the distinct strings, sorted or in order of first appearance."""
    codes, uniques = pd.factorize(values, sort=sort)
    return codes, uniques.tolist()


def dense(*keys: Ints) -> Ints:
    """Number the distinct combinations of integer keys from 0, in sorted order."""
    codes = _ranks(keys[0])
    for key in keys[1:]:
        minor = _ranks(key)
        codes = _ranks(codes * count_of(minor) + minor)
    return codes


def _ranks(key: Ints) -> Ints:
    if len(key) and key.min() >= 0 and key.max() < 16 * len(key):  # marking beats sorting here
        return (np.cumsum(marked(key, key.max() + 1)) - 1)[key]
    return np.unique(key, return_inverse=True)[1]


def count_of(codes: Ints) -> int:
    """How many slots an array indexed by these codes needs."""
    return int(codes.max()) + 1 if len(codes) else 0


def marked(rows: Ints, size: int) -> Mask:
    mask = np.zeros(size, bool)
    mask[rows] = True
    return mask


def lookup(codes: Ints, values: NDArray[Any], size: int | None = None, fill: Any = 0) -> Any:
    """An array that gives each code its value; the last wins where a code repeats."""
    table = np.full(count_of(codes) if size is None else size, fill, values.dtype)
    table[codes] = values
    return table


def largest(codes: Ints, values: NDArray[Any], size: int, floor: Any = 0) -> Any:
    """The largest value of each code, or `floor` where it has none."""
    table = np.full(size, floor, values.dtype)
    np.maximum.at(table, codes, values)
    return table


def positions(keys: Ints, wanted: Ints) -> Ints:
    """Where each wanted value stands among sorted keys; -1 if it is absent."""
    if not len(keys):
        return np.full(len(wanted), -1)
    if keys.dtype.kind == wanted.dtype.kind == "i" and keys[0] >= 0 and keys[-1] < 16 * len(wanted):
        size = int(keys[-1]) + 2  # a table beats searching here; its last slot stands for absent
        return lookup(keys, np.arange(len(keys)), size, fill=-1)[wanted.clip(-1, size - 1)]
    found = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    return np.where(keys[found] == wanted, found, -1)


def run_starts(*keys: NDArray[Any]) -> Mask:
    """True at each row that differs from the one before it in any key."""
    starts = np.zeros(len(keys[0]), bool)
    starts[:1] = True
    for key in keys:
        starts[1:] |= key[1:] != key[:-1]
    return starts


def run_ends(*keys: NDArray[Any]) -> Mask:
    return np.roll(run_starts(*keys), -1)


def latest(marks: Mask) -> Ints:
    """For each row, the nearest marked row at or before it (0 before the first)."""
    return np.maximum.accumulate(np.where(marks, np.arange(len(marks)), 0))


def rank_in_run(*keys: NDArray[Any]) -> Ints:
    return np.arange(len(keys[0])) - latest(run_starts(*keys))


def ranges(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Lay the ranges [start, start + length) end to end: which range, and each value."""
    owner = np.repeat(np.arange(len(lengths)), lengths)
    return owner, np.arange(len(owner)) + (starts - np.cumsum(lengths) + lengths)[owner]


def split_by(codes: Ints, size: int) -> list[Ints]:
    """The rows of each code, in their order."""
    order = np.argsort(codes, kind="stable")
    return np.split(order, np.cumsum(np.bincount(codes, minlength=size)))[:size]
