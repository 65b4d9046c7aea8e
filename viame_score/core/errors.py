"""The one error that users see, and helpers for wording it."""

from collections.abc import Iterable


class InputError(Exception):
    """A file or an option cannot be scored. The message names the place and the cause."""


class SeveralVideos(InputError):
    """A file in a folder was taken for one sequence, and holds several. The run starts again."""


class UnknownFormat(InputError):
    """No reader recognises a file."""


def quoted(value: object, longest: int = 60) -> str:
    """Quote a user's value for a message, escaped and cut short."""
    text = str(value).strip()
    return repr(text if len(text) <= longest else text[:longest] + "...")


MOST_LISTED = 10


def listing(items: Iterable[object], most: int = MOST_LISTED) -> str:
    """Join items with commas, naming only the first few.

    >>> listing("abc", most=2)
    'a, b and 1 more'
    """
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def counted(number: int, one: str, many: str = "") -> str:
    """A number with its noun, singular or plural.

    >>> counted(1, "row"), counted(1200, "box", "boxes")
    ('1 row', '1,200 boxes')
    """
    return f"{number:,} {one if number == 1 else many or one + 's'}"
