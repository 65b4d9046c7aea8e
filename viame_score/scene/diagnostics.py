"""What the files held besides their scores: how they spell classes, and what is worth a note."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from viame_score.core.arrays import Floats, scatter
from viame_score.core.count_table import CountTable
from viame_score.core.facts import Role
from viame_score.core.names import SIDES
from viame_score.core.settings import Settings, Survey
from viame_score.inputs.rules import Rules
from viame_score.scene import regions
from viame_score.scene.batch import Batch
from viame_score.scene.labelling import Unscored, class_of
from viame_score.scene.side import Side
from viame_score.scene.stated_counts import spellings_in


@dataclass(kw_only=True)
class InputDiagnostics:
    """Facts about one batch, or many added up. `run/notes.py` puts them into words.

    Boxes are counted by their top class, as their file spells it.
    """

    truth: Counter[str] = field(default_factory=Counter)
    computed: Counter[str] = field(default_factory=Counter)
    mentioned: Counter[str] = field(default_factory=Counter)  # computed pairs of any rank
    unlisted_truth: Counter[str] = field(default_factory=Counter)
    unlisted_computed: Counter[str] = field(default_factory=Counter)
    unread: Counter[str] = field(default_factory=Counter)  # boxes on frames not scored, by side
    spellings: set[str] = field(default_factory=set)  # of every class, scored or not
    columns: set[str] = field(default_factory=set)  # the classes of a table, even if always 0
    paired_by: set[str] = field(default_factory=set)
    surveys: set[Survey] = field(default_factory=set)  # what each truth looks like
    with_tracks: set[str] = field(default_factory=set)  # the sides in which some id has two boxes
    flagged_out: Counter[str] = field(default_factory=Counter)  # rows with a flag of 0, by file
    remarks: list[str] = field(default_factory=list)  # by the readers
    regions: Counter[str] = field(default_factory=Counter)  # by kind
    removed: Counter[tuple[str, str]] = field(
        default_factory=Counter
    )  # by kind of region, and side
    # What `suspicions.py` finds.
    signs: Counter[str] = field(default_factory=Counter)
    named_as: Counter[tuple[str, str]] = field(default_factory=Counter)  # true and computed class
    unmatched: list[str] = field(default_factory=list)  # pairs of files in which nothing matches
    # A row for each track that ends below most of its boxes: its score, and the one most reach.
    fading: list[Floats] = field(default_factory=list)

    @classmethod
    def total(cls, parts: Iterable["InputDiagnostics"]) -> "InputDiagnostics":
        """The `parts` of several sequences, added up."""
        total = cls()
        for part in parts:
            total.add(part)
        return total

    def add(self, other: "InputDiagnostics", *, same_sequence: bool = False) -> None:
        """Add the `other` to these. Two readings of the `same_sequence`s are not counted twice."""
        for name, theirs in vars(other).items():
            ours = getattr(self, name)
            if isinstance(ours, list):
                ours.extend(theirs)
            elif same_sequence:
                ours |= theirs
            else:
                ours.update(theirs)

    def describe(self, truth: Side, computed: Side, batch: Batch, rules: Rules) -> None:
        """Add the plain facts about a batch's two sides."""
        self.truth, self.unlisted_truth = _top_classes(truth.only(truth.role == Role.ANIMAL))
        self.computed, self.unlisted_computed = _top_classes(computed)
        every = computed.naming.count_spellings(computed.naming.pair_spelling)
        scored = compress(computed.naming.spellings, computed.labels >= 0)
        self.mentioned = Counter({spelling: every[spelling] for spelling in scored})
        self.spellings = {*truth.naming.spellings, *computed.naming.spellings}
        for table, _ in batch.tables:
            self._describe_table(table, rules)
        for name, frame in zip(SIDES, (batch.truth_frame, batch.computed_frame), strict=True):
            self.unread[name] = int((frame < 0).sum())
        self.remarks[:0] = batch.notes

        size, rows, has_tracks = len(batch.sequences), {}, {}
        for name, side in zip(SIDES, (truth, computed), strict=True):
            sequence = side.file.rows.sequence
            rows[name] = np.bincount(sequence, minlength=size)
            tracks = np.bincount(scatter(side.naming.tracks.code, sequence), minlength=size)
            has_tracks[name] = tracks < rows[name]
        self.with_tracks = {name for name in SIDES if has_tracks[name].any()}
        are_stills = batch.sequences.truth_names_images & ~has_tracks["truth"]
        if are_stills.any():
            self.surveys.add("stills")
        if (~are_stills & ((rows["truth"] > 0) | bool(batch.tables))).any():
            self.surveys.add("video")
        self.paired_by = set(batch.sequences.paired_by[rows["truth"] * rows["computed"] > 0])

        self.regions[regions.CROWD] = int((truth.role == Role.CROWD).sum())
        self.regions[regions.DISTRACTOR] = int((truth.role == Role.DISTRACTOR).sum())
        self.flagged_out = Counter(
            batch.files[sequence][0].source
            for sequence in batch.frames.sequence[
                truth.layer.boxes.frame[truth.role == Role.IGNORED]
            ].tolist()
        )

    def _describe_table(self, table: CountTable, rules: Rules) -> None:
        self.columns.update(filter(None, table.classes))
        self.spellings |= self.columns
        code, spellings = spellings_in(table, rules.settings)
        totals = np.bincount(code[code >= 0], np.nan_to_num(table.counts.count[code >= 0], nan=1))
        for spelling, count in zip(spellings, totals.tolist(), strict=True):
            name = class_of(spelling, rules)
            if isinstance(name, str):
                self.truth[spelling] += int(count)
            elif name == Unscored.UNLISTED:
                self.unlisted_truth[spelling] += int(count)

    def survey_under(self, settings: Settings) -> Survey:
        """Stills if the `settings` say so, or if every truth that tells does."""
        return settings.survey or ("stills" if self.surveys == {"stills"} else "video")


def _top_classes(side: Side) -> tuple[Counter[str], Counter[str]]:
    """The boxes that are scored, and those that the labels file leaves out."""
    scored = side.top_spelling[side.top_label >= 0]
    unlisted = side.top_spelling[side.top_label == Unscored.UNLISTED]
    return side.naming.count_spellings(scored), side.naming.count_spellings(unlisted)
