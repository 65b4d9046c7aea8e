"""Make sure that both files' boxes are in the same pixels."""

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import Floats, first_true, marked
from viame_score.core.errors import InputError, quoted
from viame_score.inputs.rules import Rules
from viame_score.scene.alignment import Alignment, Placed


def in_same_units(
    truth: Annotations, computed: Annotations, aligned: Alignment, rules: Rules, sequence: str
) -> tuple[Annotations, Annotations]:
    """Put both sides in the same units, and stop if an image's sizes differ.

    Boxes that are fractions of their images become pixels if the other file gives the sizes.
    Overlap is the same in fractions as in pixels, so both may stay so if the `settings` allow.
    """
    settings = rules.settings
    if settings.match == "frame":
        return truth, computed
    truth_size = _sizes(truth, aligned.truth, len(aligned.frames))
    computed_size = _sizes(computed, aligned.computed, len(aligned.frames))
    differs = np.abs(truth_size - computed_size).sum(axis=1) > 0
    if differs.any():
        frame = first_true(differs)
        name = aligned.frames.image[frame]
        image = quoted(name, 200) if name else f"Frame {aligned.frames.number[frame]}"
        raise InputError(
            f"{image} is {_shown(computed_size[frame])} in {computed.source} and "
            f"{_shown(truth_size[frame])} in {truth.source}, so their boxes are in different "
            "pixels. Give both at one size."
        )

    in_fractions = [bool(file.missing_image) for file in (truth, computed)]
    may_find_sizes = bool(settings.pixels or rules.media) or not all(in_fractions)
    if any(in_fractions) and may_find_sizes:
        size = np.where(np.isnan(truth_size), computed_size, truth_size)
        if rules.media:
            for frame in np.flatnonzero(np.isnan(size[:, 0])).tolist():
                size[frame] = rules.media.size(sequence, aligned.frames.image[frame])
        size[np.isnan(size[:, 0])] = settings.pixels or np.nan
        if not np.isnan(size).all():
            # Where only one side has boxes, no overlap depends on the size, so a usual one serves.
            shared = np.intersect1d(aligned.truth.rows, aligned.computed.rows).astype(int)
            size[np.isnan(size[:, 0]) & ~marked(shared, len(size))] = np.nanmedian(size, axis=0)
        if truth.missing_image:
            truth = truth.scaled(size[aligned.truth.rows])
        if computed.missing_image:
            computed = computed.scaled(size[aligned.computed.rows])
    needs_pixels = settings.match == "distance" or settings.line
    for file, other in ((truth, computed), (computed, truth)):
        if len(other) and (needs_pixels or not other.missing_image):
            file.check_in_pixels()
    return truth, computed


def _sizes(file: Annotations, placed: Placed, frame_count: int) -> Floats:
    size = np.full((frame_count, 2), np.nan)
    is_scored = placed.listed >= 0
    size[placed.listed[is_scored]] = file.images.size[is_scored]
    return size


def _shown(size: Floats) -> str:
    return "{:g} x {:g}".format(*size)
