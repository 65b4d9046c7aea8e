"""Group a file's rows into tracks, in an order that does not depend on the file's."""

from dataclasses import dataclass

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import (
    Floats,
    Ints,
    Texts,
    count_of,
    distinct,
    first_true,
    group_codes,
    numbered_within,
    run_starts,
    scatter,
    stable_order,
    texts,
)
from viame_score.core.errors import InputError
from viame_score.core.names import fold


@dataclass(frozen=True)
class Tracks:
    code: Ints  # each row's track, numbered from 0 by sequence and then id
    order: Ints  # the rows by track, then frame, then content

    @classmethod
    def of(cls, file: Annotations) -> "Tracks":
        """The tracks of a `file`. Each row with a negative id is one of its own."""
        rows = file.rows
        ids = group_codes(rows.sequence, rows.track) if rows.sequence.any() else rows.track
        order = np.lexsort((rows.frame, ids))
        has_ties = not run_starts(ids[order], rows.frame[order]).all()
        if has_ties:
            order = _by_content(file, ids)
        starts_track = run_starts(ids[order]) | (rows.track[order] < 0)
        return cls(scatter(order, np.cumsum(starts_track) - 1), order)

    def by_frame(self, frame: Ints) -> Ints:
        """The rows by their aligned `frame`, then track."""
        return self.order[np.argsort(frame[self.order], kind="stable")]

    def check_one_box_a_frame(self, file: Annotations, frame: Ints) -> None:
        """Stop if a track of the `file` has two rows with one `frame`. A frame of -1 is not
        scored.
        """
        if count_of(self.code) == len(self.code):
            return
        rows = self.by_frame(frame)
        is_repeat = ~run_starts(frame[rows], self.code[rows]) & (frame[rows] >= 0)
        if is_repeat.any():
            index = first_true(is_repeat)
            first, second = sorted(file.rows.place[rows[index - 1 : index + 1]])
            row, unit = rows[index], file.place_name
            raise InputError(
                f"{file.source}, {unit} {first} and {unit} {second}: track {file.rows.track[row]} "
                f"has two boxes on frame {file.rows.frame[row]}. Give each animal its own id, or "
                "-1 for no track."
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
    return np.bincount(pairs.row, weights, len(file))


def _alphabetical_rank(names: Texts) -> Ints:
    codes, spellings = distinct(names)
    return distinct(texts(map(fold, spellings)), sort=True)[0][codes]
