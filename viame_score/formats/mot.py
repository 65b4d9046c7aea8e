"""MOTChallenge: frame (from 1), id, left, top, width, height, then a score, or flag and class."""

from dataclasses import replace

import numpy as np

from viame_score.core.annotations import Annotations, Rows
from viame_score.core.arrays import Floats
from viame_score.core.errors import InputError, counted
from viame_score.formats.document import Document
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.lines import as_lines, numerals
from viame_score.formats.text.numbers import is_number
from viame_score.formats.text.sheet import DELIMITERS_OR_SPACES, Sheet
from viame_score.formats.writing import Feature, best_scores, to_xywh

HOLDS = {Feature.ROW_SCORES}
SCORED_CLASS = 1
# Person on a vehicle, static person, distractor and reflection; MOT20 adds other vehicles.
DISTRACTORS = (2, 7, 8, 12)
MOT20_DISTRACTOR = 6


def recognises(document: Document) -> bool:
    if not document.mostly(lambda row: 6 <= len(row) <= 10 and all(map(is_number, row))):
        return False
    if document.extension == ".csv" and not document.mostly(lambda row: len(row) == 10):
        if all(len(row) == 9 and is_number(row[1]) for row in document.sample):
            raise InputError(
                f"{document.path}: rows of nine numbers could be MOTChallenge or VIAME CSV. "
                "Say which with --computed-format or --truth-format (in convert, --from)."
            )
        return False
    return True


def read(document: Document) -> list[Annotations]:
    sheet = Sheet.parse(document.text, document.path, DELIMITERS_OR_SPACES)
    body = sheet.below_heading(slice(2, 6), "MOTChallenge")
    blocks = [_read_block(cells) for cells in body.blocks()]
    rows = Rows.join([rows for rows, _ in blocks])
    label = np.concatenate([label for _, label in blocks])

    # Column 7 is a flag in truth, and a score in results.
    is_annotated = (label >= 1).all() and (
        document.is_truth or np.isin(rows.confidence, (0, 1)).all()
    )
    is_scored = (rows.confidence != 0) | (not (document.is_truth or is_annotated))
    if is_annotated:
        distractors = DISTRACTORS + (MOT20_DISTRACTOR,) * ("mot20" in str(document.path).lower())
        rows = replace(rows, is_region=np.isin(label, distractors))
        is_scored &= label == SCORED_CLASS
    kept = is_scored | rows.is_region
    note = (
        f"{document.path}: left out {counted(int((~kept).sum()), 'row')} with a flag of 0 or a "
        "class that MOTChallenge does not score."
    )
    return [Annotations(str(document.path), rows[kept], notes=() if kept.all() else (note,))]


def write(file: Annotations) -> dict[str, bytes]:
    """The layout of results, which also serves as MOT15 truth."""
    file = file.keep(~file.rows.is_region)
    rows, order = file.rows, np.lexsort((file.rows.track, file.rows.frame))
    columns = (rows.frame + 1, rows.track.clip(-1), *to_xywh(rows.corners).T, best_scores(file))
    cells = [numerals(column[order]) for column in columns]
    return {"": as_lines([*cells, "-1,-1,-1"], ",")}


def _read_block(cells: Cells) -> tuple[Rows, Floats]:
    """The rows, and their classes where they have the nine columns of MOT16 truth."""
    cells.require(6, "MOTChallenge")
    x, y, width, height = cells.number_columns(
        2, "the left edge", "the top edge", "the width", "the height"
    ).T
    label, visibility, tenth = (
        cells.numbers(i, f"column {i + 1}", optional=True) for i in (7, 8, 9)
    )
    rows = Rows.of(
        cells.line,
        frame=cells.integers(0, "the frame number") - 1,
        track=cells.integers(1, "the id"),
        corners=np.column_stack([x, y, x + width, y + height]),
        confidence=cells.numbers(6, "the score", optional=True),
    )
    return rows, np.where(np.isnan(tenth) & ~np.isnan(visibility), label, np.nan)
