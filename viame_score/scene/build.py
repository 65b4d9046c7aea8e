"""Turn a batch of sequences into scenes."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from viame_score.core import threads
from viame_score.core.account import (
    BELOW_THRESHOLD,
    DONT_CARE,
    SUPPRESSED,
    UNREAD,
    Account,
    in_region,
)
from viame_score.core.annotations import Annotations, ClassPairs, Role
from viame_score.core.arrays import Ints, Mask, distinct, first_of, group_codes, scatter, texts
from viame_score.core.errors import RepeatedIds
from viame_score.core.modes import Level
from viame_score.core.settings import Settings
from viame_score.core.tally import Sums, take
from viame_score.formats.survey.dive_config import Filter
from viame_score.inputs.rules import Rules
from viame_score.scene import accounting, regions
from viame_score.scene.batch import Batch
from viame_score.scene.classes import ClassScores, Filters, class_scores, parents_taken
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.geometry.boxes import Layer
from viame_score.scene.geometry.rules import RULES
from viame_score.scene.scene import Scene
from viame_score.scene.side import Naming, Side, Unscored, labels_of, scored_classes


def build_scenes(
    batch: Batch, levels: Collection[Level], rules: Rules
) -> tuple[dict[Level, Scene], InputDiagnostics]:
    """A scene for each level, and what is worth noting about the input.

    The scenes share their boxes and overlaps. They differ in whether boxes form tracks, and in
    the scores that the rules have a computed box go by: its own, or its track's.
    """
    settings, diagnostics = rules.settings, InputDiagnostics()

    # 1. Label every box, and take out those that DIVE would hide.
    classes, truth, computed = _labelled(batch, levels, rules)
    true_account, computed_account = (
        accounting.opened(files, whole).leaving_out({UNREAD: (frame < 0).sum()})
        for files, whole, frame in zip(
            zip(*batch.files, strict=True),
            (batch.truth, batch.computed),
            (batch.truth_frame, batch.computed_frame),
            strict=True,
        )
    )
    if settings.truth_threshold is not None:
        is_faint = (truth.top_score < settings.truth_threshold) & truth.is_animal
        truth, true_account = (
            truth.only(~is_faint),
            true_account.leaving_out({BELOW_THRESHOLD: is_faint.sum()}),
        )
    truth, true_account, true_suppressed = _without_hidden(truth, true_account)
    computed, computed_account, _ = _without_hidden(computed, computed_account)
    true_account = true_account.leaving_out(accounting.not_animals(truth))
    animals = truth.layer.only(truth.is_animal)

    # 2. Give the computed boxes their class scores, and find what they overlap.
    filters, taken = _filters(batch, rules), _parents_taken(batch, truth, classes, rules)
    scores = _scores_by_level(computed, levels, rules, filters, taken)
    unscored = {
        level: accounting.without_class(computed, own, rules.judges_whole_tracks(level))
        for level, own in scores.items()
    }
    is_kept = _kept_at_any_level(scores.values(), len(computed.layer.boxes), settings)
    kept = np.flatnonzero(is_kept)  # so a threshold makes the table smaller
    overlaps = RULES[settings.match](animals, computed.layer.only(kept), settings)
    overlaps = replace(overlaps, computed=kept[overlaps.computed])

    # 3. Find the computed boxes that lie where nobody read.
    dont_care = truth.layer.only(truth.top_label == Unscored.DONT_CARE)
    excused = {
        kind: regions.excused(areas, animals, computed.layer, settings)
        for kind, areas in ((SUPPRESSED, true_suppressed), (DONT_CARE, dont_care))
        if len(areas.boxes)
    }
    crowd_boxes = regions.crowd_boxes(truth)
    crowds = regions.crowds_of(*crowd_boxes, computed.layer, settings) if crowd_boxes else None
    diagnostics.describe(truth, computed, batch, rules)
    # The class scores now stand for the file's pairs, of which there may be 150 on a row.
    layer = replace(computed.layer, file=replace(computed.file, pairs=ClassPairs.of()))
    scenes = {}
    for level in levels:
        reasons, filtered = unscored[level]
        scenes[level] = Scene(
            settings=settings,
            level=level,
            sequences=batch.sequences,
            frames=batch.frames,
            classes=classes,
            truth=animals,
            truth_label=truth.top_label[truth.is_animal],
            computed=layer,
            class_scores=scores[level],
            overlaps=overlaps,
            accounts={"truth": true_account, "computed": computed_account.leaving_out(reasons)},
            may_be_stills=diagnostics.may_be_stills(rules),
            taken_as=taken,
            has_truth=rules.has_truth,
            crowds=crowds,
            crowd_boxes=crowd_boxes,
            distractors=regions.distractors_of(truth),
            excused=excused,
            filtered=filtered,
            spellings=_spellings(computed) if rules.sweeps else None,
        )
    diagnostics.describe_scores(computed, list(scenes.values()), rules, filters)
    return scenes, diagnostics


def _labelled(
    batch: Batch, levels: Collection[Level], rules: Rules
) -> tuple[list[str], Side, Side]:
    """The scored classes, with those that have no box; and the two sides."""

    def naming_of(side: tuple[Annotations, Ints, str]) -> Naming:
        file, frame, name = side
        if name in rules.untracked:
            file = replace(file, rows=replace(file.rows, track=np.full(len(file), -1)))
        naming = Naming.of(file, rules.settings.default_label)
        try:
            if "tracks" in levels:
                naming.tracks.check_one_box_a_frame(file, frame, name)
        except RepeatedIds as repeat:
            # MaxN can ignore a slip.
            if repeat.is_common or rules.needs_places or rules.sweeps or rules.needs_tracks:
                raise
        return naming

    animal_frame = np.where(batch.truth.rows.role == Role.ANIMAL, batch.truth_frame, -1)
    sides = (batch.truth, animal_frame, "truth"), (batch.computed, batch.computed_frame, "computed")
    truth, computed = threads.each(naming_of, sides)
    counted = {name for pair in batch.files for file in pair for name in file.unboxed}
    classes = scored_classes([*truth.spellings, *computed.spellings, *counted], rules)
    return (
        classes,
        Side.of(truth, batch.truth_frame, classes, rules),
        Side.of(computed, batch.computed_frame, classes, rules),
    )


def _parents_taken(batch: Batch, truth: Side, classes: list[str], rules: Rules) -> Ints | None:
    if not (rules.ancestors and classes):
        return None
    has_truth = np.zeros((len(batch.sequences), len(classes)), bool)
    frame, label = truth.layer.boxes.frame[truth.is_animal], truth.top_label[truth.is_animal]
    has_truth[batch.frames.sequence[frame], label] = True
    for sequence, (file, _) in enumerate(batch.files):
        label = labels_of(list(file.unboxed), classes, rules)
        has_truth[sequence, label[label >= 0]] = True
    return parents_taken(has_truth, classes, rules.ancestors)


def _filters(batch: Batch, rules: Rules) -> Filters | None:
    if rules.trial_filters is None:
        if rules.filter is None:
            return None
        return Filters([rules.filter], np.zeros(len(batch.computed), np.int8))
    frames = batch.frames
    part = group_codes(frames.sequence, frames.group)
    numbers = batch.sequences.number[scatter(part, frames.sequence)]
    parts = zip(numbers.tolist(), scatter(part, frames.group).tolist(), strict=True)
    of_part = [rules.trial_filters.get(key, Filter({})) for key in parts]
    code, _ = distinct(texts(str(id(one)) for one in of_part))  # many parts share one filter
    every = first_of(code, np.fromiter(of_part, object)).tolist()
    return Filters(every or [Filter({})], code[part[batch.computed_frame]])


def _spellings(side: Side) -> Sums:
    """A row for each way in which each sequence spells a scored class."""
    naming = side.naming
    width = np.int64(max(len(naming.spellings), 1))
    both = np.repeat(naming.file.rows.sequence.astype(np.int64) * width, naming.pair_count)
    both += naming.pair_spelling
    sequence, spelling = np.divmod(np.sort(pd.unique(both)), width)
    table = {"sequence": sequence, "spelling": texts(naming.spellings)[spelling]}
    return take(table | {"label": side.labels[spelling]}, side.labels[spelling] >= 0)


def _without_hidden(side: Side, account: Account) -> tuple[Side, Account, Layer]:
    """The side as DIVE shows it, its account, and its Suppressed regions."""
    areas, is_hidden = regions.suppression(side)
    return (
        side.only(~is_hidden),
        account.leaving_out({in_region(SUPPRESSED): is_hidden.sum()}),
        areas,
    )


def _scores_by_level(
    computed: Side,
    levels: Collection[Level],
    rules: Rules,
    filters: Filters | None,
    taken: Ints | None,
) -> dict[Level, ClassScores]:
    @cache  # two levels often judge alike
    def scores(whole_tracks: bool) -> ClassScores:
        return class_scores(computed, rules, filters, whole_tracks, taken)

    return {level: scores(rules.judges_whole_tracks(level)) for level in levels}


def _kept_at_any_level(scores: Iterable[ClassScores], box_count: int, settings: Settings) -> Mask:
    is_kept = np.zeros(box_count, bool)
    for level_scores in scores:
        is_kept[level_scores.reaching(settings.threshold).scene_box] = True
    return is_kept
