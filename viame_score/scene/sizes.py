"""Make sure that both files' boxes are in the same pixels."""

import numpy as np

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import Floats, first_true, marked
from viame_score.core.errors import InputError, quoted
from viame_score.core.settings import Settings
from viame_score.scene.frames import Alignment, Placed


def in_same_units(
    truth: Annotations, computed: Annotations, aligned: Alignment, settings: Settings
) -> tuple[Annotations, Annotations]:
    """The `truth` and the `computed` file, once the sizes of their `aligned` images agree.

    Boxes that are fractions of their images become pixels if the other file gives the sizes.
    Overlap is the same in fractions as in pixels, so both may stay so if the `settings` allow.
    """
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

    if not (truth.missing_image and computed.missing_image):
        size = np.where(np.isnan(truth_size), computed_size, truth_size)
        if not np.isnan(size).all():
            # Where only one side has boxes, no overlap depends on the size, so a usual one serves.
            shared = np.intersect1d(aligned.truth.rows, aligned.computed.rows)
            size[np.isnan(size[:, 0]) & ~marked(shared, len(size))] = np.nanmedian(size, axis=0)
        if truth.missing_image:
            truth = truth.scaled(size[aligned.truth.rows])
        if computed.missing_image:
            computed = computed.scaled(size[aligned.computed.rows])
    for file, other in ((truth, computed), (computed, truth)):
        if len(other) and (
            settings.match == "distance" or settings.line or not other.missing_image
        ):
            file.check_in_pixels()
    return truth, computed


def _sizes(file: Annotations, placed: Placed, frame_count: int) -> Floats:
    size = np.full((frame_count, 2), np.nan)
    is_scored = placed.listed >= 0
    size[placed.listed[is_scored]] = file.images.size[is_scored]
    return size


def _shown(size: Floats) -> str:
    return "{:g} x {:g}".format(*size)
