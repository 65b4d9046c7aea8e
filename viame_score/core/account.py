"""The account of one side's input: every file, column and row is used, or is named as not used."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

# Why a box or a count is left out. Readers have reasons of their own too.
UNREAD = "on frames that are not scored"
BELOW_THRESHOLD, FILTERED = "below the threshold", "removed by the filter"
UNLISTED, DROPPED = "not in the labels file", "dropped by --drop-class"
NO_ANIMAL = "of a class that is no animal"
FLAGGED, EMPTY_MARK, MERGED = (
    "with a flag of 0",
    "marking an empty image",
    "merged with another count",
)
# The kinds of region. A region is no animal, and may remove the boxes that lie in it.
REGIONS = SUPPRESSED, DONT_CARE, CROWD, DISTRACTOR = (
    "Suppressed",
    "--dont-care",
    "crowd",
    "distractor",
)

# Why a file is passed over, where that is too usual to need a note.
MEDIA, HIDDEN, OUR_OWN = "images or videos", "hidden", "written by viame-score"
NO_ANNOTATIONS, NO_PARTNER = "no annotations", "no partner"
UNKNOWN_FORMAT = "of no known format"
OTHER_KIND = "; see --input-ext"  # ends the reason for a file unlike the others in its folder


def as_region(kind: str) -> str:
    return f"being {kind} regions"


def in_region(kind: str) -> str:
    return f"in {kind} regions"


def amount(count: Any) -> float:
    """A plain number of animals.

    >>> amount(3.0), amount(0.1 + 0.2)
    (3, 0.3)
    """
    count = round(float(count), 9)
    return int(count) if count.is_integer() else count


@dataclass(frozen=True)
class Account:
    """It balances: `read` is `scored` plus all that is `left_out`.

    >>> account = Account(read=3).leaving_out({DROPPED: 1, UNREAD: 0})
    >>> account.closed(scored=2).left_out
    {'dropped by --drop-class': 1}
    """

    formats: frozenset[str] = frozenset()
    files: int = 0
    passed_over: Mapping[str, str] = field(default_factory=dict)  # each path, and the reason
    columns: frozenset[tuple[str, str]] = frozenset()  # each role, and a heading that took it
    unused: frozenset[str] = frozenset()
    holds: frozenset[str] = frozenset()  # kinds of content that only some runs use
    read: float = 0  # these are whole, but for a table of MeanCount
    scored: float = 0
    left_out: Mapping[str, float] = field(default_factory=dict)
    taken_as_parent: float = 0  # of those scored: the truth named only their genus, or the like

    @classmethod
    def total(cls, parts: Iterable[Account]) -> Account:
        parts, left_out = list(parts), Counter[str]()
        for part in parts:
            left_out.update(part.left_out)
        sets = ("formats", "columns", "unused", "holds")
        counts = ("read", "scored", "taken_as_parent")
        fields: dict[str, Any] = {
            n: amount(sum(getattr(part, n) for part in parts)) for n in counts
        }
        fields |= {n: frozenset().union(*(getattr(part, n) for part in parts)) for n in sets}
        return cls(left_out={why: amount(n) for why, n in sorted(left_out.items())}, **fields)

    def leaving_out(self, counts: Mapping[str, Any]) -> Account:
        more = Counter({reason: amount(count) for reason, count in counts.items()})
        return replace(self, left_out=dict(Counter(self.left_out) + more))

    def closed(self, scored: float) -> Account:
        """Enter what was scored. That is counted apart, so a filter that told nobody shows here."""
        if abs(self.read - scored - sum(self.left_out.values())) > 1e-3:
            raise AssertionError(f"{scored} were scored, which does not balance in {self}.")
        return replace(self, scored=amount(scored))

    def to_dict(self) -> dict[str, Any]:
        headings = sorted(self.columns)
        return {
            "format": ", ".join(sorted(self.formats)),
            "files": self.files,
            "passed_over": dict(self.passed_over),
            "columns": {
                role: ", ".join(h for r, h in headings if r == role) for role, _ in headings
            },
            "unused": sorted(self.unused),
            "read": self.read,
            "scored": self.scored,
            "left_out": dict(self.left_out),
        } | ({"taken_as_parent": self.taken_as_parent} if self.taken_as_parent else {})
