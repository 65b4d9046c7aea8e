"""What the files held besides their scores: how they spell classes, and what is worth a note."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import pyarrow as pa

from viame_score.core.annotations import Role
from viame_score.core.arrays import (
    Floats,
    largest,
    marked,
    rank_in_run,
)
from viame_score.core.choices import Survey
from viame_score.core.names import SIDES
from viame_score.core.settings import Settings
from viame_score.inputs.rules import Rules
from viame_score.scene.batch import Batch
from viame_score.scene.classes import ClassScores, Filters, class_scores
from viame_score.scene.scene import Scene
from viame_score.scene.side import Side, Unscored

DIVES_FILTER = 0.1  # a new dataset hides lower scores from its reviewer
SPARE_ROWS = 300  # of a table's unused columns, enough to show what they hold


@dataclass(kw_only=True)
class InputDiagnostics:
    """Facts about one batch, or many added up. `fit/` judges them, and `notes.py` words them.

    Boxes are counted by their top class, as their file spells it.
    """

    truth: Counter[str] = field(default_factory=Counter)
    computed: Counter[str] = field(default_factory=Counter)
    mentioned: Counter[str] = field(default_factory=Counter)  # computed pairs of any rank
    unlisted_truth: Counter[str] = field(default_factory=Counter)
    unlisted_computed: Counter[str] = field(default_factory=Counter)
    spellings: set[str] = field(default_factory=set)  # of every class, scored or not
    columns: set[str] = field(default_factory=set)  # the classes of a table, even if always 0
    paired_by: set[str] = field(default_factory=set)
    surveys: set[Survey] = field(default_factory=set)  # stills, if a truth names its images
    with_tracks: set[str] = field(default_factory=set)  # the sides in which some id has two boxes
    remarks: list[str] = field(default_factory=list)  # by the readers

    signs: Counter[str] = field(default_factory=Counter)  # boxes of some kind, such as "alone"
    faint_kept: Counter[str] = field(default_factory=Counter)  # by a filter
    no_animals: Counter[str] = field(default_factory=Counter)  # on either side
    declared: set[str] = field(default_factory=set)  # the classes that the model's files list
    wide_columns: set[str] = field(default_factory=set)  # the classes of a wide table
    other_columns: set[str] = field(default_factory=set)  # of a table, that could be classes
    statistics: set[str] = field(default_factory=set)  # that the tables' headings name
    ways: set[tuple[str, ...]] = field(default_factory=set)  # the directions of each tally
    spare: set[tuple[str, str, str]] = field(default_factory=set)  # side, heading and a value
    # A row for each track that ends below most of its boxes: its score, and the one most reach.
    fading: list[Floats] = field(default_factory=list)

    @classmethod
    def total(cls, parts: Iterable[InputDiagnostics]) -> InputDiagnostics:
        total = cls()
        for part in parts:
            total.add(part)
        return total

    def add(self, other: InputDiagnostics, *, same_sequence: bool = False) -> None:
        """Add another's counts. Two readings of the same sequences are not counted twice."""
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
        self.remarks[:0] = batch.notes

        size, rows, is_linked = len(batch.sequences), {}, {}
        for name, side in zip(SIDES, (truth.only(truth.is_animal), computed), strict=True):
            rows[name] = np.bincount(side.file.rows.sequence, minlength=size)
            track, corners = side.naming.tracks.code, side.layer.boxes.corners
            is_linked[name] = np.bincount(track)[track] > 1
            self.signs[f"{name} boxes"] = len(corners)
            self.signs[f"{name} areas"] = int((corners[:, 2:] > corners[:, :2]).any())
            self.describe_spare(name, side.file.spare)
        for side in (truth, computed):
            is_none = side.top_label == Unscored.NO_ANIMAL
            self.no_animals += side.naming.count_spellings(side.top_spelling[is_none])
        self.with_tracks = {name for name in SIDES if is_linked[name].any()}
        self.paired_by = set(batch.sequences.paired_by[rows["truth"] * rows["computed"] > 0])
        self.signs["keyframes"] = sum(file.keyframes_only for file, _ in batch.files)
        self.signs["computed unread"] = int((batch.computed_frame < 0).sum())
        has_scores = computed.file.rows.has_score.any() or (computed.naming.pair_score != 1).any()
        self.signs["scores"] = int(has_scores)
        if rules.settings.truth_threshold is None:
            self.signs["faint truth"] = int((truth.top_score[truth.is_animal] < DIVES_FILTER).sum())

        telling, names_images = "truth", batch.sequences.truth_names_images
        if not rules.has_truth:
            frames = batch.frames
            telling, names_images = "computed", ~marked(frames.sequence[frames.image == ""], size)
            names_images &= rows["computed"] > 0
        self.signs["linked"] = int(is_linked[telling].sum())
        self.signs["alone"] = int((~is_linked[telling]).sum())
        self.signs["batches of tracks"] = int(not self._are_mostly_alone)
        if names_images.any():
            self.surveys.add("stills")
        if (~names_images & (rows[telling] > 0)).any():
            self.surveys.add("video")

    def describe_scores(
        self, computed: Side, scenes: Sequence[Scene], rules: Rules, filters: Filters | None
    ) -> None:
        """Add what the threshold and the filter do, that their user may not expect."""
        if judged := [scene for scene in scenes if rules.judges_whole_tracks(scene.level)]:
            self.fading = [_fading_tracks(computed, judged[0], rules, filters)]
        if rules.filter:
            kept = scenes[0].class_scores.top.reaching(rules.settings.threshold)
            faint = kept.scene_box[kept.score < DIVES_FILTER]
            self.faint_kept = computed.naming.count_spellings(computed.top_spelling[faint])

    def describe_spare(self, side: str, spare: pa.Table | None) -> None:
        if not spare:
            return
        for heading, values in spare.slice(0, SPARE_ROWS).to_pydict().items():
            self.spare.update((side, heading, value) for value in values if value)

    def spare_values(self, side: str) -> dict[str, set[str]]:
        """By heading, some values of each of a side's unused columns."""
        found = defaultdict(set)
        for own, heading, value in sorted(self.spare):
            if own == side:
                found[heading].add(value)
        return found

    def survey_under(self, settings: Settings) -> Survey:
        """Stills, if every truth names its images and nearly every box is alone in its track."""
        if settings.survey:
            return settings.survey
        return "stills" if self.surveys == {"stills"} and self._are_mostly_alone else "video"

    def may_be_stills(self, rules: Rules) -> bool:
        """Whether a batch should be tallied by image too.

        One that is mostly of tracks is not, until the whole job has proved to be of stills.
        """
        if rules.settings.survey:
            return rules.settings.survey == "stills"
        if "video" in self.surveys:
            return False
        is_plain_video = self.signs["batches of tracks"] and rules.frame_list is None
        return rules.proved_stills or not is_plain_video

    @property
    def _are_mostly_alone(self) -> bool:
        alone, linked = self.signs["alone"], self.signs["linked"]
        return alone >= 9 * linked or linked < 10 <= alone

    @property
    def is_of_both_surveys(self) -> bool:
        fewer, more = sorted([self.signs["alone"], self.signs["linked"]])
        return "stills" in self.surveys and fewer >= 10 and more < 9 * fewer


def _top_classes(side: Side) -> tuple[Counter[str], Counter[str]]:
    """The boxes that are scored, and those that the labels file leaves out."""
    scored = side.top_spelling[side.top_label >= 0]
    unlisted = side.top_spelling[side.top_label == Unscored.UNLISTED]
    return side.naming.count_spellings(scored), side.naming.count_spellings(unlisted)


def _fading_tracks(side: Side, scene: Scene, rules: Rules, filters: Filters | None) -> Floats:
    """For each track that ends below most of its boxes: its score, and the one that most reach.

    A score that fails a filter is minus infinity.
    """
    boxes = side.layer.boxes

    def best_of_each_box(scores: ClassScores) -> Floats:
        return largest(scores.scene_box, scores.score, len(boxes), floor=-np.inf)

    as_track = best_of_each_box(scene.class_scores)
    if filters:
        as_row = best_of_each_box(class_scores(side, rules, filters, whole_tracks=False))
    else:
        confidence = side.file.rows.confidence[boxes.file_row]
        as_row = confidence if rules.settings.aux_confidence else side.top_score
        as_row = np.where(np.isfinite(as_track), as_row, -np.inf)
    # Sort each track's higher rows from the best down, and take the one that makes a majority.
    higher = np.flatnonzero(as_row > as_track)
    higher = higher[np.lexsort((-as_row[higher], boxes.track[higher]))]
    track = boxes.track[higher]
    middle = higher[rank_in_run(track) == np.bincount(boxes.track)[track] // 2]
    return np.column_stack([as_track[middle], as_row[middle]])
