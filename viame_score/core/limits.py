"""Sizes past which a job is refused at once. docs/formats.md lists them for users."""

from typing import NamedTuple

from viame_score.core.errors import InputError

FILE_BYTES = 2_000_000_000  # Arrow counts the bytes of a column in 31 bits
SMALL_FILE_BYTES = 500_000_000  # a larger one must fit in the memory that is free
LINE_CHARACTERS = 1_000_000
WORKBOOK_CELLS = 20_000_000
COORDINATE = 1e12
INTERPOLATED_BOXES = 5_000_000
LISTED_FRAMES = 5_000_000
CHAPTER_FRAMES = 10**12
MASK_PIXELS = 2**32 - 1  # pycocotools counts them in 32 bits
OVERLAPPING_PAIRS = 20_000_000
CONTESTED_PAIRS = 2_000_000
COMPONENT_CELLS = 25_000_000
REPLAYED_PAIRS = 200_000_000
CLASSES = 2_000
GROUPS = 1_000
# For `--engine stock`, whose libraries keep a Python object for each box, and for each pair.
STOCK_BOXES, STOCK_PAIRS, STOCK_CELLS = 1_000_000, 10_000_000, 5_000_000
STOCK_TRACKS = 10_000  # motmetrics' IDF1 has a matrix of them all


def enforce(amount: int, limit: int, what: str, place: object, advice: str = "") -> None:
    """Stop if an amount is over its limit."""
    if amount > limit:
        raise InputError(f"{place}: over the limit of {limit:,} {what}. {advice}".strip())


class Limited(NamedTuple):
    """A job that may prove too large: where it is, and what would make it smaller."""

    place: str
    advice: str = ""

    def enforce(self, amount: int, limit: int, what: str) -> None:
        enforce(amount, limit, what, self.place, self.advice)
