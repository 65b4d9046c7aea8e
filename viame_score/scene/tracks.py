"""Group a file's rows into tracks, in an order that does not depend on the file's."""

from dataclasses import dataclass

import numpy as np

from ..annotations import Annotations
from ..columns import Ints, Texts, distinct, lookup, run_starts
from ..errors import InputError
from ..names import fold


@dataclass(frozen=True)
class Tracks:
    code: Ints  # each row's track, numbered from 0 in id order
    order: Ints  # the rows by track, then frame, then content

    @classmethod
    def of(cls, file: Annotations) -> "Tracks":
        rows = file.rows
        order = np.lexsort((rows.frame, rows.track))
        if not run_starts(rows.track[order], rows.frame[order]).all():
            order = _by_content(file)
        ids = rows.track[order]
        return cls(lookup(order, np.cumsum(run_starts(ids) | (ids < 0)) - 1), order)

    def by_frame(self, frame: Ints) -> Ints:
        """The rows by aligned frame, then track."""
        return self.order[np.argsort(frame[self.order], kind="stable")]

    def check_one_box_a_frame(self, file: Annotations, frame: Ints) -> None:
        rows = self.by_frame(frame)
        repeats = ~run_starts(frame[rows], self.code[rows]) & (frame[rows] >= 0)
        for index in np.flatnonzero(repeats)[:1]:
            first, second = sorted(file.rows.place[rows[index - 1 : index + 1]])
            row, unit = rows[index], file.place_name
            raise InputError(
                f"{file.source}, {unit} {first} and {unit} {second}: track {file.rows.track[row]} "
                f"has two boxes on frame {file.rows.frame[row]}. Give each animal its own id, or "
                "-1 for no track."
            )


def _by_content(file: Annotations) -> Ints:
    rows, pairs = file.rows, file.pairs
    weights = (pairs.score + np.pi) * np.sqrt(_alphabetical(pairs.name) + 2)
    classes = np.bincount(pairs.row, weights, len(file))
    keys = (rows.track, rows.frame, *rows.box.T, _alphabetical(rows.image))
    return np.lexsort((rows.length, rows.confidence, classes, *keys[::-1]))


def _alphabetical(names: Texts) -> Ints:
    codes, values = distinct(names)
    return np.unique(np.array([fold(v) for v in values], object), return_inverse=True)[1][codes]
