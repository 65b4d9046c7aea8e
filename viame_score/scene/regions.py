"""Regions: parts of an image in which boxes count for nothing. Each kind follows its owner.

    kind         owner           a box goes if
    Suppressed   DIVE            it is in the same file, and 99% under such regions
    either       --dont-care     it is computed, half inside a true one, and may match no animal
    crowd        pycocotools     it is computed, is left unmatched, and lies inside one
    distractor   TrackEval       it is computed, and is matched to one

The first is settled here. `matching/matches.py` settles the others, after the threshold.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from viame_score.core.annotations import Role
from viame_score.core.arrays import Columns, Floats, Ints, Mask, marked
from viame_score.core.settings import Settings
from viame_score.scene.geometry.boxes import Layer, area
from viame_score.scene.geometry.rules import RULES, share_inside
from viame_score.scene.side import Side, Unscored
from viame_score.scene.stated import flagged_suppressed
lazy from viame_score.scene.geometry.outlines import Shapes, by_segment

HIDDEN_SHARE, EXCUSED_SHARE = 0.99, 0.5


@dataclass(frozen=True)
class Crowds(Columns):
    """A row for each computed box that lies partly in a crowd. Sorted by box."""

    scene_box: Ints
    label: Ints  # the crowd's class
    share: Floats  # of the box


@dataclass(frozen=True)
class Distractors:
    every_row: Layer  # of the truth, since all of them compete for the computed boxes
    is_distractor: Mask


class Suppression(NamedTuple):
    regions: Layer  # the boxes of that class, and those with that attribute
    is_hidden: Mask  # for each box of the side


def suppression(side: Side) -> Suppression:
    is_region = side.top_label == Unscored.SUPPRESSED
    is_flagged = flagged_suppressed(side.file)[side.layer.boxes.file_row] & ~is_region
    layer = side.layer
    is_hidden = is_flagged.copy()
    if is_region.any():
        layer = replace(
            layer, file=replace(side.file, outlines=side.file.outlines.first_of_each_row())
        )
        others = np.flatnonzero(~is_region)
        boxes = Shapes.none(layer.only(others)).or_boxes()
        share = boxes.share_under(Shapes.of(layer.only(is_region)).or_boxes())
        is_hidden[others[share >= HIDDEN_SHARE - 1e-12]] = True
    return Suppression(layer.only(is_region | is_flagged), is_hidden)


def excused(regions: Layer, animals: Layer, computed: Layer, settings: Settings) -> Mask:
    """The computed boxes that lie at least half inside a region.

    Not those that may match one of the `animals`, so a second box on one stays a false alarm.
    A region is its outline if it has one. So is a computed box, if the `settings` match outlines.
    """
    by_outline = settings.match == "polygon"
    if by_outline or np.isin(regions.boxes.file_row, regions.file.outlines.row).any():
        shapes = (Shapes.of(computed) if by_outline else Shapes.none(computed)).or_boxes()
        _, j, shared = Shapes.of(regions).or_boxes().intersect(shapes)
        inside = j[shared >= EXCUSED_SHARE * shapes.area[j]]
    else:
        shares = share_inside(regions, computed)
        inside = shares.computed[shares.similarity >= EXCUSED_SHARE]
    inside = np.unique(inside)
    pairs = RULES[settings.match](animals, computed.only(inside), settings)
    may_match = pairs.computed[pairs.similarity >= settings.min_similarity]
    return marked(np.delete(inside, may_match), len(computed.boxes))


def crowd_boxes(truth: Side) -> tuple[Layer, Ints] | None:
    """The crowds in the truth and their labels, if it has any."""
    is_crowd = (truth.role == Role.CROWD) & (truth.top_label >= 0)
    return (truth.layer.only(is_crowd), truth.top_label[is_crowd]) if is_crowd.any() else None


def crowds_of(crowds: Layer, label: Ints, computed: Layer, settings: Settings) -> Crowds:
    """Each computed box's share in each crowd that it touches.

    That is by mask, if the `settings` say so.
    """
    pairs = share_inside(crowds, computed)
    if settings.match in ("iou", "polygon"):  # for pycocotools, a point or a line overlaps nothing
        pairs = pairs[area(computed.boxes.corners[pairs.computed]) > 0]
    if settings.match == "polygon":
        pairs = by_segment(crowds, computed, pairs, of_computed=True)
    pairs = pairs[np.argsort(pairs.computed, kind="stable")]
    return Crowds(pairs.computed, label[pairs.truth], pairs.similarity)


def distractors_of(truth: Side) -> Distractors | None:
    is_distractor = truth.role == Role.DISTRACTOR
    return Distractors(truth.layer, is_distractor) if is_distractor.any() else None
