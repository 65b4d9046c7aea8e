"""Turn one sequence's two files into scenes."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.count_table import CountTable
from viame_score.core.modes import Level
from viame_score.core.settings import Settings
from viame_score.inputs.reviewed import ReviewedFrames
from viame_score.inputs.rules import Rules
from viame_score.inputs.sources import Content
from viame_score.scene.classes import ClassScores, class_scores
from viame_score.scene.coverage import restrict
from viame_score.scene.diagnostics import InputDiagnostics, diagnose
from viame_score.scene.frames import align
from viame_score.scene.geometry.overlaps import Layer, Overlaps
from viame_score.scene.geometry.regions import excused
from viame_score.scene.geometry.rules import RULES
from viame_score.scene.labelling import Unscored, scored_classes, stated_maxn
from viame_score.scene.naming import Naming
from viame_score.scene.scene import Scene
from viame_score.scene.side import Side


def build_scenes(
    truth_content: Content,
    computed_file: Annotations,
    levels: Collection[Level],
    reviewed: ReviewedFrames,
    rules: Rules,
) -> tuple[dict[Level, Scene], InputDiagnostics]:
    """A scene for each of the `levels`, and what is worth noting about the input.

    `truth_content` is boxes or a table of counts, and `reviewed` says which frames a person read.
    The scenes share their boxes and overlaps. They differ only in the scores that a computed box
    goes by, which the `rules` decide: its own, or its track's.
    """
    settings = rules.settings
    if isinstance(truth_content, CountTable):
        table, truth_file = truth_content, Annotations(truth_content.source)
    else:
        table, truth_file = None, truth_content

    # 1. Put both files on the same frames, and keep the frames that were read.
    _check_units(truth_file, computed_file, settings)
    aligned = align(truth_file, computed_file, settings.align)
    aligned, frames_read = restrict(aligned, (truth_file, computed_file), reviewed, rules)

    # 2. Label every box.
    truth_naming = Naming.of(truth_file, settings.default_label)
    computed_naming = Naming.of(computed_file, settings.default_label)
    if "tracks" in levels:
        truth_naming.tracks.check_one_box_a_frame(truth_file, aligned.truth)
        computed_naming.tracks.check_one_box_a_frame(computed_file, aligned.computed)
    classes = scored_classes(truth_naming.spellings + computed_naming.spellings, rules)
    truth = Side.of(truth_naming, aligned.truth, classes, rules)
    computed = Side.of(computed_naming, aligned.computed, classes, rules)
    is_animal = truth.top_label >= 0
    animals = truth.layer.only(is_animal)

    # 3. Give the computed boxes their class scores, and find what they overlap.
    scores = _scores_by_level(computed, levels, rules)
    overlaps = _overlaps(animals, computed.layer, scores.values(), settings)

    # 4. Excuse the computed boxes that lie in a region of the truth.
    regions = truth.layer.only(truth.top_label == Unscored.REGION)
    if len(regions.boxes):
        candidates = overlaps[overlaps.similarity >= settings.min_similarity]
        is_excused = excused(regions, computed.layer, candidates, settings)
        scores = {level: kept[~is_excused[kept.scene_box]] for level, kept in scores.items()}

    scenes = {}
    for level in levels:
        scenes[level] = Scene(
            settings=settings,
            level=level,
            frames=aligned.frames,
            has_truths_numbers=aligned.has_truths_numbers,
            classes=classes,
            truth=animals,
            truth_label=truth.top_label[is_animal],
            computed=computed.layer,
            class_scores=scores[level],
            overlaps=overlaps,
            frames_read=frames_read,
            stated_maxn=stated_maxn(table, rules) if table else None,
        )
    return scenes, diagnose(truth, computed, table, aligned, list(scenes.values()), rules)


def _check_units(truth: Annotations, computed: Annotations, settings: Settings) -> None:
    """Overlap is the same in fractions of an image as in pixels, but the two cannot be mixed."""
    if settings.match == "frame":
        return
    for file, other in ((truth, computed), (computed, truth)):
        if len(other) and (settings.match == "distance" or not other.missing_image):
            file.check_in_pixels()


def _scores_by_level(
    computed: Side, levels: Collection[Level], rules: Rules
) -> dict[Level, ClassScores]:
    @cache  # two levels often judge alike
    def scores(whole_tracks: bool) -> ClassScores:
        file_rows = computed.layer.boxes.file_row
        return class_scores(computed.naming, file_rows, computed.labels, rules, whole_tracks)

    return {level: scores(rules.judges_whole_tracks(level)) for level in levels}


def _overlaps(
    truth: Layer, computed: Layer, scores: Iterable[ClassScores], settings: Settings
) -> Overlaps:
    """Boxes that no level will keep are left out, so a threshold makes the table smaller."""
    is_kept = np.zeros(len(computed.boxes), bool)
    for level_scores in scores:
        is_kept[level_scores.reaching(settings.threshold).scene_box] = True
    kept = np.flatnonzero(is_kept)
    pairs = RULES[settings.match](truth, computed.only(kept), settings)
    return replace(pairs, computed=kept[pairs.computed])
