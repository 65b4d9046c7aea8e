"""What a trial of one rival reading gave, and whether that is a stop, a note or nothing."""

from typing import NamedTuple

from viame_score.core.errors import Note

LEAST_GAIN = 10  # boxes or animals; fewer may be chance
BETTER = 1.25  # times the figure as read, for a note


class Doubt(NamedTuple):
    seen: str
    remedy: str = ""  # such as "Add --ignore-classes"
    is_stop: bool = True

    @property
    def note(self) -> Note:
        return Note(self.seen, self.remedy and f"{self.remedy}.")


class Trial(NamedTuple):
    """How many boxes come out right as the files are read, and under a rival reading.

    >>> trials = [Trial("", as_read, rival=30, most=40) for as_read in (10, 11, 25)]
    >>> [(trial.is_far_better, trial.is_better) for trial in trials]
    [(True, True), (False, True), (False, False)]
    """

    reading: str  # it follows "if"
    as_read: int
    rival: int
    most: int  # that could come out right
    remedy: str = ""
    may_stop: bool = True

    @property
    def gain(self) -> int:
        return self.rival - self.as_read

    @property
    def is_better(self) -> bool:
        is_gain = self.gain >= min(2, self.most) and self.rival >= BETTER * self.as_read
        return self.rival > 0 and is_gain and 3 * self.rival >= self.most

    @property
    def is_far_better(self) -> bool:
        is_far = self.rival >= 3 * self.as_read and self.gain >= LEAST_GAIN
        return self.is_better and is_far and self.may_stop

    def doubt(self, seen: str) -> Doubt | None:
        return Doubt(seen, self.remedy, self.is_far_better) if self.is_better else None


def turns_on(animals: float, of: float) -> bool:
    """Whether so many of the truth's animals are too many to leave in doubt."""
    return animals >= 20 and 10 * animals > of
