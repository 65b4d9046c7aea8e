"""The one error that users see, and helpers for wording it."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple


class InputError(Exception):
    """A file or an option cannot be scored. The message names the place and the cause."""


class InputWarning(UserWarning):
    """Something about the input may have been meant otherwise. It is among the `notes` too."""


class SeveralVideos(InputError):
    """A file in a folder was taken for one sequence, and holds several. The run starts again."""


class RepeatedIds(InputError):
    """An id is twice on a frame. If that is common on its side, its ids are no tracks at all."""

    def __init__(self, message: str, side: str = "", is_common: bool = False) -> None:
        super().__init__(message)
        self.side, self.is_common = side, is_common


class FramesInDoubt(InputError):
    """Frames cannot be paired in the usual way. Each of the `settings` could say how."""

    def __init__(self, message: str, settings: Sequence[tuple[str, object]] = ()) -> None:
        super().__init__(message)
        self.settings = settings or [("align", how) for how in ("name", "frame", "time")]


class UnknownFormat(InputError):
    """No reader recognises a file."""


class Note(NamedTuple):
    """Several methods' notes share their advice. A note without any may be a plain string."""

    seen: str
    advice: str = ""

    def __str__(self) -> str:
        return f"{self.seen} {self.advice}".strip()


def quoted(value: object, longest: int = 60) -> str:
    """Quote a user's value for a message, escaped and cut short."""
    text = str(value).strip()
    return repr(text if len(text) <= longest else text[:longest] + "...")


MOST_LISTED = 10


def columns_option(**headings: str) -> str:
    """The option that gives columns their roles, ready to be pasted.

    >>> columns_option(cx="x", cy="y"), columns_option(video="SD card")
    ('--columns cx=x,cy=y', '--columns "video=SD card"')
    """
    value = ",".join(f"{role}={heading}" for role, heading in headings.items())
    is_plain = re.fullmatch(r"[\w.,=-]*", value)
    return f"--columns {value}" if is_plain else f'--columns "{value}"'


def listing(items: Iterable[object], most: int = MOST_LISTED) -> str:
    """Join items with commas, naming only the first few.

    >>> listing("abc", most=2)
    'a, b and 1 more'
    """
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def counted(number: float, one: str, many: str = "") -> str:
    """A number with its noun, singular or plural.

    >>> counted(1, "row"), counted(1200, "box", "boxes")
    ('1 row', '1,200 boxes')
    """
    return f"{number:,} {one if number == 1 else many or one + 's'}"
