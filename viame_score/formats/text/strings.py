"""Arrow's arrays of strings, on which text is worked a column at a time."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from viame_score.core.arrays import Array, Ints, Mask, Texts

Strings: TypeAlias = pa.StringArray

_IS_LETTER_OR_DIGIT = np.array([bytes([byte]).isalnum() for byte in range(256)])


def to_strings(values: Iterable[str | None]) -> Strings:
    """Python's strings as Arrow's."""
    return pa.array(values, pa.string())


def to_texts(strings: Strings) -> Texts:
    """Arrow's `strings` as Python's, with one copy of each distinct string."""
    codes, values = encode(strings)
    return values.to_numpy(zero_copy_only=False)[codes]


def encode(strings: Strings) -> tuple[Ints, Strings]:
    """A code for each of the `strings`, and the distinct ones that the codes index."""
    encoded = strings.dictionary_encode()
    return encoded.indices.to_numpy(), encoded.dictionary


def map_distinct(function: Callable[[str], str], strings: Strings) -> Strings:
    """Apply a Python `function`, once for each distinct one of the `strings`. Nulls stay."""
    encoded = strings.dictionary_encode()
    return to_strings([function(v) for v in encoded.dictionary.to_pylist()]).take(encoded.indices)


def to_mask(booleans: pa.BooleanArray) -> Mask:
    """Arrow's `booleans` as NumPy's."""
    return booleans.to_numpy(zero_copy_only=False)


def matching(strings: Strings, pattern: str) -> Mask:
    """Which `strings` hold a regular expression. The `pattern` is RE2's, and ignores case."""
    return to_mask(pc.match_substring_regex(strings, pattern, ignore_case=True))


def is_empty(strings: Strings) -> Mask:
    """Which `strings` have no character at all."""
    return lengths_in_bytes(strings) == 0


def trimmed(strings: Strings) -> Strings:
    """The `strings` without space at either end."""
    return pc.utf8_trim_whitespace(strings)


def all_bytes(strings: Strings) -> bytes:
    """The `strings` end to end, as UTF-8.

    >>> all_bytes(to_strings(["a", "bc", "d"])[1:])
    b'bcd'
    """
    data, bounds = _layout(strings)
    return data[bounds[0] : bounds[-1]].tobytes()


def lengths_in_bytes(strings: Strings) -> Ints:
    """The size of each of the `strings`, as UTF-8."""
    _, bounds = _layout(strings)
    return bounds[1:] - bounds[:-1]


def starts_plainly(strings: Strings) -> Mask:
    """Which `strings` start with an ASCII letter or digit.

    >>> starts_plainly(to_strings(["7,", " 7", "", "#"]))
    array([ True, False, False, False])
    """
    data, bounds = _layout(strings)
    is_plain = bounds[1:] > bounds[:-1]
    is_plain[is_plain] = _IS_LETTER_OR_DIGIT[data[bounds[:-1][is_plain]]]
    return is_plain


def _layout(strings: Strings) -> tuple[Array, Ints]:
    """Arrow keeps strings as one run of bytes, and the bounds between them. This copies neither."""
    if not len(strings):
        return np.zeros(0, np.uint8), np.zeros(1, np.int32)
    _, offsets, data = strings.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(strings) + 1, 4 * strings.offset)
    return np.frombuffer(data or b"", np.uint8), bounds


def flattened(lists: pa.ListArray) -> tuple[Strings, Ints]:
    """The strings of all the `lists` end to end, and how many each list has."""
    return lists.flatten(), np.diff(lists.offsets.to_numpy()).astype(np.int64)


def join_runs(strings: Strings, starts: Ints, separator: str) -> Strings:
    """Join the `strings` from each of `starts` up to the next, with a `separator`.

    >>> join_runs(to_strings(["a", "b", "c"]), np.array([0, 2]), "-").to_pylist()
    ['a-b', 'c']
    """
    offsets = np.append(starts, len(strings)).astype(np.int32)
    return pc.binary_join(pa.ListArray.from_arrays(offsets, strings), separator)
