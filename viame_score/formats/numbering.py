"""Frame numbers for the formats that only name their images."""

from dataclasses import replace

from viame_score.core.annotations import Annotations
from viame_score.core.arrays import distinct
from viame_score.core.facts import FrameNumbers, Images


def numbered_by_name(file: Annotations) -> Annotations:
    """The `file` with its images listed, and numbered as they first appear."""
    frame, names = distinct(file.rows.image)
    return replace(
        file,
        rows=replace(file.rows, frame=frame),
        images=Images.of(names),
        frame_numbers=FrameNumbers.OF_SOME_IMAGES,
    )
