"""What the writers of annotation files share."""

from dataclasses import replace

import numpy as np

from ..annotations import Annotations, ClassPairs
from ..columns import Floats, run_starts


def numerals(values: Floats) -> list[str]:
    """The shortest text that reads back as exactly the same numbers."""
    return [repr(value).removesuffix(".0") for value in values.tolist()]


def with_track_ids(file: Annotations) -> Annotations:
    """Give each row without a track an id of its own, since other programs take -1 for an id."""
    track = file.rows.track.copy()
    untracked = track < 0
    unused = np.setdiff1d(np.arange(1, len(track) + 1), track)
    track[untracked] = unused[: untracked.sum()]
    return replace(file, rows=replace(file.rows, track=track))


def ranked_pairs(file: Annotations) -> ClassPairs:
    """Each row's pairs, best first."""
    return file.pairs[np.lexsort((-file.pairs.score, file.pairs.row))]


def best_pairs(file: Annotations) -> ClassPairs:
    ranked = ranked_pairs(file)
    return ranked[run_starts(ranked.row)]
