"""The clock times in VIAME's column 2, and the frame rate that they imply.

Some versions of VIAME garble the fraction of a second, so only whole seconds are trusted. Times
that do not advance evenly with the frames are no clock at all.
"""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow.compute as pc

from viame_score.core.arrays import Floats, Ints, first_true
from viame_score.core.tally import ratio
from viame_score.formats.text.numbers import to_floats
from viame_score.formats.text.strings import to_strings
from viame_score.scene.images import ImageColumn

# A spreadsheet shortens 00:01:48.600 to 01:48.6.
_TIME = r"^(?:[\d/.-]+[ T])?(?:(?P<h>\d{1,3}):)?(?P<m>\d\d):(?P<s>\d\d(?:[.,]\d+)?)\s*(?:UTC|Z)?$"
_FASTEST_RATE = 1000
_NTSC_RATES = (24000 / 1001, 30000 / 1001, 60000 / 1001)
_MILLISECONDS_LOST = 0.002  # DIVE's desktop version can write a time just too low


@dataclass(frozen=True)
class Clock:
    frame: Ints  # sorted
    seconds: Floats
    slowest: float  # the frame rates that the whole seconds allow
    fastest: float

    @classmethod
    def of(cls, column: ImageColumn) -> "Clock | None":
        """The clock of a file's `column`, if it has one."""
        if not column.values or not all(":" in value for value in column.values):
            return None
        parts = pc.extract_regex(to_strings(column.values), _TIME)
        if parts.null_count:
            return None
        hours, minutes, seconds = (np.nan_to_num(to_floats(parts.field(unit))) for unit in "hms")
        frame, first = np.unique(column.frame, return_index=True)
        time = (3600 * hours + 60 * minutes + seconds)[column.code[first]]

        # Between two frames, the time is their whole seconds' difference, give or take one.
        frames_on, whole = (frame - frame[0])[1:].astype(float), _whole(time)
        seconds_on = (whole - whole[0])[1:]
        if (seconds_on < 0).any():
            return None
        slowest = (frames_on / (seconds_on + 1)).max(initial=0)
        fastest = np.nanmin(ratio(frames_on, (seconds_on - 1).clip(0)), initial=np.inf)
        if slowest > fastest or slowest > _FASTEST_RATE:
            return None
        return cls(frame, time, slowest, fastest)

    def allows(self, slowest: float, fastest: float) -> bool:
        """Whether its rate could be between the `slowest` and the `fastest`."""
        return self.slowest <= fastest and slowest <= self.fastest

    def rate(self) -> float | None:
        """The frame rate, if the times settle it."""
        if len(self.frame) > 1 and self.seconds[-1] > self.seconds[0]:
            frames_on, seconds_on = self.frame - self.frame[0], self.seconds - self.seconds[0]
            estimate = frames_on[-1] / seconds_on[-1]
            for rate in (round(estimate), *_NTSC_RATES, estimate):
                if rate and (np.abs(frames_on / rate - seconds_on) < _MILLISECONDS_LOST).all():
                    return float(rate)  # the fractions agree with each other, so they are sound
        if self.fastest > _FASTEST_RATE:
            return None
        usual = [*range(math.ceil(self.slowest), math.floor(self.fastest) + 1), *_NTSC_RATES]
        possible = [rate for rate in usual if self.allows(rate, rate)]
        return float(possible[0]) if len(possible) == 1 else None

    def start(self, rate: float) -> float:
        """The time of frame 0, at this `rate`. Each whole second is a bound on it from below."""
        starts = self.seconds - self.frame / rate
        if np.ptp(starts) < 2 * _MILLISECONDS_LOST:
            return float(starts[0])
        return float((_whole(self.seconds) - self.frame / rate).max())

    def first_conflict(self, other: "Clock") -> tuple[int, float, float] | None:
        """A frame number that the `other` clock puts over a second away, and both its times."""
        frames, here, there = np.intersect1d(self.frame, other.frame, return_indices=True)
        is_apart = np.abs(_whole(self.seconds[here]) - _whole(other.seconds[there])) > 1
        if not is_apart.any():
            return None
        first = first_true(is_apart)
        return frames[first], self.seconds[here[first]], other.seconds[there[first]]


def _whole(seconds: Floats) -> Floats:
    return np.floor(seconds + _MILLISECONDS_LOST)
