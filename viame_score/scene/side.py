"""One file on its way into a scene: its tracks, its class pairs, and the labels that they get."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any

import numpy as np

from viame_score.core import account
from viame_score.core.annotations import Annotations, ClassPairs, Role
from viame_score.core.arrays import (
    Floats,
    Ints,
    Mask,
    Texts,
    count_of,
    distinct,
    first_true,
    group_codes,
    marked,
    numbered_within,
    ranges,
    run_starts,
    scatter,
    stable_order,
    starts_of,
    texts,
    total_of,
)
from viame_score.core.errors import RepeatedIds
from viame_score.core.names import EMPTY_CLASSES, REGION_CLASS, fold
from viame_score.inputs.rules import Rules
from viame_score.scene.geometry.boxes import Boxes, Layer


@dataclass(frozen=True)
class Tracks:
    code: Ints  # each row's track, numbered from 0 by sequence and then id
    order: Ints  # the rows by track, then frame, then content

    @classmethod
    def of(cls, file: Annotations) -> Tracks:
        """Each row with a negative id is a track of its own."""
        rows = file.rows
        ids = group_codes(rows.sequence, rows.track) if rows.sequence.any() else rows.track
        order: Ints = np.lexsort((rows.frame, ids))
        has_ties = not run_starts(ids[order], rows.frame[order]).all()
        if has_ties:
            order = _by_content(file, ids)
        starts_track = run_starts(ids[order]) | (rows.track[order] < 0)
        return cls(scatter(order, np.cumsum(starts_track) - 1), order)

    def by_frame(self, frame: Ints) -> Ints:
        """The rows by their aligned frame, then track."""
        return self.order[np.argsort(frame[self.order], kind="stable")]

    def check_one_box_a_frame(self, file: Annotations, frame: Ints, side: str = "") -> None:
        """Stop if a track has two rows on one frame. Frame -1 is not scored."""
        if count_of(self.code) == len(self.code):
            return
        rows = self.by_frame(frame)
        is_repeat = ~run_starts(frame[rows], self.code[rows]) & (frame[rows] >= 0)
        if is_repeat.any():
            index = first_true(is_repeat)
            first, second = sorted(file.rows.place[rows[index - 1 : index + 1]])
            row, unit = rows[index], file.place_name
            raise RepeatedIds(
                f"{file.source}, {unit} {first} and {unit} {second}: track {file.rows.track[row]} "
                f"has two boxes on frame {file.rows.frame[row]}. Give each animal its own id, or "
                "-1 for no track.",
                side,
                is_common=bool(is_repeat.mean() >= 0.05),
            )


def _by_content(file: Annotations, ids: Ints) -> Ints:
    """Order rows that share an id and a frame by what they hold, and not by where they stand."""
    rows = file.rows
    order = stable_order(rows.corners[:, 0])
    order = order[stable_order(group_codes(ids, rows.frame)[order])]
    is_tied = ~run_starts(ids[order], rows.frame[order], rows.corners[order, 0])
    tied = np.flatnonzero(is_tied | np.roll(is_tied, -1))  # few are left for the slow sort
    if not len(tied):
        return order
    rows = rows[order[tied]]
    first_to_last = [
        ids[order[tied]],
        rows.frame,
        *rows.corners.T,
        _alphabetical_rank(rows.image),
        _fingerprint_of_pairs(file)[order[tied]],
        rows.confidence,
        rows.length,
    ]
    order[tied] = order[tied][np.lexsort(first_to_last[::-1])]
    return order


def _fingerprint_of_pairs(file: Annotations) -> Floats:
    """One number for each row's class pairs, since a sort cannot take a list as a key.

    Its size means nothing. Pi and the square root only make it unlikely that different pairs add
    up to the same number.
    """
    pairs = file.pairs
    sequence = file.rows.sequence[pairs.row]
    rank = numbered_within(sequence, group_codes(sequence, _alphabetical_rank(pairs.name)))
    weights = (pairs.score + np.pi) * np.sqrt(rank + 2)
    return total_of(pairs.row, weights, len(file))


def _alphabetical_rank(names: Texts) -> Ints:
    codes, spellings = distinct(names)
    return distinct(texts(map(fold, spellings)), sort=True)[0][codes]


# Give each row of a file its class pairs: its own, or its track's.


@dataclass(frozen=True)
class Naming:
    """A file's class pairs, best first within each row."""

    file: Annotations
    tracks: Tracks
    spellings: list[str]  # the distinct class names, as the file has them
    pair_spelling: Ints
    pair_score: Floats
    first_pair: Ints  # for each row
    pair_count: Ints

    @classmethod
    def of(cls, file: Annotations, default_label: str) -> Naming:
        """The rows of a track without any class get the default label."""
        tracks = Tracks.of(file)
        has_pairs = marked(file.pairs.row, len(file))
        track_has_pairs = marked(tracks.code[has_pairs], count_of(tracks.code))
        bare = np.flatnonzero(~track_has_pairs[tracks.code])
        defaults = ClassPairs.of(bare, [default_label] * len(bare), file.rows.confidence[bare])
        pairs = (ClassPairs.join([file.pairs, defaults]) if len(bare) else file.pairs).best_first()
        # As `distinct`, but with no spare array, since there may be 150 pairs on every row.
        code_of = {name: code for code, name in enumerate(dict.fromkeys(pairs.name))}
        spelling = np.fromiter(map(code_of.__getitem__, pairs.name), np.int32, len(pairs))
        spellings = list(code_of)
        count = np.bincount(pairs.row, minlength=len(file))
        return cls(file, tracks, spellings, spelling, pairs.score, starts_of(count), count)

    def deciding_rows(self, whole_tracks: bool) -> Ints:
        """For each row, the row whose pairs it goes by.

        A track goes by its last row that has any. So does each of its rows if `whole_tracks`, and
        otherwise only those without pairs of their own.
        """
        in_time_order = self.tracks.order
        with_pairs = in_time_order[self.pair_count[in_time_order] > 0]
        last_of_track = scatter(self.tracks.code[with_pairs], with_pairs)[self.tracks.code]
        if whole_tracks:
            return last_of_track
        return np.where(self.pair_count > 0, np.arange(len(self.file)), last_of_track)

    def pairs_of(self, rows: Ints) -> tuple[Ints, Ints]:
        """Every pair of some rows: its row's place among them, and its own index."""
        return ranges(self.first_pair[rows], self.pair_count[rows])

    @cached_property
    def top_pair(self) -> Ints:
        """Each row's own best pair."""
        return self.first_pair[self.deciding_rows(whole_tracks=False)]

    @cached_property
    def top_spelling(self) -> Ints:
        """Each row's own top class, as an index into `spellings`."""
        return self.pair_spelling[self.top_pair]

    def count_spellings(self, spelling: Ints) -> Counter[str]:
        """Count spellings by name."""
        counts = np.zeros(len(self.spellings), np.int64)
        np.add.at(counts, spelling, 1)  # `bincount` would make a copy in 64 bits
        return Counter(
            {name: n for name, n in zip(self.spellings, counts.tolist(), strict=True) if n}
        )


# Decide which class a name is scored under, or why it is not scored.

ONE_CLASS = "all"


class Unscored(IntEnum):
    """These stand where a label would, and are negative so that `label >= 0` means scored."""

    UNLISTED = -1  # by the labels file
    DROPPED = -2
    DONT_CARE = -3
    SUPPRESSED = -4
    NO_ANIMAL = -5


def by_label(label: Ints, weights: Floats | None = None) -> dict[str, Any]:
    """For the account: count the labels that are not scored, by reason."""
    reasons = {
        Unscored.UNLISTED: account.UNLISTED,
        Unscored.DROPPED: account.DROPPED,
        Unscored.NO_ANIMAL: account.NO_ANIMAL,
        Unscored.DONT_CARE: account.as_region(account.DONT_CARE),
        Unscored.SUPPRESSED: account.as_region(account.SUPPRESSED),
    }
    weights = np.ones(len(label)) if weights is None else weights
    return {reason: weights[label == code].sum() for code, reason in reasons.items()}


def class_of(spelling: str, rules: Rules) -> str | Unscored:
    """The folded class that a name is scored under, or the reason that it is not scored."""
    settings, name = rules.settings, fold(spelling)
    listed: str | None = name
    if rules.labels:
        listed = rules.labels.classes.get(name, name if rules.labels.only_renames else None)
    names = {name, fold(listed or name)}  # an option may give a class or its synonym
    if fold(REGION_CLASS) in names:
        return Unscored.SUPPRESSED
    if names.intersection(map(fold, settings.dont_care)):
        return Unscored.DONT_CARE
    if names.intersection(map(fold, settings.drop_class)):
        return Unscored.DROPPED
    # A classifier of whole frames may well be scored on `empty`, as may a class that is listed.
    is_meant = (
        settings.lenient
        or settings.match == "frame"
        or (rules.labels and name in rules.labels.classes)
    )
    if name in EMPTY_CLASSES and not is_meant:
        return Unscored.NO_ANIMAL
    if listed is None:
        return Unscored.UNLISTED
    return ONE_CLASS if settings.ignore_classes else fold(listed)


def scored_classes(spellings: Iterable[str], rules: Rules) -> list[str]:
    """The distinct classes that some names are scored under, sorted."""
    names = (class_of(spelling, rules) for spelling in spellings)
    return sorted({name for name in names if isinstance(name, str)})


def labels_of(spellings: Iterable[str], classes: list[str], rules: Rules) -> Ints:
    """Each name as an index into the classes, or as `Unscored`."""
    index = {name: label for label, name in enumerate(classes)}
    labels = []
    for spelling in spellings:
        name = class_of(spelling, rules)
        labels.append(name if isinstance(name, Unscored) else index[name])
    return np.array(labels, np.int64)


# All of that together, with the boxes on their aligned frames.


@dataclass(frozen=True)
class Side:
    naming: Naming
    labels: Ints  # for each of the file's spellings
    layer: Layer  # its boxes on the frames that are scored, of whatever class

    @classmethod
    def of(cls, naming: Naming, frame: Ints, classes: list[str], rules: Rules) -> Side:
        """Place a file's rows on their aligned frames, and label them."""
        rows = naming.tracks.by_frame(frame)
        rows = rows[frame[rows] >= 0]
        track, given = naming.tracks.code, naming.file.rows
        serial = numbered_within(given.sequence, track)[rows].astype(np.int32)
        boxes = Boxes(rows, frame[rows], track[rows], serial, given.corners[rows])
        return cls(naming, labels_of(naming.spellings, classes, rules), Layer(naming.file, boxes))

    def only(self, kept: Mask) -> Side:
        return self if kept.all() else replace(self, layer=self.layer.only(kept))

    @property
    def file(self) -> Annotations:
        return self.naming.file

    @cached_property
    def top_spelling(self) -> Ints:
        """Each box's own top class, as an index into the file's spellings."""
        return self.naming.top_spelling[self.layer.boxes.file_row]

    @cached_property
    def top_label(self) -> Ints:
        """Each box's own top class, as a label or as `Unscored`."""
        return self.labels[self.top_spelling]

    @property
    def top_score(self) -> Floats:
        return self.naming.pair_score[self.naming.top_pair[self.layer.boxes.file_row]]

    @property
    def role(self) -> Ints:
        return self.file.rows.role[self.layer.boxes.file_row]

    @cached_property
    def is_animal(self) -> Mask:
        """For the truth: which boxes are there to be found."""
        return (self.top_label >= 0) & (self.role == Role.ANIMAL)
