"""Prepare annotations for a format, and work out what it will lose."""

from dataclasses import replace

import numpy as np

from viame_score.core.annotations import Annotations, ClassPairs
from viame_score.core.arrays import distinct, run_starts, texts
from viame_score.core.errors import listing
from viame_score.core.formats import FORMATS
from viame_score.core.names import REGION_CLASS, fold
from viame_score.core.settings import Settings
from viame_score.formats.document import module_of
from viame_score.formats.writing import Feature, best_pairs, best_scores
from viame_score.scene.images import ImageColumn
from viame_score.scene.naming import Naming


def fit(file: Annotations, format_name: str) -> Annotations:
    """The `file` as the writer of `format_name` needs it, with notes on what will not survive."""
    holds, title = module_of(format_name).HOLDS, FORMATS[format_name].title
    naming = Naming.of(file, Settings().default_label)
    if Feature.ROW_SCORES not in holds:  # such a format is made of tracks
        naming.tracks.check_one_box_a_frame(file, file.rows.frame - file.rows.frame.min(initial=0))
    explicit = _with_classes_on_every_row(naming)
    present = _features(file, explicit, naming)
    notes = list(file.notes)
    fitted = file if Feature.CONFIDENCE in holds else explicit
    if Feature.REGIONS in present - holds and Feature.CLASSES in holds:
        fitted = _regions_as_a_class(fitted)
        present.remove(Feature.REGIONS)
        notes.append(f"Regions to ignore are written with the class {REGION_CLASS}.")
    if lost := [feature.value for feature in Feature if feature in present - holds]:
        notes.append(f"{title} cannot hold, and so leaves out: {listing(lost, len(lost))}.")
    return replace(fitted, notes=tuple(notes))


def _with_classes_on_every_row(naming: Naming) -> Annotations:
    deciding = naming.deciding_rows(whole_tracks=False)
    row, pair = naming.pairs_of(deciding)
    names = texts(naming.spellings)[naming.pair_spelling[pair]]
    return replace(naming.file, pairs=ClassPairs(row, names, naming.pair_score[pair]))


def _regions_as_a_class(file: Annotations) -> Annotations:
    regions = np.flatnonzero(file.rows.is_region)
    marks = ClassPairs.of(regions, [REGION_CLASS] * len(regions), np.ones(len(regions)))
    pairs = ClassPairs.join([file.pairs[~file.rows.is_region[file.pairs.row]], marks])
    return replace(file, pairs=pairs[np.argsort(pairs.row, kind="stable")])


def _features(file: Annotations, explicit: Annotations, naming: Naming) -> set[Feature]:
    order = naming.tracks.order
    continues = ~run_starts(naming.tracks.code[order])
    codes, names = distinct(best_pairs(explicit).name)
    top = distinct(texts(map(fold, names)))[0][codes]
    score = best_scores(explicit)
    every_score = np.bincount(explicit.pairs.row, explicit.pairs.score, len(file))
    file.check_keypoints()
    points = {name.lower() for name in set(file.keypoints.name)}
    found = {
        Feature.IMAGE_NAMES: ImageColumn.of(file).names_images,
        Feature.CLASSES: len(file.pairs),
        Feature.LESSER_CLASSES: len(explicit.pairs) > len(file),
        Feature.ROW_CLASSES: (continues & run_starts(top[order])).any(),
        Feature.ROW_SCORES: (continues & run_starts(score[order], every_score[order])).any(),
        Feature.CONFIDENCE: (file.rows.confidence != score).any(),
        Feature.LENGTHS: not np.isnan(file.rows.length).all(),
        Feature.HEADS_AND_TAILS: points & {"head", "tail"},
        Feature.OTHER_KEYPOINTS: points - {"head", "tail"},
        Feature.FRAME_RATE: file.fps,
        Feature.REGIONS: file.rows.is_region.any(),
        Feature.OUTLINES: len(file.outlines),
        Feature.HOLES: file.outlines.is_hole.any(),
        Feature.ATTRIBUTES: len(file.attributes),
        Feature.OTHER_TAGS: len(file.unread_tags),
    }
    return {feature for feature, is_there in found.items() if is_there}
