"""Truth that is a reader's counts, and has no boxes."""

from dataclasses import dataclass


@dataclass(frozen=True)
class CountTable:
    """One video's share of a table of counts."""

    source: str
    video: str
    maxn: dict[str, int]  # by class, as the table spells it
