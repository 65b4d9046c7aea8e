"""Fishnet: image, box id, left, right, top, bottom, class. Both x come before both y."""

import numpy as np

from viame_score.core.annotations import Annotations, ClassPairs, Rows
from viame_score.formats.document import Document
from viame_score.formats.headings import TOTAL
from viame_score.formats.reading import numbered_by_name
from viame_score.formats.text.sheet import Sheet
from viame_score.formats.text.strings import is_number, matching, plain_number


def recognises(document: Document) -> bool:
    """Rows of a name, an id, two rising pairs of numbers and a name."""

    def fits(row: list[str]) -> bool:
        if len(row) not in (7, 8) or list(map(is_number, row[:7])) != [False, *[True] * 5, False]:
            return False
        box_id, left, right, top, bottom = (float(plain_number(cell)) for cell in row[1:6])
        return box_id.is_integer() and left <= right and top <= bottom

    return document.mostly(fits)


def read(document: Document) -> list[Annotations]:
    cells = Sheet.parse(document.text, document.path).below_heading(slice(2, 6), "Fishnet").cells()
    cells.require(7, "Fishnet")
    cells.refuse(matching(cells.column(0), TOTAL), "a row of totals is not a box, so delete it")
    edges = cells.number_columns(2, *(f"the {e} edge" for e in ("left", "right", "top", "bottom")))
    rows = Rows.of(cells.line, frame=0, image=cells.words(0), corners=edges[:, [0, 2, 1, 3]])
    label = cells.words(6)
    named = np.flatnonzero(label != "")
    pairs = ClassPairs.of(named, label[named], np.ones(len(named)))
    return [numbered_by_name(Annotations(cells.source, rows, pairs))]
