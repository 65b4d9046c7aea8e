"""Prepare annotations for a format, and work out what it will lose."""

from dataclasses import replace

import numpy as np

from viame_score.core.annotations import Annotations, ClassPairs
from viame_score.core.arrays import distinct, marked, run_starts, texts
from viame_score.core.errors import counted, listing
from viame_score.core.facts import Role
from viame_score.core.formats import FORMATS
from viame_score.core.names import REGION_CLASS, fold
from viame_score.core.settings import Settings
from viame_score.core.tags import NOTE
from viame_score.formats.document import module_of
from viame_score.formats.writing import Feature, best_pairs, best_scores
from viame_score.scene.geometry.areas import area
from viame_score.scene.images import ImageColumn
from viame_score.scene.naming import Naming
from viame_score.scene.stated import upright, with_stated_lengths


def fit(file: Annotations, format_name: str) -> Annotations:
    """The `file` as the writer of `format_name` needs it, with notes on what will not survive."""
    holds, title = module_of(format_name).HOLDS, FORMATS[format_name].title
    notes = list(file.notes)
    if ignored := int((file.rows.role == Role.IGNORED).sum()):
        notes.append(f"{file.source}: left out {counted(ignored, 'row')} with a flag of 0.")
    file = with_stated_lengths(file.keep(file.rows.role != Role.IGNORED))
    if Feature.ATTRIBUTES not in holds:  # and so no rotation
        file = upright(file)

    naming = Naming.of(file, Settings().default_label)
    if Feature.ROW_SCORES not in holds:  # such a format is made of tracks
        naming.tracks.check_one_box_a_frame(file, file.rows.frame - file.rows.frame.min(initial=0))
    # DIVE lets a last row without pairs make its whole track `unknown`, so every row gets them.
    fitted = _with_classes_on_every_row(naming)
    present = _features(file, fitted, naming)
    if Feature.CONFIDENCE in holds:  # it can leave a track without a class, as it was
        has_class = marked(naming.tracks.code[file.pairs.row], len(file))[naming.tracks.code]
        fitted = replace(fitted, pairs=fitted.pairs[has_class[fitted.pairs.row]])

    if Feature.REGIONS in present - holds and Feature.CLASSES in holds:
        fitted = _regions_as_a_class(fitted)
        present.remove(Feature.REGIONS)
        notes.append(
            f"Regions to ignore are written with the class {REGION_CLASS}, which also hides any "
            "box that lies under one."
        )
    lost = [feature.value for feature in Feature if feature in present - holds]
    if lost:
        notes.append(f"{title} cannot hold, and so leaves out: {listing(lost, len(lost))}.")
    if file.unused:
        notes.append(f"Not converted: {listing(file.unused, 30)}.")
    if format_name == "coco" and len(file.outlines) and np.isnan(file.images.size).all():
        notes.append(
            "pycocotools needs image sizes to use the outlines; --like FILE can give them."
        )
    return replace(fitted, notes=tuple(notes))


def _with_classes_on_every_row(naming: Naming) -> Annotations:
    row, pair = naming.pairs_of(naming.deciding_rows(whole_tracks=False))
    names = texts(naming.spellings)[naming.pair_spelling[pair]]
    return replace(naming.file, pairs=ClassPairs(row, names, naming.pair_score[pair]))


def _regions_as_a_class(file: Annotations) -> Annotations:
    is_region = file.rows.role != Role.ANIMAL
    count = int(is_region.sum())
    marks = ClassPairs.of(np.flatnonzero(is_region), [REGION_CLASS] * count, np.ones(count))
    return replace(file, pairs=file.pairs[~is_region[file.pairs.row]].merged(marks))


def _features(file: Annotations, explicit: Annotations, naming: Naming) -> set[Feature]:
    order = naming.tracks.order
    continues_track = ~run_starts(naming.tracks.code[order])
    codes, names = distinct(best_pairs(explicit).name)
    top = distinct(texts(map(fold, names)))[0][codes]
    score = best_scores(explicit)
    every_score = np.bincount(explicit.pairs.row, explicit.pairs.score, len(file))
    file.check_keypoints()
    points = {name.lower() for name in set(file.keypoints.name)}
    column, stated_area = ImageColumn.of(file), np.nan_to_num(file.rows.area)
    found = {
        Feature.IMAGE_NAMES: column.names_images,
        Feature.CLOCK_TIMES: any(texts(column.values)[~column.is_name]),
        Feature.EMPTY_IMAGES: not np.isin(file.images.frame, file.rows.frame).all(),
        Feature.IMAGE_SIZES: len(file.images.with_sizes()),
        Feature.AREAS: (stated_area * ~np.isclose(stated_area, area(file.rows.corners))).any(),
        Feature.UNUSED_CLASSES: set(map(fold, file.classes)) - set(map(fold, naming.spellings)),
        Feature.CLASSES: len(file.pairs),
        Feature.LESSER_CLASSES: len(explicit.pairs) > len(file),
        Feature.ROW_CLASSES: (continues_track & run_starts(top[order])).any(),
        Feature.ROW_SCORES: (continues_track & run_starts(score[order], every_score[order])).any(),
        Feature.CONFIDENCE: (file.rows.confidence != score).any(),
        Feature.LENGTHS: not np.isnan(file.rows.length).all(),
        Feature.HEADS_AND_TAILS: points & {"head", "tail"},
        Feature.OTHER_KEYPOINTS: points - {"head", "tail"},
        Feature.FRAME_RATE: file.fps,
        Feature.REGIONS: (file.rows.role != Role.ANIMAL).any(),
        Feature.OUTLINES: len(file.outlines),
        Feature.HOLES: file.outlines.is_hole.any(),
        Feature.MASKS: len(file.masks),
        Feature.ATTRIBUTES: (file.attributes.kind != NOTE).any(),
        Feature.NOTES: (file.attributes.kind == NOTE).any(),
        Feature.OTHER_TAGS: len(file.unread_tags),
    }
    return {feature for feature, is_there in found.items() if is_there}
