"""Messages for whoever called. They are written with flags, and reworded for a caller in Python."""

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps

from viame_score.core.choices import CHOICES, SWITCHES
from viame_score.core.errors import InputError, InputWarning

_keeps_flags = ContextVar("keeps_flags", default=False)
_RENAMED = {"list": "frame_list", "from": "from_format", "to": "to_format"}
# A flag, and the next word, which may be its value.
_FLAG = re.compile(r"""(?<![^\s(])--([a-z][a-z-]*)( "[^"]*"| (?!--)[\w.,=-]*[\w=])?""")


@contextmanager
def in_flags() -> Iterator[None]:
    """Leave the block's messages as they are written, and its notes to the caller."""
    token = _keeps_flags.set(True)
    try:
        yield
    finally:
        _keeps_flags.reset(token)


def public[**Arguments, Result](
    function: Callable[Arguments, Result],
) -> Callable[Arguments, Result]:
    """Mark an entry from Python. Its errors and notes name settings, and each note is a warning."""

    @wraps(function)
    def worded(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Result:
        if _keeps_flags.get():
            return function(*arguments, **keywords)
        try:
            with in_flags():
                result = function(*arguments, **keywords)
        except InputError as error:
            error.args = (in_settings(str(error)),)
            raise
        notes = getattr(result, "notes", [])
        if hasattr(result, "attrs"):  # a DataFrame
            notes = result.attrs["notes"]
        notes[:] = map(in_settings, notes)
        for note in notes:
            warnings.warn(note, InputWarning, stacklevel=2)
        return result

    return worded


def in_settings(message: str) -> str:
    """A message with each flag as Python's keyword.

    >>> in_settings("Add --match distance --max-distance 5, or --as-given; --list is empty.")
    'Add match="distance" max_distance=5, or as_given=True; `frame_list` is empty.'
    """
    return _FLAG.sub(_as_keyword, message)


def _as_keyword(found: re.Match[str]) -> str:
    name, following = _RENAMED.get(found[1], found[1].replace("-", "_")), found[2] or ""
    word = following.strip(' "')
    if name in SWITCHES:
        return f"{name}=True{following}"
    if re.fullmatch(r"-?[\d.]+", word):
        return f"{name}={word}"
    if word in CHOICES.get(name, ()) or "=" in word:
        return f'{name}="{word}"'
    return f"`{name}`{following}"
