"""kw18: KWANT's space-separated tracks, with classes in an optional `.types` file beside it."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from viame_score.core.annotations import Annotations, ClassPairs, Rows
from viame_score.core.arrays import group_codes
from viame_score.core.errors import quoted
from viame_score.core.names import tidy
from viame_score.formats.document import Document
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.decoding import read_text
from viame_score.formats.text.sheet import DELIMITERS_OR_SPACES, Sheet
from viame_score.formats.text.strings import as_lines, is_number, numerals, to_floats
from viame_score.formats.writing import Feature, best_pairs, best_scores, with_track_ids

HOLDS = {Feature.CLASSES, Feature.ROW_SCORES}
TYPES = ".types"
_TYPE = re.compile(r'(-?[0-9]{1,19})(?:[.,]0+)?[\s,;]+(?:"([^"]+)"|(\S.*))')
HEADER = (
    "# 1:id 2:length 3:frame 4-5:plane 6-7:velocity 8-9:centre 10-13:box 14:area 15-17:world "
    "18:time 19:score\n"
)


def recognises(document: Document) -> bool:
    """By its extension, or else by rows of 18 to 20 numbers."""
    if document.extension in (".kw18", ".kw19"):
        return True
    if document.extension == ".csv":
        return False
    return document.mostly(lambda row: 18 <= len(row) <= 20 and all(map(is_number, row)))


def read(document: Document) -> list[Annotations]:
    """Classes come from a types file beside it, if there is one."""
    sheet = Sheet.parse(document.text, document.path, DELIMITERS_OR_SPACES)
    body = sheet.below_heading(slice(9, 13), "kw18")
    file = Annotations.join(body.read_blocks(_read_block))
    if document.is_truth is None and _has_motion(body.cells()):
        file = replace(file, unused=("velocities and world coordinates",))
    types_path = Path(f"{document.path}{TYPES}")
    if not types_path.exists():
        return [file]
    classes, ids = _read_types(types_path), file.rows.track.tolist()
    rows = [row for row, track in enumerate(ids) if track in classes]
    pairs = ClassPairs.of(rows, (classes[ids[row]] for row in rows), file.rows.confidence[rows])
    return [replace(file, pairs=pairs, sidecars=(types_path,))]


def write(file: Annotations) -> dict[str, str | bytes]:
    """The kw18 text, and its types file. A track takes the class of its last row that has one."""
    file = with_track_ids(file)
    rows, best = file.rows, best_pairs(file)
    by_frame = best[np.argsort(rows.frame[best.row], kind="stable")]
    classes = dict(zip(rows.track[by_frame.row].tolist(), by_frame.name, strict=True))
    types = "".join(
        f"{track} {' '.join(tidy(classes[track]).split())}\n" for track in sorted(classes)
    )
    return {"": table(replace(rows, confidence=best_scores(file))), TYPES: types}


def table(rows: Rows) -> bytes:
    """Write rows as kw18, grouped by id, with the frame number for their time.

    KWANT starts a new track at every change of id, and aligns boxes by the time column: at a real
    frame rate, neighbouring frames would match each other.
    """
    rows = rows[np.lexsort((rows.frame, rows.track))]
    track = group_codes(rows.track)
    left, top, right, bottom = rows.corners.T
    zero = np.zeros(len(rows), int)
    columns = (
        rows.track, np.bincount(track)[track], rows.frame, zero, zero, zero, zero,
        (left + right) / 2, (top + bottom) / 2, left, top, right, bottom,
        (right - left) * (bottom - top), zero, zero, zero, rows.frame, rows.confidence,
    )  # fmt: skip
    return HEADER.encode() + as_lines([numerals(column) for column in columns], " ")


def _read_block(cells: Cells) -> Annotations:
    cells.require(18, "kw18")
    # With 20 columns, the last two are type numbers. A spreadsheet may pad with empty cells.
    scored = np.flatnonzero(~cells.is_filled(19))
    confidence = np.ones(len(cells))
    scores = cells.column(18).take(scored)
    confidence[scored] = cells.parse(scores, scored, "the score", optional=True)
    cells.refuse_missing_scores(confidence[scored], scored)
    rows = Rows.of(
        cells.line,
        track=cells.integers(0, "the id"),
        frame=cells.integers(2, "the frame number"),
        corners=cells.corners(9),
        confidence=confidence,
    )
    return Annotations(cells.source, rows)


def _has_motion(cells: Cells) -> bool:
    values = (to_floats(cells.column(index)) for index in (3, 4, 5, 6, 14, 15, 16))
    return any((~np.isin(column, (0, -1))).any() for column in values)


def _read_types(path: Path) -> dict[int, str]:
    classes: dict[int, str] = {}
    sheet = Sheet.parse(read_text(path), path)
    for index, line in enumerate(sheet.lines()):
        if found := _TYPE.fullmatch(line.strip().rstrip(",;")):
            track, name = int(found[1]), found[2] or found[3]
            if classes.setdefault(track, name) != name:
                raise sheet.error(index, f"track {track} is already {quoted(classes[track])}")
        elif classes or index == len(sheet) - 1 or line.strip()[0].isdigit():  # else a heading
            raise sheet.error(index, f"{quoted(line)} is not an id and a class")
    return classes
