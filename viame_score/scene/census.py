"""What the files held besides their scores: class spellings, and things worth a note."""

import operator
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from ..errors import counted, listing, quoted
from ..names import ALL, NONE, fold, tidy
from .classes import class_of
from .rules import Rules

# Table rows that are not classes. A real class of such a name is shown in quotes.
_RESERVED = ("(all)", "(none)", "(mean)")
MOST_REMARKS = 10


@dataclass(frozen=True, kw_only=True)
class Census:
    """Boxes are counted by their top class, as their file spells it."""

    truth: Counter[str] = field(default_factory=Counter)
    computed: Counter[str] = field(default_factory=Counter)
    mentioned: Counter[str] = field(default_factory=Counter)  # computed pairs of any rank
    unlisted_truth: Counter[str] = field(default_factory=Counter)
    unlisted_computed: Counter[str] = field(default_factory=Counter)
    unread: Counter[str] = field(default_factory=Counter)  # boxes on frames not scored, by side
    spellings: set[str] = field(default_factory=set)  # of every class, scored or not
    wavering_tracks: int = 0
    paired_by: set[str] = field(default_factory=set)
    unmatched: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @staticmethod
    def total(parts: Sequence["Census"], *, same_sequence: bool = False) -> "Census":
        """Add sequences up. Two readings of the `same_sequence` are not counted twice."""
        combine: dict[type, Callable[[Any, Any], Any]] = {
            Counter: operator.ior if same_sequence else operator.iadd,
            set: operator.ior,
        }
        sums = vars(Census())
        for part in parts:
            for name in (f.name for f in fields(Census)):
                merge = combine.get(type(sums[name]), operator.iadd)
                sums[name] = merge(sums[name], getattr(part, name))
        return Census(**sums)

    def shown_names(self, rules: Rules) -> dict[str, str]:
        """How to show each folded class name: as the truth spells it, if it does."""
        listed = Counter(rules.labels.classes.values() if rules.labels else ())
        shown = {ALL: "(all)", NONE: "(none)"}
        for spellings in (self.truth, listed, self.mentioned):
            for spelling in sorted(spellings, key=lambda name: (-spellings[name], name)):
                name = tidy(spelling)
                shown.setdefault(fold(name), f'"{name}"' if name in _RESERVED else name)
        if rules.settings.ignore_classes:
            shown["all"] = "all"
        return shown

    def computed_spellings(self, rules: Rules) -> dict[str, list[str]]:
        """Every way that the computed files spell each class, with and without padding."""
        spellings: dict[str, list[str]] = {}
        for spelling in sorted({*self.mentioned, *map(str.strip, self.mentioned)}):
            spellings.setdefault(str(class_of(spelling, rules)), []).append(spelling)
        return spellings

    def notes(self, rules: Rules, shown: dict[str, str]) -> list[str]:
        remarks = list(dict.fromkeys(self.remarks))
        notes = remarks[:MOST_REMARKS]
        if len(remarks) > MOST_REMARKS:
            notes.append(f"There are {len(remarks) - MOST_REMARKS:,} more notes like these.")
        for side, unlisted in (
            ("truth", self.unlisted_truth),
            ("computed", self.unlisted_computed),
        ):
            if unlisted:
                notes.append(
                    f"Left out, as their top class is not in the labels file: {side} boxes of "
                    f"{_with_counts(unlisted)}."
                )
        if self.unread:
            notes.append(
                f"Left out, as their frames are not scored: {self.unread['truth']:,} truth and "
                f"{self.unread['computed']:,} computed boxes."
            )
        if self.unread and not (self.truth or self.computed):
            notes.append(
                "No box is left to score. Check that the frames are named as in the files."
            )
        notes += self._never_seen(rules) + self._one_sided(rules, shown)
        if self.wavering_tracks:
            tracks = counted(self.wavering_tracks, "track changes", "tracks change")
            notes.append(
                f"{tracks} top class on the way. As in DIVE, a track goes by its last frame; "
                "--filter-by row judges each row."
            )
        if self.unmatched:
            notes.append(
                f"No box matches between {listing(dict.fromkeys(self.unmatched), 5)}. Check that "
                "the files are of the same images, at the same size and frame rate."
            )
        return notes

    def _never_seen(self, rules: Rules) -> list[str]:
        seen = set(map(fold, self.spellings))
        listed = rules.labels.classes if rules.labels else {}
        seen |= {fold(listed[name]) for name in seen & listed.keys()}
        options = {
            "--drop-class": rules.settings.drop_class,
            "--dont-care": rules.settings.dont_care,
        }
        return [
            f"No box has the class {quoted(name)}, which {option} names."
            for option, names in options.items()
            for name in names
            if fold(name) not in seen
        ]

    def _one_sided(self, rules: Rules, shown: dict[str, str]) -> list[str]:
        def classes(spellings: Iterable[str]) -> set[str]:
            return {shown[str(class_of(spelling, rules))] for spelling in spellings}

        if rules.settings.ignore_classes:
            return []
        true, top, named = classes(self.truth), classes(self.computed), classes(self.mentioned)
        every_pair = rules.settings.per_class and not rules.settings.top_class
        only = {"truth": true - named, "computed boxes": (named if every_pair else top) - true}
        return [
            f"Only in the {side}: {listing(sorted(names), 30)}. "
            "If the other side spells a class differently, join the spellings with --labels."
            for side, names in only.items()
            if names
        ]


def _with_counts(spellings: Counter[str]) -> str:
    merged = Counter[str]()
    names: dict[str, str] = {}
    for spelling, count in sorted(spellings.items()):
        merged[names.setdefault(fold(spelling), tidy(spelling))] += count
    return listing((f"{name} ({count:,})" for name, count in merged.most_common()), 30)
