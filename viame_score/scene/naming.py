"""Give each row of a file its class pairs: its own, or its track's."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viame_score.core.annotations import Annotations, ClassPairs
from viame_score.core.arrays import (
    Floats,
    Ints,
    count_of,
    marked,
    ranges,
    scatter,
    starts_of,
)
from viame_score.scene.tracks import Tracks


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
    def of(cls, file: Annotations, default_label: str) -> "Naming":
        """The pairs of a `file`. Rows of a track that has none get the `default_label`."""
        tracks = Tracks.of(file)
        has_pairs = marked(file.pairs.row, len(file))
        track_has_pairs = marked(tracks.code[has_pairs], count_of(tracks.code))
        bare = np.flatnonzero(~track_has_pairs[tracks.code])
        defaults = ClassPairs.of(bare, [default_label] * len(bare), file.rows.confidence[bare])
        pairs = (ClassPairs.join([file.pairs, defaults]) if len(bare) else file.pairs).best_first()
        # As `distinct`, but with no spare array, since there may be 150 pairs on every row.
        code_of = {name: code for code, name in enumerate(dict.fromkeys(pairs.name))}
        spelling = np.fromiter(map(code_of.__getitem__, pairs.name), np.int64, len(pairs))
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
        """Every pair of these `rows`: its row's place among them, and the pair."""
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
        """How often each name occurs in an array of `spelling` indices."""
        counts = np.bincount(spelling, minlength=len(self.spellings)).tolist()
        return Counter({name: n for name, n in zip(self.spellings, counts, strict=True) if n})
