"""What the files held besides their scores: how they spell classes, and what is worth a note."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import run_starts
from viame_score.core.count_table import CountTable
from viame_score.core.names import SIDES
from viame_score.inputs.rules import Rules
from viame_score.scene.frames import Alignment
from viame_score.scene.labelling import Unscored, class_of
from viame_score.scene.scene import Scene
from viame_score.scene.side import Side


@dataclass(kw_only=True)
class InputDiagnostics:
    """Facts about one sequence, or many added up. `run/notes.py` puts them into words.

    Boxes are counted by their top class, as their file spells it.
    """

    truth: Counter[str] = field(default_factory=Counter)
    computed: Counter[str] = field(default_factory=Counter)
    mentioned: Counter[str] = field(default_factory=Counter)  # computed pairs of any rank
    unlisted_truth: Counter[str] = field(default_factory=Counter)
    unlisted_computed: Counter[str] = field(default_factory=Counter)
    unread: Counter[str] = field(default_factory=Counter)  # boxes on frames not scored, by side
    spellings: set[str] = field(default_factory=set)  # of every class, scored or not
    wavering_tracks: int = 0
    paired_by: set[str] = field(default_factory=set)
    unmatched: list[str] = field(default_factory=list)  # pairs of files in which nothing matches
    remarks: list[str] = field(default_factory=list)  # by the readers

    def add(self, other: "InputDiagnostics", *, same_sequence: bool = False) -> None:
        """Add the `other` to these. Two readings of the `same_sequence` are not counted twice."""
        for name, theirs in vars(other).items():
            ours = getattr(self, name)
            if isinstance(ours, set) or (same_sequence and isinstance(ours, Counter)):
                ours |= theirs
            else:
                ours += theirs
            setattr(self, name, ours)


def diagnose(
    truth: Side,
    computed: Side,
    table: CountTable | None,
    aligned: Alignment,
    scenes: Sequence[Scene],
    rules: Rules,
) -> InputDiagnostics:
    """The facts about the `scenes` that were built from a `truth` or `table`, and `computed`."""
    found = InputDiagnostics()
    found.truth, found.unlisted_truth = _top_classes(truth)
    found.computed, found.unlisted_computed = _top_classes(computed)
    pair_spelling = computed.naming.pair_spelling
    is_scored = computed.labels[pair_spelling] >= 0
    found.mentioned = computed.naming.count_spellings(pair_spelling[is_scored])
    found.spellings = {*truth.naming.spellings, *computed.naming.spellings}
    if table:
        _add_table(found, table, rules)

    for name, side in zip(SIDES, (truth, computed), strict=True):
        found.unread[name] = len(side.file) - len(side.layer.boxes)
        found.remarks += side.file.notes
    if len(truth.file) and len(computed.file):
        found.paired_by = {aligned.paired_by}
    if any(rules.judges_whole_tracks(scene.level) for scene in scenes):
        found.wavering_tracks = _count_wavering_tracks(computed)
    if _nothing_matches(scenes[0]):
        found.unmatched = [f"{_with_frames(computed.file)} and {_with_frames(truth.file)}"]
    return found


def _top_classes(side: Side) -> tuple[Counter[str], Counter[str]]:
    """The boxes that are scored, and those that the labels file leaves out."""
    scored = side.top_spelling[side.top_label >= 0]
    unlisted = side.top_spelling[side.top_label == Unscored.UNLISTED]
    return side.naming.count_spellings(scored), side.naming.count_spellings(unlisted)


def _add_table(found: InputDiagnostics, table: CountTable, rules: Rules) -> None:
    found.spellings.update(table.maxn)
    for spelling, count in table.maxn.items():
        name = class_of(spelling, rules)
        if count and isinstance(name, str):
            found.truth[spelling] = count
        elif count and name == Unscored.UNLISTED:
            found.unlisted_truth[spelling] = count


def _count_wavering_tracks(side: Side) -> int:
    """How many tracks change their top class on the way."""
    tracks = side.naming.tracks
    track, top = tracks.code[tracks.order], side.labels[side.naming.top_spelling[tracks.order]]
    return len(np.unique(track[run_starts(top) & ~run_starts(track)]))


def _nothing_matches(scene: Scene) -> bool:
    if (scene.overlaps.similarity >= scene.settings.min_similarity).any():
        return False
    return bool(len(scene.overall.truth) and len(scene.overall.computed))


def _with_frames(file: Annotations) -> str:
    return f"{file.source} (frames {file.rows.frame.min()} to {file.rows.frame.max()})"
