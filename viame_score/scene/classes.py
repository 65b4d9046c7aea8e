"""Give each box its classes and scores: its own, or its track's."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from ..annotations import Annotations, ClassPairs
from ..columns import (
    Columns,
    Floats,
    Ints,
    Mask,
    count_of,
    distinct,
    lookup,
    marked,
    ranges,
    run_starts,
)
from ..errors import InputError, quoted
from ..names import REGION_CLASS, fold
from .rules import Rules
from .tracks import Tracks

# Labels of the classes that are not scored.
UNLISTED, DROPPED, REGION = -1, -2, -3
ONE_CLASS = "all"


@dataclass(frozen=True)
class Claims(Columns):
    """What each box may be. Sorted by box, with each box's best claim first."""

    box: Ints
    label: Ints
    score: Floats
    is_top: Mask


@dataclass(frozen=True)
class Naming:
    """A file's class pairs, best first within each row. A track with none gets the default."""

    file: Annotations
    tracks: Tracks
    spellings: list[str]
    spelling: Ints  # per pair
    score: Floats  # per pair
    first: Ints  # per row, its first pair
    count: Ints  # per row

    @classmethod
    def of(cls, file: Annotations, default_label: str) -> "Naming":
        tracks = Tracks.of(file)
        named_tracks = marked(tracks.code[file.pairs.row], count_of(tracks.code))
        bare = np.flatnonzero(~named_tracks[tracks.code])
        defaults = ClassPairs.of(bare, [default_label] * len(bare), file.rows.confidence[bare])
        pairs = ClassPairs.join([file.pairs, defaults])
        step = np.diff(pairs.row)
        if ((step < 0) | ((step == 0) & (np.diff(pairs.score) > 0))).any():
            pairs = pairs[np.lexsort((-pairs.score, pairs.row))]
        spelling, spellings = distinct(pairs.name)
        count = np.bincount(pairs.row, minlength=len(file))
        return cls(file, tracks, spellings, spelling, pairs.score, np.cumsum(count) - count, count)

    def deciding_rows(self, whole_tracks: bool) -> Ints:
        """For each row, the row whose pairs it goes by. A track's is its last that has any."""
        named = self.tracks.order[self.count[self.tracks.order] > 0]
        of_track = lookup(self.tracks.code[named], named)[self.tracks.code]
        return (
            of_track if whole_tracks else np.where(self.count, np.arange(len(of_track)), of_track)
        )

    def top_spelling(self) -> Ints:
        """Each row's own top class."""
        return self.spelling[self.first[self.deciding_rows(whole_tracks=False)]]

    def claims(self, rows: Ints, labels: Ints, rules: Rules, whole_tracks: bool) -> Claims:
        """The scored classes of the given rows. `labels` maps this file's spellings."""
        deciding = self.deciding_rows(whole_tracks)[rows]
        box, pair = ranges(self.first[deciding], self.count[deciding])
        score = self.score[pair]
        if rules.settings.aux_confidence:
            score = self.file.rows.confidence[deciding if whole_tracks else rows][box]
        if rules.filter:
            least = np.array([rules.filter.threshold(spelling) for spelling in self.spellings])
            passing = score >= least[self.spelling[pair]]
            box, pair, score = box[passing], pair[passing], score[passing]
        claims = Claims(box, labels[self.spelling[pair]], score, run_starts(box))
        set_aside = marked(box[claims.is_top & (claims.label <= DROPPED)], len(rows))
        set_aside |= self.file.rows.is_region[rows]
        return _merge_synonyms(claims[(claims.label >= 0) & ~set_aside[box]])

    def tally_spellings(self, spelling: Ints) -> Counter[str]:
        counts = np.bincount(spelling, minlength=len(self.spellings)).tolist()
        return +Counter(dict(zip(self.spellings, counts, strict=True)))

    def count_wavering_tracks(self, labels: Ints) -> int:
        """How many tracks change their top class on the way."""
        order = self.tracks.order
        track, top = self.tracks.code[order], labels[self.top_spelling()[order]]
        return len(np.unique(track[run_starts(top) & ~run_starts(track)]))


def label_spellings(rules: Rules, *namings: Naming) -> tuple[list[str], list[Ints]]:
    """The folded names of the scored classes, and each file's spellings as indices into them."""
    fates = [[class_of(spelling, rules) for spelling in naming.spellings] for naming in namings]
    classes = sorted({fate for own in fates for fate in own if isinstance(fate, str)})
    index = {name: label for label, name in enumerate(classes)}
    labels = [[index[f] if isinstance(f, str) else f for f in own] for own in fates]
    return classes, [np.array(own, np.int64) for own in labels]


def stated_maxn(table: Annotations, rules: Rules) -> dict[str, int]:
    """A table's counts, by the folded name that each is scored under."""
    spellings: dict[str, str] = {}
    for spelling, count in table.maxn.items():
        name = class_of(spelling, rules)
        if count and isinstance(name, str) and spellings.setdefault(name, spelling) != spelling:
            raise InputError(
                f"{table.source}: {quoted(spellings[name])} and {quoted(spelling)} are scored as "
                f"one class, but their MaxN in {quoted(table.video)} cannot be added: the two "
                "may come from different frames. Give the table one count for both."
            )
    return {name: table.maxn[spelling] for name, spelling in spellings.items()}


def class_of(spelling: str, rules: Rules) -> str | int:
    """The folded name that a spelling is scored under, or the reason that it is not scored."""
    settings, own = rules.settings, fold(spelling)
    listed = rules.labels.classes.get(own) if rules.labels else own
    names = {own, fold(listed or own)}
    if names.intersection(map(fold, (REGION_CLASS, *settings.dont_care))):
        return REGION
    if names.intersection(map(fold, settings.drop_class)):
        return DROPPED
    if listed is None:
        return UNLISTED
    return ONE_CLASS if settings.ignore_classes else fold(listed)


def _merge_synonyms(claims: Claims) -> Claims:
    """Keep a box's first, and so its best, claim to each class."""
    key = claims.box * count_of(claims.label) + claims.label
    order = np.argsort(key, kind="stable")
    return claims[marked(order[run_starts(key[order])], len(claims))]
