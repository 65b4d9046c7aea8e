"""kw18: KWANT's space-separated tracks, with classes in an optional `.types` file beside it."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..annotations import Annotations, ClassPairs, Rows
from ..columns import dense
from ..errors import quoted
from ..names import tidy
from .cells import Cells, is_number
from .document import Document
from .sheet import DELIMITERS, SPACES, Sheet
from .text import read_text
from .writing import Feature, best_pairs, best_scores, numerals, with_track_ids

HOLDS = {Feature.CLASSES, Feature.ROW_SCORES}
TYPES = ".types"
_TYPE = re.compile(r'(-?[0-9]{1,19})(?:[.,]0+)?[\s,;]+(?:"([^"]+)"|(\S.*))')
HEADER = (
    "# 1:id 2:length 3:frame 4-5:plane 6-7:velocity 8-9:centre 10-13:box 14:area 15-17:world "
    "18:time 19:score\n"
)


def recognises(document: Document) -> bool:
    if document.extension in (".kw18", ".kw19", ".csv"):
        return document.extension != ".csv"
    return document.mostly(lambda row: 18 <= len(row) <= 20 and all(map(is_number, row)))


def read(document: Document) -> list[Annotations]:
    sheet = Sheet.parse(document.text, document.path, (*DELIMITERS, SPACES))
    file = sheet.below_heading(slice(9, 13), "kw18").read(_read_block)
    types_path = Path(f"{document.path}{TYPES}")
    if not types_path.exists():
        return [file]
    classes, ids = _read_types(types_path), file.rows.track.tolist()
    rows = [row for row, track in enumerate(ids) if track in classes]
    pairs = ClassPairs.of(rows, (classes[ids[row]] for row in rows), file.rows.confidence[rows])
    return [replace(file, pairs=pairs, sidecars=(types_path,))]


def write(file: Annotations) -> dict[str, str]:
    """The kw18 text, and its types file. A track takes the class of its last row that has one."""
    file = with_track_ids(file)
    rows, best = file.rows, best_pairs(file)
    by_frame = best[np.argsort(rows.frame[best.row], kind="stable")]
    classes = dict(zip(rows.track[by_frame.row].tolist(), by_frame.name, strict=True))
    types = "".join(
        f"{track} {' '.join(tidy(classes[track]).split())}\n" for track in sorted(classes)
    )
    return {"": table(replace(rows, confidence=best_scores(file))), TYPES: types}


def table(rows: Rows) -> str:
    """KWANT starts a new track at every change of id, and aligns boxes by the time column.

    So rows are grouped by id, and the time is the frame number: at a real frame rate,
    neighbouring frames would match each other.
    """
    rows = rows[np.lexsort((rows.frame, rows.track))]
    track = dense(rows.track)
    left, top, right, bottom = rows.box.T
    zero = np.zeros(len(rows), int)
    columns = (
        rows.track, np.bincount(track)[track], rows.frame, zero, zero, zero, zero,
        (left + right) / 2, (top + bottom) / 2, left, top, right, bottom,
        (right - left) * (bottom - top), zero, zero, zero, rows.frame, rows.confidence,
    )  # fmt: skip
    return HEADER + "".join(
        " ".join(row) + "\n" for row in zip(*map(numerals, columns), strict=True)
    )


def _read_block(cells: Cells) -> Annotations:
    cells.require(18, "kw18")
    # With 20 columns, the last two are type numbers. A spreadsheet may pad with empty cells.
    scored = np.flatnonzero([not cell.strip() for cell in cells.column(19)])
    confidence = np.ones(len(cells))
    confidence[scored] = cells.parse(cells.column(18)[scored], scored, "the score", optional=True)
    rows = Rows.of(
        cells.line,
        track=cells.integers(0, "the id"),
        frame=cells.integers(2, "the frame number"),
        box=cells.corners(9),
        confidence=confidence,
    )
    return Annotations(cells.source, rows)


def _read_types(path: Path) -> dict[int, str]:
    classes: dict[int, str] = {}
    sheet = Sheet.parse(read_text(path), path)
    for index, line in enumerate(sheet.lines):
        if found := _TYPE.fullmatch(line.strip().rstrip(",;")):
            track, name = int(found[1]), found[2] or found[3]
            if classes.setdefault(track, name) != name:
                raise sheet.error(index, f"track {track} is already {quoted(classes[track])}")
        elif classes or index == len(sheet) - 1 or line.strip()[0].isdigit():  # else a heading
            raise sheet.error(index, f"{quoted(line)} is not an id and a class")
    return classes
