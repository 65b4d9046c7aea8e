"""What the files held besides their scores: how they spell classes, and what is worth a note."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress

import numpy as np

from viame_score.core.annotations import Annotations, CountTable, Role
from viame_score.core.arrays import (
    Floats,
    Ints,
    Mask,
    best_rows,
    largest,
    marked,
    rank_in_run,
    run_starts,
    scatter,
    smallest,
)
from viame_score.core.errors import InputError
from viame_score.core.names import SIDES
from viame_score.core.settings import Settings, Survey
from viame_score.inputs.rules import Rules
from viame_score.scene.batch import Batch
from viame_score.scene.classes import ClassScores, Filters, class_scores
from viame_score.scene.geometry.boxes import Layer, cover
from viame_score.scene.scene import Scene
from viame_score.scene.side import Side, Unscored, class_of
from viame_score.scene.stated_counts import spellings_in


@dataclass(kw_only=True)
class InputDiagnostics:
    """Facts about one batch, or many added up. `notes.py` puts them into words.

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
    surveys: set[Survey] = field(default_factory=set)  # what each truth looks like
    with_tracks: set[str] = field(default_factory=set)  # the sides in which some id has two boxes
    remarks: list[str] = field(default_factory=list)  # by the readers

    # Signs of a mistake.
    signs: Counter[str] = field(default_factory=Counter)
    named_as: Counter[tuple[str, str]] = field(default_factory=Counter)  # true and computed class
    unmatched: list[str] = field(default_factory=list)  # pairs of files in which nothing matches
    # A row for each track that ends below most of its boxes: its score, and the one most reach.
    fading: list[Floats] = field(default_factory=list)

    @classmethod
    def total(cls, parts: Iterable["InputDiagnostics"]) -> "InputDiagnostics":
        total = cls()
        for part in parts:
            total.add(part)
        return total

    def add(self, other: "InputDiagnostics", *, same_sequence: bool = False) -> None:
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
        for name, tables in batch.tables.items():
            for table, _ in tables:
                self._describe_table(name, table, rules)
        self.remarks[:0] = batch.notes

        size, rows, has_tracks = len(batch.sequences), {}, {}
        for name, side in zip(SIDES, (truth, computed), strict=True):
            sequence = side.file.rows.sequence
            rows[name] = np.bincount(sequence, minlength=size)
            tracks = np.bincount(scatter(side.naming.tracks.code, sequence), minlength=size)
            has_tracks[name] = tracks < rows[name]
        self.with_tracks = {name for name in SIDES if has_tracks[name].any()}
        telling, names_images = "truth", batch.sequences.truth_names_images
        if not rules.has_truth:
            frames = batch.frames
            telling, names_images = "computed", ~marked(frames.sequence[frames.image == ""], size)
            names_images &= rows["computed"] > 0
        are_stills = names_images & ~has_tracks[telling]
        if are_stills.any():
            self.surveys.add("stills")
        if (~are_stills & ((rows[telling] > 0) | ("truth" in batch.tables))).any():
            self.surveys.add("video")
        self.paired_by = set(batch.sequences.paired_by[rows["truth"] * rows["computed"] > 0])

    def _describe_table(self, side: str, table: CountTable, rules: Rules) -> None:
        self.spellings.update(filter(None, table.classes))
        if side == "truth":
            self.columns.update(filter(None, table.classes))
        code, spellings = spellings_in(table, rules.settings)
        totals = np.bincount(code[code >= 0], np.nan_to_num(table.counts.count[code >= 0], nan=1))
        for spelling, count in zip(spellings, totals.tolist(), strict=True):
            name = class_of(spelling, rules)
            if isinstance(name, str):
                getattr(self, side)[spelling] += int(count)
                self.mentioned.update({spelling: int(count)} if side == "computed" else {})
            elif name == Unscored.UNLISTED:
                getattr(self, f"unlisted_{side}")[spelling] += int(count)

    def survey_under(self, settings: Settings) -> Survey:
        """Stills if the settings say so, or if every truth that tells does."""
        return settings.survey or ("stills" if self.surveys == {"stills"} else "video")


def _top_classes(side: Side) -> tuple[Counter[str], Counter[str]]:
    """The boxes that are scored, and those that the labels file leaves out."""
    scored = side.top_spelling[side.top_label >= 0]
    unlisted = side.top_spelling[side.top_label == Unscored.UNLISTED]
    return side.naming.count_spellings(scored), side.naming.count_spellings(unlisted)


# Signs that a run is not measuring what its user thinks. `notes.py` puts them into words.

LEAST_GAPS = 3
DIVES_FILTER = 0.1  # a new dataset hides lower scores from its reviewer


def check_truth_is_not_sparse(truth: Side, batch: Batch, settings: Settings) -> list[str]:
    """Stop, or in `score` return a note, if the truth was drawn on only some of the model's frames.

    The sign is a sequence whose true tracks skip frames at every step, with computed boxes in the
    gaps. In a file that has only keyframes, any such gap is enough.
    """
    frames, size = batch.frames, len(batch.sequences)
    boxes = truth.layer.boxes[truth.is_animal]
    by_track = boxes[np.argsort(boxes.track, kind="stable")]
    after = np.flatnonzero(~run_starts(by_track.track))
    earlier, later = by_track.frame[after - 1], by_track.frame[after]
    sequence = frames.sequence[later]
    is_gap = (
        frames.number[later] - frames.number[earlier] > np.ceil(batch.sequences.stride)[sequence]
    )
    is_gap |= later - earlier > 1

    has_keyframes = np.array([file.keyframes_only for file, _ in batch.files])
    only_gaps = ~marked(sequence[~is_gap], size) & (
        np.bincount(sequence, minlength=size) >= LEAST_GAPS
    )
    is_suspect = (has_keyframes | only_gaps) & [not f.only_listed_were_read for f, _ in batch.files]
    has_box = marked(batch.computed_frame[batch.computed_frame >= 0], len(frames))
    has_box &= has_keyframes[frames.sequence] | ~marked(truth.layer.boxes.frame, len(frames))
    boxes_so_far = np.cumsum(has_box)
    is_filled = is_gap & is_suspect[sequence] & (boxes_so_far[later - 1] > boxes_so_far[earlier])

    notes = []
    for gap in np.flatnonzero(is_filled)[run_starts(sequence[is_filled])]:
        file, row = batch.files[sequence[gap]][0], by_track.file_row[after[gap]]
        cause = (
            "DIVE's COCO export leaves out interpolated boxes, so export the truth as VIAME CSV or "
            "DIVE JSON. Or use"
            if file.keyframes_only
            else "No true track is on two frames in a row, so it seems that only some were drawn."
            " Use"
        )
        doubt = (
            f"{file.source}, {file.place_name} {truth.file.rows.place[row]}: track "
            f"{truth.file.rows.track[row]} jumps from frame {frames.number[earlier[gap]]} to "
            f"{frames.number[later[gap]]}, and the model has boxes between. {cause} "
            "--truth-frames-only to score only the frames with truth, or --all-frames if the "
            "others are really empty."
        )
        if not settings.lenient:
            raise InputError(doubt)
        notes.append(f"{doubt} Going on as with --all-frames.")
    return notes


def look_for_mistakes(
    diagnostics: InputDiagnostics,
    batch: Batch,
    truth: Side,
    computed: Side,
    scenes: Sequence[Scene],
    rules: Rules,
    filters: Filters | None,
) -> None:
    """Add the signs of a mistake in a batch's scenes to the diagnostics."""
    if rules.settings.truth_threshold is None:
        diagnostics.signs["faint truth"] = int(
            (truth.top_score[truth.is_animal] < DIVES_FILTER).sum()
        )
    for judged in scenes:
        if rules.judges_whole_tracks(judged.level):
            diagnostics.signs["wavering tracks"] = _count_wavering_tracks(computed)
            diagnostics.fading = [_fading_tracks(computed, judged, rules, filters)]
            break
    diagnostics.named_as = _names_given(scenes[0])
    _count_possible_matches(diagnostics, batch, truth, scenes[0])


def _count_possible_matches(
    diagnostics: InputDiagnostics, batch: Batch, truth: Side, scene: Scene
) -> None:
    """In the sequences with boxes on both sides: how many can match, and why the others cannot."""
    problem, settings, signs = (
        scene.overall.whole or scene.overall,
        scene.settings,
        diagnostics.signs,
    )
    true, kept = problem.truth, problem.computed
    true_count, size = problem.total(true.cell), len(scene.sequences)
    has_both = true_count * problem.total(kept.cell) > 0

    def most_matches(true_entry: Ints, computed_entry: Ints) -> Ints:
        """An upper bound for each sequence, which needs no matching."""
        ends = (true, true_entry), (kept, computed_entry)
        return np.minimum(*(problem.total(side.cell[marked(e, len(side))]) for side, e in ends))

    matches = by_cover = most_matches(problem.candidates.truth, problem.candidates.computed)
    has_few = has_both & (2 * matches <= true_count)
    true_rows, rows = (np.flatnonzero(has_few[side.cell]) for side in (true, kept))
    layers = scene.truth.only(true_rows), scene.computed.only(kept.scene_box[rows])
    if settings.match == "iou":
        pairs = cover(*layers, settings)
        pairs = pairs[pairs.similarity >= problem.min_similarity]
        by_cover = np.where(
            has_few, most_matches(true_rows[pairs.truth], rows[pairs.computed]), matches
        )
    if settings.match in ("iou", "polygon"):
        for layer in layers:
            signs.update(_specks(layer, scene))
    signs["truth"] = int(true_count[has_both].sum())
    signs["found"], signs["found by cover"] = int(matches.sum()), int(by_cover.sum())
    diagnostics.unmatched = [
        " and ".join(map(_with_frames, batch.files[sequence][::-1]))
        for sequence in np.flatnonzero(has_both & (matches == 0))
    ]

    if not settings.all_frames:
        frame = truth.layer.boxes.frame
        first = smallest(scene.frames.sequence[frame], frame, size, len(scene.frames))
        last = largest(scene.frames.sequence[frame], frame, size)
        is_open = ((matches > 0) & np.isnan(scene.sequences.frames_read))[kept.cell]
        is_beyond = (kept.frame < first[kept.cell]) | (kept.frame > last[kept.cell])
        signs["computed"], signs["beyond truth"] = (
            int(is_open.sum()),
            int((is_open & is_beyond).sum()),
        )


def _names_given(scene: Scene) -> Counter[tuple[str, str]]:
    """How often each true class has each top class on the best-scoring box that may match it."""
    problem, count = scene.overall.whole or scene.overall, len(scene.classes)
    pairs = problem.candidates
    best = best_rows(pairs.truth, problem.computed.score[pairs.computed], len(problem.truth))
    pairs = pairs[best[best >= 0]]
    label = scene.top_label[problem.computed.scene_box[pairs.computed]]
    cells, times = np.unique(scene.truth_label[pairs.truth] * count + label, return_counts=True)
    names = ((scene.classes[cell // count], scene.classes[cell % count]) for cell in cells.tolist())
    return Counter(dict(zip(names, times.tolist(), strict=True)))


def _count_wavering_tracks(side: Side) -> int:
    """How many tracks change their top class on the way."""
    tracks = side.naming.tracks
    track, top = tracks.code[tracks.order], side.labels[side.naming.top_spelling[tracks.order]]
    return len(np.unique(track[run_starts(top) & ~run_starts(track)]))


def _specks(layer: Layer, scene: Scene) -> dict[str, int]:
    """In how many sequences most boxes are specks: points, or fractions of an image."""
    corners, sequence = layer.boxes.corners, scene.frames.sequence[layer.boxes.frame]

    def count(is_such: Mask | np.bool_) -> Ints:
        return np.bincount(sequence[is_such], minlength=len(scene.sequences))

    is_speck = (corners[:, 2:] - corners[:, :2] <= 1).all(axis=1)
    has_specks = (count(is_speck) > count(~is_speck)) & ~scene.sequences.in_fractions
    is_fractional = (count((np.abs(corners) > 1).any(axis=1)) == 0) & (
        count((corners % 1).any(axis=1)) > 0
    )
    return {
        "fractions": int((has_specks & is_fractional).sum()),
        "points": int((has_specks & ~is_fractional).sum()),
    }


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


def _with_frames(file: Annotations) -> str:
    video = f"{file.video}, " if file.video else ""
    return f"{file.source} ({video}frames {file.rows.frame.min()} to {file.rows.frame.max()})"
