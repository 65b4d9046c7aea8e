"""OceanEyes: a row for each fish, with the two ends of a line along it.

The line's cell is `(x, y)` twice, and VIAME counts columns after splitting at its commas too.
"""

import re
from typing import NamedTuple

import numpy as np

from viame_score.core.account import EMPTY_MARK
from viame_score.core.annotations import Annotations
from viame_score.core.names import fold
from viame_score.formats.document import Document
from viame_score.formats.reading import Records, numbered_by_name
from viame_score.formats.text.json_text import number, reading
from viame_score.formats.text.sheet import Sheet
from viame_score.formats.text.strings import is_number, plain_number

_MARGIN, _LONGEST_ASPECT = 1.3, 2.25
_POINT = re.compile(r"[(\[]\s*-?[\d.]+\s*,\s*-?[\d.]+\s*[)\]]")


class _Layout(NamedTuple):
    image: int
    label: int
    scores: tuple[int, ...]  # the largest stands
    has_ends: int | None  # says whether the ends are the head and the tail; None if always
    line: int


_USUAL = _Layout(0, 4, (6, 7), 10, 11)
_SHORT = _Layout(0, 4, (), None, 5)
_BY_LOCATION = _Layout(1, 5, (8,), 11, 12)


def recognises(document: Document) -> bool:
    """By the header's first word, with a point in brackets below it."""
    start = document.text[:20_000]
    has_header = re.search(r"""^\W*(filename|photo location)""", start[:2000], re.I | re.M)
    return bool(has_header and _POINT.search(start))


def read(document: Document) -> list[Annotations]:
    """Put a box around each line. The class `no fish` marks an empty image."""
    sheet = Sheet.parse(document.text, document.path)
    rows = [sheet.row(index) for index in range(len(sheet))]
    headers = [
        i for i, row in enumerate(rows) if fold(row[0]).startswith(("filename", "photo loc"))
    ]
    first = headers[0] + 1 if headers else 0
    layout = _layout(rows[first - 1]) if headers else _USUAL

    records, is_fish = Records(), []
    for index in sorted(set(range(first, len(rows))) - set(headers)):
        row = rows[index] + [""] * layout.line
        with reading(f"{document.path}, line {sheet.numbers[index]}"):
            is_fish.append(fold(row[layout.label]) != "no fish")
            _add(records, int(sheet.numbers[index]), row, layout, is_fish[-1])
    used = {layout.image, layout.label, *layout.scores, layout.has_ends}
    header = rows[first - 1][: layout.line] if headers else []
    file = records.finish(
        document.path,
        left_out={EMPTY_MARK: is_fish.count(False)},
        unused=tuple(name for column, name in enumerate(header) if name and column not in used),
    )
    return [numbered_by_name(file).keep(np.array(is_fish, bool))]


def _layout(header: list[str]) -> _Layout:
    if fold(header[0]).startswith("photo location"):
        return _BY_LOCATION
    return _SHORT if "photo location" in map(fold, header) else _USUAL


def _add(records: Records, line: int, row: list[str], layout: _Layout, is_fish: bool) -> None:
    ends = np.zeros((2, 2))
    if is_fish:
        words = re.findall(r"[^\s,()\[\]\"]+", " ".join(row[layout.line :]))[:4]
        if len(words) < 4:
            raise ValueError("a fish needs a line, which is two points")
        ends = np.reshape([number(word, "a point") for word in words], (2, 2))
    given = [plain_number(row[column]) for column in layout.scores if is_number(row[column])]
    score = max((number(value, "the score") for value in given), default=1.0) or 0.1
    has_ends = layout.has_ends is None or fold(row[layout.has_ends]) == "yes"

    size = _MARGIN * np.abs(ends[1] - ends[0])
    size = size.clip(min=size.max() / _LONGEST_ASPECT)
    centre = ends.mean(axis=0)
    records.add(
        line,
        0,
        [*(centre - size / 2), *(centre + size / 2)],
        [(row[layout.label] or "other", score)],
        image=row[layout.image],
        keypoints=zip(("head", "tail"), ends.tolist(), strict=True) if has_ends else (),
    )
