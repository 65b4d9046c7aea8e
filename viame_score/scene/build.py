"""Turn one sequence's two files into scenes."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache

import numpy as np

from viame_score.core import threads
from viame_score.core.annotations import Annotations
from viame_score.core.arrays import Ints, Mask
from viame_score.core.count_table import CountTable
from viame_score.core.errors import InputError
from viame_score.core.facts import Role
from viame_score.core.modes import Level
from viame_score.core.settings import Settings
from viame_score.inputs.reviewed import ReviewedFrames
from viame_score.inputs.rules import Rules
from viame_score.inputs.sources import Content
from viame_score.scene import regions
from viame_score.scene.classes import ClassScores, class_scores
from viame_score.scene.coverage import check_truth_is_not_sparse, restrict
from viame_score.scene.diagnostics import InputDiagnostics
from viame_score.scene.frames import Alignment, align
from viame_score.scene.geometry.overlaps import Layer
from viame_score.scene.geometry.rules import RULES
from viame_score.scene.labelling import Unscored, scored_classes
from viame_score.scene.naming import Naming
from viame_score.scene.scene import Scene
from viame_score.scene.side import Side
from viame_score.scene.sizes import in_same_units
from viame_score.scene.stated import as_scored
from viame_score.scene.stated_counts import as_file, check_images, spellings_in, stated_counts
from viame_score.scene.suspicions import look_for_mistakes


def build_scenes(
    truth_content: Content,
    computed_file: Annotations,
    levels: Collection[Level],
    reviewed: ReviewedFrames,
    rules: Rules,
) -> tuple[dict[Level, Scene], InputDiagnostics]:
    """A scene for each of the `levels`, and what is worth noting about the input.

    `truth_content` is boxes or a table of counts, and `reviewed` says which frames a person read.
    The scenes share their boxes and overlaps. They differ in whether boxes form tracks, and in
    the scores that the `rules` have a computed box go by: its own, or its track's.
    """
    settings, found = rules.settings, InputDiagnostics()
    if isinstance(truth_content, CountTable):
        table, truth_file = truth_content, as_file(truth_content, settings)
    else:
        table, truth_file = None, as_scored(truth_content, settings)
    computed_file = as_scored(computed_file, settings)

    # 1. Put both files on the same frames and pixels, and keep the frames that were read.
    if table and table.is_by_image:
        aligned = align(truth_file, computed_file, replace(settings, align="name"))
        check_images(table, computed_file, aligned, rules)
    else:
        aligned = align(truth_file, computed_file, settings)
    truth_file, computed_file = in_same_units(truth_file, computed_file, aligned, settings)
    aligned, coverage = restrict(aligned, (truth_file, computed_file), reviewed, rules)

    # 2. Label every box, and take out those that DIVE would hide.
    counted = spellings_in(table, settings)[1] if table else []
    classes, truth, computed = _labelled(truth_file, computed_file, counted, aligned, levels, rules)
    if settings.truth_threshold is not None:
        truth = truth.only((truth.top_score >= settings.truth_threshold) | ~truth.is_animal)
    truth, true_suppressed = _without_hidden(truth, "true", found)
    computed, _ = _without_hidden(computed, "computed", found)
    if not (settings.all_frames or settings.truth_frames_only or truth_file.only_listed_were_read):
        try:
            check_truth_is_not_sparse(truth, aligned)
        except InputError as doubt:
            if not settings.lenient:
                raise
            found.remarks.append(f"{doubt} Going on as with --all-frames.")
    animals = truth.layer.only(truth.is_animal)

    # 3. Give the computed boxes their class scores, and find what they overlap.
    scores = _scores_by_level(computed, levels, rules)
    is_kept = _kept_at_any_level(scores.values(), len(computed.layer.boxes), settings)
    kept = np.flatnonzero(is_kept)  # so a threshold makes the table smaller
    overlaps = RULES[settings.match](animals, computed.layer.only(kept), settings)
    overlaps = replace(overlaps, computed=kept[overlaps.computed])

    # 4. Excuse the computed boxes that lie where nobody read.
    dont_care = truth.layer.only(truth.top_label == Unscored.DONT_CARE)
    found.regions[regions.DONT_CARE] = len(dont_care.boxes)
    for kind, areas in ((regions.SUPPRESSED, true_suppressed), (regions.DONT_CARE, dont_care)):
        if len(areas.boxes):
            candidates = overlaps[overlaps.similarity >= settings.min_similarity]
            is_excused = regions.excused(areas, computed.layer, candidates, settings) & is_kept
            scores = {level: rows[~is_excused[rows.scene_box]] for level, rows in scores.items()}
            found.removed[kind, "computed"] += int(is_excused.sum())
            is_kept &= ~is_excused

    crowd_boxes = regions.crowd_boxes(truth)
    crowds = regions.crowds_of(*crowd_boxes, computed.layer, settings) if crowd_boxes else None
    found.describe(truth, computed, table, aligned, rules)
    scenes = {}
    for level in levels:
        scenes[level] = Scene(
            settings=settings,
            level=level,
            frames=aligned.frames,
            has_truths_numbers=aligned.has_truths_numbers,
            classes=classes,
            truth=animals,
            truth_label=truth.top_label[truth.is_animal],
            computed=computed.layer,
            class_scores=scores[level],
            overlaps=overlaps,
            coverage=coverage,
            may_be_stills=(settings.survey or "".join(found.surveys)) != "video",
            stated=stated_counts(table, aligned, classes, rules) if table else None,
            crowds=crowds,
            crowd_boxes=crowd_boxes,
            distractors=regions.distractors_of(truth),
        )
    look_for_mistakes(found, truth, computed, list(scenes.values()), rules)
    return scenes, found


def _labelled(
    truth: Annotations,
    computed: Annotations,
    counted: list[str],
    aligned: Alignment,
    levels: Collection[Level],
    rules: Rules,
) -> tuple[list[str], Side, Side]:
    """The scored classes, with those that a table has `counted`; and the two sides."""

    def naming_of(side: tuple[Annotations, Ints]) -> Naming:
        naming = Naming.of(side[0], rules.settings.default_label)
        if "tracks" in levels:
            naming.tracks.check_one_box_a_frame(*side)
        return naming

    animal_frame = np.where(truth.rows.role == Role.ANIMAL, aligned.truth.rows, -1)
    sides = (truth, animal_frame), (computed, aligned.computed.rows)
    truth_naming, computed_naming = threads.each(naming_of, sides)
    classes = scored_classes(truth_naming.spellings + computed_naming.spellings + counted, rules)
    return (
        classes,
        Side.of(truth_naming, aligned.truth.rows, classes, rules),
        Side.of(computed_naming, aligned.computed.rows, classes, rules),
    )


def _without_hidden(side: Side, name: str, found: InputDiagnostics) -> tuple[Side, Layer]:
    """The side as DIVE shows it, and its Suppressed regions."""
    areas, is_hidden = regions.suppression(side)
    found.regions[regions.SUPPRESSED] += len(areas.boxes)
    found.removed[regions.SUPPRESSED, name] += int(is_hidden.sum())
    return side.only(~is_hidden), areas


def _scores_by_level(
    computed: Side, levels: Collection[Level], rules: Rules
) -> dict[Level, ClassScores]:
    @cache  # two levels often judge alike
    def scores(whole_tracks: bool) -> ClassScores:
        file_rows = computed.layer.boxes.file_row
        return class_scores(computed.naming, file_rows, computed.labels, rules, whole_tracks)

    return {level: scores(rules.judges_whole_tracks(level)) for level in levels}


def _kept_at_any_level(scores: Iterable[ClassScores], box_count: int, settings: Settings) -> Mask:
    is_kept = np.zeros(box_count, bool)
    for level_scores in scores:
        is_kept[level_scores.reaching(settings.threshold).scene_box] = True
    return is_kept
