"""Turn a batch of sequences into scenes."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache

import numpy as np

from viame_score.core import threads
from viame_score.core.annotations import Annotations, Role
from viame_score.core.arrays import Ints, Mask, distinct, first_of, group_codes, scatter, texts
from viame_score.core.modes import Level
from viame_score.core.settings import Settings
from viame_score.core.tally import Sums, take
from viame_score.formats.survey.dive_config import Filter
from viame_score.inputs.rules import Rules
from viame_score.scene import regions
from viame_score.scene.batch import Batch
from viame_score.scene.classes import ClassScores, Filters, class_scores
from viame_score.scene.diagnostics import (
    InputDiagnostics,
    check_truth_is_not_sparse,
    look_for_mistakes,
)
from viame_score.scene.geometry.boxes import RULES, Layer
from viame_score.scene.scene import Scene
from viame_score.scene.side import Naming, Side, Unscored, scored_classes
from viame_score.scene.stated_counts import StatedCounts, spellings_in, stated_counts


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
    if settings.truth_threshold is not None:
        truth = truth.only((truth.top_score >= settings.truth_threshold) | ~truth.is_animal)
    truth, true_suppressed = _without_hidden(truth, "true", diagnostics)
    computed, _ = _without_hidden(computed, "computed", diagnostics)
    if not (settings.all_frames or settings.truth_frames_only):
        diagnostics.remarks += check_truth_is_not_sparse(truth, batch, settings)
    animals = truth.layer.only(truth.is_animal)

    # 2. Give the computed boxes their class scores, and find what they overlap.
    filters = _filters(batch, rules)
    scores = _scores_by_level(computed, levels, rules, filters)
    is_kept = _kept_at_any_level(scores.values(), len(computed.layer.boxes), settings)
    kept = np.flatnonzero(is_kept)  # so a threshold makes the table smaller
    overlaps = RULES[settings.match](animals, computed.layer.only(kept), settings)
    overlaps = replace(overlaps, computed=kept[overlaps.computed])

    # 3. Excuse the computed boxes that lie where nobody read.
    dont_care = truth.layer.only(truth.top_label == Unscored.DONT_CARE)
    diagnostics.regions[regions.DONT_CARE] = len(dont_care.boxes)
    for kind, areas in ((regions.SUPPRESSED, true_suppressed), (regions.DONT_CARE, dont_care)):
        if len(areas.boxes):
            candidates = overlaps[overlaps.similarity >= settings.min_similarity]
            is_excused = regions.excused(areas, computed.layer, candidates, settings) & is_kept
            scores = {level: rows[~is_excused[rows.scene_box]] for level, rows in scores.items()}
            diagnostics.removed[kind, "computed"] += int(is_excused.sum())
            is_kept &= ~is_excused

    crowd_boxes = regions.crowd_boxes(truth)
    crowds = regions.crowds_of(*crowd_boxes, computed.layer, settings) if crowd_boxes else None
    diagnostics.describe(truth, computed, batch, rules)
    stated = [stated_counts(n, *table, classes, rules) for n, table in enumerate(batch.tables)]
    scenes = {}
    for level in levels:
        scenes[level] = Scene(
            settings=settings,
            level=level,
            sequences=batch.sequences,
            frames=batch.frames,
            classes=classes,
            truth=animals,
            truth_label=truth.top_label[truth.is_animal],
            computed=computed.layer,
            class_scores=scores[level],
            overlaps=overlaps,
            may_be_stills=(settings.survey or "video" * ("video" in diagnostics.surveys))
            != "video",
            stated=StatedCounts.join(stated) if stated else None,
            has_only_maxn=bool(stated) and not batch.tables[0][0].is_by_image,
            crowds=crowds,
            crowd_boxes=crowd_boxes,
            distractors=regions.distractors_of(truth),
            spellings=_spellings(computed) if rules.sweeps else None,
        )
    look_for_mistakes(diagnostics, batch, truth, computed, list(scenes.values()), rules, filters)
    return scenes, diagnostics


def _labelled(
    batch: Batch, levels: Collection[Level], rules: Rules
) -> tuple[list[str], Side, Side]:
    """The scored classes, with those that a table has counted; and the two sides."""

    def naming_of(side: tuple[Annotations, Ints]) -> Naming:
        naming = Naming.of(side[0], rules.settings.default_label)
        if "tracks" in levels:
            naming.tracks.check_one_box_a_frame(*side)
        return naming

    animal_frame = np.where(batch.truth.rows.role == Role.ANIMAL, batch.truth_frame, -1)
    sides = (batch.truth, animal_frame), (batch.computed, batch.computed_frame)
    truth, computed = threads.each(naming_of, sides)
    counted = {name for table, _ in batch.tables for name in spellings_in(table, rules.settings)[1]}
    classes = scored_classes([*truth.spellings, *computed.spellings, *counted], rules)
    return (
        classes,
        Side.of(truth, batch.truth_frame, classes, rules),
        Side.of(computed, batch.computed_frame, classes, rules),
    )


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
    sequence = np.repeat(naming.file.rows.sequence, naming.pair_count)
    both = group_codes(sequence, naming.pair_spelling)
    spelling = scatter(both, naming.pair_spelling)
    table = {"sequence": scatter(both, sequence), "spelling": texts(naming.spellings)[spelling]}
    return take(table | {"label": side.labels[spelling]}, side.labels[spelling] >= 0)


def _without_hidden(side: Side, name: str, diagnostics: InputDiagnostics) -> tuple[Side, Layer]:
    """The side as DIVE shows it, and its Suppressed regions."""
    areas, is_hidden = regions.suppression(side)
    diagnostics.regions[regions.SUPPRESSED] += len(areas.boxes)
    diagnostics.removed[regions.SUPPRESSED, name] += int(is_hidden.sum())
    return side.only(~is_hidden), areas


def _scores_by_level(
    computed: Side, levels: Collection[Level], rules: Rules, filters: Filters | None
) -> dict[Level, ClassScores]:
    @cache  # two levels often judge alike
    def scores(whole_tracks: bool) -> ClassScores:
        return class_scores(computed, rules, filters, whole_tracks)

    return {level: scores(rules.judges_whole_tracks(level)) for level in levels}


def _kept_at_any_level(scores: Iterable[ClassScores], box_count: int, settings: Settings) -> Mask:
    is_kept = np.zeros(box_count, bool)
    for level_scores in scores:
        is_kept[level_scores.reaching(settings.threshold).scene_box] = True
    return is_kept
