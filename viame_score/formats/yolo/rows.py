"""Read YOLO's rows: class number, centre x, centre y, width and height, then a score or an id."""

import numpy as np

from viame_score.core.annotations import Annotations, ClassPairs, Rows
from viame_score.core.arrays import Floats, Ints, Texts, first_true, texts
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.lines import numerals
from viame_score.formats.text.strings import to_texts

# A box may stick out of its image, but few do by this much of it, and none is twice its size.
_WELL_OUTSIDE, _LARGEST_FRACTION = 0.1, 2


def read_rows(cells: Cells, frame: Ints, image: Texts, classes: list[str]) -> Annotations:
    """The boxes in `cells`, as fractions, given each row's `frame` and `image`.

    `classes` names the class numbers. If it is empty, a number is its own name.
    """
    cells.require(5, "YOLO")
    cells.refuse(cells.is_filled(6), "more than 6 columns; YOLO outlines and poses are not read")
    values = cells.number_columns(1, "x", "y", "the width", "the height")
    is_huge = np.abs(values).max(axis=1) > _LARGEST_FRACTION
    cells.refuse(is_huge, "YOLO boxes are fractions of the image, not pixels")
    centre, half = values[:, :2], values[:, 2:] / 2
    corners = np.hstack([centre - half, centre + half])
    _check_column_order(cells, corners)

    score, track = cells.numbers(5, "the score", optional=True), np.full(len(cells), -1)
    given = score[~np.isnan(score)]
    if (given % 1 == 0).all() and (given > 1).any():
        score, track = np.ones(len(cells)), cells.typed_integers(5, "the track id", empty="-1")
    rows = Rows.of(
        cells.line, frame=frame, image=image, corners=corners, track=track, confidence=score
    )
    pairs = ClassPairs.of(np.arange(len(rows)), _class_names(cells, classes), score)
    return Annotations(cells.source, rows, pairs)


def _check_column_order(cells: Cells, corners: Floats) -> None:
    is_outside = np.abs(corners - 0.5).max(axis=1) > 0.5 + _WELL_OUTSIDE
    if is_outside.mean() > 0.25:
        cells.refuse(
            is_outside,
            f"this box reaches well outside its image, as {is_outside.mean():.0%} of them do. "
            "YOLO's columns are class, centre x, centre y, width and height, and then any score",
        )


def _class_names(cells: Cells, classes: list[str]) -> Texts:
    number = cells.integers(0, "the class number")
    is_unknown = (number < 0) | (number >= (len(classes) or np.inf))
    if is_unknown.any():
        row = first_true(is_unknown)
        raise cells.error(row, f"there is no class number {number[row]} among {len(classes)} names")
    return texts(classes)[number] if classes else to_texts(numerals(number))
