"""Scallop-TK: image, y, x, major, minor, angle, class, score, rank; a row per object and class."""

from dataclasses import replace

import numpy as np

from ..annotations import Annotations, ClassPairs, Rows
from ..columns import distinct
from ..errors import counted
from .cells import Cells, is_number
from .document import Document
from .sheet import Sheet


def recognises(document: Document) -> bool:
    numeric = [False, True, True, True, True, True]
    return document.mostly(lambda row: len(row) == 9 and list(map(is_number, row[:6])) == numeric)


def read(document: Document) -> list[Annotations]:
    """Objects keep their rank-1 class. Images are numbered as they first appear."""
    body = Sheet.parse(document.text, document.path).below_heading(slice(1, 6), "Scallop-TK")
    file = body.read(_read_block)
    frame, names = distinct(file.rows.image)
    lesser = len(body) - len(file)
    note = f"{document.path}: left out {counted(lesser, 'row')} of rank 2 or more."
    images = {name: number for number, name in enumerate(names)}
    rows = replace(file.rows, frame=frame)
    return [replace(file, rows=rows, images=images, notes=(note,) if lesser else ())]


def _read_block(cells: Cells) -> Annotations:
    cells.require(9, "Scallop-TK")
    y, x, radius = cells.number_columns(1, "y", "x", "the major axis").T
    score, label = cells.numbers(7, "the score"), cells.words(6)
    box = np.column_stack([(x - radius).clip(0), (y - radius).clip(0), x + radius, y + radius])
    rows = Rows.of(cells.line, frame=0, image=cells.words(0), box=box, confidence=score)
    named = np.flatnonzero(label != "")
    file = Annotations(cells.source, rows, ClassPairs.of(named, label[named], score[named]))
    rank = cells.integers(8, "the rank")
    for row in np.flatnonzero(rank < 1)[:1]:
        raise cells.error(row, f"the rank is {rank[row]}, and ranks count from 1")
    return file.keep(rank == 1)
