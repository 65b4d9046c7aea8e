"""JSON, with errors that say where, and checks for the values inside it.

Each check takes a `value`, and `what` to call it in a message. Use them within `reading`.
"""

import json
import math
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Set
from contextlib import contextmanager, suppress
from typing import Annotated, Any

import msgspec
import numpy as np

from viame_score.core.arrays import Floats
from viame_score.core.errors import InputError, quoted

# Types for the fields of msgspec's structs.
Finite = Annotated[float, msgspec.Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Whole = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


def parse(text: str, source: object) -> Any:

    def unique_keys(items: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(items)) < len(items):
            [(key, _)] = Counter(key for key, _ in items).most_common(1)
            raise InputError(f"{source}: the key {quoted(key)} appears twice in one object.")
        return found

    try:
        return json.loads(text, object_pairs_hook=unique_keys)
    except json.JSONDecodeError as error:
        raise InputError(f"{source}, line {error.lineno}: not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise InputError(f"{source}: JSON nested over the limit of about 1,000 levels.") from None
    except ValueError:
        raise InputError(f"{source}: a number is over the limit of digits.") from None


@contextmanager
def reading(place: str) -> Iterator[None]:
    """Turn a missing key, or a value of the wrong kind, into an error that names the place."""
    try:
        yield
    except KeyError as error:
        raise InputError(f"{place}: {quoted(error.args[0])} is missing.") from None
    except (ValueError, OverflowError) as error:
        raise InputError(f"{place}: {error}.") from None


def typed(value: Any, kind: Any) -> Any:
    """A value checked against a struct or another type. Numbers may be in quotes."""
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError as error:
        cause = re.sub(r"Expected `float` [<>]= \S+", "Expected a finite number", str(error))
        raise ValueError(
            cause[0].lower() + cause[1:].replace("`$.", "`").replace("`", "'")
        ) from None


def each[Read](
    function: Callable[[Any], Read], values: Iterable[Any], place: Callable[[int], str]
) -> list[Read]:
    """Map over values, and name the place of one that fails."""
    done: list[Read] = []
    try:
        done.extend(map(function, values))
    except KeyError, ValueError, OverflowError:
        with reading(place(len(done))):
            raise
    return done


def number_column(values: list[Any], what: str, place: Callable[[int], str]) -> Floats:
    """Convert values to finite numbers, all at once if they are plain."""
    if set(map(type, values)) <= {int, float}:
        with suppress(OverflowError):
            if np.isfinite(column := np.array(values, float)).all():
                return column
    return np.array(each(lambda value: number(value, what), values, place), float)


def mapping(value: Any, what: str) -> dict[str, Any]:
    """An object."""
    if not isinstance(value, dict):
        raise _wrong(value, what, "an object")
    return value


def array(value: Any, what: str, length: int | None = None) -> list[Any]:
    """A list, of any given length; null is an empty one."""
    value = [] if value is None else value
    if not isinstance(value, list | tuple) or length not in (None, len(value)):
        raise _wrong(value, what, "a list" + (f" of {length}" if length else ""))
    return value if isinstance(value, list) else list(value)


def number(value: Any, what: str) -> float:
    """A finite number, which some writers put in quotes."""
    try:
        if type(value) in (int, float, str) and math.isfinite(result := float(value)):
            return result
    except ValueError, OverflowError:
        pass
    raise _wrong(value, what, "a finite number")


def numbers(value: Any, what: str, length: int | None = None) -> list[float]:
    return [number(item, what) for item in array(value, what, length)]


def integer(value: Any, what: str) -> int:
    """A whole number that fits 64 bits."""
    whole = value if type(value) is int else number(value, what)
    if whole != int(whole) or not -(2**63) <= whole < 2**63:
        raise _wrong(value, what, "a whole number under the limit of 2^63")
    return int(whole)


def name(value: Any, what: str) -> str:
    """Text, or a number used as a name."""
    if type(value) not in (str, int) or "\0" in (text := str(value)):
        raise _wrong(value, what, "text")
    return text.encode(errors="replace").decode()


def confidence_pairs(value: Any, what: str) -> list[tuple[str, float]]:
    """A list of [class, score], as DIVE and VIAME write them."""
    pairs = []
    for pair in array(value, what):
        label, score = array(pair, "a confidence pair", 2)
        pairs.append((name(label, "a class"), number(score, "a score")))
    return pairs


def _wrong(value: Any, what: str, wanted: str) -> ValueError:
    parts = value if isinstance(value, list) else [value]
    is_nested = any(isinstance(part, dict | list) for part in parts)
    return ValueError(
        f"{what} should be {wanted}" + ("" if is_nested else f", not {quoted(value)}")
    )


def unused_fields(entries: Iterable[Any], used: Set[str], owner: str) -> list[str]:
    """Describe the fields that some entry fills, and that no reader uses.

    >>> unused_fields([{"id": 1, "depth": 30, "meta": {}}], {"id"}, "each track")
    ["each track's 'depth'"]
    """
    objects = [entry for entry in entries if isinstance(entry, dict)]
    others = sorted(set().union(*objects) - used, key=str)
    return [f"{owner}'s {quoted(key)}" for key in others if any(e.get(key) for e in objects)]
