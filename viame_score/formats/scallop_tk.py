"""Scallop-TK: image, y, x, major, minor, angle, class, score, rank; a row per object and class."""

from dataclasses import replace

import numpy as np

from viame_score.core.annotations import Annotations, ClassPairs, Rows
from viame_score.core.arrays import first_true
from viame_score.formats.document import Document
from viame_score.formats.reading import numbered_by_name
from viame_score.formats.text.cells import Cells
from viame_score.formats.text.sheet import Sheet
from viame_score.formats.text.strings import is_number


def recognises(document: Document) -> bool:
    """Rows of nine cells that start with a name and five numbers."""
    numeric = [False, True, True, True, True, True]
    return document.mostly(lambda row: len(row) == 9 and list(map(is_number, row[:6])) == numeric)


def read(document: Document) -> list[Annotations]:
    """Objects keep their rank-1 class. Images are numbered as they first appear."""
    body = Sheet.parse(document.text, document.path).below_heading(slice(1, 6), "Scallop-TK")
    file = Annotations.join(body.read_blocks(_read_block))

    left_out = {"of rank 2 or more": len(body) - len(file)}
    return [replace(numbered_by_name(file), left_out=left_out)]


def _read_block(cells: Cells) -> Annotations:
    cells.require(9, "Scallop-TK")
    y, x, radius = cells.number_columns(1, "y", "x", "the major axis").T
    score, label = cells.numbers(7, "the score"), cells.words(6)
    box = np.column_stack([(x - radius).clip(0), (y - radius).clip(0), x + radius, y + radius])
    rows = Rows.of(cells.line, frame=0, image=cells.words(0), corners=box, confidence=score)
    named = np.flatnonzero(label != "")
    file = Annotations(cells.source, rows, ClassPairs.of(named, label[named], score[named]))
    rank = cells.integers(8, "the rank")
    if (rank < 1).any():
        row = first_true(rank < 1)
        raise cells.error(row, f"the rank is {rank[row]}, and ranks count from 1")
    return file.keep(rank == 1)
